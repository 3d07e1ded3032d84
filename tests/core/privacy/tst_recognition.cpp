// The ledger knows data by the records that it shares with other data.

#include "core/io/files.h"
#include "core/numeric/random.h"
#include "core/privacy/ledger/ledger.h"
#include "core/privacy/ledger/sketch.h"
#include "tests/support/support.h"
#include "tests/support/tables.h"

#include <QTest>

#include <numeric>

using namespace understudy;
using namespace understudy::testing;

namespace {

/// A sample of one population. `columns` are among ref, age, region, cost and weight.
Dataset people(const QString& columns, int seed, int rows = 5000) {
    Random random(seed);
    return tableOfLines(columns, rows, [&](int row) {
        QStringList cells;
        for (const QString& name : columns.split(','))
            cells << (name == "ref" ? QString::number(row)
                      : name == "weight"
                          ? QString::number(random.uniform(50, 90), 'f', 6)
                          : QString::number(random.below(name == "age"      ? 70
                                                         : name == "region" ? 4
                                                                            : 90'000)));
        return cells.join(',');
    });
}

Dataset rowsWhere(const Dataset& data, const std::function<bool(std::size_t)>& test) {
    std::vector<std::size_t> rows(data.size);
    std::iota(rows.begin(), rows.end(), 0);
    std::erase_if(rows, std::not_fn(test));
    return data.select(rows);
}

Dataset shuffled(const Dataset& data) {
    return data.select(Random(9).permutation(data.size));
}

DataIdentity at(const QString& path, const Dataset& data) {
    DataIdentity identity = identityOf(std::make_shared<const Dataset>(data));
    identity.path = path;
    return identity;
}

bool findsCap(const Dataset& data, const QString& path = "/elsewhere.csv") {
    return Ledger().account(at(path, data)).cap.has_value();
}

} // namespace

class RecognitionTest : public QObject {
    Q_OBJECT

private slots:
    void editsAndExtractsFindTheCap_data() {
        QTest::addColumn<QString>("columns");
        for (const char* columns :
             {"ref,age,region,cost", "age,region", "ref,region", "weight,region"})
            QTest::newRow(columns) << columns;
    }
    void editsAndExtractsFindTheCap() {
        QFETCH(QString, columns);
        const Scratch scratch;
        const Dataset data = people(columns, 1);
        Ledger().setCap(at("/data.csv", data), Budget(1));
        QVERIFY(findsCap(shuffled(rowsWhere(data, [](std::size_t row) { return row != 7; }))));
        QVERIFY(findsCap(rowsWhere(data, [](std::size_t row) { return row < 1500; })));
        QVERIFY(findsCap(people(columns, 1, 9000)));
        Dataset wider = data;
        wider.columns.insert(wider.columns.begin(), people("cost", 5).columns[0])->name = "more";
        QVERIFY(findsCap(wider));
        for (int seed = 2; seed < 22; ++seed)
            QVERIFY2(!findsCap(people(columns, seed, 500 * seed)),
                     qPrintable(QString::number(seed)));
    }

    void changedColumnsFindTheCap() {
        const Scratch scratch;
        const Dataset data = people("ref,age,region,cost", 1);
        Ledger().setCap(at("/data.csv", data), Budget(1));
        Dataset edited = data;
        edited.columns[1] = people("age", 3).columns[0];
        QVERIFY(findsCap(edited));
        Dataset narrow = shuffled(rowsWhere(data, [](std::size_t row) { return row % 30 == 0; }));
        narrow.columns = {narrow.columns[3], narrow.columns[1]};
        QVERIFY(findsCap(narrow));
        Dataset renamed = rowsWhere(data, [](std::size_t row) { return row > 0; });
        for (TextColumn& column : renamed.columns)
            column.name += "_new";
        QVERIFY(findsCap(renamed));
    }

    void sortedStrangersDoNotMatch() {
        const auto sorted = [](int seed) {
            const Dataset data = people("age,region", seed);
            std::vector<std::size_t> order = Random(1).permutation(data.size);
            std::ranges::sort(order, {}, [&](std::size_t row) {
                return std::pair(data.columns[0].cell(row), data.columns[1].cell(row));
            });
            return data.select(order);
        };
        const Scratch scratch;
        Ledger().setCap(at("/data.csv", sorted(1)), Budget(1));
        QVERIFY(!findsCap(sorted(2)));
    }

    void anOldPathCountsOnlyWhileTheRecordsCannotTell() {
        const Scratch scratch;
        Ledger().setCap(at("/fine.csv", people("ref,age,cost", 1)), Budget(1));
        QVERIFY(!findsCap(people("ref,age,cost", 2), "/fine.csv"));
        QVERIFY(!findsCap(people("weight", 2), "/fine.csv"));
        Ledger().setCap(at("/coarse.csv", people("age,region", 1)), Budget(1));
        QVERIFY(findsCap(people("age,region", 2), "/coarse.csv"));
    }

    void aPartOfTheImagesFindsTheCap() {
        const Scratch scratch;
        Dataset images{.kind = DataKind::Images,
                       .size = 3000,
                       .shape = ImageShape{4, 4, 1},
                       .pixels = {3000, 16}};
        Random random(1);
        std::ranges::generate(images.pixels.values(),
                              [&] { return static_cast<std::uint8_t>(random.next()); });
        Ledger().setCap(at("/scans", rowsWhere(images, [](std::size_t row) { return row < 2000; })),
                        Budget(1));
        QVERIFY(
            findsCap(rowsWhere(images, [](std::size_t row) { return row / 10 == 55; }), "/copy"));
        QVERIFY(
            !findsCap(rowsWhere(images, [](std::size_t row) { return row >= 2000; }), "/scans"));
    }

    void theLedgerHoldsNoPlainHashAndOutlivesItsKey() {
        const Scratch scratch;
        const Dataset data = people("ref,age,cost", 1);
        const DataIdentity identity = at("/data.csv", data);
        Ledger().setCap(identity, Budget(1));
        const QByteArray stored = readFile(Ledger().file(), "ledger");
        QVERIFY(!stored.contains(identity.fingerprint));
        QVERIFY(!stored.contains(Sketch::forLedger(*identity.records).toBytes().mid(200, 16)));
        QVERIFY(QFile::remove(Ledger().file() + ".key"));
        QVERIFY(findsCap(data));
        QVERIFY(
            findsCap(rowsWhere(data, [](std::size_t row) { return row % 2 == 0; }), "/half.csv"));
    }

    void aFewSharedRecordsAreFoundWhenBothAreAtHand() {
        const auto share = [](const Dataset& a, const Dataset& b) {
            return shareRecords(*at({}, a).records, *at({}, b).records);
        };
        const Dataset data = people("age,region,cost", 1);
        QVERIFY(share(data, rowsWhere(data, [](std::size_t row) { return row % 1700 == 5; })));
        for (int seed = 2; seed < 12; ++seed)
            QVERIFY(!share(data, people("age,region,cost", seed)));
    }
};

QTEST_GUILESS_MAIN(RecognitionTest)
#include "tst_recognition.moc"
