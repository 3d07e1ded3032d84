// Experiments on what a released file gives away, and what it makes up.

#include "core/learn/lab.h"
#include "core/numeric/scalar.h"
#include "core/privacy/accounting/closed_form.h"
#include "core/privacy/accounting/interpretation.h"
#include "core/workflow/run/synthesize.h"

#include <array>
#include <cmath>
#include <numbers>
#include <unordered_map>

namespace understudy::lab {
namespace {

using Style = Series::Style;

/// What a voter list says of a resident, in the order in which the attacker learns it.
enum Fact { Sex, District, BirthYear, BirthMonth, BirthDay, FactCount };
constexpr std::array<int, FactCount> factValues{2, 12, 60, 12, 28};
constexpr int firstBirthYear = 1940;

struct Resident {
    std::array<int, FactCount> facts{};
    bool isIll = false;

    /// One number for the first `known` facts.
    int key(int known) const {
        int key = 0;
        for (int fact = 0; fact < known; ++fact)
            key = key * factValues.at(fact) + facts.at(fact);
        return key;
    }
};

/// Half of them are ill, whatever their facts. So a guess beats a coin only by what the file gives
/// away of that very person.
std::vector<Resident> drawTown(std::size_t people, Random& random) {
    std::vector<Resident> town(people);
    for (Resident& resident : town) {
        for (int fact = 0; fact < FactCount; ++fact)
            resident.facts.at(fact) = static_cast<int>(random.below(factValues.at(fact)));
        resident.isIll = random.below(2) == 1;
    }
    return town;
}

std::vector<Resident> synthesizeTown(const std::vector<Resident>& town, double epsilon,
                                     std::uint64_t seed, const Progress& progress) {
    Dataset data{.size = town.size()};
    Request request{.budget = Budget(epsilon, delta), .method = "mst", .seed = seed};
    for (int fact = 0; fact <= FactCount; ++fact) {
        std::vector<std::string> cells;
        cells.reserve(town.size());
        for (const Resident& one : town)
            cells.push_back(std::to_string(fact < FactCount ? one.facts.at(fact) : int{one.isIll}));
        QStringList values;
        while (values.size() < (fact < FactCount ? factValues.at(fact) : 2))
            values << QString::number(values.size());
        const QString name = QStringLiteral("fact%1").arg(fact);
        data.columns.push_back(TextColumn::fromCells(name, cells));
        request.schema.columns.push_back(
            {.name = name, .type = ColumnType::Category, .values = values, .nullable = false});
    }
    Random random(seed);
    const Records drawn = runForPractice(practiceSource(std::move(data), {}), request, progress)
                              .model->sample(town.size(), {}, random);
    std::vector<Resident> made(drawn.size);
    for (std::size_t row = 0; row < drawn.size; ++row) {
        for (int fact = 0; fact < FactCount; ++fact)
            made[row].facts.at(fact) = static_cast<int>(drawn.columns[fact][row]);
        made[row].isIll = drawn.columns[FactCount][row] > 0;
    }
    return made;
}

/// A released file, indexed by the facts that the attacker knows.
class Linker {
public:
    struct Matches {
        int rows = 0;
        int ill = 0;
    };

    Linker(const std::vector<Resident>& file, int known) : m_known(known) {
        for (const Resident& row : file) {
            Matches& matches = m_byKey[row.key(known)];
            ++matches.rows;
            matches.ill += row.isIll ? 1 : 0;
        }
    }

    Matches find(const Resident& target) const {
        const auto found = m_byKey.find(target.key(m_known));
        return found == m_byKey.end() ? Matches() : found->second;
    }

    /// The share of `town` that the majority of their matching rows gets right. A tie is a coin.
    double accuracy(const std::vector<Resident>& town) const {
        double right = 0;
        for (const Resident& target : town) {
            const auto [rows, ill] = find(target);
            right += 2 * ill == rows ? 0.5 : (2 * ill > rows) == target.isIll ? 1 : 0;
        }
        return right / static_cast<double>(town.size());
    }

    double singledOut(const std::vector<Resident>& town) const {
        const auto alone = std::ranges::count_if(
            town, [this](const Resident& target) { return find(target).rows == 1; });
        return static_cast<double>(alone) / static_cast<double>(town.size());
    }

private:
    int m_known;
    std::unordered_map<int, Matches> m_byKey;
};

QString voterEntry(const Resident& resident, int known, Random& random) {
    static const QStringList given{"Alex", "Sam", "Robin", "Kim", "Noor", "Sasha", "Jo", "Toni"};
    static const QStringList family{"Abara", "Berg", "Costa", "Dang", "Eze", "Fox", "Gill", "Haas"};
    const auto any = [&](const QStringList& names) {
        return names[static_cast<qsizetype>(random.below(names.size()))];
    };
    const auto& facts = resident.facts;
    QStringList parts{any(given) + ' ' + any(family),
                      facts[Sex] == 0 ? phrase("female") : phrase("male")};
    if (known > District)
        parts << phrase("district %1", facts[District] + 1);
    const QString born = QString::asprintf("%d-%02d-%02d", firstBirthYear + facts[BirthYear],
                                           facts[BirthMonth] + 1, facts[BirthDay] + 1);
    if (known > BirthYear)
        parts << phrase("born %1", born.section('-', 0, known - BirthYear - 1));
    return parts.join(", ");
}

QStringList factTitles() {
    return {phrase("Sex"), phrase("+ district"), phrase("+ birth year"), phrase("+ month"),
            phrase("+ day")};
}

Observation linkage(const Options& settings, std::uint64_t seed, const Progress& progress) {
    constexpr std::size_t people = 2000;
    constexpr std::size_t targets = 100;
    const auto known = static_cast<int>(valueOf(settings, "facts"));
    const bool isSynthetic = valueOf(settings, "release") > 0;
    Random random(seed);
    const std::vector<Resident> town = drawTown(people, random);
    const std::vector<Resident> file =
        isSynthetic ? synthesizeTown(town, valueOf(settings, "epsilon"), seed, progress) : town;

    Series alone{.style = Style::Bars, .colour = 0};
    Series right{.name = phrase("By linking"), .style = Style::LineWithPoints, .colour = 0};
    for (int facts = 1; facts <= FactCount; ++facts) {
        const Linker linker(file, facts);
        if (facts <= known)
            add(alone, facts - 1, 100 * linker.singledOut(town));
        add(right, facts - 1, 100 * linker.accuracy(town));
    }
    const Series coin{phrase("A coin"), Style::DashedLine, {0, FactCount - 1}, {50, 50}, {}, {}, 1};
    const Series certain{
        phrase("Everyone"), Style::DashedLine, {0, FactCount - 1}, {100, 100}, {}, {},
        Series::grey};
    const double singledOut = alone.y[known - 1] / 100;
    const double accuracy = right.y[known - 1] / 100;
    Observation observation{
        .charts = {{.title = phrase("Residents who match exactly one row"),
                    .xTitle = phrase("What the attacker knows"),
                    .yTitle = phrase("Per cent of residents"),
                    .categories = factTitles(),
                    .series = {certain, alone}},
                   {.title = phrase("How often the attacker is right"),
                    .xTitle = phrase("What the attacker knows"),
                    .yTitle = phrase("Per cent right"),
                    .categories = factTitles(),
                    .series = {certain, coin, right, yourChoice(known - 1, 100 * accuracy)}}},
        .finding = phrase("%1 of the %2 residents match exactly one row of this file.",
                          percent(singledOut), people),
        .answer =
            phrase("Going by the matching rows is right %1 of the time here.", percent(accuracy)),
        .lastChartAnswers = true,
        .figures = {{"singled_out", singledOut}, {"attacker_right", accuracy}}};
    const Linker linker(file, known);
    for (const Resident& target : std::span(town).first(targets)) {
        const auto [rows, ill] = linker.find(target);
        observation.guesses.push_back(
            {phrase("The voter list has %1.\nRows of the hospital's file that match: %2, of which "
                    "ill: %3.\nIs this person ill?",
                    voterEntry(target, known, random), rows, ill),
             target.isIll});
    }
    return observation;
}

Series bell(const QString& name, double mean, double spread, double low, double high) {
    constexpr int points = 160;
    Series curve{.name = name};
    for (int point = 0; point <= points; ++point) {
        const double x = low + (high - low) * point / points;
        add(curve, x,
            std::exp(-std::pow((x - mean) / spread, 2) / 2) / spread /
                std::sqrt(2 * std::numbers::pi));
    }
    return curve;
}

Observation rowsAndPeople(const Options& settings, std::uint64_t seed,
                          const Progress& /*progress*/) {
    constexpr double others = 200;
    const Budget budget(valueOf(settings, "epsilon"), delta);
    const auto visits = static_cast<int>(valueOf(settings, "visits"));
    const bool perPerson = valueOf(settings, "unit") > 0;
    const auto noiseFor = [&](int rows) {
        const Unit unit = perPerson ? Unit{"patient", rows} : Unit();
        return Plan(budget, unit, Accounting::Gaussian, {{"Answer", 1}}).countNoise(1);
    };
    const auto epsilonFor = [&](int rows) { return gaussianEpsilon(rows / noiseFor(rows), delta); };
    const double noise = noiseFor(visits);
    const double low = others - 3.5 * noise;
    const double high = others + visits + 3.5 * noise;
    Series truth{.name = phrase("For the patient"), .style = Style::LineWithPoints};
    for (const int rows : {1, 2, 3, 5, 10, 20, 30, 50})
        add(truth, rows, epsilonFor(rows));
    const Series claimed{
        phrase("As stated"), Style::DashedLine, {1, 50}, {budget.epsilon(), budget.epsilon()}};
    const double right = 1 - normalTail(visits / noise / 2);
    Observation observation{
        .charts = {{.title = phrase("The published number of visits"),
                    .xTitle = phrase("Noisy count"),
                    .yTitle = phrase("Chance"),
                    .series = {bell(phrase("Without the patient"), others, noise, low, high),
                               bell(phrase("With the patient"), others + visits, noise, low,
                                    high)}},
                   {.title = phrase("The ε that really holds"),
                    .xTitle = phrase("The patient's visits"),
                    .yTitle = "ε",
                    .series = {truth, claimed, yourChoice(visits, epsilonFor(visits))}}},
        .finding = phrase("The patient adds %1 to a count of %2, and the noise is about ±%3.",
                          visits, others, noise),
        .answer = phrase("Here the patient's own ε is %1, and the best guess is right %2 of the "
                         "time.",
                         spentText(epsilonFor(visits)), percent(right)),
        .lastChartAnswers = true,
        .figures = {
            {"noise", noise}, {"person_epsilon", epsilonFor(visits)}, {"attacker_right", right}}};
    Random random(seed);
    while (observation.guesses.size() < 100) {
        const bool present = random.below(2) == 1;
        const double count = others + (present ? visits : 0) + noise * random.normal();
        observation.guesses.push_back(
            {phrase("The published count is %1. Is the patient in the data?", std::lround(count)),
             present});
    }
    return observation;
}

/// Two groups, each with a number who recovered and a number who did not.
struct Trial {
    std::array<double, 4> cells{};

    double size(std::size_t group) const { return cells.at(2 * group) + cells.at(2 * group + 1); }
    double rate(std::size_t group) const { return cells.at(2 * group) / size(group); }

    /// The z of the usual test that the rates are equal, on `scale` times as many rows. `noise` is
    /// that on each cell, where the test allows for it.
    double z(double scale = 1, double noise = 0) const {
        const double pooled = (cells[0] + cells[2]) / (size(0) + size(1));
        double variance = 0;
        for (const std::size_t group : {0, 1})
            variance +=
                pooled * (1 - pooled) / (scale * size(group)) +
                std::pow(noise / size(group), 2) * (pooled * pooled + (1 - pooled) * (1 - pooled));
        return (rate(0) - rate(1)) / std::sqrt(variance);
    }
};

Observation discoveries(const Options& settings, std::uint64_t seed, const Progress& /*progress*/) {
    constexpr int trials = 1000;
    constexpr int patients = 1000;
    constexpr double significant = 1.96;
    constexpr double widest = 8;
    const double scale = valueOf(settings, "rows") / patients;
    const double noise = oneStep(Budget(valueOf(settings, "epsilon"), delta)).countNoise(1);
    Random random(seed);
    std::array<std::vector<double>, 3> scores;
    for (int index = 0; index < trials; ++index) {
        Trial real;
        for (int patient = 0; patient < patients; ++patient)
            ++real.cells.at(random.below(real.cells.size()));
        Trial noisy = real;
        for (double& cell : noisy.cells)
            cell = std::max(1.0, cell + noise * random.normal());
        scores[0].push_back(real.z());
        // The synthetic rows repeat the noisy table's shares, as those of AIM do.
        scores[1].push_back(noisy.z(scale));
        scores[2].push_back(noisy.z(1, noise));
    }
    Series rates{.style = Style::Bars, .colour = 0};
    for (const std::vector<double>& zs : scores) {
        const auto found =
            std::ranges::count_if(zs, [](double z) { return std::abs(z) > significant; });
        add(rates, static_cast<double>(rates.x.size()),
            100.0 * static_cast<double>(found) / trials);
    }
    const Series ofReal = histogram(phrase("Real rows"), scores[0], -widest, widest, 48);
    const double height = *std::ranges::max_element(ofReal.y);
    const Series promised{
        phrase("The 5% that the test promises"), Style::DashedLine, {-0.5, 2.5}, {5, 5}, {}, {}, 4};
    return {
        .charts = {{.title = phrase("%1 trials of a drug that does nothing", trials),
                    .xTitle = phrase("The test's z"),
                    .yTitle = phrase("Share of trials"),
                    .series = {ofReal,
                               histogram(phrase("Synthetic rows"), scores[1], -widest, widest, 48),
                               upright(phrase("p = 0.05"), -significant, height, 4),
                               upright({}, significant, height, 4)}},
                   {.title = phrase("Trials that find an effect"),
                    .yTitle = phrase("Per cent of trials"),
                    .categories = {phrase("Real rows"), phrase("Synthetic rows"),
                                   phrase("Allowing for noise")},
                    .series = {rates, promised}}},
        .finding =
            phrase("The usual test finds an effect in %1 of the real trials, and in %2 "
                   "of the synthetic ones. A test that allows for the noise does in %3.",
                   percent(rates.y[0] / 100), percent(rates.y[1] / 100), percent(rates.y[2] / 100)),
        .figures = {{"real", rates.y[0] / 100},
                    {"synthetic", rates.y[1] / 100},
                    {"allowing_for_noise", rates.y[2] / 100}}};
}

} // namespace

std::vector<Experiment> releaseExperiments() {
    return {{"linkage",
             {namedStops("facts", phrase("The attacker knows"), 1, 2, factTitles()),
              namedStops("release", phrase("The file is"), 0, 0,
                         {phrase("without names"), phrase("synthetic")}),
              epsilonParameter(1)},
             linkage},
            {"people",
             {parameter("visits", phrase("The patient's visits"), 1, {1, 2, 3, 5, 10, 20, 30, 50}),
              namedStops("unit", phrase("ε is about"), 0, 0, {phrase("a row"), phrase("a person")}),
              epsilonParameter(1)},
             rowsAndPeople},
            {"discoveries",
             {epsilonParameter(0.2), parameter("rows", phrase("Synthetic rows"), 1000,
                                               {100, 200, 500, 1000, 2000, 5000, 10000})},
             discoveries}};
}

} // namespace understudy::lab
