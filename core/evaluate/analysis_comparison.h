#pragma once

// An analysis as a recipient would fit it, on the real records and on the synthetic ones.

#include "core/analyses/named_analyses.h"
#include "core/base/chart.h"
#include "core/evaluate/comparison.h"
#include "core/privacy/holder_only.h"

namespace understudy {

struct AnalysisComparison {
    struct Term {
        Coefficient real;
        std::optional<Coefficient> synthetic; ///< Empty when the synthetic rows do not decide it.

        /// Between the two estimates, in standard errors of the real one.
        std::optional<double> distance() const;
    };

    QString formula;
    std::vector<Term> terms;
    QStringList notes;
    /// For a Cox model: Kaplan–Meier curves by the groups of each predictor.
    std::vector<Chart> survival;

    /// The median over the terms but the intercept.
    std::optional<double> medianDistance() const;
};

/// Standard errors are those of the sandwich, clustered by Records::people. Levels come from the
/// real records. Throws BadInput for an analysis that those cannot be fitted to.
HolderOnly<std::vector<AnalysisComparison>>
compareAnalyses(const Comparison& comparison, const NamedAnalyses& named, const Progress& progress);

} // namespace understudy
