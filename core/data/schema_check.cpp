#include "core/base/error.h"
#include "core/data/cells.h"
#include "core/data/dates.h"
#include "core/data/durations.h"
#include "core/data/id_pattern.h"
#include "core/data/rules/rules.h"
#include "core/data/rules/schema_expressions.h"
#include "core/data/schema_json.h"
#include "core/data/spelling.h"

#include <QSet>

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

constexpr std::size_t mostStatements = 2000;
constexpr std::size_t mostListedValues = 2'000'000;

void require(bool holds, const ColumnSpec& spec, const QString& fault, const QString& remedy) {
    if (!holds)
        throw badInput(phrase("The schema's column \"%1\" %2.", spec.name, fault), remedy);
}

void checkValues(const ColumnSpec& spec, const QStringList& values) {
    require(!values.isEmpty(), spec, phrase("has an empty list of values"),
            phrase("List its categories, or remove \"values\" to have them found privately."));
    QSet<QString> seen;
    for (const QString& value : values) {
        const QString text = value.trimmed();
        require(!text.isEmpty() && !spec.missing.value_or(QStringList()).contains(text), spec,
                phrase("lists \"%1\" as a value, though it means a missing cell", value),
                phrase("Remove it from the values, and set \"nullable\" to true."));
        require(!seen.contains(text), spec, phrase("lists the value \"%1\" twice", value),
                phrase("Remove one of them."));
        seen.insert(text);
    }
}

void checkBounds(const ColumnSpec& spec) {
    for (const std::optional<double>& bound : {spec.min, spec.max})
        require(std::abs(bound.value_or(0)) <= largestNumber, spec,
                phrase("has a bound that is too large"), phrase("Keep it within ±1e100."));
    if (!spec.min || !spec.max)
        return;
    require(*spec.min <= *spec.max, spec, phrase("has a minimum above its maximum"),
            phrase("Swap them."));
    require(spec.type != ColumnType::Integer || std::ceil(*spec.min) <= *spec.max, spec,
            phrase("has no whole number between its bounds"),
            phrase("Widen them, or make its type real."));
}

void checkPattern(const ColumnSpec& spec, const QString& pattern) {
    if (pattern.isEmpty())
        return;
    const auto requireFit = [&](bool fits, const QString& things, const QString& remedy) {
        require(fits, spec,
                phrase("has the pattern \"%1\", which is not one of %2", pattern, things), remedy);
    };
    const bool isClock = DatePattern::clockFromText(pattern).has_value();
    const bool isDuration = DurationPattern::fromText(pattern).has_value();
    if (spec.type == ColumnType::Identifier)
        requireFit(IdPattern::fromText(pattern).has_value(), phrase("ids"),
                   phrase("Write # for a digit and ? for a letter, as in \"P-######\"."));
    else if (spec.type ? isNumberType(*spec.type) : pattern.contains('#'))
        requireFit(pattern.count('#') == 1, phrase("numbers"),
                   phrase("Write one # for the number, as in \"$#\" or \"# kg\". For ids, make its "
                          "type identifier."));
    else if (spec.type == ColumnType::Time)
        requireFit(isClock, phrase("times of day"),
                   phrase("Write it like \"HH:mm\" or \"h:mm:ss AP\"."));
    else if (spec.type == ColumnType::Duration)
        requireFit(isDuration, phrase("durations"),
                   phrase("Write it like \"HH:mm:ss\" or \"mm:ss\"."));
    else
        requireFit(DatePattern::fromText(pattern) || (!spec.type && (isClock || isDuration)),
                   phrase("dates"),
                   phrase("Write it like \"dd/MM/yyyy\" or \"yyyy-MM-dd HH:mm:ss\"."));
}

void checkGroups(const ColumnSpec& spec) {
    QStringList names;
    for (const ValueGroup& group : spec.groups) {
        names << group.name;
        require(group.expression.isEmpty() != group.values.isEmpty(), spec,
                phrase("has the empty group \"%1\"", group.name),
                phrase("Give it an expression or a list of values."));
    }
    checkValues(spec, names);
    require(!spec.isList && spec.since.isEmpty() && (!spec.values || spec.keepsUngrouped) &&
                spec.type != ColumnType::Identifier && spec.type != ColumnType::Text &&
                spec.type != ColumnType::Drop,
            spec, phrase("has groups, which make it a category with their names as its values"),
            phrase("Remove its values and its \"since\", and give it a type that is modelled."));
}

void checkDerivation(const ColumnSpec& spec) {
    const bool isModelled = !spec.isList && spec.type != ColumnType::Identifier &&
                            spec.type != ColumnType::Text && spec.type != ColumnType::Drop;
    require(spec.formula.isEmpty() || (isModelled && spec.since.isEmpty() && spec.groups.empty()),
            spec, phrase("has a formula, and something that does not go with one"),
            phrase("Remove its groups and its \"since\", and give it a type that holds values."));
    require(spec.since.isEmpty() ||
                (!spec.values && Column{.type = spec.type.value_or(ColumnType::Real)}.isNumeric()),
            spec, phrase("has a \"since\", but is no number or time"),
            phrase("Remove it, or change the column's type."));
    if (!spec.groups.empty())
        checkGroups(spec);
}

void checkColumn(const ColumnSpec& spec) {
    checkDerivation(spec);
    const bool ranged = spec.min || spec.max || spec.decimals || spec.pattern;
    const bool numeric = spec.type && Column{.type = *spec.type}.isNumeric();
    require(!(ranged && (spec.type ? spec.type == ColumnType::Category : spec.values.has_value())),
            spec, phrase("is a category, but has bounds, decimals or a pattern"),
            phrase("Remove them, or make it a number or a date."));
    require(!(spec.values && numeric), spec, phrase("lists values, but is not a category"),
            phrase("Remove them, or make its type category."));
    const int decimals = spec.decimals.value_or(0);
    require(decimals >= 0 && decimals <= mostDecimals, spec, phrase("has no valid \"decimals\""),
            phrase("Give a whole number from 0 to %1.", mostDecimals));
    const bool isNumber = !spec.values && (!spec.type || spec.type == ColumnType::Integer ||
                                           spec.type == ColumnType::Real);
    const double step = spec.step.value_or(1);
    require(step >= 1 / largestNumber && step <= largestNumber && (isNumber || !spec.step) &&
                (spec.type != ColumnType::Integer || step == std::floor(step)),
            spec, phrase("has no valid \"step\""),
            phrase("Give a column of numbers a step above 0, and whole numbers a whole one."));
    require(!spec.step || !spec.min || !spec.max ||
                std::ceil(*spec.min / step - 1e-9) * step <= *spec.max + 1e-9 * step,
            spec, phrase("has no multiple of its step between its bounds"),
            phrase("Widen them, or lower the step."));
    require(!spec.other || (((!numeric && !ranged) || !spec.groups.empty()) &&
                            !spec.other->trimmed().isEmpty()),
            spec, phrase("has no valid \"other\""),
            phrase("Give a category a text for it, such as \"(other)\"."));
    require(!spec.isList || spec.values.value_or(QStringList()).size() <= mostListItems, spec,
            phrase("has too many items"), phrase("List at most %1.", mostListItems));
    if (spec.values)
        checkValues(spec, *spec.values);
    if (spec.pattern)
        checkPattern(spec, *spec.pattern);
    checkBounds(spec);
}

Error badRule(const Rule& rule, const QString& fault, const QString& remedy) {
    return badInput(phrase("The rule \"%1\" %2.", describeRule(rule), fault), remedy);
}

void checkOrder(const Rule& rule, const ColumnSpec& low, const ColumnSpec& high) {
    const auto column = [](const ColumnSpec& spec, const ColumnSpec& other) {
        const ColumnType open = other.type.value_or(ColumnType::Real);
        return Column{spec.name, spec.type.value_or(spec.values ? ColumnType::Category : open)};
    };
    if (!ruleFits(rule, {column(low, high), column(high, low)}))
        throw badRule(rule, phrase("compares columns that have no common order"),
                      phrase("Compare two numbers, or two dates or date-times."));
    const auto day = [&](const ColumnSpec& spec, double bound) {
        return spec.type == ColumnType::DateTime && low.type != high.type
                   ? std::floor(bound / secondsInDay)
                   : bound;
    };
    if (low.min && high.max && day(low, *low.min) > day(high, *high.max))
        throw badRule(rule, phrase("cannot hold within the columns' bounds"),
                      phrase("Name the smaller column first, or widen the bounds."));
}

void checkCombinations(const Rule& rule, const ColumnSpec& spec, qsizetype place) {
    const Column column{.type = spec.type.value_or(ColumnType::Category),
                        .values = spec.values.value_or(QStringList()),
                        .pattern = spec.pattern.value_or(QString())};
    if (!column.isNumeric() && column.type != ColumnType::Category)
        throw badRule(rule, phrase("uses \"%1\", whose values are not modelled", spec.name),
                      phrase("Remove the rule, or change the column's type."));
    const CellCodec codec(column, {});
    for (const QStringList& combination : rule.combinations) {
        const QString& text = combination[place];
        const bool missing = text.isEmpty() || spec.missing.value_or(QStringList()).contains(text);
        if (column.isModelled() && !missing && std::isnan(codec.parse(text.toStdString())))
            throw badRule(rule,
                          phrase("names \"%1\", which is no value of \"%2\"", text, spec.name),
                          phrase("Correct the rule, or add the value to the column."));
    }
}

void checkStart(const ColumnSpec& spec, const ColumnSpec& start) {
    const ColumnType own = spec.type.value_or(start.type.value_or(ColumnType::Real));
    require(start.formula.isEmpty() && start.groups.empty() && !start.values &&
                haveCommonOrder(own, start.type.value_or(own)),
            spec, phrase("cannot be measured since \"%1\"", start.name),
            phrase("Name a column without a formula or groups. Both must be numbers, both dates, "
                   "or both times."));
}

void checkLimits(const Schema& schema) {
    std::size_t values = 0;
    std::size_t statements = schema.rules.size();
    for (const Rule& rule : schema.rules)
        values += rule.combinations.size() * rule.columns.size();
    for (const ColumnSpec& spec : schema.columns) {
        statements += spec.groups.size() + (spec.formula.isEmpty() ? 0 : 1);
        for (const ValueGroup& group : spec.groups)
            values += group.values.size();
    }
    if (statements > mostStatements || values > mostListedValues)
        throw badInput(phrase("The schema has %1 rules, formulas and groups, which list %2 values.",
                              statements, values),
                       phrase("It may have at most %1 and %2.", mostStatements, mostListedValues));
}

void checkRule(const Rule& rule, const Schema& schema) {
    const bool isCondition = rule.kind == Rule::Kind::Holds;
    if (isCondition ? !rule.columns.isEmpty() || !rule.combinations.empty()
                    : !rule.expression.isEmpty())
        throw badInput(phrase("A rule has both an expression and columns."),
                       phrase("Give a rule of the kind holds an expression alone."));
    if (isCondition)
        return;
    if (rule.columns.isEmpty() || QStringList(rule.columns).removeDuplicates() > 0)
        throw badInput(phrase("A rule names no column, or the same column twice."),
                       phrase("Name each of its columns once."));
    if (rule.kind == Rule::Kind::AtMost) {
        if (rule.columns.size() != 2 || !rule.combinations.empty())
            throw badInput(phrase("The at_most rule on \"%1\" is not about two columns.",
                                  rule.columns.join(", ")),
                           phrase("Name the smaller column, then the larger, and nothing else."));
        checkOrder(rule, asGrouped(schema.specOf(rule.columns[0])),
                   asGrouped(schema.specOf(rule.columns[1])));
        return;
    }
    const auto whole = [&](const QStringList& texts) {
        return texts.size() == rule.columns.size();
    };
    if (rule.combinations.empty() || !std::ranges::all_of(rule.combinations, whole))
        throw badRule(rule, phrase("has no combinations, or one of the wrong length"),
                      phrase("Give each combination one value for each column."));
    for (qsizetype place = 0; place < rule.columns.size(); ++place)
        checkCombinations(rule, asGrouped(schema.specOf(rule.columns[place])), place);
}

} // namespace

void checkSchema(const Schema& schema) {
    checkLimits(schema);
    (void)expressionsOf(schema);
    QSet<QString> names;
    for (const ColumnSpec& spec : schema.columns) {
        require(!names.contains(spec.name), spec, phrase("is listed twice"),
                phrase("Remove one of them."));
        names.insert(spec.name);
        checkColumn(spec);
        if (!spec.since.isEmpty())
            checkStart(spec, schema.specOf(spec.since));
    }
    for (const Rule& rule : schema.rules)
        checkRule(rule, schema);
}

} // namespace understudy
