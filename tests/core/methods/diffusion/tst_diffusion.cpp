#include "core/base/packing.h"
#include "core/io/files.h"
#include "core/methods/diffusion/diffusion.h"
#include "core/methods/diffusion/recipe.h"
#include "core/methods/diffusion/roles.h"
#include "core/numeric/neighbours.h"
#include "core/privacy/accounting/accountant.h"
#include "core/workflow/experiments/replay.h"
#include "core/workflow/release/sampling.h"
#include "core/workflow/run/model_file.h"
#include "core/workflow/sites/sites.h"
#include "tests/core/methods/diffusion/patients.h"
#include "tests/support/parties.h"
#include "tests/support/support.h"
#include "tests/support/wards.h"

#include <QCborArray>
#include <QTest>

#include <map>

using namespace understudy;
using namespace understudy::diffusion;
using namespace understudy::testing;

namespace {

Run practiceRun(const Scratch& scratch, Request request) {
    request.seed = 1;
    return synthesize(opened(scratch, true), request, Ledger());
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
    void keepsAStrictLinkWithoutNoise() {
        // So strict a link is learned slowly: without the label the error is 5 to 6.
        for (const std::size_t sites : {1, 3})
            QCOMPARE_LT(weightError({.budget = Budget(100),
                                     .method = "diffusion",
                                     .label = "ward",
                                     .sites = {sites}}),
                        4);
    }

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
        const Plan& plan = prepared.plan;
        std::size_t total = 0;
        for (const auto& [site, own] : steps) {
            total += own.size();
            const double epsilon =
                accountEpsilon({Event::gaussian(1 / std::sqrt(2 * plan.rho())),
                                Event::gaussian(own[0].noise, 0.125, own.size())},
                               1e-6 - plan.thresholdDelta());
            QVERIFY(epsilon <= 2 && epsilon > 1.8);
            VERIFY_NEAR(history.marks.back().epsilons[site], epsilon + 0.06, 0.06);
        }
        QCOMPARE(total, 10 * 2 * 10);
        QVERIFY(history.singleRound < 1.1);
        VERIFY_CONTAINS(transcript.run.value().model->wording().mechanism,
                        "70 Gaussian steps, at a sampling rate of 0.125");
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
};

QTEST_GUILESS_MAIN(DiffusionTest)
#include "tst_diffusion.moc"
