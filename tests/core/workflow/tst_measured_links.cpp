// The links that a report lists, for each kind of model that measures some.

#include "core/workflow/release/report.h"
#include "core/workflow/release/support.h"
#include "core/workflow/run/synthesize.h"
#include "tests/support/cohort.h"
#include "tests/support/exported.h"
#include "tests/support/support.h"

#include <QJsonArray>
#include <QTest>

using namespace understudy;
using namespace understudy::testing;

namespace {

Run runOfKind(const QString& kind) {
    Request request{.budget = Budget(3)};
    if (kind == "linked") {
        const Source source = openSource("practice:hospital");
        request.links = practiceSetOf(source).value_or(PracticeSet()).links;
        request.seed = 1;
        return synthesize(source, request, Ledger());
    }
    if (kind == "analyses")
        request.analyses = {"linear: pressure ~ age + sex"};
    if (kind == "histories")
        request.unit = {"who", Unit::openLimit};
    return practiceRun(cohort(3000, 1, kind == "histories" ? 5 : 1), {}, request);
}

double meanNoise(const Run& run) {
    const auto links = supportedLinks(*run.model).value_or(std::vector<SupportedLink>());
    double sum = 0;
    for (const SupportedLink& link : links)
        sum += link.noise;
    return sum / static_cast<double>(links.size());
}

} // namespace

class MeasuredLinksTest : public QObject {
    Q_OBJECT

private slots:
    void theReportListsThem_data() {
        QTest::addColumn<QString>("kind");
        QTest::addColumn<QString>("column");
        QTest::newRow("table") << "table"
                               << "pressure";
        QTest::newRow("analyses") << "analyses"
                                  << "pressure";
        QTest::newRow("histories") << "histories"
                                   << "(row before)";
        QTest::newRow("linked") << "linked"
                                << "visits.";
    }
    void theReportListsThem() {
        QFETCH(QString, kind);
        QFETCH(QString, column);
        const Scratch scratch;
        const Run run = runOfKind(kind);
        const QString html = reportHtml(run);
        QStringList names;
        double before = 0;
        for (const QJsonValue link : reportJson(run).value("measured_links").toArray()) {
            const QStringList columns = link["columns"].toVariant().toStringList();
            QVERIFY(columns.size() >= 2 && link["cells"].toInt() >= 2);
            const double relative = link["noise"].toDouble() / link["mean_count"].toDouble();
            QVERIFY(relative > 0 && std::exchange(before, relative) <= relative);
            QCOMPARE(link["sharpness"], relative <= 0.1   ? "sharp"
                                        : relative <= 0.5 ? "fair"
                                                          : "rough");
            VERIFY_CONTAINS(html, columns.join(" × ").toHtmlEscaped());
            names << columns;
        }
        VERIFY_CONTAINS(names.join(' '), column);
    }

    void lessBudgetShowsAsMoreNoise() {
        const auto at = [](double epsilon) {
            return practiceRun(cohort(3000), {}, {.budget = Budget(epsilon), .method = "mst"});
        };
        QVERIFY(meanNoise(at(2)) > 3 * meanNoise(at(20)));
    }

    void aMethodThatChoosesNoneListsNone() {
        const Run run = practiceRun(cohort(3000), {}, {.budget = Budget(3), .method = "mixture"});
        QVERIFY(reportJson(run).value("measured_links").isNull());
        QVERIFY(!reportHtml(run).contains("Links that were measured"));
    }
};

QTEST_GUILESS_MAIN(MeasuredLinksTest)
#include "tst_measured_links.moc"
