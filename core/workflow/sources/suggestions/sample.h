#pragma once

#include "core/workflow/sources/inspect_rules.h"
#include "core/workflow/sources/supporters.h"

#include <algorithm>

namespace understudy::suggestions {

/// The share of the rows that a rule is about which may break it.
inline constexpr double tolerance = 0.01;
/// A rule must be broken this many times less often than by chance.
inline constexpr double contrast = 20;

/// A column that a rule may read.
struct Field {
    const Column* column = nullptr;
    ColumnSpec spec;
    std::span<const double> cells;
    std::vector<double> values; ///< The different cells that are not missing, in order.
    /// For each row, the place of its cell in `values`, or their number if it is missing.
    std::vector<std::uint32_t> codes;
    std::vector<std::size_t> counts;   ///< The rows with each code.
    std::vector<std::uint64_t> filled; ///< A bit for each row whose cell is not missing.

    std::size_t missing() const { return counts.back(); }
    bool isNumber() const { return isNumberType(column->type); }
    /// Nearly all of its filled cells are the same.
    bool isNearlyConstant() const;
    const QString& name() const { return column->name; }
    /// Its name, and one of its values, as an expression writes them.
    QString term() const;
    QString literal(std::size_t code) const;
};

/// The prepared records in random order; of a large table, as many as a few seconds allow.
class Sample {
public:
    Sample(const Source& source, const Request& request, const Inspection& inspection,
           const Progress& progress);
    Sample(const Sample&) = delete;
    Sample& operator=(const Sample&) = delete;

    const RealCells& real() const { return m_real; }
    const std::vector<Field>& fields() const { return m_fields; }
    std::size_t size() const { return m_units.size(); }
    void checkpoint() const { m_progress.checkpoint(); }

    /// Whether at least fewestSupporters units have a row of which `holds(row)` is true.
    template <class Holds>
    bool supports(const Holds& holds) const {
        std::vector<std::uint32_t> units;
        for (std::size_t row = 0; row < size() && units.size() < fewestSupporters; ++row) {
            if (holds(row) && std::ranges::count(units, m_units[row]) == 0)
                units.push_back(m_units[row]);
        }
        return units.size() == fewestSupporters;
    }

    /// For each of a field's codes, the rows of which `holds(row)` is true; or 0 if fewer than
    /// fewestSupporters units have one.
    template <class Holds>
    std::vector<std::size_t> supportedRows(const Field& field, const Holds& holds) const {
        std::vector<std::vector<std::uint32_t>> units(field.counts.size());
        std::vector<std::size_t> rows(field.counts.size());
        for (std::size_t row = 0; row < size(); ++row) {
            if (!holds(row))
                continue;
            ++rows[field.codes[row]];
            std::vector<std::uint32_t>& own = units[field.codes[row]];
            if (own.size() < fewestSupporters && std::ranges::count(own, m_units[row]) == 0)
                own.push_back(m_units[row]);
        }
        for (std::size_t code = 0; code < rows.size(); ++code)
            rows[code] = units[code].size() < fewestSupporters ? 0 : rows[code];
        return rows;
    }

private:
    RealCells m_real;
    std::vector<Field> m_fields;
    std::vector<std::uint32_t> m_units;
    Progress m_progress;
};

} // namespace understudy::suggestions
