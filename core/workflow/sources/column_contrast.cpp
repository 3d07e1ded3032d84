#include "core/workflow/sources/column_contrast.h"

#include "core/base/parallel.h"
#include "core/base/phrase.h"
#include "core/data/cells.h"
#include "core/data/person_ids.h"
#include "core/data/spelling.h"
#include "core/evaluate/fidelity.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace understudy {
namespace {

constexpr std::size_t mostContrasted = 100'000;

/// Those that are exported empty count too.
std::vector<std::size_t> drawnColumns(const Domain& domain, const QStringList& skipped) {
    std::vector<std::size_t> indices;
    for (std::size_t index = 0; index < domain.columns.size(); ++index) {
        const Column& column = domain.columns[index];
        if ((column.isNumeric() || column.type == ColumnType::Category) &&
            !skipped.contains(column.name))
            indices.push_back(index);
    }
    return indices;
}

/// The cell of each distinct text. `column` gains the categories that it lacks.
std::vector<double> readWidening(const TextColumn& text, Column& column, const Dialect& dialect) {
    const Column known = column;
    const CellCodec codec(known, dialect);
    const QStringList markers =
        QStringList{{}, known.missingMarker, known.other} + known.otherMissing;
    std::map<std::string_view, double> added;
    std::vector<double> cells(text.distinct());
    const std::vector<std::size_t> counts = countTexts(text);
    for (std::size_t code = 0; code < cells.size(); ++code) {
        const std::string_view cell = trimmed(text.text(code));
        cells[code] = codec.parse(cell);
        if (counts[code] == 0 || known.isNumeric() || known.separator != 0 ||
            !(std::isnan(cells[code]) || known.isOther(cells[code])) ||
            markers.contains(fromUtf8(cell)))
            continue;
        const auto [place, isNew] = added.try_emplace(cell, column.values.size());
        if (isNew)
            column.values << fromUtf8(cell);
        cells[code] = place->second;
    }
    return cells;
}

ColumnContrast syntheticAlone(const Column& column, const std::vector<double>& cells) {
    ColumnContrast alone{column.name, compareColumn(column, cells, cells).histogram};
    if (alone.chart.series.empty())
        alone.remark = phrase("exported empty");
    else
        alone.chart.series.erase(alone.chart.series.begin());
    return alone;
}

} // namespace

std::vector<ColumnContrast> describeColumns(const Domain& domain, const Records& synthetic,
                                            const QStringList& skipped) {
    std::vector<ColumnContrast> columns;
    for (const std::size_t index : drawnColumns(domain, skipped))
        columns.push_back(syntheticAlone(domain.columns[index], synthetic.columns[index]));
    return columns;
}

HolderOnly<std::vector<ColumnContrast>> contrastColumns(const Dataset& real, const Domain& domain,
                                                        const Records& synthetic,
                                                        const QStringList& skipped,
                                                        const Progress& progress) {
    Random random(1);
    const std::vector<std::size_t> rows = sampleIndices(real.size, mostContrasted, random);
    const std::vector<std::size_t> indices = drawnColumns(domain, skipped);
    std::vector<ColumnContrast> columns(indices.size());
    parallelFor(indices.size(), [&](std::size_t place, int) {
        progress.checkpoint();
        Column column = domain.columns[indices[place]];
        std::vector<double> drawn = synthetic.columns[indices[place]];
        const TextColumn* text = real.columnNamed(column.name);
        if (text == nullptr || rows.empty()) {
            columns[place] = syntheticAlone(column, drawn);
            return;
        }
        QString remark = column.isModelled() ? QString() : phrase("exported empty");
        const qsizetype kept = column.values.size();
        drawn.resize(std::max<std::size_t>(synthetic.size, 1), std::nan(""));
        const std::vector<double> ofText = readWidening(*text, column, domain.dialect);
        if (remark.isEmpty() && column.values.size() > kept)
            remark = phrase("lacks %1 of %2 values", column.values.size() - kept,
                            column.values.size() - (column.other.isEmpty() ? 0 : 1));
        std::vector<double> cells(rows.size());
        std::ranges::transform(rows, cells.begin(),
                               [&](std::size_t row) { return ofText[text->codes[row]]; });
        ColumnFidelity compared = compareColumn(column, cells, drawn);
        columns[place] = {column.name, std::move(compared.histogram),
                          1 - compared.score.value_or(1), remark};
    });
    std::ranges::stable_sort(columns, std::greater(), &ColumnContrast::gap);
    return HolderOnly(std::move(columns));
}

} // namespace understudy
