#include "core/methods/evolution/story.h"

#include "core/base/packing.h"
#include "core/numeric/linalg.h"

#include <QCborMap>

#include <algorithm>
#include <limits>

namespace understudy::evolution {
namespace {

// The palette's first colour is left for the real records.
constexpr int survivorColour = 1;
constexpr int candidateColour = 2;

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

Plane planeOf(const RecordSpace& space, const Domain& domain, Rows<const float> codes) {
    constexpr std::size_t enough = 128;
    const std::optional<Plane> own = space.ownPlane(domain);
    return own ? *own
               : Plane::ofPrincipalAxes(
                     Matrix::copyOf(codes.slice(0, std::min(codes.rows(), enough))));
}

Plane loadPlane(const RecordSpace& space, const Domain& domain, const QCborValue& directions) {
    Plane plane = space.ownPlane(domain).value_or(Plane());
    plane.directions = unpackMatrix(directions, space.width());
    requireSound(plane.directions.rows() == 2);
    return plane;
}

Chart populationChart(const Plane& plane, const Matrix& candidates, const Matrix& survivors) {
    Chart chart{.xTitle = plane.axes[0].title, .yTitle = plane.axes[1].title};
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
                unpackMatrix(state["genomes"], genes),
                unpack<int>(state["classes"])};
    requireSound(std::isfinite(round.noise + round.threshold) &&
                 round.classes.size() == round.genomes.rows());
    for (const int group : round.classes)
        requireSound(static_cast<std::size_t>(group) < classCount);
    return round;
}

Slide Round::slide(const Plane& plane) const {
    Slide slide{.charts = {populationChart(plane, candidatePoints, survivorPoints)}};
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
