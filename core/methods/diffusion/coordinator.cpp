#include "core/base/packing.h"
#include "core/methods/continuation.h"
#include "core/methods/diffusion/recipe.h"
#include "core/methods/diffusion/roles.h"
#include "core/privacy/accounting/accountant.h"
#include "core/training/curvature.h"

#include <QCborArray>
#include <QElapsedTimer>

#include <algorithm>
#include <map>
#include <numeric>

namespace understudy::diffusion {
namespace {

constexpr double surveyProgress = 0.05;
/// The model is a running mean of the rounds, in which round r has the weight recency / r.
constexpr double recency = 5;
constexpr int mostMarks = 8;
/// The earlier models that a result keeps hold about this many parameters in all.
constexpr std::size_t keptParameters = 400'000;

double positive(const QCborValue& stored) {
    const double value = stored.toDouble();
    requireSound(value > 0 && value < 1e13);
    return value;
}

/// The loss's curvature at the start, on rows whose columns follow their noisy histograms
/// independently. So it costs no privacy.
Spectrum publicSpectrum(const Blueprint& blueprint, double clip, Random& random,
                        const Progress& progress) {
    constexpr std::size_t rows = 256;
    const Form& form = *blueprint.form;
    Matrix inputs(rows, blueprint.network.inputs());
    Matrix targets(rows, form.targetWidth());
    std::vector<std::uint16_t> bins(blueprint.variables.size());
    for (std::size_t i = 0; i < rows; ++i) {
        for (std::size_t j = 0; j < bins.size(); ++j)
            bins[j] = static_cast<std::uint16_t>(random.pick(blueprint.variables[j].shares));
        form.corrupt(bins, random, inputs.row(i), targets.row(i));
    }
    const std::vector<float> parameters = form.firstParameters();
    NetworkHessian hessian(blueprint.network, parameters, inputs, targets, lossOf(form));
    hessian.weighAsClipped(clip);
    return estimateSpectrum(hessian, {.iterations = 24, .seed = random.next()}, progress).spectrum;
}

class Coordinator {
public:
    explicit Coordinator(const Coordinating& coordinating)
        : m_run(coordinating),
          m_recipe(m_run.setting, m_run.plan, m_run.domain.records,
                   modelledColumns(m_run.domain).size()),
          m_steps(m_run.sites.sites().size()),
          m_faulty(m_steps.size()) {}

    std::unique_ptr<Model> run() {
        Continuation* const continuation = m_run.continuation;
        if (continuation != nullptr && continuation->model != nullptr)
            restore(*continuation);
        else
            start();
        try {
            train();
        } catch (const Error& error) {
            if (error.kind() != Error::Kind::Cancelled || continuation == nullptr || m_round == 0)
                throw;
            continuation->stopped = true;
        }
        const bool stopped = continuation != nullptr && continuation->stopped;
        if (stopped) {
            save();
            m_run.warn(phrase("The run was stopped after round %1 of %2, and this is its model "
                              "from then. The whole ε stays charged.",
                              m_round, m_recipe.rounds));
        } else if (std::cmp_less(m_round, m_recipe.rounds)) {
            m_run.warn(phrase(
                "Training ended after round %1 of %2, when no site had a paid step "
                "left or none answered. Steps that were lost to an interruption count as taken.",
                m_round, m_recipe.rounds));
        }
        mark(false);
        return model();
    }

private:
    std::vector<std::size_t> usableSites() const {
        std::vector<std::size_t> sites = m_run.sites.present();
        std::erase_if(sites, [&](std::size_t site) { return m_faulty[site]; });
        return sites;
    }

    double weightOf(std::size_t site) const {
        return m_recipe.weightOf(m_run.sites.sites()[site].records);
    }

    /// Gives `take` each answer that comes. A site whose answer it refuses is not asked again.
    void ask(const QCborMap& request, const std::vector<std::size_t>& sites,
             const std::function<void(std::size_t, const QCborMap&)>& take) {
        const std::vector<std::optional<QCborMap>> answers = m_run.sites.ask(request, sites);
        for (std::size_t i = 0; i < sites.size(); ++i) {
            try {
                if (const std::optional<QCborMap>& answer = answers[i])
                    take(sites[i], *answer);
            } catch (const Error&) {
                m_faulty[sites[i]] = true;
                m_run.warn(phrase("The site \"%1\" sent an answer that cannot be used, and the run "
                                  "went on without it.",
                                  m_run.sites.sites()[sites[i]].name));
            }
        }
    }

    void requireSites() const {
        if (usableSites().empty())
            throw failure(phrase("Every site dropped out before training began."),
                          phrase("Check the sites, and start a new run."));
    }

    /// The sites' counts added up, and scaled to make up for those that did not answer. The last
    /// entry has no counts, and the noise of one that takes all the histograms' budget.
    std::vector<NoisyCounts> countEverywhere(const QCborArray& queries,
                                             const std::vector<std::size_t>& cells) {
        std::vector<NoisyCounts> totals(cells.size() + 1);
        double heard = 0;
        ask({{"ask", "count"}, {"queries", queries}}, usableSites(),
            [&](std::size_t site, const QCborMap& answer) {
                std::vector<NoisyCounts> sums = totals;
                sums.back().noise = std::hypot(sums.back().noise, positive(answer.value("noise")));
                for (std::size_t q = 0; q < cells.size(); ++q) {
                    const QCborValue one = answer.value("answers")[static_cast<qint64>(q)];
                    const std::vector<double> counts = unpack<double>(one["counts"]);
                    requireSound(counts.size() == cells[q]);
                    sums[q].values.resize(cells[q]);
                    for (std::size_t cell = 0; cell < cells[q]; ++cell)
                        sums[q].values[cell] += std::clamp(counts[cell], -1e15, 1e15);
                    sums[q].noise = std::hypot(sums[q].noise, positive(one["noise"]));
                }
                totals = std::move(sums);
                heard += m_run.sites.sites()[site].records;
            });
        requireSites();
        const double scale = m_run.domain.records / std::max(heard, 1.0);
        for (NoisyCounts& total : totals) {
            total.noise *= scale;
            for (double& count : total.values)
                count *= scale;
        }
        return totals;
    }

    /// Surveys all columns side by side, so that a few exchanges are enough.
    std::vector<Bins> survey() {
        const Domain& domain = m_run.domain;
        const std::vector<std::size_t> columns = modelledColumns(domain);
        double noise = countEverywhere({}, {}).back().noise;
        std::vector<HistogramSurvey> surveys;
        for (const double fraction : histogramFractions(domain)) {
            surveys.emplace_back(domain.columns[columns[surveys.size()]], domain.records,
                                 noise / std::sqrt(fraction));
            noise /= std::sqrt(1 - fraction);
        }
        for (;;) {
            m_run.progress.report(phrase("Measuring each column"), 0);
            QCborArray queries;
            std::vector<std::size_t> asking;
            std::vector<std::size_t> cells;
            for (std::size_t j = 0; j < surveys.size(); ++j) {
                if (const std::optional<HistogramQuery> query = surveys[j].query()) {
                    queries << QCborMap{{"variable", static_cast<qint64>(j)},
                                        {"starts", pack<double>(query->starts)},
                                        {"fraction", query->fraction}};
                    asking.push_back(j);
                    cells.push_back(query->cells(ValueGrid(domain.columns[columns[j]])));
                }
            }
            if (asking.empty())
                break;
            const std::vector<NoisyCounts> totals = countEverywhere(queries, cells);
            for (std::size_t q = 0; q < asking.size(); ++q)
                surveys[asking[q]].take(totals[q]);
        }
        std::vector<Bins> bins;
        bins.reserve(surveys.size());
        for (std::size_t j = 0; j < surveys.size(); ++j)
            bins.emplace_back(domain.columns[columns[j]], surveys[j].histogram(),
                              m_recipe.binLimits);
        return bins;
    }

    void start() {
        m_recipe.architecture.seed = m_run.random.next() >> 1;
        m_blueprint = std::make_shared<Blueprint>(m_run.domain, m_recipe.architecture, survey());
        m_server.parameters = m_average = m_blueprint->form->firstParameters();
        m_history.rate = m_recipe.paidRate();
        m_history.paidRounds = static_cast<qint64>(m_recipe.paidRounds());
        m_history.budget = m_run.plan.budget().epsilon();
        for (const SiteStatus& site : m_run.sites.sites())
            m_history.sites << site.name;
        mark(true);
    }

    void restore(const Continuation& from) {
        const auto* earlier = dynamic_cast<const DiffusionModel*>(from.model);
        requireSound(earlier != nullptr && earlier->history().sites.size() == std::ssize(m_steps));
        m_blueprint = earlier->blueprint();
        m_average = earlier->parameters();
        m_round = earlier->round();
        m_history = earlier->history();
        m_server = {m_blueprint->unpackParameters(from.state.value("parameters")),
                    unpack<float>(from.state.value("mean")),
                    unpack<float>(from.state.value("square"))};
        const qint64 noted = from.state.value("used").toInteger(-1);
        requireSound(noted >= 0 && m_server.mean.size() == m_server.square.size() &&
                     (m_server.mean.empty() || m_server.mean.size() == m_average.size()) &&
                     std::ranges::all_of(m_server.square, [](float value) { return value >= 0; }));
        m_used = std::min(std::max<std::size_t>(from.used, noted), m_recipe.paidRounds());
    }

    void begin() {
        QCborMap request{{"ask", "begin"},
                         {"blueprint", m_blueprint->save()},
                         {"used", static_cast<qint64>(m_used)}};
        if (m_recipe.noise == Noise::Curvature) {
            const Spectrum spectrum = publicSpectrum(*m_blueprint, m_recipe.clip, m_run.random,
                                                     {{}, m_run.progress.stopRequested});
            request.insert(QStringLiteral("curvatures"), pack<double>(spectrum.values));
            request.insert(QStringLiteral("counts"), pack<double>(spectrum.counts));
        }
        ask(request, usableSites(), [](std::size_t, const QCborMap&) {});
        requireSites();
        // As each site's curator does it, so that the figures rest on no site's word.
        m_history.multiplier =
            calibrateNoise(m_recipe.paidRate(), m_recipe.paidRounds(), m_run.plan.sampledBudget());
        m_history.singleRound = epsilonAfter(roundsOf(m_recipe.localSteps));
    }

    /// The sites that have taken the fewest steps, with ties drawn at random.
    std::vector<std::size_t> chooseSites() {
        std::vector<std::size_t> sites = usableSites();
        std::erase_if(sites,
                      [&](std::size_t s) { return m_steps[s] >= m_recipe.stepsLeft(m_used); });
        m_run.random.shuffle(sites);
        std::ranges::stable_sort(sites, {}, [&](std::size_t site) { return m_steps[site]; });
        sites.resize(std::min(sites.size(), m_recipe.sitesPerRound));
        std::ranges::sort(sites);
        return sites;
    }

    void train() {
        if (m_used == m_recipe.paidRounds())
            return;
        save();
        report();
        begin();
        while (std::cmp_less(m_round, m_recipe.rounds)) {
            const std::vector<std::size_t> sites = chooseSites();
            if (sites.empty())
                break;
            report();
            if (!runRound(sites))
                continue;
            // Marks lie closer at the start, where both ε and the model change fastest.
            const auto place = [&](int round) {
                return std::floor(mostMarks *
                                  std::sqrt(round / static_cast<double>(m_recipe.rounds)));
            };
            if (place(m_round) > place(m_round - 1)) {
                const auto apart =
                    std::min<std::size_t>(3, 1 + mostMarks * m_average.size() / keptParameters);
                mark(m_history.marks.size() % apart == 0 &&
                     std::cmp_less(m_round, m_recipe.rounds));
                m_run.show(m_history.chart());
            }
            if (m_round == 1 || m_sinceSave.hasExpired(m_saveInterval))
                save();
        }
    }

    /// Returns whether any site answered.
    bool runRound(const std::vector<std::size_t>& sites) {
        // A step counts once it is asked for, whether or not its result comes back.
        for (const std::size_t site : sites)
            m_steps[site] =
                std::min(m_steps[site] + m_recipe.localSteps, m_recipe.stepsLeft(m_used));
        std::vector<float> average(m_average.size());
        double total = 0;
        ask({{"ask", "train"}, {"parameters", pack<float>(m_server.parameters)}}, sites,
            [&](std::size_t site, const QCborMap& answer) {
                const std::vector<float> own =
                    m_blueprint->unpackParameters(answer.value("parameters"));
                total += weightOf(site);
                blend(average, own, weightOf(site) / total);
            });
        if (total == 0)
            return false;
        m_server.update(average, m_recipe.strategy, m_recipe.serverRate, ++m_round);
        blend(m_average, m_server.parameters, std::min(1.0, recency / m_round));
        return true;
    }

    /// The limit keeps every later sum finite, whatever a site sends.
    static void blend(std::span<float> mean, std::span<const float> values, double weight) {
        const auto part = static_cast<float>(weight);
        for (std::size_t i = 0; i < mean.size(); ++i)
            mean[i] += part * (std::clamp(values[i], -1e9F, 1e9F) - mean[i]);
    }

    void report() const {
        const double done = m_round / static_cast<double>(m_recipe.rounds);
        m_run.progress.report(phrase("Training"), std::lerp(surveyProgress, 1, done));
    }

    std::size_t roundsOf(std::size_t steps) const {
        return (steps + m_recipe.bands - 1) / m_recipe.bands;
    }

    /// What a site has spent after this many of its paid rounds.
    double epsilonAfter(std::size_t rounds) {
        const Plan& plan = m_run.plan;
        if (rounds == m_recipe.paidRounds())
            return plan.budget().epsilon();
        const auto [known, isNew] = m_epsilons.try_emplace(rounds);
        if (isNew)
            known->second = plan.epsilonWithSampled(
                rounds == 0 ? 0
                            : dominatingMu(Event::gaussian(m_history.multiplier,
                                                           m_recipe.paidRate(), rounds),
                                           plan.sampledBudget().delta));
        return known->second;
    }

    void mark(bool keepModel) {
        if (!m_history.marks.empty() && m_history.marks.back().round == m_round)
            return;
        History::Mark added{m_round};
        for (const std::size_t steps : m_steps)
            added.epsilons.push_back(epsilonAfter(m_used + roundsOf(steps)));
        if (keepModel)
            added.parameters = History::halved(m_average);
        m_history.marks.push_back(std::move(added));
    }

    std::unique_ptr<Model> model() const {
        return std::make_unique<DiffusionModel>(m_run.domain, m_blueprint, m_average, m_round,
                                                m_history);
    }

    void save() {
        m_sinceSave.start();
        if (m_run.continuation == nullptr || !m_run.continuation->save)
            return;
        const std::size_t used = m_used + roundsOf(std::ranges::max(m_steps));
        m_run.continuation->save(*model(), {{"parameters", pack<float>(m_server.parameters)},
                                            {"mean", pack<float>(m_server.mean)},
                                            {"square", pack<float>(m_server.square)},
                                            {"used", static_cast<qint64>(used)}});
        m_saveInterval = std::max<qint64>(1000, 30 * m_sinceSave.restart());
    }

    const Coordinating& m_run;
    Recipe m_recipe;
    std::shared_ptr<const Blueprint> m_blueprint;
    Server m_server;
    std::vector<float> m_average;
    int m_round = 0;
    History m_history;

    std::size_t m_used = 0;           ///< The paid rounds that earlier segments took.
    std::vector<std::size_t> m_steps; ///< What each site was asked to take in this segment.
    std::vector<bool> m_faulty;
    std::map<std::size_t, double> m_epsilons;
    QElapsedTimer m_sinceSave;
    qint64 m_saveInterval = 0; ///< In milliseconds.
};

} // namespace

std::unique_ptr<Model> coordinateRounds(const Coordinating& coordinating) {
    return Coordinator(coordinating).run();
}

} // namespace understudy::diffusion
