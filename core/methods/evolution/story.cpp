#include "core/methods/evolution/story.h"

#include "core/base/packing.h"
#include "core/features/space.h"
#include "core/numeric/linalg.h"

#include <QCborMap>

#include <algorithm>
#include <limits>

namespace understudy::evolution {
namespace {

// The palette's first colour is left for the real records.
constexpr int survivorColour = 1;
constexpr int candidateColour = 2;

/// From the Gram matrix of a few codes, which costs little however wide they are.
Matrix widestDirections(Rows<const float> codes) {
    const std::size_t count = std::min<std::size_t>(codes.rows(), 128);
    MatrixD centred(count, codes.cols());
    for (std::size_t j = 0; j < codes.cols(); ++j) {
        double mean = 0;
        for (std::size_t i = 0; i < count; ++i)
            mean += codes(i, j) / static_cast<double>(count);
        for (std::size_t i = 0; i < count; ++i)
            centred(i, j) = codes(i, j) - mean;
    }
    const Eigensystem gram =
        symmetricEigen(product(centred, centred, Transpose::No, Transpose::Yes));
    Matrix directions(2, codes.cols());
    for (std::size_t axis = 0; axis < std::min<std::size_t>(2, count); ++axis) {
        if (!(gram.values[axis] > 1e-12 * gram.values[0] + 1e-30))
            break;
        const MatrixD sum = product(gram.vectors.view().slice(axis, axis + 1), centred);
        // An eigenvector's sign is arbitrary, and similar runs should not be mirrored.
        const double largest = std::ranges::max(sum.values(), {}, [](double v) { return v * v; });
        for (std::size_t j = 0; j < codes.cols(); ++j)
            directions(axis, j) = static_cast<float>(
                sum(0, j) / std::copysign(std::sqrt(gram.values[axis]), largest));
    }
    return directions;
}

Series dots(const QString& name, const Matrix& points, int colour) {
    Series series{.name = name, .style = Series::Style::Points, .colour = colour};
    for (std::size_t i = 0; i < points.rows(); ++i) {
        series.x.push_back(points(i, 0));
        series.y.push_back(points(i, 1));
    }
    return series;
}

Chart votesChart(const Round& round) {
    Series counts{.name = phrase("Noisy votes"),
                  .y = {round.votes.begin(), round.votes.end()},
                  .colour = survivorColour};
    const auto last = static_cast<double>(round.candidates);
    for (std::size_t i = 0; i < round.votes.size(); ++i)
        counts.x.push_back(1 + (last - 1) * i / std::max(1.0, round.votes.size() - 1.0));
    const Series band{.name = phrase("Noise alone (95%)"),
                      .x = {1, last},
                      .y = {0, 0},
                      .low = std::vector(2, -1.96 * round.noise),
                      .high = std::vector(2, 1.96 * round.noise),
                      .colour = candidateColour};
    Chart chart{.xTitle = phrase("Candidate, by rank"),
                .yTitle = phrase("Noisy votes"),
                .series = {band, counts}};
    if (round.threshold > 0)
        chart.series.push_back({.name = phrase("Threshold"),
                                .style = Series::Style::DashedLine,
                                .x = {1, last},
                                .y = {round.threshold, round.threshold},
                                .colour = candidateColour + 1});
    return chart;
}

Matrix unpackPoints(const QCborValue& value) {
    std::vector<float> values = unpack<float>(value);
    requireSound(values.size() % 2 == 0);
    return Matrix::adopt(std::move(values), 2);
}

} // namespace

Plane::Plane(const VoteSpace& space, const Domain& domain)
    : m_axes{{{phrase("Direction of most variation")}, {phrase("Second direction")}}} {
    if (const auto own = space.ownAxes(domain)) {
        m_axes = *own;
        m_directions = Matrix::adopt({1, 0, 0, 1}, 2);
    }
}

Plane::Plane(const VoteSpace& space, const Domain& domain, Rows<const float> codes)
    : Plane(space, domain) {
    if (m_directions.empty())
        m_directions = widestDirections(codes);
}

Plane::Plane(const VoteSpace& space, const Domain& domain, const QCborValue& state)
    : Plane(space, domain) {
    m_directions = mixture::unpackMatrix(state, space.width());
    requireSound(m_directions.rows() == 2);
}

QCborValue Plane::save() const {
    return pack<float>(m_directions.values());
}

Matrix Plane::project(Rows<const float> codes) const {
    constexpr double largest = std::numeric_limits<float>::max();
    if (codes.rows() == 0)
        return {0, 2};
    Matrix places = product(codes, m_directions, Transpose::No, Transpose::Yes);
    for (std::size_t i = 0; i < places.rows(); ++i) {
        for (std::size_t j = 0; j < 2; ++j) {
            const double place = m_axes[j].offset + m_axes[j].scale * places(i, j);
            places(i, j) =
                std::isnan(place) ? 0 : static_cast<float>(std::clamp(place, -largest, largest));
        }
    }
    return places;
}

Chart Plane::chart(const Matrix& candidates, const Matrix& survivors) const {
    Chart chart{.xTitle = m_axes[0].title, .yTitle = m_axes[1].title};
    chart.series.push_back(dots(phrase("Candidates"), candidates, candidateColour));
    if (!survivors.empty())
        chart.series.push_back(dots(phrase("Survivors"), survivors, survivorColour));
    return chart;
}

QCborMap Round::save() const {
    return {{"number", number},
            {"candidates", static_cast<qint64>(candidates)},
            {"survivors", static_cast<qint64>(survivors)},
            {"noise", noise},
            {"threshold", threshold},
            {"votes", pack<float>(votes)},
            {"candidate_points", pack<float>(candidatePoints.values())},
            {"survivor_points", pack<float>(survivorPoints.values())},
            {"genomes", pack<float>(genomes.values())},
            {"classes", pack<int>(classes)}};
}

Round Round::load(const QCborMap& state, std::size_t genes, std::size_t classCount) {
    const auto count = [&](const QString& key) {
        const qint64 value = state[key].toInteger(-1);
        requireSound(value >= 0 && value <= std::numeric_limits<int>::max());
        return static_cast<std::size_t>(value);
    };
    Round round{static_cast<int>(count("number")),
                count("candidates"),
                count("survivors"),
                state["noise"].toDouble(),
                state["threshold"].toDouble(),
                unpack<float>(state["votes"]),
                unpackPoints(state["candidate_points"]),
                unpackPoints(state["survivor_points"]),
                mixture::unpackMatrix(state["genomes"], genes),
                unpack<int>(state["classes"])};
    requireSound(std::isfinite(round.noise + round.threshold) &&
                 round.classes.size() == round.genomes.rows());
    for (const int group : round.classes)
        requireSound(static_cast<std::size_t>(group) < classCount);
    return round;
}

Slide Round::slide(const Plane& plane) const {
    Slide slide{.charts = {plane.chart(candidatePoints, survivorPoints)}};
    if (number == 0) {
        slide.caption = phrase("The start: %1 candidates, before any vote.", candidates);
        return slide;
    }
    slide.caption = phrase("Round %1: each record voted for the nearest of %2 candidates, and each "
                           "count got noise of about ±%3. %4 candidates survive.",
                           number, candidates, noise < 1 ? noise : std::round(noise), survivors);
    slide.charts.push_back(votesChart(*this));
    return slide;
}

} // namespace understudy::evolution
