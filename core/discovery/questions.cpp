#include "core/discovery/questions.h"

#include "core/base/error.h"
#include "core/data/cells.h"
#include "core/data/schema_json.h"
#include "core/data/spelling.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

/// The name that a schema may give to the classes of images, whatever their column is called.
constexpr auto classesName = "label";

bool isNumeric(ColumnType type) {
    return Column{.type = type}.isNumeric();
}

void listAllowedValues(const Rule& rule, qsizetype place, ColumnSpec& spec) {
    if (spec.values || spec.min || spec.max || spec.decimals || spec.step || spec.pattern ||
        spec.type.value_or(ColumnType::Category) != ColumnType::Category)
        return;
    QStringList values;
    bool missing = false;
    for (const QStringList& combination : rule.combinations) {
        const QString text = combination[place].trimmed();
        if (text.isEmpty() || spec.missing.value_or(QStringList()).contains(text))
            missing = true;
        else
            values << text;
    }
    values.removeDuplicates();
    spec.type = ColumnType::Category;
    spec.values = values;
    spec.nullable = spec.nullable.value_or(missing);
}

void applyRules(const Outline& outline, const std::vector<Rule>& rules,
                std::vector<Question>& questions) {
    if (outline.kind != DataKind::Table && !rules.empty())
        throw badInput(phrase("The schema has rules, which apply to tables only."),
                       phrase("Remove them."));
    for (const Rule& rule : rules) {
        for (const QString& name : rule.columns)
            questions[outline.column(name)].ordered |= rule.kind == Rule::Kind::AtMost;
    }
    for (const Rule& rule : rules) {
        for (qsizetype place = 0; place < rule.columns.size(); ++place) {
            Question& question = questions[outline.column(rule.columns[place])];
            if (rule.kind == Rule::Kind::Allowed && !question.ordered)
                listAllowedValues(rule, place, question.spec);
        }
    }
}

void applyPerson(const Declarations& declarations, ColumnSpec& spec) {
    const auto namesPerson = [&](const Rule& rule) { return rule.columns.contains(spec.name); };
    if (std::ranges::any_of(declarations.schema.rules, namesPerson))
        throw badInput(phrase("A rule uses the person column \"%1\".", spec.name),
                       phrase("Remove that rule: the export has fresh ids in that column."));
    if (spec.type != ColumnType::Drop)
        spec = {.name = spec.name,
                .type = ColumnType::Identifier,
                .pattern = spec.type == ColumnType::Identifier ? spec.pattern : std::nullopt};
}

void applyLabel(DataKind kind, Question& question) {
    question.label = true;
    const ColumnType type = question.spec.type.value_or(ColumnType::Category);
    if (type != ColumnType::Category && !isNumeric(type))
        throw badInput(phrase("The label \"%1\" has the type %2, so it is not modelled.",
                              question.spec.name, typeName(type)),
                       phrase("Choose another label, or change that column's type or role."));
    if (kind != DataKind::Table)
        question.spec.type = ColumnType::Category;
}

} // namespace

bool Question::needsVote() const {
    if (!spec.type || spec.isList)
        return true;
    // Open categories show their missing cells as they are found.
    if (spec.type == ColumnType::Category)
        return spec.values && !spec.nullable;
    if (!isNumeric(*spec.type))
        return false;
    const bool spelt =
        spec.type == ColumnType::Integer ||
        (spec.type == ColumnType::Real ? spec.decimals.has_value() : spec.pattern.has_value());
    const bool missingKnown = spec.nullable && (!*spec.nullable || spec.missing);
    // Open bounds show them too.
    return !spelt || hasOffsets(declaredColumn(spec)) || (!missingKnown && !mayNeedBounds());
}

bool Question::mayNeedBounds() const {
    return (!spec.type || isNumeric(*spec.type)) && !(spec.min && spec.max);
}

bool Question::mayNeedCategories() const {
    return spec.type ? spec.type == ColumnType::Category && (!spec.values || spec.isList)

                     : !spec.min && !spec.max && !spec.decimals && !spec.pattern && !spec.step &&
                           !ordered;
}

std::optional<std::size_t> classColumn(const Outline& outline, const Declarations& declarations) {
    const QString& name = declarations.label.isEmpty() ? outline.labelColumn : declarations.label;
    if (outline.kind == DataKind::Table || name.isEmpty() ||
        (declarations.label.isEmpty() && name == declarations.person))
        return {};
    const bool alias =
        name == classesName && !outline.labelColumn.isEmpty() && !outline.columns.contains(name);
    return outline.column(alias ? outline.labelColumn : name);
}

std::vector<Question> questionsOf(const Outline& outline, const Declarations& declarations) {
    checkSchema(declarations.schema);
    std::vector<Question> questions;
    for (const QString& name : outline.columns)
        questions.push_back({{name}});
    const std::optional<std::size_t> classes = classColumn(outline, declarations);
    for (ColumnSpec spec : declarations.schema.columns) {
        const bool alias = spec.name == classesName && !outline.columns.contains(spec.name);
        const std::size_t index = classes && alias ? *classes : outline.column(spec.name);
        spec.name = questions[index].spec.name;
        if (spec.values && !spec.type)
            spec.type = ColumnType::Category;
        questions[index].spec = spec;
    }
    applyRules(outline, declarations.schema.rules, questions);
    if (!declarations.person.isEmpty())
        applyPerson(declarations, questions[outline.column(declarations.person)].spec);
    if (classes)
        applyLabel(outline.kind, questions[*classes]);
    else if (!declarations.label.isEmpty())
        applyLabel(outline.kind, questions[outline.column(declarations.label)]);
    // A person with many records would pass any threshold, so the public name has to decide.
    for (Question& question : questions) {
        ColumnSpec& spec = question.spec;
        const bool undeclared = !spec.type && question.mayNeedCategories();
        if (undeclared && !question.label &&
            (namedLikePersonId(spec.name) || namedLikePersonName(spec.name))) {
            spec.type = ColumnType::Identifier;
            question.typedByName = true;
        }
    }
    return questions;
}

Column declaredColumn(const ColumnSpec& spec) {
    Column column{.name = spec.name, .type = spec.type.value_or(ColumnType::Category)};
    column.nullable = spec.nullable.value_or(false);
    const QStringList missing = spec.missing.value_or(QStringList());
    column.missingMarker = missing.value(0);
    column.otherMissing = missing.mid(1);
    if (column.type == ColumnType::Category && spec.values && !spec.isList) {
        column.values = *spec.values;
        if (spec.other)
            column.addOther(*spec.other);
    }
    if (column.type == ColumnType::Identifier)
        column.pattern = spec.pattern.value_or(QString());
    if (column.isNumeric()) {
        const bool whole = column.type == ColumnType::Integer || column.type == ColumnType::Date;
        const double low = spec.min.value_or(spec.max.value_or(0));
        const double high = spec.max.value_or(low);
        column.min = whole ? std::ceil(low) : low;
        column.max = std::max(column.min, whole ? std::floor(high) : high);
        column.pattern = spec.pattern.value_or(QString());
        column.step = spec.step.value_or(0);
        // Enough to write each multiple of the step.
        const std::optional<SpeltNumber> step =
            readNumber(QByteArray::number(column.step, 'g', 15).toStdString(), '.');
        column.decimals = std::max(spec.decimals.value_or(0), step ? step->decimals : 0);
    }
    return column;
}

} // namespace understudy
