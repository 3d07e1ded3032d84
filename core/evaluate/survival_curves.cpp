#include "core/evaluate/survival_curves.h"

namespace understudy {
namespace {

using analyses::Factor;

constexpr std::size_t mostCurves = 5;
constexpr int curvePoints = 200;

struct Spell {
    double time = 0;
    double weight = 0;
    bool ended = false;
    std::size_t row = 0;
};

/// The rows that the analysis uses, by rising time.
std::vector<Spell> spellsOf(const analyses::Design& design, const Domain& domain,
                            const Records& records) {
    const Factor time(*design.formula().exposure, domain);
    const analyses::Sample sample = design.sampleOf(records);
    Workspace workspace;
    std::vector<Spell> spells;
    for (std::size_t row = 0; row < records.size; ++row) {
        if (const float weight = sample.rows(row, analyses::WeightSlot); weight > 0)
            spells.push_back({time.at(records, row, workspace), weight,
                              sample.rows(row, analyses::OutcomeSlot) == 1, row});
    }
    std::ranges::stable_sort(spells, {}, &Spell::time);
    return spells;
}

/// A predictor's commonest values, or the thirds of a number.
class SurvivalGroups {
public:
    SurvivalGroups(const analyses::Variable& variable, const Comparison& comparison)
        : m_factor(variable, comparison.domain) {
        std::vector<Factor::Level> levels = m_factor.levelsIn(comparison.real);
        if (levels.size() > mostCurves && !variable.isCategory &&
            !m_factor.holdsTexts(comparison.real)) {
            cutIntoThirds(levels);
            return;
        }
        if (levels.size() > mostCurves) {
            std::ranges::stable_sort(levels, std::greater(), &Factor::Level::rows);
            levels.resize(mostCurves);
        }
        std::ranges::transform(levels, std::back_inserter(m_names), &Factor::Level::name);
        m_factor.setLevels(std::move(levels));
    }

    const QStringList& names() const { return m_names; }
    /// NaN for none.
    double groupOf(const Records& records, std::size_t row, Workspace& workspace) const {
        const double value = m_factor.at(records, row, workspace);
        return m_ends.empty() || std::isnan(value)
                   ? value
                   : static_cast<double>(std::ranges::lower_bound(m_ends, value) - m_ends.begin());
    }

private:
    void cutIntoThirds(const std::vector<Factor::Level>& levels) {
        double all = 0;
        for (const Factor::Level& level : levels)
            all += level.rows;
        double below = 0;
        QString last;
        for (std::size_t i = 0; i + 1 < levels.size() && m_ends.size() < 2; ++i) {
            below += levels[i].rows;
            const bool isLastChance = m_ends.empty() && i + 2 == levels.size();
            if (3 * below < all * static_cast<double>(m_ends.size() + 1) && !isLastChance)
                continue;
            m_names << (m_ends.empty() ? phrase("up to %1", levels[i].name)
                                       : phrase("over %1, up to %2", last, levels[i].name));
            m_ends.push_back(levels[i].number);
            last = levels[i].name;
        }
        m_names << phrase("over %1", last);
    }

    Factor m_factor;
    QStringList m_names;
    std::vector<double> m_ends;
};

/// The product-limit estimate at even steps from `first` to `last`, as far as anyone is at risk.
void fillCurve(const std::vector<Spell>& spells, double first, double last, Series& series) {
    double atRisk = 0;
    for (const Spell& spell : spells)
        atRisk += spell.weight;
    double surviving = 1;
    auto next = spells.begin();
    for (int point = 0; point <= curvePoints && next != spells.end(); ++point) {
        const double time =
            point == curvePoints ? last : std::lerp(first, last, 1.0 * point / curvePoints);
        while (next != spells.end() && next->time <= time) {
            double ended = 0;
            double leaving = 0;
            for (const double tied = next->time; next != spells.end() && next->time == tied;
                 ++next) {
                ended += next->ended ? next->weight : 0;
                leaving += next->weight;
            }
            surviving *= std::max(0.0, 1 - ended / std::max(atRisk, leaving));
            atRisk -= leaving;
        }
        series.x.push_back(time);
        series.y.push_back(surviving);
    }
}

} // namespace

std::vector<Chart> survivalCurves(const analyses::Design& design, const Comparison& comparison) {
    const std::vector<Spell> real = spellsOf(design, comparison.domain, comparison.real);
    const std::vector<Spell> synthetic = spellsOf(design, comparison.domain, comparison.synthetic);
    std::vector<Chart> charts;
    Workspace workspace;
    for (const analyses::Variable& predictor : design.formula().predictors) {
        const SurvivalGroups groups(predictor, comparison);
        Chart chart{.title = phrase("Survival by %1", predictor.name),
                    .xTitle = design.formula().exposure->name,
                    .yTitle = phrase("Surviving (dashed: synthetic)")};
        for (int group = 0; group < groups.names().size(); ++group) {
            for (const bool isReal : {true, false}) {
                std::vector<Spell> own = isReal ? real : synthetic;
                std::erase_if(own, [&](const Spell& spell) {
                    return groups.groupOf(isReal ? comparison.real : comparison.synthetic,
                                          spell.row, workspace) != group;
                });
                Series series{.name = isReal ? groups.names()[group] : QString(),
                              .style = isReal ? Series::Style::Line : Series::Style::DashedLine,
                              .colour = group};
                // The design has found usable real rows.
                fillCurve(own, std::min(0.0, real.front().time), real.back().time, series);
                chart.series.push_back(std::move(series));
            }
        }
        charts.push_back(std::move(chart));
    }
    return charts;
}

} // namespace understudy
