#include "app/gui/generate/generate_page.h"

#include "app/gui/data/data_page.h"
#include "app/gui/generate/analyses_panel.h"
#include "app/gui/generate/column_preview.h"
#include "app/gui/generate/live_view.h"
#include "app/gui/generate/search_dialog.h"
#include "app/gui/generate/sites_panel.h"
#include "app/gui/generate/test_share_box.h"
#include "app/gui/shell/cost_notice.h"
#include "app/gui/shell/run_command.h"
#include "core/methods/registry.h"
#include "core/privacy/accounting/interpretation.h"
#include "core/workflow/run/budget_summary.h"
#include "core/workflow/run/checkpoint.h"
#include "widgets/budget_editor.h"
#include "widgets/notice.h"
#include "widgets/option_form.h"
#include "widgets/parts.h"
#include "widgets/share_list.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDateTime>
#include <QFileInfo>
#include <QHBoxLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QRadioButton>
#include <QRegularExpressionValidator>
#include <QStackedWidget>
#include <QTabWidget>

#include <cmath>

namespace understudy {
namespace {

enum OutlookTab { ColumnsTab, WarningsTab, SharesTab };

/// A scrolling area in the colour of the card that it lies on.
QWidget* onCard(QWidget* content) {
    QWidget* area = scrolling(content);
    content->setBackgroundRole(QPalette::Base);
    return area;
}

QString durationText(double seconds) {
    if (seconds < 1.5)
        return GeneratePage::tr("a second");
    return seconds < 100 ? GeneratePage::tr("%1 seconds").arg(std::lround(seconds))
                         : GeneratePage::tr("%1 minutes").arg(std::lround(seconds / 60));
}

QString memoryText(double megabytes) {
    return megabytes < 1000 ? GeneratePage::tr("%1 MB").arg(std::ceil(megabytes / 10) * 10)
                            : GeneratePage::tr("%1 GB").arg(megabytes / 1000, 0, 'f', 1);
}

} // namespace

GeneratePage::GeneratePage(Session& session)
    : Page(session, "generate", tr("Generate"),
           tr("Choose how much privacy to spend. Nothing is spent until you click the button."),
           Needs::Data),
      m_forecasting(new Job(session.jobs(), JobRunner::Lane::Quick, this)),
      m_running(new Job(session.jobs(), JobRunner::Lane::Long, this)),
      m_budget(new BudgetEditor),
      m_testShare(new TestShareBox(session)),
      m_quick(new QRadioButton(tr("&Quick, in seconds"))),
      m_best(new QRadioButton(tr("&Best, in minutes"))),
      m_method(new QComboBox),
      m_methodSummary(hintLabel()),
      m_options(new OptionForm),
      m_seed(new QLineEdit),
      m_seedRow(new QWidget),
      m_right(new QStackedWidget),
      m_verdict(new Notice),
      m_figures(hintLabel()),
      m_outlook(new QTabWidget),
      m_losses(plainLabel()),
      m_mark(holderOnlyMark()),
      m_shares(new ShareList),
      m_live(new LiveView),
      m_unfinished(new Notice),
      m_cost(new Notice),
      m_generate(primaryButton({})),
      m_cancel(new QPushButton(tr("&Cancel"))) {
    m_choices = makeChoices();
    m_right->addWidget(makeForecast());
    m_right->addWidget(m_live);
    auto* columns = new QHBoxLayout;
    columns->addWidget(m_choices, 9);
    columns->addWidget(m_right, 11);
    m_unfinished->setObjectName("unfinished");
    body()->addWidget(m_unfinished);
    body()->addLayout(columns, 1);
    body()->addLayout(makeFooter());

    refreshOn({&Session::sourceChanged, &Session::requestChanged, &Session::accountChanged});
    connect(&session, &Session::requestChanged, this, [this] { m_methodIsStale |= !m_storing; });
    connect(&session, &Session::sourceChanged, this, [this] {
        m_methodIsStale = true;
        m_forecasting->discard();
        notice()->clear();
        const Source* source = this->session().source();
        const bool isTable = source != nullptr && source->data->kind == DataKind::Table;
        m_outlook->setTabVisible(ColumnsTab, isTable);
        m_outlook->setCurrentIndex(isTable ? ColumnsTab : SharesTab);
    });
    connect(m_forecasting, &Job::failed, this, [this](const Error& error) {
        m_requestFits = false;
        m_verdict->setError(error);
        m_figures->clear();
        m_losses->clear();
        m_outlook->setTabText(WarningsTab, tr("Warnings"));
        m_shares->clear();
        showCost();
    });
    connect(m_running, &Job::runningChanged, this, &GeneratePage::showRunning);
    connect(m_running, &Job::failed, this, &GeneratePage::showFailure);
    connect(m_running, &Job::progressed, m_live, &LiveView::setProgress);
}

QWidget* GeneratePage::makeChoices() {
    auto* privacy = new Card(tr("Privacy"));
    privacy->body()->addWidget(m_budget);
    connect(m_budget, &BudgetEditor::edited, this, &GeneratePage::storeChoices);
    privacy->body()->addWidget(m_testShare);
    auto* content = new QWidget;
    auto* layout = new QVBoxLayout(content);
    layout->setContentsMargins({});
    layout->setSpacing(10);
    layout->addWidget(privacy);
    layout->addWidget(makeMethodCard(), 1);
    layout->addWidget(new SitesPanel(session()));
    layout->addWidget(new AnalysesPanel(session()));
    return scrolling(content);
}

QWidget* GeneratePage::makeMethodCard() {
    m_method->setObjectName("method");
    m_method->setAccessibleName(tr("Method"));
    m_seed->setAccessibleName(tr("Seed"));
    m_seed->setPlaceholderText(tr("none: fresh noise each time"));
    m_seed->setValidator(new QRegularExpressionValidator(QRegularExpression("[0-9]{0,15}"), this));
    auto* seed = new QHBoxLayout(m_seedRow);
    seed->setContentsMargins({});
    seed->addWidget(new QLabel(tr("Seed, to repeat a practice run")));
    seed->addWidget(m_seed);
    auto* details = new QWidget;
    auto* detailsLayout = new QVBoxLayout(details);
    detailsLayout->setContentsMargins({});
    detailsLayout->addWidget(m_options);
    detailsLayout->addWidget(m_seedRow);
    details->hide();
    auto* more = new QCheckBox(tr("Show its &options"));

    connect(more, &QCheckBox::toggled, details, &QWidget::setVisible);
    connect(m_options, &OptionForm::edited, this, &GeneratePage::storeChoices);
    connect(m_seed, &QLineEdit::textEdited, this, &GeneratePage::storeChoices);
    connect(m_method, &QComboBox::activated, this,
            [this] { chooseMethod(m_method->currentData().toString()); });

    auto* card = new Card(tr("Method"));
    card->body()->addWidget(makeEffortRow());
    card->body()->addWidget(m_method);
    card->body()->addWidget(m_methodSummary);
    card->body()->addWidget(more);
    card->body()->addWidget(details);
    card->body()->addStretch();
    return card;
}

QWidget* GeneratePage::makeEffortRow() {
    auto* row = new QWidget;
    auto* layout = new QHBoxLayout(row);
    layout->setContentsMargins({});
    m_quick->setObjectName("quick");
    m_best->setObjectName("best");
    for (QRadioButton* button : {m_quick, m_best}) {
        // With another method, neither is chosen.
        button->setAutoExclusive(false);
        layout->addWidget(button);
        connect(button, &QRadioButton::clicked, this, [this, button] {
            button->setChecked(true);
            chooseMethod(button == m_best ? bestMethod(session().source()->data->kind).info().name
                                          : QString());
        });
    }
    layout->addStretch();
    return row;
}

void GeneratePage::chooseMethod(const QString& name) {
    Request request = session().request();
    if (std::exchange(request.method, name) != name)
        request.options.clear();
    if (session().source() && !SitesPanel::appliesTo(request, session().source()->data->kind))
        request.sites = {};
    session().setRequest(request);
}

QWidget* GeneratePage::makeForecast() {
    m_verdict->setObjectName("forecast");
    auto* split = new QWidget;
    auto* layout = new QVBoxLayout(split);
    layout->setContentsMargins(0, 10, 0, 0);
    layout->addWidget(m_shares);
    layout->addWidget(
        hintLabel(tr("What the first steps do not need goes to the method. The more you declare on "
                     "the Data page, the less they need.")));
    layout->addStretch();
    m_outlook->setObjectName("outlook");
    m_outlook->addTab(new ColumnPreview(session()), tr("Your columns"));
    m_outlook->addTab(onCard(makeLosses()), tr("Warnings"));
    m_outlook->addTab(onCard(split), tr("Where the budget goes"));
    connect(m_outlook, &QTabWidget::currentChanged, this, &GeneratePage::showMark);

    auto* heading = new QHBoxLayout;
    heading->addWidget(headingLabel(tr("What to expect")), 1);
    heading->addWidget(m_mark);
    heading->addStrut(m_mark->sizeHint().height());
    auto* card = new Card;
    card->body()->setSpacing(6);
    card->body()->addLayout(heading);
    card->body()->addWidget(m_verdict);
    card->body()->addWidget(m_figures);
    card->body()->addWidget(m_outlook, 1);
    return card;
}

QWidget* GeneratePage::makeLosses() {
    m_losses->setObjectName("losses");
    QPushButton* mend = namedButton(tr("Mend them on the Data page"), "mend");
    connect(mend, &QPushButton::clicked, this, [this] {
        emit pageRequested("data");
        window()->findChild<DataPage*>()->showChecks();
    });
    auto* losses = new QWidget;
    auto* layout = new QVBoxLayout(losses);
    layout->setContentsMargins(0, 10, 0, 0);
    layout->addWidget(m_losses);
    layout->addWidget(mend, 0, Qt::AlignLeft);
    layout->addStretch();
    return losses;
}

QLayout* GeneratePage::makeFooter() {
    m_cost->setObjectName("cost");
    m_generate->setObjectName("run");
    m_cancel->setObjectName("cancel");
    m_cancel->hide();
    m_search = new QPushButton(tr("Sea&rch the options…"));
    m_search->setObjectName("searchOptions");
    m_search->setToolTip(tr("Try several settings within this ε, and keep the best."));
    connect(m_search, &QPushButton::clicked, this, [this] {
        if (refusesLinks(tr("A search")))
            return;
        auto* dialog = new SearchDialog(session(), this);
        connect(dialog, &SearchDialog::searchWanted, this, &GeneratePage::search);
        dialog->open();
    });
    addToHeader(m_search);
    for (const auto& [button, language] :
         {std::pair(namedButton(tr("Copy as co&mmand line"), "copyCommand"), Language::Shell),
          std::pair(namedButton(tr("Copy as P&ython"), "copyPython"), Language::Python)}) {
        addToHeader(button);
        connect(button, &QPushButton::clicked, this, [this, language = language] {
            attempt([&] {
                notice()->setMessage(
                    Notice::Kind::Success,
                    copyCommand(*session().source(), session().request(), language));
            });
        });
    }
    connect(m_generate, &QPushButton::clicked, this, &GeneratePage::generate);
    connect(m_cancel, &QPushButton::clicked, m_running, &Job::cancel);
    // Far from where "Continue" was, so that a double click there cannot spend. Cancel is beside
    // the button and not in its place for the same reason.
    auto* footer = new QHBoxLayout;
    footer->addWidget(m_cost, 1);
    footer->addSpacing(6);
    footer->addWidget(m_cancel);
    footer->addWidget(m_generate);
    return footer;
}

void GeneratePage::refresh() {
    if (std::exchange(m_methodIsStale, false)) {
        m_budget->setBudget(session().request().budget);
        showMethod();
    }
    m_budget->setUnit(session().unit());
    m_testShare->refresh();
    showMark();
    lookAhead();
    showCost();
    offerResuming();
}

void GeneratePage::showMark() {
    // The picture has a mark of its own.
    m_mark->setVisible(session().isPrivate() && m_outlook->currentIndex() != ColumnsTab);
}

void GeneratePage::showMethod() {
    const Request& request = session().request();
    const Outline outline = session().source()->data->outline();
    const Method* recommended = &recommendedMethod(outline.kind);
    const Method* chosen = request.method.isEmpty() ? recommended : &findMethod(request.method);
    const Method* best = &bestMethod(outline.kind);
    m_quick->parentWidget()->setVisible(best != recommended);
    m_quick->setChecked(chosen == recommended);
    m_best->setChecked(chosen == best);
    m_method->clear();
    for (const Method* method : allMethods()) {
        // Only the recommended method keeps the links between tables.
        if (!supports(*method, outline.kind) || (session().isLinked() && method != recommended))
            continue;
        const MethodInfo info = method->info();
        if (method == recommended)
            m_method->addItem(tr("%1, recommended").arg(info.title), QString());
        else
            m_method->addItem(info.title, info.name);
        if (method == chosen)
            m_method->setCurrentIndex(m_method->count() - 1);
    }
    m_methodSummary->setText(chosen->info().summary);
    m_options->setOptions(chosen->info().options, request.options, session().columns(),
                          chosen->info().presets);
    m_seed->setText(request.seed ? QString::number(*request.seed) : QString());
    m_seedRow->setVisible(!session().isPrivate());
}

void GeneratePage::storeChoices() {
    Request request = session().request();
    request.budget = m_budget->budget().value_or(request.budget);
    request.options = m_options->values();
    request.seed.reset();
    if (!session().isPrivate() && !m_seed->text().isEmpty())
        request.seed = m_seed->text().toULongLong();
    // The forms already show this, and rebuilding them would take the cursor away.
    m_storing = true;
    session().setRequest(request);
    m_storing = false;
    showCost();
}

void GeneratePage::lookAhead() {
    m_forecasting->start(
        {},
        [source = *session().source(), request = session().request()](const JobContext& job) {
            const Prepared prepared = prepare(source, withDefaults(source, request, Ledger()));
            return std::pair(prepared.plan,
                             forecastRun(source, prepared, {{}, job.progress.stopRequested}));
        },
        [this](const auto& ahead) { showForecast(ahead.first, ahead.second.showToHolder()); });
}

void GeneratePage::showForecast(const Plan& plan, const RunForecast& ahead) {
    constexpr qsizetype mostShown = 5;
    const Forecast& forecast = ahead.expected;
    m_requestFits = true;
    m_plan = plan;
    m_objection = ahead.objection;
    m_verdict->setMessage(m_objection.isEmpty() ? Notice::Kind::Information : Notice::Kind::Warning,
                          m_objection.isEmpty() ? forecast.summary : m_objection);
    QStringList losses = describeLosses(ahead.losses);
    const auto warnings = losses.size() + std::ssize(ahead.analyses);
    if (losses.size() > mostShown)
        losses = losses.mid(0, mostShown) << tr("The Data page lists the rest.");
    for (const AnalysisForecast& analysis : ahead.analyses)
        losses << analysis.sentence();
    m_losses->setText(losses.isEmpty() ? tr("Nothing is expected to be lost.")
                                       : losses.join("\n\n"));
    m_outlook->setTabText(WarningsTab,
                          losses.isEmpty() ? tr("Warnings") : tr("Warnings (%1)").arg(warnings));
    const QString noise = forecast.noise >= 1
                              ? tr("Noise: larger than the signal")
                              : tr("Noise: about %1% of the signal")
                                    .arg(std::max(1L, std::lround(100 * forecast.noise)));
    m_figures->setText(
        tr("%1  ·  about %2  ·  about %3")
            .arg(noise, durationText(forecast.seconds), memoryText(forecast.megabytes)));
    m_shares->setShares(splitOf(plan));
    showCost();
}

void GeneratePage::showCost() {
    const auto budget = m_budget->budget();
    const bool charged = session().isPrivate();
    const QString epsilon = budget ? spentText(budget->epsilon()) : QString();
    bool allowed = budget && m_requestFits && !m_running->isRunning();
    if (m_running->isRunning() && charged) {
        m_cost->setMessage(Notice::Kind::Information,
                           tr("Cancelling does not give the budget back."));
    } else if (!budget) {
        m_cost->setMessage(Notice::Kind::Problem, tr("Give a valid ε and δ."));
    } else {
        // Until the request's own plan is known, its ε and unit tell nearly all.
        const double own = budget->epsilon();
        const Plan plain(Budget(own, std::min(budget->delta(), session().account().deltaFor(own))),
                         session().unit(), Accounting::Gaussian, {{"Run", 1}});
        const bool isCurrent = m_plan && !m_forecasting->isRunning();
        allowed = stateCost(*m_cost, session(), isCurrent ? *m_plan : plain) && allowed;
    }
    m_generate->setText(charged && budget ? tr("Spend ε = %1 and &generate").arg(epsilon)
                                          : tr("&Generate"));
    m_generate->setEnabled(allowed);
    m_search->setEnabled(allowed);
}

void GeneratePage::generate() {
    const bool force = session().isPrivate() && !m_objection.isEmpty();
    if (force && !confirm(this, tr("Spend the budget anyway?"), m_objection, tr("Spend it")))
        return;
    if (!session().source())
        return;
    notice()->clear();
    Request request = session().request();
    request.force = force;
    const bool resumable = !request.method.isEmpty() && findMethod(request.method).info().resumable;
    m_running->start(
        tr("Generating"),
        [this, resumable, source = *session().source(), request](const JobContext& job) {
            return synthesizeOrStop(source, request, Ledger(),
                                    resumable ? newCheckpointFile(source) : QString(), job.progress,
                                    [&](const View& view) {
                                        job.post([this, view] { m_live->showView(view); });
                                    })
                .run;
        },
        [this, location = session().source()->location](Run run) {
            adoptRun({std::move(run), location});
        });
    if (resumable)
        m_cancel->setText(tr("Stop, and &keep the latest model"));
}

void GeneratePage::offerResuming() {
    const QStringList files = m_running->isRunning() || !session().source()
                                  ? QStringList()
                                  : checkpointFiles(*session().source());
    if (files.isEmpty()) {
        m_unfinished->clear();
        return;
    }
    const QString& file = files.first();
    m_unfinished->setMessage(
        Notice::Kind::Information,
        tr("A run on this data was interrupted (%1). It can go on at no further cost.")
            .arg(locale().toString(QFileInfo(file).lastModified(), QLocale::ShortFormat)));
    m_unfinished->addButton(tr("Resume"), [this, file] { resume(file); })->setObjectName("resume");
    m_unfinished->addButton(tr("Discard…"), [this, file] {
        if (confirm(this, tr("Discard the interrupted run?"),
                    tr("It can then not be resumed, and its budget stays spent."), tr("Discard")))
            QFile::remove(file);
        offerResuming();
    });
}

void GeneratePage::resume(const QString& checkpoint) {
    notice()->clear();
    m_running->start(
        tr("Resuming"),
        [this, checkpoint, source = *session().source()](const JobContext& job) {
            return resumeRun(source, checkpoint, Ledger(), job.progress,
                             [&](const View& view) {
                                 job.post([this, view] { m_live->showView(view); });
                             })
                .run;
        },
        [this, location = session().source()->location](Run run) {
            adoptRun({std::move(run), location});
        });
    m_cancel->setText(tr("Stop, and &keep the latest model"));
}

void GeneratePage::search(const TunePlan& plan) {
    notice()->clear();
    m_running->start(
        tr("Searching"),
        [source = *session().source(), plan](const JobContext& job) {
            return tune(source, plan, Ledger(), job.progress);
        },
        [this, location = session().source()->location](Tuned tuned) {
            adoptRun({std::move(tuned.run), location,
                      tr("Best of a search: %1 (noisy score %2)")
                          .arg(describeSettings(tuned.best.settings), readable(tuned.best.score))});
        });
}

void GeneratePage::adoptRun(RunEntry entry) {
    session().addRun(std::move(entry));
    if (isVisible())
        emit pageRequested("explore");
}

void GeneratePage::showRunning(bool running) {
    m_choices->setEnabled(!running);
    m_cancel->setVisible(running);
    m_cancel->setText(tr("&Cancel"));
    offerResuming();
    m_right->setCurrentIndex(running ? 1 : 0);
    m_live->reset();
    showCost();
}

void GeneratePage::showFailure(const Error& error) {
    notice()->setError(error);
    if (error.kind() == Error::Kind::BadInput)
        notice()->addButton(tr("Go to Data"), [this] { emit pageRequested("data"); });
}

} // namespace understudy
