#include "core/encoders/encoder.h"

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/plugins.h"
#include "core/encoders/linear_encoders.h"
#include "core/encoders/pretrained/catalogue.h"
#include "core/encoders/scattering.h"

#include <algorithm>

namespace understudy {

void ImageCodec::decode(Rows<const float>, Rows<float>) const {
    throwBug("an encoder that decodes");
}

Matrix encodeAll(const ImageCodec& codec, Rows<const std::uint8_t> images,
                 const Progress& progress) {
    Matrix codes(images.rows(), codec.width());
    reportedRuns(images.rows(), encodingRun(codec), phrase("Encoding images"), progress,
                 [&](std::size_t begin, std::size_t end) {
                     codec.encode(images.slice(begin, end), codes.view().slice(begin, end));
                 });
    return codes;
}

void decodeAll(const ImageCodec& codec, Rows<const float> codes, ImageShape shape,
               const Progress& progress,
               const std::function<void(std::size_t, std::span<const float>)>& use) {
    const std::size_t run =
        codec.isSlow() ? 1 : std::clamp<std::size_t>(1'000'000 / shape.values(), 1, 32);
    reportedRuns(codes.rows(), run, phrase("Decoding images"), progress,
                 [&](std::size_t begin, std::size_t end) {
                     Matrix images(end - begin, shape.values());
                     codec.decode(codes.slice(begin, end), images);
                     for (std::size_t i = begin; i < end; ++i)
                         use(i, images.row(i - begin));
                 });
}

std::vector<const Encoder*> allEncoders() {
    std::vector<const Encoder*> encoders{&dctEncoder(), &pixelEncoder(), &scatteringEncoder()};
    for (const Encoder* encoder : installedEncoders())
        encoders.push_back(encoder);
    for (const Encoder* encoder : loadPlugins<Encoder>())
        encoders.push_back(encoder);
    return encoders;
}

QStringList encoderNames(QStringList first) {
    for (const Encoder* encoder : allEncoders())
        first << encoder->info().name;
    first.removeDuplicates();
    return first;
}

const Encoder& findEncoder(const QString& name) {
    QStringList names;
    for (const Encoder* encoder : allEncoders()) {
        names << encoder->info().name;
        if (names.last() == name)
            return *encoder;
    }
    if (std::ranges::count(encoderCatalogue(), name, &CatalogueEntry::name) > 0)
        throw badInput(phrase("The encoder %1 has not been fetched.", name),
                       phrase("Fetch it under File > Image encoders, or with: understudy-cli "
                              "encoders --fetch %1",
                              name));
    throw badInput(phrase("There is no encoder \"%1\".", name),
                   phrase("Choose one of: %1. `understudy-cli encoders` lists others to fetch.",
                          names.join(", ")));
}

} // namespace understudy
