#pragma once

// What the real records show of an analysis before anything is spent, for the holder only.

#include "core/analyses/named_analyses.h"
#include "core/privacy/holder_only.h"

namespace understudy {

struct AnalysisForecast {
    struct Term {
        QString name;
        double width = 0;     ///< Of the 95% interval that a run is likely to give.
        double realWidth = 0; ///< Of that of a fit with no privacy.
    };

    QString formula;
    std::vector<Term> terms;
    bool isSwamped = false;
    /// Set, with nothing else, where the real records show that the analyses cannot be fitted.
    QString fault;

    /// The median over the terms of `width` to `realWidth`.
    double widening() const;
    QString sentence() const;
};

namespace analyses {
/// Throws BadInput if an expression does not fit the columns' types, or the outcome its family.
void requireFitValues(const Formula& formula, const Domain& domain, const Records& records);
} // namespace analyses

/// Goes through each private fit on the real records with exact sums, which claim the noise that
/// `plan` would add. Throws BadInput for an analysis that could not be fitted even without noise,
/// and for weights that are no numbers. The records need only the columns that `named` reads.
HolderOnly<std::vector<AnalysisForecast>>
rehearseAnalyses(const NamedAnalyses& named, const Plan& plan, const Outline& outline,
                 const Domain& domain, const Records& records, const Progress& progress);

} // namespace understudy
