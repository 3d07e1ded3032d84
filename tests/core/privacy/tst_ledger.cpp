#include "core/io/files.h"
#include "core/privacy/ledger/ledger.h"
#include "tests/support/support.h"

#include <QSqlDatabase>
#include <QSqlQuery>
#include <QTest>

using namespace understudy;
using namespace understudy::testing;

namespace {

const DataIdentity original{"/data/patients.csv", "aaaa"};

Receipt spend(const Ledger& ledger, const DataIdentity& data, double epsilon, const Unit& unit = {},
              double delta = 1e-6) {
    const Plan plan(Budget(epsilon, delta), unit, Accounting::Gaussian, {{"Step", 1}});
    return std::move(ledger.charge({Bill::forRun(data, "'); DROP TABLE lines; --", plan)}).front());
}

bool isOverBudget(const std::function<void()>& action) {
    const auto error = errorOf(action);
    return error && error->kind() == Error::Kind::OverBudget;
}

} // namespace

class LedgerTest : public QObject {
    Q_OBJECT

private slots:
    void addsUpAndPersists() {
        const Scratch scratch;
        QCOMPARE(Ledger().account(original).spent, Spending());
        QVERIFY(!QFile::exists(Ledger().file()));
        QVERIFY(!spend(Ledger(), original, 1).clearances.at(0).isPractice());
        spend(Ledger(), original, 0.5);
        const Account account = Ledger().account(original);
        QCOMPARE(account.spent, (Spending{1.5, 2e-6}));
        QCOMPARE(account.entries.at(1).title, "'); DROP TABLE lines; --");
        QCOMPARE(account.entries.at(1).plans.at(0).budget(), Budget(0.5));
        QVERIFY(!account.cap);
        QCOMPARE(Ledger().account({"/data/other.csv", "bbbb"}).spent, Spending());
        QVERIFY(!(QFile::permissions(Ledger().file()) & (QFile::ReadGroup | QFile::ReadOther)));
    }

    void followsRenamesAndEdits() {
        const Scratch scratch;
        const Ledger ledger;
        spend(ledger, original, 1);
        QCOMPARE(ledger.account({original.path, "edited"}).spent.epsilon, 1);
        QCOMPARE(ledger.account({"/copy.csv", "aaaa"}).spent.epsilon, 1);
        QCOMPARE(ledger.account({"/copy.csv", "edited again"}).spent.epsilon, 1);
        QCOMPARE(ledger.otherPaths(original.path), QStringList{"/copy.csv"});
    }

    void fingerprintIgnoresOrderButNotContent() {
        const QByteArray base = fingerprintOf(tableOf({"a", "b"}, {{"1", "x"}, {"2", "y"}}));
        QCOMPARE(fingerprintOf(tableOf({"B", "A"}, {{"y", "2"}, {"x", "1"}})), base);
        QVERIFY(fingerprintOf(tableOf({"a", "b"}, {{"1", "y"}, {"2", "x"}})) != base);
        QVERIFY(fingerprintOf(tableOf({"a", "b"}, {{"1", "x"}})) != base);
        Dataset respelt = tableOf({"a", "b"}, {{"1,00", "x"}, {"2", "y"}});
        respelt.dialect.decimalMark = ',';
        QCOMPARE(fingerprintOf(respelt), base);
        // Stored ledgers depend on this value.
        QCOMPARE(base, "6b091e3dff4268e8");
    }

    void enforcesBothPartsOfTheCap() {
        const Scratch scratch;
        const Ledger ledger;
        ledger.setCap(original, Budget(0.3, 1e-5));
        for (int run = 0; run < 3; ++run)
            spend(ledger, original, 0.1);
        QVERIFY(isOverBudget([&] { spend(ledger, original, 0.001); }));
        ledger.setCap(original, Budget(5, 1e-5));
        QCOMPARE(ledger.account(original).entries.back().title, "Cap raised");
        QVERIFY(isOverBudget([&] { spend(ledger, original, 0.1, {}, 8e-6); }));
        VERIFY_CONTAINS(refusalOf([&] { spend(ledger, original, 0.1, {}, 1e-3); }), "too large");
        VERIFY_NEAR(ledger.account(original).spent.epsilon, 0.3, 1e-12);
    }

    void aRecordEntryVoidsThePersonTotal() {
        const Scratch scratch;
        QCOMPARE(spend(Ledger(), original, 1, {"patient", 2}).account.personColumn, "patient");
        QCOMPARE(spend(Ledger(), original, 1).account.personColumn, "");
        QCOMPARE(spend(Ledger(), original, 1, {"patient", 2}).account.personColumn, "");
    }

    void aRunForOneRowOfEachPersonCountsDoubleForARecord() {
        const Scratch scratch;
        Ledger().setCap(original, Budget(2.5, 1e-5));
        QCOMPARE(spend(Ledger(), original, 1, {"patient", 1}).account.spent.epsilon, 1);
        QVERIFY(isOverBudget([&] { spend(Ledger(), original, 1); }));
        const auto costOf = [&](const Unit& unit) {
            const Plan plan(Budget(0.5), unit, Accounting::Gaussian, {{"Run", 1}});
            return Ledger()
                .account(original)
                .quote(Bill::forRun({}, {}, plan).entry())
                .added.epsilon;
        };
        QCOMPARE(costOf({"patient", 1}), 0.5);
        QCOMPARE(costOf({}), 1.5);
        QCOMPARE(costOf({"household", 1}), 2);
        const Spending total = spend(Ledger(), original, 0.5).account.spent;
        QCOMPARE(total.epsilon, 2.5);
        VERIFY_NEAR(total.delta, 4.718e-6, 1e-9);
    }

    void joinedDataSharesTheLowerCap() {
        const Scratch scratch;
        const Ledger ledger;
        const DataIdentity visits{"/data/visits.csv", "bbbb"};
        ledger.setCap(original, Budget(2, 1e-5));
        ledger.setCap(visits, Budget(9, 5e-6));
        spend(ledger, original, 1);
        spend(ledger, visits, 0.75);
        ledger.join(original, visits);
        QCOMPARE(ledger.account(visits).cap, Budget(2, 5e-6));
        QCOMPARE(ledger.account(original).spent.epsilon, 1.75);
        QVERIFY(isOverBudget([&] { spend(ledger, visits, 0.5); }));
        ledger.setCap(original, Budget(3, 1e-5));
        QCOMPARE(spend(ledger, visits, 0.5).account.paths.size(), 2);
    }

    void aPracticeMarkErasesNothingAndStaysWithItsContent() {
        const Scratch scratch;
        const Ledger ledger;
        spend(ledger, original, 1);
        ledger.markPractice(original);
        QVERIFY(ledger.account(original).practice);
        QCOMPARE(ledger.account(original).spent.epsilon, 1);
        QVERIFY(!ledger.account({original.path, "real records"}).practice);
        const Account after = spend(ledger, original, 1).account;
        QVERIFY(!after.practice && after.everPractice);
    }

    void aSearchIsOneEntryThatHidesItsTrials() {
        const Scratch scratch;
        const Plan plan(Budget(0.5), {}, Accounting::Gaussian, {{"Step", 1}});
        const SearchPlan search{plan, std::vector(6, plan), TrialLaw::Logarithmic};
        Bill bill{.data = original, .search = search, .total = Budget(2)};
        const Receipt receipt = std::move(Ledger().charge({bill}).front());
        QCOMPARE(receipt.clearances.size(), receipt.candidates.size() + 1);
        QCOMPARE(receipt.account.entries.size(), 1);
        QCOMPARE(receipt.account.entries[0].plans.size(), 7);
        bill.total = Budget(0.6);
        QVERIFY(errorOf([&] { Ledger().charge({bill}); }));
    }

    void severalBillsAreChargedTogetherOrNotAtAll() {
        const Scratch scratch;
        const DataIdentity second{"/data/second.csv", "bbbb"};
        const Plan plan(Budget(1), {}, Accounting::Gaussian, {{"Step", 1}});
        const std::vector bills{Bill::forRun(original, "a", plan), Bill::forRun(second, "b", plan)};
        Ledger().setCap(second, Budget(0.5, 1e-5));
        QVERIFY(isOverBudget([&] { Ledger().requireRoom(bills); }));
        QVERIFY(isOverBudget([&] { Ledger().charge(bills); }));
        QCOMPARE(Ledger().account(original).spent, Spending());
        Ledger().setCap(second, Budget(1, 1e-5));
        QCOMPARE(Ledger().accountsOfRun(Ledger().charge(bills).at(0).runId).size(), 2);
    }

    void theUsualDeltaNeverRunsOutBeforeEpsilon() {
        const Scratch scratch;
        const Ledger ledger;
        for (int run = 0; run < 11; ++run)
            spend(ledger, original, 0.1, {}, ledger.account(original).deltaFor(0.1));
        ledger.setCap(original, ledger.account(original).capFor(5));
        for (int run = 0; run < 39; ++run)
            spend(ledger, original, 0.1, {}, ledger.account(original).deltaFor(0.1));
        VERIFY_NEAR(ledger.account(original).spent.epsilon, 5, 1e-9);
        QCOMPARE(Account{.cap = Budget(3, 1e-5)}.deltaFor(1), Budget::defaultDelta);
    }

    void aRemovedLastEntryIsNoticed() {
        const Scratch scratch;
        spend(Ledger(), original, 1);
        spend(Ledger(), original, 2);
        {
            QSqlDatabase database = QSqlDatabase::addDatabase("QSQLITE", "editor");
            database.setDatabaseName(Ledger().file());
            QVERIFY(database.open() && QSqlQuery(database).exec("DELETE FROM lines WHERE id = 2"));
        }
        QSqlDatabase::removeDatabase("editor");
        VERIFY_CONTAINS(
            errorOf([&] { Ledger().account(original); }).value_or(failure({}, {})).message(),
            "have been removed");
    }

    void damageStopsRunsAndIsLeftAlone_data() {
        const Scratch scratch;
        spend(Ledger(), original, 7);
        const QByteArray whole = readFile(Ledger().file(), "ledger");
        QTest::addColumn<QByteArray>("content");
        QTest::addColumn<QString>("message");
        QTest::newRow("emptied") << QByteArray() << "damaged";
        QTest::newRow("not a database") << QByteArray(5000, 'x') << "damaged";
        QTest::newRow("cut off") << whole.left(whole.size() / 2) << "damaged";
        QTest::newRow("edited") << QByteArray(whole).replace("\"epsilon\":7", "\"epsilon\":1")
                                << "damaged";
        constexpr qsizetype versionByte = 63;
        QTest::newRow("newer") << QByteArray(whole).replace(versionByte, 1, "\x7f")
                               << "newer version";
    }

    void damageStopsRunsAndIsLeftAlone() {
        QFETCH(QByteArray, content);
        QFETCH(QString, message);
        const Scratch scratch;
        const Ledger ledger(scratch.write("ledger.sqlite", content));
        const Error none = failure("none", {});
        VERIFY_CONTAINS(errorOf([&] { spend(ledger, original, 1); }).value_or(none).message(),
                        message);
        VERIFY_CONTAINS(errorOf([&] { ledger.account(original); }).value_or(none).message(),
                        message);
        QCOMPARE(scratch.read("ledger.sqlite"), content);
    }
};

QTEST_GUILESS_MAIN(LedgerTest)
#include "tst_ledger.moc"
