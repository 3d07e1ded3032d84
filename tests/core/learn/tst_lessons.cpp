#include "core/base/resources.h"
#include "core/io/files.h"
#include "core/learn/answer_key.h"
#include "tests/support/support.h"

#include <QTest>

#include <cmath>

using namespace understudy;
using namespace understudy::testing;

namespace {

/// One figure of an experiment, as a mean over the first seeds.
double figure(const QString& experiment, const OptionValues& settings, const QString& name,
              int seeds = 1) {
    double sum = 0;
    for (int seed = 1; seed <= seeds; ++seed)
        sum +=
            runLesson({.experiment = experiment, .settings = settings, .seed = std::uint64_t(seed)})
                .figures.at(name);
    return sum / seeds;
}

} // namespace

class TestLessons : public QObject {
    Q_OBJECT

private slots:
    void everyLessonRunsAtTheEndsOfItsSliders() {
        const Scratch scratch;
        const Syllabus syllabus = loadSyllabus();
        QCOMPARE(syllabus.problems, QStringList());
        QCOMPARE(syllabus.lessons.size(), std::size_t(14));
        for (Lesson lesson : syllabus.lessons) {
            const std::vector<OptionSpec> parameters = findExperiment(lesson.experiment).parameters;
            QVERIFY(runLesson(lesson).figures == runLesson(lesson).figures);
            for (unsigned corner = 0; corner < 1U << parameters.size(); ++corner) {
                for (std::size_t i = 0; i < parameters.size(); ++i)
                    lesson.settings[parameters[i].name] = QString::number(
                        (corner >> i & 1) != 0 ? parameters[i].max : parameters[i].min);
                const Observation observation = runLesson(lesson);
                QVERIFY2(!observation.charts.empty() && !observation.finding.isEmpty(),
                         qPrintable(lesson.name));
                for (const auto& [name, value] : observation.figures)
                    QVERIFY2(std::isfinite(value), qPrintable(lesson.name + ' ' + name));
            }
        }
    }

    // Each lesson's plot must show what its words say.

    void theAttackerGainsWithEpsilon() {
        // Φ(1 / 2σ), within 3 standard errors of 12,000 guesses.
        const double noise = figure("attacker", {{"epsilon", "3"}}, "noise");
        VERIFY_NEAR(figure("attacker", {{"epsilon", "3"}}, "attacker_right"),
                    0.5 * std::erfc(-0.5 / noise / std::sqrt(2.0)), 0.014);
        VERIFY_NEAR(figure("attacker", {{"epsilon", "0.01"}}, "attacker_right"), 0.5, 0.014);
    }

    void clustersReturnWithMoreRecords() {
        QVERIFY(figure("clusters", {{"epsilon", "0.1"}, {"records", "200"}}, "strays", 3) > 0.3);
        QVERIFY(figure("clusters", {{"epsilon", "0.1"}, {"records", "20000"}}, "strays", 3) < 0.05);
    }

    void theFigureFollowsTheCollapseOfTheClusters() {
        const auto at = [](const char* epsilon, const char* name) {
            return figure("clusters", {{"epsilon", epsilon}}, name, 3);
        };
        // Two samples of 1,500 points differ by about 0.1 by chance.
        QVERIFY(at("1", "misplaced") < 0.2);
        QVERIFY(at("0.1", "misplaced") > 0.3);
        QVERIFY(at("0.02", "misplaced") > 0.6);
        QCOMPARE(at("1", "clusters_found"), 4);
        QVERIFY(at("0.05", "clusters_found") < 1.5);
    }

    void linkingWorksWithoutNamesButNotOnSyntheticRows() {
        // A share of 2,000 residents has a standard error of 0.011 at most.
        const auto right = [](const char* facts, const char* release) {
            return figure("linkage", {{"facts", facts}, {"release", release}}, "attacker_right");
        };
        VERIFY_NEAR(right("3", "0"), 0.8, 0.035);
        QVERIFY(right("5", "0") > 0.99);
        for (const char* facts : {"3", "4", "5"})
            VERIFY_NEAR(right(facts, "1"), 0.5, 0.035);
        const Observation game = runLesson({.experiment = "linkage", .settings = {{"facts", "5"}}});
        const auto told = std::ranges::count_if(game.guesses, [](const Guess& guess) {
            return guess.prompt.contains(guess.truth ? "match: 1, of which ill: 1"
                                                     : "match: 1, of which ill: 0");
        });
        QVERIFY(told >= 95 && game.guesses.size() == 100);
    }

    void onlyAnEpsilonAboutPeopleCoversManyRows() {
        VERIFY_NEAR(figure("people", {{"visits", "20"}}, "person_epsilon"), 36.5, 0.5);
        QVERIFY(figure("people", {{"visits", "20"}}, "attacker_right") > 0.99);
        const OptionValues person{{"visits", "20"}, {"unit", "1"}};
        VERIFY_NEAR(figure("people", person, "person_epsilon"), 1, 0.001);
        VERIFY_CONTAINS(runLesson({.experiment = "people", .settings = person}).answer, "ε is 1,");
        VERIFY_NEAR(figure("people", person, "noise") / figure("people", {}, "noise"), 20, 0.001);
    }

    void syntheticRowsGiveFalseDiscoveries() {
        // Three standard errors of a rate of 5% over 3,000 trials are 0.012.
        VERIFY_NEAR(figure("discoveries", {}, "real", 3), 0.05, 0.012);
        VERIFY_NEAR(figure("discoveries", {}, "allowing_for_noise", 3), 0.05, 0.012);
        QVERIFY(figure("discoveries", {}, "synthetic", 3) > 0.15);
        VERIFY_NEAR(figure("discoveries", {{"epsilon", "1"}}, "synthetic", 3), 0.055, 0.012);
        QVERIFY(figure("discoveries", {{"epsilon", "10"}, {"rows", "10000"}}, "synthetic", 3) >
                0.5);
    }

    void theKeysFiguresAreTheEngines() {
        const auto advancedWins = [](const char* runs, const char* epsilon) {
            const OptionValues settings{{"runs", runs}, {"epsilon", epsilon}};
            return figure("composition", settings, "advanced") <
                   figure("composition", settings, "basic");
        };
        QVERIFY(!advancedWins("25", "0.1") && advancedWins("26", "0.1"));
        QVERIFY(!advancedWins("75", "1") && advancedWins("85", "1"));
        VERIFY_NEAR(figure("attacker", {{"epsilon", "10"}}, "attacker_right"), 0.84, 0.014);
        QCOMPARE(figure("clusters", {{"epsilon", "0.1"}, {"records", "10000"}}, "clusters_found"),
                 4);
        VERIFY_NEAR(figure("clipping", {}, "best_clip"), 170, 10);
        VERIFY_NEAR(figure("tuning", {{"epsilon", "1"}}, "composed"), 6.2, 0.05);
        VERIFY_NEAR(figure("tuning", {{"epsilon", "4"}}, "selected"), 7.4, 0.05);
        QCOMPARE(figure("evolution", {{"epsilon", "0.1"}}, "best_rounds"), 1);
        QVERIFY(figure("evolution", {{"epsilon", "10"}, {"rounds", "64"}}, "error") <
                0.5 * figure("evolution", {{"rounds", "64"}}, "error"));
        VERIFY_NEAR(figure("sites", {}, "cape"), 1.39, 0.005);
        VERIFY_NEAR(figure("rounds", {{"rounds", "3000"}, {"noise", "5.2"}}, "all_rounds"), 1,
                    0.02);
        QVERIFY(figure("bowl", {{"step", "1"}}, "banded") >
                figure("bowl", {{"step", "1"}}, "independent"));
        QVERIFY(figure("small-groups", {{"epsilon", "10"}}, "error_of_30", 4) < 4);
    }

    void theKeyHasEveryAnswerAsText() {
        const Scratch scratch;
        std::vector<Lesson> lessons = loadSyllabus().lessons;
        lessons.push_back(loadLesson(fixture("formats/2/village.uslesson")));
        const QString key = answerKeyHtml(lessons);
        for (const Lesson& lesson : lessons) {
            QVERIFY2(!lesson.answer.isEmpty(), qPrintable(lesson.name));
            VERIFY_CONTAINS(key, lesson.answer.toHtmlEscaped());
        }
        QVERIFY(!key.contains("<i>"));
        VERIFY_CONTAINS(key, "The file is: without names");
    }

    void aLessonWithoutAnAnswerIsSavedForEarlierReleases() {
        const Scratch scratch;
        Lesson lesson = loadLesson(fixture("formats/2/village.uslesson"));
        saveLesson(lesson, scratch.path("village.uslesson"));
        QVERIFY(loadLesson(scratch.path("village.uslesson")) == lesson);
        lesson.answer.clear();
        saveLesson(lesson, scratch.path("class.uslesson"));
        VERIFY_CONTAINS(scratch.read("class.uslesson"), "understudy-lesson/1");
        QVERIFY(!scratch.read("class.uslesson").contains("answer"));
    }

    void costsMatchTheKnownFigures() {
        VERIFY_NEAR(figure("tuning", {}, "composed"), 69.4, 0.1);
        VERIFY_NEAR(figure("rounds", {{"rounds", "3000"}}, "all_rounds"), 23.7, 0.3);
        VERIFY_NEAR(figure("rounds", {}, "one_round"), 1, 0.02);
        const OptionValues many{{"runs", "100"}};
        QVERIFY(figure("composition", many, "pld") < figure("composition", many, "renyi"));
        QVERIFY(figure("composition", many, "advanced") < figure("composition", many, "basic"));
    }

    void theBestClipRisesWithEpsilon() {
        QVERIFY(figure("clipping", {{"epsilon", "10"}}, "best_clip") >
                2 * figure("clipping", {{"epsilon", "0.05"}}, "best_clip"));
    }

    void onlyBoundsFromTheDataShowTheOutlier() {
        QCOMPARE(figure("bounds", {{"salary", "924"}}, "read_with"), 924.0);
        const double found = figure("bounds", {{"salary", "924"}}, "private_with", 5);
        QVERIFY(found > 80 && found < 300);
    }

    void evolutionIsBestAtSomeRounds() {
        const auto error = [](const char* rounds) {
            return figure("evolution", {{"rounds", rounds}}, "error", 3);
        };
        const double middle = error("4");
        QVERIFY(middle < 0.8 * error("0"));
        QVERIFY(middle < 0.8 * error("64"));
    }

    void collusionTakesAwayTheMasksLead() {
        QVERIFY(figure("sites", {}, "masked") < figure("sites", {}, "cape"));
        QVERIFY(figure("sites", {}, "cape") < figure("sites", {}, "independent"));
        QCOMPARE(figure("sites", {{"colluding", "9"}}, "masked"),
                 figure("sites", {}, "independent"));
    }

    void bandsLowerTheLoss() {
        QVERIFY(figure("bowl", {}, "curvature") < 0.6 * figure("bowl", {}, "independent"));
        VERIFY_NEAR(figure("bowl", {{"bands", "1"}}, "banded"), figure("bowl", {}, "independent"),
                    1e-9);
    }

    void smallGroupsAreFurthestOff() {
        QVERIFY(figure("small-groups", {}, "small_error", 3) >
                5 * figure("small-groups", {}, "large_error", 3));
    }

    void aStoredLessonOpensWholeAndTakesABuiltInOnesPlace() {
        const Scratch scratch;
        Lesson lesson = loadLesson(fixture("formats/1/village.uslesson"));
        QVERIFY((lesson == Lesson{"village",
                                  "A village and a city",
                                  {"A first paragraph.", "A <b>second</b> one."},
                                  "How many people does it take?",
                                  "clusters",
                                  {{"epsilon", "0.25"}, {"records", "200"}},
                                  {"records"},
                                  7}));
        lesson.name = "02-clusters";
        saveLesson(lesson, ownLessonFile(lesson.name));
        writeFile(ownLessonFile("broken"), "{\n\"title\"");
        const Syllabus syllabus = loadSyllabus();
        QCOMPARE(syllabus.lessons.size(), std::size_t(14));
        QVERIFY(syllabus.lessons[1] == lesson);
        VERIFY_CONTAINS(syllabus.problems.value(0), "broken.uslesson");
    }

    void aFaultyLessonIsRefusedByName() {
        const Scratch scratch;
        const auto refusal = [&](const char* from, const char* to) {
            QByteArray text = readFile(fixture("formats/1/village.uslesson"), "lesson");
            return refusalOf(
                [&] { loadLesson(scratch.write("a.uslesson", text.replace(from, to))); });
        };
        VERIFY_CONTAINS(refusal("lesson/1", "lesson/3"), "newer version");
        VERIFY_CONTAINS(refusal("\"clusters\"", "\"cluster\""), "small-groups");
        VERIFY_CONTAINS(refusal("200", "2000000"), "from 100 to 20000");
        VERIFY_CONTAINS(refusal("[\"records\"]", "[\"rows\"]"), "sliders");
        VERIFY_CONTAINS(refusal("\"question\"", "\"questoin\""), "questoin");
        VERIFY_CONTAINS(refusal(": 7", ": -1"), "seed");
    }

    void oneCatalogueTranslatesEngineAndWindow() {
        QLocale::setDefault(QLocale(QLocale::German));
        installTranslation(fixture("translations"));
        QCOMPARE(findExperiment("composition").parameters[1].title, QString("ε je Lauf"));
        QCOMPARE(tr("Learn"), QString("Lernen"));
        QCOMPARE(tr("Export"), QString("Export"));
    }
};

QTEST_GUILESS_MAIN(TestLessons)
#include "tst_lessons.moc"
