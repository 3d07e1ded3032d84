#include "core/io/archive.h"
#include "core/io/formats.h"
#include "core/io/read.h"
#include "tests/support/support.h"
#include "tests/support/tables.h"

#include <QTest>

using namespace understudy;
using namespace understudy::testing;

namespace {

std::string partOf(const QString& path, const QString& name) {
    std::string content;
    Archive(path).open(name)->appendTo(content, 1 << 20);
    return content;
}

/// Copies the fixture to `path` with another sheet of visits.
void writeWithSheet(const QString& path, const std::string& sheet) {
    const QString original = fixture("files/visits.xlsx");
    const Archive archive(original);
    std::vector<ArchiveEntry> entries;
    for (const QString& name : archive.names()) {
        const std::string content = name.endsWith("sheet2.xml") ? sheet : partOf(original, name);
        entries.push_back({name, content.size(), [content] { return std::string(content); }});
    }
    writeArchive(path, entries);
}

} // namespace

class ExcelTest : public QObject {
    Q_OBJECT

private slots:
    void cellsReadAsTheyAreMeant() {
        const QString expected = "code|weight|day|seen|clock|ok|note / "
                                 "00007|0.3|2024-02-29|2024-03-01 14:05:09||| / "
                                 "01234|80.00|1969-12-31||09:30:00|TRUE|Zürich <&> / |1e-07|||||";
        const Dataset table = readDataset(fixture("files/visits.xlsx"));
        QCOMPARE(textOf(table), expected);
        VERIFY_CONTAINS(table.notes.join(' '), "Formulas without a saved result");
        QCOMPARE(textOf(readDataset(fixture("files/visits-1904.xlsx"), {.sheet = "visits"})),
                 expected);
    }

    void severalTablesNeedAChoice() {
        const QString path = fixture("files/visits-1904.xlsx");
        QCOMPARE(sheetNames(path), (QStringList{"About", "Visits", "Other"}));
        VERIFY_CONTAINS(refusalOf([&] { readDataset(path); }), "--sheet");
        VERIFY_CONTAINS(refusalOf([&] { readDataset(path, {.sheet = "x"}); }), "\"Other\"");
        QCOMPARE(textOf(readDataset(path, {.sheet = "Other"})), "a|b / 1|2");
    }

    void otherWritersAreUnderstood() {
        const Scratch scratch;
        const QString path = scratch.path("book.xlsx");
        writeWithSheet(path, R"(<x:worksheet xmlns:x="x"><x:sheetData><x:row>
            <x:c t="inlineStr"><x:is><x:r><x:t>a</x:t></x:r><x:r><x:t>ge</x:t></x:r>
                <x:rPh><x:t>sound</x:t></x:rPh></x:is></x:c>
            <x:c t="str"><x:v>a_x000A_b</x:v></x:c></x:row>
            <x:row><x:c><x:f>1+1</x:f><x:v>2</x:v></x:c>
            <x:c t="d"><x:v>2024-05-06T00:00:00</x:v></x:c></x:row></x:sheetData></x:worksheet>)");
        QCOMPARE(textOf(readDataset(path)), "age|a\nb / 2|2024-05-06");
    }

    void timesKeepWhatTheirFormatHides() {
        const Scratch scratch;
        const QString path = scratch.path("book.xlsx");
        const std::string original =
            partOf(fixture("files/visits.xlsx"), "xl/worksheets/sheet2.xml");
        const auto styleOf = [&](const std::string& cell) {
            return original.substr(original.find("r=\"" + cell) + 6, 6);
        };
        const auto row = [&](const std::string& days, const std::string& moment) {
            return "<row><c r='B'" + styleOf("E6") + "><v>" + days + "</v></c><c t='d'" +
                   styleOf("D4") + "><v>" + moment + "</v></c></row>";
        };
        writeWithSheet(path, "<w><row r='2'><c r='B2' t='str'><v>stay</v></c>"
                             "<c t='str'><v>seen</v></c></row>" +
                                 row("1.25", "2020-01-02T00:00:00.000Z") +
                                 row("0.000110879629", "2020-01-02T03:04:05+01:00") + "</w>");
        QCOMPARE(textOf(readDataset(path, {.headerLine = 2})),
                 "stay|seen / 30:00:00|2020-01-02 00:00:00 / 00:00:09.580|2020-01-02 03:04:05");
    }

    void oneRowAddsNoColumn() {
        const Scratch scratch;
        const QString path = scratch.path("book.xlsx");
        const std::string row = "<row><c><v>1</v></c><c><v>2</v></c></row>";
        const std::string wide = "<row><c><v>1</v></c><c r='C2'><v>3</v></c></row>";
        writeWithSheet(path, "<w>" + row + wide + row + row + "</w>");
        VERIFY_CONTAINS(refusalOf([&] { readDataset(path, {.headerLine = 0}); }), "in length");
        QCOMPARE(readDataset(path, {.headerLine = 1}).outline().columns.join('|'), "1|2");
    }

    void damagedWorkbooksAreRefused() {
        const Scratch scratch;
        const QString path = scratch.path("book.xlsx");
        for (const char* sheet : {"<w><row><c><v>1</v></c></row>", "<!DOCTYPE w []><w/>",
                                  "<w><row><c t='s'><v>999</v></c></row></w>"}) {
            writeWithSheet(path, sheet);
            VERIFY_CONTAINS(refusalOf([&] { readDataset(path); }), "damaged");
        }
        writeWithSheet(path, "<w><row><c r='ZZZZZZZZ1'><v>1</v></c></row></w>");
        VERIFY_CONTAINS(refusalOf([&] { readDataset(path); }), "20000 columns");
        scratch.write("book.xlsx", "a,b\n1,2\n");
        VERIFY_CONTAINS(refusalOf([&] { readDataset(path); }), "not an .xlsx file");
    }

    void exportHoldsTypedCellsAndNoFormula() {
        const Scratch scratch;
        const QString path = scratch.path("out.xlsx");
        QVERIFY(writeSynthetic(path, awkwardTable()).isEmpty());
        QCOMPARE(textOf(readDataset(path)), "id|=note|change|day|story / "
                                            "SYN000001|=1+1|-3.00|1970-01-01| / "
                                            "SYN000002|Zürich; \"West\"|80.25|| / "
                                            "SYN000003|007|?|2024-02-29|");
        const QString sheet = QString::fromStdString(partOf(path, "xl/worksheets/sheet1.xml"));
        VERIFY_CONTAINS(sheet, "<v>-3</v>");
        QVERIFY(!sheet.contains("<f>"));
    }

    void timesAreWrittenAsTimes() {
        using enum ColumnType;
        const Scratch scratch;
        const QString path = scratch.path("out.xlsx");
        const Domain domain{
            .columns = {{.name = "id", .type = Identifier, .pattern = "0[01]"},
                        {.name = "at", .type = Time, .pattern = "h:mmap"},
                        {.name = "took", .type = Duration, .pattern = "[H'h' ][m'm']"},
                        {.name = "month", .type = Date, .pattern = "[de]MMMM yyyy"},
                        {.name = "seen", .type = DateTime, .pattern = "yyyy-MM-dd HH:mm:ss.zzz"},
                        {.name = "sent",
                         .type = DateTime,
                         .pattern = "yyyy-MM-dd HH:mmxxx",
                         .offsets = {0, 540}}}};
        const Records records{
            .size = 2,
            .columns = {{}, {64800, 0}, {129600, -60}, {40, 0}, {1.25, 0}, {60, 0}},
            .offsets = {{5, {540, 0}}}};
        writeSynthetic(path, streamOf(domain, records));
        const auto id = [&](int row) {
            return QString::fromStdString(freshId(domain.columns[0], row));
        };
        QCOMPARE(textOf(readDataset(path)),
                 "id|at|took|month|seen|sent / " + id(0) +
                     "|18:00|36:00:00|1970-02|1970-01-01 00:00:01.250|1970-01-01 00:01+09:00 / " +
                     id(1) +
                     "|00:00|-00:01:00|1970-01|1970-01-01 00:00:00.000|1970-01-01 00:00+00:00");
        const QString sheet = QString::fromStdString(partOf(path, "xl/worksheets/sheet1.xml"));
        VERIFY_CONTAINS(sheet, "<v>0.75</v>");
        VERIFY_CONTAINS(sheet, "<v>1.5</v>");
        VERIFY_CONTAINS(sheet, "<t>00</t>");
    }

    void missingPluginIsNamed() {
        VERIFY_CONTAINS(refusalOf([] { tableFormat("ods"); }), "not installed");
        QVERIFY(readableExtensions().contains("xlsx"));
        QVERIFY(writableExtensions(DataKind::Table).contains("xlsx"));
    }
};

QTEST_GUILESS_MAIN(ExcelTest)
#include "tst_excel.moc"
