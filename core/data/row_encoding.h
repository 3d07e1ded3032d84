#pragma once

#include "core/data/domain.h"
#include "core/data/records.h"

namespace understudy {

/// Turns a table's rows into vectors of floats and back, from the Domain alone.
///
/// A number takes one slot and runs from 0 at its lower bound to 1 at its upper. A category takes
/// one slot for each value, of which one holds `hot`. A nullable column takes one more slot, which
/// holds `hot` when the cell is missing; a missing number lies at ½. So two rows differ by at most
/// 1 in each column, and a row's vector depends on that row alone.
class RowEncoding {
public:
    static constexpr float hot = 0.70710678F;

    /// The slots of one column.
    struct Field {
        std::size_t column = 0;
        std::size_t offset = 0;
        std::size_t width = 0; ///< With the slot for missing cells, which comes last.
        bool numeric = false;
        bool nullable = false;
        double min = 0;
        double max = 0;
        double step = 1; ///< A number's resolution.

        /// Where a number lies between the bounds, from 0 to 1.
        double position(double cell) const;
        /// The number that can be exported nearest to a position.
        double number(double position) const;
    };

    RowEncoding() = default;
    /// Covers every modelled column but `leftOut`, which is usually the label.
    explicit RowEncoding(const Domain& domain, std::optional<std::size_t> leftOut = {});

    std::size_t width() const { return m_width; }
    const std::vector<Field>& fields() const { return m_fields; }
    /// A point that no row is further from than radius().
    std::vector<float> centre() const;
    double radius() const;

    Matrix encode(const Records& records) const;
    /// Encodes a curator's Block, given PrivateRecords::columns.
    template <class Block, class Columns>
    void encode(const Block& block, const Columns& columns, Rows<float> out) const {
        for (const Field& field : m_fields)
            encodeField(field, block[columns[field.column]].values(), out);
    }
    /// The nearest rows that fit the domain. Columns that are not covered stay empty.
    Records decode(Rows<const float> vectors) const;

private:
    static void encodeField(const Field& field, std::span<const double> cells, Rows<float> out);

    std::vector<Field> m_fields;
    std::size_t m_width = 0;
    std::size_t m_columns = 0;
};

} // namespace understudy
