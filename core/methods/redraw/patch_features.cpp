#include "core/methods/redraw/patch_features.h"

#include "core/base/dispatch.h"
#include "core/base/packing.h"
#include "core/numeric/covariance.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy::redraw {
namespace {

constexpr std::size_t filterCount = 32;
/// So many filters also give their mean response, with its sign.
constexpr std::size_t signedCount = 4;
constexpr std::size_t cellWidth = filterCount + signedCount;
constexpr std::size_t kernelSide = 5;
constexpr std::size_t cellSide = 4;
constexpr int longestFilteredSide = 40;
constexpr float perCellPosition = 1.0F / (cellSide * cellSide);
constexpr float signedWeight = 0.2F;
/// Strong edges excite all filters at once. So much of a cell's mean strength is taken away.
constexpr float commonShare = 0.7F;
/// Keeps the slope of a strength's square root finite.
constexpr float strengthFloor = 0.02F;

UNDERSTUDY_VECTORISED void addMagnitudes(const float* __restrict responses,
                                         float* __restrict sums) {
    for (std::size_t f = 0; f < filterCount; ++f)
        sums[f] += std::abs(responses[f]);
}

UNDERSTUDY_VECTORISED void takeSigned(const float* __restrict slopes, float* __restrict responses) {
    for (std::size_t f = 0; f < filterCount; ++f)
        responses[f] = responses[f] < 0 ? -slopes[f] : slopes[f];
}

} // namespace

PatchFeatures::PatchFeatures(ImageShape shape, Matrix filters)
    : m_shape(shape),
      m_reduction((std::max(shape.height, shape.width) - 1) / longestFilteredSide + 1),
      m_filters(std::move(filters)),
      m_forward(m_filters),
      m_backward(transposed(m_filters)) {
    requireSound(m_filters.rows() == filterCount && m_filters.cols() == filterWidth(shape));
    const std::size_t height = (shape.height - 1) / m_reduction + 1;
    const std::size_t width = (shape.width - 1) / m_reduction + 1;
    const Volume padded{height + kernelSide - 1, width + kernelSide - 1,
                        static_cast<std::size_t>(shape.channels)};
    m_layer = Network(padded, {{filterCount, kernelSide}}, {}, {}).layers().front();
    for (std::size_t position = 0; position < m_layer.positions; ++position)
        m_cellOf.push_back(position / width / cellSide * ((width - 1) / cellSide + 1) +
                           position % width / cellSide);
}

std::size_t PatchFeatures::filterWidth(ImageShape shape) {
    return kernelSide * kernelSide * shape.channels;
}

std::size_t PatchFeatures::width() const {
    return cellCount() * cellWidth;
}

std::vector<float> PatchFeatures::centred(std::span<const std::uint8_t> image) {
    std::vector<float> values(image.size());
    std::ranges::transform(image, values.begin(), [](float pixel) { return pixel / 127.5F - 1; });
    return values;
}

Matrix PatchFeatures::chooseFilters(ImageShape shape, Rows<const std::uint8_t> images,
                                    Random& random) {
    constexpr std::size_t patchCount = 8192;
    constexpr std::size_t fromEachImage = 32;
    const std::size_t width = filterWidth(shape);
    const PatchFeatures blank(shape, Matrix(filterCount, width));
    Matrix patches;
    for (Trace trace; patches.rows() < patchCount;) {
        blank.cutPatches(centred(images.row(random.below(images.rows()))), trace);
        for (std::size_t i = 0; i < fromEachImage; ++i)
            patches.append(trace.patches.row(random.below(trace.patches.rows())));
    }
    Covariance moment(Covariance::Form::Full, std::vector<double>(width));
    moment.addGram(patches, 1.0 / patchCount);
    const CovarianceRoot whitening = CovarianceRoot::stretching(
        moment, [](double value) { return std::pow(std::max(0.0, value) + 0.01, -0.25); });

    // Flat patches would all give one filter, so a patch is drawn in proportion to its contrast.
    Matrix shapes = whitening.apply(patches);
    std::vector<double> contrasts;
    for (std::size_t i = 0; i < patchCount; ++i) {
        const std::span<float> row = shapes.row(i);
        const float mean = std::reduce(row.begin(), row.end()) / static_cast<float>(width);
        const double flat = static_cast<double>(width) * mean * mean;
        contrasts.push_back(std::sqrt(std::max(0.0, dot(row, row) - flat)));
        for (float& value : row)
            value += static_cast<float>(0.02 * random.normal()) - 0.8F * mean;
    }
    std::vector<std::size_t> chosen(filterCount);
    std::ranges::generate(chosen, [&] { return random.pick(contrasts); });
    Matrix filters = whitening.apply(shapes.select(chosen));

    const CovarianceRoot usual(moment, 1e-3);
    for (std::size_t f = 0; f < filterCount; ++f) {
        const double response = std::sqrt(usual.covariance(filters.row(f), filters.row(f)));
        for (float& weight : filters.row(f))
            weight /= static_cast<float>(response);
    }
    return filters;
}

template <class Visit>
void PatchFeatures::forEachValue(const Visit& visit) const {
    const Volume& padded = m_layer.from;
    std::size_t value = 0;
    for (int y = 0; y < m_shape.height; ++y) {
        std::size_t at =
            ((y / m_reduction + kernelSide / 2) * padded.width + kernelSide / 2) * padded.channels;
        for (int x = 0; x < m_shape.width; at += padded.channels) {
            for (const int end = std::min(m_shape.width, x + m_reduction); x < end; ++x) {
                for (std::size_t channel = 0; channel < padded.channels; ++channel)
                    visit(value++, at + channel);
            }
        }
    }
}

void PatchFeatures::cutPatches(std::span<const float> image, Trace& trace) const {
    if (trace.patches.empty())
        trace = {Matrix(1, m_layer.from.values()), Matrix(m_layer.positions, m_layer.inputs),
                 Matrix(m_layer.positions, filterCount), Matrix(cellCount(), filterCount)};
    const std::span<float> picture = trace.picture.values();
    std::ranges::fill(picture, 0.0F);
    const float share = 1 / static_cast<float>(m_reduction * m_reduction);
    forEachValue([&](std::size_t value, std::size_t at) { picture[at] += share * image[value]; });
    m_layer.gather(trace.picture, {trace.patches.data(), 1, trace.patches.values().size()});
}

void PatchFeatures::measure(std::span<const float> image, Trace& trace,
                            std::span<float> features) const {
    cutPatches(image, trace);
    m_forward.apply(trace.patches, trace.responses);
    std::ranges::fill(features, 0.0F);
    const Rows<float> cells{features.data(), cellCount(), cellWidth};
    for (std::size_t position = 0; position < m_cellOf.size(); ++position) {
        const std::span<float> cell = cells.row(m_cellOf[position]);
        addMagnitudes(&trace.responses(position), cell.data());
        for (std::size_t f = 0; f < signedCount; ++f)
            cell[filterCount + f] += signedWeight * perCellPosition * trace.responses(position, f);
    }
    for (std::size_t c = 0; c < cells.rows(); ++c) {
        const std::span<float> strengths = trace.strengths.row(c);
        for (std::size_t f = 0; f < filterCount; ++f)
            strengths[f] = std::sqrt(perCellPosition * cells(c, f) + strengthFloor);
        const float mean = std::reduce(strengths.begin(), strengths.end()) / filterCount;
        for (std::size_t f = 0; f < filterCount; ++f)
            cells(c, f) = strengths[f] - commonShare * mean;
    }
}

void PatchFeatures::pullBack(Trace& trace, std::span<const float> slopes,
                             std::span<float> imageSlopes) const {
    const Rows<const float> cells{slopes.data(), cellCount(), cellWidth};
    Matrix& byMagnitude = trace.strengths;
    for (std::size_t c = 0; c < cells.rows(); ++c) {
        const float mean = std::reduce(&cells(c), &cells(c) + filterCount) / filterCount;
        for (std::size_t f = 0; f < filterCount; ++f)
            byMagnitude(c, f) =
                (cells(c, f) - commonShare * mean) * perCellPosition / (2 * trace.strengths(c, f));
    }
    for (std::size_t position = 0; position < m_cellOf.size(); ++position) {
        const std::size_t c = m_cellOf[position];
        takeSigned(&byMagnitude(c), &trace.responses(position));
        for (std::size_t f = 0; f < signedCount; ++f)
            trace.responses(position, f) +=
                signedWeight * perCellPosition * cells(c, filterCount + f);
    }
    m_backward.apply(trace.responses, trace.patches);
    m_layer.scatter({trace.patches.data(), 1, trace.patches.values().size()}, trace.picture);
    const float share = 1 / static_cast<float>(m_reduction * m_reduction);
    forEachValue([&](std::size_t value, std::size_t at) {
        imageSlopes[value] = share * trace.picture.values()[at];
    });
}

} // namespace understudy::redraw
