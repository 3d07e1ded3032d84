#pragma once

#include "core/base/progress.h"
#include "core/data/picture.h"
#include "core/numeric/matrix.h"

#include <QStringList>
#include <QtPlugin>

#include <memory>

namespace understudy {

struct EncoderInfo {
    QString name; ///< As typed after --encoder.
    QString summary;
    bool decodes = false;
    /// A network that was trained on other images. It is slow, so its codes are cached.
    bool pretrained = false;
};

/// An encoder, set up for images of one shape. It is public: it has learned nothing from private
/// records. Several threads may use one at once.
class ImageCodec {
public:
    virtual ~ImageCodec() = default;

    /// The number of values in a code.
    virtual std::size_t width() const = 0;
    /// A rough guess at a code's length. It may be 4 times too low or 30 times too high.
    virtual double usualLength() const = 0;
    /// A code must depend on its own image alone, down to the last bit.
    virtual void encode(Rows<const std::uint8_t> images, Rows<float> codes) const = 0;
    /// Gives intensities, with 0 for black and 1 for white, which may lie outside that range. It is
    /// called only when EncoderInfo::decodes is set.
    virtual void decode(Rows<const float> codes, Rows<float> images) const;
    /// Whether an image may take a good part of a second.
    virtual bool isSlow() const { return false; }
};

/// A way to turn images into vectors. It has no state, and is also the interface of a plugin.
class Encoder {
public:
    static constexpr const char* id = "org.understudy.Encoder/1";

    virtual ~Encoder() = default;

    virtual EncoderInfo info() const = 0;
    /// Throws BadInput for anything that would make open() fail. It runs before the charge.
    virtual void check() const {}
    /// Tells apart encoders of one name whose codes differ. It is empty for one that never changes.
    virtual QString fingerprint() const { return {}; }
    /// Takes any shape. An encoder whose width can vary keeps at most `width` values, and for 0 its
    /// usual number. Asking for a codec's own width gives the same codec again.
    virtual std::unique_ptr<ImageCodec> open(ImageShape shape, std::size_t width = 0) const = 0;
};

/// The most images that a slow codec is given at once, so that a stop request is answered in time.
inline constexpr int slowEncodingRun = 4;

/// How many images to pass to one call of encode().
inline std::size_t encodingRun(const ImageCodec& codec) {
    return codec.isSlow() ? slowEncodingRun : 8;
}

/// Encodes on all cores, reporting as it goes. Private images go through Curator::derive() instead.
Matrix encodeAll(const ImageCodec& codec, Rows<const std::uint8_t> images,
                 const Progress& progress = {});

/// Decodes on all cores, reporting as it goes. It passes each image's index and intensities to
/// `use`, on any thread.
void decodeAll(const ImageCodec& codec, Rows<const float> codes, ImageShape shape,
               const Progress& progress,
               const std::function<void(std::size_t, std::span<const float>)>& use);

/// The built-in encoders, then the pretrained ones and those of plugins.
std::vector<const Encoder*> allEncoders();

/// `first`, and then the names of all other encoders.
QStringList encoderNames(QStringList first = {});

/// Throws BadInput, listing the names, when no encoder has this one.
const Encoder& findEncoder(const QString& name);

} // namespace understudy

Q_DECLARE_INTERFACE(understudy::Encoder, "org.understudy.Encoder/1")
