// A table's private records as cells of its modelled domain.

#include "core/base/phrase.h"
#include "core/data/cells.h"
#include "core/data/layout/table_layout.h"
#include "core/discovery/stages.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

/// Reads each written column once, however many parts need it.
class WrittenCells {
public:
    WrittenCells(Curator& curator, const Domain& domain) : m_curator(curator), m_domain(domain) {}

    const PerRecord<double>& cells(std::size_t index) {
        const auto [known, isNew] = m_cells.try_emplace(index);
        if (isNew)
            known->second = read(index, [](double cell) { return cell; });
        return known->second;
    }

    PerRecord<double> read(std::size_t index, const std::function<double(double)>& change) const {
        const CellCodec codec(m_domain.columns[index], m_domain.dialect);
        return m_curator.deriveFromText<double>(
            index, [&](std::string_view text) { return change(codec.parse(text)); });
    }

private:
    Curator& m_curator;
    const Domain& m_domain;
    std::map<std::size_t, PerRecord<double>> m_cells;
};

} // namespace

PrivateRecords encodeTable(Curator& curator, const Domain& domain, const Progress& progress) {
    using Role = TableLayout::Part::Role;
    const TableLayout layout(domain);
    WrittenCells written(curator, domain);
    PrivateRecords records;
    records.columns.resize(layout.parts().size());
    for (std::size_t index = 0; index < records.columns.size(); ++index) {
        const TableLayout::Part& part = layout.parts()[index];
        progress.report(phrase("Reading the cells"),
                        static_cast<double>(index) / records.columns.size());
        if (!layout.modelled().columns[index].isModelled())
            continue;
        PerRecord<double>& cells = records.columns[index];
        if (part.role == Role::Whole) {
            cells = written.read(part.column,
                                 [&](double cell) { return layout.cellOf(index, cell, cell, {}); });
        } else if (part.role == Role::Offset) {
            const CellCodec codec(domain.columns[part.column], domain.dialect);
            cells = curator.deriveFromText<double>(part.column, [&](std::string_view text) {
                return layout.cellOf(index, codec.parse(text), 0, codec.offsetOf(text));
            });
        } else {
            const PerRecord<double>& own = written.cells(part.column);
            const PerRecord<double>& starts = written.cells(part.start);
            cells = curator.derive<double>(1, [&](const Block& block, Rows<double> out) {
                std::ranges::transform(block[own].values(), block[starts].values(), out.data(),
                                       [&](double cell, double start) {
                                           return layout.cellOf(index, cell, start, {});
                                       });
            });
        }
    }
    return records;
}

} // namespace understudy
