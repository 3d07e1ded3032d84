// Formulas, designs, plain fits and the choice of a radius: the parts that need no run.

#include "core/analyses/clipping.h"
#include "core/analyses/formula.h"
#include "core/workflow/evaluation.h"
#include "tests/support/support.h"
#include "tests/support/tables.h"

#include <QTest>

using namespace understudy;
using namespace understudy::analyses;
using namespace understudy::testing;

namespace {

const QStringList someColumns{"y", "a", "b", "c", "t", "hours-per-week", "a+b", "it's"};

QString termsOf(const QString& text) {
    const Formula formula = parseFormula(text, someColumns);
    QStringList terms;
    for (const std::vector<std::size_t>& term : formula.terms) {
        QStringList names;
        for (const std::size_t predictor : term)
            names << formula.predictors[predictor].name;
        terms << names.join(" & ");
    }
    return terms.join(" | ");
}

Dataset smallTable() {
    return tableOfLines("x,g,y,e,t,who,w,said", 60, [](int i) {
        const int x = i * 7 % 11;
        const bool event = (i * 5 % 7 < 3) != (x > 7);
        return QString::asprintf("%d,%c,%d,%d,%d,%d,%d,%s", x, "abc"[i % 3],
                                 (i * i * 13 + i) % 17 + x, event ? 1 : 0, 1 + (i * 11 + x) % 9,
                                 i / 4, 1 + i % 5, event ? "yes" : "no");
    });
}

AnalysisComparison compared(const Dataset& synthetic, const QString& formula,
                            const QString& weight = {}, const QString& person = {}) {
    const Scratch scratch;
    Request request;
    if (!person.isEmpty())
        request.unit = {person, 4};
    const Evaluator evaluator(practiceSource(smallTable(), "small"), request);
    return evaluator.compareAnalyses(synthetic, {formula}, weight, Ledger()).showToHolder().front();
}

QString namesOf(const QString& formula) {
    QStringList names;
    for (const AnalysisComparison::Term& term : compared(smallTable(), formula).terms)
        names << term.real.name;
    return names.join(' ');
}

/// `units` of a Pareto law from 1 up, or of a uniform one up to 2, as a noisy histogram sees them.
Clipping clippingOf(std::optional<double> paretoIndex, int units, double noise) {
    Sample sample{{0, 1}, unitStarts(units, {})};
    for (int i = 0; i < units; ++i) {
        const double above = (i + 0.5) / units;
        sample.rows.append(std::array{
            static_cast<float>(paretoIndex ? std::pow(above, -1 / *paretoIndex) : 2 * above)});
    }
    Lengths lengths =
        lengthsIn(sample, units,
                  {1, [](Rows<const float> rows, std::span<double> out) { out[0] = rows(0); }});
    Random random(1);
    for (double& count : lengths.counts)
        count += 3 * noise * random.normal();
    lengths.noise = 3 * noise;
    lengths.isSkewed = true; // They all point one way.
    return chooseClipping(lengths, noise, 1);
}

} // namespace

class AnalysisPartsTest : public QObject {
    Q_OBJECT

private slots:
    void termsAreReadAsInR_data() {
        QTest::addColumn<QString>("terms");
        QTest::newRow("linear: y ~ a + b + a") << "a | b";
        QTest::newRow("Logit:y~a*b") << "a | b | a & b";
        QTest::newRow("linear: y ~ a:b + c") << "c | a & b";
        QTest::newRow("linear: y ~ (a + b) * c") << "a | b | c | a & c | b & c";
        QTest::newRow("linear: y ~ 1") << "";
        QTest::newRow("linear: y ~ I(a * b) + a**2 + log(b + 1e+3)")
            << "a * b | a**2 | log(b + 1e+3)";
        QTest::newRow("linear: y ~ hours-per-week + `a+b` + `it's`")
            << "hours-per-week | a+b | it's";
        QTest::newRow("linear: y ~ (a >= 65):b + (c == \"x + y: ~\")")
            << "c == \"x + y: ~\" | a >= 65 & b";
        QTest::newRow("poisson: y ~ a + offset(log(t))") << "a";
        QTest::newRow("cox: Surv(t, y == 1) ~ C(a, \"x\")") << "a";
        QTest::newRow("mean: y ~ a + b") << "a & b";
    }
    void termsAreReadAsInR() {
        QFETCH(QString, terms);
        QCOMPARE(termsOf(QTest::currentDataTag()), terms);
    }

    void anUnreadableFormulaIsRefused_data() {
        QTest::addColumn<QString>("fault");
        QTest::newRow("y ~ a") << "does not start with a family";
        QTest::newRow("probit: y ~ a") << "linear, logit, poisson, cox, mean";
        QTest::newRow("linear: y") << "one ~";
        QTest::newRow("linear: y ~ a +") << "A name is missing";
        QTest::newRow("linear: y ~ age") << "no column \"age\"";
        QTest::newRow("linear: y ~ log(a") << "cannot be read";
        QTest::newRow("linear: y ~ a - 1") << "I(a - 1)";
        QTest::newRow("linear: y ~ 0 + a") << "intercept cannot be left out";
        QTest::newRow("linear: y ~ y + a") << "both sides";
        QTest::newRow("linear: y ~ a + offset(t)") << "Only a Poisson model";
        QTest::newRow("cox: t ~ a") << "a time and an event";
        QTest::newRow("cox: t, y ~ 1") << "needs a term";
        QTest::newRow("linear: y ~ a*b*c*t*log(a)*log(b)") << "more than 60 terms";
    }
    void anUnreadableFormulaIsRefused() {
        QFETCH(QString, fault);
        VERIFY_CONTAINS(refusalOf([] { termsOf(QTest::currentDataTag()); }), fault);
    }

    void anyTextIsReadOrRefused() {
        const QStringList pieces{"a", "y",  "~", "+", "*", ":",  "(",       ")",  "C(", "I(",
                                 ",", "\"", "`", " ", "1", "**", "offset(", "1e", "-"};
        Random random(1);
        int read = 0;
        for (int trial = 0; trial < 5000; ++trial) {
            QString text = familyNames()[trial % 5] + (trial % 2 == 0 ? ": y ~ " : ":");
            for (std::size_t length = random.below(8); length > 0; --length)
                text += pieces[static_cast<qsizetype>(random.below(pieces.size()))];
            const std::optional<Error> error = errorOf([&] { termsOf(text); });
            QVERIFY2(!error || error->kind() == Error::Kind::BadInput, qPrintable(text));
            read += error ? 0 : 1;
        }
        QVERIFY(read > 20);
    }

    void categoriesAreCodedAsInR() {
        QCOMPARE(namesOf("linear: y ~ x * g"), "(Intercept) x g=b g=c x:g=b x:g=c");
        QCOMPARE(namesOf("linear: y ~ g + g:x"), "(Intercept) g=b g=c g=a:x g=b:x g=c:x");
        QCOMPARE(namesOf("linear: y ~ C(g, \"c\") + C(w > 2)"), "(Intercept) g=a g=b w > 2=true");
        QCOMPARE(namesOf("mean: y ~ e + said"), "e=0:said=no e=1:said=yes");
        QCOMPARE(namesOf("mean: y ~ 1"), "(all)");
    }

    // The figures are from statsmodels 0.14, with HC0 or uncorrected clustered errors. That of the
    // Cox model is the infinitesimal jackknife of Breslow's likelihood.
    void plainFitsAgreeWithOtherSoftware_data() {
        QTest::addColumn<QString>("formula");
        QTest::addColumn<QString>("term");
        QTest::addColumn<double>("estimate");
        QTest::addColumn<double>("se");
        QTest::newRow("interaction") << "linear: y ~ x * g"
                                     << "x:g=c" << -0.2993185 << 0.5724475;
        QTest::newRow("intercept") << "linear: y ~ x * g"
                                   << "(Intercept)" << 6.7720073 << 2.8367963;
        QTest::newRow("logit") << "logit: e ~ log(t) + g"
                               << "log(t)" << -0.3775056 << 0.3965818;
        QTest::newRow("words") << "logit: said ~ log(t) + g"
                               << "log(t)" << -0.3775056 << 0.3965818;
        QTest::newRow("poisson") << "poisson: y ~ x + offset(log(t))"
                                 << "(Intercept)" << 0.5282519 << 0.2037324;
        QTest::newRow("mean") << "mean: y ~ g"
                              << "g=b" << 13.3 << 1.4108508;
        QTest::newRow("weighted") << "linear: y ~ x"
                                  << "x" << 0.9228673 << 0.2481125;
        QTest::newRow("clustered") << "linear: y ~ x"
                                   << "x" << 0.9704973 << 0.1995217;
        QTest::newRow("cox") << "cox: t, e ~ x + y"
                             << "y" << 0.0341775 << 0.0383681;
    }
    void plainFitsAgreeWithOtherSoftware() {
        QFETCH(QString, formula);
        QFETCH(QString, term);
        QFETCH(double, estimate);
        QFETCH(double, se);
        const QString tag = QTest::currentDataTag();
        const AnalysisComparison fit = compared(smallTable(), formula, tag == "weighted" ? "w" : "",
                                                tag == "clustered" ? "who" : "");
        const auto found =
            std::ranges::find(fit.terms, term, [](const auto& one) { return one.real.name; });
        QVERIFY(found != fit.terms.end());
        VERIFY_NEAR(found->real.estimate, estimate, 1e-5);
        VERIFY_NEAR(found->real.se, se, 1e-5);
    }

    void aLevelThatTheSyntheticRowsLackHasNoCoefficient() {
        std::vector<std::size_t> rows;
        for (std::size_t row = 0; row < 60; row += row % 3 + 1)
            rows.push_back(row);
        const AnalysisComparison fit = compared(smallTable().select(rows), "linear: y ~ g");
        QCOMPARE(fit.terms.size(), 3);
        VERIFY_NEAR(fit.terms[1].distance().value_or(-1), 0, 1e-6);
        QVERIFY(!fit.terms[2].synthetic);
    }

    void survivalCurvesAreKaplanMeier() {
        // Of four, one ends at 1, one leaves at 2, and one of the two that are left ends at 3.
        const Dataset four = tableOf(
            {"t", "e", "g"}, {{"1", "1", "a"}, {"2", "0", "a"}, {"3", "1", "a"}, {"9", "0", "a"}});
        const Chart chart = compared(four, "cox: t, e ~ g").survival.at(0);
        QCOMPARE(chart.series.size(), 6);
        const Series& synthetic = chart.series[1];
        QCOMPARE(synthetic.y.front(), 1.0);
        QCOMPARE(synthetic.y.at(std::ranges::lower_bound(synthetic.x, 2.5) - synthetic.x.begin()),
                 0.75);
        QCOMPARE(synthetic.y.back(), 0.375);
        QVERIFY(chart.series[3].y.empty());
    }

    void theRadiusFollowsTheTail() {
        const Clipping bounded = clippingOf({}, 10'000, 10);
        VERIFY_NEAR(bounded.radius, 2, 0.5);
        // Beyond r, a Pareto tail of index 2 holds 10,000 / r in all. With noise of 10·r, the error
        // is least at 32, where only ten units lie beyond: too few for any count to show.
        const Clipping heavy = clippingOf(2, 10'000, 10);
        VERIFY_NEAR(std::log2(heavy.radius), 5, 1);
        VERIFY_NEAR(std::log2(heavy.excess * heavy.radius / 10'000), 0, 1.5);
        QVERIFY(clippingOf(2, 10'000, 1).radius > 1.5 * heavy.radius);
    }
};

QTEST_GUILESS_MAIN(AnalysisPartsTest)
#include "tst_analysis_parts.moc"
