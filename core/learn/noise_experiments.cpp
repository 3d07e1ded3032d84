// Experiments on a single noisy answer.

#include "core/base/error.h"
#include "core/data/dataset.h"
#include "core/discovery/discovery.h"
#include "core/learn/lab.h"
#include "core/privacy/accounting/interpretation.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy::lab {
namespace {

using Style = Series::Style;

/// Records that each hold one number.
std::shared_ptr<const Dataset> numbers(std::vector<float> values) {
    return std::make_shared<const Dataset>(
        Dataset{.kind = DataKind::Vectors,
                .size = values.size(),
                .features = Matrix::adopt(std::move(values), 1)});
}

double shareAbove(std::span<const double> sorted, double threshold) {
    return static_cast<double>(sorted.end() - std::ranges::upper_bound(sorted, threshold)) /
           static_cast<double>(sorted.size());
}

/// Each cell is a clinic of its own, and the odd ones have one more patient.
Observation attacker(const Options& settings, std::uint64_t seed, const Progress& progress) {
    constexpr int others = 10;
    constexpr std::size_t clinics = 12000;
    const Budget budget(valueOf(settings, "epsilon"), valueOf(settings, "delta"));
    std::vector<float> clinicOf;
    for (std::size_t clinic = 0; clinic < clinics; ++clinic)
        clinicOf.insert(clinicOf.end(), others + clinic % 2, static_cast<float>(clinic));
    Curator curator(numbers(std::move(clinicOf)), Clearance::forPractice(oneStep(budget), seed),
                    progress);
    const PerRecord<float> clinic = curator.features();
    const NoisyCounts counts =
        curator.counts(curator.claim("Answer"), clinics, [&](const Block& block, auto cells) {
            std::ranges::copy(block[clinic].values(), cells.begin());
        });

    Observation observation;
    for (int round = 0; round < 200; ++round) {
        const std::size_t chosen = curator.random().below(clinics);
        observation.guesses.push_back(
            {phrase("The published count is %1. Is the patient in the data?",
                    QString::number(counts.values[chosen], 'f', 1)),
             chosen % 2 == 1});
    }
    std::vector<double> without;
    std::vector<double> with;
    for (std::size_t index = 0; index < clinics; ++index)
        (index % 2 == 0 ? without : with).push_back(counts.values[index]);
    std::ranges::sort(without);
    std::ranges::sort(with);
    const double middle = others + 0.5;
    const double reach = 0.5 + 3.5 * counts.noise;
    observation.charts.push_back(
        {.title = phrase("What gets published"),
         .xTitle = phrase("Noisy count"),
         .yTitle = phrase("Share of releases"),
         .series = {
             histogram(phrase("Without the patient"), without, middle - reach, middle + reach, 36),
             histogram(phrase("With the patient"), with, middle - reach, middle + reach, 36)}});

    Series found{.name = phrase("A threshold on the count"), .colour = 2};
    Series bound{.name = phrase("The limit that ε and δ set"), .colour = 4};
    for (int step = 0; step <= 80; ++step) {
        const double threshold = middle + reach * (1 - step / 40.0) * 1.3;
        add(found, shareAbove(without, threshold), shareAbove(with, threshold));
        const double rate = std::pow(step / 80.0, 3);
        add(bound, rate, bestTruePositiveRate({budget.epsilon(), budget.delta()}, rate));
    }
    observation.charts.push_back(
        {.title = phrase("How well an attacker can do"),
         .xTitle = phrase("Wrongly named when absent"),
         .yTitle = phrase("Spotted when present"),
         .series = {
             found, bound, {phrase("A coin"), Style::DashedLine, {0, 1}, {0, 1}, {}, {}, 0}}});
    const double right = (shareAbove(with, middle) + 1 - shareAbove(without, middle)) / 2;
    observation.figures = {{"noise", counts.noise}, {"attacker_right", right}};
    observation.finding = phrase("The noise is about ±%1, and the patient adds 1.", counts.noise);
    observation.answer = phrase("Here the best rule, \"yes above %1\", is right %2 of the time.",
                                middle, percent(right));
    return observation;
}

/// In thousands, with a long tail.
std::vector<float> drawIncomes(std::size_t count) {
    Random random(7);
    std::vector<float> incomes(count);
    for (float& income : incomes)
        income = static_cast<float>(35 * std::exp(0.8 * random.normal()));
    return incomes;
}

Observation clipping(const Options& settings, std::uint64_t seed, const Progress& progress) {
    constexpr std::size_t people = 1000;
    constexpr int repeats = 40;
    const std::vector<float> incomes = drawIncomes(people);
    const double truth = std::accumulate(incomes.begin(), incomes.end(), 0.0) / people;
    const double chosen = valueOf(settings, "clip");
    const Plan plan = oneStep(Budget(valueOf(settings, "epsilon"), delta));
    const auto biasAt = [&](double clip) {
        const auto excess = [clip](double sum, float x) { return sum + std::max(0.0, x - clip); };
        return std::accumulate(incomes.begin(), incomes.end(), 0.0, excess) / people;
    };
    const auto noiseAt = [&](double clip) { return plan.countNoise(1) * clip / people; };

    Curator curator(numbers(incomes), Clearance::forPractice(plan, seed), progress);
    const PerRecord<float> income = curator.features();
    const VectorQuery query{1, {chosen}, [&](const Block& block, auto, Rows<float> out) {
                                std::ranges::copy(block[income].values(), out.data());
                            }};
    Series answers{.name = phrase("Private averages"), .style = Style::Points};
    for (int repeat = 1; repeat <= repeats; ++repeat) {
        curator.renew(Clearance::forPractice(plan, seed));
        add(answers, repeat, curator.sums(curator.claim("Answer"), query).sums(0, 0) / people);
    }

    Series bias{.name = phrase("Bias")};
    Series noise{.name = phrase("Noise")};
    Series total{.name = phrase("Both")};
    double best = chosen;
    const auto errorAt = [&](double clip) { return std::hypot(biasAt(clip), noiseAt(clip)); };
    for (int step = 0; step <= 60; ++step) {
        const double clip = 10 * std::pow(300, step / 60.0);
        if (biasAt(clip) > errorAt(clip) / 30)
            add(bias, clip, biasAt(clip));
        add(noise, clip, noiseAt(clip));
        add(total, clip, errorAt(clip));
        best = errorAt(clip) < errorAt(best) ? clip : best;
    }
    const Series here = yourChoice(chosen, errorAt(chosen));
    return {
        .charts =
            {{.title = phrase("The same question, asked %1 times", repeats),
              .xTitle = phrase("Try"),
              .yTitle = phrase("Average income (thousands)"),
              .series = {answers,
                         {phrase("The truth"), Style::DashedLine, {1, repeats}, {truth, truth}}}},
             {.title = phrase("The error at each bound"),
              .xTitle = phrase("Clipping bound (thousands)"),
              .yTitle = phrase("Typical error (thousands)"),
              .logX = true,
              .logY = true,
              .series = {bias, noise, total, here}}},
        .finding = phrase("Clipping at %1 lowers the average by %2, and noise moves it by about "
                          "%3. Together they make a typical error of %4.",
                          chosen, biasAt(chosen), noiseAt(chosen), errorAt(chosen)),
        .answer = phrase("At this ε the error is least near a bound of %1.", std::round(best)),
        .lastChartAnswers = true,
        .figures = {{"bias", biasAt(chosen)}, {"noise", noiseAt(chosen)}, {"best_clip", best}}};
}

/// The upper bound that private discovery finds, or nothing if it finds none.
std::optional<double> privateMaximum(const std::vector<double>& salaries, Budget budget,
                                     std::uint64_t seed, const Progress& progress) {
    std::vector<std::string> cells;
    cells.reserve(salaries.size());
    for (const double salary : salaries)
        cells.push_back(std::to_string(std::lround(salary)));
    const auto data = std::make_shared<const Dataset>(
        Dataset{.size = cells.size(), .columns = {TextColumn::fromCells("salary", cells)}});
    const Declarations declared{
        {{{.name = "salary", .type = ColumnType::Integer, .min = 0, .nullable = false}}}};
    const Plan plan(budget, {}, Accounting::Gaussian, planDiscovery(data->outline(), declared));
    Curator curator(data, Clearance::forPractice(plan, seed), progress);
    try {
        const Column column = discover(curator, declared).domain.columns.front();
        return column.isModelled() ? std::optional(column.max) : std::nullopt;
    } catch (const Error& error) {
        if (error.kind() != Error::Kind::BadInput)
            throw;
        return std::nullopt;
    }
}

Observation bounds(const Options& settings, std::uint64_t seed, const Progress& progress) {
    constexpr std::size_t staff = 3000;
    const double top = valueOf(settings, "salary");
    const Budget budget(valueOf(settings, "epsilon"), delta);
    Random random(7);
    std::vector<double> salaries(staff);
    for (double& salary : salaries)
        salary = std::round(48 * std::exp(0.3 * random.normal()));

    Series read{.name = phrase("Read from the data"), .style = Style::Bars, .colour = 4};
    Series found{.name = phrase("Found privately"), .style = Style::Bars, .colour = 0};
    for (const int present : {0, 1}) {
        if (present == 1)
            salaries.push_back(top);
        add(read, present, *std::ranges::max_element(salaries));
        add(found, present, privateMaximum(salaries, budget, seed, progress).value_or(0));
    }
    Series spread = histogram(phrase("Staff"), salaries, 0, 160, 40);
    const double height = *std::ranges::max_element(spread.y);
    Observation observation{
        .charts = {{.title = phrase("The upper bound that gets published"),
                    .yTitle = phrase("Salary (thousands)"),
                    .categories = {phrase("Without the director"), phrase("With the director")},
                    .series = {read, found}},
                   {.title = phrase("The salaries"),
                    .xTitle = phrase("Salary (thousands)"),
                    .yTitle = phrase("Share of staff"),
                    .series = {spread, upright(phrase("The director"), top, height, 4)}}},
        .finding = phrase("Read from the data, the bound goes from %1 to %2 when the director "
                          "joins.",
                          read.y[0], read.y[1]),
        .figures = {{"read_without", read.y[0]},
                    {"read_with", read.y[1]},
                    {"private_without", found.y[0]},
                    {"private_with", found.y[1]}}};
    observation.finding +=
        ' ' + (found.y[0] > 0 && found.y[1] > 0
                   ? phrase("Found privately, it is %1 and then %2.", found.y[0], found.y[1])
                   : phrase("At this ε no bound can be found privately, so a real "
                            "run would ask you to declare one."));
    return observation;
}

} // namespace

std::vector<Experiment> noiseExperiments() {
    return {{"attacker",
             {epsilonParameter(3),
              parameter("delta", "δ", delta, {1e-9, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 0.1, 0.3})},
             attacker},
            {"clipping",
             {parameter("clip", phrase("Clipping bound"), 50,
                        {10, 15, 20, 30, 50, 70, 100, 150, 200, 300, 500, 700, 1000, 2000, 3000}),
              epsilonParameter(0.3)},
             clipping},
            {"bounds",
             {parameter("salary", phrase("The director's salary"), 437,
                        {60, 120, 183, 251, 342, 437, 568, 715, 924, 1260}),
              epsilonParameter(1)},
             bounds}};
}

} // namespace understudy::lab
