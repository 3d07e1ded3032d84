// People with several rows, from the data to the exported rows. There are 3,000 of them at ε = 3,
// where the noise on a share of their rows is about 0.02.

#include "core/methods/registry.h"
#include "core/methods/written_model.h"
#include "core/workflow/run/model_file.h"
#include "core/workflow/run/synthesize.h"
#include "tests/support/linked.h"
#include "tests/support/support.h"
#include "tests/support/tables.h"

#include <QCborMap>
#include <QDate>
#include <QTest>

using namespace understudy;
using namespace understudy::testing;

namespace {

enum { Who, Visit, Mail, Sex, Day, Ward, Weight };

/// One, two, four or eight visits each, newest first. A ward is kept four times in five, a weight
/// moves by a kilogram or so, and only women go to ward M.
Dataset clinicVisits(int people = 3000, int rowsOfLast = 0) {
    Random random(1);
    QStringList lines;
    for (int person = 0; person < people; ++person) {
        const bool isWoman = random.below(2) == 0;
        const auto anyWard = [&] {
            return QString("ABCM").mid(static_cast<qsizetype>(random.below(isWoman ? 4 : 3)), 1);
        };
        QString ward = anyWard();
        double weight = 75 + 12 * random.normal();
        QDate day = QDate(2020, 1, 1).addDays(static_cast<qint64>(random.below(900)));
        const qsizetype first = lines.size();
        for (int rows = rowsOfLast > 0 && person == people - 1 ? rowsOfLast : 1 << (person % 4);
             rows > 0; --rows) {
            lines.insert(first, QString("p%1,v%2,u%1@example.org,%3,%4,%5,%6")
                                    .arg(QString::number(person), QString::number(lines.size()),
                                         isWoman ? "F" : "M", day.toString(Qt::ISODate), ward,
                                         QString::number(weight, 'f', 1)));
            day = day.addDays(1 + static_cast<qint64>(random.below(40)));
            ward = random.below(5) == 0 ? anyWard() : ward;
            weight += random.normal();
        }
    }
    return tableOfLines("who,visit_id,mail,sex,day,ward,weight", static_cast<int>(lines.size()),
                        [&](int row) { return lines[row]; });
}

const Request inOrder{.budget = Budget(3), .unit = {"who", Unit::openLimit}, .order = "day"};

constexpr auto ids =
    R"("columns": [{"name": "visit_id", "type": "identifier"}, {"name": "mail", "type": "identifier"}])";

/// Of the pairs of consecutive rows of one person, the share whose cells in a column pass `test`.
double stepsThat(const Dataset& data, int column,
                 const std::function<bool(const std::string&, const std::string&)>& test) {
    double steps = 0;
    double passed = 0;
    for (std::size_t row = 1; row < data.size; ++row) {
        if (data.columns[Who].cell(row) != data.columns[Who].cell(row - 1))
            continue;
        ++steps;
        passed += test(std::string(data.columns[column].cell(row - 1)),
                       std::string(data.columns[column].cell(row)))
                      ? 1
                      : 0;
    }
    return passed / steps;
}

double peopleWith(const Dataset& data, std::size_t rows) {
    std::vector<std::size_t> counts(data.columns[Who].distinct());
    for (const std::uint32_t code : data.columns[Who].codes)
        ++counts[code];
    return static_cast<double>(std::ranges::count(counts, rows)) /
           static_cast<double>(counts.size());
}

} // namespace

class HistoriesTest : public QObject {
    Q_OBJECT

private slots:
    void aPersonHasRowsThatBelongTogether() {
        const ExportedRows rows(practiceRun(clinicVisits(), ids, inOrder));
        const Dataset& data = rows.data();
        VERIFY_NEAR(data.size, 11'250, 900);
        for (const std::size_t size : {1, 2, 4, 8})
            VERIFY_NEAR(peopleWith(data, size), 0.25, 0.06);
        QCOMPARE(stepsThat(data, Sex, std::equal_to()), 1);
        QCOMPARE(stepsThat(data, Mail, std::equal_to()), 1);
        QCOMPARE(data.columns[Visit].distinct(), data.size);
        QCOMPARE(rows.share("who == visit_id"), 0);
        QCOMPARE(stepsThat(data, Day, std::less()), 1);
        VERIFY_NEAR(stepsThat(data, Ward, std::equal_to()), 0.86, 0.06);
        const auto isNear = [](const std::string& a, const std::string& b) {
            return std::abs(std::stod(a) - std::stod(b)) < 5;
        };
        QVERIFY(stepsThat(data, Weight, isNear) > 0.75); // Of unrelated rows, 0.23 are.
        const auto isSoon = [](const std::string& a, const std::string& b) {
            return QDate::fromString(a.c_str(), Qt::ISODate)
                       .daysTo(QDate::fromString(b.c_str(), Qt::ISODate)) <= 60;
        };
        QVERIFY(stepsThat(data, Day, isSoon) > 0.75);
        QVERIFY(rows.share("sex == 'M' and ward == 'M'") < 0.02); // Without the link, 0.06.
    }

    void aRareEventIsNoConstant() {
        const auto run = [](const QByteArray& schema) {
            const Dataset data = tableOfLines("who,died,sex", 16'000, [](int row) {
                return QString("p%1,%2,%3")
                    .arg(row / 4)
                    .arg(row % 268 == 3 ? "yes" : "no", row / 4 % 2 == 0 ? "F" : "M");
            });
            return practiceRun(data, schema, {.budget = Budget(10), .unit = inOrder.unit});
        };
        const Run found = run({});
        QVERIFY(!found.model->domain().columns[1].perPerson &&
                found.model->domain().columns[2].perPerson);
        VERIFY_CONTAINS(found.statement.warnings.join(' '), "all rows of a person: \"sex\"");
        QVERIFY(!run(R"("columns": [{"name": "sex", "per_person": false}])")
                     .model->domain()
                     .columns[2]
                     .perPerson);
    }

    void anOrderMustBeKnown() {
        const auto refusal = [](const QString& order, const QByteArray& schema) {
            Request request = inOrder;
            request.order = order;
            return refusalOf([&] { practiceRun(clinicVisits(200), schema, request); });
        };
        VERIFY_CONTAINS(refusal("ward", ids), "no order that is known");
        VERIFY_CONTAINS(refusal("visit_id", ids), "no order that is known");
        VERIFY_CONTAINS(refusal("weight", R"("columns": [{"name": "weight", "formula": "1"}])"),
                        "has a formula");
        QCOMPARE(
            refusal("ward", R"("columns": [{"name": "ward", "values": ["M", "C", "B", "A"]}])"),
            QString());
    }

    void anExportSaysWhatItCutsShort() {
        const Scratch scratch;
        const Run run = practiceRun(
            clinicVisits(980),
            R"("columns": [{"name": "who", "type": "identifier", "pattern": "P[0-9]{3}"}])",
            inOrder);
        const auto warnings = [&](const QStringList& where, std::optional<std::size_t> rows) {
            return exportRun(run,
                             {.dataFile = scratch.path("out.csv"), .rows = rows, .where = where})
                .warnings.join(' ');
        };
        VERIFY_CONTAINS(warnings({}, {}), "pattern has no more values");
        VERIFY_CONTAINS(warnings({"weight > 70"}, 100), "histories are not whole");
        QCOMPARE(warnings({"sex=F"}, 100), QString());
    }

    void withoutAnOrderRowsFollowTheFile() {
        Request request = inOrder;
        request.order.clear();
        QVERIFY(stepsThat(ExportedRows(practiceRun(clinicVisits(), ids, request)).data(), Day,
                          std::greater_equal()) > 0.85);
    }

    void peopleStayApartAcrossBatches() {
        const ExportedRows rows(practiceRun(clinicVisits(), ids, inOrder),
                                {.rows = 70'000, .where = {"weight > 60"}});
        const std::vector<std::uint32_t> people = rows.data().columns[Who].codes.toVector();
        QVERIFY(std::ranges::is_sorted(people));
        QCOMPARE(stepsThat(rows.data(), Sex, std::equal_to()), 1);
    }

    void rulesLeaveConstantsAndTheOrderAlone() {
        const QByteArray rules =
            R"(, "rules": [{"kind": "holds", "expression": "sex == 'F' or ward != 'M'"},)"
            R"({"kind": "holds", "expression": "year(day) < 2022 or weight > 60"}])";
        const ExportedRows rows(practiceRun(clinicVisits(), ids + rules, inOrder));
        QCOMPARE(rows.share("(sex == 'F' or ward != 'M') and (year(day) < 2022 or weight > 60)"),
                 1);
        QCOMPARE(stepsThat(rows.data(), Sex, std::equal_to()), 1);
        QCOMPARE(stepsThat(rows.data(), Day, std::less()), 1);
    }

    void aRunWithoutHistoriesSaysSo() {
        for (const auto& [method, options] :
             {std::pair("mst", OptionValues()), {"aim", {{"histories", "false"}}}}) {
            Request request = inOrder;
            request.method = method;
            request.options = options;
            QStringList before;
            const Run run =
                synthesize(practiceSource(clinicVisits(500), "visits"), request, Ledger(),
                           {.onHolderNotes = [&](const QStringList& notes) { before = notes; }});
            VERIFY_CONTAINS(before.join(' '), "keeps no histories");
            VERIFY_CONTAINS(run.statement.warnings.join(' '), "keeps no histories");
            QCOMPARE(peopleWith(ExportedRows(run).data(), 1), 1);
        }
        VERIFY_CONTAINS(refusalOf([] { practiceRun(clinicVisits(50), ids, {.order = "day"}); }),
                        "--person");
    }

    void endsWithAModelWhateverTheData() {
        for (const int people : {1, 40, 400}) {
            for (const double epsilon : {0.05, 2.0, 100.0}) {
                Request request = inOrder;
                request.budget = Budget(epsilon);
                request.order = people == 40 ? "" : "weight";
                QVERIFY(
                    ExportedRows(practiceRun(clinicVisits(people, 300), ids, request), {.rows = 30})
                        .data()
                        .size == 30);
            }
        }
    }

    void aDamagedModelIsRefused() {
        const Run run =
            practiceRun(clinicVisits(800), ids, {.budget = Budget(10), .unit = {"who", 8}});
        const QCborMap state = run.model->save();
        for (const QCborValue& key : state.keys()) {
            QCborMap damaged = state;
            damaged.remove(key);
            QVERIFY2(!refusalOf([&] {
                          loadModel(findMethod("aim"), run.model->domain(), damaged);
                      }).isEmpty(),
                     qPrintable(key.toString()));
        }
    }

    void aPersonsRowsComeInOrderAndAlone() {
        const Dataset data =
            tableOf({"who", "key"},
                    {{"a", "3"}, {"b", "9"}, {"a", "x"}, {"a", "1"}, {"b", "5"}, {"a", "2"}});
        std::vector<double> exact;
        const Plan plan(Budget(1), {"who", 4}, Accounting::Concentrated, {{"a", 1}});
        Curator curator(
            std::make_shared<Dataset>(data),
            Clearance::forPractice(plan, 1, [&](Release& release) { exact = release.exact; }));
        const auto keys = curator.deriveFromText<double>(
            1, [](std::string_view text) { return text == "x" ? std::nan("") : text[0] - '0'; });
        curator.orderRows(keys);
        const auto before = curator.deriveByPerson<int>(1, [&](const Block& rows, Rows<int> out) {
            for (std::size_t i = 0; i < rows.size(); ++i)
                out(i) = i == 0 ? 0 : static_cast<int>(rows[keys](i - 1));
        });
        curator.counts(curator.claim("a"), 10, [&](const Block& block, std::span<int> cells) {
            std::ranges::copy(block[before].values(), cells.begin());
        });
        QCOMPARE(exact, std::vector<double>({2, 1, 1, 1, 0, 1, 0, 0, 0, 0}));
    }

    void aNeighbourChangesNoQuestion_data() {
        QTest::addColumn<int>("rows");
        QTest::addColumn<int>("limit");
        QTest::newRow("light") << 2 << Unit::openLimit;
        QTest::newRow("heavy") << 500 << Unit::openLimit;
        QTest::newRow("heavy under a stated limit") << 500 << 5;
    }
    void aNeighbourChangesNoQuestion() {
        QFETCH(int, rows);
        QFETCH(int, limit);
        Request request = inOrder;
        request.unit.maxRows = limit;
        const Source source = practiceSource(clinicVisits(1500), "without");
        const Prepared prepared = prepare(source, request);
        const Transcript original = recordRun(source, prepared, 1);
        QVERIFY(original.run && original.run->model->domain().hasHistories);
        const Source neighbour = practiceSource(clinicVisits(1501, rows), "with");
        const Transcript replay = replayRun(neighbour, prepared, 1, original);
        QCOMPARE(divergence(original, replay), QString());
        VERIFY_NEAR(largestDistance(original, replay), 1, 1e-3);

        // The planted fault: one person's rows count as those of two.
        Dataset split = *neighbour.data;
        setCells(split.columns[Who], split.size - 1, 1, "another");
        QVERIFY(largestDistance(original, replayRun(practiceSource(std::move(split), "split"),
                                                    prepared, 1, original)) > 1.1);
    }

    void aHeavyPersonsOwnValuesReachNoFile() {
        Dataset data = clinicVisits(2000, 500);
        for (const auto& [column, canary] : {std::pair(Ward, "CANARY"), {Weight, "98765.4"}})
            setCells(data.columns[column], data.size - 500, 500, canary);
        const auto shared = [&](const Request& request) {
            const Run run = practiceRun(data, ids, request);
            return runToBytes(run) + textOf(ExportedRows(run).data()).toUtf8();
        };
        const QByteArray bytes = shared(inOrder);
        QVERIFY(!bytes.contains("CANARY") && !bytes.contains("98765") && !bytes.contains("u1999@"));
        // The planted fault: rows are taken for the unit.
        QVERIFY(shared({.budget = Budget(3)}).contains("CANARY"));
    }
};

QTEST_GUILESS_MAIN(HistoriesTest)
#include "tst_histories.moc"
