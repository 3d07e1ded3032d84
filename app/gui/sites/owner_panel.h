#pragma once

#include "app/gui/shell/session.h"
#include "core/workflow/sites/remote_sites.h"

#include <QWidget>

class QCheckBox;
class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;
class QPushButton;

namespace understudy {

class Notice;

/// A site owner's tab: read a study, confirm who is in it, approve it, and see what was spent.
class OwnerPanel : public QWidget {
    Q_OBJECT

public:
    /// Errors appear in `notice`.
    OwnerPanel(Session& session, Notice& notice);

    /// It withdraws any approval. Throws BadInput for a study that no site could join.
    void setStudy(const Invitation& invitation);
    void refresh();
    bool isBusy() const { return m_joining->isRunning(); }

signals:
    void pageRequested(const QString& id);

private:
    QWidget* makePeopleCard();
    void confirmTyped();
    void checkData();
    /// Whether the open data has a charge for a joint run of this study.
    bool hasBegun() const;
    /// Says what stands in the way of joining, or else what it costs. Returns whether nothing does.
    bool showCost(bool hasStrangers);
    void join();

    Session& m_session;
    Notice& m_notice;
    Job* m_checking;
    Job* m_joining;
    std::optional<Invitation> m_invitation;
    std::optional<Plan> m_plan;
    QString m_stage;
    bool m_fits = false;
    QWidget* m_empty;
    QWidget* m_content;
    QFormLayout* m_terms;
    QLabel* m_people;
    QComboBox* m_speaker;
    QLineEdit* m_heard;
    QPushButton* m_confirm;
    Notice* m_findings;
    QCheckBox* m_approve;
    Notice* m_cost;
    QPushButton* m_leave;
    QPushButton* m_join;
};

/// What a card or a study file must not replace.
QStringList filesToKeep(const Session& session, const Keyring& keyring);

} // namespace understudy
