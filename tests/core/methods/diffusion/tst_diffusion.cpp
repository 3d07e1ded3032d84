#include "core/base/packing.h"
#include "core/io/files.h"
#include "core/methods/diffusion/diffusion.h"
#include "core/methods/diffusion/recipe.h"
#include "core/methods/diffusion/roles.h"
#include "core/numeric/neighbours.h"
#include "core/privacy/accounting/accountant.h"
#include "core/workflow/experiments/replay.h"
#include "core/workflow/experiments/tune.h"
#include "core/workflow/release/sampling.h"
#include "core/workflow/run/checkpoint.h"
#include "core/workflow/run/model_file.h"
#include "core/workflow/sites/sites.h"
#include "tests/support/parties.h"
#include "tests/support/support.h"

#include <QCborArray>
#include <QTest>

#include <map>

using namespace understudy;
using namespace understudy::diffusion;
using namespace understudy::testing;

namespace {

/// Three wards of 50, 30 and 20%. Each has its own shift, and its own 20 years of age.
QByteArray patients(int rows, std::uint64_t seed = 1) {
    Random random(seed);
    QByteArray csv = "ward,shift,age\n";
    for (int i = 0; i < rows; ++i) {
        const auto ward = static_cast<int>(random.pick(std::array{0.5, 0.3, 0.2}));
        csv += QByteArrayList{"east,day,", "north,late,", "west,night,"}[ward] +
               QByteArray::number(20 + 20 * ward + random.below(20)) + '\n';
    }
    return csv;
}

Request requestFor(double epsilon, OptionValues options = {}, std::size_t sites = 1) {
    const auto category = [](const QString& name, const QStringList& values) {
        return ColumnSpec{
            .name = name, .type = ColumnType::Category, .values = values, .nullable = false};
    };
    options.emplace("width", "16");
    options.emplace("rounds", "10");
    return {.budget = Budget(epsilon),
            .method = "diffusion",
            .options = std::move(options),
            .schema = {{category("ward", {"east", "north", "west"}),
                        category("shift", {"day", "late", "night"}),
                        {.name = "age",
                         .type = ColumnType::Integer,
                         .min = 20,
                         .max = 79,
                         .nullable = false}}},
            .label = "ward",
            .sites = {.count = sites}};
}

Source opened(const Scratch& scratch, bool practice, const QString& name = "a.csv",
              std::uint64_t seed = 1) {
    Source source = openSource(scratch.write(name, patients(3000, seed)), {.headerLine = 1});
    source.practice = practice;
    return source;
}

Run practiceRun(const Scratch& scratch, Request request) {
    request.seed = 1;
    return synthesize(opened(scratch, true), request, Ledger());
}

/// The share of rows whose shift and age fit their ward: 1 in the data, and 0.16 without links.
double consistency(const Records& rows) {
    double fitting = 0;
    for (std::size_t i = 0; i < rows.size; ++i) {
        const double ward = rows.columns[0][i];
        fitting += rows.columns[1][i] == ward && std::floor(rows.columns[2][i] / 20) == ward + 1;
    }
    return fitting / static_cast<double>(rows.size);
}

double consistency(const Run& run, const QStringList& where = {}) {
    Random random(1);
    return consistency(
        drawRecords(*run.model, 1000, parseSelection(run.model->domain(), where), random));
}

const DiffusionModel& modelOf(const Run& run) {
    return dynamic_cast<const DiffusionModel&>(*run.model);
}

/// Calls `action` as each round begins, with the rounds that this sitting has finished.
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

/// Loses one site's replies from its `lostFrom`th on.
class LossyTransport final : public Transport {
public:
    LossyTransport(std::vector<std::unique_ptr<Site>> sites, int lostFrom)
        : m_local(std::move(sites)), m_left(lostFrom) {}

    std::vector<Delivery> exchange(const std::vector<Letter>& letters,
                                   const Progress& progress) override {
        std::vector<Delivery> deliveries = m_local.exchange(letters, progress);
        for (std::size_t i = 0; i < letters.size(); ++i) {
            if (letters[i].site == 1 && --m_left <= 0)
                deliveries[i] = {};
        }
        return deliveries;
    }

private:
    LocalTransport m_local;
    int m_left;
};

} // namespace

class DiffusionTest : public QObject {
    Q_OBJECT

private slots:
    void anUntrainedModelDrawsItsHistograms() {
        // Exact with any number of steps. A share's standard error is at most 0.004.
        const std::vector<Variable> variables{{{0.9, 0.09, 0.01}}, {{0.25, 0.75}}};
        for (const std::size_t steps : {2, 20}) {
            const auto form = cleanRowForm({.width = 4, .samplingSteps = steps}, variables, {});
            BinRows rows(16'000, 2);
            Random random(1);
            form->draw({form->network(), form->firstParameters()}, {}, random, rows, nullptr);
            for (std::size_t j = 0; j < 2; ++j) {
                std::vector<double> shares(variables[j].shares.size());
                for (std::size_t i = 0; i < rows.rows(); ++i)
                    shares[rows(i, j)] += 1.0 / 16'000;
                for (std::size_t bin = 0; bin < shares.size(); ++bin)
                    VERIFY_NEAR(shares[bin], variables[j].shares[bin], 0.012);
            }
        }
    }

    void theCleanRowLossIsCrossEntropy() {
        const auto form = cleanRowForm({}, {{{0.7, 0.2, 0.1}}, {{0.5, 0.5}}}, {});
        std::vector<float> inputs(5), target(form->targetWidth()), deltas(5);
        Random random(3);
        form->corrupt(std::array<std::uint16_t, 2>{2, 0}, random, inputs, target);
        const std::vector<float> outputs{0.5, -1, 2, 3, -0.25};
        form->lossGradient(outputs, target, deltas);
        std::vector<float> expected(5);
        for (std::size_t k = 0; k < 5; ++k)
            expected[k] = outputs[k] + std::log(target[k]);
        softmax(std::span(expected).first(3));
        softmax(std::span(expected).last(2));
        for (std::size_t k = 0; k < 5; ++k)
            VERIFY_NEAR(deltas[k], expected[k] - (k == 2 || k == 3 ? 1 : 0), 1e-4);
    }

    void strategiesFollowTheirFormulas() {
        const auto after = [](Strategy strategy) {
            Server server{{0}};
            server.update(std::array{2.0F}, strategy, 0.1, 1);
            server.update(std::array{server.parameters[0] + 0.1F}, strategy, 0.1, 2);
            return server;
        };
        VERIFY_NEAR(after(Strategy::FedAvg).parameters[0], 2.1, 1e-6);
        // The square is 0.04 after a change of 2. One of 0.1 then lowers it by 0.01 · 0.03 with
        // Adam, and by 0.01 · 0.1² with Yogi.
        VERIFY_NEAR(after(Strategy::FedAdam).square[0], 0.0397, 1e-6);
        VERIFY_NEAR(after(Strategy::FedYogi).square[0], 0.0399, 1e-6);
        VERIFY_NEAR(after(Strategy::FedAdam).parameters[0],
                    0.2 / 2.01 + 0.1 * 0.55 / 0.75 / (std::sqrt(0.0397 / 0.0199) + 0.01), 1e-5);
    }

    void learnsLinks_data() {
        QTest::addColumn<QString>("settings");
        QTest::addColumn<int>("sites");
        QTest::addColumn<double>("least");
        QTest::addRow("one site") << "" << 1 << 0.8;
        QTest::addRow("findiff") << "form=findiff width=48 rounds=40 learning-rate=0.01" << 1
                                 << 0.5;
        QTest::addRow("banded") << "noise=banded" << 1 << 0.8;
        QTest::addRow("banded, long") << "noise=banded rounds=210 batch=30" << 1 << 0.8;
        QTest::addRow("curvature") << "noise=curvature" << 2 << 0.8;
        QTest::addRow("fedavg") << "sites-per-round=2" << 3 << 0.8;
        QTest::addRow("fedprox") << "strategy=fedprox" << 3 << 0.8;
        QTest::addRow("fedadam") << "strategy=fedadam" << 3 << 0.7;
        QTest::addRow("fedyogi") << "strategy=fedyogi" << 3 << 0.7;
    }
    void learnsLinks() {
        QFETCH(QString, settings);
        QFETCH(int, sites);
        QFETCH(double, least);
        OptionValues options;
        for (const QString& setting : settings.split(' ', Qt::SkipEmptyParts))
            options[setting.section('=', 0, 0)] = setting.section('=', 1);
        const Run run = practiceRun(Scratch(), requestFor(20, options, sites));
        QVERIFY2(consistency(run) > least, qPrintable(readable(consistency(run))));
        QVERIFY(consistency(run, {"ward=west"}) > least - 0.15);
        QVERIFY(consistency(run, {"shift=night"}) > least - 0.3);
        QCOMPARE(consistency(runFromBytes(runToBytes(run))), consistency(run));
    }

    void fedProxHoldsASiteBack() {
        const auto moved = [](const QString& proximal) {
            const Run run = practiceRun(
                Scratch(),
                requestFor(20, {{"strategy", "fedprox"}, {"proximal", proximal}, {"rounds", "1"}}));
            const DiffusionModel& model = modelOf(run);
            return std::sqrt(
                squaredDistance(model.parameters(), model.blueprint()->form->firstParameters()));
        };
        QVERIFY(moved("1") < 0.5 * moved("0"));
    }

    void everyStepOfEverySiteIsPaidFor() {
        const Scratch scratch;
        const Source source = opened(scratch, true);
        const Prepared prepared = prepare(source, requestFor(2, {{"sites-per-round", "2"}}, 3));
        const Transcript transcript = recordRun(source, prepared, 1);
        std::map<std::size_t, std::vector<Release>> steps;
        for (const Release& release : transcript.releases) {
            if (release.kind == Release::Kind::SampledSum)
                steps[release.site].push_back(release);
        }
        const History& history = modelOf(transcript.run.value()).history();
        const double share = prepared.plan.sampledShare();
        std::size_t total = 0;
        for (const auto& [site, own] : steps) {
            total += own.size();
            const double epsilon =
                2 * (1 - share) +
                accountEpsilon({Event::gaussian(own[0].noise, 0.125, own.size())}, share * 1e-6);
            QVERIFY(epsilon <= 2 && epsilon > 1.8);
            VERIFY_NEAR(history.marks.back().epsilons[site], epsilon, 0.04);
        }
        QCOMPARE(total, 10 * 2 * 10);
        QVERIFY(history.singleRound < 1.1);
        VERIFY_CONTAINS(history.mechanism(), "70 Gaussian steps, at a sampling rate of 0.125");
    }

    void thePublishedRoundsAddUp() {
        const auto after = [](std::size_t rounds) {
            return accountEpsilon({Event::gaussian(0.6717, 0.0025, 100 * rounds)}, 1e-5);
        };
        VERIFY_NEAR(after(1), 1, 0.02);
        VERIFY_NEAR(after(3000), 23.7, 0.02 * 23.7);
    }

    void aSiteRefusesMoreThanItsStudy() {
        const Scratch scratch;
        const Source source = opened(scratch, true);
        const Request request = requestFor(2, {{"rounds", "2"}});
        const Prepared prepared = prepare(source, request);
        Curator curator(source.data, Clearance::forPractice(prepared.plan, 1));
        const Discovered found = discover(curator, prepared.setting.declarations);
        const std::vector sizes{found.domain.records};
        const PairKeys keys;
        const auto role =
            makeSiteRole(prepared.setting, {curator, found.domain, found.records, 0, sizes, keys});
        const auto refuses = [&](const QCborMap& ask) {
            return !refusalOf([&] { role->answer(ask); }).isEmpty();
        };

        const Run run = practiceRun(scratch, request);
        const QCborMap train{{"ask", "train"},
                             {"parameters", pack<float>(modelOf(run).parameters())}};
        QCborMap begin{
            {"ask", "begin"}, {"blueprint", modelOf(run).blueprint()->save()}, {"used", -1}};
        QVERIFY(refuses(train) && refuses(begin));
        const QCborMap count{
            {"ask", "count"},
            {"queries",
             QCborArray{QCborMap{
                 {"variable", 0}, {"starts", pack<double>(std::array{0.0})}, {"fraction", 1}}}}};
        QVERIFY(!refuses(count) && refuses(count));
        begin[QStringLiteral("used")] = 0;
        QVERIFY(!refuses(begin) && refuses(begin));
        QVERIFY(refuses({{"ask", "train"}, {"parameters", pack<float>(std::array{1.0F})}}));
        QVERIFY(!refuses(train) && !refuses(train) && refuses(train));
    }

    void aClaimedSizeCannotRemoveTheNoise() {
        const Prepared prepared = prepare(opened(Scratch(), true), requestFor(1, {}, 2));
        const Recipe recipe(prepared.setting, prepared.plan, 1e15, 3);
        QVERIFY(calibrateNoise(recipe.rate, recipe.paidRounds(), 1, 1e-6) < 0.01);
        QVERIFY(calibrateNoise(recipe.paidRate(), recipe.paidRounds(), 1, 1e-6) > 0.4);
    }

    void theRestGoOnWhenASiteIsLost() {
        // While meeting, while counting, and in training.
        for (const int lostFrom : {1, 4, 12}) {
            const Scratch scratch;
            const Identity coordinator = Identity::generate();
            std::vector<Identity> identities;
            std::vector<Member> roster;
            for (const char* name : {"a", "b", "c"})
                roster.push_back({name, identities.emplace_back(Identity::generate()).publicKey()});
            const Study study = studyOf(prepare(opened(scratch, true), requestFor(50, {}, 3)),
                                        coordinator.publicKey(), roster);
            std::vector<std::unique_ptr<Site>> sites;
            for (const Identity& identity : identities)
                sites.push_back(seatedSite(opened(scratch, true, "a.csv", sites.size()), study,
                                           identity, Ledger()));
            LossyTransport transport(std::move(sites), lostFrom);
            const Run run = coordinateStudy(study, coordinator, transport);
            VERIFY_CONTAINS(run.statement.warnings.join(' '), "\"b\" dropped out");
            QCOMPARE(modelOf(run).round(), 10);
            QVERIFY(consistency(run) > 0.7);
            const std::vector<double>& spent = modelOf(run).history().marks.back().epsilons;
            QVERIFY(spent[0] == 50 && spent[1] < 45);
        }
    }

    void viewsShowTheRun() {
        const Run run = practiceRun(Scratch(), requestFor(20, {}, 5));
        const std::vector<View> views = run.model->views();
        const auto& chart = std::get<Chart>(views.at(0));
        QCOMPARE(chart.series.at(0).name, "Each of 5 sites");
        QVERIFY(std::ranges::is_sorted(chart.series[0].y) && chart.series[0].y.back() == 20);
        QVERIFY(chart.series.at(1).y[0] < 12);
        const auto& slides = std::get<Storyboard>(views.at(1)).slides;
        QVERIFY(consistency(slides.back().records) > 0.5);
        Random random(1);
        const std::vector<Milestone> milestones = run.model->milestones(1000, random);
        QVERIFY(milestones.size() > 4 && milestones.back().round == 10);
        QVERIFY(consistency(milestones.front().records) < 0.25);
        QVERIFY(consistency(milestones.back().records) > 0.7);
    }

    void refusesBadOptionsAndDamagedModels() {
        const Scratch scratch;
        const auto refusal = [&](const OptionValues& options) {
            return refusalOf([&] { prepare(opened(scratch, true), requestFor(1, options, 2)); });
        };
        VERIFY_CONTAINS(refusal({{"sites-per-round", "3"}}), "the run has 2");
        VERIFY_CONTAINS(refusal({{"rounds", "9000"}, {"local-steps", "9000"}}), "Lower one");
        VERIFY_CONTAINS(
            refusal({{"width", "2048"}, {"layers", "8"}, {"noise", "banded"}, {"bands", "64"}}),
            "GB");
        VERIFY_CONTAINS(refusal({{"proximal", "0.1"}}), "strategy=fedprox");
        const Run run = loadRun(fixture("formats/1/diffusion.usmodel"));
        QVERIFY(consistency(run) > 0.7);
        for (const QString& key :
             QStringList{"version", "blueprint", "parameters", "round", "history"}) {
            QCborMap state = run.model->save();
            state[key] = QByteArray(4, 0);
            VERIFY_CONTAINS(refusalOf([&] { diffusionMethod().load(run.model->domain(), state); }),
                            "damaged");
        }
    }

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
            curator.beginSampling("steps", rate, 5);
            int taken = 0;
            errorOf([&] {
                for (; taken < wanted; ++taken)
                    curator.sampledSum("steps", 1, 1, [](const Block&, auto, auto) {});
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

QTEST_GUILESS_MAIN(DiffusionTest)
#include "tst_diffusion.moc"
