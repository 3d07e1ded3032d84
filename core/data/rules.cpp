#include "core/data/rules.h"

#include "core/base/error.h"
#include "core/data/cells.h"
#include "core/data/dates.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

namespace understudy {
namespace {

/// Stands for a missing cell in combinations, since NaN equals nothing.
constexpr double absent = -std::numeric_limits<double>::infinity();

/// One of a rule's columns.
struct Operand {
    std::size_t index = 0;
    const Column* column = nullptr;
    double step = 1;
    double unit = 1; ///< A day's seconds for a date-time that is compared with a date.

    double written(double cell) const { return std::round(cell / step) * step; }
    double compared(double cell) const {
        return unit == 1 ? written(cell) : std::floor(written(cell) / unit);
    }
    /// The value of this column nearest to `target`, on the day `target` for a date-time.
    double nearest(double target, double own) const {
        const double time = unit == 1 ? 0 : written(own) - compared(own) * unit;
        return std::clamp(written(target * unit + time), column->min, column->max);
    }
};

/// A rule with its names and texts turned into a domain's indices and cells.
class BoundRule {
public:
    BoundRule(const Rule& rule, const Domain& domain) : m_kind(rule.kind) {
        expect(ruleFits(rule, domain.columns), "a domain's rules fit its columns");
        for (const QString& name : rule.columns) {
            const auto column = std::ranges::find(domain.columns, name, &Column::name);
            m_operands.push_back({static_cast<std::size_t>(column - domain.columns.begin()),
                                  &*column, resolution(*column)});
        }
        if (m_kind != Rule::Kind::AtMost) {
            readCombinations(rule);
        } else if (m_operands[0].column->type != m_operands[1].column->type) {
            for (Operand& operand : m_operands)
                operand.unit = operand.column->type == ColumnType::DateTime ? secondsInDay : 1;
        }
        m_cells.resize(m_operands.size());
    }

    bool holds(const Records& records, std::size_t row) {
        if (m_kind == Rule::Kind::AtMost) {
            const double low = m_operands[0].compared(cell(records, 0, row));
            const double high = m_operands[1].compared(cell(records, 1, row));
            // Columns with different decimals reach the same value by different roundings.
            return !(low - high > 1e-6 * std::min(m_operands[0].step, m_operands[1].step));
        }
        for (std::size_t k = 0; k < m_cells.size(); ++k) {
            const double value = cell(records, k, row);
            m_cells[k] = std::isnan(value) ? absent : m_operands[k].written(value);
        }
        return m_combinations.contains(m_cells) == (m_kind == Rule::Kind::Allowed);
    }

    void repair(Records& records, Random& random) {
        std::vector<std::size_t> good;
        std::vector<std::size_t> broken;
        for (std::size_t row = 0; row < records.size; ++row)
            (holds(records, row) ? good : broken).push_back(row);
        for (const std::size_t row : broken) {
            if (m_kind == Rule::Kind::AtMost)
                putInOrder(records, row);
            else if (!good.empty())
                borrowCell(records, row, good, random);
        }
    }

private:
    void readCombinations(const Rule& rule) {
        std::vector<CellCodec> codecs;
        codecs.reserve(m_operands.size());
        for (const Operand& operand : m_operands)
            codecs.emplace_back(*operand.column, Dialect{});
        for (const QStringList& texts : rule.combinations) {
            std::vector<double> cells;
            for (std::size_t k = 0; k < m_operands.size(); ++k) {
                const QString& text = texts[static_cast<qsizetype>(k)];
                const Column& column = *m_operands[k].column;
                const double value = codecs[k].parse(text.toStdString());
                if (!std::isnan(value))
                    cells.push_back(m_operands[k].written(value));
                else if (text.isEmpty() || text == column.missingMarker ||
                         column.otherMissing.contains(text))
                    cells.push_back(absent);
            }
            // A combination with a category that was too rare to keep matches no record.
            if (cells.size() == m_operands.size())
                m_combinations.insert(std::move(cells));
        }
    }

    double cell(const Records& records, std::size_t operand, std::size_t row) const {
        const std::vector<double>& cells = records.columns[m_operands[operand].index];
        return cells.empty() ? std::numeric_limits<double>::quiet_NaN() : cells[row];
    }

    /// Swapping keeps the size of the gap, where making the two equal would pile rows up at zero.
    void putInOrder(Records& records, std::size_t row) const {
        double& low = records.columns[m_operands[0].index][row];
        double& high = records.columns[m_operands[1].index][row];
        const double larger = m_operands[0].compared(low);
        low = m_operands[0].nearest(m_operands[1].compared(high), low);
        high = m_operands[1].nearest(larger, high);
    }

    /// Takes one cell from a record that obeys the rule, so new values follow the model's.
    void borrowCell(Records& records, std::size_t row, const std::vector<std::size_t>& good,
                    Random& random) {
        constexpr int tries = 32;
        for (int attempt = 0; attempt < tries; ++attempt) {
            auto& cells = records.columns[m_operands[random.below(m_operands.size())].index];
            if (cells.empty())
                continue;
            const double before = std::exchange(cells[row], cells[good[random.below(good.size())]]);
            if (holds(records, row))
                return;
            cells[row] = before;
        }
    }

    Rule::Kind m_kind;
    std::vector<Operand> m_operands;
    std::set<std::vector<double>> m_combinations;
    std::vector<double> m_cells; ///< Scratch for holds().
};

} // namespace

QString describeRule(const Rule& rule) {
    if (rule.kind == Rule::Kind::AtMost)
        return rule.columns.join(" ≤ ");
    return rule.kind == Rule::Kind::Allowed
               ? phrase("allowed combinations of %1", rule.columns.join(", "))
               : phrase("forbidden combinations of %1", rule.columns.join(", "));
}

bool ruleFits(const Rule& rule, const std::vector<Column>& columns) {
    std::vector<const Column*> used;
    for (const QString& name : rule.columns) {
        const auto column = std::ranges::find(columns, name, &Column::name);
        if (column == columns.end())
            return false;
        used.push_back(&*column);
    }
    return rule.kind != Rule::Kind::AtMost ||
           (used.size() == 2 && used[0]->isNumeric() && used[1]->isNumeric() &&
            hasDay(used[0]->type) == hasDay(used[1]->type));
}

std::vector<bool> obeysRules(const Domain& domain, const Records& records) {
    std::vector<bool> obeys(records.size, true);
    for (const Rule& rule : domain.rules) {
        BoundRule bound(rule, domain);
        for (std::size_t row = 0; row < records.size; ++row)
            obeys[row] = obeys[row] && bound.holds(records, row);
    }
    return obeys;
}

void repairRules(const Domain& domain, Records& records, Random& random) {
    // Like a bubble sort, a chain of n rules is in order after n passes.
    for (std::size_t pass = 0; pass < std::min<std::size_t>(domain.rules.size(), 4); ++pass) {
        for (const Rule& rule : domain.rules)
            BoundRule(rule, domain).repair(records, random);
    }
}

} // namespace understudy
