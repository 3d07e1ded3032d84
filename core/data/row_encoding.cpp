#include "core/data/row_encoding.h"

#include "core/base/error.h"
#include "core/data/cells.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace understudy {
namespace {

double decodeCell(const RowEncoding::Field& field, std::span<const float> part) {
    constexpr double missing = std::numeric_limits<double>::quiet_NaN();
    if (field.numeric)
        return field.nullable && part[1] > RowEncoding::hot / 2 ? missing : field.number(part[0]);
    const std::size_t best = std::max_element(part.begin(), part.end()) - part.begin();
    return field.nullable && best + 1 == field.width ? missing : static_cast<double>(best);
}

} // namespace

double RowEncoding::Field::position(double cell) const {
    // Halving keeps the span finite for bounds near the largest double.
    return max > min ? std::clamp((cell / 2 - min / 2) / (max / 2 - min / 2), 0.0, 1.0) : 0.5;
}

double RowEncoding::Field::number(double position) const {
    const double share = std::isnan(position) ? 0.5 : std::clamp(position, 0.0, 1.0);
    const double exact = min * (1 - share) + max * share;
    const double lowest = std::ceil(min / step - 1e-6);
    const double highest = std::max(lowest, std::floor(max / step + 1e-6));
    const double rounded = std::clamp(std::round(exact / step), lowest, highest) * step;
    return std::clamp(std::isfinite(rounded) ? rounded : exact, min, std::max(min, max));
}

RowEncoding::RowEncoding(const Domain& domain, std::optional<std::size_t> leftOut)
    : m_columns(domain.columns.size()) {
    for (std::size_t c = 0; c < m_columns; ++c) {
        const Column& column = domain.columns[c];
        if (!column.isModelled() || leftOut == c)
            continue;
        const bool numeric = column.isNumeric();
        const std::size_t width = (numeric ? 1 : column.values.size()) + (column.nullable ? 1 : 0);
        m_fields.push_back({c, m_width, width, numeric, column.nullable, column.min, column.max,
                            numeric ? resolution(column) : 1});
        m_width += width;
    }
}

std::vector<float> RowEncoding::centre() const {
    std::vector<float> centre(m_width);
    for (const Field& field : m_fields) {
        const auto part = std::span(centre).subspan(field.offset, field.width);
        std::fill(part.begin(), part.end(), hot / static_cast<float>(field.width));
        if (field.numeric)
            part[0] = 0.5F;
    }
    return centre;
}

double RowEncoding::radius() const {
    double squared = 0;
    for (const Field& field : m_fields) {
        const double share = 1.0 / static_cast<double>(field.width);
        squared +=
            field.numeric ? 0.25 + (field.nullable ? 0.125 : 0) : 0.5 * std::max(share, 1 - share);
    }
    return std::sqrt(squared);
}

void RowEncoding::encodeField(const Field& field, std::span<const double> cells, Rows<float> out) {
    expect(cells.size() == out.rows() && field.offset + field.width <= out.cols(),
           "a vector for each cell");
    const auto values = static_cast<double>(field.width - (field.nullable ? 1 : 0));
    for (std::size_t i = 0; i < cells.size(); ++i) {
        const auto part = out.row(i).subspan(field.offset, field.width);
        std::fill(part.begin(), part.end(), 0.0F);
        const double cell = cells[i];
        const bool present = field.numeric ? !std::isnan(cell) : cell >= 0 && cell < values;
        if (field.numeric)
            part[0] = present ? static_cast<float>(field.position(cell)) : 0.5F;
        else if (present)
            part[static_cast<std::size_t>(cell)] = hot;
        if (!present && field.nullable)
            part.back() = hot;
    }
}

Matrix RowEncoding::encode(const Records& records) const {
    Matrix out(records.size, m_width);
    for (const Field& field : m_fields)
        encodeField(field, records.columns.at(field.column), out);
    return out;
}

Records RowEncoding::decode(Rows<const float> vectors) const {
    expect(vectors.cols() == m_width, "vectors as wide as the encoding");
    Records records;
    records.size = vectors.rows();
    records.columns.resize(m_columns);
    for (const Field& field : m_fields) {
        std::vector<double>& cells = records.columns[field.column];
        for (std::size_t i = 0; i < records.size; ++i)
            cells.push_back(decodeCell(field, vectors.row(i).subspan(field.offset, field.width)));
    }
    return records;
}

} // namespace understudy
