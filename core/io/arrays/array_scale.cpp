#include "core/io/arrays/array_scale.h"

#include "core/base/error.h"
#include "core/base/parallel.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace understudy {
namespace {

/// Unit ranges, standardised values, 4 to 16 bits, and Hounsfield units; the narrowest first.
constexpr std::array<SampleRange, 12> usualRanges{{{0, 1},
                                                   {-1, 1},
                                                   {-3, 3},
                                                   {0, 16},
                                                   {0, 255},
                                                   {-128, 127},
                                                   {0, 1023},
                                                   {0, 4095},
                                                   {-1024, 3071},
                                                   {0, 16383},
                                                   {0, 65535},
                                                   {-32768, 32767}}};
/// A range is taken when it holds the first share of the images, and passed over below the second.
constexpr double clearShare = 0.98;
constexpr double doubtfulShare = 0.9;

} // namespace

SampleRange commonRange(const Array& array, const QString& path) {
    const bool areReal = array.type == Array::Type::Real || array.type == Array::Type::Bool;
    std::vector<SampleRange> extremes(array.rows());
    parallelRuns(array.rows(), 256, [&](std::size_t begin, std::size_t end, int) {
        std::vector<float> samples(array.rowItems());
        for (std::size_t row = begin; row < end; ++row) {
            array.numbers(row * samples.size(), samples);
            extremes[row] = extremesOf(samples);
        }
    });
    double widest = 0;
    for (const SampleRange& own : extremes)
        widest = std::max(widest, own.high - own.low);
    for (const SampleRange& range : usualRanges) {
        // Resampling overshoots a little, which must not change the scale.
        const double slack = areReal ? 0.05 * range.high : 0;
        const double share = static_cast<double>(std::ranges::count_if(
                                 extremes,
                                 [&](auto own) {
                                     const double dip = 0.05 * std::min(own.high, range.high);
                                     return own.low >= range.low - (range.high > 1 ? dip : slack) &&
                                            own.high <= range.high + slack;
                                 })) /
                             static_cast<double>(extremes.size());
        // Images that use a sliver of it would come out flat.
        if (share >= clearShare && (range.high == 1 || 8 * widest > range.high - range.low))
            return range;
        if (share > doubtfulShare)
            break;
    }
    throw badInput(phrase("The pixels in %1 lie in no one usual range, so it is unclear which "
                          "values are black and white.",
                          path),
                   phrase("Clip and scale them to 0 to 1, or save them as bytes."));
}

} // namespace understudy
