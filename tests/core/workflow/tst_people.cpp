// No run starts while people repeat unasked, and none publishes them.

#include "core/data/person_ids.h"
#include "core/io/formats.h"
#include "core/workflow/release/report.h"
#include "core/workflow/run/checkpoint.h"
#include "core/workflow/run/command_line.h"
#include "core/workflow/run/model_file.h"
#include "core/workflow/sources/inspect.h"
#include "core/workflow/sources/test_share.h"
#include "tests/support/support.h"
#include "tests/support/tables.h"

#include <QTest>
#include <QtEndian>

using namespace understudy;
using namespace understudy::testing;

namespace {

using Line = std::function<QString(int)>;

/// A number below `bound` that follows from `seed` without any order.
int scatter(int seed, int bound) {
    return static_cast<int>(Random(seed).below(bound));
}

QString oneOf(int seed, const QString& words) {
    const QStringList all = words.split('/');
    return all[scatter(seed, static_cast<int>(all.size()))];
}

Source privateSource(Dataset data) {
    Source source = practiceSource(std::move(data), "table");
    source.practice = false;
    return source;
}

/// The columns, and beside them one of measurements.
Dataset withSteps(const QString& header, int rows, const Line& line) {
    return tableOfLines(header + ",steps", rows, [&](int row) {
        return line(row) + ',' + QString::number(2000 + scatter(-row, 9000));
    });
}

/// 3,000 people with five rows each.
Source panel() {
    return privateSource(withSteps("patient_id,sex", 15'000, [](int row) {
        return QString("%1,%2").arg(row / 5).arg(oneOf(row / 5, "F/M"));
    }));
}

void writeScan(const Scratch& scratch, const QString& name, int seed) {
    Picture picture{{8, 8, 1}, std::vector<std::uint8_t>(64)};
    Random random(seed);
    std::ranges::generate(picture.pixels,
                          [&] { return static_cast<std::uint8_t>(random.below(256)); });
    scratch.write(name, pictureFormat("png").encode(picture, "png"));
}

/// A 2×2 grey image with implicit types, as DICOM files without a preamble have them.
QByteArray dicomOf(const QByteArray& patient, char shade) {
    const auto element = [](quint16 group, quint16 number, const QByteArray& value) {
        const std::array<quint16, 4> head{qToLittleEndian(group), qToLittleEndian(number),
                                          qToLittleEndian<quint16>(value.size()), 0};
        return QByteArray(reinterpret_cast<const char*>(head.data()), sizeof head) + value;
    };
    const auto word = [](char value) { return QByteArray(1, value) + '\0'; };
    return element(0x10, 0x20, patient.leftJustified(6)) + element(0x28, 0x02, word(1)) +
           element(0x28, 0x04, "MONOCHROME2 ") + element(0x28, 0x10, word(2)) +
           element(0x28, 0x11, word(2)) + element(0x28, 0x100, word(8)) +
           element(0x28, 0x101, word(8)) + element(0x7fe0, 0x10, QByteArray(4, shade));
}

} // namespace

Q_DECLARE_METATYPE(Line)

class PeopleTest : public QObject {
    Q_OBJECT

    static void addTable(const char* name, const QString& header, const Line& line) {
        QTest::newRow(name) << header << line;
    }
    static void addColumns() {
        QTest::addColumn<QString>("header");
        QTest::addColumn<Line>("line");
    }

    static void addPersonalDetails() {
        addTable("names", "seen_by", [](int row) { return madeUpName(row % 20); });
        addTable("a column of names", "Full Name",
                 [](int row) { return oneOf(row, "Xo Q/Vu T/Ny R"); });
        addTable("under a thing's word", "team_member",
                 [](int row) { return madeUpName(row % 20); });
        addTable("surnames first", "w", [](int row) {
            return madeUpName(row % 20).section(' ', 1).toUpper() + ' ' +
                   madeUpName(row % 20).section(' ', 0, 0);
        });
        addTable("initials", "w",
                 [](int row) { return oneOf(row, "K. Okafor/J. R. Lindqvist/Moreau T."); });
        addTable("names with ids", "w",
                 [](int row) { return madeUpName(row % 20) + QString(" (%1)").arg(row % 20); });
        addTable("Chinese names", "w", [](int row) { return oneOf(row, "王伟/李娜/张秀英"); });
        addTable("e-mail addresses", "from",
                 [](int row) { return QString("u%1@example.org").arg(row % 20); });
        addTable("phone numbers", "dialled",
                 [](int row) { return QString("(555) 010-%1").arg(1000 + 37 * (row % 20)); });
        addTable("with a plus", "dialled",
                 [](int row) { return QString("+44770090%1").arg(1000 + 37 * (row % 20)); });
        addTable("as bare digits", "dialled", [](int row) {
            return QString::number(5'550'100'000 + 17'000'003LL * (row % 20));
        });
        addTable("under a telling name", "mobile",
                 [](int row) { return QString::number(5'550'100 + 37 * (row % 20)); });
        addTable("logins", "login", [](int row) { return oneOf(row, "kestrel/wren/heron"); });
    }

private slots:
    void repeatedPeopleAreRefusedByName_data() {
        addColumns();
        addPersonalDetails();
        addTable("an id", "idcode", [](int row) { return QString::number(row / 6); });
        addTable("an id in two spellings", "PatientNo",
                 [](int row) { return QString::number(row / 2) + (row % 2 ? ".0" : ""); });
        addTable("a visit's id", "visit_id", [](int row) { return QString::number(row / 3); });
        addTable("one who recurs", "badge",
                 [](int row) { return QString("k%1q").arg(row % 40 == 0 ? 7 : row); });
        addTable("a key to a trait", "w,sex", [](int row) {
            return QString("%1,%2").arg(row % 300).arg(oneOf(row % 300, "F/M"));
        });
        addTable("a full name", "first_name,surname,diagnosis", [](int row) {
            const int who = row % 60;
            return QString("S%1,F%2,%3").arg(who / 8).arg(who % 8).arg(oneOf(who, "copd/gout/flu"));
        });
        addTable("a date of birth", "dob,condition", [](int row) {
            return QString("%1-03-04,%2")
                .arg(1930 + row % 60)
                .arg(oneOf(row % 60, "copd/gout/flu"));
        });
        addTable("an opaque key", "ref,plan", [](int row) {
            return QString("R%1,%2").arg(row % 60).arg(oneOf(row % 60, "a/b/c"));
        });
    }
    void repeatedPeopleAreRefusedByName() {
        QFETCH(QString, header);
        QFETCH(Line, line);
        const Scratch scratch;
        const Source source = privateSource(withSteps(header, 6000, line));
        VERIFY_CONTAINS(refusalOf([&] { synthesize(source, {}, Ledger()); }),
                        header.contains("surname")
                            ? "--person surname"
                            : "--person " + shellQuoted(header.section(',', 0, 0)));
        QCOMPARE(Ledger().account(source.identity).spent, Spending());
    }

    void ordinaryTablesNeedNoFlag_data() {
        addColumns();
        addTable("unique ids", "patient_id,name", [](int row) {
            return QString("%1,%2 %3").arg(row).arg(madeUpName(row / 2)).arg(row / 120);
        });
        addTable("placeholders", "patient_id",
                 [](int row) { return row % 3 ? QString::number(row) : "NA"; });
        addTable("places in regions", "pickup,borough", [](int row) {
            return QString("%1 %2,%3")
                .arg(oneOf(row % 90, "Lenox/Murray/Alder/Kips/Elm/Fresh/Ozone"),
                     oneOf(row % 90 + 100, "Hill/Bay/Park/Heights/Meadows/Point"),
                     QString::number(row % 90 % 5));
        });
        addTable("codes in chapters", "dx,chapter", [](int row) {
            return QString("C%1,%2").arg(100 + row % 200).arg(row % 200 / 20);
        });
        addTable("ids of kinds", "admission_type_id,ward_id",
                 [](int row) { return QString("%1,%2").arg(row % 8).arg(scatter(row, 70)); });
        addTable("age groups", "age,age_group", [](int row) {
            return QString("%1,%2").arg(18 + row % 70).arg((18 + row % 70) / 10);
        });
        addTable("yes and no", "email,student",
                 [](int row) { return oneOf(row, "yes/no") + ',' + oneOf(-row, "True/False"); });
        addTable("heaped amounts", "pay", [](int row) {
            return QString::number(row % 9 ? 10'000 + scatter(row, 900'000) : 50'000);
        });
        addTable("survey weights", "wt,race", [](int row) {
            return QString("%1.37,%2").arg(row % 300).arg(oneOf(row % 300, "a/b/c"));
        });
        addTable("dummy variables", "sampler,region,north", [](int row) {
            const int region = scatter(row % 60, 4);
            return QString("%1,%2,%3").arg(row % 60).arg(region).arg(region / 2);
        });
        addTable("kinds under a person's word", "owner,phone", [](int row) {
            return oneOf(row, "First Owner/Second Owner") + ',' + oneOf(-row, "Pixel 7/Galaxy S21");
        });
        addTable("relatives", "father,child_no", [](int row) {
            return QString("%1,%2").arg(160 + scatter(row, 30)).arg(1 + row % 4);
        });
        addTable("first names", "first_name",
                 [](int row) { return madeUpName(row).section(' ', 0, 0); });
    }
    void ordinaryTablesNeedNoFlag() {
        QFETCH(QString, header);
        QFETCH(Line, line);
        QCOMPARE(refusalOf([&] { requirePeopleProtected(withSteps(header, 6000, line), {}); }), "");
    }

    void personalDetailsAreNotModelledUnlessDeclared_data() {
        addColumns();
        addPersonalDetails();
        addTable("addresses", "home",
                 [](int row) { return QString("%1 Larch Road").arg(1 + row % 20); });
    }
    void personalDetailsAreNotModelledUnlessDeclared() {
        QFETCH(QString, header);
        QFETCH(Line, line);
        const Source source = practiceSource(withSteps(header, 6000, line), "table");
        Request request{.budget = Budget(10), .method = "mst", .seed = 1};
        QVERIFY(!runForPractice(source, request).model->domain().columns[0].isModelled());
        request.schema.columns = {{header, ColumnType::Category}};
        QVERIFY(runForPractice(source, request).model->domain().columns[0].isModelled());
    }

    void theHolderCanStateThatRowsAreTheUnit() {
        const Scratch scratch;
        const Run run = synthesize(panel(), {.method = "mst", .rowsAreUnit = true}, Ledger());
        VERIFY_CONTAINS(reportHtml(runFromBytes(runToBytes(run))), "stated that rows are the unit");
    }

    void aColumnThatNeverRepeatsIsNoPerson() {
        const Dataset visits = withSteps("encounter,patient_nbr", 900, [](int row) {
            return QString("%1,%2").arg(std::max(row, 1)).arg(row / 3);
        });
        VERIFY_CONTAINS(refusalOf([&] {
                            requirePeopleProtected(visits, {.unit = {"encounter", 1}});
                        }),
                        "--person patient_nbr");
        QCOMPARE(refusalOf([&] {
                     requirePeopleProtected(visits, {.unit = {"patient_nbr", 1}});
                 }),
                 "");
    }

    void sitesWithTheSameIdsAreNotAboutDifferentPeople() {
        const auto site = [](int first) {
            return withSteps("id", 50, [&](int row) { return QString::number(first + row); });
        };
        QVERIFY(sharePeople(site(0), site(49), "id"));
        QVERIFY(!sharePeople(site(0), site(50), "id"));
    }

    void theLimitOnRowsFollowsTheBudget_data() {
        QTest::addColumn<QString>("method");
        QTest::addColumn<std::size_t>("sites");
        QTest::newRow("one site") << "mst" << std::size_t{1};
        QTest::newRow("three sites") << "mixing" << std::size_t{3};
    }
    void theLimitOnRowsFollowsTheBudget() {
        QFETCH(QString, method);
        QFETCH(std::size_t, sites);
        Source source = panel();
        source.practice = true;
        const Request request{.budget = Budget(8),
                              .method = method,
                              .unit = {"patient_id", Unit::openLimit},
                              .seed = 1,
                              .sites = {sites}};
        const Run run = runFromBytes(runToBytes(runForPractice(source, request)));
        QCOMPARE(run.statement.guarantee.unit, (Unit{"patient_id", 6}));
        VERIFY_NEAR(run.model->domain().records, 15'000, 750);
    }

    void aStoppedRunResumesWithItsLimit() {
        const Scratch scratch;
        const Source source = panel();
        const Request request{.budget = Budget(8),
                              .method = "diffusion",
                              .options = {{"rounds", "20"}, {"width", "4"}},
                              .unit = {"patient_id", Unit::openLimit}};
        const QString file = scratch.path("run.uscheckpoint");
        bool halfway = false;
        const Progress progress{
            [&](const QString& stage, double done) { halfway = stage == "Training" && done > 0.5; },
            [&] { return halfway; }};
        QVERIFY(synthesizeOrStop(source, request, Ledger(), file, progress).stopped);
        const Run run = resumeRun(source, file, Ledger()).run;
        QCOMPARE(run.statement.guarantee.unit.maxRows, 6);
        VERIFY_CONTAINS(reportHtml(run), "from a noisy count");
        QCOMPARE(Ledger().account(source.identity).spent.epsilon, 8);
    }

    void spellingsOfAnIdAreOnePerson() {
        const TextColumn ids = personIds(TextColumn::fromCells(
            "id", {"17", "17.0", "017", " 17", "1.7E+01", "P4", "p4", "NA", "n/a", "", "-1",
                   "12345678901234567", "12345678901234568", "1,234", "1234"}));
        QCOMPARE(countTexts(ids), (std::vector<std::size_t>{5, 2, 4, 1, 1, 2}));
        QVERIFY(ids.cell(7).empty());

        const Source source = practiceSource(
            tableOfLines("id", 2000,
                         [](int row) { return QString::number(row / 2) + (row % 2 ? ".0" : ""); }),
            {});
        const Request request{.budget = Budget(100), .method = "mst", .unit = {"id", 1}, .seed = 1};
        VERIFY_NEAR(runForPractice(source, request).model->domain().records, 1000, 10);
        const Dataset aside = testData(source, {.unit = request.unit, .testShare = 0.3});
        QCOMPARE(std::ranges::min(countTexts(personIds(aside.columns[0]))), 2);
    }

    void foldersThatArePeopleAreNoClasses() {
        const Scratch scratch;
        for (int i = 0; i < 40; ++i) {
            writeScan(scratch,
                      QString("named/%1_%2/%3.png").arg(madeUpName(i % 4)).arg(i % 4).arg(i), i);
            writeScan(
                scratch,
                QString("nested/%1/patient%2/%3.png").arg(i % 2 ? "ill" : "well").arg(i % 8).arg(i),
                i);
            writeScan(scratch,
                      QString("plain/%1/%2.png").arg(i % 2 ? "Golden_Retriever" : "class_7").arg(i),
                      i);
        }
        const auto refusal = [&](const QString& folder, const Request& request) {
            return refusalOf(
                [&] { requirePeopleProtected(*openSource(scratch.path(folder)).data, request); });
        };
        VERIFY_CONTAINS(refusal("named", {.rowsAreUnit = true}), "look like people");
        VERIFY_CONTAINS(refusal("nested", {}), "--person subject");
        QCOMPARE(refusal("plain", {}), "");
        const Request perFolder{.budget = Budget(50), .unit = {"label", 10}, .force = true};
        QVERIFY(synthesize(openSource(scratch.path("named")), perFolder, Ledger())
                    .model->domain()
                    .classes.empty());
    }

    void theDicomPatientIdIsThePerson() {
        const Scratch scratch;
        for (char i = 0; i < 40; ++i) {
            scratch.write(QString("scans/%1.dcm").arg(+i),
                          dicomOf("Zq" + QByteArray::number(i % 8), i));
            scratch.write(QString("one/%1.dcm").arg(+i), dicomOf("Zq", i));
        }
        const Source source = openSource(scratch.path("scans"));
        const Run run = synthesize(source, {.force = true}, Ledger());
        QCOMPARE(run.statement.guarantee.unit.personColumn, "PatientID");
        QCOMPARE(inspect(source, run.statement.request).showToHolder().people, 8);
        QVERIFY(!runToBytes(run).contains("Zq1"));
        VERIFY_CONTAINS(
            refusalOf([&] { synthesize(openSource(scratch.path("one")), {}, Ledger()); }),
            "--unit record");
    }

    /// With a threshold for δ alone, about ten of these values would pass.
    void noUniqueValuePassesAtALargeDelta() {
        const Source source = practiceSource(
            tableOfLines("tag", 200'000, [](int row) { return QString("t%1").arg(row); }), {});
        const Request request{.budget = Budget(1, 1e-4),
                              .method = "mst",
                              .schema = {{{"tag", ColumnType::Category}}},
                              .seed = 1};
        QCOMPARE(runForPractice(source, request).model->domain().columns[0].values, QStringList());
    }
};

QTEST_GUILESS_MAIN(PeopleTest)
#include "tst_people.moc"
