#include "core/data/side_data.h"

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/data/cells.h"
#include "core/data/dataset.h"
#include "core/data/layout/table_layout.h"
#include "core/numeric/random.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy {
namespace {

using Indices = std::vector<std::size_t>;

/// Reads each distinct text once, and gives the chosen records their values.
template <class T, class Read>
std::vector<T> readColumn(const TextColumn* column, const Indices& chosen, T absent, Read read) {
    std::vector<T> values(chosen.size(), absent);
    if (column == nullptr)
        return values;
    std::vector<T> byCode(column->distinct());
    for (std::size_t code = 0; code < byCode.size(); ++code)
        byCode[code] = read(column->text(code));
    for (std::size_t i = 0; i < chosen.size(); ++i)
        values[i] = byCode[column->codes[chosen[i]]];
    return values;
}

std::vector<double> cellsOf(const Dataset& data, const Column& column, const Indices& chosen) {
    const CellCodec codec(column, data.dialect);
    return readColumn(data.columnNamed(column.name), chosen, std::nan(""), [&](auto text) {
        const double cell = codec.parse(text);
        return column.isNumeric() ? std::clamp(cell, column.min, column.max) : cell;
    });
}

std::vector<int> labelsOf(const Dataset& data, const Domain& domain, const Indices& chosen) {
    return readColumn(data.columnNamed(data.labelColumn), chosen, -1, [&](std::string_view key) {
        const QString name = ClassLabel::fromKey(QString::fromStdString(std::string(key))).name;
        const auto found = std::ranges::find(domain.classes, name, &ClassLabel::name);
        return found == domain.classes.end() ? -1
                                             : static_cast<int>(found - domain.classes.begin());
    });
}

Grid<std::uint8_t> pixelsOf(const Dataset& data, ImageShape shape, const Indices& chosen) {
    if (data.shape == shape)
        return data.pixels.select(chosen);
    Grid<std::uint8_t> pixels(chosen.size(), shape.values());
    parallelFor(chosen.size(), [&](std::size_t i, int) {
        if (data.shape) {
            const auto image = data.pixels.row(chosen[i]);
            fitPicture({*data.shape, {image.begin(), image.end()}}, shape, pixels.row(i));
        } else {
            fitPicture(data.pictures[chosen[i]], shape, pixels.row(i));
        }
    });
    return pixels;
}

} // namespace

std::size_t SideData::size() const {
    return m_data->size;
}

Outline SideData::outline() const {
    return m_data->outline();
}

Records SideData::recordsIn(const Domain& domain, std::size_t most) const {
    if (domain.written)
        return TableLayout(*domain.written).split(recordsIn(*domain.written, most));
    const Dataset& data = *m_data;
    expect(data.kind == domain.kind, "side data of the domain's kind");
    Indices chosen(data.size);
    std::iota(chosen.begin(), chosen.end(), std::size_t{0});
    if (most < chosen.size()) {
        Random(0).shuffle(chosen);
        chosen.resize(most);
    }
    Records records{.size = chosen.size()};
    for (const Column& column : domain.columns) {
        std::vector<double>& cells = records.columns.emplace_back();
        if (domain.kind == DataKind::Table && column.isModelled())
            cells = cellsOf(data, column, chosen);
    }
    if (domain.kind == DataKind::Images)
        records.pixels = pixelsOf(data, domain.shape, chosen);
    if (domain.kind == DataKind::Vectors) {
        records.features = data.features.select(chosen);
        for (float& value : records.features.values())
            value = std::isfinite(value) ? value : 0;
    }
    if (!domain.classes.empty())
        records.labels = labelsOf(data, domain, chosen);
    return records;
}

} // namespace understudy
