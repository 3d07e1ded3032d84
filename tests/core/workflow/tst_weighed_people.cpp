// People with many rows: their weights, and the clipping of their counts in L2.

#include "core/workflow/experiments/replay.h"
#include "core/workflow/release/report.h"
#include "core/workflow/run/synthesize.h"
#include "tests/support/exported.h"
#include "tests/support/linked.h"
#include "tests/support/support.h"
#include "tests/support/tables.h"

#include <QJsonDocument>
#include <QTest>

using namespace understudy;
using namespace understudy::testing;

namespace {

/// `rowsOf(person)` visits each. Only people with several are ever readmitted.
Dataset visits(int people, const std::function<int(int)>& rowsOf) {
    Random random(1);
    QStringList lines;
    for (int person = 0; person < people; ++person) {
        for (int visit = 0; visit < rowsOf(person); ++visit)
            lines << QString("%1,%2,%3,%4,d%5")
                         .arg(QString::number(person), person % 2 == 0 ? "F" : "M",
                              rowsOf(person) > 1 ? "yes" : "no", QString::number(random.below(12)),
                              QString::number(static_cast<int>(std::pow(300, random.uniform()))));
    }
    return tableOfLines("who,sex,readmitted,ward,diagnosis", static_cast<int>(lines.size()),
                        [&](int row) { return lines[row]; });
}

int mostlyOne(int person) {
    return person % 10 < 8 ? 1 : person % 10 == 8 ? 2 : 6;
}

const Request perPerson{.budget = Budget(1), .unit = {"who", Unit::openLimit}};

} // namespace

class WeighedPeopleTest : public QObject {
    Q_OBJECT

private slots:
    // Half of the rows are of people with several, who are a fifth of the people.
    void heavyPeopleKeepTheirShareOfTheRows() {
        Request request = perPerson;
        request.method = "mst";
        const Run run = practiceRun(visits(5000, mostlyOne), {}, request);
        QVERIFY(run.statement.guarantee.unit.maxRows <= 2);
        const ExportedRows rows(run);
        VERIFY_NEAR(rows.share("readmitted == \"yes\""), 0.5, 0.06);
        VERIFY_NEAR(rows.data().size, 8000, 800);
        VERIFY_CONTAINS(QJsonDocument(reportJson(run)).toJson(), "records were weighed");
    }

    void rowsInDifferentCellsGetLessNoise() {
        const Source source = practiceSource(visits(2000, [](int) { return 8; }), "panel");
        const Request request{.budget = Budget(2), .method = "mst", .unit = {"who", 8}};
        std::vector<double> sensitivities;
        for (const Release& release : recordRun(source, prepare(source, request), 1).releases) {
            if (release.step == "Marginals" && release.sensitivity > 1)
                sensitivities.push_back(release.sensitivity);
        }
        // Eight rows have a length of about 3.5 in twelve wards, and of 4.7 in four groups of them.
        QVERIFY(std::ranges::min(sensitivities) < 5.5);
    }

    void aHeavyPersonMovesNoAnswerBeyondItsSensitivity_data() {
        QTest::addColumn<int>("usualRows");
        QTest::addColumn<int>("heavyRows");
        for (const int usual : {0, 6}) {
            for (const int heavy : {2, 7, 1000})
                QTest::addRow("%d and %d", usual, heavy) << usual << heavy;
        }
    }
    void aHeavyPersonMovesNoAnswerBeyondItsSensitivity() {
        QFETCH(int, usualRows);
        QFETCH(int, heavyRows);
        constexpr int people = 3000;
        const auto rowsOf = [&](int person) {
            return person == people ? heavyRows : usualRows > 0 ? usualRows : mostlyOne(person);
        };
        Request request = perPerson;
        request.budget = Budget(3);
        request.method = "mst";
        const Source source = practiceSource(visits(people, rowsOf), "without");
        const Prepared prepared = prepare(source, request);
        const Transcript original = recordRun(source, prepared, 1);
        const Transcript replay =
            replayRun(practiceSource(visits(people + 1, rowsOf), "with"), prepared, 1, original);
        QCOMPARE(divergence(original, replay), QString());
        VERIFY_NEAR(largestDistance(original, replay), 1, 1e-6);
    }

    void clippingHoldsWhateverRadiusIsAskedFor() {
        const auto exactCounts = [](double radius) {
            std::vector<double> exact;
            const Plan plan(Budget(1), {"who", 8}, Accounting::Concentrated, {{"a", 1}});
            Curator curator(
                std::make_shared<Dataset>(visits(1, [](int) { return 8; })),
                Clearance::forPractice(plan, 1, [&](Release& release) { exact = release.exact; }));
            const Attribute same{
                curator.derive<std::uint16_t>(1, [](const Block&, Rows<std::uint16_t>) {}), 1,
                radius};
            const double noise = curator.marginal(curator.claim("a"), {same, same}, {0, 1}).noise;
            return std::pair(exact.at(0), noise / plan.countNoise(1));
        };
        for (const double radius : {0.5, 2.0, 8.0, 100.0}) {
            VERIFY_NEAR(exactCounts(radius).first, std::min(radius, 8.0), 0.02);
            QVERIFY(exactCounts(radius).first <= radius);
            VERIFY_NEAR(exactCounts(radius).second, std::min(radius, 8.0) / 8, 1e-3);
        }
    }

    // Each key that one person alone makes is one more chance of passing, which the threshold
    // covers.
    void onePersonMakesFewKeys() {
        for (const bool raises : {false, true}) {
            std::vector<Release> releases;
            const Plan plan(Budget(1), {"who", Unit::openLimit}, Accounting::Concentrated,
                            {{"keys", 1, PlanStep::Kind::Threshold}});
            Curator curator(std::make_shared<Dataset>(visits(1, [](int) { return 100; })),
                            Clearance::forPractice(
                                plan, 1, [&](Release& release) { releases.push_back(release); }));
            curator.weighRows(2);
            curator.selectKeys(
                curator.claim("keys"), 4, [](std::string_view text) { return std::string(text); },
                raises);
            const std::vector<double>& counts = releases.at(0).exact;
            QVERIFY(!counts.empty() && counts.size() <= (raises ? 6U : 2U));
            QVERIFY(std::inner_product(counts.begin(), counts.end(), counts.begin(), 0.0) <= 4);
        }
    }
};

QTEST_GUILESS_MAIN(WeighedPeopleTest)
#include "tst_weighed_people.moc"
