#include "core/methods/mixing/mixing_model.h"

#include "core/base/dispatch.h"
#include "core/base/names.h"
#include "core/base/packing.h"
#include "core/base/parallel.h"
#include "core/data/cells.h"
#include "core/federation/study.h"

#include <QCborArray>
#include <QCborMap>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace understudy::mixing {
namespace {

constexpr int stateVersion = 1;
constexpr double largestStored = 32'000;
constexpr std::size_t examples = 6;

RecordSpace storedSpace(const Domain& domain, const QCborMap& state) {
    if (state["version"].toInteger() > stateVersion)
        throw badInput(phrase("It comes from a newer version of Understudy."),
                       phrase("Update Understudy."));
    const qint64 width = state["width"].toInteger();
    requireSound(state["version"] == stateVersion && width > 0);
    const QString encoder = state["encoder"].toString();
    requireSound(domain.kind != DataKind::Images || findEncoder(encoder).info().decodes);
    return {domain, encoder, static_cast<std::size_t>(width)};
}

UNDERSTUDY_VECTORISED void raiseToMagnitudes(std::span<const float> row, float* largest) {
    for (std::size_t j = 0; j < row.size(); ++j)
        largest[j] = std::max(largest[j], std::abs(row[j]));
}

UNDERSTUDY_VECTORISED void quantise(std::span<const float> row, const float* gains,
                                    std::int16_t* out) {
    for (std::size_t j = 0; j < row.size(); ++j)
        out[j] = static_cast<std::int16_t>(
            static_cast<int>(row[j] * gains[j] + std::copysign(0.5F, row[j])));
}

Series lineOf(const QString& name, std::span<const float> values, Series::Style style) {
    Series line{.name = name, .style = style};
    for (const float value : values.first(std::min<std::size_t>(values.size(), 40))) {
        line.x.push_back(static_cast<double>(line.x.size() + 1));
        line.y.push_back(value);
    }
    return line;
}

/// What the sum of the first `added` of `sites` messages has of zero-sum noise or of masks, as a
/// variance in units of one site's own noise. Masks are uniform, which any great variance pictures.
double pairwiseVariance(Trust trust, double added, double sites) {
    return trust == Trust::Independent ? 0
                                       : (trust == Trust::Cape ? 1 : 1e4) * added * (sites - added);
}

} // namespace

Chart sizesChart(const Story& story, const QStringList& classes) {
    const bool named = classes.size() > 1;
    Chart chart{.title =
                    story.sites.size() > 1 ? phrase("What each site holds") : phrase("Class sizes"),
                .xTitle = named ? phrase("Class") : QString(),
                .yTitle = phrase("Records or people (noisy)"),
                .categories = named ? classes : QStringList{phrase("All")}};
    // With many sites, the sites go along the axis.
    const bool bySite = story.sites.size() > classes.size();
    if (bySite) {
        chart.xTitle = phrase("Site");
        chart.categories = story.sites;
    }
    const QStringList& names = bySite ? classes : story.sites;
    for (qsizetype n = 0; n < names.size(); ++n) {
        Series& bars = chart.series.emplace_back(Series{names[n], Series::Style::Bars});
        for (qsizetype at = 0; at < chart.categories.size(); ++at) {
            bars.x.push_back(static_cast<double>(at));
            bars.y.push_back(std::max(0.0, bySite ? story.sizes(at, n) : story.sizes(n, at)));
        }
    }
    return chart;
}

MixingModel::MixingModel(Domain domain, RecordSpace space, Frame frame,
                         const std::vector<Matrix>& mixes, Story story)
    : Model(std::move(domain)),
      m_space(std::move(space)),
      m_frame(std::move(frame)),
      m_story(std::move(story)) {
    std::vector<float> gains(m_space.width(), 1e-20F);
    for (std::size_t k = 0; k < mixes.size(); ++k) {
        m_classes.resize(m_classes.size() + mixes[k].rows(), static_cast<int>(k));
        for (std::size_t i = 0; i < mixes[k].rows(); ++i)
            raiseToMagnitudes(mixes[k].row(i), gains.data());
    }
    for (float& gain : gains) {
        m_steps.push_back(gain / largestStored);
        gain = static_cast<float>(largestStored / gain);
    }
    m_rows = {m_classes.size(), m_space.width()};
    std::size_t at = 0;
    for (const Matrix& rows : mixes) {
        for (std::size_t i = 0; i < rows.rows(); ++i)
            quantise(rows.row(i), gains.data(), m_rows.row(at++).data());
    }
}

MixingModel::MixingModel(Domain domain, const QCborMap& state)
    : Model(std::move(domain)), m_space(storedSpace(this->domain(), state)) {
    const std::size_t width = m_space.width();
    const std::size_t classes = classNames(this->domain()).size();
    m_frame = {unpackGrid(state["centres"], classes, width), unpackRow(state["units"], width)};
    m_steps = unpackRow(state["steps"], width);
    std::vector<std::int16_t> values = unpack<std::int16_t>(state["rows"]);
    const std::vector<std::uint32_t> counts = unpack<std::uint32_t>(state["counts"]);
    const std::size_t rows = std::accumulate(counts.begin(), counts.end(), std::size_t{0});
    requireSound(counts.size() == classes && rows > 0 && values.size() % width == 0 &&
                 values.size() / width == rows && std::ranges::min(m_steps) >= 0 &&
                 std::ranges::max(m_steps) < 1e20);
    m_rows = Grid<std::int16_t>::adopt(std::move(values), width);
    for (std::size_t k = 0; k < classes; ++k)
        m_classes.resize(m_classes.size() + counts[k], static_cast<int>(k));

    const QStringList sites = state["sites"].toVariant().toStringList();
    requireSound(!sites.isEmpty() && static_cast<std::size_t>(sites.size()) <= Study::mostSites);
    m_story = {sites, unpackGrid(state["sizes"], sites.size(), classes),
               enumFromName<Trust>(trustNames(), state["trust"].toString()),
               state["order"].toDouble(), unpackRow(state["noise"], classes)};
    requireSound(std::ranges::min(m_story.noise) >= 0 && std::ranges::max(m_story.noise) < 1e20);
}

QCborMap MixingModel::save() const {
    std::vector<std::uint32_t> counts(classNames(domain()).size());
    for (const int k : m_classes)
        ++counts[k];
    return {{"version", stateVersion},
            {"encoder", m_space.encoder()},
            {"width", static_cast<qint64>(m_space.width())},
            {"centres", pack<double>(m_frame.centres.values())},
            {"units", pack<double>(m_frame.units)},
            {"steps", pack<double>(m_steps)},
            {"counts", pack<std::uint32_t>(counts)},
            {"rows", pack<std::int16_t>(m_rows.values())},
            {"sites", QCborArray::fromStringList(m_story.sites)},
            {"sizes", pack<double>(m_story.sizes.values())},
            {"trust", enumName(trustNames(), m_story.trust)},
            {"order", m_story.order},
            {"noise", pack<double>(m_story.noise)}};
}

Matrix MixingModel::standardised(std::span<const std::size_t> mixes) const {
    Matrix rows(mixes.size(), m_steps.size());
    const std::vector<float> steps(m_steps.begin(), m_steps.end());
    for (std::size_t i = 0; i < mixes.size(); ++i)
        std::ranges::transform(m_rows.row(mixes[i]), steps, rows.row(i).begin(),
                               std::multiplies<>());
    return rows;
}

Records MixingModel::decode(Matrix standardised, std::span<const std::size_t> mixes,
                            const Progress& progress) const {
    // Far below the largest float, so that decoding an image cannot overflow.
    const double most =
        domain().kind == DataKind::Vectors ? std::numeric_limits<float>::max() : 1e20;
    std::vector<int> classes(mixes.size());
    parallelRuns(mixes.size(), 1024, [&](std::size_t begin, std::size_t end, int) {
        for (std::size_t i = begin; i < end; ++i) {
            classes[i] = m_classes[mixes[i]];
            const double* centre = m_frame.centres.row(classes[i]).data();
            const std::span<float> row = standardised.row(i);
            for (std::size_t j = 0; j < row.size(); ++j)
                row[j] = static_cast<float>(
                    std::min(most, std::max(-most, centre[j] + row[j] * m_frame.units[j])));
        }
    });
    return m_space.decode(domain(), std::move(standardised), classes,
                          decodesSlowly() ? progress : Progress());
}

std::vector<std::size_t> MixingModel::matching(const Selection& selection) const {
    std::vector<std::size_t> mixes(m_classes.size());
    std::iota(mixes.begin(), mixes.end(), 0);
    if (!selection.conditions.empty()) {
        const Records all = decode(standardised(mixes), mixes);
        for (const Condition& condition : selection.conditions) {
            const Column& column = domain().columns[condition.column];
            const double tolerance = column.isNumeric() ? resolution(column) / 2 : 0;
            std::erase_if(mixes, [&](std::size_t mix) {
                const double cell = all.columns[condition.column][mix];
                return !(std::isnan(condition.cell) ? std::isnan(cell)
                                                    : std::abs(cell - condition.cell) <= tolerance);
            });
        }
    }
    if (selection.label)
        std::erase_if(mixes, [&](std::size_t mix) { return m_classes[mix] != selection.label; });
    if (mixes.empty())
        throw badInput(phrase("None of the released records meets the conditions."),
                       phrase("Drop a condition."));
    return mixes;
}

Records MixingModel::sampleWith(const Progress& progress, std::size_t count,
                                const Selection& selection, Random& random) const {
    std::vector<std::size_t> deck = matching(selection);
    std::vector<std::size_t> dealt;
    while (dealt.size() < count) {
        random.shuffle(deck);
        const auto more = static_cast<std::ptrdiff_t>(std::min(deck.size(), count - dealt.size()));
        dealt.insert(dealt.end(), deck.begin(), deck.begin() + more);
    }
    return decode(standardised(dealt), dealt, progress);
}

std::vector<View> MixingModel::views() const {
    if (m_story.sites.size() == 1)
        return {sizesChart(m_story, classNames(domain()))};
    return {messages(), sizesChart(m_story, classNames(domain()))};
}

/// A site's real message would tell more than the released records do, so this draws new noise of
/// the same variances around a few of those records.
Storyboard MixingModel::messages() const {
    const auto sites = static_cast<double>(m_story.sites.size());
    std::vector<std::size_t> shown;
    shown.reserve(examples);
    for (std::size_t i = 0; i < examples; ++i)
        shown.push_back((2 * i + 1) * m_classes.size() / (2 * examples));
    const Matrix released = standardised(shown);

    Chart left{.title = phrase("Noise in the average so far"),
               .xTitle = phrase("Messages added"),
               .yTitle = phrase("Times the final noise"),
               .logY = true,
               .series = {{phrase("All noise"), Series::Style::LineWithPoints},
                          {phrase("The part that stays"), Series::Style::DashedLine}}};
    Storyboard board{phrase("Messages"), phrase("Site")};
    Random random(1);
    Matrix own(examples, released.cols());
    Matrix pairwise = own;
    for (qsizetype site = 0; site < m_story.sites.size(); ++site) {
        const auto added = static_cast<double>(site + 1);
        const double remaining = sites - added;
        Matrix message = released;
        Matrix average = released;
        for (std::size_t at = 0; at < own.values().size(); ++at) {
            // Both are walks that end at 0: the released record holds the sum of the sites' own
            // noise.
            const auto step = [&](float& walk, double variance) {
                const double before = walk;
                const double keep = remaining / (remaining + 1);
                walk = static_cast<float>(before * keep +
                                          std::sqrt(variance * keep) * random.normal());
                return walk - before;
            };
            const double perStep = pairwiseVariance(m_story.trust, 1, sites) * sites / (sites - 1);
            const double noise = m_story.noise[m_classes[shown[at / own.cols()]]] * sites;
            const double change = step(own.values()[at], 1);
            message.values()[at] +=
                static_cast<float>(noise * (change + step(pairwise.values()[at], perStep)));
            average.values()[at] +=
                static_cast<float>(noise * (own.values()[at] + pairwise.values()[at]) / added);
        }
        for (Series& series : left.series) {
            const bool all = &series == &left.series.front();
            series.x.push_back(added);
            series.y.push_back(
                std::sqrt((added + (all ? pairwiseVariance(m_story.trust, added, sites) : 0)) *
                          sites) /
                added);
        }
        Slide& slide = board.slides.emplace_back();
        slide.charts = {
            {.title = phrase("One mix, standardised"),
             .xTitle = phrase("Value"),
             .yTitle = phrase("Clipping radii"),
             .series = {lineOf(phrase("This message"), message.row(0), Series::Style::Points),
                        lineOf(phrase("Average so far"), average.row(0), Series::Style::Line),
                        lineOf(phrase("Released"), released.row(0), Series::Style::DashedLine)}},
            left};
        slide.records = decode(std::move(message), shown);
        slide.records.append(decode(std::move(average), shown));
        const QString fate =
            m_story.trust == Trust::Independent ? phrase("Independent noise only averages down.")
            : m_story.trust == Trust::Cape
                ? (remaining > 0 ? phrase("The zero-sum noise cancels only with the last message.")
                                 : phrase("The zero-sum noise has cancelled."))
                : (remaining > 0 ? phrase("The masks hide everything until the last message.")
                                 : phrase("The masks have cancelled."));
        slide.caption =
            phrase("%1's message for %2 mixes, and then the average so far. %3 This is an "
                   "illustration with fresh noise: real messages are never kept.",
                   m_story.sites[site], examples, fate);
    }
    return board;
}

} // namespace understudy::mixing
