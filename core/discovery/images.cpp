#include "core/base/error.h"
#include "core/data/personal_details.h"
#include "core/data/spelling.h"
#include "core/discovery/categories.h"
#include "core/discovery/stages.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

constexpr int longestCountedSide = 4096;
/// Larger images are scaled down to this, unless their size is declared.
constexpr int longestVotedSide = 128;
constexpr int fallbackSide = 32;

class ShapeVote {
public:
    ShapeVote(ColumnBudget& budget, double records)
        : m_budget(budget),
          m_shapes(budget.curator().imageShapes()),
          m_records(records),
          m_share(NoiseTarget{0.001, records / 100, records / 20}.share(budget.curator().plan())) {}

    ImageShape run(QStringList& warnings) {
        const int height = side(&ImageShape::height, 0.3);
        const int width = side(&ImageShape::width, 0.5);
        const NoisyCounts colours =
            count(2, 1, [](ImageShape shape) { return shape.channels == 3 ? 1 : 0; });
        // Grey images lose nothing in colour, so a clear quarter in colour is enough.
        const bool colour =
            colours.values[1] > colours.values[0] || clearCount(colours, 1) > m_records / 4;
        ImageShape shape{height > 0 ? height : width, width > 0 ? width : height, colour ? 3 : 1};
        const int longest = std::max(height, width);
        if (longest == 0) {
            shape.height = shape.width = fallbackSide;
            warnings << phrase("There are too few images at this ε to find their size, so they "
                               "were brought to %1. Declare the size.",
                               shape.toText());
        } else if (longest > longestVotedSide) {
            shape = withinVotedSize(shape);
            warnings << phrase("The images were scaled down to %1. Declare another size to change "
                               "that.",
                               shape.toText());
        }
        return shape;
    }

private:
    NoisyCounts count(std::size_t cells, double fraction,
                      const std::function<int(ImageShape)>& ballot) {
        const auto function = [&](const Block& block, std::span<int> out) {
            std::ranges::transform(block[m_shapes].values(), out.begin(), ballot);
        };
        return m_budget.count(cells, function, m_share, fraction);
    }

    /// The commonest length, or with mixed sizes the commonest power of two; 0 if noise hides both.
    int side(int ImageShape::*member, double fraction) {
        const auto winner = [](const NoisyCounts& counts, double needed) {
            const auto most = std::ranges::max_element(counts.values);
            return *most > needed ? static_cast<int>(most - counts.values.begin()) : -1;
        };
        const NoisyCounts exact = count(longestCountedSide + 1, fraction,
                                        [&](ImageShape shape) { return shape.*member; });
        if (const int length = winner(exact, std::max(5 * exact.noise, m_records / 5)); length > 0)
            return length;
        constexpr int powers = 13;
        const NoisyCounts coarse = count(powers, fraction, [&](ImageShape shape) {
            return std::min(powers - 1, static_cast<int>(std::lround(std::log2(shape.*member))));
        });
        const int power = winner(coarse, 3.5 * coarse.noise);
        return power < 0 ? 0 : 1 << power;
    }

    ColumnBudget& m_budget;
    PerRecord<ImageShape> m_shapes;
    double m_records;
    double m_share;
};

std::vector<ClassLabel> classesOf(const QStringList& keys) {
    std::vector<ClassLabel> classes;
    for (const QString& key : keys)
        classes.push_back(ClassLabel::fromKey(key));
    return classes;
}

std::vector<ClassLabel> findClasses(Curator& curator, std::size_t column, const ColumnSpec& spec,
                                    DiscoveryFunds& funds, Discovered& result) {
    const double records = result.domain.records;
    ColumnBudget budget(curator, funds.categories, 1);
    CategorySearch search(column, declaredMarkers(spec), funds.records, budget);
    search.search(classesTarget(records), true);
    const FoundCategories& found = search.found();
    std::vector<ClassLabel> classes = classesOf(found.values);
    QStringList names;
    for (const ClassLabel& label : classes)
        names << label.name;
    if (personalDetailOf(spec.name, names) != PersonalDetail::None) {
        result.warnings << phrase("The classes look like people, so the output has no labels. "
                                  "Declare the classes in a schema to keep them.");
        return {};
    }
    std::ranges::stable_sort(classes, {}, &ClassLabel::value);
    if (classes.empty())
        result.warnings << phrase("No class is common enough to keep at this ε, so the output has "
                                  "no labels. Declare the classes in a schema to keep them.");
    else if (found.lost > 0)
        result.warnings << phrase("About %1 records are in classes too rare to keep at this ε. "
                                  "Declare the classes in a schema to keep them.",
                                  std::round(found.lost));
    return classes;
}

} // namespace

ImageShape withinVotedSize(ImageShape shape) {
    return shrunkTo(shape, longestVotedSide);
}

int classIndex(std::string_view text, const std::vector<ClassLabel>& classes) {
    const ClassLabel own = ClassLabel::fromKey(fromUtf8(trimmed(text)));
    auto found = std::ranges::find(classes, own);
    // A declared class gives a name or a number, where the data may have both.
    if (found == classes.end())
        found = std::ranges::find(classes, own.name, &ClassLabel::name);
    if (found == classes.end() && own.value)
        found = std::ranges::find(classes, QString::number(*own.value), &ClassLabel::name);
    return found == classes.end() ? -1 : static_cast<int>(found - classes.begin());
}

void discoverImagesOrVectors(Curator& curator, const Declarations& declarations,
                             DiscoveryFunds& funds, Discovered& result) {
    const Outline& outline = curator.outline();
    Domain& domain = result.domain;
    if (outline.kind == DataKind::Vectors) {
        domain.dimension = outline.dimension;
    } else {
        ColumnBudget budget(curator, funds.votes, 1);
        domain.shape =
            outline.shape ? *outline.shape : ShapeVote(budget, domain.records).run(result.warnings);
    }
    const std::optional<std::size_t> column = classColumn(outline, declarations);
    if (column) {
        const ColumnSpec spec = questionsOf(outline, declarations)[*column].spec;
        domain.classes = spec.values ? classesOf(*spec.values)
                                     : findClasses(curator, *column, spec, funds, result);
    }
}

PrivateRecords encodeImagesOrVectors(Curator& curator, const Declarations& declarations,
                                     const Domain& domain) {
    PrivateRecords records;
    if (domain.kind == DataKind::Vectors)
        records.features = curator.features();
    else
        records.pixels = curator.pixels(domain.shape);
    const std::optional<std::size_t> column = classColumn(curator.outline(), declarations);
    if (column && !domain.classes.empty())
        records.labels = curator.deriveFromText<int>(
            *column, [&](std::string_view text) { return classIndex(text, domain.classes); });
    else
        records.labels = curator.derive<int>(1, [](const Block&, Rows<int>) {});
    return records;
}

} // namespace understudy
