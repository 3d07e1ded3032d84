#pragma once

#include <QWidget>

#include <map>
#include <optional>

class QCheckBox;
class QLabel;
class QSpinBox;

namespace understudy {

class Session;

/// Edits the session's test share. On the holder's own data it follows suggestedTestShare() until
/// the share is chosen, here or elsewhere, or a run has used it.
class TestShareBox : public QWidget {
    Q_OBJECT

public:
    explicit TestShareBox(Session& session);

    /// Brings the suggestion, and then the controls, up to date.
    void refresh();

private:
    void suggest();
    void store();

    Session& m_session;
    QCheckBox* m_on;
    QSpinBox* m_percent;
    QLabel* m_subject;
    QLabel* m_cost;
    /// By the data's location: the latest suggestion, or nothing once the holder has chosen.
    std::map<QString, std::optional<double>> m_suggested;
};

} // namespace understudy
