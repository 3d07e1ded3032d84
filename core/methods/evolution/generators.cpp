// The generators of points and of table rows, and the list of all.

#include "core/base/packing.h"
#include "core/base/plugins.h"
#include "core/data/row_encoding.h"
#include "core/features/classes.h"
#include "core/methods/evolution/pool.h"

#include <QCborMap>

#include <algorithm>
#include <limits>
#include <numbers>

namespace understudy {
namespace {

/// The deviation on each axis of a Gaussian step that best closes a unit of distance. Longer steps
/// lose more across the way than they gain along it.
double stepPerDistance(std::size_t dimension) {
    using namespace std::numbers;
    return inv_sqrtpi / (std::pow(std::sqrt(static_cast<double>(dimension)) + ln2, 2) + ln2);
}

/// Vectors in a ball, or in the cube around it. A genome is the offset from the centre, in radii.
class PointBreeder final : public Breeder {
public:
    PointBreeder(bool round, std::vector<double> centre, double radius)
        : m_round(round), m_centre(std::move(centre)), m_radius(radius) {}

    std::size_t width() const override { return m_centre.size(); }

    void draw(int, Rows<float> genomes, Random& random) const override {
        for (std::size_t i = 0; i < genomes.rows(); ++i) {
            const std::span<float> genome = genomes.row(i);
            for (float& gene : genome)
                gene = static_cast<float>(m_round ? random.normal() : random.uniform(-1, 1));
            if (m_round)
                scale(genome, std::pow(random.uniform(), 1.0 / width()) / length(genome));
        }
    }

    void vary(int, double degree, Rows<float> genomes, Random& random) const override {
        const double diameter = m_round ? 2 : 2 * std::sqrt(static_cast<double>(width()));
        const double step = degree * diameter * stepPerDistance(width());
        for (float& gene : genomes.values())
            gene += static_cast<float>(step * random.normal());
        confine(genomes);
    }

    Records render(Rows<const float> genomes) const override {
        constexpr double largest = std::numeric_limits<float>::max();
        Records records{.size = genomes.rows(), .features = Matrix(genomes.rows(), width())};
        for (std::size_t i = 0; i < genomes.rows(); ++i) {
            for (std::size_t j = 0; j < width(); ++j)
                records.features(i, j) = static_cast<float>(
                    std::clamp(m_centre[j] + m_radius * genomes(i, j), -largest, largest));
        }
        return records;
    }

    Matrix adopt(const Records& records) const override {
        Matrix genomes(records.size, width());
        for (std::size_t i = 0; i < records.size; ++i) {
            for (std::size_t j = 0; j < width(); ++j)
                genomes(i, j) = static_cast<float>(
                    std::clamp((records.features(i, j) - m_centre[j]) / m_radius, -1e9, 1e9));
        }
        confine(genomes);
        return genomes;
    }

    QCborMap save(Rows<float>, double) const override {
        return {{"centre", pack<double>(m_centre)}, {"radius", m_radius}};
    }

private:
    static double length(std::span<const float> genome) {
        double squares = 1e-30;
        for (const double gene : genome)
            squares += gene * gene;
        return std::sqrt(squares);
    }

    static void scale(std::span<float> genome, double factor) {
        for (float& gene : genome)
            gene = static_cast<float>(gene * factor);
    }

    void confine(Rows<float> genomes) const {
        for (std::size_t i = 0; m_round && i < genomes.rows(); ++i)
            scale(genomes.row(i), std::min(1.0, 1 / length(genomes.row(i))));
        for (float& gene : genomes.values())
            gene = std::clamp(gene, -1.0F, 1.0F);
    }

    bool m_round;
    std::vector<double> m_centre;
    double m_radius;
};

/// Rows of a table. A gene is a category's index, or a number's place between its bounds from 0 to
/// 1. A negative gene is a missing cell.
class RowBreeder final : public Breeder {
public:
    /// With `asPoint`, a variation moves all numbers at once. Otherwise it changes a few cells.
    RowBreeder(const Domain& domain, bool asPoint)
        : m_fields(RowEncoding(domain, classColumn(domain)).fields()),
          m_columns(domain.columns.size()),
          m_asPoint(asPoint) {}

    // A table of nothing but its label still needs a genome.
    std::size_t width() const override { return std::max<std::size_t>(1, m_fields.size()); }

    void draw(int, Rows<float> genomes, Random& random) const override {
        for (std::size_t i = 0; i < genomes.rows(); ++i) {
            for (std::size_t j = 0; j < m_fields.size(); ++j)
                genomes(i, j) = anyCell(m_fields[j], random);
        }
    }

    void vary(int, double degree, Rows<float> genomes, Random& random) const override {
        const auto fields = static_cast<double>(width());
        const double step = degree * std::sqrt(fields) * stepPerDistance(width());
        // At full degree, a variation changes about a quarter of the cells, and at least one.
        const double rate = degree * std::max(0.25, 1 / fields);
        for (std::size_t i = 0; i < genomes.rows(); ++i) {
            for (std::size_t j = 0; j < m_fields.size(); ++j) {
                const Field& field = m_fields[j];
                float& gene = genomes(i, j);
                const bool movable = field.numeric && gene >= 0;
                const double luck = random.uniform();
                if (luck < (!movable ? rate : field.nullable ? rate / 4 : 0))
                    gene = anyCell(field, random);
                else if (movable && m_asPoint)
                    gene = moved(gene, step, random);
                else if (movable && luck < 4 * rate)
                    gene = moved(gene, 0.4 * std::exp2(-4 * random.uniform()), random);
            }
        }
    }

    Records render(Rows<const float> genomes) const override {
        Records records{.size = genomes.rows(), .columns = {m_columns, std::vector<double>()}};
        for (std::size_t j = 0; j < m_fields.size(); ++j) {
            const Field& field = m_fields[j];
            std::vector<double>& cells = records.columns[field.column];
            for (std::size_t i = 0; i < genomes.rows(); ++i) {
                const double gene = genomes(i, j);
                cells.push_back(gene < 0 && field.nullable ? std::nan("")
                                : field.numeric
                                    ? field.number(gene)
                                    : std::floor(std::clamp(gene, 0.0, valuesOf(field) - 1.0)));
            }
        }
        return records;
    }

    Matrix adopt(const Records& records) const override {
        Matrix genomes(records.size, width());
        Random random(0);
        for (std::size_t j = 0; j < m_fields.size(); ++j) {
            const Field& field = m_fields[j];
            const std::vector<double>& cells = records.columns[field.column];
            // A column that the records lack altogether starts at random.
            const bool mayBeMissing = field.nullable && !std::ranges::all_of(cells, [](double c) {
                                          return std::isnan(c);
                                      });
            for (std::size_t i = 0; i < records.size; ++i) {
                if (std::isnan(cells[i]))
                    genomes(i, j) = mayBeMissing ? missing : anyCell(field, random);
                else
                    genomes(i, j) =
                        static_cast<float>(field.numeric ? field.position(cells[i]) : cells[i]);
            }
        }
        return genomes;
    }

    QCborMap save(Rows<float>, double) const override { return {}; }

private:
    using Field = RowEncoding::Field;
    static constexpr float missing = -1;

    static double valuesOf(const Field& field) {
        return static_cast<double>(field.width - (field.nullable ? 1 : 0));
    }

    static float anyCell(const Field& field, Random& random) {
        if (field.numeric)
            return field.nullable && random.below(4) == 0 ? missing
                                                          : static_cast<float>(random.uniform());
        const auto slot = static_cast<float>(random.below(field.width));
        return slot < valuesOf(field) ? slot : missing;
    }

    static float moved(float gene, double step, Random& random) {
        return static_cast<float>(std::clamp(gene + step * random.normal(), 0.0, 1.0));
    }

    std::vector<Field> m_fields;
    std::size_t m_columns;
    bool m_asPoint;
};

class ShapeGenerator final : public Generator {
public:
    enum class Shape { Box, Ball, Table };

    explicit ShapeGenerator(Shape shape) : m_shape(shape) {}

    GeneratorInfo info() const override {
        if (m_shape == Shape::Box)
            return {"box",
                    phrase("Points in a box, moved by Gaussian steps."),
                    {DataKind::Table, DataKind::Vectors},
                    {},
                    true};
        if (m_shape == Shape::Ball)
            return {"ball",
                    phrase("Points in a ball, moved by Gaussian steps."),
                    {DataKind::Vectors},
                    {},
                    true};
        return {"table",
                phrase("Rows in which a few categories are redrawn and a few numbers move."),
                {DataKind::Table},
                {},
                true};
    }

    std::unique_ptr<Breeder> open(const Habitat& habitat) const override {
        if (habitat.domain.kind == DataKind::Table)
            return std::make_unique<RowBreeder>(habitat.domain, m_shape == Shape::Box);
        return std::make_unique<PointBreeder>(m_shape == Shape::Ball, habitat.centre,
                                              habitat.radius);
    }

    std::unique_ptr<Breeder> load(const Domain& domain, const QCborMap& state) const override {
        if (domain.kind == DataKind::Table)
            return std::make_unique<RowBreeder>(domain, m_shape == Shape::Box);
        std::vector<double> centre = unpack<double>(state["centre"]);
        const double radius = state["radius"].toDouble();
        requireSound(centre.size() == domain.dimension && radius > 0 && std::isfinite(radius));
        return std::make_unique<PointBreeder>(m_shape == Shape::Ball, std::move(centre), radius);
    }

private:
    Shape m_shape;
};

} // namespace

std::vector<const Generator*> allGenerators() {
    static const ShapeGenerator box(ShapeGenerator::Shape::Box);
    static const ShapeGenerator ball(ShapeGenerator::Shape::Ball);
    static const ShapeGenerator table(ShapeGenerator::Shape::Table);
    std::vector<const Generator*> generators{&box, &ball, &table, &evolution::poolGenerator()};
    for (const Generator* generator : loadPlugins<Generator>())
        generators.push_back(generator);
    return generators;
}

const Generator& findGenerator(const QString& name) {
    QStringList names;
    for (const Generator* generator : allGenerators()) {
        names << generator->info().name;
        if (names.last() == name)
            return *generator;
    }
    throw badInput(phrase("There is no generator \"%1\".", name),
                   phrase("Install its plugin, or choose one of: %1.", names.join(", ")));
}

} // namespace understudy
