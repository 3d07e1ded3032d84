#include "app/gui/sites/coordinator_panel.h"

#include "app/gui/sites/owner_panel.h"
#include "core/io/files.h"
#include "core/methods/registry.h"
#include "core/privacy/accounting/interpretation.h"
#include "core/workflow/sites/site_split.h"
#include "widgets/budget_editor.h"
#include "widgets/notice.h"
#include "widgets/option_form.h"
#include "widgets/parts.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QProgressBar>
#include <QPushButton>
#include <QStandardItemModel>
#include <QTableView>

#include <algorithm>

namespace understudy {

CoordinatorPanel::CoordinatorPanel(Session& session, Notice& notice)
    : m_session(session),
      m_notice(notice),
      m_publishing(new Job(session.jobs(), JobRunner::Lane::Long, this)),
      m_hosting(new Job(session.jobs(), JobRunner::Lane::Long, this)),
      m_data(hintLabel()),
      m_title(new QLineEdit),
      m_address(new QLineEdit),
      m_cardList(new QListWidget),
      m_differentPeople(new QCheckBox(tr("&Nobody has records at two sites"))),
      m_budget(new BudgetEditor),
      m_method(new QComboBox),
      m_options(new OptionForm),
      m_publish(new QPushButton(tr("&Write the study…"))),
      m_summary(plainLabel(tr("Write a study, or open one of yours."))),
      m_news(new QStandardItemModel(0, 4, this)),
      m_stage(plainLabel()),
      m_progress(new QProgressBar),
      m_everyInterface(new QCheckBox(tr("Listen on e&very interface"))),
      m_stop(new QPushButton(tr("&Stop"))),
      m_host(primaryButton(tr("&Run the study"))) {
    m_form = makeForm();
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(0, 8, 0, 0);
    layout->addWidget(m_form, 1);
    layout->addWidget(makeWatch(), 1);
    for (const Job* job : {m_publishing, m_hosting}) {
        connect(job, &Job::failed, &notice, &Notice::setError);
        connect(job, &Job::runningChanged, this, &CoordinatorPanel::refresh);
    }
    connect(m_hosting, &Job::failed, this,
            [this] { m_stage->setText(tr("The run has stopped.")); });
    connect(m_hosting, &Job::progressed, this, [this](const QString& stage, double fraction) {
        m_stage->setText(stage);
        m_progress->setValue(qRound(100 * fraction));
    });
}

QWidget* CoordinatorPanel::makeForm() {
    m_title->setObjectName("title");
    m_address->setObjectName("address");
    m_address->setPlaceholderText(tr("as the sites reach it, such as study.example.org:9443"));
    m_cardList->setAccessibleName(tr("Sites"));
    m_cardList->setFixedHeight(4 * fontMetrics().lineSpacing() + 12);
    m_differentPeople->setObjectName("differentPeople");
    m_differentPeople->setToolTip(
        tr("Then each site may spend all of ε. Otherwise they share it."));
    m_method->setObjectName("method");
    m_budget->setBudget(Budget(1));
    connect(&m_session, &Session::requestChanged, this,
            [this] { m_budget->setUnit(m_session.request().unit); });
    m_publish->setObjectName("publish");
    auto* sites = new QHBoxLayout;
    sites->addWidget(m_cardList, 1);
    sites->addLayout(makeCardButtons());
    auto* fields = new QFormLayout;
    fields->addRow(tr("&Title"), m_title);
    fields->addRow(tr("This m&achine"), m_address);
    fields->addRow(tr("Sites"), sites);
    fields->addRow(QString(), m_differentPeople);
    fields->addRow(tr("&Method"), m_method);
    auto* card = new Card(tr("A new study"));
    card->body()->addWidget(m_data);
    card->body()->addLayout(fields);
    card->body()->addWidget(m_budget);
    card->body()->addWidget(m_options);
    card->body()->addStretch();
    connect(m_method, &QComboBox::activated, this, &CoordinatorPanel::showOptions);
    connect(m_publish, &QPushButton::clicked, this, &CoordinatorPanel::askToPublish);

    auto* form = new QWidget;
    auto* layout = new QVBoxLayout(form);
    layout->setContentsMargins({});
    layout->addWidget(scrolling(card), 1);
    layout->addWidget(m_publish, 0, Qt::AlignRight);
    return form;
}

QLayout* CoordinatorPanel::makeCardButtons() {
    auto* add = new QPushButton(tr("Add &cards…"));
    auto* remove = new QPushButton(tr("Remove"));
    connect(add, &QPushButton::clicked, this, [this] {
        addCards(
            QFileDialog::getOpenFileNames(this, tr("Add the sites' cards"), {},
                                          tr("Cards (*.%1);;All files (*)").arg(cardExtension)));
    });
    connect(remove, &QPushButton::clicked, this, [this] {
        if (const int row = m_cardList->currentRow(); row >= 0) {
            m_cards.erase(m_cards.begin() + row);
            delete m_cardList->takeItem(row);
        }
    });
    auto* buttons = new QVBoxLayout;
    buttons->addWidget(add);
    buttons->addWidget(remove);
    return buttons;
}

QWidget* CoordinatorPanel::makeWatch() {
    m_summary->setObjectName("summary");
    m_host->setObjectName("host");
    m_stop->setObjectName("stop");
    m_news->setHorizontalHeaderLabels({tr("Site"), tr("State"), tr("Answers"), tr("Received")});
    QTableView* table = tableView(m_news, tr("The study's sites"));
    table->setObjectName("news");
    table->setEditTriggers(QAbstractItemView::NoEditTriggers);
    table->verticalHeader()->hide();
    table->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    m_progress->setAccessibleName(tr("Progress"));
    m_progress->setTextVisible(false);
    m_progress->setFixedHeight(8);
    m_everyInterface->setToolTip(
        tr("For an address that is not this machine's own, as behind a router."));
    connect(m_host, &QPushButton::clicked, this, &CoordinatorPanel::host);
    connect(m_stop, &QPushButton::clicked, m_hosting, &Job::cancel);
    auto* card = new Card(tr("The run"));
    card->body()->addWidget(m_summary);
    card->body()->addWidget(table, 1);
    card->body()->addWidget(m_stage);
    card->body()->addWidget(m_progress);
    auto* footer = new QHBoxLayout;
    footer->addWidget(m_everyInterface, 1);
    footer->addWidget(m_stop);
    footer->addWidget(m_host);

    auto* watch = new QWidget;
    auto* layout = new QVBoxLayout(watch);
    layout->setContentsMargins({});
    layout->addWidget(card, 1);
    layout->addLayout(footer);
    return watch;
}

void CoordinatorPanel::refresh() {
    const Source* source = m_session.isLinked() ? nullptr : m_session.source();
    const std::optional<Outline> before = m_outline;
    m_outline = source != nullptr ? std::optional(source->data->outline()) : std::nullopt;
    m_data->setText(source != nullptr
                        ? tr("It takes the columns of %1, and what the Data page declares of them. "
                             "It takes no record.")
                              .arg(source->name)
                        : tr("First open data like the sites': it gives the columns' names. A few "
                             "made-up rows will do."));
    if (m_outline &&
        (!before || before->kind != m_outline->kind || before->columns != m_outline->columns)) {
        m_method->clear();
        for (const Method* method : allMethods()) {
            if (worksAcrossSites(*method) && supports(*method, m_outline->kind))
                m_method->addItem(method->info().title, method->info().name);
        }
        showOptions();
    }
    const bool ready = flowerIsSetUp() && Keyring::exists();
    m_form->setEnabled(!isBusy());
    m_publish->setEnabled(ready && source != nullptr && !m_publishing->isRunning());
    m_host->setEnabled(ready && m_invitation && !isBusy());
    m_host->setText(m_invitation && !isBusy() && isUnfinished(*m_invitation)
                        ? tr("&Resume the study")
                        : tr("&Run the study"));
    m_everyInterface->setEnabled(m_host->isEnabled());
    m_stop->setVisible(isBusy());
    m_progress->setVisible(isBusy());
}

void CoordinatorPanel::showOptions() {
    std::vector<OptionSpec> specs;
    if (m_method->count() > 0)
        specs = findMethod(m_method->currentData().toString()).info().options;
    std::erase_if(specs,
                  [](const OptionSpec& spec) { return spec.type == OptionSpec::Type::Path; });
    m_options->setOptions(specs, {}, m_outline ? m_outline->columns : QStringList());
}

void CoordinatorPanel::addCards(const QStringList& paths) {
    try {
        for (const QString& path : paths) {
            const IdentityCard card = loadCard(path);
            if (std::ranges::count(m_cards, card) > 0)
                continue;
            m_cards.push_back(card);
            auto* item = new QListWidgetItem(card.name, m_cardList);
            item->setToolTip(card.fingerprint());
        }
    } catch (...) {
        m_notice.setError(currentError());
    }
}

StudyDraft CoordinatorPanel::draft() const {
    const std::optional<Budget> budget = m_budget->budget();
    if (!m_outline)
        throw badInput(tr("No data is open."), tr("Open data that has the sites' columns."));
    if (!budget)
        throw badInput(tr("The study has no budget."), tr("Give a valid ε and δ."));
    if (m_title->text().trimmed().isEmpty())
        throw badInput(tr("The study has no title."), tr("Give one that the sites will know."));
    const Request& declared = m_session.request();
    return {.title = m_title->text().trimmed(),
            .outline = *m_outline,
            .request = {.budget = *budget,
                        .method = m_method->currentData().toString(),
                        .options = m_options->values(),
                        .schema = declared.schema,
                        .label = declared.label,
                        .unit = declared.unit,
                        .sites = {.differentPeople = m_differentPeople->isChecked()}},
            .sites = m_cards,
            .address = Address::fromText(m_address->text())};
}

void CoordinatorPanel::askToPublish() {
    try {
        (void)draftInvitation(draft(), Keyring::open().card());
        const QString path = QFileDialog::getSaveFileName(
            this, tr("Write the study"), QStringLiteral("study.") + studyExtension);
        if (!path.isEmpty())
            publish(path);
    } catch (...) {
        m_notice.setError(currentError());
    }
}

void CoordinatorPanel::publish(const QString& path) {
    const Keyring keyring = Keyring::open();
    checkWritable(path, filesToKeep(m_session, keyring));
    m_publishing->start(
        tr("Writing the study"),
        [wanted = draft(), keyring, path](const JobContext& job) {
            return publishStudy(wanted, keyring, path, job.progress);
        },
        [this, path](const Invitation&) { emit published(path); });
}

void CoordinatorPanel::setStudy(const Invitation& invitation, const QString& path) {
    m_invitation = invitation;
    const Study& study = invitation.study;
    m_summary->setText(tr("%1: %2, with ε = %3 at each site.\nSend the sites %4, whose fingerprint "
                          "is\n%5")
                           .arg(invitation.title, methodTitle(study.method),
                                spentText(study.budget.epsilon()), QFileInfo(path).fileName(),
                                invitation.fingerprint) +
                       "\n\n" + forecastOf(invitation));
    std::vector<SiteNews> sites;
    sites.reserve(invitation.sites.size());
    for (const IdentityCard& card : invitation.sites)
        sites.push_back({card.name});
    showNews(sites);
    m_stage->setText(tr("No site spends anything until all have joined."));
    refresh();
}

void CoordinatorPanel::showNews(const std::vector<SiteNews>& sites) {
    const QStringList states{tr("Not joined"), tr("Joined"), tr("Working"), tr("Dropped out"),
                             tr("Left")};
    m_news->setRowCount(static_cast<int>(sites.size()));
    for (int row = 0; row < m_news->rowCount(); ++row) {
        const SiteNews& site = sites[row];
        const QStringList cells{site.name, states[static_cast<int>(site.state)],
                                countText(site.answers),
                                locale().formattedDataSize(static_cast<qint64>(site.bytes))};
        for (int column = 0; column < cells.size(); ++column)
            m_news->setData(m_news->index(row, column), cells[column]);
    }
}

void CoordinatorPanel::host() {
    if (!m_invitation)
        return;
    m_notice.clear();
    m_progress->setValue(0);
    m_hosting->start(
        tr("Coordinating"),
        [this, invitation = *m_invitation,
         everywhere = m_everyInterface->isChecked()](const JobContext& job) {
            const auto onNews = [&](const std::vector<SiteNews>& sites) {
                job.post([this, sites] { showNews(sites); });
            };
            const QString any = invitation.address.host.contains(':') ? "::" : "0.0.0.0";
            return hostStudy(invitation, Keyring::open(),
                             {.link = {.listenOn = everywhere ? any : QString(), .onNews = onNews}},
                             job.progress);
        },
        [this](Run run) {
            const QStringList warnings = run.statement.warnings;
            m_session.addRun({std::move(run)});
            m_stage->setText(tr("The run is over."));
            m_notice.setMessage(warnings.isEmpty() ? Notice::Kind::Success : Notice::Kind::Warning,
                                (QStringList(tr("The result is ready.")) + warnings).join(' '));
            m_notice.addButton(tr("Explore it"), [this] { emit pageRequested("explore"); });
            m_notice.addButton(tr("Export it"), [this] { emit pageRequested("export"); });
        });
}

} // namespace understudy
