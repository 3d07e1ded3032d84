// The rounds: vary, vote, select.

#include "core/methods/evolution/fit.h"

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/encoders/private_moments.h"
#include "core/features/classes.h"
#include "core/methods/evolution/evolution_model.h"
#include "core/numeric/lipschitz_projection.h"
#include "core/numeric/neighbours.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_set>

namespace understudy::evolution {
namespace {

constexpr int mostRoundsKept = 40;

constexpr auto regionStep = stepKey("Centre and spread");
constexpr auto sizesStep = stepKey("Class sizes");
constexpr auto votesStep = stepKey("Votes");

/// A ball about the vectors' noisy mean. In many dimensions nearly all lie at the same distance
/// from it, so less room is needed beyond that.
RecordSpace measureVectors(const Fitting& fitting) {
    Curator& curator = fitting.curator;
    const std::size_t width = fitting.domain.dimension;
    Allowance allowance = curator.claim(regionStep);
    const double unit = measureMagnitude(curator, allowance.take(0.25), fitting.records.features);
    const auto scaled = curator.derive<float>(width, [&](const Block& block, Rows<float> out) {
        std::ranges::transform(block[fitting.records.features].values(), out.data(), [&](float v) {
            return static_cast<float>(std::clamp(v / unit, -1e9, 1e9));
        });
    });
    const Group all = locate(curator, std::move(allowance), scaled,
                             {std::vector<float>(width), fitting.domain.records});
    std::vector<double> centre(width);
    std::ranges::transform(all.centre, centre.begin(), [&](float v) { return v * unit; });
    const double room = 1 + 2 / std::sqrt(static_cast<double>(width));
    return {fitting.domain, std::move(centre), room * std::max(all.spread, 1e-9) * unit};
}

RecordSpace openSpace(const Fitting& fitting, const EvolutionOptions& choices) {
    const Domain& domain = fitting.domain;
    if (domain.kind == DataKind::Table)
        return RecordSpace(domain);
    if (domain.kind == DataKind::Images)
        return {domain, choices.encoder, choices.dimension};
    return choices.radius
               ? RecordSpace(domain, std::vector<double>(domain.dimension), *choices.radius)
               : measureVectors(fitting);
}

/// The class of each of some public records, or -1.
std::vector<int> classesIn(const Domain& domain, const Records& records) {
    std::vector<int> classes = records.labels;
    classes.resize(records.size, 0);
    if (const auto label = classColumn(domain)) {
        const Column& column = domain.columns[*label];
        const int missing = column.nullable ? static_cast<int>(column.values.size()) : -1;
        std::ranges::transform(records.columns[*label], classes.begin(), [&](double cell) {
            return std::isnan(cell) ? missing : static_cast<int>(cell);
        });
    }
    return classes;
}

/// Genomes without repeats. A repeat would get no votes, only noise.
class Distinct {
public:
    /// False when the genome was there already.
    bool add(std::span<const float> genome) {
        if (!m_seen.emplace(reinterpret_cast<const char*>(genome.data()), genome.size_bytes())
                 .second)
            return false;
        m_genomes.append(genome);
        return true;
    }
    Matrix take() { return std::move(m_genomes); }

private:
    std::unordered_set<std::string> m_seen;
    Matrix m_genomes;
};

/// One class: its candidates, and after a vote their shares, which sum to 1.
struct Population {
    Matrix genomes;
    Matrix codes;
    std::vector<double> shares;
};

/// A length that no two of the codes are further apart than.
double extentOf(const Matrix& codes) {
    float farthest = 1e-12F;
    for (std::size_t i = 0; i < codes.rows(); ++i)
        farthest = std::max(farthest, squaredDistance(codes.row(0), codes.row(i)));
    return 2 * std::sqrt(static_cast<double>(farthest));
}

class Evolver {
public:
    explicit Evolver(const Fitting& fitting)
        : m_fitting(fitting),
          m_curator(fitting.curator),
          m_domain(fitting.domain),
          m_random(fitting.curator.random()),
          m_choices(fitting.setting.options),
          m_space(openSpace(fitting, m_choices)),
          m_classOf(classesOf(m_curator, m_domain, fitting.records)),
          m_sizes(measureSizes()),
          m_generator(
              chooseGenerator(fitting.setting.options, m_domain.kind, m_space.allNumbers())),
          m_breeder(openBreeder()),
          m_allowance(m_curator.claim(votesStep)),
          m_design(m_choices, {m_sizes, m_allowance.countNoise(), m_breeder->width(),
                               m_space.width(), m_domain.kind == DataKind::Images}) {}

    std::unique_ptr<Model> run() {
        if (const Recipe& recipe = m_design.recipes.front(); recipe.wasCut)
            m_fitting.warn(
                phrase("The population was cut to %1, to fit in memory.", recipe.population));
        start();
        std::vector<Round> rounds;
        rounds.push_back(chronicle(0, {}));
        const Plane live = planeOf(m_space, m_domain, rounds.back().candidatePoints.view());
        m_fitting.progress.report(phrase("Encoding the records"), 0.1);
        const int count = m_design.rounds;
        const RecordSpace::BlockCodes voters =
            count > 0 ? m_space.encodeByBlock(m_curator, m_fitting.records)
                      : RecordSpace::BlockCodes();
        const int stride = (count + mostRoundsKept - 1) / mostRoundsKept;
        for (int round = 1; round <= count; ++round) {
            m_fitting.progress.report(phrase("Round %1 of %2", round, count),
                                      0.3 + 0.7 * (round - 1) / count);
            for (std::size_t group = 0; group < m_populations.size(); ++group)
                breed(static_cast<int>(group), m_design.recipes[group].degrees[round - 1]);
            const NoisyCounts votes = vote(m_allowance.take(1.0 / (count - round + 1)), voters);
            select(votes.values);
            if ((count - round) % stride != 0)
                continue;
            const Round& kept = rounds.emplace_back(chronicle(round, votes));
            m_fitting.show(populationChart(live, live.project(kept.candidatePoints),
                                           live.project(kept.survivorPoints)));
        }
        if (m_unsupported > 0)
            m_fitting.warn(phrase("In the last round, %1 of %2 classes had no candidate with votes "
                                  "above the noise. Their records say little about the data.",
                                  m_unsupported, m_populations.size()));
        const Round& last = rounds.back();
        Plane plane = planeOf(m_space, m_domain,
                              (count > 0 ? last.survivorPoints : last.candidatePoints).view());
        return EvolutionModel::make(m_domain,
                                    {m_generator.info().name, *m_breeder, m_space, std::move(plane),
                                     survivors(), m_design.finalDegree, std::move(rounds)});
    }

private:
    std::vector<double> measureSizes() {
        Allowance allowance = m_curator.claim(sizesStep);
        const auto classes = static_cast<std::size_t>(classNames(m_domain).size());
        if (classes == 1) {
            m_curator.giveBack(std::move(allowance));
            return {m_domain.records};
        }
        const auto byClass = [&](const Block& block, std::span<int> cells) {
            std::ranges::copy(block[m_classOf].values(), cells.begin());
        };
        std::vector<double> sizes = m_curator.counts(std::move(allowance), classes, byClass).values;
        for (double& size : sizes)
            size = std::max(size, 0.5);
        return sizes;
    }

    /// As many of a side input's records as fit in some hundred megabytes.
    std::optional<Records> sideRecords(const QString& option) const {
        const auto side = m_fitting.setting.side.find(option);
        if (side == m_fitting.setting.side.end())
            return {};
        const std::size_t bytes = 1 + m_domain.shape.values() + 8 * m_domain.dimension +
                                  12 * m_domain.columns.size() +
                                  (m_domain.kind == DataKind::Images ? 12 * m_space.width() : 0);
        return side->second.recordsIn(m_domain,
                                      std::clamp<std::size_t>((1 << 29) / bytes, 1, 100'000));
    }

    std::unique_ptr<Breeder> openBreeder() {
        m_fitting.progress.report(phrase("Preparing the generator"), 0);
        m_start = sideRecords("start");
        m_pool = sideRecords("pool");
        // Images to start from, with nothing else to vary them into, are the pool.
        if (!m_pool && m_generator.info().name == "pool")
            m_pool.swap(m_start);
        return m_generator.open({m_domain, m_fitting.setting.options, classNames(m_domain),
                                 m_space.centre(), m_space.radius(), m_space.codec(),
                                 m_pool ? &*m_pool : nullptr, m_fitting.progress.part(0, 0.1)});
    }

    /// A class starts from the given records of that class, or from all of them if it has none.
    void start() {
        const Matrix given = m_start ? m_breeder->adopt(*m_start) : Matrix();
        std::vector<std::vector<std::size_t>> members(m_sizes.size());
        const std::vector<int> classes =
            m_start ? classesIn(m_domain, *m_start) : std::vector<int>();
        for (const std::size_t i : m_random.permutation(given.rows())) {
            if (classes.at(i) >= 0)
                members[classes[i]].push_back(i);
        }
        for (std::size_t group = 0; group < m_sizes.size(); ++group) {
            Population& population = m_populations.emplace_back();
            const std::size_t count = m_design.recipes[group].start;
            if (given.empty()) {
                population.genomes = Matrix(count, m_breeder->width());
                m_breeder->draw(static_cast<int>(group), population.genomes, m_random);
            } else {
                std::vector<std::size_t>& own = members[group];
                if (own.empty())
                    own = m_random.permutation(given.rows());
                population.genomes =
                    given.select(std::span(own).first(std::min(count, own.size())));
            }
            population.shares.assign(population.genomes.rows(), 1.0 / population.genomes.rows());
        }
    }

    /// Replaces a class's candidates with its survivors and their variations. Without any degree,
    /// all survive.
    void breed(int group, const std::vector<double>& degrees) {
        Population& population = m_populations[group];
        const std::vector<std::size_t> copies =
            m_random.apportion(population.shares, m_design.recipes[group].population);
        Distinct candidates;
        std::vector<std::size_t> parents;
        for (std::size_t i = 0; i < copies.size(); ++i) {
            if (copies[i] > 0 || degrees.empty())
                candidates.add(population.genomes.row(i));
            parents.insert(parents.end(), copies[i], i);
        }
        for (auto next = degrees.begin(); next != degrees.end();) {
            const double degree = *next;
            std::vector<std::size_t> waiting;
            for (; next != degrees.end() && *next == degree; ++next)
                waiting.insert(waiting.end(), parents.begin(), parents.end());
            // A variation that gives nothing new gets a few more tries.
            for (int attempt = 0; attempt < 4 && !waiting.empty(); ++attempt) {
                m_fitting.progress.checkpoint();
                Matrix children = population.genomes.select(waiting);
                m_breeder->vary(group, degree, children, m_random);
                std::vector<std::size_t> again;
                for (std::size_t i = 0; i < waiting.size(); ++i) {
                    if (!candidates.add(children.row(i)))
                        again.push_back(waiting[i]);
                }
                waiting = std::move(again);
            }
        }
        population.genomes = candidates.take();
        population.codes = codesFor(group, population.genomes,
                                    degrees.empty() ? m_design.finalDegree : degrees.front());
    }

    /// With lookahead, a candidate stands where its variations do on average.
    Matrix codesFor(int group, const Matrix& genomes, double degree) {
        if (m_choices.lookahead == 0 || degree <= 0)
            return codesOf(genomes);
        Matrix mean(genomes.rows(), m_space.width());
        for (int look = 0; look < m_choices.lookahead; ++look) {
            Matrix varied = genomes;
            m_breeder->vary(group, degree, varied, m_random);
            const Matrix codes = codesOf(varied);
            for (std::size_t i = 0; i < codes.values().size(); ++i)
                mean.values()[i] += codes.values()[i] / static_cast<float>(m_choices.lookahead);
        }
        return mean;
    }

    /// Each record votes for the nearest candidate of its class, so all classes share one query.
    /// The codes of what the breeder renders, on all cores.
    Matrix codesOf(Rows<const float> genomes) const {
        Matrix codes(genomes.rows(), m_space.width());
        const std::size_t batch = m_domain.kind == DataKind::Images ? 32 : 512;
        parallelRuns(genomes.rows(), batch, [&](std::size_t begin, std::size_t end, int) {
            m_fitting.progress.checkpoint();
            const Matrix part = m_space.encode(m_breeder->render(genomes.slice(begin, end)));
            expect(part.rows() == end - begin, "a record for each genome");
            std::ranges::copy(part.values(), codes.row(begin).data());
        });
        return codes;
    }

    NoisyCounts vote(Allowance allowance, const RecordSpace::BlockCodes& voters) {
        std::vector<NeighbourSearch> searches;
        std::vector<int> firsts{0};
        for (const Population& population : m_populations) {
            searches.emplace_back(population.codes);
            firsts.push_back(firsts.back() + static_cast<int>(population.codes.rows()));
        }
        const auto choose = [&](const Block& block, std::span<int> cells) {
            Matrix buffer;
            forEachGroup(voters(block, buffer), block[m_classOf].values(),
                         [&](int group, const Matrix& codes, std::span<const int> rows) {
                             std::vector<int> nearest(rows.size());
                             searches[group].nearest(codes, nearest);
                             for (std::size_t i = 0; i < rows.size(); ++i)
                                 cells[rows[i]] = firsts[group] + nearest[i];
                         });
        };
        return m_curator.counts(std::move(allowance), firsts.back(), choose);
    }

    void select(std::span<const double> votes) {
        m_unsupported = 0;
        for (std::size_t group = 0; group < m_populations.size(); ++group) {
            Population& population = m_populations[group];
            const auto own = votes.first(population.genomes.rows());
            votes = votes.subspan(own.size());
            std::vector<double>& shares = population.shares;
            shares.assign(own.begin(), own.end());
            if (m_choices.convergent) {
                for (double& share : shares)
                    share /= m_sizes[group];
                shares = projectOntoSimplex(population.codes, shares, extentOf(population.codes),
                                            m_fitting.progress)
                             .probabilities;
            } else {
                applyThreshold(shares, m_design.recipes[group].population);
            }
            // Noise alone reaches about this far among so many candidates.
            const double luck = m_design.noise * std::sqrt(2 * std::log(2.0 * own.size()));
            m_unsupported += std::ranges::max(own) < std::max(luck, m_design.threshold) ? 1 : 0;
        }
    }

    /// Turns noisy votes into shares. When none passes, nothing was learned and all stay.
    void applyThreshold(std::vector<double>& votes, std::size_t population) const {
        double bar = m_design.threshold;
        if (m_choices.ranked && population < votes.size()) {
            std::vector<double> ranked = votes;
            std::ranges::sort(ranked, std::greater());
            bar = std::max(bar, std::nextafter(ranked[population - 1], ranked.back() - 1));
        }
        for (double& vote : votes)
            vote = vote <= bar ? 0 : m_choices.ranked ? 1 : vote - bar;
        const double total = std::reduce(votes.begin(), votes.end());
        for (double& vote : votes)
            vote = total > 0 ? vote / total : 1.0 / votes.size();
    }

    Survivors survivors() const {
        const double records = std::reduce(m_sizes.begin(), m_sizes.end());
        Survivors all;
        for (std::size_t group = 0; group < m_populations.size(); ++group) {
            const Population& population = m_populations[group];
            for (std::size_t i = 0; i < population.shares.size(); ++i) {
                if (const double weight = population.shares[i] * m_sizes[group] / records;
                    weight > 1e-15) {
                    all.genomes.append(population.genomes.row(i));
                    all.weights.push_back(weight);
                    all.classes.push_back(static_cast<int>(group));
                }
            }
        }
        return all;
    }

    Round chronicle(int number, NoisyCounts votes) {
        Round round{.number = number, .noise = votes.noise, .threshold = m_design.threshold};
        std::vector<std::pair<const Population*, std::size_t>> candidates;
        for (const Population& population : m_populations) {
            for (std::size_t i = 0; i < population.shares.size(); ++i)
                candidates.emplace_back(&population, i);
        }
        round.candidates = candidates.size();
        m_random.shuffle(candidates);
        const std::size_t shown = std::clamp<std::size_t>((1 << 17) / m_space.width(), 32, 1500);
        Matrix first;
        for (const auto& [population, i] : candidates) {
            if (number == 0 && first.rows() < shown)
                first.append(population->genomes.row(i));
            if (number == 0)
                continue;
            const bool survives = population->shares[i] > 0;
            round.survivors += survives ? 1 : 0;
            Matrix& points = survives ? round.survivorPoints : round.candidatePoints;
            if (points.rows() < shown)
                points.append(population->codes.row(i));
        }
        if (number == 0)
            round.candidatePoints = codesOf(first);

        std::ranges::sort(votes.values, std::greater());
        const std::size_t ranks = std::min<std::size_t>(votes.values.size(), 200);
        for (std::size_t i = 0; i < ranks; ++i) {
            const std::size_t rank =
                i * (round.candidates - 1) / std::max<std::size_t>(1, ranks - 1);
            round.votes.push_back(static_cast<float>(votes.values[rank]));
        }

        const std::size_t size = std::max(m_breeder->width(), m_domain.shape.values() / 16);
        const Survivors now = survivors();
        Survivors sample = offspring(*m_breeder, now, now.weights,
                                     std::clamp<std::size_t>(12'000 / size, 12, 1000),
                                     m_design.finalDegree, m_random);
        round.genomes = std::move(sample.genomes);
        round.classes = std::move(sample.classes);
        return round;
    }

    const Fitting& m_fitting;
    Curator& m_curator;
    const Domain& m_domain;
    Random& m_random;
    EvolutionOptions m_choices;
    RecordSpace m_space;
    PerRecord<int> m_classOf;
    std::vector<double> m_sizes;
    const Generator& m_generator;
    std::optional<Records> m_start;
    std::optional<Records> m_pool;
    std::unique_ptr<Breeder> m_breeder;
    Allowance m_allowance;
    Design m_design;
    std::vector<Population> m_populations;
    int m_unsupported = 0;
};

} // namespace

std::vector<PlanStep> planSteps(const Setting& setting, const EvolutionOptions& choices) {
    const bool labelled =
        !setting.declarations.label.isEmpty() || !setting.outline.labelColumn.isEmpty();
    const bool measured = setting.outline.kind == DataKind::Vectors && !choices.radius;
    return {{regionStep, measured ? 0.15 : 0}, {sizesStep, labelled ? 0.02 : 0}, {votesStep, 1}};
}

double voteShare(const Plan& plan) {
    return std::ranges::find(plan.steps(), votesStep, &PlanStep::name)->share;
}

std::unique_ptr<Model> evolve(const Fitting& fitting) {
    return Evolver(fitting).run();
}

} // namespace understudy::evolution
