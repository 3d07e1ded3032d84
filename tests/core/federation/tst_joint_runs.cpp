// `aim` across sites, on masked sums.

#include "core/base/packing.h"
#include "core/federation/lockstep.h"
#include "core/io/files.h"
#include "core/workflow/experiments/audit.h"
#include "core/workflow/experiments/replay.h"
#include "core/workflow/release/report.h"
#include "core/workflow/run/model_file.h"
#include "core/workflow/sites/sites.h"
#include "tests/support/exported.h"
#include "tests/support/parties.h"
#include "tests/support/support.h"

#include <QTest>

#include <cmath>

using namespace understudy;
using namespace understudy::testing;

namespace {

const QByteArray secretWard = "Zq7canary";

/// Those in the east ward stay. `rare` rows are in the ward "burns".
QByteArray stays(int rows, int rare, int seed) {
    Random random(seed);
    QByteArray csv = "ward,outcome,age\n";
    for (int i = 0; i < rows; ++i)
        csv += (i < rare     ? "burns,home,"
                : i % 3 == 0 ? "east,stay,"
                             : "west,home,") +
               QByteArray::number(20 + random.below(60)) + '\n';
    return csv;
}

/// Owners with a file and a ledger each, and the wire between them and a coordinator.
class Hospitals final : public Transport {
public:
    explicit Hospitals(std::size_t count = 3, int rare = 0) {
        std::vector<Member> roster;
        for (std::size_t site = 0; site < count; ++site) {
            const QString name = QString::number(site);
            const QByteArray rows = stays(1000, rare, static_cast<int>(site)) +
                                    (site == 0 ? secretWard + ",home,918273645\n" : "");
            sources.push_back(openSource(scratch.write(name + ".csv", rows)));
            ledgers.emplace_back(scratch.path(name + ".sqlite"));
            roster.push_back({name, identities.emplace_back(Identity::generate()).publicKey()});
        }
        const Request request{
            .budget = Budget(3),
            .sites = {.count = count, .split = Sites::Split::Files, .differentPeople = true}};
        study =
            studyOf(prepare(sources[0].data->outline(), request), coordinator.publicKey(), roster);
    }

    /// Site 1 falls silent in the round `lostAt`.
    Run run(int lostAt = -1, bool resumes = false) {
        m_sites.clear();
        for (std::size_t site = 0; site < sources.size(); ++site) {
            Admission admission =
                admit({applicationOfSite(sources[site], study, site)}, ledgers[site], {});
            m_sites.push_back(joinStudy(admission, study, identities[site], {}, resumes));
        }
        rounds = 0;
        m_lostAt = lostAt;
        return coordinateStudy(study, coordinator, *this, {}, {}, transcript());
    }

    QString transcript() const { return scratch.path("run.ustranscript"); }
    double spent(std::size_t site) const {
        return ledgers[site].account(sources[site].identity).spent.epsilon;
    }

    std::vector<Delivery> exchange(const std::vector<Letter>& letters, const Progress&) override {
        std::vector<Delivery> deliveries;
        for (const Letter& letter : letters) {
            Delivery& delivery = deliveries.emplace_back();
            if (const auto error = errorOf(
                    [&] { delivery.reply = m_sites[letter.site]->receive(letter.message); }))
                delivery.trouble = error->cause();
            if (letter.site == 1 && rounds == m_lostAt)
                delivery.reply.reset();
            if (letter.site == 0)
                fromFirstSite += delivery.reply.value_or(QByteArray());
        }
        ++rounds;
        return deliveries;
    }

    Scratch scratch;
    Identity coordinator = Identity::generate();
    std::vector<Identity> identities;
    std::vector<Source> sources;
    std::vector<Ledger> ledgers;
    Study study;
    int rounds = 0;
    QByteArray fromFirstSite;

private:
    std::vector<std::unique_ptr<Site>> m_sites;
    int m_lostAt = -1;
};

double shareThatFits(const Run& run) {
    return ExportedRows(run).share("(ward == \"east\") == (outcome == \"stay\")");
}

} // namespace

class JointRunsTest : public QObject {
    Q_OBJECT

private slots:
    void aimIsTheDefaultAndLearnsTheLinks() {
        Hospitals hospitals;
        const Run run = hospitals.run();
        QCOMPARE(run.statement.request.method, "aim");
        QVERIFY(shareThatFits(run) > 0.95);
        QCOMPARE(hospitals.spent(2), 3);
        QCOMPARE(run.statement.sites.observers.back().epsilon, 3);
        QVERIFY(!QFile::exists(hospitals.transcript()));
    }

    void theAggregatorSeesOnlyMasks() {
        Hospitals hospitals;
        const Run run = hospitals.run();
        const QByteArray& seen = hospitals.fromFirstSite;
        for (const QByteArray& bytes : {seen, runToBytes(run), reportHtml(run).toUtf8()})
            QVERIFY(!bytes.contains(secretWard) && !bytes.contains("918273645"));
        QVERIFY(!seen.contains("west"));
        // Counts without masks would be mostly zero bytes.
        QVERIFY(seen.size() > 100'000);
        VERIFY_NEAR(1.0 * seen.count('\0') / seen.size(), 1 / 256.0, 0.004);
    }

    void aValueThatIsRareAtEachSiteIsFound() {
        // Together they stand over nine deviations above the noise of the first count that shows
        // them.
        Hospitals hospitals(10, 25);
        VERIFY_NEAR(ExportedRows(hospitals.run()).share("ward == \"burns\""), 0.025, 0.008);
    }

    void aLateDropOutLeavesTheLastWholeRoundAndCanBeResumed() {
        const int rounds = [] {
            Hospitals whole;
            whole.run();
            return whole.rounds;
        }();
        Hospitals hospitals;
        Run early;
        for (int lostAt = rounds - 2; early.statement.warnings.filter("dropped out").isEmpty();)
            early = hospitals.run(lostAt--);
        VERIFY_CONTAINS(early.statement.warnings.join(' '), "last whole round");
        QVERIFY(QFile::exists(hospitals.transcript()));
        const double paid = hospitals.spent(0);
        const Run resumed = hospitals.run(-1, true);
        QCOMPARE(resumed.statement.warnings.filter("dropped out"), QStringList());
        QVERIFY(shareThatFits(resumed) > 0.9);
        QCOMPARE(hospitals.spent(0), paid);
    }

    void anEarlyDropOutCostsOnlyItsRound() {
        Hospitals hospitals;
        const auto error = errorOf([&] { hospitals.run(3); });
        VERIFY_CONTAINS(error ? error->remedy() : "", "no site pays twice");
        QVERIFY(shareThatFits(hospitals.run(-1, true)) > 0.95);
        QCOMPARE(hospitals.spent(1), 3);
    }

    void aCoordinatorCannotAskTwiceUnderOneCharge() {
        Hospitals hospitals;
        hospitals.run();
        hospitals.fromFirstSite.clear();
        hospitals.scratch.write("run.ustranscript", "understudy-transcript/1\n");
        QVERIFY(errorOf([&] { hospitals.run(-1, true); }));
        QVERIFY(hospitals.fromFirstSite.size() < 5000);
    }

    void aTranscriptOfVersion1Opens() {
        const Scratch scratch;
        const JointTranscript transcript(scratch.write(
            "copy", readFile(fixture("formats/1/run.ustranscript"), "transcript") + "\x58"));
        QCOMPARE(transcript.earlier(), (std::vector<QByteArray>{"seed....", "sum....."}));
        QCOMPARE(transcript.forfeited(), 0.625);
        QCOMPARE(JointTranscript(scratch.path("copy")).forfeited(), 0.625);
    }

    void aNeighbourMovesNoSitesAnswerPastItsSensitivity() {
        const Scratch scratch;
        const QByteArray rows = stays(3000, 0, 1);
        const auto practice = [&](const QString& name, const QByteArray& content) {
            return practiceSource(readDataset(scratch.write(name, content)), name);
        };
        const Source without = practice("a.csv", rows);
        const Prepared prepared = prepare(without.data->outline(),
                                          {.budget = Budget(3), .seed = 1, .sites = {.count = 3}});
        const Transcript original = recordRun(without, prepared, 1);
        const Transcript replay =
            replayRun(practice("b.csv", rows + "east,home,79\n"), prepared, 1, original);
        QCOMPARE(divergence(original, replay), "");
        double largest = 0;
        for (std::size_t i = 0; i < original.releases.size(); ++i)
            largest = std::max(largest, distance(original.releases[i], replay.releases[i]) /
                                            original.releases[i].sensitivity);
        VERIFY_NEAR(largest, 1, 1e-6);
    }

    void theAuditAttacksAsTheAggregatorWithAColluder() {
        AuditRequest request{
            .method = "aim", .budget = Budget(2), .games = 400, .seed = 1, .sites = 3};
        QVERIFY(audit(request).lowerBound < 2);
        request.fault = Fault::BoundsFromData;
        QVERIFY(audit(request).lowerBound > 2);
    }
};

QTEST_GUILESS_MAIN(JointRunsTest)
#include "tst_joint_runs.moc"
