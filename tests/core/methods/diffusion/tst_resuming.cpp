// A run that was stopped goes on from its checkpoint, and never beyond what it paid for.

#include "core/io/files.h"
#include "core/workflow/experiments/tune.h"
#include "core/workflow/release/sampling.h"
#include "core/workflow/run/checkpoint.h"
#include "core/workflow/run/model_file.h"
#include "tests/core/methods/diffusion/patients.h"
#include "tests/support/gradients.h"

#include <QTest>

using namespace understudy;
using namespace understudy::diffusion;
using namespace understudy::testing;

namespace {

/// Calls `action` as each round begins, with the rounds that this segment has finished.
Progress eachRound(const std::function<bool(int)>& action) {
    const auto state = std::make_shared<std::pair<int, std::atomic<bool>>>(-1, false);
    return {[=](const QString& stage, double) {
                if (stage == "Training" && state->first++ >= 0)
                    state->second = action(state->first - 1);
            },
            [=] { return state->second.load(); }};
}

Progress stopAfter(int rounds) {
    return eachRound([=](int done) { return done >= rounds; });
}

} // namespace

class ResumingTest : public QObject {
    Q_OBJECT

private slots:
    void aStoppedRunResumesAtNoCost_data() {
        QTest::addColumn<QString>("noise");
        QTest::addColumn<int>("sites");
        QTest::addRow("one site") << "independent" << 1;
        QTest::addRow("a split, banded") << "banded" << 3;
        QTest::addRow("two files") << "independent" << 0;
    }
    void aStoppedRunResumesAtNoCost() {
        QFETCH(QString, noise);
        QFETCH(int, sites);
        const Scratch scratch;
        const Source source = opened(scratch, false);
        Request request = requestFor(50, {{"noise", noise}}, sites);
        if (sites == 0)
            request.sites = {
                2, Sites::Split::Files, {}, {opened(scratch, false, "b.csv", 2).location}, true};
        const QString file = scratch.path("run.uscheckpoint");
        const Outcome first = synthesizeOrStop(source, request, Ledger(), file, stopAfter(3));
        QVERIFY(first.stopped);
        QCOMPARE(modelOf(first.run).round(), 3);
        VERIFY_CONTAINS(first.run.statement.warnings.join(' '), "after round 3 of 10");
        QVERIFY(!scratch.read("run.uscheckpoint").contains(source.identity.fingerprint));
        VERIFY_CONTAINS(refusalOf([&] { synthesizeOrStop(source, request, Ledger(), file); }),
                        "exists");

        // The round that the stop cut short is lost.
        const Outcome second = resumeRun(source, file, Ledger());
        QVERIFY(!second.stopped && !QFile::exists(file));
        QCOMPARE(modelOf(second.run).round(), 9);
        QVERIFY(consistency(second.run) > 0.7);
        QCOMPARE(second.run.statement.steps.size(), first.run.statement.steps.size());
        QCOMPARE(second.run.statement.guarantee.epsilon, 50);
        QCOMPARE(Ledger().account(source.identity).spent.epsilon, 50);
    }

    void crashesAndCopiesBuyNoSteps() {
        const Scratch scratch;
        const Source source = opened(scratch, false);
        const QString file = scratch.path("run.uscheckpoint");
        QByteArray early;
        const Progress crash = eachRound([&](int done) {
            if (done == 1)
                early = scratch.read("run.uscheckpoint");
            expect(done < 4, "a crash");
            return false;
        });
        QVERIFY(errorOf([&] { synthesizeOrStop(source, requestFor(5), Ledger(), file, crash); }));

        const auto fromCopy = [&](const Progress& progress) {
            return resumeRun(source, scratch.write("copy", early), Ledger(), progress).run;
        };
        // Each copy holds round 1, and gets new noise. Four rounds went before, and two here.
        const Run first = fromCopy(stopAfter(1));
        const Run second = fromCopy(stopAfter(1));
        QCOMPARE(modelOf(first).round(), 2);
        QVERIFY(modelOf(first).parameters() != modelOf(second).parameters());
        const Run third = fromCopy({});
        QCOMPARE(modelOf(third).round(), 1 + 4);
        VERIFY_CONTAINS(third.statement.warnings.join(' '), "no site had a paid step left");
        QCOMPARE(modelOf(fromCopy({})).round(), 1);
        QCOMPARE(Ledger().account(source.identity).spent.epsilon, 5);
    }

    void aRunThatCrashedAtOnceStillReportsItsTraining() {
        const Scratch scratch;
        const Source source = opened(scratch, false);
        const QString file = scratch.path("run.uscheckpoint");
        QVERIFY(errorOf(
            [&] { synthesizeOrStop(source, requestFor(5), Ledger(), file, stopAfter(0)); }));
        QByteArray later;
        resumeRun(source, file, Ledger(), eachRound([&](int) {
                      later = scratch.read("run.uscheckpoint");
                      return false;
                  }));
        const Run run = resumeRun(source, scratch.write("copy", later), Ledger()).run;
        QCOMPARE(run.statement.steps.back().name, "Training");
    }

    void theLedgerMetersAResumedClearance() {
        const Scratch scratch;
        const Source source = opened(scratch, false);
        const Plan plan(Budget(1), {}, Accounting::Gaussian,
                        {{"pool", 1}, {"steps", 0.5, PlanStep::Kind::Sampled}});
        const Ledger ledger;
        const auto roundsTaken = [&](Receipt receipt, double rate, int wanted) {
            Curator curator(source.data, std::move(receipt.clearances.front()));
            const auto stream = curator.beginGradients("steps", {rate, 5});
            int taken = 0;
            errorOf([&] {
                for (; taken < wanted; ++taken)
                    nextConstantSum(*stream);
            });
            return taken;
        };
        Bill bill = Bill::forRun(source.identity, "test", plan);
        bill.resumable = "run";
        QCOMPARE(roundsTaken(std::move(ledger.charge({bill}).front()), 0.1, 2), 2);
        const auto again = [&] { return ledger.resume(source.identity, "run", plan); };
        QCOMPARE(again().usedRounds, 2);
        QVERIFY(Curator(source.data, std::move(again().clearances.front())).claim("pool").empty());
        QCOMPARE(roundsTaken(again(), 0.2, 5), 0);
        Receipt rival = again();
        QCOMPARE(roundsTaken(again(), 0.1, 2), 2);
        QCOMPARE(roundsTaken(std::move(rival), 0.1, 5), 1);
        const Plan larger(Budget(2), {}, Accounting::Gaussian, plan.steps());
        QVERIFY(!refusalOf([&] { ledger.resume(source.identity, "run", larger); }).isEmpty());
    }

    void aCheckpointNeedsItsDataAndItsLedger() {
        const Scratch scratch;
        const Source source = opened(scratch, false);
        const QString file = scratch.path("run.uscheckpoint");
        synthesizeOrStop(source, requestFor(5), Ledger(), file, stopAfter(1));
        const auto refusal = [&](const Source& data, const QString& from,
                                 const Ledger& ledger = {}) {
            return refusalOf([&] { resumeRun(data, from, ledger); });
        };
        VERIFY_CONTAINS(refusal(source, file, Ledger(scratch.path("other.sqlite"))), "no charge");
        VERIFY_CONTAINS(refusal(opened(scratch, false, "a.csv", 2), file), "no charge");
        VERIFY_CONTAINS(refusal(opened(scratch, true), file), "of a private run");
        VERIFY_CONTAINS(
            refusal(source, scratch.write("cut", scratch.read("run.uscheckpoint").chopped(9))),
            "damaged");
        VERIFY_CONTAINS(refusal(source, fixture("formats/1/diffusion.uscheckpoint")),
                        "of a practice run");
    }

    void aVersion1CheckpointResumes() {
        const Scratch scratch;
        const QString file = scratch.write(
            "run", readFile(fixture("formats/1/diffusion.uscheckpoint"), "checkpoint"));
        const Run run = resumeRun(opened(scratch, true), file, Ledger()).run;
        QCOMPARE(modelOf(run).round(), 9);
        QVERIFY(consistency(run) > 0.6);
    }

    void aStoppedSearchReleasesNothing() {
        const Scratch scratch;
        const Source source = opened(scratch, false);
        const TunePlan plan =
            planTuning(source, {requestFor(5), {{"layers", {"1", "2"}}}, TrialLaw::EachOnce});
        // A search reports nothing from within a trial, so the stop comes by counting its checks.
        std::atomic<int> checks = 0;
        tune(source, plan, Ledger(), {{}, [&] { return ++checks < 0; }});
        const int late = checks.exchange(0) * 3 / 4;
        const auto error = errorOf([&] {
            tune(source, plan, Ledger(), {{}, [&] { return ++checks > late; }});
        });
        QVERIFY(error && error->kind() == Error::Kind::Cancelled);
    }
};

QTEST_GUILESS_MAIN(ResumingTest)
#include "tst_resuming.moc"
