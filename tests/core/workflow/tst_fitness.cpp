// The verdict calls a second real sample fit, and each kind of damage by its name.

#include "core/evaluate/fitness.h"
#include "core/workflow/evaluation.h"
#include "core/workflow/experiments/evaluation_document.h"
#include "core/workflow/linked/linked_evaluation.h"
#include "core/workflow/sources/practice_linked.h"
#include "tests/support/cohort.h"
#include "tests/support/linked.h"
#include "tests/support/support.h"
#include "tests/support/tables.h"

#include <QTest>

#include <numeric>

using namespace understudy;
using namespace understudy::testing;
using Status = JudgedUse::Status;
using Grade = Fitness::Grade;

namespace {

Evaluation scoresOf(const Dataset& real, const Dataset& synthetic, const Dataset& test,
                    const Request& request) {
    return Evaluator(practiceSource(real, "real"), request, std::make_shared<const Dataset>(test))
        .evaluate(synthetic, Ledger(), {.attacks = 1000})
        .showToHolder();
}

Fitness verdictOnCohort(const Dataset& synthetic, const Dataset& test = cohort(3000, 2)) {
    return judgeFitness(scoresOf(cohort(3000, 1), synthetic, test, {.label = "died"}));
}

JudgedUse useOf(const Fitness& fitness, const QString& name) {
    const auto use = std::ranges::find(fitness.uses, name, &JudgedUse::name);
    expect(use != fitness.uses.end(), qPrintable("a use named " + name));
    return *use;
}

TextColumn& columnIn(Dataset& data, const QString& name) {
    return data.columns[data.outline().column(name)];
}

Dataset shuffled(Dataset data, const QStringList& names) {
    Random random(1);
    for (const QString& name : names)
        shuffleCells(columnIn(data, name), random);
    return data;
}

Dataset filledWith(Dataset data, const QString& name, const std::string& cell) {
    columnIn(data, name) = TextColumn::fromCells(name, std::vector(data.size, cell));
    return data;
}

Fitness verdictOnHospital(const std::function<void(std::vector<Dataset>&)>& damage) {
    const Links links =
        practiceSetOf(openSource("practice:hospital")).value_or(PracticeSet()).links;
    const auto sample = [](unsigned variant) { return makePracticeTables(1500, variant); };
    std::vector<Dataset> made = sample(1);
    damage(made);
    const auto scores =
        evaluateLinked(linkedSource(links, sample(0)), {.links = links}, linkedSource(links, made),
                       linkedSource(links, sample(2)), Ledger(), {.attacks = 1000});
    std::vector<ScoredTable> tables;
    for (const TableEvaluation& table : scores.showToHolder())
        tables.push_back(
            {table.name, std::make_shared<const HolderOnly<Evaluation>>(table.evaluation)});
    return judgeFitness(tables);
}

} // namespace

class FitnessTest : public QObject {
    Q_OBJECT

    Scratch m_scratch;

private slots:
    void anotherRealSampleIsFit() {
        const Fitness fitness = verdictOnCohort(cohort(3000, 3));
        QVERIFY2(fitness.grade == Grade::Fit, qPrintable(fitness.text));
        VERIFY_CONTAINS(fitness.text, "predicting \"died\"");
        VERIFY_CONTAINS(fitness.text, "not fit for significance tests");
        VERIFY_CONTAINS(useOf(fitness, "prediction").reason, "0.500 for guessing");
        QVERIFY(fitness.changes.isEmpty());
    }

    void damageIsNeverCalledFit_data() {
        QTest::addColumn<QString>("damage");
        QTest::addColumn<QString>("use");
        QTest::addColumn<QString>("advice");
        QTest::newRow("an empty column") << "empty"
                                         << "counts"
                                         << "\"bmi\"";
        QTest::newRow("a column of other") << "other"
                                           << "counts"
                                           << "\"smoker\"";
        QTest::newRow("a label with one class") << "label"
                                                << "counts"
                                                << "\"died\"";
        QTest::newRow("no links") << "links"
                                  << "links"
                                  << "more links";
        QTest::newRow("a random label") << "random"
                                        << "prediction"
                                        << "as the label";
        QTest::newRow("the real records") << "copy"
                                          << "sharing"
                                          << "smaller ε";
    }
    void damageIsNeverCalledFit() {
        QFETCH(QString, damage);
        QFETCH(QString, use);
        QFETCH(QString, advice);
        const Dataset sound = cohort(3000, 3);
        const std::map<QString, Dataset> damaged{
            {"empty", filledWith(sound, "bmi", "")},
            {"other", filledWith(sound, "smoker", "(other)")},
            {"label", filledWith(sound, "died", "0")},
            {"links", shuffled(sound, sound.outline().columns)},
            {"random", shuffled(sound, {"died"})},
            {"copy", cohort(3000, 1)}};
        const Fitness fitness = verdictOnCohort(damaged.at(damage));
        QVERIFY2(fitness.grade == Grade::Unfit && fitness.text.startsWith("Do not release"),
                 qPrintable(fitness.text));
        QVERIFY2(useOf(fitness, use).status == Status::NotFit,
                 qPrintable(useOf(fitness, use).reason));
        VERIFY_CONTAINS(fitness.changes.join(' '), advice);
    }

    void whatCannotBeCheckedIsNotCalledFit() {
        const Fitness uncontrolled = verdictOnCohort(cohort(3000, 1), {});
        QCOMPARE(uncontrolled.grade, Grade::Limited);
        VERIFY_CONTAINS(uncontrolled.text, "Whether it leaks is not known");
        VERIFY_CONTAINS(useOf(uncontrolled, "sharing").reason,
                        "100% of the synthetic records equal");
        QVERIFY(verdictOnCohort(cohort(40, 3)).grade != Grade::Fit);
        Dataset lacking = cohort(3000, 3);
        lacking.columns.pop_back();
        const Fitness partial = verdictOnCohort(lacking);
        QCOMPARE(partial.grade, Grade::Limited);
        VERIFY_CONTAINS(useOf(partial, "counts").reason, "Absent: \"weight\"");
    }

    void aStrayCategoryChangesNoLink() {
        const auto table = [](const QString& first) {
            return tableOfLines("ward,nights", 2000, [&](int row) {
                return QString("%1,%2")
                    .arg(row == 0      ? first
                         : row % 6 < 3 ? "east"
                                       : "west")
                    .arg(row % 6);
            });
        };
        const Fitness fitness = judgeFitness(scoresOf(table("attic"), table("east"), {}, {}));
        QCOMPARE(useOf(fitness, "links").status, Status::Fit);
    }

    void realNamesAreALeakThatNoAttackSees() {
        const auto table = [](int shift, const QString& domain) {
            return tableOfLines("email,age,ward", 600, [&](int row) {
                return QString("p%1@%2.org,%3,w%4")
                    .arg(row)
                    .arg(domain)
                    .arg((row * 7 + shift) % 60)
                    .arg(row % 3);
            });
        };
        const auto sharing = [&](const QString& domain) {
            return useOf(judgeFitness(scoresOf(table(0, "real"), table(1, domain), {}, {})),
                         "sharing");
        };
        QCOMPARE(sharing("real").status, Status::NotFit);
        QCOMPARE(sharing("made").status, Status::Unknown);
    }

    void aGroupThatLosesIsNamed() {
        const auto table = [](std::uint64_t seed, bool followsMajority) {
            Random random(seed);
            return tableOfLines("group,dose,ill", 4000, [&](int) {
                const bool isFew = random.uniform() < 0.06;
                const std::size_t dose = random.below(10);
                const bool ill = (dose > 4) != (isFew && !followsMajority);
                return QString("%1,%2,%3")
                    .arg(isFew ? "few" : "most")
                    .arg(dose)
                    .arg(ill != (random.uniform() < 0.1) ? "yes" : "no");
            });
        };
        const Evaluation scores =
            scoresOf(table(1, false), table(2, true), table(3, false), {.label = "ill"});
        const Fitness fitness = judgeFitness(scores);
        QVERIFY(fitness.grade != Grade::Fit);
        VERIFY_CONTAINS(useOf(fitness, "groups").reason, "group: few");
        const Subgroup& few = *std::ranges::find(scores.utility.subgroups, "few", &Subgroup::value);
        VERIFY_NEAR(few.guessing, 0.5, 0.12);
        QVERIFY(few.synthetic < 0.2 && few.real > 0.8);
    }

    void brokenHistoriesAreUnfit() {
        const Request request{.unit = {"who", Unit::openLimit}};
        const auto histories = [&](const Dataset& synthetic) {
            return useOf(
                judgeFitness(scoresOf(cohort(800, 1, 5), synthetic, cohort(800, 2, 5), request)),
                "histories");
        };
        QCOMPARE(histories(cohort(800, 3, 5)).status, Status::Fit);
        QCOMPARE(histories(shuffled(cohort(800, 3, 5), {"who"})).status, Status::NotFit);
    }

    void linkedTablesAreAsGoodAsTheWorst() {
        const Fitness sound = verdictOnHospital([](std::vector<Dataset>&) {});
        for (const char* name : {"counts", "links", "joins", "histories"})
            QVERIFY2(useOf(sound, name).status == Status::Fit, name);
        VERIFY_CONTAINS(sound.text, "No attack found a leak");
        const Fitness orphaned = verdictOnHospital([](std::vector<Dataset>& tables) {
            std::vector<std::size_t> half(tables[0].size / 2);
            std::iota(half.begin(), half.end(), 0);
            tables[0] = tables[0].select(half);
        });
        QCOMPARE(orphaned.grade, Grade::Unfit);
        QCOMPARE(useOf(orphaned, "joins").status, Status::NotFit);
        VERIFY_CONTAINS(useOf(orphaned, "joins").reason, "Table \"visits\"");
        const Fitness dealt = verdictOnHospital(
            [](std::vector<Dataset>& tables) { tables[1] = shuffled(tables[1], {"patient"}); });
        QVERIFY2(dealt.grade == Grade::Unfit, qPrintable(dealt.text));
    }

    void imagesAreJudgedByWhatTheyTeach() {
        const auto digits = [](unsigned variant) {
            return makePracticeData("digits", 600, variant);
        };
        const auto verdict = [&](const Dataset& synthetic) {
            return judgeFitness(scoresOf(digits(0), synthetic, digits(1), {}));
        };
        QCOMPARE(verdict(digits(2)).grade, Grade::Fit);
        QCOMPARE(verdict(shuffled(digits(2), {digits(2).labelColumn})).grade, Grade::Unfit);
    }

    void theLuckiestFormOfAnAttackDoesNotPassForALeak() {
        // Two draws of one model. In the first, a column that is nearly always guessed got lucky.
        const auto attack = [](double lucky) {
            return Attack{
                .trials = {{.risk = Estimate{0.02, 0.012}}, {.risk = Estimate{lucky, 0.06}}}};
        };
        const Estimate first = attack(0.198).risk().value_or(Estimate());
        const Estimate second = attack(0.05).risk().value_or(Estimate());
        QCOMPARE(first.value, 0.198);
        QCOMPARE(second.value, 0.02);
        QVERIFY(first.low() == 0 && attack(0.198).verdict() != Attack::Verdict::Leak);
        QVERIFY(attack(0.3).risk().value_or(Estimate()).low() > 0);
    }

    void theDocumentIsMarkedAndKeptOutOfReleases() {
        Dataset real = cohort(400);
        real.columns[0].name = "<script>";
        const QString html = evaluationHtml(
            "mine",
            {{{}, std::make_shared<const HolderOnly<Evaluation>>(scoresOf(real, real, {}, {}))}});
        VERIFY_CONTAINS(html, "Do not share");
        QVERIFY(html.contains("&lt;script&gt;") && !html.contains("<script"));
        m_scratch.write("out/privacy-report.json", "{}");
        for (const char* name : {"out/scores.html", "o.csv.privacy.html"})
            VERIFY_CONTAINS(refusalOf([&] { checkEvaluationFile(m_scratch.path(name), {}); }),
                            "must not be shared");
        VERIFY_CONTAINS(refusalOf([&] { checkEvaluationFile(m_scratch.path("a.csv"), {}); }),
                        ".pdf");
    }
};

QTEST_GUILESS_MAIN(FitnessTest)
#include "tst_fitness.moc"
