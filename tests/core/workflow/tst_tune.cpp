#include "core/workflow/experiments/tune.h"
#include "core/workflow/release/sampling.h"
#include "tests/support/support.h"

#include <QTest>

using namespace understudy;
using namespace understudy::testing;

namespace {

/// A practice set that is treated as private data, with a request that declares its schema.
std::pair<Source, Request> practice(const QString& name, std::size_t records, double epsilon) {
    const PracticeSet set = practiceSetOf(openSource("practice:" + name)).value_or(PracticeSet());
    return {practiceSource(makePracticeData(name, records), name),
            {.budget = Budget(epsilon, 1e-5),
             .method = "mixture",
             .schema = set.schema,
             .label = set.label}};
}

const std::vector<GridAxis> paperGrid{{"clusters", {"1", "2", "4", "8", "16"}},
                                      {"radius", {"2", "4", "6", "8", "10"}}};

} // namespace

class TuneTest : public QObject {
    Q_OBJECT

private slots:
    void takesTheLawThatLeavesMoreForEachTrial() {
        const auto [source, request] = practice("clusters", 100, 8);
        const TunePlan many = planTuning(source, {request, paperGrid});
        QCOMPARE(many.search.law, TrialLaw::Logarithmic);
        QVERIFY(many.trialEpsilon > 2 * many.trialEpsilonIfAll && many.trialEpsilon < 8);
        VERIFY_NEAR(many.unpaidEpsilon, 69, 1);
        const TunePlan few = planTuning(source, {request, {{"clusters", {"1", "4"}}}});
        QCOMPARE(few.search.law, TrialLaw::EachOnce);
        for (const TunePlan& plan :
             {many, few, planTuning(source, {request, paperGrid, TrialLaw::Poisson})})
            VERIFY_NEAR(searchCost(plan.search, 1e-5).epsilon, 7.995, 0.005);
    }

    void findsTheBetterSettingByMarginals() {
        const Scratch scratch;
        auto [source, request] = practice("clusters", 10'000, 4);
        request.seed = 1;
        const Tuned tuned =
            tune(source, planTuning(source, {request, {{"clusters", {"1", "4"}}}}), Ledger());
        QVERIFY(!tuned.byAccuracy);
        QCOMPARE(tuned.trials.size(), 2);
        QCOMPARE(tuned.run.statement.request.options.at("clusters"), "4");
        QVERIFY(tuned.trials[1].score > tuned.trials[0].score + 0.05);
        VERIFY_NEAR(tuned.run.model->domain().records, 10'000, 300);
    }

    void findsTheBetterSettingByAccuracy() {
        const Scratch scratch;
        auto [source, request] = practice("digits", 3000, 10);
        request.seed = 1;
        // The default encoder would give each class its whole mean, whatever the dimension.
        request.options = {{"encoder", "dct"}};
        const Tuned tuned =
            tune(source, planTuning(source, {request, {{"dimension", {"2", "20"}}}}), Ledger());
        QVERIFY(tuned.byAccuracy);
        QCOMPARE(describeSettings(tuned.best.settings), "dimension=20");
        QVERIFY(tuned.best.score > tuned.trials.at(0).score + 0.1);
    }

    void privateSelectionShowsOnlyTheWinner() {
        const Scratch scratch;
        auto [source, request] = practice("clusters", 500, 8);
        source.practice = false;
        QStringList stages;
        const Progress progress{[&](const QString& stage, double) { stages << stage; }};
        const Tuned tuned =
            tune(source, planTuning(source, {request, paperGrid}), Ledger(), progress);
        QCOMPARE(stages, (QStringList{"Looking at the columns", "Searching"}));
        QVERIFY(tuned.trials.empty());
        QCOMPARE(tuned.run.statement.guarantee, (Spending{8, 1e-5}));
        VERIFY_CONTAINS(tuned.run.statement.origin, "only the best");
        const Account account = Ledger().account(source.identity);
        QCOMPARE(account.entries.size(), 1);
        QCOMPARE(account.spent, (Spending{8, 1e-5}));
    }

    void cancellingReleasesNothingAndRefundsNothing() {
        const Scratch scratch;
        auto [source, request] = practice("clusters", 500, 2);
        source.practice = false;
        const TunePlan plan = planTuning(source, {request, {{"clusters", {"1", "4"}}}});
        std::atomic<bool> stop = false;
        const Progress progress{
            [&](const QString& stage, double) { stop = stage.contains("2 of 2"); },
            [&] { return stop.load(); }};
        const auto error = errorOf([&, data = source] { tune(data, plan, Ledger(), progress); });
        QVERIFY(error && error->kind() == Error::Kind::Cancelled);
        QCOMPARE(Ledger().account(source.identity).spent.epsilon, 2);
    }

    void refusesABadGrid() {
        const auto refusal = [](const std::vector<GridAxis>& grid, double epsilon = 1) {
            const auto setting = practice("clusters", 10, epsilon);
            return refusalOf([&] { planTuning(setting.first, {setting.second, grid}); });
        };
        VERIFY_CONTAINS(refusal({{"clusters", {"4"}}}), "only one setting");
        VERIFY_CONTAINS(refusal({{"clusters", {"4", "4"}}}), "repeats");
        VERIFY_CONTAINS(refusal({{"clusters", {"4", "-1"}}}), "\"-1\"");
        VERIFY_CONTAINS(refusal({{"colour", {"1", "2"}}}), "no option");
        VERIFY_CONTAINS(refusal(paperGrid, Budget::smallestEpsilon), "does not fit");
    }
};

QTEST_GUILESS_MAIN(TuneTest)
#include "tst_tune.moc"
