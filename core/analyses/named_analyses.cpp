#include "core/analyses/named_analyses.h"

#include "core/analyses/lost_values.h"
#include "core/analyses/private_fit.h"
#include "core/analyses/tilt.h"
#include "core/analyses/tilted_model.h"
#include "core/data/rules/rule_book.h"
#include "core/data/rules/rules.h"

namespace understudy {
namespace {

using namespace analyses;

constexpr auto analysesStep = stepKey("Named analyses");
constexpr auto weightsStep = stepKey("Weighted sums");

/// The analyses, the weights and the rest of a run share its budget in these proportions. Several
/// analyses together count as one times the root of their number.
constexpr double analysisPortion = 0.6;
constexpr double weightsPortion = 0.33;
constexpr double portionOfGuide = 0.25; ///< Of the rest, when it only guides the fits.

/// The rows that are drawn to fit the tilt, and those of them that guide a private fit.
constexpr double fewestPilotRows = 20'000;
constexpr double mostPilotRows = 80'000;
constexpr double fewestGuidingRows = 8000;
constexpr double mostGuidingRows = 30'000;

void requireUsable(const QString& column, const Schema& schema, const QString& person) {
    const std::optional<ColumnType> type = schema.specOf(column).type;
    if (column == person || type == ColumnType::Identifier || type == ColumnType::Text ||
        type == ColumnType::Drop)
        throw badInput(phrase("\"%1\" is an id, free text or left out, so it cannot be analysed or "
                              "be a weight.",
                              column),
                       phrase("Choose another column, or give it another type in the schema."));
}

class AnalysisStage {
public:
    AnalysisStage(Curator& curator, std::shared_ptr<const Model> model, const NamedAnalyses& named,
                  const Progress& progress)
        : m_curator(curator), m_named(named), m_progress(progress), m_done{std::move(model)} {}

    Analysed run() {
        m_progress.report(phrase("Fitting the named analyses"), 0);
        const Model& model = *m_done.model;
        const double rows = model.largestDraw()
                                ? fewestPilotRows
                                : std::clamp(5 * domain().records, fewestPilotRows, mostPilotRows);
        m_pilot = drawWhole(model, RuleBook(domain()), static_cast<std::size_t>(rows), {},
                            m_curator.random(), m_progress.part(0, 0.1));
        fitAll();
        if (!m_named.weight.isEmpty() && !m_named.estimatesOnly)
            measureWeights();
        if (!m_named.estimatesOnly && m_moments.width() > 0)
            shapeRows();
        return std::move(m_done);
    }

private:
    const Domain& domain() const { return m_done.model->domain(); }

    void fitAll() {
        Allowance allowance = m_curator.claim(analysesStep);
        const double noise = allowance.countNoise() / m_curator.plan().unit().maxRows *
                             std::sqrt(static_cast<double>(m_named.formulas.size()));
        const DesignRules rules = m_named.rulesFor(m_pilot.size, domain().records, noise);
        std::vector<Estimates>& all = m_done.results.estimates;
        std::vector<std::pair<std::size_t, Design>> designs;
        for (const Formula& formula : m_named.parse(m_curator.outline())) {
            all.push_back({formula.text});
            try {
                all.back().notes = checkKeptValues(formula, domain(), m_named.schema);
                designs.emplace_back(all.size() - 1, Design(formula, domain(), m_pilot, rules));
            } catch (const Error& error) {
                if (error.kind() != Error::Kind::BadInput)
                    throw;
                all.back().status = Estimates::Status::Lost;
                all.back().notes << phrase("The noise hid too much of its columns. Declare their "
                                           "types and values, or raise ε.");
                m_done.warnings << error.cause() + ' ' + all.back().notes.last();
            }
        }
        std::vector<Allowance> parts = allowance.split(designs.size());
        for (std::size_t i = 0; i < designs.size(); ++i) {
            m_progress.report(phrase("Fitting the named analyses"),
                              0.1 + 0.6 * static_cast<double>(i) / std::ssize(designs));
            fit(designs[i].first, std::move(designs[i].second), std::move(parts[i]));
        }
    }

    void fit(std::size_t index, Design design, Allowance allowance) {
        PrivateSums sums(m_curator, std::move(allowance),
                         encodePrivately(m_curator, domain(), m_named.schema, design.inputs(),
                                         design.width(),
                                         std::bind_front(&Design::encode, &design)));
        const auto guidingRows = static_cast<std::size_t>(
            std::clamp(domain().records, fewestGuidingRows, mostGuidingRows));
        PrivateFit fit =
            fitPrivately(design.likelihood(), design.sampleOf(m_pilot).head(guidingRows),
                         domain().records, sums);
        Estimates& estimates = m_done.results.estimates[index];
        estimates.terms = design.coefficients(fit.parameters);
        estimates.notes << design.notes();
        if (!m_named.weight.isEmpty())
            estimates.notes << phrase("Rows are weighted by %1.", m_named.weight);
        if (fit.isSwamped) {
            estimates.status = Estimates::Status::Swamped;
            estimates.notes << phrase("The noise swamps this fit, so its estimates say next to "
                                      "nothing and even its intervals are rough.");
            m_done.warnings << phrase("The noise swamps the analysis \"%1\". It needs a larger ε, "
                                      "more records or fewer terms.",
                                      estimates.formula);
            return;
        }
        QStringList swamped;
        for (const std::size_t predictor : fit.swampedPredictors)
            swamped << design.names()[static_cast<qsizetype>(predictor)];
        if (!swamped.isEmpty())
            estimates.notes << phrase("The noise swamps these terms: %1.", swamped.join(", "));
        m_shaped.push_back(index);
        m_moments.analyses.push_back(
            {std::move(design), std::move(fit.parameters.values), std::move(fit.scoreDeviations)});
    }

    void measureWeights() {
        m_progress.report(phrase("Measuring weighted sums"), 0.7);
        const std::size_t column = indexOf(domain().columns, m_named.weight);
        if (!domain().columns[column].isNumeric()) {
            m_done.warnings << phrase("The weights in \"%1\" were not kept as numbers, so weighted "
                                      "means and totals are not to be trusted. Declare their type "
                                      "and bounds.",
                                      m_named.weight);
            return;
        }
        const SurveyWeights& weights = m_moments.weights.emplace(domain(), column, m_pilot);
        QStringList leftOut;
        for (std::size_t index = 0; index < domain().columns.size(); ++index) {
            if (domain().columns[index].isModelled() &&
                std::ranges::count(weights.inputs(), index) == 0)
                leftOut << domain().columns[index].name;
        }
        if (!leftOut.isEmpty())
            m_done.warnings << phrase("The table is too wide for all its weighted means to be "
                                      "kept. Those of these columns are not: %1.",
                                      leftOut.join(", "));
        PrivateSums sums(m_curator, m_curator.claim(weightsStep),
                         encodePrivately(m_curator, domain(), m_named.schema, weights.inputs(),
                                         weights.inputs().size(),
                                         std::bind_front(&SurveyWeights::encode, &weights)));
        m_weighted = measureWeightedMeans(weights, m_pilot, domain().records, sums);
        m_done.results.weights = m_weighted.total;
    }

    void shapeRows() {
        m_progress.report(phrase("Shaping the rows"), 0.8);
        FittedTilt fitted =
            fitTilt(std::move(m_moments), m_weighted, m_pilot, domain().records, m_progress);
        for (std::size_t i = 0; i < m_shaped.size(); ++i) {
            Estimates& estimates = m_done.results.estimates[m_shaped[i]];
            estimates.shapesRows = fitted.reached[i];
            if (!estimates.shapesRows)
                m_done.warnings << phrase("The synthetic rows come only part of the way to the "
                                          "estimates of \"%1\". Use those in the report.",
                                          estimates.formula);
        }
        if (!fitted.reachedWeights)
            m_done.warnings << phrase(
                "The synthetic rows come only part of the way to the weighted means and totals.");
        m_done.model = tilted(m_done.model, std::move(fitted.tilt));
    }

    Curator& m_curator;
    const NamedAnalyses& m_named;
    const Progress& m_progress;
    Analysed m_done;
    Records m_pilot;
    Moments m_moments;
    std::vector<std::size_t> m_shaped; ///< For each of the moments' analyses, its estimates.
    WeightedMeans m_weighted;
};

} // namespace

std::vector<Formula> NamedAnalyses::parse(const Outline& outline) const {
    QStringList names = outline.columns;
    for (const ColumnSpec& spec : schema.columns) {
        if (!spec.formula.isEmpty() && !names.contains(spec.name))
            names << spec.name;
    }
    std::vector<Formula> parsed;
    for (const QString& text : formulas)
        parsed.push_back(parseFormula(text, names));
    return parsed;
}

QStringList NamedAnalyses::columns(const Outline& outline) const {
    QStringList names;
    for (const Formula& formula : parse(outline))
        names << formula.columns();
    if (!weight.isEmpty())
        names << weight;
    names.removeDuplicates();
    return names;
}

DesignRules NamedAnalyses::rulesFor(std::size_t rows, double records, double noise) const {
    const double noiseInRows = noise * static_cast<double>(rows) / records;
    DesignRules rules{
        .weight = weight, .leastRows = std::max(3.0, noiseInRows), .noiseInRows = noiseInRows};
    for (const ColumnSpec& spec : schema.columns) {
        if (asGrouped(spec).type == ColumnType::Category)
            rules.categories << spec.name;
    }
    return rules;
}

std::vector<PlanStep> withAnalysisSteps(std::vector<PlanStep> steps, const NamedAnalyses& named,
                                        const Outline& outline, const QString& person) {
    if (named.empty())
        return steps;
    if (outline.kind != DataKind::Table)
        throw badInput(phrase("Named analyses and survey weights need a table."),
                       phrase("Leave out --analysis and --weight."));
    if (named.formulas.size() > NamedAnalyses::most)
        throw badInput(
            phrase("A run takes at most %1 analyses, which share one budget.", NamedAnalyses::most),
            phrase("Keep those that matter most."));
    if (!named.weight.isEmpty())
        (void)outline.column(named.weight);
    for (const QString& column : named.columns(outline))
        requireUsable(column, named.schema, person);

    const double ofAnalyses =
        analysisPortion * std::sqrt(static_cast<double>(named.formulas.size()));
    const double ofWeights = named.weight.isEmpty() || named.estimatesOnly ? 0 : weightsPortion;
    const double ofRest = named.estimatesOnly ? portionOfGuide : 1;
    const double kept = ofRest / (ofRest + ofAnalyses + ofWeights);
    double sampled = 0;
    double pooled = 0;
    for (const PlanStep& step : steps)
        (step.kind == PlanStep::Kind::Sampled ? sampled : pooled) += step.share;
    // Sampled steps give up a share of ε, and the pool grows about with its square.
    const double keptOfPool = kept * std::pow((1 - sampled) / (1 - sampled * kept), 2);
    for (PlanStep& step : steps)
        step.share *= step.kind == PlanStep::Kind::Sampled ? kept : keptOfPool / pooled;
    const double each = (1 - keptOfPool) / (ofAnalyses + ofWeights);
    steps.push_back({analysesStep, each * ofAnalyses});
    steps.push_back({weightsStep, each * ofWeights});
    return steps;
}

double noiseOfOneAnalysis(const Plan& plan, const NamedAnalyses& named) {
    const auto step = std::ranges::find(plan.steps(), analysesStep, &PlanStep::name);
    expect(step != plan.steps().end(), "a plan with analyses");
    return plan.countNoise(step->share / static_cast<double>(named.formulas.size())) /
           std::max(1, plan.unit().maxRows);
}

Analysed runAnalyses(Curator& curator, std::shared_ptr<const Model> model,
                     const NamedAnalyses& named, const Progress& progress) {
    if (named.empty())
        return {std::move(model)};
    return AnalysisStage(curator, std::move(model), named, progress).run();
}

} // namespace understudy
