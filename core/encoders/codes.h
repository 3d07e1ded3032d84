#pragma once

// Vectors that are the codes of images, and remember their encoder.

#include "core/data/domain.h"
#include "core/encoders/encoder.h"
#include "core/privacy/per_record.h"

namespace understudy {

/// Turns a domain of images into that of their codes, at most `width` long; see Encoder::open().
void becomeCodes(Domain& domain, const QString& encoder, std::size_t width);

/// Throws BadInput unless the encoder with this name is the one that had this fingerprint.
const Encoder& findSameEncoder(const QString& name, const QString& fingerprint);

/// The codec that makes a domain's vectors. Throws BadInput when it is missing or has changed.
std::unique_ptr<ImageCodec> codecOf(const Domain& codes);

/// Each private image's code, with 0 for each value that is not finite. It answers a stop request
/// in time even with a slow network.
PerRecord<float> encodePrivately(Curator& curator, const ImageCodec& codec,
                                 const PerRecord<std::uint8_t>& pixels);

/// The most images of this shape that are taken from a public pool, or kept in a model.
std::size_t poolLimit(ImageShape shape);

} // namespace understudy
