// Studies across machines, without Flower: the files, the owner's checks and the charge.

#include "core/io/envelope.h"
#include "core/workflow/release/report.h"
#include "core/workflow/sources/inspect.h"
#include "tests/support/parties.h"

#include <QCborMap>
#include <QDir>
#include <QTest>

using namespace understudy;
using namespace understudy::testing;

namespace {

/// A coordinator and three sites, each with its own keys, data and ledger.
class Parties final : public Transport {
public:
    Parties() {
        std::vector<IdentityCard> cards;
        for (const QString name : {"North", "South", "West"}) {
            cards.push_back(keyrings.emplace_back(keyringOf(name, scratch.path(name))).card());
            const int rows = 900 + static_cast<int>(cards.size());
            sources.push_back(
                openSource(scratch.write(name + "/data.csv", wardTable(rows)), {.headerLine = 1}));
            ledgers.emplace_back(scratch.path(name + "/ledger.sqlite"));
        }
        draft = wardStudy(cards);
        invitation = Invitation::fromBytes(signedStudy(draft, coordinator));
    }

    void confirmEveryone() const {
        for (const Keyring& keyring : keyrings) {
            for (const IdentityCard& card : keyring.strangersIn(invitation))
                keyring.confirm(invitation, card.name, card.fingerprint());
        }
    }
    Participation approve(std::size_t site) const {
        return {sources[site], invitation, invitation.fingerprint, keyrings[site], ledgers[site]};
    }
    void joinAll() {
        sites.clear();
        for (std::size_t site = 0; site < keyrings.size(); ++site)
            sites.push_back(approve(site));
    }
    Run run() { return coordinateStudy(invitation.study, coordinator.asCoordinator(), *this); }
    double spent(std::size_t site) const {
        return ledgers[site].account(sources[site].identity).spent.epsilon;
    }

    std::vector<Delivery> exchange(const std::vector<Letter>& letters, const Progress&) override {
        std::vector<Delivery> deliveries;
        for (const Letter& letter : letters) {
            deliveries.push_back({sites[letter.site].answer(letter.message)});
            expect(spent(letter.site) > 0, "a charge before any answer");
            if (letter.site == 0)
                conversation << letter.message << deliveries.back().reply.value_or(QByteArray());
        }
        return deliveries;
    }

    Scratch scratch;
    Keyring coordinator = keyringOf("Centre", scratch.path("Centre"));
    std::vector<Keyring> keyrings;
    std::vector<Source> sources;
    std::vector<Ledger> ledgers;
    StudyDraft draft;
    Invitation invitation;
    std::vector<Participation> sites;
    QByteArrayList conversation; ///< With the first site, both ways in turn.
};

QString termOf(const Invitation& invitation, const QString& name) {
    for (const Term& term : termsOf(invitation)) {
        if (term.name == name)
            return term.text;
    }
    return {};
}

} // namespace

class RemoteSitesTest : public QObject {
    Q_OBJECT

private slots:
    void repliesKeepToTheirSchedule() {
        using namespace std::chrono_literals;
        const ReplySchedule::Clock::time_point asked;
        ReplySchedule schedule;
        const auto delay = [&](double expected, std::chrono::milliseconds took) {
            return schedule.due(asked, expected, asked + took) - asked;
        };
        QVERIFY(delay(0.5, 1ms) == 520ms && delay(0.5, 519ms) == 520ms);
        QVERIFY(delay(0.5, 1100ms) == 2080ms && delay(0.5, 1ms) == 2080ms);
        QVERIFY(delay(1, 1ms) == 1020ms);

        Parties parties;
        parties.confirmEveryone();
        parties.joinAll();
        const auto began = ReplySchedule::Clock::now();
        const Aggregator met(parties.invitation.study, parties.coordinator.asCoordinator(),
                             parties);
        QVERIFY(ReplySchedule::Clock::now() - began >= 3 * 2 * 300ms);
    }

    void aSiteWhosePeopleRepeatMustSaySo() {
        Parties parties;
        parties.confirmEveryone();
        const Invitation& study = parties.invitation;
        auto data = std::make_shared<Dataset>(*parties.sources[0].data);
        std::vector<std::string> cells(data->size, "a@example.org");
        data->columns[0] = TextColumn::fromCells(data->columns[0].name, cells);
        parties.sources[0].data = data;
        VERIFY_CONTAINS(refusalOf([&] { parties.approve(0); }), "--unit record");
        QCOMPARE(refusalOf([&] {
                     Participation(parties.sources[0], study, study.fingerprint,
                                   parties.keyrings[0], parties.ledgers[0], {}, true);
                 }),
                 "");
    }

    void eachSiteChargesItselfWhenTheRunStarts() {
        Parties parties;
        parties.confirmEveryone();
        parties.joinAll();
        QCOMPARE(parties.spent(0), 0);
        const Run run = parties.run();
        for (std::size_t site = 0; site < 3; ++site) {
            QCOMPARE(parties.spent(site), 2);
            QCOMPARE(parties.sites[site].contribution().charged.epsilon, 2);
            QVERIFY(parties.sites[site].contribution().finished);
        }
        const QJsonObject report = reportJson(run);
        QCOMPARE(report["epsilon"].toDouble(), 2);
        QVERIFY(report["total"].isNull());
        VERIFY_CONTAINS(reportHtml(run), "Each site keeps its own ledger");
    }

    void aRetryPaysAgainAndSharesNothing() {
        Parties parties;
        parties.confirmEveryone();
        parties.ledgers[0].setCap(parties.sources[0].identity, Budget(5, 1e-5));
        parties.joinAll();
        parties.run();
        const QByteArrayList first = parties.conversation;
        VERIFY_CONTAINS(refusalOf([&] { parties.sites[0].answer(first[0]); }), "is over");
        QCOMPARE(parties.spent(0), 2);

        // The very same question gets another answer, and the old run cannot go on from it.
        Participation again = parties.approve(0);
        QVERIFY(again.answer(first[0]) != first[1]);
        VERIFY_CONTAINS(refusalOf([&] { again.answer(first[2]); }), "altered");
        QCOMPARE(parties.spent(0), 4);
        const auto refusal = errorOf([&] { parties.approve(0); });
        QVERIFY(refusal && refusal->kind() == Error::Kind::OverBudget);
    }

    void aChargeThatReleasedNothingServesTheNextTry() {
        Parties parties;
        parties.draft.request.method = "aim";
        parties.draft.request.options.clear();
        parties.invitation = Invitation::fromBytes(signedStudy(parties.draft, parties.coordinator));
        parties.confirmEveryone();
        parties.joinAll();
        parties.ledgers[2].setCap(parties.sources[2].identity, Budget(1, 1e-5));
        QVERIFY(errorOf([&] { parties.run(); }));
        QCOMPARE(parties.spent(0), 2);
        parties.ledgers[2].setCap(parties.sources[2].identity, Budget(2, 1e-5));
        parties.joinAll();
        parties.run();
        QCOMPARE(parties.spent(0), 2);
        QCOMPARE(parties.spent(2), 2);
    }

    void theCapIsHeldAgainstWhatARunReallyAdds() {
        Parties parties;
        parties.confirmEveryone();
        const Plan earlier(Budget(1), {"ward", 2}, Accounting::Gaussian,
                           {{"Training", 1, PlanStep::Kind::Sampled}});
        parties.ledgers[0].charge({Bill::forRun(parties.sources[0].identity, "earlier", earlier)});
        VERIFY_CONTAINS(parties.approve(0).notes().showToHolder().join(' '), "spends ε = 3");
        parties.ledgers[0].setCap(parties.sources[0].identity, Budget(3.5, 1e-5));
        const auto refusal = errorOf([&] { parties.approve(0); });
        QVERIFY(refusal && refusal->kind() == Error::Kind::OverBudget);
    }

    void theCapIsCheckedAgainAtTheCharge() {
        Parties parties;
        parties.confirmEveryone();
        parties.joinAll();
        parties.ledgers[0].setCap(parties.sources[0].identity, Budget(1, 1e-5));
        const auto refusal = errorOf([&] { parties.run(); });
        QVERIFY(refusal && refusal->kind() == Error::Kind::OverBudget);
        QCOMPARE(parties.sites[0].contribution().answers, 0);
        QCOMPARE(parties.sites[0].contribution().charged.epsilon, 0);
    }

    void aCoordinatorWhoRunsAnotherStudyGetsNothing() {
        Parties parties;
        parties.confirmEveryone();
        parties.joinAll();
        const QString approved = parties.invitation.fingerprint;
        parties.draft.request.budget = Budget(50);
        parties.invitation = Invitation::fromBytes(signedStudy(parties.draft, parties.coordinator));
        VERIFY_CONTAINS(refusalOf([&] { parties.run(); }), "another study");
        QCOMPARE(parties.spent(0), 0);
        VERIFY_CONTAINS(refusalOf([&] {
                            Participation(parties.sources[0], parties.invitation, approved,
                                          parties.keyrings[0], parties.ledgers[0]);
                        }),
                        "not the study that you approved");
    }

    void aSwappedKeyIsNoticed() {
        Parties parties;
        VERIFY_CONTAINS(refusalOf([&] { parties.approve(0); }), "Centre, South, West");
        parties.confirmEveryone();
        const QString south = parties.keyrings[1].card().fingerprint();
        parties.draft.sites[1] = keyringOf("South", parties.scratch.path("Other")).card();
        parties.invitation = Invitation::fromBytes(signedStudy(parties.draft, parties.coordinator));
        VERIFY_CONTAINS(refusalOf([&] { parties.approve(0); }), "fingerprints of: South.");
        VERIFY_CONTAINS(
            refusalOf([&] { parties.keyrings[0].confirm(parties.invitation, "South", south); }),
            "do not join");
        // The coordinator cannot pass the false card's fingerprint off as its own.
        const QString forged = parties.draft.sites[1].fingerprint();
        VERIFY_CONTAINS(
            refusalOf([&] { parties.keyrings[0].confirm(parties.invitation, "Centre", forged); }),
            "do not join");
        VERIFY_CONTAINS(refusalOf([&] { parties.approve(1); }), "not in the study");

        // Nor can true cards stand in front of other keys.
        parties.invitation.sites[1] = parties.keyrings[1].card();
        const QByteArray bytes = parties.invitation.toBytes(parties.coordinator.asCoordinator());
        VERIFY_CONTAINS(refusalOf([&] { Invitation::fromBytes(bytes); }), "damaged");
    }

    void onlyItsCoordinatorCanWriteAStudy() {
        const Parties parties;
        const QByteArray bytes = parties.invitation.toBytes(parties.keyrings[0].asCoordinator());
        VERIFY_CONTAINS(refusalOf([&] { Invitation::fromBytes(bytes); }), "was changed");
        const QByteArray newer = Envelope{"understudy-invitation", 2}.seal({});
        VERIFY_CONTAINS(refusalOf([&] { Invitation::fromBytes(newer); }), "newer version");
        VERIFY_CONTAINS(refusalOf([&] { hostStudy(parties.invitation, parties.keyrings[0], {}); }),
                        "\"Centre\"");
    }

    void unfitStudiesAndDataAreRefused() {
        Parties parties;
        const auto refusal = [&](const std::function<void(StudyDraft&)>& change) {
            StudyDraft draft = parties.draft;
            change(draft);
            return refusalOf([&] { signedStudy(draft, parties.coordinator); });
        };
        VERIFY_CONTAINS(refusal([](StudyDraft& d) { d.sites.resize(1); }), "two sites");
        VERIFY_CONTAINS(refusal([](StudyDraft& d) { d.sites[1] = d.sites[0]; }), "each site once");
        VERIFY_CONTAINS(refusal([](StudyDraft& d) { d.title = "A\nB"; }), "one line");
        VERIFY_CONTAINS(refusal([](StudyDraft& d) { d.request.method = "mixture"; }),
                        "across sites");
        VERIFY_CONTAINS(refusal([](StudyDraft& d) { d.request.budget = Budget(1, 0.1); }), "δ");

        parties.confirmEveryone();
        parties.sources[0] =
            openSource(parties.scratch.write("x.csv", "ward,age\neast,3\nwest,4\n"));
        VERIFY_CONTAINS(refusalOf([&] { parties.approve(0); }), "\"age\"");
    }

    void noRecordDecidesWhetherASiteComes() {
        Parties parties;
        parties.confirmEveryone();
        const QByteArray dates = QByteArray("01/02/2020,stay\n03/04/2021,home\n").repeated(400);
        parties.sources[0] = openSource(parties.scratch.write("x.csv", "ward,outcome\n" + dates));
        QVERIFY(!refusalOf([&] { preflight(parties.sources[0], {}); }).isEmpty());
        parties.joinAll();
        QVERIFY(!parties.sites[0].notes().showToHolder().isEmpty());
        parties.run();
        QVERIFY(parties.sites[0].contribution().finished);
    }

    void theTermsSayWhatASiteSpends() {
        Parties parties;
        VERIFY_CONTAINS(termOf(parties.invitation, "Each site spends"), "ε = 2 and δ = 1e-6");
        VERIFY_CONTAINS(termOf(parties.invitation, "People"), "you declare");
        parties.draft.request.sites.differentPeople = false;
        parties.draft.request.budget = Budget(3);
        parties.draft.outline.columns[0] = "ward\nTrust model  none";
        const Invitation shared = draftInvitation(parties.draft, parties.coordinator.card());
        VERIFY_CONTAINS(termOf(shared, "Each site spends"), "ε = 1 and");
        VERIFY_CONTAINS(termOf(shared, "People"), "it is ε = 3 for each record");
        QVERIFY(!termOf(shared, "Data").contains('\n'));
    }

    void aCoordinatorMayBeASite() {
        Parties parties;
        parties.coordinator = parties.keyrings[0];
        parties.invitation = Invitation::fromBytes(signedStudy(parties.draft, parties.coordinator));
        parties.confirmEveryone();
        parties.joinAll();
        QCOMPARE(parties.run().statement.sites.names.size(), 3);
        parties.draft.request.method = "mixing";
        parties.draft.request.options = {{"trust", "cape"}, {"colluders", "0"}};
        VERIFY_CONTAINS(refusalOf([&] { signedStudy(parties.draft, parties.coordinator); }),
                        "colluders to 1");
    }

    void keysAreTheirOwnersAlone() {
        const Scratch scratch;
        const QString folder = scratch.path("keys");
        const IdentityCard card = keyringOf("North", folder).card();
        const QString file = folder + "/identity.uskey";
        QVERIFY(!QFile::permissions(file).testAnyFlags(QFile::ReadGroup | QFile::ReadOther));
        VERIFY_CONTAINS(refusalOf([&] { keyringOf("South", folder); }), "already");
        const Keyring keyring = Keyring::open(folder);
        QVERIFY(keyring.card() == card);
        QVERIFY(!card.toBytes().contains(keyring.asSite().secret()) &&
                !card.toBytes().contains("secret"));
        QFile::setPermissions(file, QFile::permissions(file) | QFile::ReadOther);
        VERIFY_CONTAINS(refusalOf([&] { Keyring::open(folder); }), "chmod 600");
    }

    void fingerprintsAndAddressesAreReadAsTyped() {
        const QString fingerprint = fingerprintOf("a");
        for (const QString separator : {"", " ", ":", "–", "\u00a0"})
            QCOMPARE(parseFingerprint(fingerprint.toUpper().replace("-", separator) + "\r\n"),
                     fingerprint);
        for (const QString& text : {QString(), fingerprint.chopped(1), fingerprint + '0'})
            VERIFY_CONTAINS(refusalOf([&] { parseFingerprint(text); }), "not a fingerprint");
        QCOMPARE(Address::fromText(" Study.Example.org:9443 ").toText(), "study.example.org:9443");
        QCOMPARE(Address::fromText("[::1]:1").host, "::1");
        for (const char* text :
             {"a", "a:0", "a:65536", "0.0.0.0:1", "https://a:1", "a:1/b", "a@b:1"})
            VERIFY_CONTAINS(refusalOf([&] { Address::fromText(text); }), "HOST:PORT");
    }

    void filesOfVersion1Open() {
        const Scratch scratch;
        for (const QString name : {"identity.uskey", "confirmed.uslist"})
            QFile::setPermissions(
                scratch.write("keys/" + name, readFile(fixture("formats/1/" + name), "fixture")),
                QFile::ReadOwner);
        const Keyring keyring = Keyring::open(scratch.path("keys"));
        const Invitation invitation = loadInvitation(fixture("formats/1/stays.usstudy"));
        QVERIFY(loadCard(fixture("formats/1/north.uscard")) == keyring.card());
        QCOMPARE(invitation.study.placeOf(keyring.asSite().publicKey()), 0);
        QCOMPARE(invitation.address.toText(), "127.0.0.1:9443");
        QCOMPARE(invitation.study.budget.epsilon(), 2);
        QVERIFY(keyring.strangersIn(invitation).empty());
    }

    void withoutFlowerItSaysHowToGetIt() {
        Parties parties;
        qunsetenv("UNDERSTUDY_FLOWER");
        parties.confirmEveryone();
        Participation site = parties.approve(0);
        const QString refusal =
            refusalOf([&] { attendStudy(site, parties.invitation, parties.keyrings[0]); });
        VERIFY_CONTAINS(refusal, "understudy-cli flower setup");
        VERIFY_CONTAINS(refusal, "Nothing was spent");
    }
};

QTEST_GUILESS_MAIN(RemoteSitesTest)
#include "tst_remote_sites.moc"
