#include "core/encoders/encoder.h"

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/plugins.h"
#include "core/encoders/linear_encoders.h"
#include "core/encoders/pretrained/catalogue.h"
#include "core/encoders/scattering.h"

#include <algorithm>
#include <atomic>

namespace understudy {

void ImageCodec::decode(Rows<const float>, Rows<float>) const {
    throwBug("an encoder that decodes");
}

Matrix encodeAll(const ImageCodec& codec, Rows<const std::uint8_t> images,
                 const Progress& progress) {
    Matrix codes(images.rows(), codec.width());
    std::atomic<std::size_t> done = 0;
    // Short runs let a slow network answer a stop request in time.
    parallelRuns(images.rows(), 8, [&](std::size_t begin, std::size_t end, int thread) {
        if (thread == 0)
            progress.report(phrase("Encoding images"), static_cast<double>(done) / images.rows());
        else
            progress.checkpoint();
        codec.encode(images.slice(begin, end), codes.view().slice(begin, end));
        done += end - begin;
    });
    return codes;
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
