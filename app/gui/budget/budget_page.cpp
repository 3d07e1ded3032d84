#include "app/gui/budget/budget_page.h"

#include "app/gui/budget/audit_panel.h"
#include "app/gui/generate/train_dialog.h"
#include "app/gui/shell/cap_dialog.h"
#include "core/privacy/accounting/interpretation.h"
#include "core/workflow/run/kept_models.h"
#include "core/workflow/run/model_file.h"
#include "core/workflow/run/train.h"
#include "widgets/notice.h"
#include "widgets/parts.h"
#include "widgets/plot_view.h"
#include "widgets/share_list.h"

#include <QDateTime>
#include <QDoubleSpinBox>
#include <QFileDialog>
#include <QHBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QStandardItemModel>
#include <QTabWidget>
#include <QTableView>

namespace understudy {
namespace {

/// Widgets side by side, above a line of explanation.
QWidget* tabOf(std::initializer_list<QWidget*> widgets, QWidget* explanation) {
    auto* row = new QHBoxLayout;
    for (QWidget* widget : widgets)
        row->addWidget(widget, 1);
    auto* tab = new QWidget;
    auto* layout = new QVBoxLayout(tab);
    layout->addLayout(row, 1);
    layout->addWidget(explanation);
    return tab;
}

QStringList cellsOf(const LedgerEntry& entry) {
    const QDateTime time = QDateTime::fromString(entry.time, Qt::ISODate).toLocalTime();
    QStringList cells{time.toString("yyyy-MM-dd HH:mm"), entry.title};
    if (entry.amount.epsilon > 0)
        cells << spentText(entry.amount.epsilon) << spentText(entry.amount.delta);
    if (!entry.plans.empty())
        cells << (entry.plans.front().unit().isPerson() && !entry.raised ? BudgetPage::tr("person")
                                                                         : BudgetPage::tr("record"))
              << QString::number(keptModels(entry, Ledger()).size());
    return cells;
}

} // namespace

BudgetPage::BudgetPage(Session& session)
    : Page(session, "budget", tr("Budget"),
           tr("Every run on the same people adds up. Nothing on this page touches the records."),
           Needs::Nothing),
      m_looking(addJob(JobRunner::Lane::Quick)),
      m_joining(addJob()),
      m_opening(addJob()),
      m_readingSteps(new Job(session.jobs(), JobRunner::Lane::Quick, this)),
      m_setCap(new QPushButton(tr("Set the &cap…"))),
      m_join(new QPushButton(tr("S&hare with other data…"))),
      m_openKept(new QPushButton(tr("Open its &kept model"))),
      m_standing(plainLabel()),
      m_whatIf(new Notice),
      m_count(new QSpinBox),
      m_epsilon(new QDoubleSpinBox),
      m_entries(new QStandardItemModel(this)),
      m_table(tableView(m_entries, tr("Ledger entries"))),
      m_history(new PlotView),
      m_split(new ShareList),
      m_splitNote(hintLabel()),
      m_leftOut(hintLabel()),
      m_composition(new PlotView),
      m_profile(new PlotView),
      m_attacker(new PlotView),
      m_sentence(plainLabel()) {
    m_standing->setObjectName("standing");
    m_whatIf->setObjectName("whatIf");
    m_composition->setObjectName("composition");
    m_split->setObjectName("split");
    m_splitNote->setObjectName("splitNote");
    m_leftOut->setObjectName("leftOut");
    m_history->setObjectName("history");
    m_join->setToolTip(tr("Put another file about the same people under this budget."));
    addToHeader(m_join);
    addToHeader(m_setCap);

    auto* tabs = new QTabWidget;
    tabs->addTab(makeLedgerTab(), tr("Ledger"));
    tabs->addTab(tabOf({m_composition, m_profile}, m_leftOut), tr("How runs add up"));
    tabs->addTab(tabOf({m_attacker}, m_sentence), tr("What an attacker can do"));
    tabs->addTab(new AuditPanel(session), tr("Audit"));
    QWidget* planner = makePlanner();
    body()->addWidget(tabs, 1);
    body()->addWidget(planner);

    connect(tabs, &QTabWidget::currentChanged, planner,
            [planner, tabs](int index) { planner->setVisible(index != tabs->count() - 1); });
    connect(m_setCap, &QPushButton::clicked, this,
            [this] { CapDialog::ask(this->session(), this); });
    connect(m_join, &QPushButton::clicked, this, &BudgetPage::joinOtherData);
    refreshOn({&Session::sourceChanged, &Session::accountChanged, &Session::runsChanged});
}

QWidget* BudgetPage::makePlanner() {
    m_count->setRange(1, 200);
    m_count->setValue(5);
    m_count->setAccessibleName(tr("Number of planned runs"));
    m_epsilon->setRange(0.01, 100);
    m_epsilon->setSingleStep(0.1);
    m_epsilon->setValue(1);
    m_epsilon->setAccessibleName(tr("ε of each planned run"));
    auto* add = new QPushButton(tr("&Add to the plan"));
    add->setObjectName("addPlanned");
    connect(add, &QPushButton::clicked, this, [this] {
        m_planned.push_back({Budget(m_epsilon->value()), m_count->value()});
        lookAhead();
    });
    connect(m_looking, &Job::failed, this, [this] { m_planned.clear(); });

    auto* row = new QHBoxLayout;
    row->addWidget(new QLabel(tr("What if I also ran")));
    row->addWidget(m_count);
    row->addWidget(new QLabel(tr("more, each at ε =")));
    row->addWidget(m_epsilon);
    row->addWidget(add);
    row->addStretch();
    auto* card = new Card;
    card->body()->addWidget(m_standing);
    card->body()->addLayout(row);
    card->body()->addWidget(m_whatIf);
    return card;
}

QWidget* BudgetPage::makeLedgerTab() {
    m_entries->setHorizontalHeaderLabels(
        {tr("When"), tr("What"), "ε", "δ", tr("For each"), tr("Kept models")});
    m_table->setObjectName("entries");
    m_table->setEditTriggers(QAbstractItemView::NoEditTriggers);
    m_table->setSelectionMode(QAbstractItemView::SingleSelection);
    m_table->verticalHeader()->hide();
    m_table->horizontalHeader()->setStretchLastSection(false);
    m_table->horizontalHeader()->setSectionResizeMode(1, QHeaderView::Stretch);
    connect(m_table->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
            &BudgetPage::showSplit);
    connect(m_readingSteps, &Job::failed, this,
            [this](const Error& error) { m_splitNote->setText(error.message()); });

    auto* right = new QVBoxLayout;
    auto* split = new Card(tr("Where the selected run's budget went"));
    split->body()->addWidget(m_split);
    split->body()->addWidget(m_splitNote);
    split->body()->addStretch();
    m_openKept->setObjectName("openKept");
    m_openKept->setToolTip(
        tr("Every paid model is kept beside the ledger. Using it again costs nothing."));
    connect(m_openKept, &QPushButton::clicked, this, &BudgetPage::openKeptModels);
    right->addWidget(m_table, 2);
    right->addWidget(m_openKept, 0, Qt::AlignRight);
    right->addWidget(scrolling(split), 3);
    auto* tab = new QWidget;
    auto* layout = new QHBoxLayout(tab);
    layout->addWidget(m_history, 2);
    layout->addLayout(right, 3);
    return tab;
}

void BudgetPage::refresh() {
    const bool usable = session().isPrivate() && session().ledgerProblem().isEmpty();
    m_setCap->setEnabled(usable);
    m_join->setEnabled(usable);
    notice()->setMessage(Notice::Kind::Problem, session().ledgerProblem());
    showStanding();
    showEntries();
    lookAhead();
}

void BudgetPage::showStanding() {
    const Account& account = session().account();
    const auto left = account.left();
    QStringList sentences;
    if (!session().ledgerProblem().isEmpty()) {
        sentences << tr("What this data has spent is not known.");
    } else if (!session().isPrivate()) {
        sentences << tr("No private data is open, so nothing is charged. Plan some runs to see how "
                        "they would add up.");
    } else {
        sentences << tr("\"%1\" has spent %2.")
                         .arg(session().source()->name,
                              Guarantee{account.spent, account.unit()}.text());
        sentences << (account.filter ? tr("A Rényi filter keeps all its runs within ε = %1.")
                                           .arg(readable(account.cap->epsilon()))
                      : account.cap && left
                          ? tr("Its cap of ε = %1 leaves ε = %2 and δ = %3.")
                                .arg(readable(account.cap->epsilon()), leftText(left->epsilon),
                                     leftText(left->delta))
                          : tr("It has no cap."));
        if (account.cap)
            sentences << account.describeRoom();
    }
    if (account.paths.size() > 1) {
        QStringList names;
        for (const QString& path : account.paths)
            names << QFileInfo(path).fileName();
        sentences << tr("These files share the budget: %1.").arg(names.join(", "));
    }
    m_standing->setText(sentences.join(' '));
}

void BudgetPage::showEntries() {
    m_entries->setRowCount(0);
    int lastCharge = -1;
    for (const LedgerEntry& entry : session().account().entries) {
        QList<QStandardItem*> items;
        for (const QString& cell : cellsOf(entry))
            items << new QStandardItem(cell);
        items[1]->setToolTip(plainToolTip(entry.title));
        if (entry.kind == LedgerEntry::Kind::Charge)
            lastCharge = m_entries->rowCount();
        m_entries->appendRow(items);
    }
    for (const int column : {0, 2, 3, 4, 5}) {
        int width = fontMetrics().horizontalAdvance(
            m_entries->headerData(column, Qt::Horizontal).toString());
        for (int row = 0; row < m_entries->rowCount(); ++row)
            width = std::max(width, fontMetrics().horizontalAdvance(
                                        m_entries->index(row, column).data().toString()));
        m_table->setColumnWidth(column, width + 18);
    }
    m_table->setCurrentIndex(m_entries->index(lastCharge, 0));
    showSplit();
}

void BudgetPage::showSplit() {
    const std::vector<LedgerEntry>& entries = session().account().entries;
    const auto row = static_cast<std::size_t>(m_table->currentIndex().row());
    m_split->setShares(row < entries.size() ? splitOf(entries[row]) : Shares());
    const QStringList kept = keptFiles();
    m_openKept->setEnabled(!kept.isEmpty());
    m_readingSteps->discard();
    const std::size_t plans = row < entries.size() ? entries[row].plans.size() : 0;
    if (plans == 0)
        return m_splitNote->setText(tr("Select a run in the list above."));
    if (plans > 1)
        return m_splitNote->setText(tr("This is its plan, all of which was charged at the start."));
    if (kept.isEmpty())
        return m_splitNote->setText(
            tr("This is its plan. No model of it is kept, so what each step spent is not known. "
               "The whole ε stays spent."));
    m_splitNote->clear();
    m_readingSteps->start(
        {}, [file = kept.last()](const JobContext&) { return loadRun(file).statement.steps; },
        [this, plan = entries[row].plans.front()](const std::vector<StepCost>& steps) {
            m_split->setShares(splitOf(plan), spentOf(plan, steps));
            m_splitNote->setText(tr("A step passes on what it does not need. The ledger charges "
                                    "the whole ε either way."));
        });
}

QStringList BudgetPage::keptFiles() const {
    const std::vector<LedgerEntry>& entries = session().account().entries;
    const auto row = static_cast<std::size_t>(m_table->currentIndex().row());
    return row < entries.size() ? keptModels(entries[row], Ledger()) : QStringList();
}

void BudgetPage::openKeptModels() {
    m_opening->start(
        tr("Opening the model"),
        [files = keptFiles()](const JobContext&) {
            std::vector<Run> runs;
            std::ranges::transform(files, std::back_inserter(runs), loadRun);
            return runs;
        },
        [this](const std::vector<Run>& runs) {
            for (const Run& run : runs) {
                if (isTrained(run))
                    (new TrainDialog(session(), this))->showSaved(run);
                else
                    session().addRun({run, {}, tr("Kept beside the ledger"), true});
            }
            if (!std::ranges::all_of(runs, isTrained))
                emit pageRequested("explore");
        });
}

void BudgetPage::lookAhead() {
    m_looking->start(
        {},
        [account = session().account(), planned = m_planned](const JobContext&) {
            return summariseBudget(account, planned);
        },
        [this](const BudgetSummary& summary) { showSummary(summary); });
}

void BudgetPage::showSummary(const BudgetSummary& summary) {
    const bool anything = summary.plain.epsilon > 0;
    for (const auto& [plot, chart] :
         {std::pair(m_history, &summary.history), std::pair(m_composition, &summary.composition),
          std::pair(m_profile, &summary.profile), std::pair(m_attacker, &summary.attacker)}) {
        if (anything || (plot == m_history && session().account().cap))
            plot->setChart(*chart);
        else
            plot->clear(tr("Nothing is spent or planned yet."));
    }
    m_leftOut->setText(
        ((session().account().filter ? tr("A Rényi filter enforces the cap, which is the guarantee "
                                          "even when each run is chosen after seeing the last.")
                                     : tr("The cap is checked on the plain sum, which holds even "
                                          "when each run is chosen after seeing the last.")) +
         ' ' + tr("Dashed curves hold only for runs that were all planned in advance.") + ' ' +
         (anything ? summary.leftOut : QString()))
            .trimmed());
    const QString lead =
        m_planned.empty() ? QString() : tr("This includes the planned runs.") + ' ';
    m_sentence->setText(anything ? lead + summary.sentence : QString());
    if (m_planned.empty())
        return m_whatIf->clear();
    QString text =
        tr("With the planned runs, the total would be ε = %1 and δ = %2.")
            .arg(spentText(summary.guarantee.epsilon), spentText(summary.guarantee.delta));
    if (session().account().cap)
        text +=
            ' ' + (summary.withinCap ? tr("That fits the cap.") : tr("The cap would refuse that."));
    m_whatIf->setMessage(summary.withinCap ? Notice::Kind::Information : Notice::Kind::Warning,
                         text);
    m_whatIf->addButton(tr("Clear the plan"), [this] {
        m_planned.clear();
        lookAhead();
    });
}

void BudgetPage::joinOtherData() {
    const DataIdentity own = session().source()->identity;
    const QString path = QFileDialog::getOpenFileName(this, tr("Other data about the same people"),
                                                      QFileInfo(own.path).absolutePath());
    if (path.isEmpty() ||
        !confirm(this, tr("Share one budget with \"%1\"?").arg(QFileInfo(path).fileName()),
                 tr("What both have spent adds up, under the lower of their caps. This cannot be "
                    "undone."),
                 tr("Share it")))
        return;
    m_joining->start(
        tr("Reading the other data"),
        [own, path](const JobContext& job) {
            Ledger().join(own, openSource(path, {}, job.progress).identity);
            return true;
        },
        [this](bool) { session().refreshAccount(); });
}

} // namespace understudy
