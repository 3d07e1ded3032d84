#pragma once

#include "core/encoders/encoder.h"
#include "core/encoders/pretrained/manifest.h"
#include "core/encoders/pretrained/model_host.h"

namespace understudy {

/// The models of a folder, loaded and tried out. It no longer needs their files.
struct Networks {
    Manifest manifest;
    std::unique_ptr<LoadedModel> encoder;
    std::unique_ptr<LoadedModel> decoder;
    QString fingerprint;
    std::vector<std::int64_t> outputShape; ///< For one image.
    std::size_t width = 0;
    /// The manifest's, or 1 if a code was found to change with the other images of its batch.
    std::size_t batch = 1;
    double usualLength = 1;

    /// Throws BadInput for anything that would make a codec fail.
    static std::shared_ptr<const Networks> load(const QString& folder);
};

/// It never fails: an image that a network cannot take gets a code of zeros.
std::unique_ptr<ImageCodec> networkCodec(std::shared_ptr<const Networks> networks,
                                         ImageShape shape);

/// In lower-case hexadecimal.
QString sha256Of(const QByteArray& bytes);

} // namespace understudy
