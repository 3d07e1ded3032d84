#pragma once

#include "app/gui/page.h"

class QLineEdit;
class QTabWidget;

namespace understudy {

class CoordinatorPanel;
class OwnerPanel;

/// Studies whose sites are on other machines: the user's identity, and a tab for each role.
class SitesPage : public Page {
    Q_OBJECT

public:
    explicit SitesPage(Session& session);

    /// Shows a study file on the tab of the role that the user has in it.
    void openStudy(const QString& path);

protected:
    void refresh() override;
    void showEvent(QShowEvent* event) override;

private:
    QWidget* makeIdentityRow();
    void setUp();
    void makeIdentity();
    void saveCard();

    Job* m_preparing;
    Notice* m_setup;
    Notice* m_linked;
    QLabel* m_identity;
    QLineEdit* m_name;
    QPushButton* m_makeIdentity;
    QPushButton* m_saveCard;
    QTabWidget* m_roles;
    OwnerPanel* m_owner;
    CoordinatorPanel* m_coordinator;
};

} // namespace understudy
