#include "core/base/packing.h"
#include "core/base/parallel.h"
#include "core/methods/diffusion/recipe.h"
#include "core/methods/diffusion/roles.h"
#include "core/training/mixing_matrix.h"

#include <QCborArray>
#include <QCborMap>

#include <algorithm>
#include <utility>

namespace understudy::diffusion {
namespace {

/// Parameters are updated in parts that stay in the cache, on all cores.
constexpr std::size_t partSize = 1 << 15;

/// A long run repeats the bands of a shorter one, which hardly differ and are solved at once.
MatrixD mixingFor(MixingProblem problem) {
    constexpr std::size_t mostSolved = 2000;
    const std::size_t steps = std::exchange(problem.steps, std::min(problem.steps, mostSolved));
    MatrixD solved = cachedMixing(problem);
    if (solved.empty() || steps == problem.steps)
        return solved;
    std::vector<std::size_t> rows(steps);
    for (std::size_t step = 0; step < steps; ++step)
        rows[step] = std::min(step, mostSolved / 2);
    return solved.select(rows);
}

class Trainer final : public SiteRole {
public:
    Trainer(const Setting& setting, const Seat& seat)
        : m_curator(seat.curator),
          m_domain(seat.domain),
          m_records(seat.records),
          m_columns(modelledColumns(seat.domain)),
          m_recipe(setting, seat.curator.plan(), seat.domain.records, m_columns.size()),
          m_batch(m_recipe.rate * m_recipe.weightOf(seat.sizes[seat.index])) {
        Allowance whole = m_curator.claim(histogramStep);
        m_countNoise = whole.countNoise();
        for (const double fraction : histogramFractions(m_domain))
            m_allowances.push_back(whole.take(fraction));
    }

    QCborMap answer(const QCborMap& request) override {
        const QString kind = request.value("ask").toString();
        if (kind == "count")
            return count(request.value("queries").toArray());
        if (kind == "begin" && !m_stream)
            return begin(request);
        requireSound(kind == "train" && m_stream);
        return train(m_blueprint->unpackParameters(request.value("parameters")));
    }

    std::optional<double> expectedSeconds(const QCborMap& request) const override {
        if (request.value("ask") != "train")
            return {};
        // Ten times the forecast's figures for the gradients of a batch, and for their noise.
        const auto parameters = static_cast<double>(m_blueprint->network.parameterCount());
        return static_cast<double>(m_recipe.localSteps) *
               ((parameters + 4e4) * m_batch * 3e-10 + parameters * 3e-8);
    }

private:
    QCborMap count(const QCborArray& queries) {
        QCborArray answers;
        for (const QCborValue stored : queries) {
            const auto variable = static_cast<std::size_t>(stored["variable"].toInteger(-1));
            const HistogramQuery query{unpack<double>(stored["starts"]),
                                       stored["fraction"].toDouble()};
            requireSound(variable < m_columns.size() && m_allowances[variable].share() > 1e-12 &&
                         query.fraction >= 0.01 && query.fraction <= 1);
            const std::size_t column = m_columns[variable];
            const NoisyCounts counts =
                query.answer(m_curator, m_allowances[variable], ValueGrid(m_domain.columns[column]),
                             m_records.columns[column]);
            answers << QCborMap{{"counts", pack<double>(counts.values)}, {"noise", counts.noise}};
        }
        return {{"noise", m_countNoise}, {"answers", answers}};
    }

    QCborMap begin(const QCborMap& request) {
        m_blueprint = Blueprint::load(m_domain, request.value("blueprint"));
        m_recipe.architecture.seed = m_blueprint->architecture.seed;
        // Whatever the aggregator says was used, the noise covers all the rounds of the recipe.
        const auto used = static_cast<std::size_t>(request.value("used").toInteger(-1));
        requireSound(m_blueprint->architecture == m_recipe.architecture &&
                     used < m_recipe.paidRounds());
        m_steps = m_recipe.stepsLeft(used);

        MixingProblem problem{.steps = m_steps,
                              .bands = std::min(m_recipe.bands, m_steps),
                              .learningRate = m_recipe.learningRate,
                              .toeplitz = true};
        if (m_recipe.noise == Noise::Curvature) {
            const auto& [values, counts] =
                problem.spectrum = {unpack<double>(request.value("curvatures")),
                                    unpack<double>(request.value("counts"))};
            const auto usable = [](double value) { return value >= 0 && value < 1e12; };
            requireSound(values.size() == counts.size() && values.size() <= 10'000 &&
                         std::ranges::all_of(values, usable) &&
                         std::ranges::all_of(counts, usable));
        }
        m_stream = m_curator.beginGradients(
            trainingStep, {m_recipe.paidRate(), m_steps, mixingFor(problem), used});

        m_bins = m_curator.derive<std::uint16_t>(
            m_blueprint->variables.size(), [&](const Block& block, Rows<std::uint16_t> bins) {
                for (std::size_t j = 0; j < m_columns.size(); ++j) {
                    const Rows<const double> cells = block[m_records.columns[m_columns[j]]];
                    for (std::size_t i = 0; i < block.size(); ++i)
                        bins(i, j) = m_blueprint->bins[j].binOf(cells(i));
                }
            });
        if (m_recipe.architecture.form == FormKind::FinDiff) {
            const std::size_t count = m_blueprint->network.parameterCount();
            for (std::size_t begin = 0; begin < count; begin += partSize)
                m_adams.emplace_back(std::min(partSize, count - begin));
        }
        return {};
    }

    QCborMap train(const std::vector<float>& common) {
        const std::size_t steps = std::min(m_recipe.localSteps, m_steps - m_stream->stepsTaken());
        if (steps == 0)
            throw badInput(phrase("This site has taken all the steps that its budget pays for."),
                           phrase("Start a new run to train further."));
        const Form& form = *m_blueprint->form;
        const auto prepare = [&](const Block& block, std::span<const std::uint64_t> seeds,
                                 Rows<float> inputs, Rows<float> targets) {
            const Rows<const std::uint16_t> bins = block[m_bins];
            for (std::size_t i = 0; i < block.size(); ++i) {
                Random random(seeds[i]);
                form.corrupt(bins.row(i), random, inputs.row(i), targets.row(i));
            }
        };
        std::vector<float> parameters = common;
        const GradientQuery query{m_blueprint->network, parameters, m_recipe.clip,
                                  form.targetWidth(),   prepare,    lossOf(form)};
        const auto toMean = static_cast<float>(1 / m_batch);
        const auto pull = static_cast<float>(m_recipe.proximal);
        const auto rate = static_cast<float>(m_recipe.learningRate);
        std::vector<float> gradient(parameters.size());
        for (std::size_t step = 0; step < steps; ++step) {
            m_stream->next(query, gradient);
            parallelRuns(gradient.size(), partSize, [&](std::size_t begin, std::size_t end, int) {
                const std::span<float> own = std::span(parameters).subspan(begin, end - begin);
                const std::span<float> slope = std::span(gradient).subspan(begin, end - begin);
                for (std::size_t i = 0; i < own.size(); ++i)
                    slope[i] *= toMean;
                for (std::size_t i = 0; pull > 0 && i < own.size(); ++i)
                    slope[i] += pull * (own[i] - common[begin + i]);
                if (!m_adams.empty()) {
                    m_adams[begin / partSize].step(own, slope, rate);
                    return;
                }
                for (std::size_t i = 0; i < own.size(); ++i)
                    own[i] -= rate * slope[i];
            });
        }
        return {{"parameters", pack<float>(parameters)}};
    }

    Curator& m_curator;
    const Domain& m_domain;
    const PrivateRecords& m_records;
    std::vector<std::size_t> m_columns;
    Recipe m_recipe;
    double m_batch; ///< Its expected size.
    double m_countNoise = 0;
    std::vector<Allowance> m_allowances; ///< For each column's histogram.

    std::shared_ptr<const Blueprint> m_blueprint;
    PerRecord<std::uint16_t> m_bins;
    std::unique_ptr<GradientStream> m_stream;
    std::size_t m_steps = 0;
    std::vector<Adam> m_adams; ///< One for each part of FinDiff's parameters.
};

} // namespace

LossFunction lossOf(const Form& form) {
    return [&form](Rows<const float> outputs, Rows<const float> targets, Rows<float> deltas) {
        for (std::size_t i = 0; i < outputs.rows(); ++i)
            form.lossGradient(outputs.row(i), targets.row(i), deltas.row(i));
    };
}

std::unique_ptr<SiteRole> makeSiteRole(const Setting& setting, const Seat& seat) {
    return std::make_unique<Trainer>(setting, seat);
}

} // namespace understudy::diffusion
