#include "core/io/limits.h"
#include "core/io/read.h"
#include "core/io/streams.h"
#include "tests/support/support.h"
#include "tests/support/tables.h"

#include <QStringEncoder>
#include <QTemporaryFile>
#include <QTest>

using namespace understudy;
using namespace understudy::testing;

namespace {

QByteArray encoded(const QString& text, const char* encoding) {
    return QStringEncoder(encoding)(text);
}

void addRow(const char* name, const QByteArray& content, const QString& expected) {
    QTest::newRow(name) << content << expected;
}

} // namespace

class CsvReadTest : public QObject {
    Q_OBJECT

    Scratch m_scratch;

    Dataset read(const QByteArray& content, const ReadOptions& options = {}) const {
        // Scratch::write() waits for the disk, which is slow for a thousand tables.
        QTemporaryFile file(m_scratch.path("XXXXXX.csv"));
        if (!file.open() || file.write(content) != content.size() || !file.flush())
            qFatal("Cannot write a table to read.");
        return readDataset(file.fileName(), options);
    }
    QString refusal(const QByteArray& content, const ReadOptions& options = {}) const {
        return refusalOf([&] { read(content, options); });
    }

private slots:
    void aNameAboveAFewRecurringValuesIsAHeader() {
        const Scratch scratch;
        const QByteArray csv = "pet,legs\n" + QByteArray("cat,4\nhen,2\n").repeated(20);
        QCOMPARE(readDataset(scratch.write("pets.csv", csv)).outline().columns,
                 (QStringList{"pet", "legs"}));
    }

    void variantsGiveTheCleanTable_data() {
        QTest::addColumn<QByteArray>("content");
        const QByteArray clean = "age,town,score\n34,Köln,7\n51,Ulm,\n29,Ulm,9\n";
        const auto with = [&](const char* from, const char* to) {
            return QByteArray(clean).replace(from, to);
        };
        const QString text = QString::fromUtf8(clean);
        QTest::newRow("clean") << clean;
        QTest::newRow("no last line end") << clean.chopped(1);
        QTest::newRow("CRLF") << with("\n", "\r\n");
        QTest::newRow("CR") << with("\n", "\r");
        QTest::newRow("CRCRLF") << with("\n", "\r\r\n");
        QTest::newRow("semicolons") << with(",", ";");
        QTest::newRow("tabs") << with(",", "\t");
        QTest::newRow("bars") << with(",", " | ");
        QTest::newRow("spaces") << with(",\n", ",\"\"\n").replace(",", "   ");
        QTest::newRow("sep line") << "sep=:\n" + with(",", ":");
        QTest::newRow("padding") << with(",", " ,\t ");
        QTest::newRow("no-break padding") << with("Ulm", "\u00a0Ulm\u200b");
        QTest::newRow("quotes") << with("Ulm", " \"Ulm\" ");
        QTest::newRow("trailing commas") << with("\n", ",,\n");
        QTest::newRow("trailing comma in header") << with("score", "score,");
        QTest::newRow("trailing cell left out") << with(",\n", "\n");
        QTest::newRow("title") << "Report\nMade on 3 May, by us\n\n" + clean;
        QTest::newRow("padded title") << "Report,,\nYear:,2024,\n,,\n" + clean;
        QTest::newRow("comment") << "# one, two, three, four\n" + clean;
        QTest::newRow("empty rows") << "\n" + with("7\n", "7\n\n,,\n \n") + ",,\n\n";
        QTest::newRow("footnotes") << clean + ",,\nSource: ward,,\nAll rights reserved";
        QTest::newRow("repeated header") << with("29", "age,town,score\n29");
        QTest::newRow("units") << with("score\n", "score\nyears,,[-]\n");
        QTest::newRow("totals") << clean + "Grand Total,,16\n";
        QTest::newRow("fenced") << "```csv\n" + clean + "```";
        QTest::newRow("full-width") << with("51,Ulm", "５１,Ｕｌｍ");
        QTest::newRow("DOS end mark") << clean + "\x1a";
        QTest::newRow("decomposed") << with("ö", "o\u0308");
        QTest::newRow("UTF-8 mark") << "\xef\xbb\xbf" + clean;
        QTest::newRow("Windows-1252") << text.toLatin1();
        QTest::newRow("UTF-16LE") << "\xff\xfe" + encoded(text, "UTF-16LE");
        QTest::newRow("UTF-16BE unmarked") << encoded(text, "UTF-16BE");
        QTest::newRow("UTF-32") << encoded(QChar(0xfeff) + text, "UTF-32LE");
    }
    void variantsGiveTheCleanTable() {
        QFETCH(QByteArray, content);
        QCOMPARE(textOf(read(content)), "age|town|score / 34|Köln|7 / 51|Ulm| / 29|Ulm|9");
    }

    void cells_data() {
        QTest::addColumn<QByteArray>("content");
        QTest::addColumn<QString>("expected");
        addRow("separator in quotes", "n,t\n1,\"x, y\"", "n|t / 1|x, y");
        addRow("doubled quotes", "n,t\n1,\"\"\"x\"\" y\"\n", "n|t / 1|\"x\" y");
        addRow("line in quotes", "n,t\r\n1,\"x\r\ny\"\r\n2,z\r\n", "n|t / 1|x\r\ny / 2|z");
        addRow("backslashes", "n,t\n1,\"x, \\\"y\\\"\"\n2,\"c:\\\"\n", "n|t / 1|x, \"y\" / 2|c:\\");
        addRow("stray quotes", "n,t\n1,5\" nail\n2,\"Big\" Jo\n",
               "n|t / 1|5\" nail / 2|\"Big\" Jo");
        addRow("leading zeros", "zip,ward\n01234,7\n1234,7\n", "zip|ward / 01234|7 / 1234|7");
        addRow("words for nothing", "country,note\nNA,None\nDE,null\n,\nFR,mild\n",
               "country|note / NA|None / DE|null / | / FR|mild");
        addRow("formulas", "c,n\n=1+1,-3\n'@home,4\n'tis,5\n", "c|n / =1+1|-3 / @home|4 / 'tis|5");
        addRow("mixed encodings", "n,t\n1,K\xf6ln \x80\n2,Köln €\n", "n|t / 1|Köln € / 2|Köln €");
        addRow("one column", "weight\n61.5\n\n\"\"\n80\n", "weight / 61.5 /  /  / 80");
        addRow("a blank line at the end of one column", "age\n44\n51\n\n", "age / 44 / 51 / ");
        addRow("records that begin like totals",
               "op,age,days\nPartial,50,3\nTotal,61,4\nPartial,70,2\nTotal,55,9\n",
               "op|age|days / Partial|50|3 / Total|61|4 / Partial|70|2 / Total|55|9");
        addRow("records of prose and dashes",
               "dx,age,days\nflu,50,3\nfracture of neck of femur,,\n-,,-\nflu,70,2\n",
               "dx|age|days / flu|50|3 / fracture of neck of femur|| / -||- / flu|70|2");
        addRow("one column with commas", "weight\n61,5\n80,25\n", "weight / 61,5 / 80,25");
        addRow("lists in a column", "n,tags\n1,a;b\n2,c;d\n3,e;f\n",
               "n|tags / 1|a;b / 2|c;d / 3|e;f");
        addRow("commas in names", "kg, net;cm, max\n61,5;170,2\n80,1;181,0\n",
               "kg, net|cm, max / 61,5|170,2 / 80,1|181,0");
        addRow("empty first column", ",x,y\n,5,6\n,7,8\n", "x|y / 5|6 / 7|8");
        addRow("margin", "age,note,\n34,a,x\n51,b,\n7,c,\n", "age|note / 34|a / 51|b / 7|c");
        addRow("name like its values", "age,pet\n34,cat\n51,dog\n", "age|pet / 34|cat / 51|dog");
        addRow("usual name beside it", "Name,Team,Goals\nAnn,Ajax,1\n",
               "Name|Team|Goals / Ann|Ajax|1");
        addRow("symbols beside it", "x,y,shape\n1,2,flat\n", "x|y|shape / 1|2|flat");
        addRow("addresses", "n,t\n1,\"Flat 2,\nHigh St, Ely\nCambs, UK\"\n2,\"Mill Rd\nEly, UK\"\n",
               "n|t / 1|Flat 2,\nHigh St, Ely\nCambs, UK / 2|Mill Rd\nEly, UK");
        addRow("index column", ",x,y\n0,5,6\n1,7,8\n", "column_1|x|y / 0|5|6 / 1|7|8");
    }
    void cells() {
        QFETCH(QByteArray, content);
        QFETCH(QString, expected);
        QCOMPARE(textOf(read(content)), expected);
    }

    void refusals_data() {
        QTest::addColumn<QByteArray>("content");
        QTest::addColumn<QString>("cause");
        addRow("empty", "", "is empty");
        addRow("blank", "\n \n", "is empty");
        addRow("header only", "age,sex\n", "no records");
        addRow("cut in a row", "a,b,c\n1,2,3\n4,5", "cut off: line 3");
        addRow("cut in quotes", "a,b\n1,\"x\ny\"\n2,\"z", "opens on line 4");
        addRow("quote swallows rows", "a,b\n1,\"x\n2,y\n3,\"z\"\n", "opens on line 2");
        addRow("too many cells", "a,b\n1,2\n3,4,5\n6,7\n8,9\n", "Line 3");
        addRow("zero bytes", QByteArray("a,b\n1,2\n3,4\n5,6\n").append(9, 0), "zero byte");
        addRow("cut UTF-16", "\xff\xfe" + encoded("a,b\n1,23", "UTF-16LE").chopped(1), "cut off");
        addRow("workbook", "PK\3\4 and so on", "ZIP");
        addRow("two separators", "a,b;c\nx,1;2\ny,3;4\n", "--");
        addRow("thousands or decimals", "a;b\n1.234;5\n2.500;6\n", "--decimal-mark");
        addRow("numbers first", "34,F\n51,M\n", "--header-line");
        addRow("years as names", "town,2019,2020\nUlm,5,6\nBonn,7,8\n", "--header-line");
        addRow("words first", "Ann Lee,Ulm\nBo Ek,Bonn\nCy Oz,Kiel\n", "--header-line");
        addRow("categories first", "yes,F\nno,M\nyes,M\n", "--header-line");
        addRow("codes first", "P01,rare\nP02,A\nP03,A\n", "--header-line");
        addRow("missing first", "NA,Zed\n51,Ann\n29,Bob\n", "--header-line");
        const QByteArray people = "Bob Abcde,flu,34\nCy Oz,cold,51\nDi Ek,flu,29\n";
        addRow("excuse first", "Ann Lee,HIV,refused\n" + people.repeated(9), "--header-line");
        addRow("word first", "Ann Lee,HIV,old\n" + people.repeated(9), "--header-line");
        addRow("odd name first", "Ann de Lee,HIV,not asked\n" + people, "--header-line");
        addRow("a name above names", "Ann de Lee,HIV,old\n" + people.repeated(20), "--header-line");
        addRow(
            "a name and a note",
            "Ruo O'Xandry,Began therapy after a relapse\n" +
                QByteArray("Bob Ek,Cough since May\nCy Oz,No change\nDi Ek,Fever\nEd Po,Low mood\n")
                    .repeated(5),
            "--header-line");
        const QByteArray notes = QByteArray("35,small\n").repeated(1400);
        addRow("two stray quotes", "age,note\n33,\"big\n" + notes + "40,cut 2\"\n", "line 2 ");
        addRow("stray quotes in a later block",
               "age,note\n" + notes.repeated(10) + "33,\"big\n40,cut 2\"\n" + notes, "line 14002 ");
        addRow("padded stray quotes", "age, note\n3, x\n33, \"big\n5, y\n40, 2\"\n", "line 3 ");
        addRow("row names", "x,y\nAnn Lee,a,B\nbo,Cc,d\ncy,Dd,e\n", "Line 2");
        addRow("wide", "a" + QByteArray(",a").repeated(limits::columns) + "\n1\n", "20000 columns");
        addRow("long cell", "a,b\n1,2\n3," + QByteArray(limits::cellBytes + 1, 'x'), "1 MB");
    }
    void refusals() {
        QFETCH(QByteArray, content);
        QFETCH(QString, cause);
        VERIFY_CONTAINS(refusal(content), cause);
    }

    void spreadsheetExportKeepsItsDialect() {
        const Dataset table =
            read("\xef\xbb\xbfStationsbericht 2024;;\r\n;;\r\nAlter;Gewicht;Ort\r\n"
                 "34;61,5;Köln\r\n51;80,25;\"Zürich; West\"\r\n;;\r\n");
        QCOMPARE(textOf(table), "Alter|Gewicht|Ort / 34|61,5|Köln / 51|80,25|Zürich; West");
        QVERIFY(table.dialect == (Dialect{';', ',', "UTF-8", true, "\r\n"}));
        VERIFY_CONTAINS(table.notes.join(' '), "line 3");
    }

    void blankAndRepeatedNamesBecomeDistinct() {
        const Dataset table = read("age,,age,age_3\n34,F,35,1\n51,M,52,2\n");
        QCOMPARE(table.outline().columns.join('|'), "age|column_2|age_3_2|age_3");
        VERIFY_CONTAINS(table.notes.join(' '), "Line 1, column 3");
    }

    void nearlyEqualValuesAreKeptAndNoted() {
        const Dataset table = read("n,sex\n1,Male\n2,MALE.\n3,not\u00a0said\n");
        QCOMPARE(textOf(table), "n|sex / 1|Male / 2|MALE. / 3|not said");
        VERIFY_CONTAINS(table.notes.join(' '), "\"Male\" and \"MALE.\"");
    }

    void optionsSettleDoubt() {
        QCOMPARE(textOf(read("34,F\n51,M\n", {.headerLine = 0})),
                 "column_1|column_2 / 34|F / 51|M");
        QCOMPARE(textOf(read("x\n2019;2020\n5;6\n", {.headerLine = 2})), "2019|2020 / 5|6");
        QCOMPARE(textOf(read("a,b;c\nx,1;2\n", {.separator = ';'})), "a,b|c / x,1|2");
        QCOMPARE(read("a;b\n1.234;5\n", {.decimalMark = '.'}).dialect.decimalMark, '.');
        QCOMPARE(textOf(read("n,t\n1,\xb3\xf3\x64\x9f\n", {.encoding = "windows-1250"})),
                 "n|t / 1|łódź");
        VERIFY_CONTAINS(refusal("a\n1\n", {.encoding = "runes"}), "runes");
        VERIFY_CONTAINS(refusal("a\n1\n", {.headerLine = 9}), "Line 9");
        VERIFY_CONTAINS(refusal("a\n1\n", {.separator = '"'}), "--separator");
    }

    void oneOddRecordChangesNoOther_data() {
        QTest::addColumn<QByteArray>("odd");
        for (const char* odd : {"age,town,x", "old,K\xf6ln,x", "\"1,5\",\"2,5\",\"3,5\"",
                                "a;b;c;d;e,f\tg,h|i", "1,\"x\ny\",2", "7", "1,2,3,,,,"})
            QTest::newRow(QByteArray(odd).toPercentEncoding()) << QByteArray(odd);
    }
    void oneOddRecordChangesNoOther() {
        QFETCH(QByteArray, odd);
        const QByteArray records = QByteArray("34,Köln,7\n51,Ulm,8\n").repeated(10);
        const Dataset plain = read("age,town,score\n" + records);
        const Dataset first = read("age,town,score\n" + odd + '\n' + records);
        const Dataset last = read("age,town,score\n" + records + odd + '\n');
        QVERIFY(first.dialect == plain.dialect && last.dialect == plain.dialect);
        QCOMPARE(first.outline().columns, plain.outline().columns);
        QVERIFY(textOf(first).endsWith(textOf(plain).section(" / ", 1)));
        QVERIFY(textOf(last).startsWith(textOf(plain)));
        QCOMPARE(first.size, plain.size + 1);
    }

    void recordsAddNoColumn() {
        const QByteArray records = QByteArray("34,a,\n").repeated(40);
        QCOMPARE(read("age,note,\n1,b,x\n2,c,y\n" + records).outline().columns.join('|'),
                 "age|note");
        VERIFY_CONTAINS(refusal("age,note,\n1,b,x\n2,c,y\n", {.headerLine = 1}), "Column 3");
        VERIFY_CONTAINS(refusal("1,2\n3,4,5\n6,7\n", {.headerLine = 0}), "Line 2");
        VERIFY_CONTAINS(refusal("1,2,3\n4,5\n6,7,8\n", {.headerLine = 0}), "Line 2");
    }

    void recordsDoNotChooseTheEncoding() {
        const Dataset table = read("Pr\xfc"
                                   "fung\n\nage,town\n34,K\xf6ln\n35,K\xf6ln\n36,Z\xfcrich\n");
        QCOMPARE(textOf(table), "age|town / 34|Köln / 35|Köln / 36|Zürich");
        QCOMPARE(table.dialect.encoding, "UTF-8");
        QCOMPARE(read("age,H\xf6he\n34,5\n").dialect.encoding, "windows-1252");
        VERIFY_CONTAINS(refusal("a,b\n1,2\n" + encoded("3,4\n5,6\n", "UTF-16LE")), "zero byte");
    }

    void refusalsLieBetweenDialects_data() {
        QTest::addColumn<QByteArray>("header");
        QTest::addColumn<QByteArray>("usual");
        QTest::addColumn<QByteArray>("odd");
        QTest::addColumn<QString>(
            "ends"); // The separator and mark with no odd rows, and only those.
        const auto add = [](const char* name, const QByteArray& header, const QByteArray& usual,
                            const QByteArray& odd, const QString& ends) {
            QTest::newRow(name) << header + '\n' << usual + '\n' << odd + '\n' << ends;
        };
        add("thousands", "a,b", "1,\"2,366\"", "1,\"2,5\"", ",. ,,");
        add("points and commas", "a\tb", "1\t2.5", "1\t2,5", "\t. \t,");
        add("whole numbers", "a;b", "1;2", "1;2.5", ";, ;.");
        add("one column", "a", "1", "2,5", ",. ;,");
        add("two separators", "a;b,c", "1;2", "1,2", ";, ,.");
        add("separator or none", "a|b", "1", "1|2", ",. |.");
        add("tabs as padding", "a,\tb", "1,\t2", "1\t2", ",. \t.");
    }
    void refusalsLieBetweenDialects() {
        QFETCH(QByteArray, header);
        QFETCH(QByteArray, usual);
        QFETCH(QByteArray, odd);
        QFETCH(QString, ends);
        constexpr int rows = 150;
        QStringList dialects;
        for (int count = 0; count <= rows; ++count) {
            const QByteArray content = header + usual.repeated(rows - count) + odd.repeated(count);
            Dialect dialect;
            const auto error = errorOf([&] { dialect = read(content).dialect; });
            QVERIFY(!error || error->remedy().contains("--"));
            dialects << (error ? QString() : QString(dialect.separator) + dialect.decimalMark);
        }
        QCOMPARE(dialects.first() + ' ' + dialects.last(), ends);
        constexpr int handful = 5;
        for (int count = 0; count < rows; ++count) {
            for (const QString& near : dialects.mid(count + 1, handful))
                QVERIFY2(near.isEmpty() || dialects[count].isEmpty() || near == dialects[count],
                         QByteArray::number(count));
        }
    }

    void eachTextIsStoredOnce() {
        constexpr int rows = 60'000;
        const auto cellOf = [](int row, std::size_t column) {
            const int value = column == 0 ? row : column == 1 ? row % 40'000 : row * 7 % 1000;
            return QByteArray(value % 19, 'x') + QByteArray::number(value);
        };
        QByteArray content = "all,most,few\n";
        for (int row = 0; row < rows; ++row)
            content += cellOf(row, 0) + ',' + cellOf(row, 1) + (row % 3 == 0 ? "\t," : ",") +
                       cellOf(row, 2) + '\n';
        const Dataset table = read(content, {.separator = ',', .headerLine = 1});
        QCOMPARE(table.columns[0].distinct(), rows);
        QCOMPARE(table.columns[1].distinct(), 40'000);
        QCOMPARE(table.columns[2].distinct(), 1000);
        for (std::size_t column = 0; column < 3; ++column) {
            for (int row = 0; row < rows; ++row)
                QVERIFY(table.columns[column].cell(row) == cellOf(row, column).toStdString());
        }
    }

    void gzipIsReadAndChecked() {
        OutputFile file(m_scratch.path("table.csv.gz"));
        file.write("a,b\n1,2\n");
        file.commit();
        const QByteArray packed = m_scratch.read("table.csv.gz");
        QCOMPARE(textOf(read(packed + packed)), "a|b / 1|2 / 1|2");
        QCOMPARE(textOf(read(packed + QByteArray(700, 0) + packed + '\0')), "a|b / 1|2 / 1|2");
        VERIFY_CONTAINS(refusal(packed.chopped(3)), "cut off");
        VERIFY_CONTAINS(refusalOf([] { checkExpansion("x", 300'000, 300'000'000); }), "500 times");
    }

    void anEmptyMarginIsNoColumn() {
        const QByteArray rows = QByteArray(",31,F\n,42,M\n").repeated(10);
        QCOMPARE(read(",age,sex\n" + rows).outline().columns.join('|'), "age|sex");
        VERIFY_CONTAINS(refusal(",age,sex\n" + QByteArray("x,5,F\n").repeated(6) + rows),
                        "no name");
    }

    void aRowOverTheLimitIsRefused() {
        const QByteArray cell(900'000, 'x');
        QByteArray names = "age";
        for (int column = 0; column < 20; ++column)
            names += ",note_" + QByteArray::number(column);
        VERIFY_CONTAINS(refusal(names + "\n1" + (',' + cell).repeated(20) + '\n'), "row longer");
    }

    void missingFileIsNamed() {
        VERIFY_CONTAINS(refusalOf([] { readDataset("absent.csv"); }), "absent.csv does not exist");
    }

    void previewShowsRawLines() {
        const QString path = m_scratch.write("raw.csv", "Title\r\n\r\n\"a\";K\xf6ln\r\n1;2\r\n");
        QCOMPARE(firstLines(path, {}, 3), (QStringList{"Title", "", "\"a\";Köln"}));
        QVERIFY(sheetNames(path).isEmpty());
    }

    void readingStopsOnRequest() {
        const QString path =
            m_scratch.write("long.csv", "a,b\n" + QByteArray("1,2\n").repeated(1e5));
        const auto error =
            errorOf([&] { readDataset(path, {}, {.stopRequested = [] { return true; }}); });
        QVERIFY(error && error->kind() == Error::Kind::Cancelled);
    }

    void textsThatRepeatLateAreStillStoredOnce() {
        const Scratch scratch;
        constexpr int rows = 200'000;
        const auto cell = [](int row) {
            const int value = row < rows / 2 || row % 3 == 0 ? row : row - rows / 2;
            return QByteArray(value % 2 == 0 ? "" : "a long name ") + QByteArray::number(value);
        };
        QByteArray csv = "name,flag\n";
        for (int row = 0; row < rows; ++row)
            csv += cell(row) + (row % 7 == 0 ? " ,1\n" : ",0\n");
        const Dataset data = readDataset(scratch.write("a.csv", csv), {.headerLine = 1});
        QCOMPARE(data.columns[0].distinct(), rows / 2 + rows / 6);
        for (int row = 0; row < rows; ++row)
            QVERIFY(data.columns[0].cell(row) == cell(row).toStdString());
    }
};

QTEST_GUILESS_MAIN(CsvReadTest)
#include "tst_csv_read.moc"
