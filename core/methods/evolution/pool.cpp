#include "core/methods/evolution/pool.h"

#include "core/base/packing.h"
#include "core/encoders/encoder.h"
#include "core/numeric/neighbours.h"

#include <QCborMap>

#include <algorithm>
#include <map>

namespace understudy::evolution {
namespace {

using Pixels = Grid<std::uint8_t>;

constexpr double mostNeighbours = 200;
constexpr std::size_t mostSavedBytes = std::size_t{1} << 27;

/// A genome is the index of an image.
std::size_t indexOf(float gene, std::size_t count) {
    return static_cast<std::size_t>(std::clamp<double>(gene, 0, static_cast<double>(count - 1)));
}

Records imagesOf(const Pixels& pixels, Rows<const float> genomes) {
    std::vector<std::size_t> indices;
    for (const float gene : genomes.values())
        indices.push_back(indexOf(gene, pixels.rows()));
    return {.size = indices.size(), .pixels = pixels.select(indices)};
}

class Pool final : public Breeder {
public:
    explicit Pool(const Habitat& habitat)
        : m_images(habitat.pool->pixels),
          m_codec(*habitat.codec),
          m_progress{{}, habitat.progress.stopRequested},
          m_codes(encodeAll(m_codec, m_images, habitat.progress)),
          m_search(m_codes),
          m_members(habitat.classes.size()) {
        const std::vector<int>& labels = habitat.pool->labels;
        for (std::size_t i = 0; i < labels.size(); ++i) {
            if (labels[i] >= 0)
                m_members[labels[i]].push_back(i);
        }
    }

    std::size_t width() const override { return 1; }

    /// A class starts from the images of its own name, if the pool has any.
    void draw(int label, Rows<float> genomes, Random& random) const override {
        const std::vector<std::size_t>& own = m_members[label];
        const std::vector<std::size_t> order =
            random.permutation(own.empty() ? m_images.rows() : own.size());
        for (std::size_t i = 0; i < genomes.rows(); ++i) {
            const std::size_t place = order[i % order.size()];
            genomes(i) = static_cast<float>(own.empty() ? place : own[place]);
        }
    }

    void vary(int, double degree, Rows<float> genomes, Random& random) const override {
        const auto [rowOf, near] = neighboursOf(genomes, neighboursAt(degree));
        for (float& gene : genomes.values())
            gene = static_cast<float>(near(rowOf.at(gene), random.below(near.cols())));
    }

    Records render(Rows<const float> genomes) const override { return imagesOf(m_images, genomes); }

    Matrix adopt(const Records& records) const override {
        const Grid<int> nearest =
            m_search.search(encodeAll(m_codec, records.pixels, m_progress), 1, m_progress).indices;
        return Matrix::adopt({nearest.values().begin(), nearest.values().end()}, 1);
    }

    /// Keeps the images of the genomes, which come first, and those of their neighbours.
    QCborMap save(Rows<float> genomes, double degree) const override {
        std::size_t count = degree > 0 ? neighboursAt(degree) : 1;
        if (m_images.values().size() > mostSavedBytes)
            count = std::clamp<std::size_t>(mostSavedBytes / m_images.cols() / genomes.rows(), 1,
                                            count);
        auto [rowOf, near] = neighboursOf(genomes, count);
        std::vector<std::size_t> kept(rowOf.size());
        std::vector<int> placeOf(m_images.rows(), -1);
        for (const auto& [gene, row] : rowOf) {
            kept[row] = indexOf(gene, m_images.rows());
            placeOf[kept[row]] = static_cast<int>(row);
        }
        for (int& index : near.values()) {
            if (placeOf[index] < 0) {
                placeOf[index] = static_cast<int>(kept.size());
                kept.push_back(index);
            }
            index = placeOf[index];
        }
        for (float& gene : genomes.values())
            gene = static_cast<float>(rowOf.at(gene));
        const Pixels images = m_images.select(kept);
        return {{"images", pack<std::uint8_t>(images.values())},
                {"neighbours", pack<int>(near.values())},
                {"count", static_cast<qint64>(near.cols())}};
    }

private:
    struct Near {
        std::map<float, std::size_t> rowOf;
        Grid<int> indices;
    };

    /// An image counts among its own neighbours. Those of a small pool soon lie far away.
    std::size_t neighboursAt(double degree) const {
        const double most = std::min(mostNeighbours, static_cast<double>(m_images.rows()) / 50);
        return 1 + static_cast<std::size_t>(std::ceil(most * degree * degree));
    }

    Near neighboursOf(Rows<const float> genomes, std::size_t count) const {
        Near near;
        std::vector<std::size_t> distinct;
        for (const float gene : genomes.values()) {
            if (near.rowOf.emplace(gene, distinct.size()).second)
                distinct.push_back(indexOf(gene, m_images.rows()));
        }
        near.indices = m_search.search(m_codes.select(distinct), count, m_progress).indices;
        return near;
    }

    const Pixels& m_images;
    const ImageCodec& m_codec;
    Progress m_progress;
    Matrix m_codes;
    NeighbourSearch m_search;
    std::vector<std::vector<std::size_t>> m_members;
};

/// What a model keeps of a pool: some images, and the neighbours of the first of them.
class SavedPool final : public Breeder {
public:
    SavedPool(Pixels images, Grid<int> neighbours)
        : m_images(std::move(images)), m_neighbours(std::move(neighbours)) {}

    std::size_t width() const override { return 1; }

    void draw(int, Rows<float> genomes, Random& random) const override {
        for (float& gene : genomes.values())
            gene = static_cast<float>(random.below(m_neighbours.rows()));
    }

    void vary(int, double, Rows<float> genomes, Random& random) const override {
        for (float& gene : genomes.values())
            gene = static_cast<float>(m_neighbours(indexOf(gene, m_neighbours.rows()),
                                                   random.below(m_neighbours.cols())));
    }

    Records render(Rows<const float> genomes) const override { return imagesOf(m_images, genomes); }

    std::optional<std::size_t> distinctRecords() const override { return m_images.rows(); }

    QCborMap save(Rows<float>, double) const override {
        return {{"images", pack<std::uint8_t>(m_images.values())},
                {"neighbours", pack<int>(m_neighbours.values())},
                {"count", static_cast<qint64>(m_neighbours.cols())}};
    }

private:
    Pixels m_images;
    Grid<int> m_neighbours;
};

class PoolGenerator final : public Generator {
public:
    GeneratorInfo info() const override {
        return {"pool",
                phrase("Public images, each varied into one of its near neighbours."),
                {DataKind::Images},
                {},
                true};
    }

    void check(const Options& options) const override {
        if (options.path("pool").isEmpty() && options.path("start").isEmpty())
            throw badInput(phrase("The generator pool has no images to choose from."),
                           phrase("Name public images with the option pool."));
    }

    std::unique_ptr<Breeder> open(const Habitat& habitat) const override {
        expect(habitat.pool != nullptr && habitat.codec != nullptr, "a pool of images");
        return std::make_unique<Pool>(habitat);
    }

    std::unique_ptr<Breeder> load(const Domain& domain, const QCborMap& state) const override {
        std::vector<std::uint8_t> pixels = unpack<std::uint8_t>(state["images"]);
        std::vector<int> neighbours = unpack<int>(state["neighbours"]);
        const std::size_t values = domain.shape.values();
        const qint64 count = state["count"].toInteger();
        requireSound(values > 0 && pixels.size() % values == 0 && count > 0 &&
                     !neighbours.empty() && neighbours.size() % count == 0);
        for (const int index : neighbours)
            requireSound(static_cast<std::size_t>(index) < pixels.size() / values);
        return std::make_unique<SavedPool>(Pixels::adopt(std::move(pixels), values),
                                           Grid<int>::adopt(std::move(neighbours), count));
    }
};

} // namespace

const Generator& poolGenerator() {
    static const PoolGenerator generator;
    return generator;
}

} // namespace understudy::evolution
