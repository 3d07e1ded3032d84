#include "core/analyses/moments.h"

#include "core/base/packing.h"

#include <QCborArray>
#include <QCborMap>

namespace understudy::analyses {

std::size_t Moments::width() const {
    std::size_t width = weights ? 1 + 2 * weights->features() : 0;
    for (const Analysis& analysis : analyses)
        width += analysis.width();
    return width;
}

Matrix Moments::sumsOf(const Records& records, std::span<const std::size_t> starts) const {
    Matrix sums(starts.size() - 1, width());
    std::size_t first = 0;
    // Calls add(row, sums) for each of a unit's rows, and stores its sums from `first` on.
    const auto addUp = [&](const Matrix& rows, std::size_t count, const auto& add) {
        std::vector<double> own;
        for (std::size_t unit = 0; unit < sums.rows(); ++unit) {
            own.assign(count, 0);
            for (std::size_t i = starts[unit]; i < starts[unit + 1]; ++i)
                add(rows.row(i), std::span(own));
            std::ranges::transform(own, &sums(unit, first), [](double sum) {
                return std::isnan(sum) ? 0 : static_cast<float>(std::clamp(sum, -1e15, 1e15));
            });
        }
        first += count;
    };
    for (const Analysis& analysis : analyses) {
        Matrix rows(records.size, analysis.design.width());
        analysis.design.encode(records, rows);
        addUp(rows, analysis.width(), [&](std::span<const float> row, std::span<double> out) {
            analysis.design.likelihood().addScore(row, analysis.theta, out);
            out[analysis.scores()] += row[WeightSlot] > 0 ? 1 : 0;
            for (std::size_t j = PredictorSlots; j < row.size(); ++j)
                out[analysis.scores() + 1 + j - PredictorSlots] += row[j];
        });
    }
    if (!weights)
        return sums;
    Matrix rows(records.size, weights->inputs().size());
    weights->encode(records, rows);
    const std::size_t features = weights->features();
    addUp(rows, 1 + 2 * features, [&](std::span<const float> row, std::span<double> out) {
        const double weight = weights->weightOf(row);
        out[0] += weight;
        for (std::size_t j = 0; j < features; ++j) {
            const double feature = weights->featureOf(row, j);
            out[1 + j] += weight * feature;
            out[1 + features + j] += feature;
        }
    });
    return sums;
}

QCborMap Moments::save() const {
    QCborArray stored;
    for (const Analysis& analysis : analyses)
        stored << QCborMap{{"design", analysis.design.save()},
                           {"parameters", pack<double>(analysis.theta)}};
    return {{"analyses", stored}, {"weights", weights ? weights->save() : QCborValue()}};
}

Moments Moments::load(const Domain& domain, const QCborMap& stored) {
    Moments moments;
    for (const QCborValue one : stored.value("analyses").toArray()) {
        Design design(domain, one["design"].toMap());
        std::vector<double> theta = unpack<double>(one["parameters"]);
        requireSound(theta.size() == design.likelihood().size());
        moments.analyses.push_back({std::move(design), std::move(theta)});
    }
    if (stored.value("weights").isMap())
        moments.weights.emplace(domain, stored.value("weights").toMap());
    return moments;
}

} // namespace understudy::analyses
