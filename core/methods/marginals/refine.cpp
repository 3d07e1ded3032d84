#include "core/methods/marginals/refine.h"

#include "core/methods/marginals/refine_candidates.h"
#include "core/numeric/graphical/tilt_fit.h"

#include <algorithm>
#include <cmath>

namespace understudy::marginals {
namespace {

constexpr double fewestFittedRows = 10'000;
constexpr double mostTiltedRows = 50'000;
/// The tilts are refitted after each batch of rounds, with so many steps.
struct Effort {
    int batches = 0;
    int batchSteps = 0;
    int lastSteps = 0;
    double population = 1; ///< The rows that are fitted, for each real one.
};
constexpr Effort quickFit{3, 4, 10, 0.8};
/// It pays where the records are this many times a round's noise.
constexpr Effort closeFit{6, 10, 50, 1.8};
constexpr double closeFitClarity = 1500;
/// The rounds follow the root of the columns and of the records to the noise.
constexpr double finerRoundFactor = 0.17;
/// A marginal of this many cells costs one round, and others in proportion to a power of theirs.
constexpr double usualFinerCells = 200;
constexpr double finerCostExponent = 0.3;
/// The limits of a count's variance around what was expected, as multiples of that count.
constexpr double leastSpread = 2;
constexpr double mostSpread = 60;

/// For each count: the noise over how far its cell is likely to be from what was expected, which is
/// by chance, by a share that is learnt from the table as a whole, or by standing out.
std::vector<double> slackOf(const Measurement& measured, std::span<const float> expected) {
    const auto variance = [&](std::size_t cell) {
        return measured.noise[cell] * measured.noise[cell];
    };
    const auto square = [&](std::size_t cell) {
        return std::pow(measured.counts[cell] - expected[cell], 2);
    };
    double excess = 0;
    double scales = 1e-9;
    for (std::size_t cell = 0; cell < expected.size(); ++cell) {
        const double scale = expected[cell] * expected[cell];
        const double weight = scale / std::pow(0.05 * scale + variance(cell), 2);
        excess += weight * (square(cell) - variance(cell) - expected[cell]);
        scales += weight * scale;
    }
    const double strength = std::clamp(excess / scales, 0.01, 4.0);
    std::vector<double> slack;
    slack.reserve(expected.size());
    for (std::size_t cell = 0; cell < expected.size(); ++cell) {
        const double held = expected[cell] + 0.5;
        const double spread =
            leastSpread + strength * held + std::max(0.0, square(cell) - 9 * variance(cell)) / held;
        slack.push_back(std::max(0.2 + 0.3 * measured.noise[cell],
                                 variance(cell) / std::min(spread, mostSpread)));
    }
    return slack;
}

class Refiner {
public:
    Refiner(Survey& survey, const graphical::Field& field, Allowance choosing, Allowance measuring)
        : m_survey(survey),
          m_choosing(std::move(choosing)),
          m_measuring(std::move(measuring)),
          m_total(survey.estimator().total()),
          m_rounds(roundsFor(static_cast<double>(survey.variables().size()),
                             m_total / m_measuring.countNoise())),
          m_round(m_measuring.share() / m_rounds),
          m_noise(m_measuring.countNoise() * std::sqrt(m_rounds)),
          m_effort(m_total > closeFitClarity * m_noise ? closeFit : quickFit),
          m_candidates(survey, m_noise, survey.random()),
          m_fit(Refinement{m_candidates.cuts()}.appliedTo(samplerOf(field)),
                static_cast<std::size_t>(
                    std::clamp(m_effort.population * m_total, fewestFittedRows, mostTiltedRows)),
                m_total, survey.random().next()) {}

    Refinement run(const Progress& progress) {
        const int batches = m_effort.batches;
        m_fit.sweep({}, progress);
        for (int batch = 0; batch < batches && !m_measuring.empty(); ++batch) {
            progress.report(phrase("Measuring finer links"), 0.75 * batch / batches);
            std::vector<Candidate> candidates = m_candidates.offer(m_fit.records(), progress);
            measureBatch(candidates, m_measuring.share() * (1 - 1.0 / (batches - batch)), progress);
            aimAtMeasurements();
            m_survey.show();
            m_fit.sweep({.steps = batch + 1 < batches ? m_effort.batchSteps : m_effort.lastSteps,
                         .gain = 4,
                         .promise = 0.2},
                        progress);
        }
        Refinement result{m_candidates.cuts()};
        for (const graphical::Sampler::Step& step : m_fit.sampler().steps())
            result.tilts.insert(result.tilts.end(), step.tilts.begin(), step.tilts.end());
        return result;
    }

private:
    static double roundsFor(double columns, double clarity) {
        constexpr double mostRounds = 600;
        return std::ceil(std::min({finerRoundFactor * std::sqrt(clarity * columns),
                                   std::pow(columns, 3) / 3, mostRounds}));
    }
    static graphical::Sampler samplerOf(const graphical::Field& field) {
        graphical::Beliefs beliefs(field);
        beliefs.calibrate(field.logs);
        return graphical::Sampler(beliefs);
    }
    static double costOf(const Candidate& candidate) {
        return std::clamp(
            std::pow(candidate.query->weight * static_cast<double>(candidate.query->cells) /
                         usualFinerCells,
                     finerCostExponent),
            0.3, 2.5);
    }

    /// A population that is smaller than the data has an error of its own, which no measuring
    /// mends.
    void setPenalty(Candidate& candidate) const {
        const double noise = m_noise / std::sqrt(costOf(candidate));
        const double sampling =
            std::max(0.0, m_total / static_cast<double>(m_fit.records().rows()) - 1);
        for (const float count : candidate.estimate)
            candidate.penalty += errorLeft(count, std::sqrt(noise * noise + sampling * count));
        // The real records in cells that the population happens to miss are about as many as its
        // own lone ones (Good and Turing), and the noise would hide them too.
        const auto lone = static_cast<float>(m_total / static_cast<double>(m_fit.records().rows()));
        candidate.penalty +=
            lone * static_cast<double>(std::ranges::count(candidate.estimate, lone));
    }

    /// Measures until the allowance is down to `floor`. One link may be all that is wrong with the
    /// others of its columns, so those wait for the next batch.
    void measureBatch(std::vector<Candidate>& candidates, double floor, const Progress& progress) {
        std::vector<Offer> open;
        for (Candidate& candidate : candidates) {
            setPenalty(candidate);
            open.push_back({&candidate});
        }
        std::vector<Offer> all = open;
        while (m_measuring.share() > floor && !all.empty()) {
            progress.checkpoint();
            const double left = m_measuring.share() / m_round;
            const bool isLast = left < 1.5;
            const Candidate& chosen =
                m_survey.choose(m_choosing.take(isLast ? 1 : 1 / left), open.empty() ? all : open);
            const Query& query = *chosen.query;
            m_survey.record(
                m_measuring.take(isLast ? 1 : std::min(costOf(chosen), left - 0.5) / left), query);
            std::erase_if(open, [&](const Offer& offer) {
                const graphical::Scope& other = offer.candidate->query->scope;
                const auto shared = std::ranges::count_if(
                    other, [&](int v) { return graphical::holds(query.scope, v); });
                return shared > 1;
            });
        }
    }

    graphical::Axis axisOf(int attribute) const {
        const Survey::Level& level = m_survey.level(attribute);
        return {level.variable, level.groups, m_survey.sizeOf(attribute)};
    }

    /// A marginal becomes a tilt of the last of its variables to be drawn.
    graphical::TiltTarget targetOf(const Measurement& measured) const {
        const std::vector<int>& attributes = measured.attributes;
        const graphical::Sampler& sampler = m_fit.sampler();
        const auto drawnAs = [&](int attribute) {
            const int cut = m_candidates.cutOf(attribute);
            return cut < 0 ? m_survey.level(attribute).variable
                           : static_cast<int>(m_survey.bins().size()) + cut;
        };
        const int last = std::ranges::max(
            attributes, {}, [&](int attribute) { return sampler.rankOf(drawnAs(attribute)); });
        const int cut = m_candidates.cutOf(last);
        graphical::TiltTarget target{.variable = drawnAs(last),
                                     .counts = measured.counts,
                                     .slack = slackOf(measured, m_candidates.estimate(attributes))};
        // For each cell of the parents so far: where its counts start, and the whole bin that is
        // cut.
        std::vector<std::pair<std::size_t, std::size_t>> rows{{0, 0}};
        std::size_t stride = measured.counts.size();
        std::size_t ownStride = 1;
        for (const int attribute : attributes) {
            stride /= m_survey.sizeOf(attribute);
            ownStride = attribute == last ? stride : ownStride;
            if (attribute == last && cut < 0)
                continue;
            const graphical::Axis& axis = target.parents.emplace_back(
                axisOf(attribute == last ? m_survey.level(last).variable : attribute));
            std::vector<std::pair<std::size_t, std::size_t>> longer;
            for (const auto& [start, whole] : rows) {
                for (std::size_t group = 0; group < axis.size; ++group)
                    longer.emplace_back(attribute == last ? start : start + group * stride,
                                        attribute == last ? group : whole);
            }
            rows = std::move(longer);
        }
        for (const auto& [start, whole] : rows) {
            for (int value = 0; value < sampler.sizes()[target.variable]; ++value)
                target.pooling.push_back(
                    start + ownStride * (cut < 0 ? m_survey.level(last).groups[value]
                                                 : m_candidates.cuts()[cut].binOf(whole, value)));
        }
        return target;
    }

    /// The tree's own measurements count too, or tilting other links would undo them.
    void aimAtMeasurements() {
        const std::vector<Measurement>& all = m_survey.measurements();
        for (; m_aimed < all.size(); ++m_aimed) {
            const auto [known, isNew] =
                m_combined.try_emplace(all[m_aimed].attributes, m_aimed, all[m_aimed]);
            auto& [id, both] = known->second;
            for (std::size_t cell = 0; cell < both.counts.size() && !isNew; ++cell) {
                const NoisyValue value =
                    NoisyValue{both.counts[cell], std::pow(both.noise[cell], 2)}.combined(
                        {all[m_aimed].counts[cell], std::pow(all[m_aimed].noise[cell], 2)});
                both.counts[cell] = value.count;
                both.noise[cell] = std::sqrt(value.variance);
            }
            m_fit.aim(id, targetOf(both));
        }
    }

    Survey& m_survey;
    Allowance m_choosing;
    Allowance m_measuring;
    double m_total;
    double m_rounds;
    double m_round; ///< The share that a round of the usual size costs.
    double m_noise; ///< Of such a round.
    Effort m_effort;
    RefineCandidates m_candidates;
    graphical::TiltFit m_fit;
    std::size_t m_aimed = 0; ///< The measurements that the fit has.
    std::map<std::vector<int>, std::pair<std::size_t, Measurement>> m_combined;
};

} // namespace

double refiningShare(double columns, double clarity) {
    // The more triples a table has, the fewer of them a junction tree holds.
    const double least = std::clamp(2000 * std::pow(15 / columns, 3), 600.0, 2000.0);
    const double sharpness = clarity / std::sqrt(columns);
    return columns < 2 || sharpness < least
               ? 0
               : std::min(0.8, 0.5 + 0.2 * std::log(sharpness / least));
}

Refinement refine(Survey& survey, const graphical::Field& field, Allowance choosing,
                  Allowance measuring, const Progress& progress) {
    return Refiner(survey, field, std::move(choosing), std::move(measuring)).run(progress);
}

} // namespace understudy::marginals
