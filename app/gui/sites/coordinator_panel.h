#pragma once

#include "app/gui/shell/session.h"
#include "core/workflow/sites/remote_sites.h"

#include <QWidget>

class QCheckBox;
class QComboBox;
class QLabel;
class QLineEdit;
class QListWidget;
class QProgressBar;
class QPushButton;
class QStandardItemModel;

namespace understudy {

class BudgetEditor;
class Notice;
class OptionForm;

/// A coordinator's tab: write a study, watch its sites join and answer, and keep the result.
class CoordinatorPanel : public QWidget {
    Q_OBJECT

public:
    /// Errors appear in `notice`.
    CoordinatorPanel(Session& session, Notice& notice);

    void addCards(const QStringList& paths);
    /// Writes the study that the form describes, for data like that which is open.
    void publish(const QString& path);
    void setStudy(const Invitation& invitation, const QString& path);
    void refresh();
    bool isBusy() const { return m_hosting->isRunning(); }

signals:
    void published(const QString& path);
    void pageRequested(const QString& id);

private:
    QWidget* makeForm();
    QLayout* makeCardButtons();
    QWidget* makeWatch();
    void showOptions();
    /// Throws BadInput for what is missing or wrong in the form.
    StudyDraft draft() const;
    void askToPublish();
    void host();
    void showNews(const std::vector<SiteNews>& sites);

    Session& m_session;
    Notice& m_notice;
    Job* m_publishing;
    Job* m_hosting;
    std::vector<IdentityCard> m_cards;
    std::optional<Outline> m_outline;
    std::optional<Invitation> m_invitation;

    QWidget* m_form = nullptr;
    QLabel* m_data;
    QLineEdit* m_title;
    QLineEdit* m_address;
    QListWidget* m_cardList;
    QCheckBox* m_differentPeople;
    BudgetEditor* m_budget;
    QComboBox* m_method;
    OptionForm* m_options;
    QPushButton* m_publish;

    QLabel* m_summary;
    QStandardItemModel* m_news;
    QLabel* m_stage;
    QProgressBar* m_progress;
    QCheckBox* m_everyInterface;
    QPushButton* m_stop;
    QPushButton* m_host;
};

} // namespace understudy
