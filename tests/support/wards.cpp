#include "tests/support/wards.h"

#include "core/workflow/release/sampling.h"
#include "core/workflow/run/synthesize.h"
#include "tests/support/support.h"

namespace understudy::testing {

QByteArray wardVisits(int rows) {
    Random random(1);
    QByteArray csv = "person,ward,weight,day,stay\n";
    for (int i = 0; i < rows; ++i) {
        const auto ward = static_cast<int>(random.below(3));
        csv += "p" + QByteArray::number(i % 400) + ',' +
               QByteArrayList{"east", "north", "west"}[ward] + ',' +
               QByteArray::number(55 + 15 * ward + 3 * random.normal(), 'f', 1) + ",2021-03-" +
               QByteArray::number(random.below(18) + 10) + ',' +
               (random.below(5) == 0 ? QByteArray() : QByteArray::number(random.below(9))) + '\n';
    }
    return csv;
}

Schema wardSchema() {
    return {{{.name = "person", .type = ColumnType::Identifier},
             {.name = "ward",
              .type = ColumnType::Category,
              .values = QStringList{"east", "north", "west"},
              .nullable = false},
             {.name = "weight",
              .type = ColumnType::Real,
              .min = 30,
              .max = 120,
              .nullable = false,
              .decimals = 1},
             {.name = "day",
              .type = ColumnType::Date,
              .min = 18'600,
              .max = 18'800,
              .nullable = false,
              .pattern = "yyyy-MM-dd"},
             {.name = "stay", .type = ColumnType::Integer, .min = 0, .max = 10, .nullable = true}}};
}

double weightError(Request request) {
    const Scratch scratch;
    Source source = openSource(scratch.write("visits.csv", wardVisits()), {.headerLine = 1});
    source.practice = true;
    request.schema = wardSchema();
    double error = 0;
    for (const std::uint64_t seed : {1, 2, 3}) {
        request.seed = seed;
        Random random(seed);
        const Records rows =
            drawRecords(*synthesize(source, request, Ledger()).model, 3000, {}, random);
        for (std::size_t i = 0; i < rows.size; ++i)
            error += std::abs(rows.columns[2][i] - 55 - 15 * rows.columns[1][i]) / 9000;
    }
    return error;
}

} // namespace understudy::testing
