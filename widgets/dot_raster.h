#pragma once

#include "core/base/chart.h"

#include <QImage>

#include <cmath>

namespace understudy {

/// Takes a coordinate on one axis to a pixel.
struct AxisMap {
    double scale = 1;
    double offset = 0;
    bool logarithmic = false;

    /// The map that takes `low` to `lowPixel` and `high` to `highPixel`.
    static AxisMap through(double low, double lowPixel, double high, double highPixel, bool log);
    /// Not finite for a value that the axis cannot show.
    double operator()(double value) const {
        return offset + scale * (logarithmic ? std::log(value) : value);
    }
};

struct DotSeries {
    const Series* series = nullptr;
    QColor colour;
};

/// Draws points as translucent dots straight into pixels, which is far faster than
/// painting each. Dots shrink as they get more numerous; `density` is device pixels for each pixel.
QImage rasteriseDots(const std::vector<DotSeries>& dots, AxisMap toX, AxisMap toY, QSize size,
                     double density);

} // namespace understudy
