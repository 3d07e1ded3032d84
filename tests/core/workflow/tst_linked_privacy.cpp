// One ε covers a person's rows in all tables: replay, canaries, an audit, and the ledger.

#include "core/workflow/experiments/audit.h"
#include "core/workflow/release/report.h"
#include "core/workflow/run/model_file.h"
#include "core/workflow/sources/side_inputs.h"
#include "tests/support/linked.h"
#include "tests/support/support.h"
#include "tests/support/tables.h"

#include <QTest>

using namespace understudy;
using namespace understudy::testing;

namespace {

/// One more person, with values that nobody else has.
struct Target {
    int visits = 0; ///< Each has two tests.
    int bills = 0;
    /// The planted fault: each of these visits is entered as another person's.
    int visitsOfOthers = 0;
};

Links clinicLinks(int maxRows = 0) {
    Links links =
        linksOf("{'name': 'people', 'key': 'patient'},"
                "{'name': 'visits', 'key': 'visit', 'parent': 'people', 'foreign_key': 'patient'},"
                "{'name': 'tests', 'parent': 'visits', 'foreign_key': 'visit'},"
                "{'name': 'bills', 'parent': 'people', 'foreign_key': 'patient'}");
    links.tables[1].maxRows = links.tables[2].maxRows = maxRows;
    return links;
}

/// The target comes first in each file, so that everyone else's rows move.
std::vector<QStringList> clinicLines(int people, std::optional<Target> target) {
    std::vector<QStringList> lines{
        {"patient,sex,age"}, {"visit,patient,ward"}, {"visit,value"}, {"patient,amount"}};
    if (target) {
        lines[0] << "target,CANARY,31337";
        for (int visit = 0; visit < target->visits; ++visit) {
            const QString owner =
                visit < target->visitsOfOthers ? QString("other%1").arg(visit) : "target";
            if (owner != "target")
                lines[0] << owner + ",F,40";
            lines[1] << QString("t%1,%2,CANARY").arg(visit).arg(owner);
            lines[2] << QStringList(2, QString("t%1,98765").arg(visit));
        }
        lines[3] << QStringList(target->bills, "target,4242424");
    }
    Random random(1);
    for (int person = 0; person < people; ++person) {
        lines[0] << QString("p%1,%2,%3")
                        .arg(person)
                        .arg(person % 2 == 0 ? "F" : "M")
                        .arg(20 + random.below(60));
        for (int visit = 0; visit < person % 4; ++visit) {
            lines[1] << QString("v%1_%2,p%1,%3")
                            .arg(person)
                            .arg(visit)
                            .arg(QString("ABC")[static_cast<int>(random.below(3))]);
            lines[2] << QString("v%1_%2,%3").arg(person).arg(visit).arg(random.below(200));
        }
        if (person % 3 == 0)
            lines[3] << QString("p%1,%2").arg(person).arg(random.below(900));
    }
    return lines;
}

Source clinic(const Links& links, int people, std::optional<Target> target = {}) {
    std::vector<Dataset> tables;
    for (const QStringList& lines : clinicLines(people, target))
        tables.push_back(tableOfLines(lines.front(), static_cast<int>(lines.size()) - 1,
                                      [&](int row) { return lines[row + 1]; }));
    return linkedSource(links, std::move(tables));
}

Source privateClinic(const Scratch& scratch, const Links& links) {
    const std::vector<QStringList> tables = clinicLines(1500, {});
    for (std::size_t table = 0; table < tables.size(); ++table)
        scratch.write("data/" + clinicLinks().tables[table].name + ".csv",
                      tables[table].join('\n').toUtf8());
    return openLinked(scratch.path("data"), links);
}

void writeLines(const Scratch& scratch, const QString& table, const QString& header, int rows,
                const std::function<QString(int)>& line) {
    QStringList lines{header};
    for (int row = 0; row < rows; ++row)
        lines << line(row);
    scratch.write("data/" + table + ".csv", lines.join('\n').toUtf8());
}

QString refusalIn(const Scratch& scratch, const QString& tables) {
    const Links links = linksOf(tables);
    return refusalOf(
        [&] { dryRun(openLinked(scratch.path("data"), links), {.links = links}, Ledger()); });
}

/// The zCDP that a run's answers cost between two neighbours, by their exact values.
double rhoBetween(const Transcript& original, const Transcript& replay) {
    double rho = 0;
    for (std::size_t i = 0; i < original.releases.size(); ++i) {
        const Release& release = original.releases[i];
        rho += std::pow(distance(release, replay.releases.at(i)) / release.noise, 2) / 2;
    }
    return rho;
}

} // namespace

class LinkedPrivacyTest : public QObject {
    Q_OBJECT

private slots:
    void aNeighbourChangesNoQuestion_data() {
        QTest::addColumn<int>("visits");
        QTest::addColumn<int>("bills");
        QTest::addColumn<int>("limit");
        QTest::newRow("in one table") << 0 << 0 << 0;
        QTest::newRow("in all tables") << 2 << 1 << 0;
        QTest::newRow("heavy") << 400 << 300 << 0;
        QTest::newRow("heavy under a stated limit") << 400 << 300 << 3;
    }
    void aNeighbourChangesNoQuestion() {
        QFETCH(int, visits);
        QFETCH(int, bills);
        QFETCH(int, limit);
        const Links links = clinicLinks(limit);
        const Source source = clinic(links, 1500);
        const Prepared prepared = prepare(source, {.budget = Budget(5), .links = links});
        const Transcript original = recordRun(source, prepared, 1);
        QVERIFY2(original.run, qPrintable(original.error));
        const Transcript replay =
            replayRun(clinic(links, 1500, Target{visits, bills}), prepared, 1, original);
        QCOMPARE(divergence(original, replay), QString());
        VERIFY_NEAR(largestDistance(original, replay), 1, 1e-3);
        QVERIFY(rhoBetween(original, replay) <= prepared.plan.rho());

        const Transcript faulty =
            replayRun(clinic(links, 1500, Target{visits + 3, bills, 3}), prepared, 1, original);
        QVERIFY(largestDistance(original, faulty) > 1.1);
    }

    void allTablesTogetherSpendThePlan() {
        const Links links = clinicLinks();
        const Source source = clinic(links, 1500);
        const Prepared prepared = prepare(source, {.budget = Budget(5), .links = links});
        double rho = 0;
        for (const Release& release : recordRun(source, prepared, 1).releases)
            rho += std::pow(release.sensitivity / release.noise, 2) / 2;
        QVERIFY(rho <= prepared.plan.rho());
        QVERIFY(rho > 0.9 * prepared.plan.rho());
    }

    void aTableIsOpenedOnceForItsShare() {
        Dataset all = tableOf({"id"}, {});
        Dataset table = tableOf({"id"}, {{"a"}, {"a"}, {"b"}});
        table.personColumn = "id";
        all.linked = {std::make_shared<const Dataset>(table)};
        const Plan plan(Budget(1), {"id", 1}, Accounting::Concentrated, {{"a", 1}, {"b", 3}});
        Curator curator(std::make_shared<Dataset>(all), Clearance::forPractice(plan, 1));
        const auto opened = curator.openTable(0, curator.claim("a"), 2, {{"x", 1}});
        VERIFY_NEAR(opened->claim("x").countNoise(), 2 * plan.countNoise(0.25), 1e-9);
        QVERIFY(errorOf([&] { curator.openTable(0, curator.claim("a"), 2, {{"x", 1}}); }));
        QVERIFY(errorOf([&] { opened->countDistinct(curator.claim("b"), 0); }));
    }

    void aHeavyPersonsOwnValuesReachNoFile() {
        const Links links = clinicLinks();
        const auto shared = [&](Target target) {
            const Run run = linkedRun(clinic(links, 2000, target), links, 5);
            QByteArray bytes = runToBytes(run) + reportHtml(run).toUtf8();
            for (const auto& [name, rows] : exportedTables(run))
                bytes += textOf(rows.data()).toUtf8();
            return bytes;
        };
        const QByteArray bytes = shared({500, 500});
        for (const char* canary : {"CANARY", "31337", "98765", "4242424", "target"})
            QVERIFY2(!bytes.contains(canary), canary);
        QVERIFY(shared({500, 500, 500}).contains("CANARY"));
    }

    /// The membership game of audit(), for a heavy person in all tables. At ε = 1 the attacker's
    /// evidence has a deviation under 0.25, and the planted fault makes it over twenty times that.
    void anAttackerLearnsNoMoreThanClaimed() {
        const Links links = clinicLinks(3);
        const Source without = clinic(links, 12);
        const Prepared prepared = prepare(without, {.links = links});
        const auto lowerBound = [&](const Source& with) {
            constexpr std::size_t games = 24;
            std::size_t right = 0;
            for (std::size_t game = 0; game < games; ++game) {
                const Transcript seen = recordRun(game % 2 == 0 ? with : without, prepared, game);
                const Transcript other =
                    replayRun(game % 2 == 0 ? without : with, prepared, game, seen);
                double evidence = 0;
                for (std::size_t i = 0; i < seen.releases.size(); ++i)
                    evidence += logLikelihoodRatio(seen.releases[i], other.releases.at(i));
                right += evidence > 0 ? 1 : 0;
            }
            return epsilonLowerBound(right, games - right, games, Budget::defaultDelta);
        };
        QVERIFY(lowerBound(clinic(links, 12, Target{100, 100})) < 1);
        QVERIFY(lowerBound(clinic(links, 12, Target{100, 100, 100})) > 1);
    }

    void oneAccountKnowsEachTableAlone() {
        const Scratch scratch;
        const Links links = clinicLinks();
        const Source source = privateClinic(scratch, links);
        const Ledger ledger;
        const Source bills = openSource(scratch.write("copy.csv", scratch.read("data/bills.csv")));
        ledger.setCap(bills.identity, Budget(5, 1e-5));
        const Run run =
            synthesize(source, {.budget = Budget(3), .force = true, .links = links}, ledger);
        QCOMPARE(run.statement.total.text(), "ε = 3 and δ = 1e-6 for each person");
        for (const Source& table : source.tables) {
            const QString copy = scratch.write("elsewhere/" + table.name + ".csv",
                                               scratch.read("data/" + table.name + ".csv"));
            QCOMPARE(ledger.account(openSource(copy).identity).spent.epsilon, 3);
        }
        Links fewer = links;
        fewer.tables.pop_back();
        const auto error = errorOf([&] {
            synthesize(source, {.budget = Budget(3), .force = true, .links = fewer}, ledger);
        });
        QVERIFY(error && error->kind() == Error::Kind::OverBudget);
    }

    void markingOneTablePublicFreesNoOther() {
        const Scratch scratch;
        const Source source = privateClinic(scratch, clinicLinks());
        Ledger().markPractice(source.tables.front().identity);
        QVERIFY(!Ledger().account(source.identity).practice);
    }

    void aPrivateTableCannotPassAsPublic() {
        const Scratch scratch;
        Links links = clinicLinks();
        const Source source = privateClinic(scratch, links);
        const auto refusal = [&](std::size_t table) {
            Links own = links;
            own.tables[table] = {.name = own.tables[table].name, .isPublic = true};
            return refusalOf(
                [&] { dryRun(source, {.budget = Budget(3), .links = own}, Ledger()); });
        };
        VERIFY_CONTAINS(refusal(3), "holds keys of \"people\"");
        VERIFY_CONTAINS(refusal(2), "holds keys of \"visits\"");
        const QString rates = scratch.write(
            "data/rates.csv",
            textOf(tableOfLines(
                       "rate,cost", 300,
                       [](int row) { return QString("r%1,%2").arg(row).arg(row * 37 % 1000); }))
                .replace('|', ',')
                .replace(" / ", "\n")
                .toUtf8());
        links.tables.push_back({.name = "rates", .isPublic = true});
        const auto withRates = [&] {
            return refusalOf([&] {
                dryRun(openLinked(scratch.path("data"), links), {.links = links}, Ledger());
            });
        };
        QCOMPARE(withRates(), QString());
        synthesize(openSource(rates), {.rowsAreUnit = true, .force = true}, Ledger());
        VERIFY_CONTAINS(withRates(), "knows it as private");
    }

    void aTableAboutThePeopleCannotPassAsPublic() {
        const Scratch scratch;
        writeLines(scratch, "patients", "patient_id,mrn", 600,
                   [](int row) { return QString("%1,M%1").arg(row); });
        writeLines(scratch, "registry", "patient_id,score", 2000,
                   [](int row) { return QString("%1,%2").arg(row).arg(row * 7 % 50); });
        writeLines(scratch, "identities", "mrn,score", 600,
                   [](int row) { return QString("M%1,%2").arg(row).arg(row * 3 % 50); });
        VERIFY_CONTAINS(refusalIn(scratch, "{'name': 'patients', 'key': 'patient_id'},"
                                           "{'name': 'registry', 'public': true}"),
                        "holds keys of \"patients\"");
        VERIFY_CONTAINS(
            refusalIn(
                scratch,
                "{'name': 'patients', 'key': 'patient_id', 'references': {'mrn': 'identities'}},"
                "{'name': 'identities', 'key': 'mrn', 'public': true}"),
            "one person's alone");
    }

    void peopleWhoRepeatFurtherDownAreNoticed() {
        const Scratch scratch;
        writeLines(scratch, "admissions", "admission_id,days", 400,
                   [](int row) { return QString("%1,%2").arg(row).arg(row % 9); });
        const QString tables =
            "{'name': 'admissions', 'key': 'admission_id'},"
            "{'name': 'labs', 'parent': 'admissions', 'foreign_key': 'admission_id'}";
        for (const int labsOfPatient : {2, 8}) {
            writeLines(scratch, "labs", "admission_id,patient_id,value", 800, [&](int row) {
                return QString("%1,%2,%3")
                    .arg(row / 2)
                    .arg(1000 + row / labsOfPatient)
                    .arg(row % 70);
            });
            QCOMPARE(refusalIn(scratch, tables).contains("seems to hold people"),
                     labsOfPatient > 2);
        }
    }

    void unitsWhoseKeysShareANameAreNotAdded() {
        const Scratch scratch;
        writeLines(scratch, "homes", "id,rooms", 200,
                   [](int row) { return QString("%1,%2").arg(row).arg(1 + row % 5); });
        writeLines(scratch, "members", "id,home,age", 600, [](int row) {
            return QString("%1,%2,%3").arg(9000 + row).arg(row / 3).arg(row * 37 % 90);
        });
        const auto total = [&](const QString& tables) {
            const Links links = linksOf(tables);
            return synthesize(openLinked(scratch.path("data"), links),
                              {.force = true, .links = links}, Ledger())
                .statement.total;
        };
        QVERIFY(total("{'name': 'members', 'key': 'id'}").unit.isPerson());
        QVERIFY(!total("{'name': 'homes', 'key': 'id'},"
                       "{'name': 'members', 'key': 'id', 'parent': 'homes', 'foreign_key': 'home'}")
                     .unit.isPerson());
    }

    void eachExportedTableIsKnownAsSynthetic() {
        const Scratch scratch;
        const Links links = clinicLinks();
        exportRun(linkedRun(clinic(links, 300), links), {.dataFile = scratch.path("made")});
        QVERIFY(wasExported(scratch.path("made/visits.csv")));
    }
};

QTEST_GUILESS_MAIN(LinkedPrivacyTest)
#include "tst_linked_privacy.moc"
