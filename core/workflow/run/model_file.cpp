#include "core/workflow/run/model_file.h"

#include "core/analyses/tilted_model.h"
#include "core/base/error.h"
#include "core/data/schema_json.h"
#include "core/io/envelope.h"
#include "core/io/files.h"
#include "core/methods/registry.h"
#include "core/methods/written_model.h"
#include "core/workflow/linked/linked_model.h"
#include "core/workflow/run/run_json.h"

#include <QCborMap>

namespace understudy {
namespace {

constexpr Envelope modelEnvelope{"understudy-model", 1};

} // namespace

QByteArray runToBytes(const Run& run) {
    return modelEnvelope.seal(
        {{"statement", QCborMap::fromJsonObject(statementToJson(run.statement))},
         {"domain", QCborMap::fromJsonObject(domainToJson(run.model->domain()))},
         {"state", run.model->save()}});
}

Run runFromBytes(const QByteArray& bytes) {
    const QCborMap content = modelEnvelope.open(bytes);
    const auto part = [&](const QString& name) { return content.value(name).toMap(); };
    Statement statement = statementFromJson(part("statement").toJsonObject());
    const Domain domain = domainFromJson(part("domain").toJsonObject());
    const auto loadOwn = [&](const QCborMap& state) {
        return loadModel(findMethod(statement.request.method), domain, state);
    };
    std::shared_ptr<const Model> model =
        statement.request.links.empty() ? loadWithTilt(part("state"), loadOwn)
                                        : LinkedModel::load(statement.request.links, part("state"));
    return {std::move(model), std::move(statement)};
}

void saveRun(const Run& run, const QString& path) {
    writeFile(path, runToBytes(run));
}

Run loadRun(const QString& path) {
    const QByteArray bytes = readFile(path, phrase("model"));
    try {
        Run run = runFromBytes(bytes);
        run.keptFile = path;
        return run;
    } catch (const Error& error) {
        throw badInput(phrase("Cannot open the model %1. %2", path, error.cause()), error.remedy());
    }
}

} // namespace understudy
