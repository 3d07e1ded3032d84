#include "core/encoders/pretrained/manifest.h"

#include "core/data/json_fields.h"
#include "core/encoders/encoder.h"
#include "core/io/json_file.h"

#include <QDir>
#include <QJsonDocument>
#include <QRegularExpression>

#include <cmath>

namespace understudy {
namespace {

constexpr int formatVersion = 1;
constexpr int longestSide = 1024;

int wholeOf(const FieldReader& fields, const char* key, const QJsonValue& value, int low,
            int high) {
    const int number = value.toInt(low - 1);
    if (number < low || number > high)
        fields.refuse(key, phrase("a whole number from %1 to %2", low, high));
    return number;
}

void readTriple(const FieldReader& fields, const char* key, double low,
                std::array<float, 3>& triple) {
    if (!fields.has(key))
        return;
    const QJsonArray list = fields[key].isArray() ? fields.list(key) : QJsonArray{fields[key]};
    for (int i = 0; i < 3; ++i) {
        const double number = list.at(list.size() == 1 ? 0 : i).toDouble(NAN);
        if (list.size() > 3 || !(number >= low && number <= 1000))
            fields.refuse(key, phrase("one or three numbers from %1 to 1000", low));
        triple.at(i) = static_cast<float>(number);
    }
}

ManifestModel readModel(const FieldReader& fields, ManifestModel model) {
    model.file = fields.text("model");
    if (!QRegularExpression(R"(^[^/\\:.][^/\\:]*$)").match(model.file).hasMatch())
        fields.refuse("model", phrase("the name of a file beside the manifest"));
    model.output = fields.has("output") ? fields.text("output") : QString();
    model.sha256 = fields.has("sha256") ? fields.text("sha256").toLower() : QString();
    if (fields.has("sha256") &&
        !QRegularExpression("^[0-9a-f]{64}$").match(model.sha256).hasMatch())
        fields.refuse("sha256", phrase("64 hexadecimal digits"));
    readTriple(fields, "mean", -1000, model.mean);
    readTriple(fields, "std", 1e-4, model.deviation);
    return model;
}

ImageShape readInput(const FieldReader& fields) {
    const QJsonArray sides =
        fields["size"].isArray() ? fields.list("size") : QJsonArray{fields["size"], fields["size"]};
    if (sides.size() != 2)
        fields.refuse("size", phrase("the input's side, or its height and width in a list"));
    const int channels = fields.has("channels") ? fields["channels"].toInt() : 3;
    if (channels != 1 && channels != 3)
        fields.refuse("channels", phrase("1 or 3"));
    return {wholeOf(fields, "size", sides[0], 1, longestSide),
            wholeOf(fields, "size", sides[1], 1, longestSide), channels};
}

} // namespace

Manifest Manifest::read(const QString& folder) {
    const QString path = QDir(folder).filePath(manifestName);
    const QJsonObject json =
        readJsonFile(path, phrase("manifest"), phrase("docs/encoders.md shows how to write one."));
    if (json["format"].toDouble() > formatVersion)
        throw badInput(phrase("%1 was written for a newer version of Understudy.", path),
                       phrase("Update the program to use it."));
    const QStringList modelKeys{"model", "sha256", "output", "mean", "std"};
    const FieldReader fields(json, path,
                             modelKeys + QStringList{"format", "size", "channels", "resize",
                                                     "filter", "layout", "pooling", "unit_length",
                                                     "batch", "decoder"});
    wholeOf(fields, "format", fields["format"], 1, formatVersion);
    Manifest manifest{.description = json["description"].toString().simplified().left(300),
                      .encoder = readModel(fields, {}),
                      .input = readInput(fields)};
    if (fields.has("resize"))
        manifest.resize =
            wholeOf(fields, "resize", fields["resize"],
                    std::max(manifest.input.height, manifest.input.width), 2 * longestSide);
    if (fields.has("filter"))
        manifest.filter = static_cast<Filter>(fields.choice("filter", {"bicubic", "bilinear"}));
    manifest.channelsLast = fields.has("layout") && fields.choice("layout", {"nchw", "nhwc"}) == 1;
    if (fields.has("pooling"))
        manifest.pooling =
            static_cast<Pooling>(fields.choice("pooling", {"none", "first", "mean"}));
    manifest.unitLength = fields.has("unit_length") && fields.flag("unit_length");
    if (fields.has("batch"))
        manifest.batch = wholeOf(fields, "batch", fields["batch"], 1, slowEncodingRun);
    if (!fields.has("decoder"))
        return manifest;
    manifest.decoder = readModel({fields["decoder"], phrase("The decoder in %1", path), modelKeys},
                                 manifest.encoder);
    if (manifest.resize > 0 || manifest.pooling != Pooling::None || manifest.unitLength)
        throw badInput(phrase("%1 has a decoder, which needs whole images and whole codes.", path),
                       phrase("Leave out \"resize\", \"pooling\" and \"unit_length\"."));
    return manifest;
}

QByteArray Manifest::recipe() const {
    QJsonArray parts{
        input.toText(), resize, static_cast<int>(filter), channelsLast, static_cast<int>(pooling),
        unitLength};
    for (const ManifestModel& model : {encoder, decoder.value_or(ManifestModel{})}) {
        parts << model.output;
        for (std::size_t i = 0; i < 3; ++i)
            parts << model.mean.at(i) << model.deviation.at(i);
    }
    return QJsonDocument(parts).toJson(QJsonDocument::Compact);
}

} // namespace understudy
