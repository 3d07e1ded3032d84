#pragma once

#include "core/evaluate/fidelity.h"
#include "core/evaluate/findings.h"
#include "core/evaluate/geometry.h"
#include "core/evaluate/histories.h"
#include "core/evaluate/risk.h"
#include "core/evaluate/utility.h"
#include "core/privacy/holder_only.h"

namespace understudy {

/// One number from an evaluation, with the name of what it measures.
struct Headline {
    QString title;
    std::optional<double> value;
};

struct Evaluation {
    DataKind kind = DataKind::Table;
    std::size_t realRecords = 0;
    std::size_t syntheticRecords = 0;
    std::size_t testRecords = 0;
    std::vector<Finding> findings;
    Fidelity fidelity;
    Geometry geometry;
    Galleries galleries;
    Utility utility;
    Risk risk;
    QStringList notes; ///< What did not match between the files, such as a missing column.
    std::optional<Histories> histories; ///< For a table in which people have several rows.
    QStringList absentColumns;          ///< The real ones that the synthetic side lacks.
    QStringList copiedColumns; ///< Those in which it repeats a real name, address or sentence.
    /// For one of several linked tables: the share of its synthetic rows that join no parent or
    /// repeat a key.
    std::optional<double> orphans;

    /// For a table, the mean score of its pairs of columns. For images and vectors, the harmonic
    /// mean of precision and recall.
    Headline fidelityScore() const;
    /// The main model's AUC for two classes, its accuracy for more, or its R².
    Headline utilityScore(bool trainedOnReal = false) const;
    /// The same for a blind guess.
    Headline guessingScore() const;
    Headline riskScore() const;
};

using SharedEvaluation = std::shared_ptr<const HolderOnly<Evaluation>>;

/// One of linked tables, or with an empty name the only table or set of images.
struct ScoredTable {
    QString name;
    SharedEvaluation scores;
};

/// Both sides need a record, and a table needs a column that can be compared.
HolderOnly<Evaluation> evaluate(const Comparison& comparison, const EvaluationOptions& options = {},
                                const Progress& progress = {});

} // namespace understudy
