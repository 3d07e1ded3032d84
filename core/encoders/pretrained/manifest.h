#pragma once

#include "core/data/picture.h"

#include <array>

namespace understudy {

constexpr const char* manifestName = "encoder.json";

/// One network of a Manifest. It sees or gives a pixel as (intensity − mean) / deviation.
struct ManifestModel {
    QString file;   ///< A name in the manifest's folder.
    QString sha256; ///< Empty when the file is not checked.
    QString output; ///< Empty for the first.
    std::array<float, 3> mean{0, 0, 0};
    std::array<float, 3> deviation{1, 1, 1};
};

/// How to run the model in a folder. docs/encoders.md describes the fields.
struct Manifest {
    enum class Filter { Bicubic, Bilinear };
    enum class Pooling { None, First, Mean };

    QString description;
    ManifestModel encoder;
    std::optional<ManifestModel> decoder;
    ImageShape input;
    /// The length that an image's shorter side is scaled to before its middle is cut out. With 0,
    /// the whole image is stretched to the input.
    int resize = 0;
    Filter filter = Filter::Bicubic;
    bool channelsLast = false;
    Pooling pooling = Pooling::None;
    bool unitLength = false;
    int batch = 1;

    /// Throws BadInput, naming the field at fault.
    static Manifest read(const QString& folder);
    /// Everything in it, other than the files, that changes a code or a decoded image.
    QByteArray recipe() const;
};

} // namespace understudy
