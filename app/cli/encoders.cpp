// The commands for encoders: `encoders` lists and installs them, and `embed` applies one.

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/shared_flags.h"
#include "core/encoders/pretrained/catalogue.h"
#include "core/encoders/pretrained/code_cache.h"
#include "core/workflow/sources/embedding.h"

#include <QJsonArray>

namespace understudy::cli {
namespace {

void changeEncoders(const Arguments& arguments) {
    if (arguments.has("remove")) {
        removeEncoder(arguments.text("remove"));
        tell(phrase("Removed %1.", arguments.text("remove")));
    }
    if (arguments.has("fetch")) {
        const CatalogueEntry entry = catalogueEntry(arguments.text("fetch"));
        tell(phrase("Fetching %1 (%2) from %3.", entry.name, megabytesText(entry.bytes),
                    hubAddress()));
        fetchEncoder(entry, consoleProgress());
    }
    if (arguments.has("add"))
        tell(phrase("Added %1.", addEncoder(arguments.text("add"))));
    if (arguments.has("clear-cache")) {
        clearCodeCache();
        tell(phrase("Cleared the cache."));
    }
}

Output encoders(const Arguments& arguments) {
    changeEncoders(arguments);
    QJsonArray list;
    std::vector<QStringList> rows;
    for (const EncoderListing& one : listEncoders()) {
        list << QJsonObject{{"name", one.info.name},
                            {"summary", one.info.summary},
                            {"decodes", one.info.decodes},
                            {"pretrained", one.info.pretrained},
                            {"ready", one.state != EncoderListing::State::Fetchable},
                            {"bytes", one.bytes}};
        rows.push_back({one.info.name, one.status(),
                        one.info.decodes ? phrase("decodes") : QString(), one.info.summary});
    }
    const QJsonObject cache{{"folder", codeCacheFolder()}, {"bytes", codeCacheBytes()}};
    return {{{"encoders", list}, {"cache", cache}, {"runtime", describeRuntime()}},
            QStringList{aligned(rows), {}, describeRuntime(), describeCodeCache()}.join('\n')};
}

Output embedImages(const Arguments& arguments) {
    if (arguments.has("encoder") == arguments.has("like"))
        throw badInput(phrase("It takes either --encoder or --like to name the encoder."),
                       phrase("Give one of them."));
    const EmbedRequest request{.encoder = arguments.text("encoder"),
                               .like = arguments.text("like"),
                               .decode = arguments.has("decode"),
                               .pool = arguments.text("pool"),
                               .file = arguments.text("out")};
    const Progress progress = consoleProgress();
    const Source source = openSource(arguments.operand(0), readOptionsOf(arguments), progress);
    tellHolder(source.data->notes);
    const Domain space = embed(source, request, Ledger(), progress);
    const std::size_t rows = source.data->size;
    const QString written = request.decode || !request.pool.isEmpty()
                                ? phrase("Wrote %1 images, encoded by %2 and decoded again, to %3.",
                                         rows, space.encoder, request.file)
                                : phrase("Wrote %1 codes of %2 values, by the encoder %3, to %4.",
                                         rows, space.dimension, space.encoder, request.file);
    return {{{"rows", static_cast<qint64>(rows)},
             {"dimension", static_cast<qint64>(space.dimension)},
             {"encoder", space.encoder},
             {"fingerprint", space.encoderFingerprint},
             {"files", QJsonArray{request.file}},
             {"holder_only", true}},
            written + '\n' +
                phrase("No noise was added: the file is as sensitive as the images themselves.")};
}

} // namespace

Command encodersCommand() {
    return {"encoders",
            phrase("List the image encoders; fetch, add or remove a pretrained one."),
            {},
            {{"fetch", "NAME", phrase("Download one from the catalogue.")},
             {"add", "FOLDER", phrase("Copy in an ONNX model and its encoder.json.")},
             {"remove", "NAME", phrase("Remove one that was fetched or added.")},
             {"clear-cache", {}, phrase("Delete the cached codes of all images.")}},
            encoders};
}

Command embedCommand() {
    const Flags flags{
        {"out", "FILE", phrase("The codes and their labels, as .npz."), Flag::Use::Required},
        {"encoder", "NAME", phrase("The encoder; `understudy-cli encoders` lists them.")},
        {"like", "FILE", phrase("Encode as for these synthetic vectors, or for this model.")},
        {"decode", {}, phrase("Write the images that the codes decode to.")},
        {"pool", "DATA", phrase("Decode to the nearest of these public images.")}};
    return {"embed",
            phrase("Encode real images without noise, to test a model of synthetic vectors on."),
            {"DATA"},
            flags + readFlags(),
            embedImages};
}

} // namespace understudy::cli
