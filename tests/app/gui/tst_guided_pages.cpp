// The things to check, Generate's picture and test share, and what Explore opens on.

#include "core/numeric/random.h"
#include "core/workflow/release/export.h"
#include "tests/app/gui/linked_driver.h"
#include "widgets/checklist_view.h"
#include "widgets/column_tiles.h"
#include "widgets/contrast_view.h"
#include "widgets/image_zoom.h"
#include "widgets/plot_view.h"
#include "widgets/records_view.h"

#include <QAction>
#include <QElapsedTimer>
#include <QListWidget>
#include <QPushButton>
#include <QSpinBox>
#include <QTableView>

using namespace understudy;
using namespace understudy::testing;

namespace {

/// 4,000 visits by 2,000 patients, with a code that has a long tail, and a ward that is seen once.
QByteArray stays() {
    QByteArray text = "patient_id,stay_id,code,ward,age\n";
    Random random(1);
    for (int row = 0; row < 4000; ++row) {
        const char* ward = row == 0 ? "isolation" : random.below(2) == 0 ? "east" : "west";
        text += QString::asprintf("P%05d,S%06d,K%d,%s,%d\n", row / 2, 7 * row,
                                  static_cast<int>(std::pow(300, random.uniform())), ward,
                                  20 + static_cast<int>(random.below(60)))
                    .toUtf8();
    }
    return text;
}

void openStays(WindowDriver& user) {
    user.open(user.scratch.write("stays.csv", stays()));
    Request request = user.session().request();
    request.unit = {"patient_id", 2};
    request.method = "mst";
    user.session().setRequest(request);
    user.settle();
}

/// Clicks a button of the first check that names this column.
void mend(WindowDriver& user, const QString& column, Mend mend) {
    user.showTabNamed("Things to check");
    const std::vector<Check>& checks = user.find<ChecklistView>()->checks();
    const auto check = std::ranges::find_if(
        checks, [&](const Check& one) { return one.columns.contains(column); });
    expect(check != checks.end(), qPrintable("a check of " + column));
    const QWidget* card = user.find<ChecklistView>()->widget()->findChild<QWidget*>(
        QString("check%1").arg(check - checks.begin() + 1));
    for (const QPushButton* button : card->findChildren<QPushButton*>()) {
        if (button->text() == mendTitle(mend))
            return user.click(button);
    }
    expect(false, qPrintable("a button named " + mendTitle(mend)));
}

QStringList columnsToCheck(const WindowDriver& user) {
    QStringList columns;
    for (const Check& check : user.find<ChecklistView>()->checks())
        columns << check.columns;
    return columns;
}

ColumnContrast columnOnShow(const WindowDriver& user, const QString& name) {
    const std::vector<ColumnContrast>& columns = user.find<ContrastView>()->columns();
    const auto found = std::ranges::find(columns, name, &ColumnContrast::name);
    expect(found != columns.end() && user.find<ContrastView>()->isVisible(), "the column on show");
    return *found;
}

bool hasLooked(WindowDriver& user) {
    return Ledger().account(user.session().source()->identity).holderLooked;
}

} // namespace

class TestGuidedPages : public QObject {
    Q_OBJECT

private slots:
    void eachCheckIsMendedByItsButton() {
        WindowDriver user;
        user.open(user.scratch.write("stays.csv", stays()));
        const Request& request = user.session().request();
        user.click(user.find("worst")->findChildren<QPushButton*>().last());
        QVERIFY(user.find("checks")->isVisible());
        QCOMPARE(columnsToCheck(user).first(), "patient_id");
        mend(user, "patient_id", Mend::SetPerson);
        QCOMPARE(request.unit.personColumn, "patient_id");
        mend(user, "stay_id", Mend::DeclareTypes);
        QVERIFY(request.schema == (Schema{{{"stay_id", ColumnType::Identifier}}}));
        mend(user, "code", Mend::Group);
        QVERIFY(user.find("valuesColumn")->isVisible());
        QCOMPARE(user.find<QComboBox>("valuesColumn")->currentText(), "code");
        mend(user, "code", Mend::Drop);
        for (const char* column : {"patient_id", "stay_id", "code"})
            QVERIFY2(!columnsToCheck(user).contains(column), column);
        user.window.findChild<QAction*>("undo")->trigger();
        user.settle();
        QVERIFY(columnsToCheck(user).contains("code"));
    }

    void declaringFromTheDataNeedsTheHoldersStatement() {
        WindowDriver user;
        QByteArray text = "town,sex\n";
        for (int row = 0; row < 1200; ++row)
            text += "town " + QByteArray::number(row % 40) + (row % 3 == 0 ? ",f\n" : ",m\n");
        user.open(user.scratch.write("towns.csv", text));
        user.answer(false, [&] { mend(user, "town", Mend::TakeFromData); });
        QCOMPARE(user.session().request().schema, Schema());
        user.answer(true, [&] { mend(user, "town", Mend::TakeFromData); });
        QVERIFY(user.session().request().schema.specOf("town").takenFromData);
        QVERIFY(!columnsToCheck(user).contains("town"));
    }

    void theChecksCoverEveryLinkedTable() {
        LinkedDriver user;
        QByteArray notes = "patient,note\n";
        const QList<QByteArray> patients = user.scratch.read("hospital/patients.csv").split('\n');
        for (int row = 0; row < 3000; ++row)
            notes += patients.value(1 + row / 5).split(',').first() +
                     ",The patient was seen and said " + QByteArray::number(row % 1000) +
                     " things about it.\n";
        user.scratch.write("hospital/notes.csv", notes);
        user.open(user.folder);
        QVERIFY(user.links().names().contains("notes"));
        QVERIFY(user.find<ChecklistView>()->checks().at(0).mends.front() == Mend::ConfirmPerson);
        user.go("generate");
        QVERIFY(!hasLooked(user));
        user.go("data");
        user.confirmWithCap();
        QCOMPARE(user.find<QComboBox>("table")->currentText(), "patients");
        mend(user, "note", Mend::Drop);
        QVERIFY(user.links().table("notes").schema.specOf("note").type == ColumnType::Drop);
        QVERIFY(!columnsToCheck(user).contains("note"));
        user.go("generate");
        QVERIFY(columnOnShow(user, "visits.diagnosis").gap.has_value());
    }

    void thePictureFollowsTheSliderAndTheReportSaysSo() {
        WindowDriver user;
        openStays(user);
        QVERIFY(!hasLooked(user));
        user.go("generate");
        QVERIFY(hasLooked(user));
        QVERIFY(user.find("preview")->findChild<QWidget*>("holderOnly")->isVisible());
        const auto before = columnOnShow(user, "age").gap;
        // It is redrawn before any job can run.
        user.find<QSlider>()->setValue(25);
        QVERIFY(columnOnShow(user, "age").gap < before);
        QCOMPARE(user.session().account().spent.epsilon, 0);

        const auto* tiles = user.find<QListView>("tiles");
        user.click(tiles->viewport(), tiles->visualRect(tiles->model()->index(0, 0)).center());
        QCOMPARE(user.find<PlotView>("enlarged")->chart().title, "code");
        VERIFY_CONTAINS(
            refusalOf([&] { user.find<PlotView>("enlarged")->save(user.scratch.path("a.png")); }),
            "cannot be saved");

        user.answer(true, [&] { user.click("run"); });
        QCOMPARE(columnOnShow(user, "ward").chart.categories.count("isolation"), 1);
        exportRun(user.session().currentRun()->run, {.dataFile = user.scratch.path("out.csv"),
                                                     .modelFile = user.scratch.path("out.usmodel"),
                                                     .reportFile = user.scratch.path("out.html")});
        VERIFY_CONTAINS(user.scratch.read("out.html"), "holder had looked");
        for (const char* file : {"out.csv", "out.usmodel", "out.html"})
            QVERIFY2(!user.scratch.read(file).contains("isolation"), file);
    }

    void fiftyColumnsFollowTheSliderAtOnce() {
        WindowDriver user;
        QByteArray text;
        Random random(1);
        for (int row = 0; row <= 2000; ++row) {
            for (int column = 0; column < 50; ++column)
                text += (row == 0 ? "days_since_the_last_stay_" + QByteArray::number(column)
                                  : QByteArray::number(static_cast<int>(random.below(40)))) +
                        (column < 49 ? ',' : '\n');
        }
        user.open(user.scratch.write("wide.csv", text));
        user.go("generate");
        QCOMPARE(user.find<ContrastView>()->columns().size(), 50U);
        std::vector<qint64> times;
        for (int stop = 0; stop <= 40; stop += 2) {
            QElapsedTimer clock;
            clock.start();
            user.find<QSlider>()->setValue(stop);
            user.find<QListView>("tiles")->viewport()->repaint();
            times.push_back(clock.elapsed());
        }
        // The median, which a busy machine hardly moves.
        std::ranges::sort(times);
        qInfo("From the slider to the painted tiles took %lld ms", times[times.size() / 2]);
        QVERIFY(times[times.size() / 2] < 100);
    }

    void aHolderWhoAsksFirstCanKeepFromLooking() {
        WindowDriver user;
        user.window.findChild<QAction*>("askBeforeLooking")->trigger();
        openStays(user);
        user.go("generate");
        QVERIFY(user.find<ContrastView>()->columns().empty());
        user.answer(true, [&] { user.click("run"); });
        QCOMPARE(user.pageId(), "explore");
        QVERIFY(user.find<ContrastView>()->columns().empty());
        QVERIFY(!hasLooked(user));
        user.click("look");
        QVERIFY(hasLooked(user));
        QCOMPARE(columnOnShow(user, "age").chart.series.size(), 2U);
    }

    void nothingRealIsShownIfTheLookCannotBeRecorded() {
        WindowDriver user;
        QFile ledger(Ledger().file());
        QVERIFY(ledger.open(QIODevice::WriteOnly) && ledger.write(QByteArray(5000, 'x')) > 0);
        ledger.close();
        openStays(user);
        user.go("generate");
        QVERIFY(user.find<ContrastView>()->columns().empty());
    }

    void theTestShareFollowsEpsilonUntilItIsChosen() {
        WindowDriver user;
        openStays(user);
        const Request& request = user.session().request();
        user.go("generate");
        QCOMPARE(request.testShare, 0.1);
        user.type("epsilon", "0.2");
        QCOMPARE(request.testShare, 0);
        user.type("epsilon", "2");
        QCOMPARE(request.testShare, 0.1);
        user.find<QSpinBox>("testPercent")->setValue(25);
        user.type("epsilon", "0.2");
        QCOMPARE(request.testShare, 0.25);
        user.click(user.find("testShare"), {8, 8});
        user.type("epsilon", "2");
        QCOMPARE(request.testShare, 0);

        // The share is published, so the number of records plays no part.
        user.open(user.scratch.write("few.csv", "ward,age\neast,30\nwest,41\n"));
        user.go("generate");
        QCOMPARE(request.testShare, 0.1);
        user.open("practice:clinic");
        user.go("generate");
        QCOMPARE(request.testShare, 0);
    }

    void runsAreNumberedAndAModelAloneShowsNothingReal() {
        WindowDriver user;
        openStays(user);
        for (int run = 0; run < 2; ++run) {
            user.go("generate");
            user.answer(true, [&] { user.click("run"); });
        }
        QVERIFY(user.find<QListWidget>("runs")->item(0)->text().contains(
            QRegularExpression(R"(^Run 2 .*\d\d:\d\d)")));
        VERIFY_CONTAINS(user.find<QLabel>("heading")->text(), "Run 2: ");
        user.open(user.session().currentRun()->run.keptFile);
        QCOMPARE(columnOnShow(user, "ward").chart.series.size(), 1U);
        QVERIFY(!columnOnShow(user, "ward").chart.categories.contains("isolation"));
    }

    void theFourClustersAreFour() {
        WindowDriver user;
        user.open("practice:clusters");
        user.go("generate");
        user.click("run");
        QVERIFY(user.find("clusters")->isVisible());
        QCOMPARE(user.find<QComboBox>("cluster")->count(), 1 + 4);
    }

    void imagesHaveMeansAndEnlargeAndAClassStandsAlone() {
        WindowDriver user;
        user.open("practice:digits");
        user.go("generate");
        user.click("run");
        auto* plot = user.find<PlotView>("clusters");
        const auto* samples = static_cast<RecordsView*>(user.find("clusterSamples"));
        const int all = samples->recordCount();
        QVERIFY(!user.find<QComboBox>("cluster")->itemIcon(1).isNull());
        user.click(plot, plot->positionInLegend(7));
        QCOMPARE(user.find<QComboBox>("cluster")->currentText(), "Samples of 7");
        // A tenth of 3,000 draws, within five standard deviations.
        VERIFY_NEAR(samples->recordCount(), all / 10.0, 85);

        user.showTabNamed("Gallery");
        user.pick("grouping", 1);
        auto* gallery = user.find<QTableView>("gallery");
        const QAbstractItemModel& images = *gallery->model();
        QCOMPARE(images.rowCount(), user.find<QComboBox>("cluster")->count() - 1);
        gallery->setCurrentIndex(images.index(0, 0));
        QTest::keyClick(gallery, Qt::Key_Return);
        auto* zoom = gallery->findChild<ImageZoom*>();
        QVERIFY(zoom != nullptr && zoom->isVisible());
        VERIFY_CONTAINS(zoom->findChild<QLabel*>()->text(), "the mean image");
        QTest::keyClick(zoom, Qt::Key_Right);
        QCOMPARE(zoom->image(), images.index(0, 1).data(ImageZoom::ImageRole).value<QImage>());
        QCOMPARE(zoom->image().size(), QSize(28, 28));
    }
};

QTEST_MAIN(TestGuidedPages)
#include "tst_guided_pages.moc"
