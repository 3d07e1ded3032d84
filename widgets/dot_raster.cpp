#include "widgets/dot_raster.h"

namespace understudy {
namespace {

/// Premultiplied `source` over `target`, two channels at a time.
QRgb over(QRgb source, QRgb target) {
    const QRgb keep = 255 - (source >> 24);
    return source + ((((target & 0xff00ff) * keep) >> 8) & 0xff00ff) +
           ((((target >> 8) & 0xff00ff) * keep) & 0xff00ff00);
}

/// The offsets of the pixels of one round dot, in an image `stride` pixels wide.
std::vector<int> dotOffsets(int side, int stride) {
    std::vector<int> offsets;
    const double centre = (side - 1) / 2.0;
    for (int y = 0; y < side; ++y) {
        for (int x = 0; x < side; ++x) {
            if (std::hypot(x - centre, y - centre) <= side / 2.0)
                offsets.push_back(y * stride + x);
        }
    }
    return offsets;
}

} // namespace

AxisMap AxisMap::through(double low, double lowPixel, double high, double highPixel, bool log) {
    const AxisMap unit{1, 0, log};
    const double scale = (highPixel - lowPixel) / (unit(high) - unit(low));
    return {scale, lowPixel - scale * unit(low), log};
}

QImage rasteriseDots(const std::vector<DotSeries>& dots, AxisMap toX, AxisMap toY, QSize size,
                     double density) {
    QImage image(size * density, QImage::Format_ARGB32_Premultiplied);
    if (image.isNull())
        return image;
    image.fill(Qt::transparent);
    std::size_t total = 0;
    for (const DotSeries& entry : dots)
        total += entry.series->x.size();
    const int side = std::max(1, qRound((total < 20000 ? 3 : total < 200000 ? 2 : 1) * density));
    const int width = image.width();
    const std::vector<int> offsets = dotOffsets(side, width);
    const double right = width - side;
    const double bottom = image.height() - side;
    const double shift = (side - 1) / 2.0;
    auto* pixels = reinterpret_cast<QRgb*>(image.bits());

    // The series take turns, so that the last one does not bury the others.
    constexpr std::size_t turns = 16;
    for (std::size_t turn = 0; turn < turns; ++turn) {
        for (const auto& [series, colour] : dots) {
            const QRgb ink = qPremultiply(qRgba(colour.red(), colour.green(), colour.blue(), 130));
            const std::size_t count = series->x.size();
            const double* xs = series->x.data();
            const double* ys = series->y.data();
            const std::size_t end = count * (turn + 1) / turns;
            for (std::size_t i = count * turn / turns; i < end; ++i) {
                const double x = toX(xs[i]) * density - shift;
                const double y = toY(ys[i]) * density - shift;
                if (!(x >= 0 && x <= right && y >= 0 && y <= bottom))
                    continue;
                QRgb* corner = pixels + static_cast<int>(y) * width + static_cast<int>(x);
                for (const int offset : offsets)
                    corner[offset] = over(ink, corner[offset]);
            }
        }
    }
    return image;
}

} // namespace understudy
