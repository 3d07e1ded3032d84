#include "tests/support/exported.h"

#include "core/io/schema_file.h"
#include "core/workflow/run/model_file.h"
#include "core/workflow/run/synthesize.h"
#include "core/workflow/sources/preparation.h"
#include "tests/support/support.h"

namespace understudy::testing {

Run practiceRun(Dataset data, const QByteArray& schema, Request request) {
    const Scratch scratch;
    if (!schema.isEmpty())
        request.schema = loadSchema(scratch.write("schema.json", '{' + schema + '}'));
    request.seed = request.seed.value_or(1);
    return runFromBytes(
        runToBytes(synthesize(practiceSource(std::move(data), "made up"), request, Ledger())));
}

ExportedRows::ExportedRows(const Run& run, ExportRequest request) {
    const Scratch scratch;
    request.dataFile = scratch.path("out.csv");
    exportRun(run, request);
    m_data = std::make_shared<Dataset>(readDataset(request.dataFile, {.headerLine = 1}));
}

double ExportedRows::share(const QString& condition) const {
    const std::vector<char> fits = recordsWhere(*m_data, {}, Expression(condition));
    return static_cast<double>(std::ranges::count(fits, 1)) / static_cast<double>(fits.size());
}

} // namespace understudy::testing
