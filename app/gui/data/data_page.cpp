#include "app/gui/data/data_page.h"

#include "app/gui/data/checks_panel.h"
#include "app/gui/data/columns_panel.h"
#include "app/gui/data/formulas_panel.h"
#include "app/gui/data/links_panel.h"
#include "app/gui/data/preview_panel.h"
#include "app/gui/data/rules_panel.h"
#include "app/gui/data/value_labels.h"
#include "app/gui/data/values_panel.h"
#include "app/gui/shell/cap_dialog.h"
#include "app/gui/shell/person_question.h"
#include "widgets/notice.h"
#include "widgets/schema_model.h"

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
};

Findings findOut(const TableLook& look, const Request& own, const Progress& progress) {
    const TableSubject subject = look.subject(own);
    Findings found;
    found.withInherited = inspect(subject.source, subject.request, progress).showToHolder();
    found.inspection = subject.ownPart(found.withInherited);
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
      m_labels(new Notice),
      m_worst(new Notice),
      m_tabs(new QTabWidget),
      m_tableRow(new QWidget),
      m_tableChoice(new QComboBox),
      m_links(new LinksPanel(*m_table, *m_history)),
      m_preview(new PreviewPanel(*m_table)),
      m_columns(new ColumnsPanel(*m_table, *m_history)),
      m_values(new ValuesPanel(*m_table, *m_history)),
      m_rules(new RulesPanel(*m_table, *m_history)),
      m_formulas(new FormulasPanel(*m_table, *m_history)),
      m_checks(new ChecksPanel(*m_table)),
      m_markPractice(new QPushButton(tr("Mark as practice data…"))),
      m_markPrivate(new QPushButton(tr("Make it private again"))) {
    m_standing->setObjectName("standing");
    m_tabs->addTab(m_preview, tr("Preview"));
    m_tabs->addTab(m_columns, tr("Columns"));
    m_tabs->addTab(m_values, tr("Values"));
    m_tabs->addTab(m_rules, tr("Rules"));
    m_tabs->addTab(m_formulas, tr("Formulas and filter"));
    m_tabs->addTab(m_checks, tr("Things to check"));
    m_worst->setObjectName("worst");
    m_links->setParent(this);
    m_links->hide();
    m_tabs->setCornerWidget(makeCorner());
    body()->addWidget(m_standing);
    m_labels->setObjectName("valueLabels");
    body()->addWidget(m_labels);
    body()->addWidget(m_tabs, 1);
    body()->addWidget(m_worst);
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
        m_checks->expire();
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
    connect(m_checks, &ChecksPanel::checked, this, &DataPage::countChecks);
    connect(m_checks, &ChecksPanel::mendWanted, this, &DataPage::mend);
    connect(m_tabs, &QTabWidget::currentChanged, this, &DataPage::countChecks);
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
    else if (session().isLinked())
        m_checks->check({});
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
    showTables();
    offerLabels();

    const bool hasColumns = m_table->isDeclarable() && !source->data->columns.empty();
    const bool isTable = m_table->isDeclarable() && source->data->kind == DataKind::Table;
    showTab(m_columns, hasColumns);
    showTab(m_values, hasColumns);
    showTab(m_rules, isTable);
    showTab(m_formulas, isTable);
    showTab(m_checks, hasColumns || session().isLinked());
    m_markPractice->setVisible(session().isPrivate());
    m_markPrivate->setVisible(session().account().practice);
    m_next->setEnabled(source != nullptr);
    showStanding({});
}

void DataPage::offerLabels() {
    const int columns = columnsWithWithheldLabels(session());
    if (columns == 0)
        return m_labels->clear();
    m_labels->setMessage(Notice::Kind::Information,
                         tr("Columns with value labels: %1. They stay out of the export unless you "
                            "say that they are a public codebook.")
                             .arg(columns));
    m_labels->addButton(tr("Review them…"), [this] { askToPublishLabels(session(), this); })
        ->setObjectName("reviewLabels");
    m_labels->addButton(tr("Leave them out"), [this] { m_labels->clear(); });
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
        [look = m_table->look(), own = m_table->request()](const JobContext& job) {
            return findOut(look, own, job.progress);
        },
        [this](const Findings& found) {
            m_columns->showInspection(found.inspection);
            m_preview->showPreparation(found.inspection);
            m_values->showInspection(found.inspection);
            m_rules->showInspection(found.withInherited);
            m_formulas->showInspection(found.withInherited);
            m_checks->check(found.inspection);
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
        setPerson(column);
        m_tabs->setCurrentWidget(m_columns);
    });
    m_standing->addButton(tr("Rows are the unit"), [this] { makeRowsTheUnit(); });
}

void DataPage::setPerson(const QString& column) {
    m_history->change(tr("set the person column"), [&](Request& to) {
        to.unit = {column, Unit::openLimit};
    });
}

void DataPage::makeRowsTheUnit() {
    m_history->change(tr("make rows the unit"), [](Request& to) { to.rowsAreUnit = true; });
}

void DataPage::showChecks() {
    m_tabs->setCurrentWidget(m_checks);
}

void DataPage::countChecks() {
    const std::vector<Check>& checks = m_checks->checks();
    m_tabs->setTabText(m_tabs->indexOf(m_checks),
                       checks.empty() ? tr("Things to check")
                                      : tr("Things to check (%1)").arg(checks.size()));
    const auto weighty = std::ranges::count_if(
        checks, [](const Check& check) { return check.weight != Check::Weight::Minor; });
    if (weighty == 0 || m_tabs->currentWidget() != m_preview)
        return m_worst->clear();
    m_worst->setMessage(Notice::Kind::Warning,
                        tr("Things to mend before you spend: %1. The first: %2.")
                            .arg(QString::number(weighty), checks.front().headline));
    m_worst->addButton(tr("See them"), [this] { showChecks(); });
}

void DataPage::mend(const Check& check, Mend mend) {
    if (!check.table.isEmpty() && check.table != m_table->name()) {
        m_table->choose(check.table);
        refresh();
    }
    const QString column = check.columns.value(0);
    const auto edit = [&](SchemaModel::Field field) {
        m_tabs->setCurrentWidget(m_columns);
        m_columns->pointTo(column, field);
    };
    switch (mend) {
    case Mend::SetPerson:
        return setPerson(column);
    case Mend::RowsAreUnit:
        return makeRowsTheUnit();
    case Mend::ConfirmPerson:
        askToConfirmPerson(session(), this);
        return greetData(false);
    case Mend::DeclareTypes:
        return m_columns->confirmTypes(check.columns);
    case Mend::DeclareIdentifiers:
        return m_columns->declareIdentifiers(check.columns);
    case Mend::TakeFromData:
        return m_columns->takeFromData(check.columns);
    case Mend::Drop:
        return m_columns->dropColumns(check.columns);
    case Mend::Group:
    case Mend::ShowValues:
        m_values->chooseColumn(column);
        return m_tabs->setCurrentWidget(m_values);
    case Mend::EditType:
        return edit(SchemaModel::Type);
    case Mend::EditBounds:
        return edit(SchemaModel::Maximum);
    case Mend::EditMissing:
        return edit(SchemaModel::Nullable);
    case Mend::EditPattern:
        return edit(SchemaModel::Pattern);
    case Mend::EditOther:
        return edit(SchemaModel::Other);
    case Mend::EditRowLimit:
        m_tabs->setCurrentWidget(m_columns);
        return m_columns->pointToRowLimit();
    case Mend::ShowRules:
        return m_tabs->setCurrentWidget(m_rules);
    case Mend::ShowFormulas:
        return m_tabs->setCurrentWidget(m_formulas);
    case Mend::ShowReading:
        return m_tabs->setCurrentWidget(m_preview);
    case Mend::ShowTables:
        return m_tabs->setCurrentWidget(m_links);
    }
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
