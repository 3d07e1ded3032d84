#pragma once

// The stage of a run that comes after its method: it fits the analyses that the holder named,
// measures weighted sums, and tilts the model to agree with both.

#include "core/analyses/estimates.h"
#include "core/methods/model.h"
#include "core/privacy/curator.h"

namespace understudy {

namespace analyses {
struct DesignRules;
struct Formula;
} // namespace analyses

/// What the holder asks for. All of it is public.
struct NamedAnalyses {
    static constexpr qsizetype most = 12;

    QStringList formulas;
    QString weight; ///< The column of survey weights; empty for none.
    Schema schema;
    /// No rows are wanted. The model only guides the fits, which get most of the budget.
    bool estimatesOnly = false;

    bool empty() const { return formulas.isEmpty() && weight.isEmpty(); }
    /// Throws BadInput for one that cannot be read, or names a column that the table lacks.
    std::vector<analyses::Formula> parse(const Outline& outline) const;
    /// Those that the formulas read, and the weight.
    QStringList columns(const Outline& outline) const;
    /// For records that stand for `records` rows, and sums with this noise at a radius of 1.
    analyses::DesignRules rulesFor(std::size_t rows, double records, double noise) const;
};

/// `steps` with those of this stage, which take their share from all the others alike. Throws
/// BadInput for whatever the column names, the schema and the person column show to be wrong.
std::vector<PlanStep> withAnalysisSteps(std::vector<PlanStep> steps, const NamedAnalyses& named,
                                        const Outline& outline, const QString& person);

/// The noise on a count of units that takes all of one analysis's part of the plan.
double noiseOfOneAnalysis(const Plan& plan, const NamedAnalyses& named);

struct Analysed {
    std::shared_ptr<const Model> model;
    AnalysisResults results;
    QStringList warnings;
};

/// Spends those steps. `model` is of the table as it is written. It ends with a model whatever the
/// noisy answers are, and says of each analysis what became of it.
Analysed runAnalyses(Curator& curator, std::shared_ptr<const Model> model,
                     const NamedAnalyses& named, const Progress& progress);

} // namespace understudy
