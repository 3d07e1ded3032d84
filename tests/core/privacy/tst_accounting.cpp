#include "core/privacy/accounting/accountant.h"
#include "core/privacy/accounting/closed_form.h"
#include "core/privacy/accounting/composition.h"
#include "core/privacy/accounting/interpretation.h"
#include "core/privacy/accounting/loss_distribution.h"
#include "core/privacy/guarantee.h"
#include "core/privacy/noise.h"
#include "tests/support/support.h"

#include <QTest>

#include <cmath>

using namespace understudy;
using testing::refusalOf;

namespace {

Plan planOf(double epsilon, double delta, Accounting accounting = Accounting::Gaussian,
            PlanStep::Kind kind = PlanStep::Kind::Pooled) {
    return {Budget(epsilon, delta), {}, accounting, {{"Step", 1, kind}}};
}

} // namespace

/// From 1% below the reference to 2% above it.
#define VERIFY_MATCHES(actual, reference) VERIFY_NEAR((actual) / (reference), 1.005, 0.015)

// The reference values come from Google's dp_accounting 0.6.0.
class AccountingTest : public QObject {
    Q_OBJECT

private slots:
    void matchesTheReference_data() {
        QTest::addColumn<QList<double>>("values");
        const auto row = [](double noise, double rate, double steps, double delta, double pld,
                            double rdp) {
            QTest::addRow("noise %g, rate %g", noise, rate)
                << QList{noise, rate, steps, delta, pld, rdp};
        };
        row(1, 1, 1, 1e-05, 4.37718, 4.72851);
        row(3.7306, 1, 1, 1e-05, 1.00001, 1.09260);
        row(10, 1, 16, 1e-06, 1.76565, 1.89750);
        row(50, 1, 100, 1e-09, 1.10404, 1.16341);
        row(0.6, 1, 1, 1e-05, 8.00369, 8.60329);
        row(1.1, 0.004266666667, 14062, 1e-05, 2.38169, 2.59656);
        row(0.8, 0.01, 1000, 1e-05, 3.14102, 3.69561);
        row(2, 0.1, 500, 1e-06, 6.21670, 6.67929);
        row(0.45, 0.0006666666667, 6000, 1e-05, 5.47429, 6.87607);
        row(1.0, 0.006666666667, 6000, 1e-05, 2.93450, 3.21315);
        row(5, 0.02, 300000, 1e-05, 11.33776, 12.15164);
        row(8, 0.25, 40, 1e-07, 0.95594, 1.02501);
    }

    void matchesTheReference() {
        QFETCH(QList<double>, values);
        const std::vector events{Event::gaussian(values[0], values[1], std::llround(values[2]))};
        VERIFY_MATCHES(accountEpsilon(events, values[3]), values[4]);
        VERIFY_MATCHES(LossDistribution(events, values[3]).epsilon(values[3]), values[4]);
        VERIFY_MATCHES(renyiEpsilon(events, values[3]), values[5]);
    }

    void composesUnlikeEvents() {
        const std::vector events{Event::gaussian(20, 1, 5), Event::laplace(10),
                                 Event::gaussian(1.5, 0.02, 2000)};
        VERIFY_MATCHES(accountEpsilon(events, 1e-6), 3.310);
        QVERIFY(renyiEpsilon(events, 1e-6) > 3.310);
        VERIFY_MATCHES(accountEpsilon({Event::gaussian(0.38573, 4.0 / 6000, 6000)}, 1e-5), 9.92);
        VERIFY_MATCHES(accountEpsilon({Event::gaussian(0.38573, 40.0 / 6000, 6000)}, 1e-5), 55.9);
        VERIFY_MATCHES(accountEpsilon({Event::gaussian(0.6717, 0.0025, 300'000)}, 1e-5), 23.7);
    }

    void isNeverBelowAClosedForm() {
        for (const double delta : {1e-3, 1e-6, 1e-10}) {
            for (const double noise : {0.2, 1.0, 30.0}) {
                for (const std::size_t count : {1, 7, 400}) {
                    const std::vector events{Event::gaussian(noise, 1, count)};
                    const double exact =
                        gaussianEpsilon(std::sqrt(count) / noise, delta) / (1 + 1e-9);
                    VERIFY_NEAR(LossDistribution(events, delta).epsilon(delta) / exact, 1.005,
                                0.005);
                    QVERIFY(renyiEpsilon(events, delta) >= exact);
                }
            }
            // One Laplace step has δ(ε) = 1 − exp((ε − 1/b) / 2).
            const double exact = 0.5 + 2 * std::log1p(-delta);
            VERIFY_NEAR(accountEpsilon({Event::laplace(2)}, delta) / exact, 1.005, 0.005);
            VERIFY_NEAR(accountEpsilon({Event::approximate(1, delta / 2)}, delta), 1.004, 0.006);
        }
    }

    void aTinyDeltaStillGetsABound() {
        const std::vector events{Event::gaussian(1, 0.01, 1000)};
        const double epsilon = accountEpsilon(events, 1e-15);
        QVERIFY(std::isfinite(epsilon) && epsilon > accountEpsilon(events, 1e-10));
    }

    void calibrationIsSafeAndTight() {
        VERIFY_NEAR(calibrateNoise(256.0 / 60000, 14062, 1, 1e-5), 2.025, 0.01);
        for (const double epsilon : {0.001, 1.0, 50.0}) {
            for (const double rate : {1.0, 0.3, 0.001}) {
                const double noise = calibrateNoise(rate, 500, epsilon, 1e-6);
                QVERIFY(accountEpsilon({Event::gaussian(noise, rate, 500)}, 1e-6) <= epsilon);
                QVERIFY(accountEpsilon({Event::gaussian(noise * 0.99, rate, 500)}, 1e-6) > epsilon);
            }
        }
    }

    void aPlanSpendsExactlyItsBudget() {
        for (const double epsilon : {Budget::smallestEpsilon, 1.0, Budget::largestEpsilon}) {
            for (const Accounting accounting : {Accounting::Gaussian, Accounting::Concentrated}) {
                const Plan plan = planOf(epsilon, 1e-6, accounting, PlanStep::Kind::Threshold);
                QVERIFY(plan.epsilonOf(1) <= epsilon && plan.epsilonOf(1) > epsilon * 0.9999);
                VERIFY_NEAR(plan.poolDelta() + plan.thresholdDelta(), 1e-6, 1e-20);
            }
        }
        VERIFY_NEAR(planOf(1, 1e-5).countNoise(1), 3.7306, 1e-3);
        // zCDP must pay more noise for the same ε, since ρ is not μ²/2.
        QVERIFY(planOf(1, 1e-5, Accounting::Concentrated).countNoise(1) > 4);
    }

    void plansComposeTightly() {
        VERIFY_MATCHES(composedCost(std::vector(25, planOf(0.92634, 1e-5)), 1e-5).epsilon, 5.680);
        VERIFY_NEAR(composedCost(std::vector(25, planOf(8, 1e-5)), 1e-5).epsilon, 69, 1);
        const std::vector mixed{planOf(1, 1e-6), planOf(1, 1e-6, Accounting::Concentrated)};
        QVERIFY(composedCost(mixed, 1e-6).epsilon >
                composedCost(std::vector(2, mixed[0]), 1e-6).epsilon);
        const Plan open = planOf(1, 1e-6, Accounting::Gaussian, PlanStep::Kind::Threshold);
        VERIFY_CONTAINS(refusalOf([&] { composedCost(std::vector(2, open), 1e-6); }),
                        "leaves nothing");
    }

    void privateSelectionMatchesTheReference() {
        const RenyiCurve trial(Event::gaussian(4));
        VERIFY_NEAR(trial.bestOf(TrialLaw::Logarithmic, 25).epsilon(1e-5) / 1.935, 1, 0.02);
        VERIFY_NEAR(trial.bestOf(TrialLaw::Poisson, 10).epsilon(1e-5) / 2.354, 1, 0.02);
    }

    void trialsFollowTheirLaw() {
        constexpr int searches = 4000;
        NoiseSource noise(1);
        for (const TrialLaw law : {TrialLaw::Logarithmic, TrialLaw::Poisson}) {
            const SearchPlan search{planOf(1, 1e-6), std::vector(4, planOf(1, 1e-6)), law};
            double trials = 0;
            double single = 0;
            double first = 0;
            for (int i = 0; i < searches; ++i) {
                const std::vector<std::size_t> drawn = drawTrials(search, noise);
                trials += static_cast<double>(drawn.size());
                single += drawn.size() == 1 ? 1 : 0;
                first += static_cast<double>(std::count(drawn.begin(), drawn.end(), 0));
            }
            const double gamma = logarithmicGamma(25);
            const bool poisson = law == TrialLaw::Poisson;
            // About four standard errors each.
            VERIFY_NEAR(trials / searches, poisson ? 10 : 25, poisson ? 0.2 : 3.1);
            VERIFY_NEAR(single / searches,
                        poisson ? 10 * std::exp(-10) : (gamma - 1) / std::log(gamma), 0.031);
            VERIFY_NEAR(first / trials, 0.25, 0.014);
        }
    }

    void boundsTheAttacker() {
        VERIFY_NEAR(bestTruePositiveRate({std::log(3.0), 0}, 0.1), 0.3, 1e-12);
        VERIFY_NEAR(bestTruePositiveRate({std::log(3.0), 0}, 0.4), 0.8, 1e-12);
        const Guarantee forPeople{{1, 1e-6}, {"patient"}};
        const Guarantee forRecords{{1, 1e-6}};
        VERIFY_CONTAINS(forPeople.attackerSentence(),
                        "1% of the people who are not in it, can spot at most 2.8%");
        VERIFY_CONTAINS(forRecords.attackerSentence(),
                        "1% of the records that are not in the data, can spot at most 2.8%");
    }

    void aPrintedCostIsNeverTooLow() {
        QCOMPARE(readable(roundedUp(0.10004)), "0.1001");
        QCOMPARE(readable(roundedUp(0.1 + 0.2)), "0.3");
        QCOMPARE(readable(roundedUp(1e-6)), "1e-6");
        QCOMPARE(spentText(1.15204), "1.153");
        QCOMPARE(spentText(1234.2), "1235");
        QCOMPARE(leftText(3 - 1.15204), "1.847");
        QCOMPARE(leftText(1 - 0.9), "0.1");
        QCOMPARE(leftText(0), "0");
    }

    void refusesBadNumbers() {
        const double infinity = std::numeric_limits<double>::infinity();
        for (const double bad : {0.0, -1.0, std::nan(""), infinity}) {
            VERIFY_CONTAINS(refusalOf([&] { (void)Budget(bad); }), "epsilon");
            VERIFY_CONTAINS(refusalOf([&] { (void)Budget(1, bad); }), "delta");
            VERIFY_CONTAINS(refusalOf([&] { Event::gaussian(bad); }), "noise");
            VERIFY_CONTAINS(refusalOf([&] { Event::gaussian(1, bad); }), "rate");
        }
        VERIFY_CONTAINS(refusalOf([] { Budget(1, 1e-3).requireFitForPrivateData(); }), "too large");
    }
};

QTEST_GUILESS_MAIN(AccountingTest)
#include "tst_accounting.moc"
