#include "tests/support/tables.h"

#include "core/data/spelling.h"
#include "tests/support/support.h"

#include <cmath>

namespace understudy::testing {

QString textOf(const Dataset& data) {
    QStringList rows{data.outline().columns.join('|')};
    for (std::size_t record = 0; record < data.size; ++record) {
        QStringList cells;
        for (const TextColumn& column : data.columns)
            cells << fromUtf8(column.cell(record));
        rows << cells.join('|');
    }
    return rows.join(" / ");
}

SyntheticStream streamOf(const Domain& domain, const Records& records, std::size_t size) {
    return {domain, size == 0 ? records.size : size,
            [records, next = std::size_t{0}](std::size_t count) mutable {
                std::vector<std::size_t> indices(count);
                for (std::size_t& index : indices)
                    index = next++ % records.size;
                return records.select(indices);
            }};
}

SyntheticStream awkwardTable(std::size_t size) {
    const Domain domain{
        .columns = {
            {.name = "id", .type = ColumnType::Identifier},
            {.name = "=note", .values = {"=1+1", "Zürich; \"West\"", "007"}},
            {.name = "secret", .type = ColumnType::Drop},
            {.name = "change",
             .type = ColumnType::Real,
             .min = -10,
             .max = 100,
             .missingMarker = "?",
             .decimals = 2},
            {.name = "day", .type = ColumnType::Date, .max = 30000, .pattern = "dd.MM.yyyy"},
            {.name = "story", .type = ColumnType::Text}}};
    const Records records{.size = 3,
                          .columns = {{}, {0, 1, 2}, {}, {-3, 80.254, NAN}, {0, NAN, 19782}, {}}};
    return streamOf(domain, records, size);
}

Dataset tableOfLines(const QString& header, int rows, const std::function<QString(int)>& line) {
    std::vector<std::vector<std::string>> cells(rows);
    for (int row = 0; row < rows; ++row) {
        for (const QString& cell : line(row).split(','))
            cells[row].push_back(cell.toStdString());
    }
    return tableOf(header.split(','), cells);
}

QString madeUpName(int person) {
    const QStringList given{"Maria", "Tov", "Omar", "Quill", "Ingrid",
                            "Zebo",  "Wei", "Ulmo", "Priya", "Yarra"};
    const QStringList family{"Brinth", "Oxle", "Varnow", "Teague", "Ilsk", "Dorrim"};
    return given[person % 10] + ' ' + family[person / 10 % 6];
}

} // namespace understudy::testing
