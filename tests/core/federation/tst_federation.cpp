// Sites, the aggregator and their messages, and the runs that are made of them.

#include "core/base/packing.h"
#include "core/federation/protocol.h"
#include "core/io/files.h"
#include "core/privacy/partition.h"
#include "core/workflow/experiments/tune.h"
#include "core/workflow/release/report.h"
#include "core/workflow/release/sampling.h"
#include "core/workflow/run/command_line.h"
#include "core/workflow/run/model_file.h"
#include "core/workflow/sites/sites.h"
#include "tests/support/parties.h"
#include "tests/support/support.h"

#include <QTest>

#include <cmath>
#include <numeric>
#include <set>

using namespace understudy;
using namespace understudy::testing;

namespace {

const QByteArray canary = "Zq7canary";

/// Rows of these wards, with ages from `youngest` on.
QByteArray wards(const QByteArrayList& names, int rows, int youngest) {
    QByteArray csv = "ward,age\n";
    for (int i = 0; i < rows; ++i)
        csv += names[i % names.size()] + ',' + QByteArray::number(youngest + i % 19) + '\n';
    return csv;
}

Request mixingRequest(const QString& trust, Sites sites) {
    return {.budget = Budget(6),
            .method = "mixing",
            .options = {{"trust", trust}, {"mixes", "600"}},
            .label = "ward",
            .sites = std::move(sites)};
}

/// Three owners with a file and a ledger each, and a wire between them and a coordinator.
class Consortium final : public Transport {
public:
    using Fault = std::function<void(std::optional<QByteArray>&)>;

    explicit Consortium(const QString& trust = "cape") {
        const QByteArrayList files{wards({"east", "west"}, 3000, 20) + canary + ",30\n",
                                   wards({"west"}, 1500, 40), wards({"north", "east"}, 2000, 60)};
        std::vector<Member> roster;
        for (const QByteArray& content : files) {
            const QString name = QString::number(roster.size());
            sources.push_back(openSource(scratch.write(name + ".csv", content), {.headerLine = 1}));
            ledgers.emplace_back(scratch.path(name + ".sqlite"));
            roster.push_back({name, identities.emplace_back(Identity::generate()).publicKey()});
        }
        const Request request = mixingRequest(
            trust, {.count = 3, .split = Sites::Split::Files, .differentPeople = true});
        study =
            studyOf(prepare(sources[0].data->outline(), request), coordinator.publicKey(), roster);
    }

    /// Each owner gets the study as bytes.
    void join() {
        sites.clear();
        for (std::size_t i = 0; i < sources.size(); ++i)
            sites.push_back(seatedSite(sources[i], Study::fromBytes(study.toBytes()), identities[i],
                                       ledgers[i]));
    }

    Run run() {
        join();
        return coordinateStudy(study, coordinator, *this);
    }

    std::vector<Delivery> exchange(const std::vector<Letter>& letters, const Progress&) override {
        std::vector<Delivery> deliveries;
        for (const Letter& letter : letters) {
            Delivery& delivery = deliveries.emplace_back();
            std::optional<QByteArray> message = letter.message;
            pass(letter.site, message, faultOut);
            if (const auto error = errorOf([&] {
                    if (message)
                        delivery.reply = sites[letter.site]->receive(*message);
                }))
                delivery.trouble = error->cause();
            pass(letter.site, delivery.reply, faultBack);
        }
        ++round;
        return deliveries;
    }

    Scratch scratch;
    Identity coordinator = Identity::generate();
    std::vector<Identity> identities;
    std::vector<Source> sources;
    std::vector<Ledger> ledgers;
    Study study;
    std::vector<std::unique_ptr<Site>> sites;

    /// Faults strike site 1's message in this round.
    int faultRound = -1;
    int round = 0;
    Fault faultOut;
    Fault faultBack;
    QByteArrayList log; ///< Site 1's messages, both ways.
    QByteArray everything;

private:
    void pass(std::size_t site, std::optional<QByteArray>& message, const Fault& fault) {
        if (site == 1 && round == faultRound && fault)
            fault(message);
        everything += message.value_or(QByteArray());
        if (site == 1)
            log << message.value_or(QByteArray());
    }
};

double epsilonOf(const Run& run, const QString& observer) {
    for (const Observer& one : run.statement.sites.observers) {
        if (one.name.startsWith(observer))
            return one.epsilon;
    }
    return std::nan("");
}

} // namespace

class FederationTest : public QObject {
    Q_OBJECT

private slots:
    void separateSitesAgreeOnADomainAndPayForThemselves() {
        Consortium all;
        const Run run = all.run();
        const Domain& domain = run.model->domain();
        QCOMPARE(domain.columns[0].values, (QStringList{"east", "north", "west"}));
        QVERIFY(domain.columns[1].min <= 21 && domain.columns[1].max >= 77);
        VERIFY_NEAR(domain.records, 6501, 300);
        VERIFY_NEAR(run.statement.sites.records.at(1), 1500, 150);
        // Only the third site has the north ward, whose ages are 60 to 78.
        Random random(1);
        const Records north = drawRecords(*run.model, 80, {{{0, 1}}}, random);
        VERIFY_NEAR(std::accumulate(north.columns[1].begin(), north.columns[1].end(), 0.0) / 80, 69,
                    6);

        for (std::size_t i = 0; i < 3; ++i) {
            QVERIFY(all.sites[i]->finished());
            QCOMPARE(all.ledgers[i].account(all.sources[i].identity).spent, (Spending{6, 1e-6}));
        }
        QCOMPARE(run.statement.guarantee, (Spending{6, 1e-6}));
        QVERIFY(epsilonOf(run, "The public") < epsilonOf(run, "The aggregator"));
        QVERIFY(epsilonOf(run, "The aggregator") < 6);
        QCOMPARE(epsilonOf(run, "The aggregator with 1"), 6);
        QVERIFY(all.everything.contains("north") && !all.everything.contains(canary));
    }

    void aBadMessageStopsTheRelease_data() {
        QTest::addColumn<QString>("fault");
        QTest::addColumn<bool>("toSite");
        QTest::addColumn<int>("round");
        QTest::addColumn<QString>("cause");
        // The rounds are: introduce, agree, survey, begin, and then the mixes of each class.
        for (const bool toSite : {false, true}) {
            const char* way = toSite ? "request" : "reply";
            QTest::addRow("lost %s", way) << "lose" << toSite << 5 << "did not answer";
            QTest::addRow("repeated %s", way) << "repeat" << toSite << 5 << "repeated";
            QTest::addRow("altered %s", way) << "alter" << toSite << 5 << "altered";
        }
        QTest::newRow("lost introduction") << "lose" << false << 0 << "did not answer";
        QTest::newRow("altered keys") << "alter" << true << 1 << "altered";
        QTest::newRow("cut reply") << "cut" << false << 2 << "cut short";
        QTest::newRow("newer reply") << "version" << false << 2 << "another version";
    }
    void aBadMessageStopsTheRelease() {
        QFETCH(QString, fault);
        QFETCH(bool, toSite);
        QFETCH(int, round);
        QFETCH(QString, cause);
        Consortium all;
        all.faultRound = round;
        (toSite ? all.faultOut : all.faultBack) = [&](std::optional<QByteArray>& message) {
            QByteArray bytes = message.value_or(QByteArray());
            if (fault == "repeat")
                bytes = all.log[all.log.size() - 2];
            else if (fault == "alter")
                bytes[bytes.size() - 70] = static_cast<char>(bytes[bytes.size() - 70] ^ 1);
            else if (fault == "cut")
                bytes.truncate(40);
            else
                bytes.replace("message/1", "message/2");
            message = fault == "lose" ? std::nullopt : std::optional(bytes);
        };
        const QString message = errorOf([&] { all.run(); }).value_or(failure({}, {})).message();
        VERIFY_CONTAINS(message, "The site \"1\" dropped out");
        VERIFY_CONTAINS(message, cause);
        VERIFY_CONTAINS(message, "nothing was released");
        QVERIFY(all.sites[0]->finished());
        QCOMPARE(all.ledgers[1].account(all.sources[1].identity).spent.epsilon, 6);
    }

    void aRetryIsChargedAndTakesNoOldReply() {
        Consortium all;
        all.run();
        const QByteArrayList first = std::exchange(all.log, {});
        all.round = all.faultRound = 0;
        all.faultBack = [&](std::optional<QByteArray>& message) { message = first[1]; };
        VERIFY_CONTAINS(errorOf([&] { all.run(); }).value_or(failure({}, {})).message(), "altered");
        QCOMPARE(all.ledgers[0].account(all.sources[0].identity).spent.epsilon, 12);
    }

    void theAggregatorCanGoOnWithoutASite() {
        Consortium all("independent");
        all.faultRound = 0;
        all.faultOut = [](std::optional<QByteArray>& message) { message.reset(); };
        all.join();
        Aggregator aggregator(all.study, all.coordinator, all);
        QCOMPARE(aggregator.present(), (std::vector<std::size_t>{0, 2}));
        const auto answers = aggregator.ask({{"do", "survey"}}, {2, 1});
        QVERIFY(answers.at(0) && !answers.at(1));
        VERIFY_CONTAINS(aggregator.warnings().join(' '), "\"1\" dropped out");
    }

    void aSiteRefusesWhatTheStudyDoesNotAllow() {
        Consortium all;
        all.join();
        Aggregator aggregator(all.study, all.coordinator, all);
        MatrixD sizes;
        for (const QCborMap& answer : aggregator.askEveryone({{"do", "survey"}}))
            sizes.append(unpack<double>(answer.value("sizes")));
        QVERIFY(!aggregator.ask({{"do", "survey"}}, {0})[0]);
        const auto begin = [&](std::size_t site) {
            return aggregator.ask({{"do", "begin"},
                                   {"sizes", pack<double>(sizes.values())},
                                   {"centres", pack<double>(std::vector<double>(sizes.cols()))},
                                   {"units", pack<double>(std::vector{1.0})}},
                                  {site})[0];
        };
        QVERIFY(begin(1));
        // The study has 600 mixes in all.
        int given = 0;
        while (given < 1000 && aggregator.ask({{"do", "mix"}, {"class", 0}, {"count", 50}}, {1})[0])
            given += 50;
        QVERIFY(given >= 150 && given <= 250);
        VERIFY_CONTAINS(aggregator.sites()[1].trouble, "does not allow");
        QVERIFY(all.sites[1]->finished());
        sizes(2, 0) = 1;
        QVERIFY(!begin(2));
    }

    void aSiteHoldsToTheStudyThatItsOwnerSaw() {
        Consortium all;
        all.join();
        Study cheaper = all.study;
        cheaper.budget = Budget(60);
        VERIFY_CONTAINS(errorOf([&] { coordinateStudy(cheaper, all.coordinator, all); })
                            .value_or(failure({}, {}))
                            .message(),
                        "another study");

        // A key that the roster's identity did not sign is refused.
        const QByteArray digest = digestOf(all.study.toBytes());
        const protocol::Introduction swapped{PairKeys().publicKey(),
                                             Plan(Budget(1), {}, Accounting::Gaussian, {{"a", 1}})};
        VERIFY_CONTAINS(refusalOf([&] {
                            protocol::Introduction::verify(swapped.sign(digest, 1, all.coordinator),
                                                           all.study, digest, 1);
                        }),
                        "not signed");

        const Source& source = all.sources[0];
        const Ledger& ledger = all.ledgers[0];
        VERIFY_CONTAINS(
            refusalOf([&] { seatedSite(source, all.study, Identity::generate(), ledger); }),
            "not in the study");
        const Source other =
            openSource(all.scratch.write("other.csv", "ward,height\neast,1\n"), {.headerLine = 1});
        VERIFY_CONTAINS(refusalOf([&] { seatedSite(other, all.study, all.identities[0], ledger); }),
                        "\"height\"");
        ledger.setCap(source.identity, Budget(10, 1e-5));
        QCOMPARE(errorOf([&] { seatedSite(source, all.study, all.identities[0], ledger); })
                     .value_or(failure({}, {}))
                     .kind(),
                 Error::Kind::OverBudget);
        QCOMPARE(ledger.account(source.identity).spent.epsilon, 6);
        QCOMPARE(Identity(all.coordinator.secret()).publicKey(), all.coordinator.publicKey());
    }

    void nobodyWorksWithASiteThatPlansOtherNoise() {
        Consortium all("independent");
        const Plan usual = planStudy(all.study).plan;
        std::vector<PlanStep> steps = usual.steps();
        QCOMPARE(steps.back().kind, PlanStep::Kind::Sampled);
        steps.back().share += 0.01;
        const Plan quieter(usual.budget(), usual.unit(), usual.accounting(), steps);
        const auto meet = [&](const std::optional<Plan>& expected) {
            all.join();
            all.sites[2] = std::make_unique<Site>(
                all.study, all.identities[2],
                std::make_shared<Curator>(all.sources[2].data, Clearance::forPractice(quieter)),
                nullptr);
            return Aggregator(all.study, all.coordinator, all, {}, expected).sites();
        };
        const std::vector<SiteStatus> checked = meet(usual);
        QVERIFY(checked[0].present && checked[1].present);
        VERIFY_CONTAINS(checked[2].trouble, "plans other noise");
        // The sites do not rely on the coordinator's check.
        const std::vector<SiteStatus> unchecked = meet(std::nullopt);
        QVERIFY(!unchecked[0].present && !unchecked[1].present);
        VERIFY_CONTAINS(unchecked[0].trouble, "The site \"2\" plans other noise");
    }

    void version1StudiesOpen() {
        const QByteArray bytes = readFile(fixture("formats/1/wards.usstudy"), "study");
        const Study study = Study::fromBytes(bytes);
        QCOMPARE(study.options.at("trust"), "cape");
        QCOMPARE(study.outline.columns, (QStringList{"ward", "age"}));
        QCOMPARE(study.roster.size(), 3);
        QVERIFY(study.toBytes() == bytes);
        VERIFY_CONTAINS(refusalOf([&] { Study::fromBytes(bytes.chopped(1)); }), "damaged");
    }

    void aPersonLiesAtOneSiteWhateverTheirRowsSay() {
        std::vector<std::vector<std::string>> rows;
        for (int i = 0; i < 3 * 600; ++i)
            rows.push_back({std::to_string(i / 3), i % 3 == 0 ? "a" : "b"});
        const auto sitesOf = [](const std::vector<std::vector<std::string>>& cells) {
            const Plan plan(Budget(1), {"person", 3}, Accounting::Gaussian, {{"a", 1}});
            std::map<std::string, std::multiset<std::size_t>> places;
            std::size_t place = 0;
            for (const Partition::Part& part : Partition::divide(
                     tableOf({"person", "site"}, cells), Clearance::forPractice(plan, 1), 2, 1,
                     [](std::string_view text) {
                         return text == "a" ? std::vector{1.0, 0.0} : std::vector{0.0, 1.0};
                     })) {
                for (std::size_t i = 0; i < part.data->size; ++i)
                    places[std::string(part.data->columns[0].cell(i))].insert(place);
                ++place;
            }
            return places;
        };
        auto places = sitesOf(rows);
        std::size_t first = 0;
        for (const auto& [person, own] : places) {
            QCOMPARE(own.count(*own.begin()), 3);
            first += own.count(0) / 3;
        }
        // A third of each person's rows say "a"; 50 is over four standard deviations.
        VERIFY_NEAR(first, 200, 50);
        // Nobody else moves when one person leaves.
        rows.erase(rows.begin(), rows.begin() + 3);
        places.erase("0");
        QVERIFY(sitesOf(rows) == places);
    }

    void aSplitIsChargedOnceAndReported() {
        const Scratch scratch;
        const Source source = openSource(
            scratch.write("a.csv", wards({"east", "west", "west"}, 3000, 20)), {.headerLine = 1});
        Request request =
            mixingRequest("masked", {.split = Sites::Split::Column, .column = "ward"});
        VERIFY_CONTAINS(refusalOf([&] { synthesize(source, request, Ledger()); }), "are private");
        request.schema.columns = {{.name = "ward", .values = QStringList{"east", "west", "none"}}};
        const Run run = runFromBytes(runToBytes(synthesize(source, request, Ledger())));
        QCOMPARE(Ledger().account(source.identity).spent, (Spending{6, 1e-6}));
        QCOMPARE(run.statement.sites.names, (QStringList{"east", "west", "none"}));
        VERIFY_NEAR(run.statement.sites.records[1], 2000, 150);
        VERIFY_NEAR(run.statement.sites.records[2], 0, 150);
        for (const char* part : {"3 sites (east, west, none)", "Masks hide", "The public",
                                 "What the paper would claim", "floating point"})
            VERIFY_CONTAINS(reportHtml(run), part);
        VERIFY_CONTAINS(synthCommand(source, run.statement.request, {}, {}),
                        "--sites 3 --split-by ward");
    }

    void aCapThatAnEarlierUnitWouldPassChargesNoSite() {
        const Scratch scratch;
        const auto open = [&](const QString& name, int first) {
            return openSource(scratch.write(name, wards({"east"}, 500, first)), {.headerLine = 1});
        };
        const Source first = open("a.csv", 20);
        const Source second = open("b.csv", 30);
        // A run for each record counts this entry double, so 3 more make 5.
        const Plan forPeople(Budget(1), {"patient", 1}, Accounting::Gaussian, {{"Run", 1}});
        (void)Ledger().charge({Bill::forRun(second.identity, "Earlier", forPeople)});
        Ledger().setCap(second.identity, Budget(4.5, 1e-5));
        const Request request =
            mixingRequest("masked", {.split = Sites::Split::Files, .files = {second.location}});
        QCOMPARE(
            errorOf([&] { synthesize(first, request, Ledger()); }).value_or(failure({}, {})).kind(),
            Error::Kind::OverBudget);
        QCOMPARE(Ledger().account(first.identity).spent.epsilon, 0);
    }

    void filesAreChargedToTheirOwnAccounts() {
        const Scratch scratch;
        const auto open = [&](const QString& name, const QByteArray& content) {
            return openSource(scratch.write(name, content), {.headerLine = 1});
        };
        const Source first = open("a.csv", wards({"east", "west"}, 4000, 20));
        const Source second =
            open("secret/b.csv", "age,ward\n" + QByteArray("70,north\n71,west\n").repeated(1500));
        const auto spent = [](const Source& source) {
            return Ledger().account(source.identity).spent;
        };
        Request request =
            mixingRequest("masked", {.split = Sites::Split::Files, .files = {second.location}});

        // Without the declaration the sites divide ε, and δ by the bound for a group of two.
        const Run shared = synthesize(first, request, Ledger());
        VERIFY_NEAR(shared.statement.guarantee.epsilon, 6, 1e-12);
        VERIFY_NEAR(shared.statement.guarantee.delta, 1e-6, 1e-18);
        QCOMPARE(spent(first), spent(second));
        QCOMPARE(spent(second).epsilon, 3);
        VERIFY_NEAR(spent(second).delta * (1 + std::exp(3)), 1e-6, 1e-15);
        VERIFY_CONTAINS(shared.statement.warnings.join(' '),
                        "not declared to hold different people");

        QCOMPARE(shared.statement.total.epsilon, 6);

        request.sites.differentPeople = true;
        Ledger().noteHolderLooked(second.identity);
        const Run apart = synthesize(first, request, Ledger());
        QCOMPARE(spent(second).epsilon, 9);
        QCOMPARE(apart.model->domain().columns[0].values, (QStringList{"east", "north", "west"}));
        VERIFY_CONTAINS(reportHtml(apart), "declared that nobody has records at two sites");
        QVERIFY(apart.statement.holderLooked && apart.statement.total.epsilon == 9);
        QVERIFY(!runToBytes(apart).contains("secret"));

        // One site's cap, or a file about the same people, stops the run before any charge.
        Ledger().setCap(second.identity, Budget(10, 1e-5));
        QCOMPARE(
            errorOf([&] { synthesize(first, request, Ledger()); }).value_or(failure({}, {})).kind(),
            Error::Kind::OverBudget);
        Ledger().join(first.identity, open("c.csv", wards({"east"}, 50, 1)).identity);
        for (const QString& file :
             {scratch.path("c.csv"), scratch.write("copy.csv", scratch.read("a.csv"))}) {
            request.sites.files = QStringList{file};
            VERIFY_CONTAINS(refusalOf([&] { synthesize(first, request, Ledger()); }),
                            "cannot be two sites");
        }
        QCOMPARE(spent(first).epsilon, 9);

        // Sites that shared their noise, and turn out to hold the same people, pay as a group.
        Ledger().join(first.identity, second.identity);
        QCOMPARE(spent(first).epsilon, 18);
        VERIFY_NEAR(spent(first).delta, 1e-6 + 1e-6 * (1 + std::exp(6)), 1e-12);
    }

    void whatCannotRunAcrossSitesIsRefused() {
        const Scratch scratch;
        const Source source =
            openSource(scratch.write("a.csv", wards({"east"}, 30, 20)), {.headerLine = 1});
        const auto refusal = [&](const std::function<void(Request&)>& change) {
            Request request = mixingRequest("cape", {3});
            change(request);
            return refusalOf([&] { synthesize(source, request, Ledger()); });
        };
        VERIFY_CONTAINS(refusal([](Request& r) { r = {.method = "mst", .sites = {3}}; }),
                        "does not work across sites");
        VERIFY_CONTAINS(refusal([](Request& r) { r.options["colluders"] = "3"; }), "at most 2");
        VERIFY_CONTAINS(refusal([](Request& r) { r.sites.count = 101; }), "2 to 100");
        VERIFY_CONTAINS(refusal([](Request& r) {
                            r.sites = {3, Sites::Split::Column, "town"};
                        }),
                        "town");
        VERIFY_CONTAINS(refusal([](Request& r) {
                            r.label.clear();
                            r.sites.split = Sites::Split::Skewed;
                        }),
                        "need a label");
        VERIFY_CONTAINS(
            refusalOf([&] { planTuning(source, {.base = mixingRequest("cape", {3})}); }),
            "cannot run across sites");
        QVERIFY(Ledger().account(source.identity).entries.empty());
    }
};

QTEST_GUILESS_MAIN(FederationTest)
#include "tst_federation.moc"
