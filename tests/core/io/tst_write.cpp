#include "core/io/files.h"
#include "core/io/read.h"
#include "core/io/write.h"
#include "tests/support/support.h"
#include "tests/support/tables.h"

#include <QTest>

#include <sys/resource.h>

#include <cmath>
#include <csignal>
#include <random>

using namespace understudy;
using namespace understudy::testing;

namespace {

/// While it lives, no file can grow beyond `bytes`, as on a full disk.
class SmallDisk {
public:
    explicit SmallDisk(rlim_t bytes) : m_handler(std::signal(SIGXFSZ, SIG_IGN)) {
        getrlimit(RLIMIT_FSIZE, &m_limit);
        const rlimit small{bytes, m_limit.rlim_max};
        setrlimit(RLIMIT_FSIZE, &small);
    }
    ~SmallDisk() {
        setrlimit(RLIMIT_FSIZE, &m_limit);
        std::signal(SIGXFSZ, m_handler);
    }

private:
    void (*m_handler)(int);
    rlimit m_limit{};
};

SyntheticStream streamFor(const QString& name, std::size_t size) {
    if (name.contains('.') && !name.endsWith(".npz"))
        return awkwardTable(size);
    const Domain domain{.kind = DataKind::Images, .classes = {{"cat"}}, .shape = {4, 4, 1}};
    return streamOf(domain, {.size = 1, .pixels = Grid<std::uint8_t>(1, 16, 9), .labels = {0}},
                    size);
}

QStringList contentsOf(const QString& folder) {
    return QDir(folder).entryList(QDir::AllEntries | QDir::Hidden | QDir::NoDotAndDotDot);
}

void addFormats() {
    QTest::addColumn<QString>("name");
    for (const char* name : {"out.csv", "out.tsv.gz", "out.xlsx", "out.npz", "out"})
        QTest::newRow(name) << name;
}

} // namespace

class WriteTest : public QObject {
    Q_OBJECT

private slots:
    void madeUpCellsNeedNoGuardAndIdsMustSuffice() {
        const Scratch scratch;
        const QString path = scratch.path("out.csv");
        const Domain domain{
            .columns = {{.name = "phone", .type = ColumnType::Identifier, .pattern = "+1 555-010#"},
                        {.name = "evil", .type = ColumnType::Identifier, .pattern = "=A#"},
                        {.name = "late", .type = ColumnType::Duration},
                        {.name = "at",
                         .type = ColumnType::Time,
                         .pattern = "HH:mmx",
                         .offsets = {0, 540}}}};
        const Records records{.size = 1, .columns = {{}, {}, {-61}, {60}}, .offsets = {{3, {540}}}};
        VERIFY_CONTAINS(refusalOf([&] { writeSynthetic(path, streamOf(domain, records, 11)); }),
                        "at most 10 rows");
        QVERIFY(!QFile::exists(path));
        writeSynthetic(path, streamOf(domain, records, 10));
        const QString text = readFile(path, "export");
        VERIFY_CONTAINS(text, "\n+1 555-0107,'=A");
        VERIFY_CONTAINS(text, ",-00:01:01,00:01+09");
    }

    void csvFollowsTheDomain() {
        const Scratch scratch;
        QVERIFY(writeSynthetic(scratch.path("out.csv"), awkwardTable()).isEmpty());
        QCOMPARE(scratch.read("out.csv"), "id,'=note,change,day,story\n"
                                          "SYN000001,'=1+1,-3.00,01.01.1970,\n"
                                          "SYN000002,\"Zürich; \"\"West\"\"\",80.25,,\n"
                                          "SYN000003,007,?,29.02.2024,\n");
    }

    void csvFollowsTheDialect() {
        const Scratch scratch;
        SyntheticStream stream = awkwardTable(2);
        stream.domain.dialect = {';', ',', "windows-1252", false, "\r\n"};
        writeSynthetic(scratch.path("out.csv"), stream);
        QCOMPARE(scratch.read("out.csv"), "id;'=note;change;day;story\r\n"
                                          "SYN000001;'=1+1;-3,00;01.01.1970;\r\n"
                                          "SYN000002;\"Z\xfcrich; \"\"West\"\"\";80,25;;\r\n");

        stream.domain.columns[0].name = "łódź";
        VERIFY_CONTAINS(writeSynthetic(scratch.path("out.tsv"), stream).join(' '), "UTF-8");
        QVERIFY(scratch.read("out.tsv").startsWith("\xef\xbb\xbfłódź\t"));
    }

    /// Random text in random dialects. The larger tables span several of the reader's blocks.
    void whatIsWrittenIsReadBack() {
        const Scratch scratch;
        std::mt19937 random(7);
        const auto pick = [&](const QStringList& from) { return from[random() % from.size()]; };
        const QStringList edges{"a", "7", "'", "=", "-", "+", "@", "\"", ",", ";", "\\", "é", "😀"};
        const QStringList inner = edges + QStringList{"\n", "\r\n", "\r", "\t", " ", "|", "#"};
        for (int round = 0; round < 80; ++round) {
            Domain domain{.dialect = {pick({",", ";", "\t", "|"})[0].toLatin1(), '.',
                                      pick({"UTF-8", "UTF-16LE", "UTF-16BE"}), true,
                                      pick({"\n", "\r\n", "\r"})}};
            Records records{.size = round % 40 == 0 ? 40'000 : 1 + random() % 20};
            for (std::size_t width = 1 + random() % 5; width > 0; --width) {
                Column& column = domain.columns.emplace_back(Column{"c" + QString::number(width)});
                while (column.values.size() < 5)
                    column.values << pick(edges) + pick(inner) + pick(inner) + pick(edges);
                for (double& cell : records.columns.emplace_back(records.size))
                    cell = random() % 4 == 0 ? NAN : random() % 5;
            }
            const QString path = scratch.path(pick({"out.txt", "out.txt.gz"}));
            writeSynthetic(path, streamOf(domain, records));

            const Dataset table =
                readDataset(path, {domain.dialect.separator, '.', {}, /*headerLine*/ 1});
            QVERIFY(table.dialect == domain.dialect);
            QCOMPARE(table.size, records.size);
            for (std::size_t index = 0; index < domain.columns.size(); ++index) {
                for (std::size_t row = 0; row < records.size; ++row) {
                    const double cell = records.columns[index][row];
                    const QString text = std::isnan(cell) ? "" : domain.columns[index].values[cell];
                    QVERIFY2(table.columns[index].cell(row) == text.toStdString(),
                             text.toUtf8().toPercentEncoding());
                }
            }
        }
    }

    void damagedFilesAreReadOrRefused_data() {
        QTest::addColumn<QString>("name");
        for (const char* name : {"visits.xlsx", "arrays/grey-half.npz", "X_train.npy", "out.csv"})
            QTest::newRow(name) << name;
    }
    void damagedFilesAreReadOrRefused() {
        QFETCH(QString, name);
        const Scratch scratch;
        writeSynthetic(scratch.path("out.csv"), awkwardTable(9));
        QFile original(name == "out.csv" ? scratch.path(name) : fixture("files/" + name));
        QVERIFY(original.open(QIODevice::ReadOnly));
        const QByteArray whole = original.readAll();
        std::mt19937 random(11);
        int refused = 0;
        for (int round = 0; round < 200; ++round) {
            QByteArray content = round % 4 == 0 ? whole.left(random() % whole.size() + 1) : whole;
            content[random() % content.size()] = static_cast<char>(random());
            const auto error = errorOf([&] { readDataset(scratch.write(name, content)); });
            QVERIFY2(!error || error->kind() == Error::Kind::BadInput, error ? error->what() : "");
            refused += error ? 1 : 0;
        }
        QVERIFY(refused > 10);
    }

    void fullDiskLeavesTheOldOutput_data() { addFormats(); }
    void fullDiskLeavesTheOldOutput() {
        QFETCH(QString, name);
        const Scratch scratch;
        const QString path = scratch.path(name);
        writeSynthetic(path, streamFor(name, 3));
        const QStringList before = contentsOf(scratch.path({}));
        // The smaller export fails only when its last buffer is flushed.
        for (const std::size_t size : {100, 5000}) {
            const auto error = errorOf([&] {
                const SmallDisk disk(300);
                writeSynthetic(path, streamFor(name, size));
            });
            VERIFY_CONTAINS(error ? error->message() : "", "Cannot write " + path);
            QCOMPARE(contentsOf(scratch.path({})), before);
            QCOMPARE(readDataset(path).size, 3U);
        }
    }

    void cancellingLeavesNothing_data() { addFormats(); }
    void cancellingLeavesNothing() {
        QFETCH(QString, name);
        const Scratch scratch;
        const QStringList before = contentsOf(scratch.path({}));
        const auto error = errorOf([&] {
            writeSynthetic(scratch.path(name), streamFor(name, 9),
                           {.stopRequested = [] { return true; }});
        });
        QVERIFY(error && error->kind() == Error::Kind::Cancelled);
        QCOMPARE(contentsOf(scratch.path({})), before);
    }

    void sameRecordsGiveSameBytes() {
        const Scratch scratch;
        const QStringList names{"out.csv.gz", "out.xlsx", "out.npz"};
        for (const QString& name : names)
            writeSynthetic(scratch.path("first-" + name), streamFor(name, 9));
        QTest::qSleep(2100); // ZIP files count time in steps of two seconds.
        for (const QString& name : names) {
            writeSynthetic(scratch.path(name), streamFor(name, 9));
            QCOMPARE(scratch.read(name), scratch.read("first-" + name));
        }
    }

    void unsuitableOutputsAreRefused() {
        const Scratch scratch;
        const QString input = scratch.write("in.csv", "a\n1\n");
        const auto refusal = [&](const QString& name, DataKind kind) {
            return refusalOf([&] { checkOutput(scratch.path(name), kind, {input}); });
        };
        VERIFY_CONTAINS(refusal("out.npz", DataKind::Table), ".csv");
        VERIFY_CONTAINS(refusal("out.xlsx.gz", DataKind::Table), ".csv");
        VERIFY_CONTAINS(refusal("out.csv", DataKind::Images), ".npz");
        VERIFY_CONTAINS(refusal("out", DataKind::Vectors), ".npz");
        VERIFY_CONTAINS(refusal("in.csv", DataKind::Table), "input");
        VERIFY_CONTAINS(refusal("absent/out.csv", DataKind::Table), "does not exist");
        scratch.write("folder.csv/file", "x");
        VERIFY_CONTAINS(refusal("folder.csv", DataKind::Table), "is a folder");
        QCOMPARE(refusal("OUT.CSV.GZ", DataKind::Table), "");
    }
};

QTEST_GUILESS_MAIN(WriteTest)
#include "tst_write.moc"
