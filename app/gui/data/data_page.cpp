#include "app/gui/data/data_page.h"

#include "app/gui/data/columns_panel.h"
#include "app/gui/data/formulas_panel.h"
#include "app/gui/data/preview_panel.h"
#include "app/gui/data/rules_panel.h"
#include "app/gui/data/values_panel.h"
#include "app/gui/shell/cap_dialog.h"
#include "core/workflow/sources/losses.h"
#include "widgets/notice.h"

#include <QAction>
#include <QPushButton>
#include <QTabWidget>
#include <QToolButton>
#include <QVBoxLayout>

namespace understudy {
namespace {

struct Findings {
    Inspection inspection;
    QStringList sentences;
};

Findings findOut(const Source& source, const Request& request, const Progress& progress) {
    Findings found{inspect(source, request, progress).showToHolder()};
    found.sentences = found.inspection.warnings;
    try {
        found.sentences << describeLosses(expectedLosses(source, request, progress).showToHolder());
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
      m_history(new DeclarationHistory(session, this)),
      m_inspecting(addJob(JobRunner::Lane::Quick)),
      m_standing(new Notice),
      m_tabs(new QTabWidget),
      m_preview(new PreviewPanel(session)),
      m_columns(new ColumnsPanel(session, *m_history)),
      m_values(new ValuesPanel(session, *m_history)),
      m_rules(new RulesPanel(session, *m_history)),
      m_formulas(new FormulasPanel(session, *m_history)),
      m_markPractice(new QPushButton(tr("Mark as practice data…"))),
      m_markPrivate(new QPushButton(tr("Make it private again"))) {
    m_standing->setObjectName("standing");
    m_tabs->addTab(m_preview, tr("Preview"));
    m_tabs->addTab(m_columns, tr("Columns"));
    m_tabs->addTab(m_values, tr("Values"));
    m_tabs->addTab(m_rules, tr("Rules"));
    m_tabs->addTab(m_formulas, tr("Formulas and filter"));
    m_tabs->setCornerWidget(makeUndoButtons());
    body()->addWidget(m_standing);
    body()->addWidget(m_tabs, 1);
    m_markPractice->setObjectName("markPractice");
    addToHeader(m_markPractice);
    m_markPrivate->setObjectName("markPrivate");
    addToHeader(m_markPrivate);
    m_next = addNextButton(tr("&Continue"), "generate");

    linkPanels();
    refreshOn({&Session::sourceChanged, &Session::requestChanged});
    connect(&session, &Session::sourceChanged, this, [this] {
        m_sourceIsStale = true;
        m_inspecting->discard();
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
    connect(m_columns, &ColumnsPanel::valuesRequested, this, [this](const QString& column) {
        m_values->chooseColumn(column);
        m_tabs->setCurrentIndex(Values);
    });
    connect(m_columns, &ColumnsPanel::formulaRequested, this, [this](const QString& column) {
        m_formulas->editFormula(column);
        m_tabs->setCurrentIndex(Formulas);
    });
    connect(m_values, &ValuesPanel::remarked, this, [this](const QString& remark) {
        notice()->setMessage(Notice::Kind::Information, remark);
    });
}

QWidget* DataPage::makeUndoButtons() {
    auto* buttons = new QWidget;
    auto* layout = new QHBoxLayout(buttons);
    layout->setContentsMargins(0, 0, 0, 4);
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
        m_tabs->setCurrentIndex(Preview);
    const QString location = session().state().location;
    const Request& request = session().request();
    if (session().isPrivate() && session().ledgerProblem().isEmpty() &&
        (!session().account().cap || !(request.unit.isPerson() || request.rowsAreUnit)) &&
        std::exchange(m_askedAbout, location) != location)
        CapDialog::ask(session(), window());
}

void DataPage::refresh() {
    if (std::exchange(m_sourceIsStale, false))
        showSource();
    m_columns->showRequest();
    m_values->showRequest();
    m_rules->showRequest();
    m_formulas->showRequest();
    if (session().source())
        inspectData();
}

void DataPage::showSource() {
    const Source* source = session().source();
    if (const auto& error = session().openError())
        notice()->setError({error->kind(), error->cause(), withFieldNames(error->remedy())});
    else
        notice()->clear();
    m_preview->refresh();
    m_columns->showColumns();
    m_values->showColumns();
    m_rules->showColumns();
    m_formulas->showColumns();
    m_tabs->setTabText(Columns, tr("Columns"));
    for (const Tab tab : {Columns, Values})
        m_tabs->setTabVisible(tab, source && !source->data->columns.empty());
    for (const Tab tab : {Rules, Formulas})
        m_tabs->setTabVisible(tab, source && source->data->kind == DataKind::Table);
    m_markPractice->setVisible(session().isPrivate());
    m_markPrivate->setVisible(session().account().practice);
    m_next->setEnabled(source != nullptr);
    showStanding({});
}

void DataPage::inspectData() {
    m_inspecting->start(
        {},
        [source = *session().source(), request = session().request()](const JobContext& job) {
            return findOut(source, request, job.progress);
        },
        [this](const Findings& found) {
            m_columns->showInspection(found.inspection, found.sentences);
            m_preview->showPreparation(found.inspection);
            m_values->showInspection(found.inspection);
            m_rules->showInspection(found.inspection);
            m_formulas->showInspection(found.inspection);
            m_tabs->setTabText(Columns,
                               found.sentences.isEmpty()
                                   ? tr("Columns")
                                   : tr("Columns (%1 to check)").arg(found.sentences.size()));
            showStanding(found.inspection.repeatedPeople);
        });
}

void DataPage::showStanding(const std::optional<RepeatedPeople>& repeated) {
    if (!session().ledgerProblem().isEmpty())
        return m_standing->setMessage(Notice::Kind::Problem, session().ledgerProblem());
    if (!repeated)
        return m_standing->clear();
    m_standing->setMessage(Notice::Kind::Warning,
                           repeated->sign + ' ' +
                               tr("No run starts until you say whom to protect."));
    m_standing->addButton(tr("Make it the person column"), [this, column = repeated->column] {
        m_history->change(tr("set the person column"), [&](Request& to) {
            to.unit = {column, Unit::openLimit};
        });
        m_tabs->setCurrentIndex(Columns);
    });
    m_standing->addButton(tr("Rows are the unit"), [this] {
        m_history->change(tr("make rows the unit"), [](Request& to) { to.rowsAreUnit = true; });
    });
}

} // namespace understudy
