// How often the 95% intervals of named analyses cover the truth, and what they cost.
//
//     bench_coverage [RESAMPLES [EPSILON [FIRST | FILE FORMULA [PERSON]]]]
//
// A table stands for a population, whose truth is its own plain fit. Each resample draws as many
// records or people with replacement, and makes a whole run with no schema. Without a file the
// table is the made-up cohort of tests/support/cohort.h, with an analysis of each family, two that
// fit badly, and one of people with several rows. For speed, it is cut to each analysis's columns.
// FIRST is the number of the analysis to start at, from 1.
//
// Widths and errors are medians over terms and resamples, in standard errors of the plain fit. An
// error is the distance from the plain fit of the resample, so it is what privacy adds.

#include "core/analyses/named_analyses.h"
#include "core/workflow/evaluation.h"
#include "core/workflow/run/synthesize.h"
#include "tests/support/cohort.h"

#include <QCoreApplication>

#include <cstdio>

using namespace understudy;

namespace {

using Terms = std::map<QString, Coefficient>;

Terms plainFit(const Source& source, const Request& request) {
    const auto compared =
        Evaluator(source, request).compareAnalyses(*source.data, request.analyses, {}, Ledger());
    Terms terms;
    for (const AnalysisComparison::Term& term : compared.showToHolder().front().terms)
        terms[term.real.name] = term.real;
    return terms;
}

/// A person who is drawn twice becomes two people.
Dataset resample(const Dataset& data, const QString& person, Random& random) {
    const TextColumn* ids = data.columnNamed(person);
    std::vector<std::vector<std::size_t>> units(ids != nullptr ? ids->distinct() : data.size);
    for (std::size_t row = 0; row < data.size; ++row)
        units[ids != nullptr ? ids->codes[row] : row].push_back(row);
    std::vector<std::size_t> rows;
    std::vector<std::string> fresh;
    for (std::size_t unit = 0; unit < units.size(); ++unit) {
        const std::vector<std::size_t>& drawn = units[random.below(units.size())];
        rows.insert(rows.end(), drawn.begin(), drawn.end());
        fresh.resize(rows.size(), std::to_string(unit));
    }
    Dataset again = data.select(rows);
    if (ids != nullptr)
        again.columns[data.outline().column(person)] = TextColumn::fromCells(person, fresh);
    return again;
}

Dataset cutTo(Dataset data, const QString& formula) {
    const QStringList read = NamedAnalyses{{formula}}.columns(data.outline()) << "who";
    std::erase_if(data.columns, [&](const TextColumn& one) { return !read.contains(one.name); });
    return data;
}

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return values.empty() ? std::nan("") : values[values.size() / 2];
}

void measure(const Dataset& data, const QString& formula, const QString& person, int resamples,
             double epsilon) {
    Request request{.budget = Budget(epsilon), .analyses = {formula}};
    if (!person.isEmpty())
        request.unit = {person, Unit::openLimit};
    const Terms truth = plainFit(practiceSource(data, "population"), request);
    std::map<QString, double> covered;
    std::vector<double> widths;
    std::vector<double> errors;
    int unfitted = 0;
    Random random(1);
    for (int draw = 0; draw < resamples; ++draw) {
        const Source source = practiceSource(resample(data, person, random), "resample");
        const Terms own = plainFit(source, request);
        request.seed = draw;
        const Estimates estimates =
            runForPractice(source, request).statement.analyses.estimates.front();
        unfitted += estimates.status == Estimates::Status::Fitted ? 0 : 1;
        // A term that a run lacks counts as missed.
        for (const Coefficient& term : estimates.terms) {
            if (!truth.contains(term.name) || !own.contains(term.name))
                continue;
            const Coefficient& right = truth.at(term.name);
            covered[term.name] += term.low() <= right.estimate && right.estimate <= term.high();
            widths.push_back(term.se / right.se);
            errors.push_back(std::abs(term.estimate - own.at(term.name).estimate) / right.se);
        }
    }
    double all = 0;
    QString worst = truth.begin()->first;
    for (const auto& [name, term] : truth) {
        all += covered[name] / static_cast<double>(truth.size());
        worst = covered[name] < covered[worst] ? name : worst;
    }
    std::printf("| `%s` | %.1f%% | %.1f%% (%s) | %.2f | %.2f | %d |\n", qPrintable(formula),
                100 * all / resamples, 100 * covered[worst] / resamples, qPrintable(worst),
                median(widths), median(errors), unfitted);
    std::fflush(stdout);
}

} // namespace

int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    const QStringList words = QCoreApplication::arguments();
    const int resamples = words.value(1, "200").toInt();
    const double epsilon = words.value(2, "1").toDouble();
    std::puts("| Analysis | Coverage | Of the worst term | Width | Error | Swamped or lost |");
    try {
        if (words.size() > 4) {
            measure(*openSource(words[3]).data, words[4], words.value(5), resamples, epsilon);
            return 0;
        }
        const Dataset cohort = testing::cohort(10'000);
        const QStringList formulas{"linear: pressure ~ age + sex + bmi + smoker",
                                   "logit: ill ~ age + sex + bmi",
                                   "poisson: calls ~ age + smoker + offset(log(years))",
                                   "cox: days, died ~ age + sex + smoker",
                                   "mean: cost ~ smoker",
                                   "linear: cost ~ age + bmi + sex",
                                   "logit: fell ~ age + bmi + sex"};
        for (const QString& formula : formulas.mid(words.value(3, "1").toInt() - 1))
            measure(cutTo(cohort, formula), formula, {}, resamples, epsilon);
        const QString clustered = "linear: pressure ~ age + sex + bmi";
        measure(cutTo(testing::cohort(4000, 1, 5), clustered), clustered, "who", resamples,
                epsilon);
    } catch (const Error& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
