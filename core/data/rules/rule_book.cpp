#include "core/data/rules/rule_book.h"

#include "core/base/parallel.h"
#include "core/data/expression/analysis.h"
#include "core/data/rules/rules.h"

#include <algorithm>

namespace understudy {
namespace {

/// Clamping would break the formula, so a record whose result is out of bounds is mended instead.
std::optional<Rule> boundsOfFormula(const Column& column) {
    if (column.formula.isEmpty() || !column.isNumeric() ||
        std::pair(column.min, column.max) == widestBounds(column.type))
        return {};
    const auto bound = [&](double cell) {
        return QString::number(cell / unitsInValue(column.type), 'g', 17);
    };
    return Rule{.kind = Rule::Kind::Holds,
                .expression =
                    QString("%1 >= %2 and %1 <= %3")
                        .arg(nameInExpression(column.name), bound(column.min), bound(column.max))};
}

/// The column from which a chain of gaps starts.
std::size_t startOf(const std::vector<Column>& columns, std::size_t index) {
    const std::optional<Gap>& gap = columns[index].gap;
    return gap ? startOf(columns, indexOf(columns, gap->since)) : index;
}

} // namespace

/// Mends the records that break one rule. No change may break another rule that held.
class RuleBook::Repair {
public:
    Repair(const RuleBook& book, const BoundRule& rule, Records& records, Random& random)
        : m_book(book),
          m_rule(rule),
          m_sources(book.m_derived.sourcesOf(rule.columns())),
          m_records(records),
          m_random(random) {
        for (const std::size_t source : m_sources)
            addUnit(source);
        for (const BoundRule& other : book.m_rules) {
            const std::vector<std::size_t> read = book.m_derived.sourcesOf(other.columns());
            const auto isMoved = [&](std::size_t column) {
                return std::ranges::any_of(m_units, [&](const Unit& unit) {
                    return std::ranges::count(unit, column) > 0;
                });
            };
            if (&other != &rule && std::ranges::any_of(read, isMoved))
                m_neighbours.push_back(&other);
        }
        if (const auto& condition = rule.condition())
            m_equations = equationsIn(condition->expression());
    }

    /// Among `suspects` are all the records that break it.
    void run(const std::vector<std::size_t>& suspects) {
        std::ranges::copy_if(suspects, std::back_inserter(m_broken),
                             [&](std::size_t row) { return !holds(m_rule, row); });
        // Where nearly nothing can be mended, drawing again is quicker.
        constexpr std::size_t patience = 200;
        std::size_t failures = 0;
        for (const std::size_t row : m_broken) {
            if (m_units.empty() || failures > patience)
                return;
            failures = holds(m_rule, row) || mend(row) ? 0 : failures + 1;
        }
    }

private:
    /// Columns that move together: a start and all that follow it by gaps, or one alone.
    using Unit = std::vector<std::size_t>;

    bool mayChange(const std::vector<std::size_t>& columns) const {
        return std::ranges::none_of(columns, [&](std::size_t index) {
            return m_book.m_columns[index].perPerson || m_book.m_order == index;
        });
    }

    void addUnit(std::size_t source) {
        const std::vector<Column>& columns = m_book.m_columns;
        Unit unit;
        for (std::size_t index = 0; index < columns.size(); ++index) {
            if (startOf(columns, index) == startOf(columns, source) &&
                !m_records.columns[index].empty())
                unit.push_back(index);
        }
        if (!unit.empty() && mayChange(unit) && std::ranges::count(m_units, unit) == 0)
            m_units.push_back(std::move(unit));
    }

    bool holds(const BoundRule& rule, std::size_t row) {
        return rule.holds(m_records, row, m_workspace);
    }
    std::vector<const BoundRule*> neighboursThatHold(std::size_t row) {
        std::vector<const BoundRule*> rules;
        std::ranges::copy_if(m_neighbours, std::back_inserter(rules),
                             [&](const BoundRule* rule) { return holds(*rule, row); });
        return rules;
    }
    void update(std::size_t row) { m_book.m_derived.update(m_records, row, m_workspace); }
    bool isMended(std::size_t row, const std::vector<const BoundRule*>& kept) {
        update(row);
        return holds(m_rule, row) &&
               std::ranges::all_of(kept, [&](const BoundRule* rule) { return holds(*rule, row); });
    }

    bool mend(std::size_t row) {
        if (m_rule.kind() == Rule::Kind::AtMost && mayChange(m_sources) &&
            std::ranges::is_permutation(m_sources, m_rule.columns())) {
            m_rule.putInOrder(m_records, row);
            return isMended(row, {});
        }
        m_kept = neighboursThatHold(row);
        return solve(row, false) || trade(row) || borrow(row) || solve(row, true);
    }

    /// Gives a column the value that an equation of the rule asks for.
    bool solve(std::size_t row, bool withConstants) {
        const std::optional<BoundExpression>& condition = m_rule.condition();
        return condition && std::ranges::any_of(m_equations, [&](const Equation& equation) {
                   const std::size_t index = condition->inputs()[equation.input];
                   const Column& column = m_book.m_columns[index];
                   if (equation.isConstant != withConstants || m_records.columns[index].empty() ||
                       !mayChange({index}))
                       return false;
                   const double cell =
                       condition->valuesOf(equation.input)
                           .cellOf(condition->at(m_records, row, m_workspace, equation.side));
                   const bool fits = column.isNumeric() ? cell >= column.min && cell <= column.max
                                                        : !std::isnan(cell);
                   return fits && tryCell(index, row, cell);
               });
    }

    bool tryCell(std::size_t column, std::size_t row, double cell) {
        const double before = std::exchange(m_records.columns[column][row], cell);
        if (isMended(row, m_kept))
            return true;
        m_records.columns[column][row] = before;
        update(row);
        return false;
    }

    /// Swaps cells with another record, so that both obey. Another broken one is tried first.
    bool trade(std::size_t row) {
        constexpr int withBroken = 8;
        const int tries = m_sources.size() < 2                   ? 0
                          : m_rule.kind() == Rule::Kind::Allowed ? 200
                                                                 : 32;
        for (int attempt = 0; attempt < tries; ++attempt) {
            const std::size_t other = attempt < withBroken
                                          ? m_broken[m_random.below(m_broken.size())]
                                          : m_random.below(m_records.size);
            const Unit& unit = m_units[m_random.below(m_units.size())];
            const auto swap = [&] {
                for (const std::size_t column : unit)
                    std::swap(m_records.columns[column][row], m_records.columns[column][other]);
            };
            swap();
            const bool helps = isMended(row, m_kept);
            swap();
            if (helps) {
                const std::vector<const BoundRule*> keptByOther = neighboursThatHold(other);
                swap();
                if (isMended(other, keptByOther))
                    return true;
                swap();
                update(other);
            }
        }
        update(row);
        return false;
    }

    /// Copies a cell from another record, so that new values follow the model's.
    bool borrow(std::size_t row) {
        constexpr int tries = 32;
        for (int attempt = 0; attempt < tries; ++attempt) {
            const Unit& unit = m_units[m_random.below(m_units.size())];
            if (unit.size() == 1 &&
                tryCell(unit[0], row, m_records.columns[unit[0]][m_random.below(m_records.size)]))
                return true;
        }
        return false;
    }

    const RuleBook& m_book;
    const BoundRule& m_rule;
    std::vector<std::size_t> m_sources;
    Records& m_records;
    Random& m_random;
    std::vector<Unit> m_units;
    std::vector<const BoundRule*> m_neighbours; ///< The other rules that read those columns.
    std::vector<const BoundRule*> m_kept;       ///< Those that the record in hand obeys.
    std::vector<Equation> m_equations;
    std::vector<std::size_t> m_broken;
    Workspace m_workspace;
};

RuleBook::RuleBook(const Domain& domain)
    : m_columns(domain.columns), m_order(domain.order), m_derived(domain) {
    for (const Rule& rule : domain.rules)
        m_rules.emplace_back(rule, domain);
    for (const Column& column : domain.columns) {
        if (const std::optional<Rule> bounds = boundsOfFormula(column))
            m_rules.emplace_back(*bounds, domain);
    }
}

std::vector<char> RuleBook::obeyedBy(const Records& records) const {
    constexpr std::size_t grain = 4096;
    std::vector<char> obeys(records.size, 1);
    parallelRuns(m_rules.empty() ? 0 : records.size, grain,
                 [&](std::size_t begin, std::size_t end, int) {
                     Workspace workspace;
                     for (const BoundRule& rule : m_rules) {
                         for (std::size_t row = begin; row < end; ++row)
                             obeys[row] &= rule.holds(records, row, workspace) ? 1 : 0;
                     }
                 });
    return obeys;
}

std::vector<char> RuleBook::repair(Records& records, Random& random) const {
    std::vector<char> obeys = obeyedBy(records);
    std::vector<std::size_t> broken;
    for (std::size_t row = 0; row < records.size; ++row) {
        if (obeys[row] == 0)
            broken.push_back(row);
    }
    // Like a bubble sort, a chain of n orders needs n passes.
    constexpr std::size_t mostPasses = 4;
    Workspace workspace;
    for (std::size_t pass = 0; pass < std::min(m_rules.size(), mostPasses) && !broken.empty();
         ++pass) {
        for (const BoundRule& rule : m_rules)
            Repair(*this, rule, records, random).run(broken);
        std::erase_if(broken, [&](std::size_t row) {
            obeys[row] = static_cast<char>(std::ranges::all_of(m_rules, [&](const BoundRule& rule) {
                return rule.holds(records, row, workspace);
            }));
            return obeys[row] != 0;
        });
    }
    return obeys;
}

} // namespace understudy
