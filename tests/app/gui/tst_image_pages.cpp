// The choice of quick or best, live samples, stopping and resuming, through the window.

#include "tests/app/gui/window_driver.h"
#include "widgets/records_view.h"

#include <QCheckBox>
#include <QComboBox>
#include <QPushButton>
#include <QRadioButton>
#include <QTest>

using namespace understudy;
using namespace understudy::testing;

class ImagePagesTest : public QObject {
    Q_OBJECT

private slots:
    void theEffortFollowsTheMethod() {
        WindowDriver user;
        user.open("practice:digits");
        user.go("generate");
        auto* quick = user.find<QRadioButton>("quick");
        auto* best = user.find<QRadioButton>("best");
        QVERIFY(quick->isChecked() && !best->isChecked());
        user.click(best, {8, best->height() / 2});
        QCOMPARE(user.session().request().method, "redraw");
        QVERIFY(!quick->isChecked() && best->isChecked());
        user.choose("method", "mixing");
        QVERIFY(!quick->isChecked() && !best->isChecked());
        user.open("practice:clinic");
        user.go("generate");
        QVERIFY(!best->isVisible());
    }

    void theBestShowsSamplesAndCanBeStopped() {
        WindowDriver user;
        user.open("practice:digits");
        Request request = user.session().request();
        request.budget = Budget(10);
        request.method = "redraw";
        request.options = {{"rounds", "20000"}};
        user.session().setRequest(request);
        user.go("generate");
        user.find<QPushButton>("run")->click();
        const auto* samples = user.find<RecordsView>("liveSamples");
        QTRY_VERIFY_WITH_TIMEOUT(samples->isVisible() && samples->recordCount() > 0, 120'000);
        user.click("cancel");
        QCOMPARE(user.pageId(), "explore");
        user.showTabNamed("Stages");
        user.go("export");
        QVERIFY(!user.find<QCheckBox>("withClusters")->isHidden());
        user.go("generate");
        QVERIFY(user.find("resume")->isVisible());
    }
};

QTEST_MAIN(ImagePagesTest)
#include "tst_image_pages.moc"
