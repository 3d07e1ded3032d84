#pragma once

#include "core/workflow/run/request.h"
#include "widgets/parts.h"

class QCheckBox;
class QComboBox;
class QSpinBox;

namespace understudy {

class Session;

/// Where the records of a run lie, for a method that works across sites. It hides for any other.
class SitesPanel : public Card {
    Q_OBJECT

public:
    explicit SitesPanel(Session& session);

    /// Whether the request names a method that works across sites.
    static bool appliesTo(const Request& request, DataKind kind);

private:
    void showRequest();
    void chooseSplit();
    void chooseFiles();
    void store(const std::function<void(Sites&)>& change);

    Session& m_session;
    QComboBox* m_split;
    QSpinBox* m_count;
    QComboBox* m_column;
    QPushButton* m_files;
    QCheckBox* m_differentPeople;
    QLabel* m_hint;
};

} // namespace understudy
