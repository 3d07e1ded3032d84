#include "core/data/picture.h"

#include "core/base/error.h"

#include <QStringList>

#include <opencv2/imgproc.hpp>

#include <algorithm>

namespace understudy {

QString ImageShape::toText() const {
    return QStringLiteral("%1x%2x%3").arg(height).arg(width).arg(channels);
}

std::optional<ImageShape> ImageShape::fromText(const QString& text) {
    constexpr int longestSide = 1 << 15;
    const QStringList parts = text.split('x');
    if (parts.size() != 3)
        return std::nullopt;
    const ImageShape shape{parts[0].toInt(), parts[1].toInt(), parts[2].toInt()};
    if (std::min(shape.height, shape.width) < 1 ||
        std::max(shape.height, shape.width) > longestSide ||
        (shape.channels != 1 && shape.channels != 3))
        return std::nullopt;
    return shape;
}

void fitPicture(const Picture& picture, ImageShape shape, std::span<std::uint8_t> out) {
    expect(out.size() == shape.values() && picture.pixels.size() == picture.shape.values(),
           "buffers of the image's size");
    cv::Mat image = cv::Mat(picture.pixels).reshape(picture.shape.channels, picture.shape.height);
    if (picture.shape.channels != shape.channels) {
        cv::Mat recoloured;
        cv::cvtColor(image, recoloured,
                     shape.channels == 1 ? cv::COLOR_RGB2GRAY : cv::COLOR_GRAY2RGB);
        image = recoloured;
    }
    cv::Mat target(shape.height, shape.width, CV_8UC(shape.channels), out.data());
    const bool shrinks = image.total() > target.total();
    cv::resize(image, target, target.size(), 0, 0, shrinks ? cv::INTER_AREA : cv::INTER_LINEAR);
}

ImageShape shrunkTo(ImageShape shape, int side) {
    const int longest = std::max({shape.height, shape.width, side});
    const auto scaled = [&](int length) { return std::max(1, length * side / longest); };
    return {scaled(shape.height), scaled(shape.width), shape.channels};
}

void centredPicture(std::span<const std::uint8_t> image, ImageShape from, ImageShape to,
                    std::span<float> out) {
    std::vector<std::uint8_t> fitted(from == to ? 0 : to.values());
    if (from != to)
        fitPicture({from, {image.begin(), image.end()}}, to, fitted);
    std::ranges::transform(from == to ? image : fitted, out.begin(),
                           [](float value) { return value / 255 - 0.5F; });
}

} // namespace understudy
