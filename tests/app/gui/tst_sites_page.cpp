// The Sites page on a machine without Flower.

#include "core/base/resources.h"
#include "tests/app/gui/window_driver.h"
#include "tests/support/parties.h"

#include <QLabel>
#include <QTabWidget>
#include <QTableView>

using namespace understudy;
using namespace understudy::testing;

namespace {

/// Makes the window believe that Flower is set up. Its Python ends at once.
void pretendFlower(const Scratch& scratch) {
    QFile::setPermissions(scratch.write("home/flower/bin/python", "#!/bin/sh\n"),
                          QFile::ReadOwner | QFile::ExeOwner);
    scratch.write("home/flower/installed.txt",
                  readFile(sharedFolder() + "/flower/requirements.txt", "requirements"));
}

} // namespace

class SitesPageTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { qunsetenv("UNDERSTUDY_FLOWER"); }

    void itSaysThatFlowerIsNotSetUp() {
        WindowDriver driver;
        driver.go("sites");
        VERIFY_CONTAINS(driver.find<Notice>("setup")->text(), "not set up");
        QVERIFY(!driver.find("makeIdentity")->isEnabled());
        driver.open(driver.scratch.write("broken.usstudy", "understudy-invitation/1\n"));
        VERIFY_CONTAINS(driver.noticeText(), "damaged");
    }

    void anOwnerMustConfirmAndApproveEachRun() {
        WindowDriver driver;
        pretendFlower(driver.scratch);
        const Keyring own = keyringOf("North", Keyring::usualFolder());
        const Keyring other = keyringOf("<b>South</b>", driver.scratch.path("south"));
        const QByteArray study = signedStudy(wardStudy({own.card(), other.card()}), other);
        driver.open(driver.scratch.write("data.csv", wardTable(300)));
        driver.open(driver.scratch.write("stays.usstudy", study));
        QCOMPARE(driver.pageId(), "sites");
        VERIFY_CONTAINS(driver.find<QLabel>("people")->text(), "<b>South</b>: not confirmed");
        QVERIFY(!driver.find("approve")->isEnabled());

        driver.type("heard", fingerprintOf("someone else"));
        driver.click("confirm");
        VERIFY_CONTAINS(driver.noticeText(), "do not join");
        driver.type("heard", other.card().fingerprint());
        driver.click("confirm");
        VERIFY_CONTAINS(driver.find<Notice>("siteCost")->text(), "its total becomes ε = 2.");
        QVERIFY(!driver.find("join")->isEnabled());
        driver.click("approve");
        driver.click("join");
        VERIFY_CONTAINS(driver.noticeText(), "Flower stopped");
        VERIFY_CONTAINS(driver.noticeText(), "Nothing was spent");
        QCOMPARE(driver.session().account().spent.epsilon, 0);
        QVERIFY(!driver.find("join")->isEnabled());

        Ledger().setCap(driver.session().source()->identity, Budget(1));
        driver.session().refreshAccount();
        driver.settle();
        VERIFY_CONTAINS(driver.find<Notice>("siteCost")->text(), "cap leaves ε = 1");
        QVERIFY(!driver.find("approve")->isEnabled());
    }

    void aCoordinatorSeesTheSitesOfTheirStudy() {
        WindowDriver driver;
        pretendFlower(driver.scratch);
        const Keyring own = keyringOf("Centre", Keyring::usualFolder());
        const StudyDraft draft = wardStudy({keyringOf("North", driver.scratch.path("n")).card(),
                                            keyringOf("South", driver.scratch.path("s")).card()});
        driver.open(driver.scratch.write("stays.usstudy", signedStudy(draft, own)));
        QCOMPARE(driver.find<QTabWidget>("roles")->currentIndex(), 1);
        const QAbstractItemModel* sites = driver.find<QTableView>("news")->model();
        QCOMPARE(sites->index(1, 0).data().toString(), "South");
        QCOMPARE(sites->index(1, 1).data().toString(), "Not joined");
        QVERIFY(driver.find("host")->isEnabled());
        QVERIFY(!driver.find("publish")->isEnabled());
    }
};

QTEST_MAIN(SitesPageTest)
#include "tst_sites_page.moc"
