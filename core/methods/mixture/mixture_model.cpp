#include "core/methods/mixture/mixture_model.h"

#include "core/base/packing.h"
#include "core/base/parallel.h"
#include "core/encoders/encoder.h"

#include <QCborArray>
#include <QCborMap>

#include <algorithm>

namespace understudy::mixture {
namespace {

/// Version 1 has no details.
constexpr int stateVersion = 2;

std::unique_ptr<FittedSpace> loadSpace(const Domain& domain, const QCborMap& state) {
    if (domain.kind == DataKind::Table)
        return loadTableSpace(domain, state);
    return domain.kind == DataKind::Images ? loadImageSpace(domain, state)
                                           : loadVectorSpace(domain, state);
}

std::vector<float> unpackRow(const QCborValue& value, std::size_t cols) {
    const Matrix row = unpackMatrix(value, cols);
    requireSound(row.rows() == 1);
    return {row.values().begin(), row.values().end()};
}

Gaussians loadGaussians(const QCborArray& stored, const Subspace& subspace, qsizetype classes,
                        bool hasDetails) {
    const std::size_t dimension = subspace.dimension();
    Gaussians gaussians;
    for (const auto& value : stored) {
        const QCborMap one = value.toMap();
        const qint64 group = one["class"].toInteger(-1);
        const int previous = gaussians.empty() ? -1 : gaussians.back().group;
        requireSound(group >= 0 && (group == previous || group == previous + 1));
        Gaussian& gaussian = gaussians.emplace_back(Gaussian{
            static_cast<int>(group), one["weight"].toDouble(), unpackRow(one["mean"], dimension),
            CovarianceRoot::fromStored(unpackMatrix(one["factor"], dimension)),
            unpackMatrix(one["survivors"], dimension)});
        requireSound(gaussian.weight > 0 && gaussian.weight <= 1.001);
        if (hasDetails && !unpack<float>(one["detail"]).empty())
            gaussian.detail = unpackRow(one["detail"], subspace.centre.size());
    }
    requireSound(!gaussians.empty() && gaussians.back().group + 1 == classes);
    return gaussians;
}

} // namespace

MixtureModel::MixtureModel(Domain domain, std::unique_ptr<FittedSpace> space, Subspace subspace,
                           Gaussians gaussians, Plane plane)
    : Model(std::move(domain)),
      m_space(std::move(space)),
      m_subspace(std::move(subspace)),
      m_gaussians(std::move(gaussians)),
      m_plane(std::move(plane)) {}

std::unique_ptr<Model> MixtureModel::load(const Domain& domain, const QCborMap& state) {
    if (state["version"].toInteger() > stateVersion)
        throw badInput(phrase("This mixture was saved by a newer version of Understudy."),
                       phrase("Update the program to open it."));
    requireSound(state["version"].toInteger() >= 1);
    std::unique_ptr<FittedSpace> space = loadSpace(domain, state["space"].toMap());
    const std::size_t width = space->width();
    Subspace subspace{unpackRow(state["centre"], width), unpackMatrix(state["axes"], width),
                      unpackMatrix(state["remainder"], width)};
    Gaussians gaussians =
        loadGaussians(state["clusters"].toArray(), subspace, classNames(domain).size(),
                      state["version"].toInteger() >= 2);
    Plane plane = planeOf(gaussians, *space, subspace);
    plane.directions = unpackMatrix(state["plane"], subspace.dimension());
    requireSound(plane.directions.rows() == 2);
    return std::make_unique<MixtureModel>(domain, std::move(space), std::move(subspace),
                                          std::move(gaussians), std::move(plane));
}

QCborMap MixtureModel::save() const {
    QCborArray clusters;
    for (const Gaussian& gaussian : m_gaussians)
        clusters << QCborMap{{"class", gaussian.group},
                             {"weight", gaussian.weight},
                             {"mean", pack<float>(gaussian.mean)},
                             {"factor", pack<float>(gaussian.root.stored())},
                             {"survivors", pack<float>(gaussian.survivors.values())},
                             {"detail", pack<float>(gaussian.detail)}};
    return {{"version", stateVersion},
            {"space", m_space->save()},
            {"centre", pack<float>(m_subspace.centre)},
            {"axes", pack<float>(m_subspace.axes.values())},
            {"remainder", pack<float>(m_subspace.remainder.values())},
            {"clusters", clusters},
            {"plane", pack<float>(m_plane.directions.values())}};
}

std::vector<double> MixtureModel::weightsFor(const Selection& selection) const {
    const std::optional<std::size_t> label = classColumn(domain());
    const auto fits = [&](int group, const Condition& condition) {
        if (condition.column != label)
            return true;
        return std::isnan(condition.cell) ? group == domain().columns[*label].values.size()
                                          : group == condition.cell;
    };
    std::vector<double> weights;
    for (const Gaussian& gaussian : m_gaussians) {
        const auto id = static_cast<int>(weights.size());
        const bool wanted = selection.cluster.value_or(id) == id &&
                            selection.label.value_or(gaussian.group) == gaussian.group &&
                            std::ranges::all_of(selection.conditions, [&](const Condition& c) {
                                return fits(gaussian.group, c);
                            });
        weights.push_back(wanted ? gaussian.weight : 0);
    }
    if (std::ranges::max(weights) <= 0)
        throw badInput(phrase("The model has no cluster that fits this selection."),
                       phrase("Choose another class or cluster."));
    return weights;
}

Records MixtureModel::sampleWith(const Progress& progress, std::size_t count,
                                 const Selection& selection, Random& random) const {
    struct Batch {
        int cluster;
        std::span<const std::size_t> places;
        Random random;
    };
    const std::vector<std::size_t> counts = random.apportion(weightsFor(selection), count);
    const std::vector<std::size_t> order = random.permutation(count);
    std::span<const std::size_t> unused = order;
    const std::size_t drawsInBatch = decodesSlowly() ? 1 : 256;
    std::vector<Batch> batches;
    for (std::size_t c = 0; c < counts.size(); ++c) {
        for (std::size_t done = 0; done < counts[c]; done += drawsInBatch) {
            const std::size_t size = std::min(drawsInBatch, counts[c] - done);
            batches.push_back({static_cast<int>(c), unused.first(size), random.fork()});
            unused = unused.subspan(size);
        }
    }

    Records records;
    records.size = count;
    records.clusters.resize(count);
    records.labels.resize(domain().kind == DataKind::Table || domain().classes.empty() ? 0 : count);
    m_space->allocate(records);
    const Progress shown = decodesSlowly() ? progress : Progress();
    reportedRuns(batches.size(), 1, phrase("Decoding images"), shown, [&](std::size_t index, auto) {
        Batch& batch = batches[index];
        const Gaussian& gaussian = m_gaussians[batch.cluster];
        m_space->decode(sampleCodes(gaussian, m_subspace, batch.places.size(), batch.random),
                        gaussian.group, batch.places, batch.random, records);
        for (const std::size_t place : batch.places) {
            records.clusters[place] = batch.cluster;
            if (!records.labels.empty())
                records.labels[place] = gaussian.group;
        }
    });
    return records;
}

bool MixtureModel::decodesSlowly() const {
    return m_space->codec() != nullptr && m_space->codec()->isSlow();
}

std::vector<View> MixtureModel::views() const {
    return {clusterMap(m_gaussians, m_plane, classNames(domain()))};
}

Matrix MixtureModel::project(const Records& records) const {
    const Matrix codes = m_space->encode(records);
    return codes.empty() ? Matrix(0, 2) : m_plane.project(m_subspace.project(codes));
}

} // namespace understudy::mixture
