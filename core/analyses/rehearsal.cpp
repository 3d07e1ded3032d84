#include "core/analyses/rehearsal.h"

#include "core/analyses/plain_fit.h"
#include "core/analyses/private_fit.h"
#include "core/data/rules/rules.h"

namespace understudy {
namespace {

using namespace analyses;

/// A rehearsal reads about this many rows, and scales its sums up.
constexpr std::size_t rehearsedRows = 20'000;

Sample thinned(const Sample& sample) {
    const double share = rehearsedRows / static_cast<double>(sample.rows.rows());
    Random random(0);
    Sample some{{0, sample.rows.cols()}, {0}};
    for (std::size_t unit = 0; unit < sample.units(); ++unit) {
        if (unit > 0 && random.uniform() >= share)
            continue;
        for (std::size_t row = sample.starts[unit]; row < sample.starts[unit + 1]; ++row)
            some.rows.append(sample.rows.row(row));
        some.starts.push_back(some.rows.rows());
    }
    return some;
}

void requireWeights(const QString& name, const Domain& domain, const Records& records) {
    const std::size_t column = indexOf(domain.columns, name);
    const std::vector<double>& cells = records.columns[column];
    if (!isNumberType(domain.columns[column].type) ||
        std::ranges::any_of(cells, [](double cell) { return cell < 0; }) ||
        std::ranges::none_of(cells, [](double cell) { return cell > 0; }))
        throw badInput(
            phrase("\"%1\" holds no survey weights, which are numbers from 0 up.", name),
            phrase("Name another column, or declare its codes for no answer as missing."));
}

void requireFitTypes(const Formula& formula, const Domain& domain) {
    for (const Variable& variable : formula.variables()) {
        try {
            variable.expression.check(typesOf(domain.columns));
        } catch (const ExpressionError& error) {
            throw unfitAnalysis(formula.text,
                                phrase("\"%1\" cannot be read. %2", variable.name, error.cause()),
                                error.remedy());
        }
    }
}

/// A run leaves out the rows with an outcome that the family does not take, which must be few.
void requireFitOutcome(const Formula& formula, const Domain& domain, const Records& records) {
    const Factor outcome(formula.outcome, domain);
    const QString& name = formula.outcome.name;
    const bool isEvent = formula.family == Family::Logit || formula.family == Family::Cox;
    const bool holdsTexts = outcome.holdsTexts(records);
    double unfit = 0;
    double all = 0;
    const std::vector<Factor::Level> levels = outcome.levelsIn(records);
    for (const Factor::Level& level : levels) {
        all += level.rows;
        if (!holdsTexts && (isEvent ? level.number != 0 && level.number != 1
                                    : formula.family == Family::Poisson && level.number < 0))
            unfit += level.rows;
    }
    if (levels.size() < 2)
        throw unfitAnalysis(formula.text, phrase("The outcome \"%1\" never varies.", name),
                            phrase("Choose another outcome."));
    if (unfit > 0.005 * all)
        throw unfitAnalysis(formula.text,
                            isEvent ? phrase("\"%1\" holds other values than 0 and 1.", name)
                                    : phrase("\"%1\" holds negative counts.", name),
                            isEvent ? phrase("Say which count as the event, as in %1 == %2.",
                                             nameInExpression(name), levels.back().name)
                                    : phrase("Declare its codes for no answer as missing."));
}

void requireFitted(const Design& design, const PlainFit& fit) {
    const QString& text = design.formula().text;
    if (design.isTrimmed())
        throw unfitAnalysis(text,
                            phrase("It has more than %1 coefficients.", Formula::mostCoefficients),
                            phrase("Leave terms out, or put a category's values into groups."));
    const std::vector<double>& values = fit.parameters.values;
    const auto aliased = std::ranges::find_if(values, [](double one) { return std::isnan(one); });
    if (aliased != values.end())
        throw unfitAnalysis(text,
                            phrase("The term \"%1\" is constant, or follows from the others.",
                                   design.names()[aliased - values.begin()]),
                            phrase("Leave it out."));
    // A rare level without events has no finite coefficient either, but leaves the others sound.
    if (!fit.converged && fit.explainsAll)
        throw unfitAnalysis(text, phrase("Its terms decide the outcome, so no fit is finite."),
                            phrase("Leave out the term that gives the outcome away."));
}

AnalysisForecast rehearse(const Design& design, const Records& records, double noise,
                          const Progress& progress) {
    const Sample whole = design.sampleOf(records);
    const PlainFit plain = fitPlainly(design.likelihood(), whole, progress);
    requireFitted(design, plain);
    const Sample some = thinned(whole);
    const auto rows = static_cast<double>(records.size);
    RehearsedSums sums(some, rows, noise);
    const PrivateFit fit = fitPrivately(design.likelihood(), some, rows, sums);
    AnalysisForecast forecast{.formula = design.formula().text, .isSwamped = fit.isSwamped};
    const std::vector<Coefficient> real = design.coefficients(plain.parameters);
    const std::vector<Coefficient> noisy = design.coefficients(fit.parameters);
    for (std::size_t j = 0; j < std::min(real.size(), noisy.size()); ++j)
        forecast.terms.push_back(
            {real[j].name, noisy[j].high() - noisy[j].low(), real[j].high() - real[j].low()});
    return forecast;
}

} // namespace

void analyses::requireFitValues(const Formula& formula, const Domain& domain,
                                const Records& records) {
    requireFitTypes(formula, domain);
    requireFitOutcome(formula, domain, records);
}

double AnalysisForecast::widening() const {
    std::vector<double> ratios;
    for (const Term& term : terms) {
        if (term.realWidth > 0)
            ratios.push_back(term.width / term.realWidth);
    }
    std::ranges::sort(ratios);
    return ratios.empty() ? 1 : ratios[ratios.size() / 2];
}

QString AnalysisForecast::sentence() const {
    if (!fault.isEmpty())
        return fault;
    if (isSwamped)
        return phrase("The noise will swamp the analysis \"%1\".", formula);
    return phrase("The intervals of \"%1\" will be about %2 times as wide as without privacy.",
                  formula, QString::number(std::max(1.0, widening()), 'f', 1));
}

HolderOnly<std::vector<AnalysisForecast>>
rehearseAnalyses(const NamedAnalyses& named, const Plan& plan, const Outline& outline,
                 const Domain& domain, const Records& records, const Progress& progress) {
    if (!named.weight.isEmpty())
        requireWeights(named.weight, domain, records);
    std::vector<AnalysisForecast> forecasts;
    for (const Formula& formula : named.parse(outline)) {
        progress.checkpoint();
        requireFitValues(formula, domain, records);
        const double noise = noiseOfOneAnalysis(plan, named);
        DesignRules rules = named.rulesFor(records.size, static_cast<double>(records.size), noise);
        // A level that only a tiny ε hides is a matter for the forecast, and no fault of a formula.
        rules.leastRows = std::min(rules.leastRows, 1 + static_cast<double>(records.size) / 200);
        forecasts.push_back(
            rehearse(Design(formula, domain, records, rules), records, noise, progress));
    }
    return HolderOnly(std::move(forecasts));
}

} // namespace understudy
