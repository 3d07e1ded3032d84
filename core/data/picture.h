#pragma once

#include <QString>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace understudy {

struct ImageShape {
    int height = 0;
    int width = 0;
    int channels = 1; ///< 1 for grey, 3 for red, green and blue.

    std::size_t values() const { return static_cast<std::size_t>(height) * width * channels; }
    /// Height, width and channels, as in "28x28x1".
    QString toText() const;
    /// Reads toText()'s form. Empty when the text is not a valid shape.
    static std::optional<ImageShape> fromText(const QString& text);
    bool operator==(const ImageShape&) const = default;
};

/// One image: rows from the top, with the channels of each pixel side by side.
struct Picture {
    ImageShape shape;
    std::vector<std::uint8_t> pixels;
};

/// The same proportions, with no side longer than `side`.
ImageShape shrunkTo(ImageShape shape, int side);

/// Brings `image` from shape `from` to `to`, as intensities from −½ to ½.
void centredPicture(std::span<const std::uint8_t> image, ImageShape from, ImageShape to,
                    std::span<float> out);

/// Scales `picture` and converts its colours to `shape`. `out` holds shape.values() bytes.
void fitPicture(const Picture& picture, ImageShape shape, std::span<std::uint8_t> out);

} // namespace understudy
