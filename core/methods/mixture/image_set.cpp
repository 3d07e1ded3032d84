#include "core/methods/mixture/image_set.h"

#include "core/base/packing.h"
#include "core/base/parallel.h"
#include "core/encoders/codes.h"
#include "core/numeric/neighbours.h"

#include <QCborMap>

#include <algorithm>
#include <map>
#include <numeric>

namespace understudy::mixture {
namespace {

/// It follows MixtureModel's version, so that a program that knows only those asks for an update.
constexpr int setVersion = 2;

class ImageSetModel final : public Model {
public:
    ImageSetModel(const Domain& domain, ImageSet set, std::unique_ptr<Model> mixture)
        : Model(domain), m_set(std::move(set)), m_mixture(std::move(mixture)) {}

    Records sample(std::size_t count, const Selection& selection, Random& random) const override {
        // In a random order, since evenly spaced draws could fall in step with the stored one.
        std::vector<std::size_t> order = random.permutation(m_set.images.size);
        std::erase_if(order, [&](std::size_t i) {
            return selection.label.value_or(m_set.classOf(i)) != m_set.classOf(i) ||
                   selection.cluster.value_or(m_set.images.clusters[i]) != m_set.images.clusters[i];
        });
        if (order.empty())
            throw badInput(phrase("The model has no image that fits this selection."),
                           phrase("Choose another class or cluster."));
        std::vector<double> weights(order.size());
        std::ranges::transform(order, weights.begin(), [&](auto i) { return m_set.weights[i]; });
        const std::vector<std::size_t> counts = random.apportion(weights, count);
        std::vector<std::size_t> chosen;
        for (std::size_t i = 0; i < counts.size(); ++i)
            chosen.insert(chosen.end(), counts[i], order[i]);
        random.shuffle(chosen);
        return m_set.images.select(chosen);
    }

    std::vector<View> views() const override { return m_mixture->views(); }
    std::optional<std::size_t> distinctRecords() const override { return m_set.images.size; }

    Matrix project(const Records& records) const override {
        const Domain& codes = m_mixture->domain();
        if (codes.kind == DataKind::Images || records.pixels.cols() != codes.shape.values())
            return m_mixture->project(records);
        try {
            return m_mixture->project(
                {.size = records.size, .features = encodeAll(*codecOf(codes), records.pixels)});
        } catch (const Error&) {
            return {0, 2}; // The images can be drawn and seen without their encoder.
        }
    }

    QCborMap save() const override {
        const Domain& codes = m_mixture->domain();
        return {{"version", setVersion},
                {"pixels", pack<std::uint8_t>(m_set.images.pixels.values())},
                {"labels", pack<int>(m_set.images.labels)},
                {"clusters", pack<int>(m_set.images.clusters)},
                {"weights", pack<double>(m_set.weights)},
                {"encoder", codes.encoder},
                {"fingerprint", codes.encoderFingerprint},
                {"width", static_cast<qint64>(codes.dimension)},
                {"mixture", m_mixture->save()}};
    }

private:
    ImageSet m_set;
    std::unique_ptr<Model> m_mixture;
};

ImageSet loadSet(const Domain& domain, const QCborMap& state) {
    ImageSet set{.weights = unpack<double>(state["weights"])};
    Records& images = set.images;
    std::vector<std::uint8_t> pixels = unpack<std::uint8_t>(state["pixels"]);
    images.size = set.weights.size();
    images.labels = unpack<int>(state["labels"]);
    images.clusters = unpack<int>(state["clusters"]);
    const auto isClass = [&](int label) {
        return label >= 0 && label < std::ssize(domain.classes);
    };
    requireSound(domain.kind == DataKind::Images && images.size > 0 &&
                 pixels.size() == images.size * domain.shape.values() &&
                 images.clusters.size() == images.size &&
                 images.labels.size() == (domain.classes.empty() ? 0 : images.size) &&
                 std::ranges::all_of(images.labels, isClass) &&
                 std::ranges::min(images.clusters) >= 0 && std::ranges::min(set.weights) > 0 &&
                 std::ranges::max(set.weights) <= 1e9);
    images.pixels = Grid<std::uint8_t>::adopt(std::move(pixels), domain.shape.values());
    return set;
}

} // namespace

ImageSet ImageSet::draw(const Model& mixture, std::size_t count, Random& random,
                        const Progress& progress) {
    constexpr std::size_t batch = 512;
    ImageSet set;
    while (set.images.size < count) {
        progress.checkpoint();
        const std::size_t size = std::min(batch, count - set.images.size);
        const auto share = [count](std::size_t done) { return static_cast<double>(done) / count; };
        set.images.append(
            mixture.sampleWith(progress.part(share(set.images.size), share(set.images.size + size)),
                               size, {}, random));
    }
    const std::size_t classes = mixture.domain().classes.size();
    const auto members = set.byClass(std::max<std::size_t>(classes, 1));
    for (std::size_t group = 0; group < classes; ++group) {
        if (members[group].empty())
            set.images.append(mixture.sample(1, {.label = static_cast<int>(group)}, random));
    }
    set.weights.assign(set.images.size, 1);
    return set;
}

std::vector<std::vector<std::size_t>> ImageSet::byClass(std::size_t classes) const {
    std::vector<std::vector<std::size_t>> members(classes);
    for (std::size_t i = 0; i < images.size; ++i)
        members[classOf(i)].push_back(i);
    return members;
}

void ImageSet::decodeThrough(const Grid<std::uint8_t>& pool, const Matrix& poolCodes,
                             const Progress& progress) {
    const Neighbours nearest = NeighbourSearch(poolCodes).search(images.features, 1, progress);
    std::map<std::pair<int, int>, std::size_t> places;
    std::vector<std::size_t> draws;
    std::vector<std::size_t> pooled;
    std::vector<double> merged;
    for (std::size_t i = 0; i < images.size; ++i) {
        const auto [place, isNew] =
            places.try_emplace({classOf(i), nearest.indices(i)}, draws.size());
        if (isNew) {
            draws.push_back(i);
            pooled.push_back(nearest.indices(i));
            merged.push_back(0);
        }
        merged[place->second] += weights[i];
    }
    images = images.select(draws);
    images.features = {};
    images.pixels = pool.select(pooled);
    weights = std::move(merged);
}

void ImageSet::keepBest(const std::vector<Score>& scores, double share, std::size_t classes,
                        const Progress& progress) {
    auto members = byClass(classes);
    std::vector<double> values(images.size);
    std::vector<std::size_t> ranks(images.size);
    for (const Score& score : scores) {
        parallelFor(images.size, [&](std::size_t i, int) {
            progress.checkpoint();
            values[i] = score(images.pixels.row(i));
        });
        for (std::vector<std::size_t>& order : members) {
            std::ranges::stable_sort(order, {}, [&](std::size_t i) { return values[i]; });
            for (std::size_t rank = 0; rank < order.size(); ++rank)
                ranks[order[rank]] += rank;
        }
    }
    for (std::vector<std::size_t>& order : members) {
        std::ranges::stable_sort(order, {}, [&](std::size_t i) { return ranks[i]; });
        order.resize(std::lround(std::ceil(share * static_cast<double>(order.size()))));
    }
    keep(std::move(members));
}

void ImageSet::keep(std::vector<std::vector<std::size_t>> chosen) {
    const auto members = byClass(chosen.size());
    const auto weightOf = [&](const std::vector<std::size_t>& some) {
        return std::accumulate(some.begin(), some.end(), 0.0,
                               [&](double sum, std::size_t i) { return sum + weights[i]; });
    };
    std::vector<std::size_t> kept;
    std::vector<double> keptWeights;
    for (std::size_t group = 0; group < chosen.size(); ++group) {
        if (chosen[group].empty())
            chosen[group] = members[group];
        const double gain = weightOf(members[group]) / weightOf(chosen[group]);
        for (const std::size_t i : chosen[group]) {
            kept.push_back(i);
            keptWeights.push_back(gain * weights[i]);
        }
    }
    images = images.select(kept);
    weights = std::move(keptWeights);
}

std::unique_ptr<Model> imageSetModel(const Domain& domain, ImageSet set,
                                     std::unique_ptr<Model> mixture) {
    return std::make_unique<ImageSetModel>(domain, std::move(set), std::move(mixture));
}

std::unique_ptr<Model> loadMixture(const Domain& domain, const QCborMap& state) {
    if (state["version"].toInteger() != setVersion || !state.contains(QStringLiteral("mixture")))
        return MixtureModel::load(domain, state);
    ImageSet set = loadSet(domain, state);
    Domain codes = domain;
    codes.encoder = state["encoder"].toString();
    if (!codes.encoder.isEmpty()) {
        const qint64 width = state["width"].toInteger();
        requireSound(width > 0 && width <= 1 << 24);
        codes.kind = DataKind::Vectors;
        codes.dimension = width;
        codes.encoderFingerprint = state["fingerprint"].toString();
    }
    return imageSetModel(domain, std::move(set),
                         MixtureModel::load(codes, state["mixture"].toMap()));
}

} // namespace understudy::mixture
