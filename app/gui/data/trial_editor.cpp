#include "app/gui/data/trial_editor.h"

#include "widgets/parts.h"
#include "widgets/schema_edits.h"

#include <QHash>

namespace understudy {
namespace {

constexpr int typingPause = 250; // In milliseconds.

QString ofRole(TrialEditor::Role role, const QStringList& texts) {
    return texts[static_cast<int>(role)];
}

} // namespace

void offerColumnsTo(ExpressionEditor& editor, const ShownTable& table, const Inspection& inspection,
                    bool asInFile) {
    const Schema& schema = table.request().schema;
    QStringList names = table.readableColumns();
    if (!asInFile)
        names = withFormulaColumns(names, schema);
    QHash<QString, ValueType> types;
    for (const QString& name : names)
        types.insert(name, ValueType::Any);
    // Text may still turn out to be numbers, once an expression calculates with it.
    for (const ColumnProfile& profile : inspection.columns) {
        const Column& column = profile.column;
        if (column.isNumeric() && types.contains(column.name) &&
            schema.specOf(column.name).formula.isEmpty())
            types.insert(column.name, valueTypeOf(column.type));
    }
    editor.setColumns(names, [types](const QString& name) {
        return types.contains(name) ? std::optional(types.value(name)) : std::nullopt;
    });
}

TrialEditor::TrialEditor(ShownTable& table, Role role)
    : ExpressionEditor(role == Role::Formula ? Kind::Formula : Kind::Condition,
                       ofRole(role, {"filter", "condition", "formula"}),
                       ofRole(role, {tr("Filter"), tr("Condition"), tr("Formula")}),
                       ofRole(role, {"age >= 18", "(age < 15) == missing(income)",
                                     "weight / (height / 100) ^ 2"})),
      m_table(table),
      m_role(role),
      m_trying(new Job(table.jobs(), JobRunner::Lane::Quick, this)) {
    m_pause.setSingleShot(true);
    m_pause.setInterval(typingPause);
    connect(&m_pause, &QTimer::timeout, this, &TrialEditor::startTrial);
    connect(this, &ExpressionEditor::changed, this, &TrialEditor::schedule);
    connect(&table, &ShownTable::sourceChanged, m_trying, &Job::discard);
    connect(m_trying, &Job::failed, this,
            [this](const Error& error) { showFault(error.message()); });
}

void TrialEditor::showInspection(const Inspection& inspection) {
    offerColumnsTo(*this, m_table, inspection, m_role == Role::Filter);
}

void TrialEditor::setTarget(const QString& column) {
    m_target = column;
    schedule();
}

void TrialEditor::showEvent(QShowEvent* event) {
    ExpressionEditor::showEvent(event);
    schedule();
}

void TrialEditor::schedule() {
    m_trying->discard();
    m_pause.start();
}

void TrialEditor::startTrial() {
    if (!isValid() || !isVisible() || !m_table.isDeclarable())
        return;
    if (m_role == Role::Formula && m_target.isEmpty())
        return showNote(tr("Choose its column, or name a new one."));
    showNote(tr("Trying it on the real records…"));
    m_trying->start(
        {},
        [look = m_table.look(), own = m_table.request(), role = m_role, target = m_target,
         text = text()](const JobContext& job) {
            const auto [source, request, added] = look.subject(own);
            return (role == Role::Filter ? tryFilter(source, request, text, job.progress)
                    : role == Role::Rule ? tryRule(source, request, text, job.progress)
                                         : tryFormula(source, request, target, text, job.progress))
                .showToHolder();
        },
        [this](const ExpressionTrial& trial) { showNote(describe(trial), m_table.isPrivate()); });
}

QString TrialEditor::describe(const ExpressionTrial& trial) const {
    const QString part = tr("%1 of the %2 real rows (%3)")
                             .arg(countText(trial.fitting), countText(trial.records),
                                  shareText(trial.fitting, trial.records));
    if (m_role == Role::Filter)
        return tr("It keeps %1.").arg(part);
    if (m_role == Role::Rule)
        return trial.undecided == 0 ? tr("%1 obey it.").arg(part)
                                    : tr("%1 obey it, %2 of them only as a cell is missing.")
                                          .arg(part, countText(trial.undecided));
    if (m_table.source()->data->columnNamed(m_target) != nullptr)
        return tr("It gives what the data has in %1.").arg(part);
    return trial.examples.isEmpty()
               ? tr("It has a value in no real row.")
               : tr("It has a value in %1, such as %2.").arg(part, trial.examples.join(";  "));
}

} // namespace understudy
