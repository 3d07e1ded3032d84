// Public data and earlier results as inputs: what is refused, and what ε is stated.

#include "core/io/files.h"
#include "core/workflow/experiments/sweep_output.h"
#include "core/workflow/experiments/tune.h"
#include "core/workflow/release/export.h"
#include "core/workflow/release/report.h"
#include "core/workflow/run/model_file.h"
#include "core/workflow/sweep.h"
#include "tests/support/support.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTest>

#include <cmath>

using namespace understudy;
using namespace understudy::testing;

namespace {

QByteArray places(std::uint64_t seed) {
    Random random(seed);
    QByteArray csv = "id,x,y\n";
    for (int i = 0; i < 300; ++i)
        csv += 'p' + QByteArray::number(i) + ',' +
               QByteArray::number(random.uniform(0, 4), 'f', 2) + ',' +
               QByteArray::number(random.uniform(5, 9), 'f', 2) + '\n';
    return csv;
}

Request requestFor(double epsilon, const QString& start = {}) {
    Request request{
        .budget = Budget(epsilon), .method = "evolution", .options = {{"start", start}}};
    request.schema.columns.push_back({.name = "id", .type = ColumnType::Identifier});
    for (const char* name : {"x", "y"})
        request.schema.columns.push_back({.name = name,
                                          .type = ColumnType::Real,
                                          .min = 0,
                                          .max = 10,
                                          .nullable = false,
                                          .decimals = 2});
    return request;
}

/// A private table with a ledger of its own.
struct Holder {
    Scratch scratch;
    Source source = openSource(scratch.write("secret-folder/real.csv", places(1)));

    double spent() const { return Ledger().account(source.identity).spent.epsilon; }
    QString refusal(const QString& start) const {
        return refusalOf([&] { synthesize(source, requestFor(1, start), Ledger()); });
    }
    QString model(const QString& name, const Request& request, bool practice = false) const {
        Source from = source;
        from.practice = practice;
        QString path = scratch.path("secret-folder/" + name + ".usmodel");
        saveRun(synthesize(from, request, Ledger()), path);
        return path;
    }
};

} // namespace

class SideInputsTest : public QObject {
    Q_OBJECT

private slots:
    void publicDataIsListedAndFree() {
        const Holder holder;
        const QString open = holder.scratch.write("secret-folder/open.csv", places(2));
        const Run run = synthesize(holder.source, requestFor(1, open), Ledger());
        QCOMPARE(run.statement.guarantee, (Spending{1, 1e-6}));
        const QByteArray report = QJsonDocument(reportJson(run)).toJson();
        VERIFY_CONTAINS(report, "open.csv (option start), which the data holder declared public");
        QVERIFY(!report.contains("secret-folder") && !runToBytes(run).contains("secret-folder"));
        QCOMPARE(optionFiles(run.statement.request.options), QStringList{open});
    }

    void privateDataIsRefusedBeforeTheCharge() {
        const Holder holder;
        const Scratch& scratch = holder.scratch;
        for (const QString& same : {holder.source.location, scratch.path("secret-folder"),
                                    scratch.write("copy.csv", places(1))})
            VERIFY_CONTAINS(holder.refusal(same), "the private data itself");

        const Source other = openSource(scratch.write("other.csv", places(3)));
        Ledger().setCap(other.identity, Budget(5));
        VERIFY_CONTAINS(holder.refusal(scratch.write("renamed.csv", places(3))),
                        "knows as private");
        VERIFY_CONTAINS(holder.refusal(scratch.path("none.csv")), "does not exist");
        VERIFY_CONTAINS(holder.refusal("practice:none"), "no practice set");
        VERIFY_CONTAINS(holder.refusal("practice:clinic"), "none of the data's columns");

        const Source test = openSource(scratch.write("test.csv", places(4)));
        VERIFY_CONTAINS(
            refusalOf([&] {
                Sweep(holder.source, {requestFor(1, test.location), {1}}, test.data).run(Ledger());
            }),
            "the test records");
        QCOMPARE(holder.spent(), 0);

        Ledger().markPractice(other.identity);
        QCOMPARE(holder.refusal(other.location), "");
        Ledger().join(other.identity, holder.source.identity);
        VERIFY_CONTAINS(holder.refusal(other.location), "the private data itself");
    }

    void theSamePeopleAreNotPublicData() {
        const Holder holder;
        Request request = requestFor(1, holder.scratch.write("last-year.csv", places(2)));
        request.unit = {"id", 2};
        VERIFY_CONTAINS(refusalOf([&] { synthesize(holder.source, request, Ledger()); }),
                        "some of the same people");
    }

    void exportsAreNotPublicData() {
        const Holder holder;
        const Scratch& scratch = holder.scratch;
        exportRun(loadRun(holder.model("first", requestFor(2))),
                  {.dataFile = scratch.path("s.csv")});
        VERIFY_CONTAINS(holder.refusal(scratch.write("moved.csv", scratch.read("s.csv"))),
                        "model file");
        scratch.write("theirs.csv.privacy.pdf", "a report");
        VERIFY_CONTAINS(holder.refusal(scratch.write("theirs.csv", places(5))), "model file");
        QCOMPARE(holder.spent(), 2);
    }

    void earlierResultsJoinTheGuarantee() {
        const Holder holder;
        const QString first = holder.model("first", requestFor(2));
        const QString second = holder.model("second", requestFor(1, first));
        const Run third = synthesize(holder.source, requestFor(0.5, second), Ledger());
        QCOMPARE(loadRun(second).statement.guarantee, (Spending{3, 2e-6}));
        QCOMPARE(reportJson(third)["epsilon"].toDouble(), 3.5);
        QCOMPARE(runFromBytes(runToBytes(third)).statement.sideInputs.at(0).earlier,
                 (Spending{3, 2e-6}));
        QCOMPARE(holder.spent(), 3.5);
        VERIFY_CONTAINS(forecast(holder.source, prepare(holder.source, requestFor(1, first)))
                            .showToHolder()
                            .summary,
                        "ε = 2");
    }

    void sweepsAndSearchesInheritFromEveryInput() {
        const Holder holder;
        const QString first = holder.model("first", requestFor(2));
        const QString second = holder.model("second", requestFor(4));

        Sweep sweep(holder.source, {requestFor(1, first), {1, 2}});
        sweep.run(Ledger());
        const SweepResults& results = sweep.results();
        QCOMPARE(results.points.at(0).epsilon, 3);
        QCOMPARE(results.points.at(0).run.value().statement.guarantee.epsilon,
                 results.cost.epsilon + 2);
        QCOMPARE(sweepToJson(results)["epsilon"].toDouble(), results.cost.epsilon + 2);

        const TunePlan plan =
            planTuning(holder.source, {requestFor(1), {{"start", {first, second}}}});
        VERIFY_CONTAINS(plan.summary(), "includes ε = 6");
        QCOMPARE(tune(holder.source, plan, Ledger()).run.statement.guarantee.epsilon, 7);
        VERIFY_NEAR(holder.spent(), 7 + results.cost.epsilon, 1e-9);
    }

    void unfitResultsAreRefused() {
        const Holder holder;
        VERIFY_CONTAINS(holder.refusal(holder.model("practice", requestFor(1), true)),
                        "protects nobody");
        Request perPerson = requestFor(1);
        perPerson.unit = {"id", 1};
        VERIFY_CONTAINS(holder.refusal(holder.model("person", perPerson)), "another unit");

        const QString path = holder.model("swapped", requestFor(1));
        const TunePlan plan =
            planTuning(holder.source, {requestFor(1, path), {{"rounds", {"1", "2"}}}});
        holder.model("swapped", requestFor(1), true);
        const double before = holder.spent();
        VERIFY_CONTAINS(refusalOf([&] { tune(holder.source, plan, Ledger()); }), "protects nobody");
        QCOMPARE(holder.spent(), before);
    }

    void recordsAreMatchedByName() {
        const SideData side(std::make_shared<Dataset>(
            tableOf({"size", "colour"}, {{"70", "blue"}, {"3", "mauve"}})));
        const Domain domain{.columns = {{.name = "colour", .values = {"red", "blue"}},
                                        {.name = "size", .type = ColumnType::Integer, .max = 10},
                                        {.name = "age", .type = ColumnType::Integer, .max = 99}}};
        const Records records = side.recordsIn(domain);
        QCOMPARE(records.columns[0][0], 1);
        QVERIFY(std::isnan(records.columns[0][1]) && std::isnan(records.columns[2][0]));
        QCOMPARE(records.columns[1], (std::vector{10.0, 3.0}));
        QCOMPARE(side.recordsIn(domain, 1).size, 1);

        const Records digits =
            SideData(std::make_shared<Dataset>(makePracticeData("digits", 60)))
                .recordsIn({.kind = DataKind::Images, .classes = {{"7"}}, .shape = {8, 8, 3}});
        QCOMPARE(digits.pixels.cols(), 192);
        const auto sevens = std::count(digits.labels.begin(), digits.labels.end(), 0);
        QVERIFY(sevens > 0 && sevens < 20);
        QCOMPARE(std::count(digits.labels.begin(), digits.labels.end(), -1), 60 - sevens);
    }
};

QTEST_GUILESS_MAIN(SideInputsTest)
#include "tst_side_inputs.moc"
