// Caps under the Rényi rule, and the stages of a run under one filter.

#include "core/privacy/accounting/closed_form.h"
#include "core/privacy/accounting/renyi.h"
#include "core/privacy/ledger/ledger.h"
#include "tests/support/support.h"

#include <QTest>

#include <cmath>

using namespace understudy;
using namespace understudy::testing;

namespace {

using Kind = PlanStep::Kind;

const DataIdentity patients{"/patients.csv", "aaaa"};
const Budget usualCap(3, 1e-5);

Plan planOf(double epsilon, double delta = 1e-6, Kind second = Kind::Threshold) {
    return {Budget(epsilon, delta),
            {},
            second == Kind::Sampled ? Accounting::Gaussian : Accounting::Concentrated,
            {{"First", 1}, {"Second", 0.7, second}}};
}

bool isAdmitted(const Plan& plan) {
    return !errorOf([&] { Ledger().charge({Bill::forRun(patients, "run", plan)}); });
}

int runsAdmitted(const Plan& plan) {
    int runs = 0;
    while (isAdmitted(plan))
        ++runs;
    return runs;
}

} // namespace

class CapFilterTest : public QObject {
    Q_OBJECT

private slots:
    void eightRunsFitWhereThreeAddUp() {
        for (const auto& [rule, least, most] :
             {std::tuple(CapRule::Sum, 3, 3), {CapRule::Renyi, 8, 9}}) {
            const Scratch scratch;
            Ledger().setCap(patients, usualCap, rule);
            const auto foretold = Ledger().account(patients).roomFor(
                Bill::forRun(patients, "run", planOf(1)).entry());
            const int runs = runsAdmitted(planOf(1));
            QVERIFY2(runs >= least && runs <= most, qPrintable(QString::number(runs)));
            QCOMPARE(foretold.value_or(0), runs);
            VERIFY_NEAR(Ledger().account(patients).spent.epsilon, 3, 1e-9);
        }
    }

    void oneRunMayTakeTheWholeCap() {
        const Scratch scratch;
        Ledger().setCap(patients, usualCap, CapRule::Renyi);
        QVERIFY(!isAdmitted(planOf(3.5)));
        QVERIFY(isAdmitted(planOf(3, 1e-5)));
        QVERIFY(!isAdmitted(planOf(0.1, 1e-9)));
    }

    void aFilterIsFixedBeforeTheFirstRun() {
        const Scratch scratch;
        Ledger().setCap(patients, usualCap);
        QVERIFY(isAdmitted(planOf(1)));
        QVERIFY(!refusalOf([] { Ledger().setCap(patients, usualCap, CapRule::Renyi); }).isEmpty());
        QCOMPARE(runsAdmitted(planOf(1)), 2);
    }

    void movingTheCapGainsNothing() {
        const Scratch scratch;
        Ledger().setCap(patients, usualCap, CapRule::Renyi);
        QVERIFY(runsAdmitted(planOf(1)) >= 8);
        (void)errorOf([] { Ledger().setCap(patients, Budget(3.2, 1e-5)); });
        QVERIFY(!isAdmitted(planOf(1)));
        QVERIFY(Ledger().account(patients).spent.epsilon >= 3);
    }

    void joiningALooserCapKeepsTheFilter() {
        const Scratch scratch;
        const DataIdentity visits{"/visits.csv", "bbbb"};
        Ledger().setCap(patients, usualCap, CapRule::Renyi);
        for (int run = 0; run < 5; ++run)
            QVERIFY(isAdmitted(planOf(1)));
        Ledger().setCap(visits, Budget(10, 1e-5));
        Ledger().join(patients, visits);
        QVERIFY(!refusalOf([] { Ledger().setCap(patients, usualCap, CapRule::Sum); }).isEmpty());
        QVERIFY(runsAdmitted(planOf(1)) >= 3);
    }

    void theRoomThatIsForetoldCountsDeltaToo() {
        const Scratch scratch;
        Ledger().setCap(patients, usualCap, CapRule::Renyi);
        QCOMPARE(runsAdmitted(planOf(0.3, 8e-6)), 1);
        VERIFY_CONTAINS(Ledger().account(patients).describeRoom(), "no room");
    }

    // The analyst knows the privacy loss so far, and stakes much while it is high and little while
    // it is low. The δ that this gives at the cap's ε is E[1 − exp(ε − loss)]₊, and 40,000 games
    // estimate it to about 3%.
    void anAdaptiveAnalystStaysWithinTheCap() {
        const Budget cap(2, 0.02);
        const std::array plans{planOf(0.3, 1e-3, Kind::Pooled), planOf(1, 1e-3, Kind::Pooled)};
        const auto deltaReached = [&](double priceFactor) {
            const CapFilter fresh(cap);
            std::array<double, 2> prices{};
            for (const int bold : {0, 1})
                prices[bold] =
                    priceFactor *
                    fresh.costOf(Bill::forRun(patients, "run", plans[bold]).entry()).divergence;
            constexpr int games = 40'000;
            Random random(1);
            double delta = 0;
            for (int game = 0; game < games; ++game) {
                double loss = 0;
                for (double left = fresh.left().divergence;
                     left >= prices[0] && loss < cap.epsilon() + 1;) {
                    const int bold = loss > 0.3 && left >= prices[1] ? 1 : 0;
                    left -= prices[bold];
                    loss += plans[bold].rho() + std::sqrt(2 * plans[bold].rho()) * random.normal();
                }
                delta += std::max(0.0, 1 - std::exp(cap.epsilon() - loss)) / games;
            }
            return delta;
        };
        QVERIFY(deltaReached(1) < cap.delta() / 2);
        // The planted fault: runs are charged a third of their cost.
        QVERIFY(deltaReached(1.0 / 3) > cap.delta());
    }

    void sampledStepsCostAtLeastTheirRenyiDivergence() {
        const Plan plan = planOf(1, 1e-6, Kind::Sampled);
        const CapFilter filter(usualCap);
        const double noise = calibrateNoise(0.05, 200, plan.sampledBudget());
        const double least = filter.order() * plan.rho() +
                             RenyiCurve(Event::gaussian(noise, 0.05, 200)).at(filter.order());
        const double cost = filter.costOf(Bill::forRun(patients, "run", plan).entry()).divergence;
        QVERIFY(cost >= least && cost < 1.3 * least);
    }

    void stagesTogetherStayWithinTheRunsEpsilon() {
        const Plan plan = planOf(1, 1e-6, Kind::Sampled);
        const Plan summed(plan.budget(), {}, Accounting::Gaussian,
                          {{"First", 1}, {"Second", 0.7, Kind::Sampled}}, Plan::Stages::Summed);
        for (const auto& [rate, steps] : {std::pair(0.05, 200), {0.004, 5000}, {0.5, 4}}) {
            const double noise = calibrateNoise(rate, steps, plan.sampledBudget());
            const double total = accountEpsilon({Event::gaussian(1 / std::sqrt(2 * plan.rho())),
                                                 Event::gaussian(noise, rate, steps)},
                                                1e-6);
            VERIFY_NEAR(total, 0.925, 0.075);
            QVERIFY(noise < 0.9 * calibrateNoise(rate, steps, summed.sampledBudget()));
        }
    }
};

QTEST_GUILESS_MAIN(CapFilterTest)
#include "tst_cap_filter.moc"
