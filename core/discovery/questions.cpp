#include "core/discovery/questions.h"

#include "core/base/error.h"
#include "core/data/cells.h"
#include "core/data/dates.h"
#include "core/data/expression/analysis.h"
#include "core/data/rules/schema_expressions.h"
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

/// How a rule or a formula uses a column says what type it has.
void applyExpressions(const Outline& outline, const Schema& schema,
                      std::vector<Question>& questions) {
    QStringList ordered;
    QStringList spelt;
    QStringList read;
    for (const SchemaExpression& one : expressionsOf(schema)) {
        if (one.readsFile())
            continue;
        ordered << orderedColumns(one.expression);
        spelt << speltColumns(one.expression);
        read << one.expression.columns();
        for (const auto& [low, high] : one.role == SchemaExpression::Role::Rule
                                           ? ordersIn(one.expression)
                                           : std::vector<std::pair<QString, QString>>()) {
            if (outline.columns.contains(high))
                questions[outline.column(high)].atLeast << low;
        }
    }
    for (Question& question : questions) {
        ColumnSpec& spec = question.spec;
        if (!read.contains(spec.name) || spec.type || !question.mayNeedCategories())
            continue;
        question.ordered = ordered.contains(spec.name) && !spelt.contains(spec.name);
        question.typedByUse = spelt.contains(spec.name);
        if (question.typedByUse)
            spec.type = ColumnType::Category;
    }
}

void applyRules(const Outline& outline, const Schema& schema, std::vector<Question>& questions) {
    const auto isDerived = [](const ColumnSpec& spec) {
        return !spec.formula.isEmpty() || !spec.since.isEmpty();
    };
    if (outline.kind != DataKind::Table &&
        (!schema.rules.empty() || std::ranges::any_of(schema.columns, isDerived)))
        throw badInput(phrase("The schema has rules or formulas, which apply to tables only."),
                       phrase("Remove them."));
    checkExpressions(schema, outline.columns);
    Question added; // Stands for the formulas' columns that the data lacks.
    const auto named = [&](const QString& name) -> Question& {
        return !outline.columns.contains(name) && !schema.specOf(name).formula.isEmpty()
                   ? added
                   : questions[outline.column(name)];
    };
    for (const ColumnSpec& spec : schema.columns) {
        if (!spec.since.isEmpty())
            named(spec.name).ordered = named(spec.since).ordered = true;
    }
    for (const Rule& rule : schema.rules) {
        for (const QString& name : rule.columns)
            named(name).ordered |= rule.kind == Rule::Kind::AtMost;
        if (rule.kind == Rule::Kind::AtMost)
            named(rule.columns[1]).atLeast << rule.columns[0];
    }
    applyExpressions(outline, schema, questions);
    for (const Rule& rule : schema.rules) {
        for (qsizetype place = 0; place < rule.columns.size(); ++place) {
            Question& question = named(rule.columns[place]);
            if (rule.kind == Rule::Kind::Allowed && !question.ordered)
                listAllowedValues(rule, place, question.spec);
        }
    }
}

void applyPerson(const Schema& schema, ColumnSpec& spec) {
    const QString& name = spec.name;
    const auto inRule = [&](const Rule& rule) { return rule.columns.contains(name); };
    const auto inExpression = [&](const SchemaExpression& one) {
        return !one.readsFile() && one.expression.columns().contains(name);
    };
    if (std::ranges::any_of(schema.rules, inRule) ||
        std::ranges::any_of(expressionsOf(schema), inExpression) ||
        std::ranges::count(schema.columns, name, &ColumnSpec::since) > 0)
        throw badInput(phrase("A rule uses the person column \"%1\".", name),
                       phrase("Remove that rule: the export has fresh ids in that column."));
    for (const SchemaExpression& one : expressionsOf(schema))
        one.refuseNamesOf(name);
    // Groups would join people, or part one person's records.
    if (const ColumnSpec own = schema.specOf(name); !own.groups.empty() || !own.formula.isEmpty())
        throw badInput(phrase("The person column \"%1\" has groups or a formula.", name),
                       phrase("Remove them: the export has fresh ids in that column."));
    if (spec.type != ColumnType::Drop)
        spec = {.name = spec.name,
                .type = ColumnType::Identifier,
                .pattern = spec.type == ColumnType::Identifier ? spec.pattern : std::nullopt};
}

void applyOrder(Question& question) {
    const ColumnSpec& spec = question.spec;
    if (!spec.formula.isEmpty() || spec.perPerson.value_or(false))
        throw badInput(
            phrase("\"%1\" cannot order each person's rows, as it has a formula or is constant.",
                   spec.name),
            phrase("Name a column of the data that rises from row to row."));
    question.ordered = question.ordered || (!spec.type && !namedLikeIdentifier(spec.name));
}

/// The type that a file declares counts where the holder has declared no other. That of a number
/// does not settle whether it is a quantity, a code or an id.
void applyForm(ColumnForm form, Question& question) {
    ColumnSpec& spec = question.spec;
    if (spec.missing || spec.values)
        form.missingCodes.clear();
    if (!form.missingCodes.isEmpty() && form.missingCodes != taggedMissingCodes())
        spec.missing = QStringList{QString()} + form.missingCodes;
    if (!form.isEnforced)
        form.storage = Storage::Unknown;
    const auto declare = [&](ColumnType type) {
        if (!spec.type && !spec.min && !spec.max && !spec.decimals && !spec.step && !spec.other)
            spec.type = type;
        return spec.type == type;
    };
    if (form.storage == Storage::Date && declare(ColumnType::Date) && !spec.pattern) {
        spec.pattern = DatePattern::iso(false).toText();
    } else if (form.storage == Storage::Time || form.storage == Storage::Duration) {
        declare(form.storage == Storage::Time ? ColumnType::Time : ColumnType::Duration);
    } else if (form.storage == Storage::Boolean && declare(ColumnType::Category) && !spec.values) {
        spec.values = QStringList{"false", "true"};
    } else if (form.factorBits > 0 && !spec.type && !spec.pattern && !question.ordered) {
        question.typedByUse = declare(ColumnType::Category);
    }
    question.form = std::move(form);
}

void applyLabel(DataKind kind, Question& question) {
    question.label = true;
    if (!question.spec.formula.isEmpty())
        throw badInput(
            phrase("The label \"%1\" has a formula, so it is not modelled.", question.spec.name),
            phrase("Name a column that the formula reads, or make the label by groups."));
    const ColumnType type = question.spec.type.value_or(ColumnType::Category);
    if (type != ColumnType::Category && !isNumeric(type))
        throw badInput(phrase("The label \"%1\" has the type %2, so it is not modelled.",
                              question.spec.name, typeName(type)),
                       phrase("Choose another label, or change that column's type or role."));
    if (kind != DataKind::Table)
        question.spec.type = ColumnType::Category;
}

} // namespace

bool Question::hasCodebook() const {
    return form.valueLabels.size() > 1 && mayNeedCategories() && !spec.isList;
}

bool Question::needsVote() const {
    if (!spec.formula.isEmpty() || inherited)
        return false;
    if (!spec.type || spec.isList || hasCodebook())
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
    return spec.formula.isEmpty() && !inherited && (!spec.type || isNumeric(*spec.type)) &&
           !(spec.min && spec.max);
}

bool Question::mayNeedCategories() const {
    if (!spec.formula.isEmpty() || inherited)
        return false;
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
    for (const ColumnSpec& declared : declarations.schema.columns) {
        ColumnSpec spec = asGrouped(declared);
        if (!spec.formula.isEmpty() && !outline.columns.contains(spec.name))
            continue;
        const bool alias = spec.name == classesName && !outline.columns.contains(spec.name);
        const std::size_t index = classes && alias ? *classes : outline.column(spec.name);
        spec.name = questions[index].spec.name;
        if (spec.values && !spec.type)
            spec.type = ColumnType::Category;
        questions[index].spec = spec;
        questions[index].typedByUse = !declared.type && !spec.values && !declared.groups.empty();
    }
    for (const Column& column : declarations.inherited.value_or(std::vector<Column>()))
        questions[outline.column(column.name)].inherited = column;
    applyRules(outline, declarations.schema, questions);
    if (!declarations.person.isEmpty())
        applyPerson(declarations.schema, questions[outline.column(declarations.person)].spec);
    if (!declarations.order.isEmpty())
        applyOrder(questions[outline.column(declarations.order)]);
    for (Question& question : questions) {
        const QString& name = question.spec.name;
        if (outline.dialect.forms.contains(name) && declarations.schema.specOf(name).groups.empty())
            applyForm(outline.dialect.forms[name], question);
    }
    if (classes)
        applyLabel(outline.kind, questions[*classes]);
    else if (!declarations.label.isEmpty())
        applyLabel(outline.kind, questions[outline.column(declarations.label)]);
    // A person with many records would pass any threshold, so the public name has to decide.
    for (Question& question : questions) {
        ColumnSpec& spec = question.spec;
        const bool undeclared = !question.hasStatedType() && question.mayNeedCategories();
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
