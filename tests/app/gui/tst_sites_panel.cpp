// A run across sites, from the Generate page to Explore.

#include "tests/app/gui/window_driver.h"

#include <QComboBox>
#include <QLabel>
#include <QSpinBox>

using namespace understudy;
using namespace understudy::testing;

class SitesPanelTest : public QObject {
    Q_OBJECT

private slots:
    void splitsTheDataAndShowsEachObserver() {
        WindowDriver driver;
        driver.open("practice:clinic");
        driver.go("generate");
        const auto choose = [&](QComboBox* box, int row) {
            box->setCurrentIndex(row);
            emit box->activated(row);
            driver.settle();
        };
        auto* method = driver.find<QComboBox>("method");
        auto* split = driver.find<QComboBox>("split");
        QVERIFY(split->isVisible());
        choose(method, method->findData("mst"));
        QVERIFY(!split->isVisible());
        choose(method, method->findData("mixing"));
        QVERIFY(split->isVisible());

        choose(split, split->findText("One file for each site"));
        VERIFY_CONTAINS(driver.find<Notice>("forecast")->text(), "no files");
        QVERIFY(!driver.find("run")->isEnabled());
        choose(split, split->findText("Split by a column"));
        auto* column = driver.find<QComboBox>("siteColumn");
        choose(column, column->findText("smoker"));
        VERIFY_CONTAINS(driver.find<Notice>("forecast")->text(), "trust model");
        choose(split, split->findText("Split with skewed labels"));
        driver.find<QSpinBox>("siteCount")->setValue(4);
        driver.settle();
        QVERIFY(driver.session().request().sites == (Sites{4, Sites::Split::Skewed}));

        driver.click("run");
        QCOMPARE(driver.pageId(), "explore");
        QStringList texts;
        for (const QLabel* label : driver.window.currentPage()->findChildren<QLabel*>())
            texts << label->text();
        VERIFY_CONTAINS(texts.join(' '),
                        "with 4 sites and the trust model masked.  The public: 0.");

        driver.go("generate");
        choose(method, method->findData("mst"));
        QVERIFY(!split->isVisible() && driver.find("run")->isEnabled());
    }
};

QTEST_MAIN(SitesPanelTest)
#include "tst_sites_panel.moc"
