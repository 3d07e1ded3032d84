#pragma once

#include "widgets/parts.h"

class QComboBox;
class QListWidget;

namespace understudy {

class Session;

/// The named analyses and the survey weights of the session's request. It shows itself for a single
/// table.
class AnalysesPanel : public Card {
    Q_OBJECT

public:
    explicit AnalysesPanel(Session& session);

private:
    void showRequest();
    void offerFormula();
    void removeChosen();

    Session& m_session;
    QListWidget* m_formulas;
    QPushButton* m_remove;
    QPushButton* m_ask;
    QComboBox* m_weight;
};

/// The columns that an analysis of the session's table may name.
QStringList analysableColumns(const Session& session);

} // namespace understudy
