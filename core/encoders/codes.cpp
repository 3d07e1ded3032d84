#include "core/encoders/codes.h"

#include "core/base/error.h"
#include "core/privacy/curator.h"

#include <algorithm>
#include <cmath>

namespace understudy {

void becomeCodes(Domain& domain, const QString& encoder, std::size_t width) {
    const Encoder& found = findEncoder(encoder);
    domain.kind = DataKind::Vectors;
    domain.dimension = found.open(domain.shape, width)->width();
    domain.encoder = encoder;
    domain.encoderFingerprint = found.fingerprint();
}

const Encoder& findSameEncoder(const QString& name, const QString& fingerprint) {
    const Encoder& encoder = findEncoder(name);
    if (encoder.fingerprint() != fingerprint)
        throw badInput(phrase("The encoder %1 here is not the one that was used: its model or its "
                              "preprocessing differs.",
                              name),
                       phrase("Add the original one under that name."));
    return encoder;
}

std::unique_ptr<ImageCodec> codecOf(const Domain& codes) {
    auto codec =
        findSameEncoder(codes.encoder, codes.encoderFingerprint).open(codes.shape, codes.dimension);
    if (codec->width() != codes.dimension)
        throw badInput(phrase("The encoder %1 does not give codes of %2 values.", codes.encoder,
                              codes.dimension),
                       phrase("Use the vectors as Understudy wrote them."));
    return codec;
}

PerRecord<float> encodePrivately(Curator& curator, const ImageCodec& codec,
                                 const PerRecord<std::uint8_t>& pixels) {
    const std::size_t run = encodingRun(codec);
    return curator.derive<float>(codec.width(), [&](const Block& block, Rows<float> out) {
        const Rows<const std::uint8_t> images = block[pixels];
        for (std::size_t begin = 0; begin < block.size(); begin += run) {
            curator.checkpoint();
            const std::size_t end = std::min(block.size(), begin + run);
            codec.encode(images.slice(begin, end), out.slice(begin, end));
        }
        std::ranges::replace_if(
            out.values(), [](float value) { return !std::isfinite(value); }, 0.0F);
    });
}

std::size_t poolLimit(ImageShape shape) {
    return std::clamp<std::size_t>(250'000'000 / shape.values(), 1, 100'000);
}

} // namespace understudy
