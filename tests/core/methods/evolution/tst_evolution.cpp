#include "core/base/packing.h"
#include "core/methods/evolution/evolution.h"
#include "core/methods/evolution/settings.h"
#include "core/numeric/lipschitz_projection.h"
#include "core/numeric/neighbours.h"
#include "core/numeric/transport.h"
#include "core/workflow/experiments/replay.h"
#include "core/workflow/release/export.h"
#include "core/workflow/run/model_file.h"
#include "tests/support/support.h"
#include "tests/support/wards.h"

#include <QCborMap>
#include <QTest>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

using namespace understudy;
using namespace understudy::testing;

namespace {

Request requestFor(const QString& practice, double epsilon, const OptionValues& options) {
    const std::vector<PracticeSet> sets = practiceSets();
    const PracticeSet& set = *std::ranges::find(sets, practice, &PracticeSet::name);
    return {Budget(epsilon), "evolution", options, set.schema, set.label, {}, 1};
}

Run fit(const QString& practice, std::size_t records, double epsilon,
        const OptionValues& options = {}) {
    return synthesize(practiceSource(makePracticeData(practice, records), practice),
                      requestFor(practice, epsilon, options), Ledger());
}

Records draw(const Run& run, std::size_t count, const Selection& selection = {}) {
    Random random(7);
    return run.model->sample(count, selection, random);
}

Records realRecords(const Run& run, const QString& practice, std::size_t count) {
    return SideData(std::make_shared<Dataset>(makePracticeData(practice, count, 1)))
        .recordsIn(run.model->domain());
}

/// The sliced Wasserstein distance from the four clusters, whose square is 10 wide. Uniform points
/// are at about 1.1, and other real ones at 0.1.
double clusterError(const Run& run, const Records& records) {
    Random random(1);
    return slicedWasserstein(run.model->project(realRecords(run, "clusters", 4000)),
                             run.model->project(records), random, 16);
}

double clusterError(const Run& run) {
    return clusterError(run, draw(run, 2000));
}

/// The share of real digits whose nearest synthetic image is of their class. Chance gives 0.1.
double digitAccuracy(const Run& run) {
    const auto valuesOf = [](const Records& images) {
        return Matrix::adopt({images.pixels.values().begin(), images.pixels.values().end()},
                             images.pixels.cols());
    };
    const Records real = realRecords(run, "digits", 300);
    const Records drawn = draw(run, 1000);
    const Grid<int> nearest = NeighbourSearch(valuesOf(drawn)).search(valuesOf(real)).indices;
    double right = 0;
    for (std::size_t i = 0; i < real.size; ++i)
        right += drawn.labels[nearest(i)] == real.labels[i] ? 1 : 0;
    return right / 300;
}

Matrix uniformPoints(std::size_t count, std::size_t width, Random& random) {
    Matrix points(count, width);
    for (float& value : points.values())
        value = static_cast<float>(random.uniform());
    return points;
}

/// The bounded-Lipschitz distance of `masses` from `target`, or without one from the nearest
/// probabilities, by another solver on every arc. Mass is made and removed at one extra node.
double denseDistance(const Matrix& points, const std::vector<double>& masses, double diameter,
                     const std::vector<double>& target = {}) {
    const int count = static_cast<int>(masses.size());
    std::vector<double> supplies = masses;
    for (std::size_t i = 0; i < target.size(); ++i)
        supplies[i] -= target[i];
    supplies.push_back(1 - std::reduce(masses.begin(), masses.end()));
    supplies.push_back(target.empty() ? -1 : 0);
    std::vector<Arc> arcs;
    for (int i = 0; i < count; ++i) {
        arcs.insert(arcs.end(), {{i, count, diameter}, {count, i, diameter}, {i, count + 1, 0}});
        for (int j = 0; j < count; ++j)
            arcs.push_back({i, j, std::sqrt(squaredDistance(points.row(i), points.row(j)))});
    }
    return minimumCostFlow(supplies, arcs).cost;
}

} // namespace

class EvolutionTest : public QObject {
    Q_OBJECT

    Scratch m_scratch;

private slots:
    void keepsAStrictLinkWithoutNoise() {
        // The weights fill a small part of their bounds, which takes finer steps.
        const OptionValues fine{{"rounds", "16"}, {"first-degree", "0.3"}, {"last-degree", "0.02"}};
        QCOMPARE_LT(weightError({.budget = Budget(100), .method = "evolution", .options = fine}),
                    4);
    }

    void treeFindsTheExactNeighbours() {
        Random random(1);
        for (const std::size_t width : {1, 2, 4}) {
            Matrix points = uniformPoints(2100, width, random);
            // Ties and repeats.
            for (float& value : points.view().slice(0, 700).values())
                value = std::round(4 * value) / 4;
            Matrix queries = uniformPoints(60, width, random);
            queries(0, 0) = 40;
            const NeighbourSearch search(points);
            const Neighbours one = search.search(queries);
            const Neighbours five = search.search(queries, 5);
            for (std::size_t q = 0; q < queries.rows(); ++q) {
                std::vector<float> all(points.rows());
                for (std::size_t p = 0; p < all.size(); ++p)
                    all[p] = squaredDistance(queries.row(q), points.row(p));
                std::partial_sort(all.begin(), all.begin() + 5, all.end());
                VERIFY_NEAR(one.squaredDistances(q), all[0], 1e-6 * all[0]);
                for (std::size_t k = 0; k < 5; ++k)
                    VERIFY_NEAR(five.squaredDistances(q, k), all[k], 1e-6 * all[k]);
            }
        }
    }

    void aVoteDependsOnItsOwnRecordAlone() {
        // Each candidate has a twin one bit away, so rounding decides the votes.
        Random random(2);
        for (const std::size_t width : {2, 70}) {
            Matrix points = uniformPoints(1200, width, random);
            for (std::size_t i = 0; i < 600 * width; ++i)
                points.values()[600 * width + i] = std::nextafter(points.values()[i], 2.0F);
            Matrix voters = uniformPoints(250, width, random);
            voters(7, 0) = std::nanf("");
            voters(8, 1) = 3e38F;
            const NeighbourSearch search(points);
            std::vector<int> together(voters.rows());
            search.nearest(voters, together);
            for (std::size_t i = 0; i < voters.rows(); ++i) {
                int alone = -1;
                search.nearest(voters.view().slice(i, i + 1), {&alone, 1});
                QCOMPARE(alone, together[i]);
                QVERIFY(alone >= 0 && alone < 1200);
            }
        }
    }

    void projectionIsOptimal() {
        Random random(3);
        for (int trial = 0; trial < 36; ++trial) {
            const std::size_t count = trial < 33 ? 1 + 2 * trial : 250;
            Matrix points = uniformPoints(count, 1 + trial % 3, random);
            // Totals below, near and above 1, with holes far from the heaps, and some with ties.
            std::vector<double> masses(count);
            for (std::size_t i = 0; i < count; ++i) {
                const double mass = (trial % 4) * 0.6 + 2 * random.normal() + 8 * (points(i) - 0.5);
                masses[i] = (trial % 5 == 0 ? std::round(mass) : mass) / static_cast<double>(count);
            }
            for (float& value : points.values())
                value = trial % 5 == 0 ? std::round(4 * value) / 4 : value;
            const auto [probabilities, distance] = projectOntoSimplex(points, masses, 2);
            QVERIFY(std::ranges::min(probabilities) >= 0);
            VERIFY_NEAR(std::reduce(probabilities.begin(), probabilities.end()), 1, 1e-12);
            VERIFY_NEAR(distance, denseDistance(points, masses, 2), 1e-6);
            VERIFY_NEAR(distance, denseDistance(points, masses, 2, probabilities), 1e-6);
        }
    }

    void convergentDefaultsFollowTheTheory() {
        using namespace evolution;
        const EvolutionOptions choices(Options(optionSpecs(), {{"variant", "convergent"}}));
        const Design design(choices, {{20'000}, 4, 2, 2});
        QCOMPARE(design.rounds, 20); // 2·ln(nε)
        const double noise = 4 * std::sqrt(20.0) / 20'000;
        const Recipe& recipe = design.recipes.front();
        QCOMPARE(recipe.degrees.front().size(), 12); // Two at each of ⌈log₂(1/α)⌉ scales.
        VERIFY_NEAR(recipe.degrees.front().front(), std::sqrt(noise), 1e-12);
        VERIFY_NEAR(recipe.degrees.front().back(), 32 * std::sqrt(noise), 1e-12);
        VERIFY_NEAR(recipe.population, 1 / noise / std::sqrt(13), 0.5);
    }

    void schedulesRunFromTheFirstDegreeToTheLast() {
        using namespace evolution;
        for (const auto& [schedule, middle] : {std::pair("geometric", 0.2), {"linear", 0.425}}) {
            const EvolutionOptions choices(Options(optionSpecs(), {{"rounds", "4"},
                                                                   {"schedule", schedule},
                                                                   {"first-degree", "0.8"},
                                                                   {"last-degree", "0.05"}}));
            const auto degrees = Design(choices, {{1000}, 4, 2, 2}).recipes.front().degrees;
            QVERIFY(degrees.at(0).empty());
            VERIFY_NEAR(degrees.at(1).at(0), 0.8, 1e-12);
            VERIFY_NEAR(degrees.at(2).at(0), middle, 1e-12);
            VERIFY_NEAR(degrees.at(3).at(0), 0.05, 1e-12);
        }
    }

    void aPopulationBeyondMemoryIsCut() {
        using namespace evolution;
        const EvolutionOptions choices(Options(optionSpecs(), {{"population", "20000"}}));
        const Recipe points = Design(choices, {{1000}, 4, 2, 2}).recipes.front();
        QVERIFY(!points.wasCut && points.population == 20'000);
        const Recipe wide = Design(choices, {std::vector(100, 1e3), 4, 512, 512}).recipes.front();
        QVERIFY(wide.wasCut && wide.start * 100 * 1024 <= 1 << 27);
    }

    void findsFourClusters_data() {
        QTest::addColumn<QString>("option");
        for (const char* option : {"variant=practical", "variant=convergent", "selection=rank",
                                   "lookahead=4", "generator=table", "rounds=60"})
            QTest::newRow(option) << option;
    }
    void findsFourClusters() {
        QFETCH(QString, option);
        const Run run =
            fit("clusters", 8000, 2, {{option.section('=', 0, 0), option.section('=', 1)}});
        const double error = clusterError(run);
        QVERIFY2(error < 0.5, qPrintable(readable(error)));
        QVERIFY(run.statement.warnings.isEmpty());
    }

    void sharpensWithMoreRecords() {
        const double few = clusterError(fit("clusters", 100, 1));
        const double many = clusterError(fit("clusters", 10'000, 1));
        QVERIFY2(many < 0.25 && few > 2 * many, qPrintable(readable(few) + ' ' + readable(many)));
    }

    void convergentVotesPassReplay() {
        const Source all = practiceSource(makePracticeData("clusters", 600), "all");
        std::vector<std::size_t> kept(599);
        std::iota(kept.begin(), kept.end(), std::size_t{1});
        const Source fewer = practiceSource(all.data->select(kept), "all");
        const Request request = requestFor("clusters", 3, {{"variant", "convergent"}});
        const Transcript first = recordRun(all, prepare(all, request), 5);
        const Transcript second = replayRun(fewer, prepare(fewer, request), 5, first);
        QCOMPARE(divergence(first, second), "");
        QVERIFY(first.releases.size() > 10);
        for (std::size_t i = 0; i < first.releases.size(); ++i)
            QVERIFY(distance(first.releases[i], second.releases[i]) <= 1 + 1e-9);
    }

    void votesBelowTheThresholdLeaveAWarning() {
        const Run run = fit("clusters", 200, 0.1, {{"threshold", "100"}});
        VERIFY_CONTAINS(run.statement.warnings.join(' '), "no candidate with votes");
        QCOMPARE(draw(run, 50).size, 50);
    }

    void aGoodStartNeedsNoRounds() {
        const QString earlier = m_scratch.path("earlier.usmodel");
        saveRun(fit("clusters", 8000, 4), earlier);
        const double good =
            clusterError(fit("clusters", 2000, 1, {{"start", earlier}, {"rounds", "0"}}));
        const double random = clusterError(fit("clusters", 2000, 1, {{"rounds", "0"}}));
        QVERIFY2(good < 0.3 && random > 0.7, qPrintable(readable(good) + ' ' + readable(random)));
    }

    void theFinalVariationGivesNewRecords() {
        const auto distinct = [](const Run& run) {
            const Matrix places = run.model->project(draw(run, 1000));
            std::set<std::pair<float, float>> seen;
            for (std::size_t i = 0; i < places.rows(); ++i)
                seen.emplace(places(i, 0), places(i, 1));
            return seen.size();
        };
        const Run fixed = fit("clusters", 1000, 1, {{"final-degree", "0"}});
        QVERIFY(distinct(fixed) <= fixed.model->distinctRecords().value_or(0));
        const Run varied = fit("clusters", 1000, 1);
        QVERIFY(!varied.model->distinctRecords() && distinct(varied) > 900);
    }

    void tellsItsStory() {
        const Run run = fit("clusters", 4000, 1, {{"rounds", "5"}});
        const auto board = std::get<Storyboard>(run.model->views().front());
        QVERIFY(board.inPlane);
        QCOMPARE(board.slides.size(), 6);
        const std::vector<Chart>& charts = board.slides.back().charts;
        QCOMPARE(charts.at(0).xTitle, run.model->domain().columns[0].name);
        QCOMPARE(charts.at(0).series.at(1).name, "Survivors");
        QVERIFY(std::ranges::max(charts.at(0).series.at(1).x) > 6);
        QVERIFY(std::ranges::is_sorted(charts.at(1).series.at(1).y, std::greater()));

        Random random(1);
        const std::vector<Milestone> milestones = run.model->milestones(800, random);
        QCOMPARE(milestones.back().round, 5);
        QCOMPARE(milestones.back().records.size, 800);
        QVERIFY(clusterError(run, milestones.front().records) >
                2 * clusterError(run, milestones.back().records));
    }

    void tablesEvolveByClass() {
        const Run run = fit("clinic", 3000, 5, {{"rounds", "8"}});
        const std::size_t label = run.model->domain().label.value();
        const std::vector<double> real = realRecords(run, "clinic", 3000).columns[label];
        const std::vector<double> drawn = draw(run, 3000).columns[label];
        VERIFY_NEAR(std::ranges::count(drawn, 1), std::ranges::count(real, 1), 100);
        QCOMPARE(draw(run, 20, {{{label, 1}}}).columns[label], std::vector(20, 1.0));
        QVERIFY(std::get<Storyboard>(run.model->views().front()).slides.back().records.size > 0);
    }

    void vectorsAreFoundAtAnyScale() {
        Dataset data{DataKind::Vectors, 3000};
        data.features = Matrix(data.size, 3);
        Random random(3);
        for (std::size_t i = 0; i < data.features.values().size(); ++i)
            data.features.values()[i] =
                static_cast<float>(1e6 * (20 + (i / 3 % 2 == 0 ? 3 : -3) + 0.3 * random.normal()));
        const Source source = practiceSource(data, "vectors");
        for (const OptionValues& options : {OptionValues{},
                                            {{"generator", "box"}},
                                            {{"radius", "5e7"},
                                             {"rounds", "12"},
                                             {"last-degree", "0.03"},
                                             {"first-degree", "0.5"}}}) {
            const Run run =
                synthesize(source, {Budget(4), "evolution", options, {}, {}, {}, 1}, Ledger());
            QCOMPARE(run.statement.steps.size(), options.contains("radius") ? 2 : 3);
            // One Gaussian in place of the two lumps would be at 2.5 million.
            const double error = slicedWasserstein(data.features, draw(run, 2000).features, random);
            QVERIFY2(error < 1.8e6, qPrintable(readable(error)));
        }
    }

    void votesFindEachClassItsGlyph() {
        // The characters are not given away here, so before the votes every class looks alike.
        const double before =
            digitAccuracy(fit("digits", 2000, 10, {{"characters", "digits"}, {"rounds", "0"}}));
        const double after = digitAccuracy(fit("digits", 2000, 10, {{"characters", "digits"}}));
        QVERIFY2(before < 0.3 && after > 0.5, qPrintable(readable(before) + ' ' + readable(after)));
        const Run named = fit("digits", 2000, 10, {{"rounds", "0"}});
        QVERIFY(digitAccuracy(named) > 0.3);
        QCOMPARE(draw(named, 1).pixels(0, 0), 0);
        QCOMPARE(draw(fit("digits", 50, 10, {{"rounds", "0"}, {"ink", "dark"}}), 1).pixels(0, 0),
                 255);
    }

    void votesSortAnUnlabelledPool() {
        const Run glyphs = fit("digits", 1500, 10, {{"characters", "digits"}, {"rounds", "0"}});
        const QString pool = m_scratch.path("pool.npz");
        exportRun(glyphs, {.dataFile = pool, .rows = 1500});
        const Run run = runFromBytes(runToBytes(fit("digits", 2000, 10, {{"pool", pool}})));
        QVERIFY2(digitAccuracy(run) > 0.3, qPrintable(readable(digitAccuracy(run))));
        QVERIFY(run.model->distinctRecords().value_or(9999) <= 1500);

        const Grid<std::uint8_t> offered = openSource(pool).data->pixels;
        const Records drawn = draw(run, 20);
        for (std::size_t i = 0; i < drawn.size; ++i) {
            std::size_t found = 0;
            while (found < 1500 && !std::ranges::equal(offered.row(found), drawn.pixels.row(i)))
                ++found;
            QVERIFY(found < 1500);
        }
    }

    void refusesWhatCannotWork() {
        const auto refusal = [](const QString& practice, const OptionValues& options) {
            return refusalOf([&] { fit(practice, 20, 1, options); });
        };
        VERIFY_CONTAINS(refusal("clusters", {{"generator", "glyphs"}}), "this kind of data");
        VERIFY_CONTAINS(refusal("clusters", {{"ink", "dark"}}), "no effect");
        VERIFY_CONTAINS(refusal("clusters", {{"alpha", "0.1"}}), "no effect");
        VERIFY_CONTAINS(refusal("clusters", {{"variant", "convergent"}, {"lookahead", "2"}}),
                        "no effect");
        VERIFY_CONTAINS(refusal("digits", {{"generator", "pool"}}), "no images");
        VERIFY_CONTAINS(refusal("digits", {{"pool", "practice:clusters"}}), "another kind");
        VERIFY_CONTAINS(refusal("digits", {{"generator", "glyphs"}, {"start", "practice:digits"}}),
                        "cannot start");
        m_scratch.write("fonts/broken.ttf", "no font");
        VERIFY_CONTAINS(refusal("digits", {{"fonts", m_scratch.path("fonts")}}),
                        "no folder with a font");
    }

    void damagedModelsAreRefusedOrHarmless() {
        for (const char* name : {"table", "glyphs", "pool"}) {
            const Run run = loadRun(fixture(QString("formats/1/evolution-%1.usmodel").arg(name)));
            const Domain& domain = run.model->domain();
            const QCborMap whole = run.model->save();
            for (const QCborValue& key : whole.keys()) {
                QCborMap state = whole;
                state[key] = pack<int>(std::vector(3, -7));
                const bool needed = domain.kind != DataKind::Table ||
                                    (key.toString() != "breeder" && key.toString() != "space");
                QCOMPARE(!refusalOf([&] { evolutionMethod().load(domain, state); }).isEmpty(),
                         needed);
            }
            QCborMap wild = whole;
            std::vector<float> genes = unpack<float>(whole["genomes"]);
            for (std::size_t i = 0; i < genes.size(); ++i)
                genes[i] = i % 3 == 0 ? -1e13F : 1e13F;
            wild[QString("genomes")] = pack<float>(genes);
            Random random(1);
            QCOMPARE(evolutionMethod().load(domain, wild)->sample(30, {}, random).size, 30);
        }
    }
};

QTEST_GUILESS_MAIN(EvolutionTest)
#include "tst_evolution.moc"
