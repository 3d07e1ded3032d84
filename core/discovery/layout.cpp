#include "core/discovery/layout.h"

#include "core/data/cells.h"
#include "core/data/dates.h"
#include "core/data/expression/analysis.h"
#include "core/data/rules/rule_book.h"
#include "core/data/rules/rules.h"
#include "core/data/rules/schema_expressions.h"
#include "core/discovery/day_kinds.h"
#include "core/discovery/file_codes.h"
#include "core/discovery/gaps.h"

#include <algorithm>

namespace understudy {
namespace {

bool mayHaveGap(const std::vector<Question>& questions, const Question& question) {
    const QString& name = question.spec.name;
    return !question.spec.since.isEmpty() || !question.atLeast.isEmpty() ||
           std::ranges::any_of(questions, [&](const Question& other) {
               return other.spec.since == name || other.atLeast.contains(name);
           });
}

/// Records whose cells are spread evenly over the domain. Half are on a bound or missing.
Records evenRecords(const Domain& domain, Random& random) {
    constexpr std::size_t count = 4000;
    Records records{.size = count};
    for (const Column& column : domain.columns) {
        std::vector<double>& cells = records.columns.emplace_back(column.isModelled() ? count : 0);
        const double step = column.isNumeric() ? resolution(column) : 1;
        const double high = column.isNumeric() ? column.max : column.values.size() - 1.0;
        for (double& cell : cells) {
            const double place = std::clamp(random.uniform(-0.25, 1.25), 0.0, 1.0);
            cell = column.nullable && random.below(4) == 0
                       ? std::nan("")
                       : std::round((column.min + place * (high - column.min)) / step) * step;
        }
    }
    return records;
}

/// With only these columns modelled, and those that they are worked out from.
Domain narrowedTo(Domain domain, QStringList names) {
    for (qsizetype i = 0; i < names.size(); ++i) {
        if (const QString& formula = domain.columns[indexOf(domain.columns, names[i])].formula;
            !formula.isEmpty())
            names << Expression(formula).columns();
        names.removeDuplicates();
    }
    std::erase_if(domain.columns,
                  [&](const Column& column) { return !names.contains(column.name); });
    for (Column& column : domain.columns)
        column.gap.reset();
    return domain;
}

/// Whether some rows obey a further rule along with the domain's own that share its columns. The
/// noise may have hidden a value or a range without which none does.
bool canBeMet(Domain domain, const Rule& rule) {
    QStringList names = columnsOf(rule);
    std::vector<Rule> linked{rule};
    std::vector<Rule>& others = domain.rules;
    // Repairs of even records seldom hit one of very many listed combinations.
    constexpr std::size_t mostCombinations = 1000;
    std::erase_if(others,
                  [](const Rule& other) { return other.combinations.size() > mostCombinations; });
    const auto isLinked = [&](const Rule& other) {
        return std::ranges::any_of(columnsOf(other),
                                   [&](const QString& name) { return names.contains(name); });
    };
    constexpr std::size_t mostLinked = 30;
    for (auto other = std::ranges::find_if(others, isLinked);
         other != others.end() && linked.size() < mostLinked;
         other = std::ranges::find_if(others, isLinked)) {
        names << columnsOf(linked.emplace_back(*other));
        others.erase(other);
    }
    if (rule.combinations.size() > mostCombinations ||
        (linked.size() == 1 && rule.kind == Rule::Kind::Allowed))
        return true;
    domain.rules = std::move(linked);
    domain = narrowedTo(std::move(domain), names);
    Random random(1);
    Records records = evenRecords(domain, random);
    const RuleBook book(domain);
    book.derived().fill(records);
    return std::ranges::count(book.repair(records, random), 1) > 0;
}

/// Whether the filter means the same for synthetic rows as for the records that it was applied to.
bool readsWrittenCells(const Rule& filter, const Schema& schema, const Domain& domain) {
    return std::ranges::all_of(columnsOf(filter), [&](const QString& name) {
        const Column& column = domain.columns.at(indexOf(domain.columns, name));
        return column.isModelled() && column.other.isEmpty() && column.separator == 0 &&
               column.formula.isEmpty() && schema.specOf(name).groups.empty();
    });
}

QString addFormula(const ColumnSpec& spec, Domain& domain) {
    const std::size_t index = indexOf(domain.columns, spec.name);
    domain.columns.resize(std::max(domain.columns.size(), index + 1));
    try {
        domain.columns[index] = formulaColumn(spec, declaredColumn(spec), domain.columns);
        return {};
    } catch (const ExpressionError&) {
        domain.columns[index] = {.name = spec.name};
        return phrase("\"%1\" is exported empty, as its formula does not fit the types that were "
                      "found. Declare the types of the columns that it reads.",
                      spec.name);
    }
}

void findAllMissingKinds(Curator& curator, const std::vector<Question>& questions,
                         Allowance& allowance, double fraction, Domain& domain) {
    std::vector<std::size_t> coded;
    for (std::size_t index = 0; index < questions.size(); ++index) {
        const Column& column = domain.columns[index];
        if (!questions[index].form.missingCodes.isEmpty() && column.isModelled() &&
            column.nullable && !column.inherited && questions[index].spec.formula.isEmpty())
            coded.push_back(index);
    }
    if (coded.empty())
        return;
    Allowance own = allowance.take(fraction);
    for (std::size_t done = 0; done < coded.size(); ++done) {
        ColumnBudget budget(curator, own, coded.size() - done);
        findMissingKinds(coded[done], questions[coded[done]], domain.records, budget,
                         domain.columns[coded[done]]);
    }
    allowance.merge(std::move(own));
}

} // namespace

double layoutShare(const std::vector<Question>& questions) {
    double share = 0;
    for (const Question& question : questions) {
        const std::optional<ColumnType> type = question.spec.type;
        if (question.inherited)
            continue;
        if (question.spec.formula.isEmpty() && mayHaveGap(questions, question))
            share += 0.02;
        else if (question.spec.formula.isEmpty() &&
                 (!type || isTemporal(*type) || !question.form.missingCodes.isEmpty()))
            share += 0.015;
    }
    return std::min(share, 0.06);
}

void discoverLayout(Curator& curator, const std::vector<Question>& questions, Allowance& allowance,
                    Discovered& result) {
    Domain& domain = result.domain;
    std::map<std::size_t, PerRecord<double>> cells;
    std::vector<std::size_t> dated;
    for (std::size_t index = 0; index < questions.size(); ++index) {
        Column& column = domain.columns[index];
        if (!column.isNumeric() ||
            (!isTemporal(column.type) && !mayHaveGap(questions, questions[index])))
            continue;
        const CellCodec codec(column, domain.dialect);
        cells[index] = curator.deriveFromText<double>(
            index, [&](std::string_view text) { return codec.parse(text); });
        if (column.inherited)
            continue;
        column.splitsClock =
            column.type == ColumnType::DateTime && column.max - column.min > 2 * secondsInDay;
        if (column.type == ColumnType::Date || column.splitsClock)
            dated.push_back(index);
    }
    findAllMissingKinds(curator, questions, allowance, cells.empty() ? 1 : 0.4, domain);
    Allowance forDays = allowance.take(cells.size() > 1 ? 0.25 : 1);
    for (std::size_t done = 0; done < dated.size(); ++done) {
        ColumnBudget budget(curator, forDays, dated.size() - done);
        Column& column = domain.columns[dated[done]];
        column.dayKinds = findDayKinds(cells[dated[done]], column, domain.records, budget);
    }
    allowance.merge(std::move(forDays));
    findGaps(curator, allowance, questions, cells, result);
    for (const auto& [index, own] : cells) {
        if (domain.columns[index].gap)
            result.records.counted.erase(index);
    }
}

QStringList addFormulasAndRules(const Schema& schema, Domain& domain) {
    QStringList warnings;
    // New columns stand in the schema's order, whatever order they are worked out in.
    for (const ColumnSpec& spec : schema.columns) {
        if (!spec.formula.isEmpty() && indexOf(domain.columns, spec.name) == domain.columns.size())
            domain.columns.push_back({.name = spec.name});
    }
    for (const SchemaExpression& one : expressionsOf(schema)) {
        if (one.role == SchemaExpression::Role::Formula)
            warnings << addFormula(schema.specOf(one.column), domain);
    }
    warnings.removeAll(QString());
    for (const Rule& rule : schema.rules) {
        if (!ruleFits(rule, domain.columns))
            warnings << phrase("The rule \"%1\" was left out, as its columns are not both numbers "
                               "or both dates.",
                               describeRule(rule));
        else if (!canBeMet(domain, rule))
            warnings << phrase(
                "The rule \"%1\" was left out, as no row can meet it with the values "
                "that were found at this ε. Declare its columns' values or bounds.",
                describeRule(rule));
        else
            domain.rules.push_back(rule);
    }
    if (const Rule kept{.kind = Rule::Kind::Holds, .expression = schema.keep};
        !schema.keep.isEmpty() && readsWrittenCells(kept, schema, domain) && canBeMet(domain, kept))
        domain.rules.push_back(kept);
    findLookUps(domain);
    return warnings;
}

} // namespace understudy
