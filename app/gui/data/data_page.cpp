#include "app/gui/data/data_page.h"

#include "app/gui/data/columns_panel.h"
#include "app/gui/data/formulas_panel.h"
#include "app/gui/data/links_panel.h"
#include "app/gui/data/preview_panel.h"
#include "app/gui/data/rules_panel.h"
#include "app/gui/data/values_panel.h"
#include "app/gui/shell/cap_dialog.h"
#include "app/gui/shell/person_question.h"
#include "core/workflow/linked/linked_checks.h"
#include "core/workflow/sources/losses.h"
#include "widgets/notice.h"

#include <QAction>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QTabWidget>
#include <QToolButton>
#include <QVBoxLayout>

namespace understudy {
namespace {

struct Findings {
    Inspection inspection; ///< Of the table's own columns.
    Inspection withInherited;
    QStringList sentences;
};

/// `request` is that of the whole run, which gives a linked table its share of ε.
std::vector<Loss> lossesAhead(const TableLook& look, const Request& request,
                              const Progress& progress) {
    if (look.links.empty())
        return expectedLosses(look.source, request, progress).showToHolder();
    std::vector<Loss> losses;
    for (const TableRun& run : tableRuns(look.source, prepare(look.source, request))) {
        if (run.source.name != look.name)
            continue;
        losses = expectedLosses(run.source, run.request, progress).showToHolder();
        std::erase_if(losses,
                      [&](const Loss& loss) { return run.inherited.contains(loss.column); });
    }
    return losses;
}

Findings findOut(const TableLook& look, const Request& own, const Request& whole,
                 const Progress& progress) {
    const TableSubject subject = look.subject(own);
    Findings found;
    found.withInherited = inspect(subject.source, subject.request, progress).showToHolder();
    found.inspection = subject.ownPart(found.withInherited);
    found.sentences = found.inspection.warnings;
    try {
        found.sentences << describeLosses(lossesAhead(look, whole, progress));
    } catch (const Error& error) {
        // It needs a plan, and a request that is half made may have none yet.
        found.sentences.prepend(error.message());
    }
    return found;
}

} // namespace

DataPage::DataPage(Session& session)
    : Page(session, "data", tr("Data"),
           tr("Check that it was read correctly, and declare what is public about it."),
           Needs::Location),
      m_table(new ShownTable(session, this)),
      m_history(new DeclarationHistory(*m_table, this)),
      m_inspecting(addJob(JobRunner::Lane::Quick)),
      m_standing(new Notice),
      m_tabs(new QTabWidget),
      m_tableRow(new QWidget),
      m_tableChoice(new QComboBox),
      m_links(new LinksPanel(*m_table, *m_history)),
      m_preview(new PreviewPanel(*m_table)),
      m_columns(new ColumnsPanel(*m_table, *m_history)),
      m_values(new ValuesPanel(*m_table, *m_history)),
      m_rules(new RulesPanel(*m_table, *m_history)),
      m_formulas(new FormulasPanel(*m_table, *m_history)),
      m_markPractice(new QPushButton(tr("Mark as practice data…"))),
      m_markPrivate(new QPushButton(tr("Make it private again"))) {
    m_standing->setObjectName("standing");
    m_tabs->addTab(m_preview, tr("Preview"));
    m_tabs->addTab(m_columns, tr("Columns"));
    m_tabs->addTab(m_values, tr("Values"));
    m_tabs->addTab(m_rules, tr("Rules"));
    m_tabs->addTab(m_formulas, tr("Formulas and filter"));
    m_links->setParent(this);
    m_links->hide();
    m_tabs->setCornerWidget(makeCorner());
    body()->addWidget(m_standing);
    body()->addWidget(m_tabs, 1);
    m_markPractice->setObjectName("markPractice");
    addToHeader(m_markPractice);
    m_markPrivate->setObjectName("markPrivate");
    addToHeader(m_markPrivate);
    m_next = addNextButton(tr("&Continue"), "generate");

    linkPanels();
    refreshOn({&Session::requestChanged});
    connect(m_table, &ShownTable::sourceChanged, this, [this] {
        m_sourceIsStale = true;
        m_inspecting->discard();
        invalidate();
    });
    connect(&session, &Session::opened, this, &DataPage::greetData);
    connect(m_history, &QUndoStack::indexChanged, notice(), &Notice::clear);
    connect(m_history, &DeclarationHistory::refused, this, [this](const QString& message) {
        notice()->setMessage(Notice::Kind::Problem, message);
    });
    connect(m_markPrivate, &QPushButton::clicked, this,
            [this] { attempt([this] { this->session().markPrivate(); }); });
    connect(m_markPractice, &QPushButton::clicked, this,
            [this] { attempt([this] { askToMarkPractice(this->session(), this); }); });
}

void DataPage::linkPanels() {
    connect(m_tableChoice, &QComboBox::activated, this,
            [this] { m_table->choose(m_tableChoice->currentData().toString()); });
    connect(m_links, &LinksPanel::checked, this, [this](bool areRefused) {
        m_tabs->setTabText(m_tabs->indexOf(m_links),
                           areRefused ? tr("Tables (refused)") : tr("Tables"));
    });
    connect(m_columns, &ColumnsPanel::valuesRequested, this, [this](const QString& column) {
        m_values->chooseColumn(column);
        m_tabs->setCurrentWidget(m_values);
    });
    connect(m_columns, &ColumnsPanel::formulaRequested, this, [this](const QString& column) {
        m_formulas->editFormula(column);
        m_tabs->setCurrentWidget(m_formulas);
    });
    connect(m_values, &ValuesPanel::remarked, this, [this](const QString& remark) {
        notice()->setMessage(Notice::Kind::Information, remark);
    });
}

QWidget* DataPage::makeCorner() {
    auto* buttons = new QWidget;
    auto* layout = new QHBoxLayout(buttons);
    layout->setContentsMargins(0, 0, 0, 4);
    m_tableChoice->setObjectName("table");
    m_tableChoice->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_tableChoice->setMinimumContentsLength(16);
    auto* title = new QLabel(tr("Ta&ble"));
    title->setBuddy(m_tableChoice);
    auto* row = new QHBoxLayout(m_tableRow);
    row->setContentsMargins(0, 0, 12, 0);
    row->addWidget(title);
    row->addWidget(m_tableChoice);
    layout->addWidget(m_tableRow);
    QAction* undo = m_history->createUndoAction(this);
    QAction* redo = m_history->createRedoAction(this);
    undo->setShortcuts(QKeySequence::Undo);
    redo->setShortcuts(QKeySequence::Redo);
    undo->setIconText(tr("Undo"));
    redo->setIconText(tr("Redo"));
    undo->setObjectName("undo");
    for (QAction* action : {undo, redo}) {
        auto* button = new QToolButton;
        button->setDefaultAction(action);
        button->setAutoRaise(true);
        layout->addWidget(button);
    }
    return buttons;
}

void DataPage::greetData(bool isNew) {
    if (isNew)
        m_tabs->setCurrentIndex(0);
    // The cap is for the private tables, so it waits until the holder has said which those are.
    if (!session().isLinked() || session().isPersonConfirmed())
        askForCap();
}

void DataPage::askForCap() {
    const QString location = session().state().location;
    const bool hasUnit = session().unit().isPerson() || session().request().rowsAreUnit;
    if (session().isPrivate() && session().ledgerProblem().isEmpty() &&
        (!session().account().cap || !hasUnit) && std::exchange(m_askedAbout, location) != location)
        CapDialog::ask(session(), window());
}

void DataPage::refresh() {
    if (std::exchange(m_sourceIsStale, false))
        showSource();
    m_columns->showRequest();
    m_values->showRequest();
    m_rules->showRequest();
    m_formulas->showRequest();
    m_links->showLinks();
    if (session().isLinked())
        showStanding({});
    if (m_table->isDeclarable())
        inspectData();
}

void DataPage::showSource() {
    const Source* source = m_table->source();
    if (const auto& error = session().openError())
        notice()->setError({error->kind(), error->cause(), withFieldNames(error->remedy())});
    else
        notice()->clear();
    m_preview->refresh();
    m_columns->showColumns();
    m_values->showColumns();
    m_rules->showColumns();
    m_formulas->showColumns();
    m_tabs->setTabText(m_tabs->indexOf(m_columns), tr("Columns"));
    showTables();
    const bool hasColumns = m_table->isDeclarable() && !source->data->columns.empty();
    const bool isTable = m_table->isDeclarable() && source->data->kind == DataKind::Table;
    showTab(m_columns, hasColumns);
    showTab(m_values, hasColumns);
    showTab(m_rules, isTable);
    showTab(m_formulas, isTable);
    m_markPractice->setVisible(session().isPrivate());
    m_markPrivate->setVisible(session().account().practice);
    m_next->setEnabled(source != nullptr);
    showStanding({});
}

void DataPage::showTab(QWidget* panel, bool isVisible) {
    if (!isVisible && m_tabs->currentWidget() == panel)
        m_tabs->setCurrentWidget(m_preview);
    m_tabs->setTabVisible(m_tabs->indexOf(panel), isVisible);
}

void DataPage::showTables() {
    const bool isLinked = session().isLinked();
    m_tableRow->setVisible(isLinked);
    m_tableChoice->clear();
    if (!isLinked)
        return m_tabs->removeTab(m_tabs->indexOf(m_links));
    for (const Source& table : session().source()->tables)
        m_tableChoice->addItem(table.name.simplified(), table.name);
    m_tableChoice->setCurrentIndex(m_tableChoice->findData(m_table->name()));
    if (m_tabs->indexOf(m_links) < 0)
        m_tabs->setCurrentIndex(m_tabs->insertTab(0, m_links, tr("Tables")));
}

void DataPage::inspectData() {
    m_inspecting->start(
        {},
        [look = m_table->look(), own = m_table->request(), whole = session().request()](
            const JobContext& job) { return findOut(look, own, whole, job.progress); },
        [this](const Findings& found) {
            m_columns->showInspection(found.inspection, found.sentences);
            m_preview->showPreparation(found.inspection);
            m_values->showInspection(found.inspection);
            m_rules->showInspection(found.withInherited);
            m_formulas->showInspection(found.withInherited);
            m_tabs->setTabText(m_tabs->indexOf(m_columns),
                               found.sentences.isEmpty()
                                   ? tr("Columns")
                                   : tr("Columns (%1 to check)").arg(found.sentences.size()));
            if (!session().isLinked())
                showStanding(found.inspection.repeatedPeople);
        });
}

void DataPage::showStanding(const std::optional<RepeatedPeople>& repeated) {
    if (!session().ledgerProblem().isEmpty())
        return m_standing->setMessage(Notice::Kind::Problem, session().ledgerProblem());
    if (session().isLinked() && !session().isPersonConfirmed())
        return askWhoThePersonIs();
    if (!repeated)
        return m_standing->clear();
    m_standing->setMessage(Notice::Kind::Warning,
                           repeated->sign + ' ' +
                               tr("No run starts until you say whom to protect."));
    m_standing->addButton(tr("Make it the person column"), [this, column = repeated->column] {
        m_history->change(tr("set the person column"), [&](Request& to) {
            to.unit = {column, Unit::openLimit};
        });
        m_tabs->setCurrentWidget(m_columns);
    });
    m_standing->addButton(tr("Rows are the unit"), [this] {
        m_history->change(tr("make rows the unit"), [](Request& to) { to.rowsAreUnit = true; });
    });
}

void DataPage::askWhoThePersonIs() {
    if (!session().unit().isPerson())
        return m_standing->setMessage(
            Notice::Kind::Warning,
            tr("Say whom to protect: under Tables, choose the table with one row for each person, "
               "and its key."));
    m_standing->setMessage(Notice::Kind::Warning,
                           describePerson(session().request().links) + ' ' +
                               tr("Check that and the dashed links. No private run starts until "
                                  "you confirm them."));
    m_standing
        ->addButton(tr("Confirm"),
                    [this] {
                        session().confirmPerson();
                        askForCap();
                    })
        ->setObjectName("confirmPerson");
}

} // namespace understudy
