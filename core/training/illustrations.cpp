#include "core/training/illustrations.h"

#include "core/base/error.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace understudy {
namespace {

constexpr double startX = -4;
constexpr double startY = 1.5;

/// C⁻¹, whose column j is the noise that Z's row j causes.
MatrixD inverseOf(const MatrixD& mixing, std::size_t steps) {
    MatrixD inverse(steps, steps);
    for (std::size_t t = 0; t < steps; ++t)
        inverse(t, t) = 1;
    correlateNoise(mixing, inverse);
    return inverse;
}

Series contours(const Bowl& bowl) {
    constexpr int levels = 4;
    constexpr int points = 72;
    const double top = bowl.flat * startX * startX + bowl.steep * startY * startY;
    Series series{.name = phrase("Equal loss"), .style = Series::Style::DashedLine, .colour = 7};
    for (int level = 1; level <= levels; ++level) {
        for (int i = 0; i <= points; ++i) {
            const double angle = 2 * std::numbers::pi * i / points;
            series.x.push_back(std::sqrt(top / bowl.flat) * level / levels * std::cos(angle));
            series.y.push_back(std::sqrt(top / bowl.steep) * level / levels * std::sin(angle));
        }
        // A gap parts it from the next.
        series.x.push_back(series.x.back());
        series.y.push_back(std::numeric_limits<double>::quiet_NaN());
    }
    return series;
}

Series path(const Bowl& bowl, Series series, const MatrixD& noise) {
    series.x = {startX};
    series.y = {startY};
    for (std::size_t t = 0; t < bowl.steps; ++t) {
        series.x.push_back(series.x[t] -
                           bowl.learningRate * (bowl.flat * series.x[t] + noise(t, 0)));
        series.y.push_back(series.y[t] -
                           bowl.learningRate * (bowl.steep * series.y[t] + noise(t, 1)));
    }
    return series;
}

/// Follows the displacement that each row of Z causes along each axis.
Series expectedExcess(const Bowl& bowl, Series series, const MatrixD& mixing) {
    const MatrixD inverse = inverseOf(mixing, bowl.steps);
    series.y.resize(bowl.steps);
    for (const double curvature : {bowl.flat, bowl.steep}) {
        std::vector<double> moved(bowl.steps);
        for (std::size_t t = 0; t < bowl.steps; ++t) {
            for (std::size_t j = 0; j <= t; ++j) {
                moved[j] -= bowl.learningRate * (curvature * moved[j] + bowl.noise * inverse(t, j));
                series.y[t] += curvature * moved[j] * moved[j] / 2;
            }
        }
    }
    for (std::size_t t = 1; t <= bowl.steps; ++t)
        series.x.push_back(static_cast<double>(t));
    return series;
}

} // namespace

Series spectrumSeries(const QString& name, const Spectrum& spectrum) {
    Series series{.name = name};
    double rank = 0;
    for (std::size_t i = 0; i < spectrum.values.size(); ++i) {
        // The middle of the ranks that the value stands for.
        const double middle = std::max(1.0, rank + (spectrum.counts[i] + 1) / 2);
        rank += spectrum.counts[i];
        if (spectrum.values[i] > spectrum.values.front() * 1e-7) {
            series.x.push_back(middle);
            series.y.push_back(spectrum.values[i]);
        }
    }
    return series;
}

Chart spectrumChart(const SpectrumEstimate& estimate) {
    Chart chart{.title = phrase("Curvature on the public data"),
                .xTitle = phrase("Rank"),
                .yTitle = phrase("Eigenvalue of the Hessian"),
                .logX = true,
                .logY = true,
                .series = {spectrumSeries(phrase("Spectrum used"), estimate.spectrum)}};
    Series largest{.name = phrase("Largest distinct values, by Lanczos"),
                   .style = Series::Style::Points,
                   .y = estimate.largest};
    for (std::size_t i = 1; i <= estimate.largest.size(); ++i)
        largest.x.push_back(static_cast<double>(i));
    chart.series.push_back(std::move(largest));
    if (estimate.fit) {
        constexpr int points = 60;
        Series fit{.name = phrase("Tail fit"), .style = Series::Style::DashedLine};
        for (int i = 0; i <= points; ++i) {
            fit.x.push_back(std::pow(estimate.fit->rank, static_cast<double>(i) / points));
            fit.y.push_back(estimate.fit->at(fit.x.back()));
        }
        chart.series.push_back(std::move(fit));
    }
    return chart;
}

HeatMap mixingMap(const MatrixD& mixing, std::size_t steps, bool inverse, std::size_t most) {
    const std::size_t shown = std::min(steps, most);
    const std::size_t first = steps - shown;
    // The last corner of a triangular matrix's inverse is the inverse of its last corner.
    const MatrixD corner = mixing.empty() ? MatrixD(shown, 1, 1.0)
                                          : MatrixD::copyOf(mixing.view().slice(first, steps));
    const MatrixD inverted = inverse ? inverseOf(corner, shown) : MatrixD();
    HeatMap map{.title = inverse ? phrase("How each step mixes the noise (C⁻¹)")
                                 : phrase("The mixing matrix (C)"),
                .xTitle = inverse ? phrase("Noise drawn at step") : phrase("Gradient of step"),
                .yTitle = phrase("Step"),
                .valueTitle = phrase("Weight")};
    for (std::size_t t = 0; t < shown; ++t) {
        map.rows << QString::number(first + t + 1);
        for (std::size_t s = 0; s < shown; ++s) {
            const bool filled = s <= t && (inverse || t - s < corner.cols());
            map.values.push_back(!filled   ? std::numeric_limits<double>::quiet_NaN()
                                 : inverse ? inverted(t, s)
                                           : corner(t, t - s));
        }
    }
    map.columns = map.rows;
    return map;
}

BowlPaths bowlPaths(const Bowl& bowl) {
    if (!(bowl.flat > 0 && bowl.steep > 0 && bowl.learningRate > 0 &&
          bowl.learningRate * std::max(bowl.flat, bowl.steep) < 2))
        throw badInput(phrase("Descent does not settle in this bowl."),
                       phrase("Give positive curvatures, and a learning rate below 2 over each."));
    expect(bowl.steps >= 1 && bowl.steps <= 200 && bowl.bands >= 1, "a short path");
    const MatrixD none(bowl.steps, 2);
    BowlPaths result{
        {.title = phrase("Three noises over a bowl"),
         .xTitle = phrase("Flat direction"),
         .yTitle = phrase("Steep direction"),
         .series = {contours(bowl), path(bowl, {.name = phrase("No noise"), .colour = 3}, none)}},
        {.title = phrase("Loss added by the noise"),
         .xTitle = phrase("Step"),
         .yTitle = phrase("Expected excess loss")}};
    MatrixD drawn = none;
    Random random(bowl.seed);
    for (double& value : drawn.values())
        value = bowl.noise * random.normal();
    for (const NoiseKind kind : {NoiseKind::Independent, NoiseKind::Banded, NoiseKind::Curvature}) {
        MixingProblem problem{
            .steps = bowl.steps,
            .bands = kind == NoiseKind::Independent ? 1 : std::min(bowl.bands, bowl.steps),
            .learningRate = bowl.learningRate,
            .regularisation = bowl.regularisation};
        if (kind == NoiseKind::Curvature)
            problem.spectrum = {{bowl.steep, bowl.flat}, {1, 1}};
        const MatrixD mixing = solveMixing(problem);
        MatrixD noise = drawn;
        correlateNoise(mixing, noise);
        Series look{.name = noiseNames()[static_cast<int>(kind)], .colour = static_cast<int>(kind)};
        result.excess.series.push_back(expectedExcess(bowl, look, mixing));
        result.finalExcess.push_back(result.excess.series.back().y.back());
        look.style = Series::Style::LineWithPoints;
        result.paths.series.push_back(path(bowl, look, noise));
    }
    return result;
}

} // namespace understudy
