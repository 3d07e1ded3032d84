#include "core/evaluate/analysis_comparison.h"

#include "core/analyses/plain_fit.h"
#include "core/analyses/rehearsal.h"
#include "core/evaluate/survival_curves.h"

namespace understudy {
namespace {

AnalysisComparison compareOne(const analyses::Design& design, const Comparison& comparison,
                              const Progress& progress) {
    AnalysisComparison result{.formula = design.formula().text, .notes = design.notes()};
    const auto fit = [&](const Records& records, const QString& unsettled) {
        const analyses::PlainFit plain =
            analyses::fitPlainly(design.likelihood(), design.sampleOf(records), progress);
        if (!plain.converged)
            result.notes << unsettled;
        std::vector<Coefficient> terms = design.coefficients(plain.parameters);
        std::erase_if(terms, [](const Coefficient& term) { return !std::isfinite(term.high()); });
        return terms;
    };
    const std::vector<Coefficient> real =
        fit(comparison.real, phrase("On the real records some coefficient has no finite value."));
    const std::vector<Coefficient> synthetic =
        fit(comparison.synthetic,
            phrase("On the synthetic rows some coefficient has no finite value."));
    for (const Coefficient& term : real) {
        const auto twin = std::ranges::find(synthetic, term.name, &Coefficient::name);
        result.terms.push_back(
            {term, twin == synthetic.end() ? std::nullopt : std::optional(*twin)});
    }
    if (design.formula().family == analyses::Family::Cox)
        result.survival = survivalCurves(design, comparison);
    return result;
}

} // namespace

std::optional<double> AnalysisComparison::Term::distance() const {
    if (!synthetic || real.se <= 0)
        return {};
    return std::abs(synthetic->estimate - real.estimate) / real.se;
}

std::optional<double> AnalysisComparison::medianDistance() const {
    std::vector<double> distances;
    for (const Term& term : terms) {
        if (term.distance() && (term.real.name != Coefficient::intercept || terms.size() == 1))
            distances.push_back(*term.distance());
    }
    if (distances.empty())
        return {};
    std::ranges::sort(distances);
    return (distances[distances.size() / 2] + distances[(distances.size() - 1) / 2]) / 2;
}

HolderOnly<std::vector<AnalysisComparison>> compareAnalyses(const Comparison& comparison,
                                                            const NamedAnalyses& named,
                                                            const Progress& progress) {
    Outline outline;
    std::ranges::transform(comparison.domain.columns, std::back_inserter(outline.columns),
                           &Column::name);
    analyses::DesignRules rules = named.rulesFor(1, 1, 1);
    rules.leastRows = 1;
    std::vector<AnalysisComparison> all;
    for (const analyses::Formula& formula : named.parse(outline)) {
        analyses::requireFitValues(formula, comparison.domain, comparison.real);
        all.push_back(
            compareOne({formula, comparison.domain, comparison.real, rules}, comparison, progress));
        if (!named.weight.isEmpty())
            all.back().notes << phrase("Rows are weighted by %1.", named.weight);
    }
    return HolderOnly(std::move(all));
}

} // namespace understudy
