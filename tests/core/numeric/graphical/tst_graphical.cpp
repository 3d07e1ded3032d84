#include "core/numeric/graphical/estimator.h"
#include "core/numeric/graphical/pair_tables.h"
#include "core/numeric/graphical/sampler.h"
#include "tests/support/support.h"

#include <QTest>

#include <cmath>
#include <limits>
#include <numeric>

using namespace understudy;
using namespace understudy::graphical;

namespace {

using Table = std::vector<double>;

Scope allOf(const Sizes& sizes) {
    Scope scope(sizes.size());
    std::iota(scope.begin(), scope.end(), 0);
    return scope;
}

Field fieldOf(const Sizes& sizes, const std::vector<Scope>& links, Random& random) {
    Field field{JunctionTree(sizes, links), {}, {}};
    for (const int variable : allOf(sizes))
        field.terms.push_back({variable});
    field.terms.insert(field.terms.end(), links.begin(), links.end());
    field.logs.resize(field.offsets().back());
    for (double& value : field.logs)
        value = 0.7 * random.normal();
    return field;
}

/// Seven variables with one to four values, and anything from no links to many loops.
Field randomField(std::uint64_t seed) {
    Random random(seed);
    Sizes sizes(7);
    for (int& size : sizes)
        size = 1 + static_cast<int>(random.below(4));
    std::vector<Scope> links(seed % 12);
    for (Scope& link : links) {
        const std::size_t width = random.uniform() < 0.8 ? 2 : 3;
        while (link.size() < width)
            link = with(link, static_cast<int>(random.below(sizes.size())));
    }
    return fieldOf(sizes, links, random);
}

/// The cell over `scope` of the record with this number. It shares no code with the engine.
std::size_t cellOf(const Sizes& sizes, std::size_t record, const Scope& scope) {
    std::size_t cell = 0;
    for (const int variable : scope) {
        std::size_t rest = record;
        for (int later = static_cast<int>(sizes.size()) - 1; later > variable; --later)
            rest /= sizes[later];
        cell = cell * sizes[variable] + rest % sizes[variable];
    }
    return cell;
}

Table bruteJoint(const Field& field) {
    const Sizes& sizes = field.tree.sizes();
    const std::vector<std::size_t> offsets = field.offsets();
    Table joint(static_cast<std::size_t>(cellsOf(sizes, allOf(sizes))), 1);
    for (std::size_t record = 0; record < joint.size(); ++record) {
        for (std::size_t term = 0; term < field.terms.size(); ++term)
            joint[record] *=
                std::exp(field.logs[offsets[term] + cellOf(sizes, record, field.terms[term])]);
    }
    const double total = std::accumulate(joint.begin(), joint.end(), 0.0);
    for (double& chance : joint)
        chance /= total;
    return joint;
}

Table bruteMarginal(const Sizes& sizes, const Table& joint, const Scope& scope) {
    Table table(static_cast<std::size_t>(cellsOf(sizes, scope)));
    for (std::size_t record = 0; record < joint.size(); ++record)
        table[cellOf(sizes, record, scope)] += joint[record];
    return table;
}

double distance(std::span<const double> a, std::span<const double> b) {
    double sum = a.size() == b.size() ? 0 : 1;
    for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i)
        sum += std::abs(a[i] - b[i]) / 2;
    return sum;
}

Table sharesOf(const Sizes& sizes, const Grid<std::uint16_t>& records, const Scope& scope) {
    Table table(static_cast<std::size_t>(cellsOf(sizes, scope)));
    for (std::size_t row = 0; row < records.rows(); ++row) {
        std::size_t cell = 0;
        for (const int variable : scope)
            cell = cell * sizes[variable] + records(row, variable);
        table[cell] += 1.0 / static_cast<double>(records.rows());
    }
    return table;
}

/// The mean total variation that independent draws would have from these chances.
double independentError(const Table& chances, double records) {
    double sum = 0;
    for (const double chance : chances)
        sum += 0.4 * std::sqrt(chance * (1 - chance) / records);
    return sum;
}

Estimator estimatorFor(const Sizes& sizes, double total) {
    std::vector<Variable> variables;
    for (const int size : sizes)
        variables.push_back({Table(size, 1.0 / size), std::vector<bool>(size)});
    return {variables, total};
}

Observation noisy(const Scope& scope, Table chances, double total, double noise, Random& random) {
    for (double& count : chances)
        count = count * total + noise * random.normal();
    return {scope, {}, chances, Table(chances.size(), noise)};
}

} // namespace

class TestGraphical : public QObject {
    Q_OBJECT

private slots:
    void marginalsMatchBruteForce() {
        for (std::uint64_t seed = 0; seed < 36; ++seed) {
            Field field = randomField(seed);
            const Sizes& sizes = field.tree.sizes();
            // Evidence rules out a value.
            if (seed % 2 == 1 && sizes[0] > 1)
                field.logs[0] = -std::numeric_limits<double>::infinity();
            const Table joint = bruteJoint(field);
            Beliefs beliefs(field);
            QVERIFY(beliefs.calibrate(field.logs));
            for (std::size_t term = 0; term < field.terms.size(); ++term)
                VERIFY_NEAR(
                    distance(beliefs.term(term), bruteMarginal(sizes, joint, field.terms[term])), 0,
                    1e-12);
            const PairTables pairs(beliefs, allOf(sizes));
            for (int b = 0; b < std::ssize(sizes); ++b) {
                for (int a = 0; a < b; ++a)
                    VERIFY_NEAR(distance(pairs.table(a, b), bruteMarginal(sizes, joint, {a, b})), 0,
                                1e-5);
            }
        }
    }

    void threadedTablesMatchBruteForce() {
        Random random(1);
        const Sizes sizes{20, 19, 21, 18};
        const Field field =
            fieldOf(sizes, {{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}}, random);
        QCOMPARE(field.tree.cells(), 20 * 19 * 21 * 18);
        Beliefs beliefs(field);
        QVERIFY(beliefs.calibrate(field.logs));
        const Table joint = bruteJoint(field);
        VERIFY_NEAR(distance(beliefs.clique(0), joint), 0, 1e-12);
        const Table expected = bruteMarginal(sizes, joint, {1, 3});
        VERIFY_NEAR(distance(beliefs.marginal({1, 3}), expected), 0, 1e-12);
        VERIFY_NEAR(distance(PairTables(beliefs, {0, 1, 3}).table(1, 3), expected), 0, 1e-5);
    }

    void impossibleEvidenceIsReported() {
        Field field = randomField(7);
        std::fill_n(field.logs.begin(), field.tree.sizes()[0],
                    -std::numeric_limits<double>::infinity());
        QVERIFY(!Beliefs(field).calibrate(field.logs));
    }

    void aHubOfManyLinksDoesNotUnderflow() {
        Random random(2);
        std::vector<Scope> links;
        for (int leaf = 1; leaf < 400; ++leaf)
            links.push_back({0, leaf});
        Field field = fieldOf(Sizes(400, 2), links, random);
        // Every leaf strongly favours one value of the hub, by turns.
        for (std::size_t link = 0; link < links.size(); ++link)
            std::fill_n(&field.logs[800 + 4 * link + 2 * (link % 2)], 2, -10.0);
        Beliefs beliefs(field);
        QVERIFY(beliefs.calibrate(field.logs));
        VERIFY_NEAR(beliefs.term(0)[0] + beliefs.term(0)[1], 1, 1e-9);
    }

    void gradientMatchesDifferences() {
        const Field field = randomField(10);
        Random random(3);
        Table slopes(field.logs.size());
        for (double& slope : slopes)
            slope = random.normal();
        Beliefs beliefs(field);
        const auto value = [&](std::size_t moved, double step) {
            Table logs = field.logs;
            logs[moved] += step;
            beliefs.calibrate(logs);
            double sum = 0;
            for (std::size_t term = 0, i = 0; term < field.terms.size(); ++term) {
                for (const double chance : beliefs.term(term))
                    sum += chance * slopes[i++];
            }
            return sum;
        };
        Table gradient = slopes;
        beliefs.calibrate(field.logs);
        beliefs.pullBack(gradient);
        for (std::size_t i = 0; i < gradient.size(); ++i)
            VERIFY_NEAR(gradient[i], (value(i, 1e-5) - value(i, -1e-5)) / 2e-5, 1e-7);
    }

    void priorGradientMatchesDifferences() {
        const Prior prior({{{0.2, 0.3, 0.5}, {false, true, true}}, {{0.9, 0.1}, {false, false}}},
                          {3, 2}, {0, 1});
        const Table logs{0.3, -1, 2, 0.5, -0.7, 0.1};
        Table gradient(6);
        Table ignored(6);
        const double penalty = prior.penalty(logs, gradient);
        QVERIFY(penalty > 0);
        for (std::size_t i = 0; i < logs.size(); ++i) {
            Table moved = logs;
            moved[i] += 1e-7;
            VERIFY_NEAR(gradient[i], (prior.penalty(moved, ignored) - penalty) / 1e-7, 1e-5);
        }
        VERIFY_NEAR(prior.penalty(Table{1, 4, 2, 5, 7, 10}, ignored), 0, 1e-12);
    }

    void aLinkNeverCostsMoreThanPromised() {
        Random random(4);
        Sizes sizes(24);
        for (int& size : sizes)
            size = 2 + static_cast<int>(random.below(12));
        JunctionTree tree(sizes, {});
        for (int step = 0; step < 60; ++step) {
            const std::vector<std::size_t> order = random.permutation(sizes.size());
            const auto a = static_cast<int>(order[0]);
            const auto b = static_cast<int>(order[1]);
            const JunctionTree grown = tree.linked(a, b);
            QVERIFY(grown.cells() <=
                    tree.cells() + std::min(tree.linkCosts(a)[b], tree.linkCosts(b)[a]));
            QVERIFY(grown.cliqueOf(with({a}, b)) >= 0);
            for (const Scope& scope : tree.scopes())
                QVERIFY(grown.cliqueOf(scope) >= 0);
            QCOMPARE(JunctionTree(sizes, grown.scopes()).cells(), grown.cells());
            tree = grown;
        }
    }

    void aFitRecoversALoopAndStartsWarm() {
        Random random(5);
        const Sizes sizes{3, 4, 2, 5};
        const std::vector<Scope> loop{{0, 1}, {1, 2}, {2, 3}, {0, 3}};
        const Table joint = bruteJoint(fieldOf(sizes, loop, random));
        Estimator estimator = estimatorFor(sizes, 10);
        for (const Scope& scope : loop)
            estimator.observe(noisy(scope, bruteMarginal(sizes, joint, scope), 1e5, 5, random));
        const Minimum cold = estimator.fit({});
        QVERIFY(cold.converged);
        VERIFY_NEAR(estimator.total(), 1e5, 40);
        VERIFY_NEAR(distance(bruteJoint(estimator.field()), joint), 0, 0.002);
        QVERIFY(estimator.fit({}).evaluations < cold.evaluations / 2);
    }

    void pooledCountsAreFitted() {
        Estimator estimator = estimatorFor({4, 2}, 1e4);
        estimator.observe({{0}, {}, {1000, 3000, 2000, 4000}, Table(4, 1)});
        estimator.observe({{0, 1}, {0, 1, 0, 1, 2, 3, 2, 3}, {3000, 1000, 600, 5400}, Table(4, 1)});
        estimator.fit({});
        const std::vector<double> fitted = estimator.beliefs().marginal({0, 1});
        VERIFY_NEAR(fitted[0] + fitted[2], 0.3, 1e-3);
        VERIFY_NEAR(fitted[2] + fitted[3], 0.3, 1e-3);
        VERIFY_NEAR(fitted[5] + fitted[7], 0.54, 1e-3);
    }

    void thePriorRemovesTheNoiseOfAnAbsentLink() {
        Random random(6);
        const Table flat(144, 1.0 / 144);
        Estimator estimator = estimatorFor({12, 12}, 1e4);
        estimator.observe(noisy({0, 1}, flat, 1e4, 30, random));
        estimator.fit({});
        const double raw = distance(estimator.beliefs().marginal({0, 1}), flat);
        for (int pass = 0; pass < 6; ++pass) {
            estimator.adaptPriors();
            estimator.fit({});
        }
        QVERIFY(distance(estimator.beliefs().marginal({0, 1}), flat) < 0.85 * raw);
    }

    void samplesAreCloserThanIndependentDraws() {
        Random random(7);
        const Sizes sizes{6, 9, 4, 7, 5};
        Field field = fieldOf(sizes, {{0, 1}, {1, 2}, {0, 2}, {2, 3}, {3, 4}}, random);
        field.logs[2] = -std::numeric_limits<double>::infinity();
        const Table joint = bruteJoint(field);
        Beliefs beliefs(field);
        beliefs.calibrate(field.logs);
        const Grid<std::uint16_t> records = Sampler(beliefs).draw(60'000, random);
        QCOMPARE(sharesOf(sizes, records, {0})[2], 0);
        // The clique of the first three, a pair in no clique, and a triple that nothing balances.
        for (const auto& [scope, share] :
             {std::pair{Scope{0, 1, 2}, 0.3}, {Scope{1, 4}, 0.3}, {Scope{0, 3, 4}, 1.2}}) {
            const Table expected = bruteMarginal(sizes, joint, scope);
            VERIFY_NEAR(distance(sharesOf(sizes, records, scope), expected), 0,
                        share * independentError(expected, 60'000));
        }

        const Grid<std::uint16_t> plain = Sampler(beliefs).drawIndependently(60'000, random);
        QCOMPARE(sharesOf(sizes, plain, {0})[2], 0);
        // Over a thousand cells, the error is within a few percent of its mean.
        const Table expected = bruteMarginal(sizes, joint, {0, 1, 3, 4});
        VERIFY_NEAR(distance(sharesOf(sizes, plain, {0, 1, 3, 4}), expected) /
                        independentError(expected, 60'000),
                    1, 0.2);
    }

    void smallSamplesAreNearlyUnbiased() {
        const Field field{
            JunctionTree({3}, {}), {{0}}, {std::log(0.9), std::log(0.09), std::log(0.01)}};
        Beliefs beliefs(field);
        beliefs.calibrate(field.logs);
        const Sampler sampler(beliefs);
        Random random(8);
        for (const std::size_t count : {1, 20}) {
            Table mean(3);
            for (int draw = 0; draw < 20'000; ++draw) {
                const Table shares = sharesOf({3}, sampler.draw(count, random), {0});
                for (std::size_t i = 0; i < 3; ++i)
                    mean[i] += shares[i] / 20'000;
            }
            // A quarter of a record in twenty, and four standard errors of independent draws.
            VERIFY_NEAR(mean[1], 0.09, 0.0125);
            VERIFY_NEAR(mean[2], 0.01, 0.003);
        }
    }
};

QTEST_GUILESS_MAIN(TestGraphical)
#include "tst_graphical.moc"
