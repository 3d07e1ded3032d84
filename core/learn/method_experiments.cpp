// Experiments that run a whole method.

#include "core/base/parallel.h"
#include "core/learn/lab.h"
#include "core/training/illustrations.h"
#include "core/workflow/run/synthesize.h"
#include "core/workflow/sites/rounds.h"

#include <array>
#include <cmath>
#include <numeric>

namespace understudy::lab {
namespace {

using Style = Series::Style;

constexpr std::size_t mostDots = 1500;

/// The practice set of four clusters, with a request that declares all of it.
std::pair<Source, Request> fourClusters(std::size_t records, const char* method, double epsilon,
                                        std::uint64_t seed) {
    Source source = practiceSource(makePracticeData("clusters", records), {});
    source.location = practiceLocation("clusters");
    const Request request{.budget = Budget(epsilon, delta),
                          .method = method,
                          .schema = practiceSetOf(source)->schema,
                          .seed = seed};
    return {source, request};
}

Series dots(const QString& name, const Records& records, int colour) {
    return {.name = name,
            .style = Style::Points,
            .x = records.columns[0],
            .y = records.columns[1],
            .colour = colour};
}

/// Real and synthetic points. The domain's corners hold the axes still.
Chart plane(const QString& title, const Records& real, const Records& synthetic,
            const Domain& domain) {
    const Column& x = domain.columns[0];
    const Column& y = domain.columns[1];
    const Series corners{
        .style = Style::Points, .x = {x.min, x.max}, .y = {y.min, y.max}, .colour = Series::grey};
    return {.title = title,
            .xTitle = x.name,
            .yTitle = y.name,
            .series = {corners, dots(phrase("Real"), real, Series::grey),
                       dots(phrase("Synthetic"), synthetic, 0)}};
}

/// For each of the points `from`, the distance to the nearest of `to`.
std::vector<double> gaps(const Records& from, const Records& to) {
    std::vector<double> result;
    for (std::size_t i = 0; i < from.size; ++i) {
        double least = std::numeric_limits<double>::infinity();
        for (std::size_t j = 0; j < to.size; ++j) {
            const double dx = from.columns[0][i] - to.columns[0][j];
            const double dy = from.columns[1][i] - to.columns[1][j];
            least = std::min(least, dx * dx + dy * dy);
        }
        result.push_back(std::sqrt(least));
    }
    return result;
}

double meanOf(const std::vector<double>& values) {
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// The share of the points `made` that would have to move for each square of the plane to hold as
/// many as of `real`: their total variation distance on a grid.
double misplacedShare(const Records& real, const Records& made) {
    constexpr double side = 0.75;
    std::map<std::pair<long, long>, double> surplus;
    for (const auto& [points, sign] : {std::pair(&made, 1.0), std::pair(&real, -1.0)}) {
        for (std::size_t i = 0; i < points->size; ++i)
            surplus[{std::lround(points->columns[0][i] / side),
                     std::lround(points->columns[1][i] / side)}] +=
                sign / static_cast<double>(points->size);
    }
    double moved = 0;
    for (const auto& [square, share] : surplus)
        moved += std::max(0.0, share);
    return moved;
}

/// How many of the four true clusters, one in each quarter of the plane, have a fitted one of about
/// their place and size.
int clustersFound(const Records& real, const std::vector<Cluster>& fitted) {
    constexpr double middle = 5;
    constexpr double farthest = 0.7;
    constexpr double widestVariance = 2;
    std::array<Cluster, 4> quarters{};
    for (std::size_t i = 0; i < real.size; ++i) {
        const double x = real.columns[0][i];
        const double y = real.columns[1][i];
        Cluster& quarter = quarters.at((x > middle ? 1 : 0) + (y > middle ? 2 : 0));
        ++quarter.weight;
        quarter.x += (x - quarter.x) / quarter.weight;
        quarter.y += (y - quarter.y) / quarter.weight;
    }
    return static_cast<int>(std::ranges::count_if(quarters, [&](const Cluster& truth) {
        return std::ranges::any_of(fitted, [&](const Cluster& cluster) {
            return std::hypot(cluster.x - truth.x, cluster.y - truth.y) < farthest &&
                   cluster.xx + cluster.yy < widestVariance;
        });
    }));
}

Observation clusters(const Options& settings, std::uint64_t seed, const Progress& progress) {
    const auto records = static_cast<std::size_t>(valueOf(settings, "records"));
    const double epsilon = valueOf(settings, "epsilon");
    auto [source, request] = fourClusters(records, "mixture", epsilon, seed);
    request.options = {{"clusters", "4"}};
    const Run run = runForPractice(source, request, progress);
    const Domain& domain = run.model->domain();
    Random random(seed);
    const Records real = realRecords(*source.data, domain, mostDots).showToHolder();
    const Records synthetic = run.model->sample(mostDots, {}, random);
    Observation observation{
        .charts = {plane(phrase("A private mixture of four clusters"), real, synthetic, domain)},
        .answer = phrase("Here records × ε is %1.", static_cast<double>(records) * epsilon)};
    for (const View& view : run.model->views()) {
        if (const auto* map = std::get_if<ClusterMap>(&view))
            observation.clusters = map->clusters;
    }

    // A synthetic point strays when no real one lies within this distance.
    constexpr double near = 0.7;
    const auto far =
        std::ranges::count_if(gaps(synthetic, real), [](double gap) { return gap > near; });
    const double misplaced = misplacedShare(real, synthetic);
    const int found = clustersFound(real, observation.clusters);
    observation.finding = phrase("The mixture has found %1 of the 4 clusters, and %2 of the "
                                 "synthetic points would have to move to match the real ones.",
                                 found, percent(misplaced));
    observation.figures = {{"strays", static_cast<double>(far) / mostDots},
                           {"misplaced", misplaced},
                           {"clusters_found", found}};
    return observation;
}

Observation evolution(const Options& settings, std::uint64_t seed, const Progress& progress) {
    constexpr std::size_t records = 300;
    constexpr int repeats = 2;
    const double chosen = valueOf(settings, "rounds");
    const auto [source, request] =
        fourClusters(records, "evolution", valueOf(settings, "epsilon"), seed);
    Series error{.style = Style::LineWithPoints, .x = {0, 1, 4, 16, 64}};
    const auto place = std::ranges::lower_bound(error.x, chosen);
    const auto shown = static_cast<std::size_t>(place - error.x.begin());
    if (place == error.x.end() || *place != chosen)
        error.x.insert(place, chosen);
    error.y.resize(error.x.size());

    Observation observation;
    parallelFor(error.x.size(), [&, &source = source, &request = request](std::size_t task, int) {
        const std::size_t index = error.x.size() - 1 - task; // The longest runs start first.
        Request own = request;
        own.options = {{"rounds", QString::number(error.x[index])},
                       {"population", "30"},
                       {"first-degree", "0.25"},
                       {"last-degree", "0.25"},
                       {"variations", "4"},
                       {"threshold", "0"}};
        for (int repeat = 0; repeat < repeats; ++repeat) {
            own.seed = seed * repeats + repeat;
            const Run run = runForPractice(source, own, progress);
            const Domain& domain = run.model->domain();
            Random random(seed);
            const Records real = realRecords(*source.data, domain, records).showToHolder();
            const Records synthetic = run.model->sample(120, {}, random);
            const double gap = (meanOf(gaps(real, synthetic)) + meanOf(gaps(synthetic, real))) / 2;
            error.y[index] += gap / repeats;
            if (index != shown || repeat != 0)
                continue;
            observation.charts = {
                plane(phrase("After %1 rounds", chosen), real, synthetic, domain)};
            observation.finding = phrase("After %1 rounds, the gap from a point to the nearest of "
                                         "the other colour is %2 on average.",
                                         chosen, gap);
        }
    });
    const auto best = std::ranges::min_element(error.y) - error.y.begin();
    observation.answer =
        phrase("At this ε the gap is least after %1 rounds, at %2.", error.x[best], error.y[best]);
    observation.lastChartAnswers = true;
    observation.figures = {{"error", error.y[shown]}, {"best_rounds", error.x[best]}};
    QStringList names;
    for (double& x : error.x) {
        names << readable(x);
        x = static_cast<double>(names.size() - 1);
    }
    observation.charts.push_back(
        {.title = phrase("One budget, split over more rounds"),
         .xTitle = phrase("Rounds"),
         .yTitle = phrase("Gap to the nearest point, mean of %1 runs", repeats),
         .categories = names,
         .series = {error, yourChoice(error.x[shown], error.y[shown])}});
    return observation;
}

Observation bowl(const Options& settings, std::uint64_t seed, const Progress& /*progress*/) {
    const BowlPaths paths =
        bowlPaths({.learningRate = valueOf(settings, "step"),
                   .steps = 24,
                   .bands = static_cast<std::size_t>(valueOf(settings, "bands")),
                   .seed = seed});
    const std::vector<double>& excess = paths.finalExcess;
    return {
        .charts = {paths.paths, paths.excess},
        .finding = phrase(
            "Averaged over all draws, as on the right, banded noise ends with %1 of the loss that "
            "independent noise adds, and curvature noise with %2.",
            percent(excess[1] / excess[0]), percent(excess[2] / excess[0])),
        .figures = {{"independent", excess[0]}, {"banded", excess[1]}, {"curvature", excess[2]}}};
}

Observation smallGroups(const Options& settings, std::uint64_t seed, const Progress& progress) {
    constexpr std::array<int, 7> sizes{10000, 3000, 1000, 300, 100, 30, 10};
    constexpr std::array<double, 7> rates{0.2, 0.3, 0.25, 0.4, 0.15, 0.5, 0.3};
    constexpr std::size_t drawn = 40000;
    QStringList names;
    std::vector<std::string> groups;
    std::vector<std::string> outcomes;
    for (std::size_t group = 0; group < sizes.size(); ++group) {
        names << QString::number(sizes[group]);
        for (int person = 0; person < sizes[group]; ++person) {
            groups.push_back(std::to_string(sizes[group]));
            outcomes.emplace_back(person + 0.5 < rates[group] * sizes[group] ? "yes" : "no");
        }
    }
    const auto category = [](const char* name, const QStringList& values) {
        return ColumnSpec{
            .name = name, .type = ColumnType::Category, .values = values, .nullable = false};
    };
    const Source source = practiceSource({.size = groups.size(),
                                          .columns = {TextColumn::fromCells("group", groups),
                                                      TextColumn::fromCells("ill", outcomes)}},
                                         {});
    const Request request{.budget = Budget(valueOf(settings, "epsilon"), delta),
                          .method = "mst",
                          .schema = {{category("group", names), category("ill", {"no", "yes"})}},
                          .seed = seed};
    Random random(seed);
    const Records synthetic =
        runForPractice(source, request, progress).model->sample(drawn, {}, random);
    std::array<double, sizes.size()> members{};
    std::array<double, sizes.size()> ill{};
    for (std::size_t row = 0; row < drawn; ++row) {
        const auto group = static_cast<std::size_t>(synthetic.columns[0][row]);
        members[group] += 1;
        ill[group] += synthetic.columns[1][row];
    }

    Series real{.name = phrase("Real"), .style = Style::Bars};
    Series made{.name = phrase("Synthetic"), .style = Style::Bars};
    Series error{.style = Style::Bars, .colour = 4};
    for (std::size_t group = 0; group < sizes.size(); ++group) {
        const auto x = static_cast<double>(group);
        add(real, x, 100 * rates[group]);
        add(made, x, 100 * ill[group] / std::max(1.0, members[group]));
        add(error, x, std::abs(made.y.back() - real.y.back()));
    }
    const QString xTitle = phrase("People in the group");
    const double small = (error.y[4] + error.y[5] + error.y[6]) / 3;
    const double large = (error.y[0] + error.y[1] + error.y[2]) / 3;
    return {
        .charts = {{.title = phrase("The rate of an illness"),
                    .xTitle = xTitle,
                    .yTitle = phrase("Per cent ill"),
                    .categories = names,
                    .series = {real, made}},
                   {.title = phrase("The error in that rate"),
                    .xTitle = xTitle,
                    .yTitle = phrase("Percentage points"),
                    .categories = names,
                    .series = {error}}},
        .finding = phrase("The three largest groups are off by %1 points on average, and the "
                          "three smallest by %2.",
                          QString::number(large, 'f', 1), QString::number(small, 'f', 1)),
        .figures = {{"large_error", large}, {"small_error", small}, {"error_of_30", error.y[5]}}};
}

} // namespace

std::vector<Experiment> methodExperiments() {
    return {{"clusters",
             {epsilonParameter(1), parameter("records", phrase("Records"), 2000,
                                             {100, 200, 500, 1000, 2000, 5000, 10000, 20000})},
             clusters},
            {"evolution",
             {parameter("rounds", phrase("Rounds"), 4, {0, 1, 4, 16, 64}), epsilonParameter(1)},
             evolution},
            {"bowl",
             {parameter("bands", phrase("Bands"), 6, {1, 2, 3, 4, 6, 8}),
              parameter("step", phrase("Step size"), 0.2, {0.1, 0.2, 0.3, 0.5, 0.7, 1, 1.3, 1.5})},
             bowl},
            {"small-groups", {epsilonParameter(0.5)}, smallGroups}};
}

} // namespace understudy::lab
