#include "core/privacy/accounting/closed_form.h"
#include "core/workflow/experiments/audit.h"
#include "core/workflow/run/budget_summary.h"
#include "tests/support/support.h"

#include <QTest>

#include <cmath>

using namespace understudy;
using namespace understudy::testing;

// The two ways to check a claim: by attacking it, and by adding it up again.
class AuditTest : public QObject {
    Q_OBJECT

private slots:
    void theBoundIsClopperPearsons() {
        // With no wrong guess in n, the least chance of a right one solves pⁿ = risk.
        const double chance = std::pow(0.049, 1.0 / 100);
        VERIFY_NEAR(epsilonLowerBound(100, 0, 100, 1e-12), std::log(chance / (1 - chance)), 1e-6);
        QCOMPARE(epsilonLowerBound(55, 45, 1000, 1e-6), 0);
        QCOMPARE(epsilonLowerBound(0, 0, 1000, 1e-6), 0);
        QCOMPARE(epsilonLowerBound(20, 0, 1000, 0.05), 0);
    }

    void anHonestMixtureStandsUpToARealAttack() {
        const Audit result = audit({.method = "mixture", .budget = Budget(2), .seed = 1});
        VERIFY_NEAR(result.lowerBound, 1.25, 0.75);
        QCOMPARE(result.bound.series.at(0).y.back(), result.lowerBound);
        VERIFY_CONTAINS(result.verdict, "stands");
    }

    void plantedFaultsAreCaught() {
        for (const Fault fault : {Fault::QuarterNoise, Fault::BoundsFromData}) {
            const Audit result = audit({.method = "mixture",
                                        .budget = Budget(2),
                                        .games = 2000,
                                        .fault = fault,
                                        .seed = 1});
            QVERIFY2(result.lowerBound > 2, qPrintable(result.verdict));
            VERIFY_CONTAINS(result.verdict, "false");
        }
    }

    void theMarginalMethodsJoinTheAudit() {
        for (const char* method : {"aim", "mst"}) {
            AuditRequest request{.method = method, .budget = Budget(2), .games = 400, .seed = 1};
            QVERIFY(audit(request).lowerBound < 2);
            request.fault = Fault::BoundsFromData;
            QVERIFY(audit(request).lowerBound > 2);
        }
    }

    void thePlannerComposesFourWays() {
        const Account account{.cap = Budget(9, 1e-4)};
        const BudgetSummary summary = summariseBudget(account, {{Budget(0.1, 1e-7), 100}});
        const Totals& totals = summary.totals;
        QVERIFY(!summary.withinCap &&
                summariseBudget(account, {{Budget(0.1, 1e-7), 90}}).withinCap);
        VERIFY_NEAR(totals.basic, 10, 1e-9);
        VERIFY_NEAR(totals.advanced, 10 * std::tanh(0.05) + std::sqrt(2 * std::log(1 / 9e-5)),
                    1e-6);
        VERIFY_NEAR(totals.lossDistribution, gaussianEpsilon(10 * gaussianMu(0.1, 1e-7), 1e-4),
                    1e-6);
        QVERIFY(totals.advanced > totals.renyi && totals.renyi > totals.lossDistribution);

        const Series& plain = summary.attacker.series.at(0);
        const Series& tight = summary.attacker.series.at(1);
        for (std::size_t i = 0; i < plain.x.size(); ++i)
            QVERIFY(plain.y[i] >= tight.y[i] && tight.y[i] >= tight.x[i] - 1e-12);
        const Series& profile = summary.profile.series.at(1);
        QVERIFY(profile.x.size() > 20);
        for (std::size_t i = 0; i < profile.x.size(); ++i)
            QVERIFY(profile.y[i] >= gaussianDelta(10 * gaussianMu(0.1, 1e-7), profile.x[i]));
    }

    void concentratedRunsAreNeverTakenForGaussianOnes() {
        const Scratch scratch;
        const DataIdentity data{"/data.csv", "aaaa"};
        const Plan plan(Budget(1), {}, Accounting::Concentrated, {{"Choose", 1}, {"Measure", 3}});
        for (int run = 0; run < 3; ++run)
            Ledger().charge({Bill::forRun(data, "aim", plan)});
        const Account account = Ledger().account(data);
        const Totals totals = summariseBudget(account).totals;
        VERIFY_NEAR(totals.renyi / concentratedEpsilon(3 * plan.rho(), totals.delta), 1.005, 0.005);
        VERIFY_NEAR(totals.lossDistribution, 3, 0.01);
        QVERIFY(splitOf(account.entries.at(0)) == (Shares{{"Choose", 0.25}, {"Measure", 0.75}}));
    }
};

QTEST_GUILESS_MAIN(AuditTest)
#include "tst_audit.moc"
