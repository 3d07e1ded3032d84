// Learn, presentation mode, help, storyboards and private training, worked as a user would.

#include "app/gui/generate/train_dialog.h"
#include "app/gui/learn/learn_page.h"
#include "app/gui/shell/help.h"
#include "core/learn/lesson.h"
#include "tests/app/gui/window_driver.h"
#include "widgets/plot_view.h"

#include <QAction>
#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QMenu>
#include <QPushButton>
#include <QSlider>
#include <QTextBrowser>

using namespace understudy;
using namespace understudy::testing;

class TestClassroom : public QObject {
    Q_OBJECT

private slots:
    void aSliderEndsOnItsLastValue() {
        WindowDriver driver;
        driver.go("learn");
        driver.find<QComboBox>("lessons")->setCurrentIndex(8);
        auto* rounds = driver.find<QSlider>("rounds");
        for (int step = 0; step < 3; ++step)
            QTest::keyClick(rounds, Qt::Key_Right);
        driver.settle();
        VERIFY_CONTAINS(driver.find<QLabel>("finding")->text(), "After 3000 rounds");
    }

    void theAttackersGuessesAreScored() {
        WindowDriver driver;
        driver.go("learn");
        const Observation observation = runLesson(loadSyllabus().lessons.front());
        driver.click(observation.guesses[0].truth ? "yes" : "no");
        driver.click(observation.guesses[1].truth ? "no" : "yes");
        QCOMPARE(driver.find<QLabel>("score")->text(), QString("Wrong: 1 of 2 right so far."));
        QCOMPARE(driver.find<QLabel>("prompt")->text(), observation.guesses[2].prompt);
    }

    void aClassFileShowsTheTeachersPlot() {
        WindowDriver driver;
        const QString path = fixture("formats/1/village.uslesson");
        driver.open(path);
        QCOMPARE(driver.pageId(), QString("learn"));
        QCOMPARE(driver.find<QLabel>("finding")->text(), runLesson(loadLesson(path)).finding);
        QCOMPARE(driver.find<QLabel>("lessonText")->textFormat(), Qt::PlainText);
        QCOMPARE(driver.window.currentPage()->findChildren<QSlider*>().size(), 1);
    }

    void aTeacherEditsALesson() {
        WindowDriver driver;
        driver.go("learn");
        QTimer::singleShot(0, [] {
            auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget());
            dialog->findChild<QLineEdit*>("title")->setText("Spot the patient");
            dialog->accept();
        });
        for (QAction* action : driver.find<QMenu>("teachers")->actions()) {
            if (action->text().startsWith("&Edit"))
                action->trigger();
        }
        QCOMPARE(driver.find<QLabel>("lessonTitle")->text(), QString("Spot the patient"));
        QCOMPARE(loadSyllabus().lessons.front().title, QString("Spot the patient"));
    }

    void presentingEnlargesAndRestoresText() {
        WindowDriver driver;
        driver.go("learn");
        const auto size = [&] { return driver.find("lessonTitle")->font().pointSizeF(); };
        const double usual = size();
        auto* present = driver.window.findChild<QAction*>("present");
        present->trigger();
        QVERIFY(size() > 1.3 * usual);
        present->trigger();
        VERIFY_NEAR(size(), usual, 0.01);
    }

    void anAnswerWaitsUntilItIsAskedFor() {
        WindowDriver driver;
        driver.go("learn");
        driver.pick("lessons", 3);
        const auto shown = [&] {
            QString text;
            for (const QLabel* label : driver.window.currentPage()->findChildren<QLabel*>())
                text += label->isVisible() ? label->text() : QString();
            for (const PlotView* plot : driver.window.currentPage()->findChildren<PlotView*>())
                text += plot->isVisible() ? plot->chart().title : QString();
            return text;
        };
        const QStringList giveaways{"best bound is near", "least near", "The error at each bound"};
        for (const QString& giveaway : giveaways)
            QVERIFY2(!shown().contains(giveaway), qPrintable(giveaway));
        driver.click("reveal");
        for (const QString& giveaway : giveaways)
            VERIFY_CONTAINS(shown(), giveaway);
        driver.click("nextLesson");
        QVERIFY(!driver.find("answer")->isVisible());
        driver.click("previousLesson");
        QVERIFY(!shown().contains(giveaways.last()));

        driver.window.findChild<LearnPage*>()->saveKey(driver.scratch.path("key.pdf"));
        QVERIFY(driver.scratch.read("key.pdf").startsWith("%PDF"));
        driver.open(fixture("formats/1/village.uslesson"));
        QVERIFY(!driver.find("reveal")->isVisible());
    }

    void aPresentationTurnsByKeysAndShowsNothingPrivate() {
        WindowDriver driver;
        driver.open(driver.scratch.write("hiv-clinic.csv",
                                         "ward,age\n" + QByteArray("east,30\n").repeated(50)));
        const auto namesTheFile = [&] {
            return driver.window.windowTitle().contains("hiv") ||
                   std::ranges::any_of(
                       driver.window.findChildren<QLabel*>(), [](const QLabel* label) {
                           return label->isVisible() && label->text().contains("hiv");
                       });
        };
        const auto press = [&](Qt::Key key) {
            driver.window.activateWindow();
            QVERIFY(QTest::qWaitForWindowActive(&driver.window));
            QTest::keyClick(driver.window.windowHandle(), key);
            driver.settle();
        };
        QVERIFY(namesTheFile());
        press(Qt::Key_F5);
        for (const Page* page : driver.window.findChildren<Page*>()) {
            driver.go(page->objectName());
            QVERIFY2(!namesTheFile(), qPrintable(page->title()));
            QCOMPARE(page->isVisible(), page->objectName() == "learn");
        }
        driver.go("learn");
        driver.find<QSlider>("epsilon")->setFocus();
        for (const Qt::Key key : {Qt::Key_PageDown, Qt::Key_PageDown, Qt::Key_PageUp})
            press(key);
        QCOMPARE(driver.find<QComboBox>("lessons")->currentIndex(), 1);
        press(Qt::Key_Escape);
        QVERIFY(!driver.window.isFullScreen());
        QVERIFY(namesTheFile());
    }

    void helpHasASectionForEveryPage() {
        WindowDriver driver;
        for (const Page* page : driver.window.findChildren<Page*>()) {
            driver.go(page->objectName());
            driver.window.findChild<QMenu*>("helpMenu")->actions().at(1)->trigger();
            const auto* text = driver.window.findChild<ManualDialog*>()->findChild<QTextBrowser*>();
            VERIFY_CONTAINS(text->toHtml(), "name=\"" + text->source().fragment() + '"');
        }
    }

    void everyControlHasAnAccessibleName() {
        WindowDriver driver;
        driver.open("practice:clinic");
        QStringList unnamed;
        for (const Page* page : driver.window.findChildren<Page*>()) {
            driver.go(page->objectName());
            QSet<const QWidget*> labelled;
            for (const QLabel* label : page->findChildren<QLabel*>())
                labelled << label->buddy();
            for (const QWidget* widget : page->findChildren<QWidget*>()) {
                const auto* button = qobject_cast<const QAbstractButton*>(widget);
                const bool isPart =
                    widget->focusProxy() != nullptr || widget->inherits("QTabBar") ||
                    widget->inherits("QScrollArea") || widget->inherits("QTabWidget");
                if (widget->isVisible() && (widget->focusPolicy() & Qt::TabFocus) != 0 && !isPart &&
                    widget->accessibleName().isEmpty() && !labelled.contains(widget) &&
                    (button == nullptr || button->text().isEmpty()))
                    unnamed << page->objectName() + '/' + widget->metaObject()->className() + '/' +
                                   widget->objectName();
            }
        }
        QCOMPARE(unnamed.join(' '), QString());
    }

    void comparingRoundsWithPrivateDataIsRecorded() {
        WindowDriver driver;
        QByteArray text = "x,y\n";
        Random random(1);
        for (int row = 0; row < 3000; ++row)
            text += QByteArray::number(random.uniform(1, 2), 'f', 3) + ',' +
                    QByteArray::number(random.uniform(5, 9), 'f', 3) + '\n';
        driver.open(driver.scratch.write("points.csv", text));
        const Request request{
            .budget = Budget(5), .method = "evolution", .options = {{"rounds", "4"}}};
        driver.session().addRun({synthesize(*driver.session().source(), request, Ledger()),
                                 driver.session().state().location});
        driver.go("explore");
        auto* scrubber = driver.find<QSlider>("scrubber");
        const QString last = driver.find<QLabel>("caption")->text();
        QTest::keyClick(scrubber, Qt::Key_Home);
        QVERIFY(driver.find<QLabel>("caption")->text() != last);
        QVERIFY(!driver.session().account().holderLooked);

        driver.click(driver.find("compare"), {8, 8});
        QVERIFY(driver.session().account().holderLooked);
        QStringList titles;
        for (const PlotView* plot : scrubber->parentWidget()->findChildren<PlotView*>())
            titles << plot->chart().yTitle;
        VERIFY_CONTAINS(titles.join(','), "Wasserstein");
    }

    void privateTrainingStandsBesideSyntheticData() {
        WindowDriver driver;
        driver.open("practice:clinic");
        Request request = driver.session().request();
        request.method = "mst";
        driver.session().addRun({synthesize(*driver.session().source(), request, Ledger()),
                                 driver.session().state().location});
        driver.go("evaluate");
        driver.click("offerTraining");
        driver.click("train");
        const Chart scores = driver.find<PlotView>("scores")->chart();
        QCOMPARE(scores.series.size(), std::size_t(3));
        QVERIFY(scores.series.at(0).y.at(0) > 0.7);

        const QString model = driver.scratch.path("readmission.usmodel");
        driver.find<TrainDialog>()->saveTo(model);
        driver.settle();
        driver.find<TrainDialog>()->close();
        driver.open(model, true);
        auto* dialog = qobject_cast<TrainDialog*>(QApplication::activeModalWidget());
        QVERIFY(dialog != nullptr);
        dialog->applyTo("practice:clinic", driver.scratch.path("predictions.csv"));
        driver.settle();
        QCOMPARE(std::size_t(driver.scratch.read("predictions.csv").count('\n')),
                 driver.session().source()->data->size + 1);
    }
};

QTEST_MAIN(TestClassroom)
#include "tst_classroom.moc"
