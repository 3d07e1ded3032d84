#pragma once

#include "core/evaluate/analysis_comparison.h"
#include "core/evaluate/evaluate.h"
#include "core/workflow/run/run.h"
#include "core/workflow/sources/source.h"

namespace understudy {

/// Compares synthetic data, from any tool, with one real data set. It is immutable.
class Evaluator {
public:
    /// The request gives the schema, the label, the person and the order. The test records are
    /// `test`, or else the request's test share. It reads every record, so keep it off the GUI
    /// thread.
    Evaluator(const Source& real, const Request& request, std::shared_ptr<const Dataset> test = {},
              const Progress& progress = {});

    /// The real records, less the test share.
    const Dataset& real() const { return *m_real; }

    /// Records in the ledger that the holder looked, unless the data is for practice. Columns are
    /// matched by name; the notes tell of those that one side lacks, and of cells that do not fit.
    /// Throws BadInput when the two have nothing in common.
    HolderOnly<Evaluation> evaluate(const Dataset& synthetic, const Ledger& ledger,
                                    const EvaluationOptions& options = {},
                                    const Progress& progress = {}) const;

    /// The same for the records that sample() draws with the options' seed, so that a run has one
    /// set of scores wherever it is shown.
    HolderOnly<Evaluation> evaluate(const Run& run, const Ledger& ledger,
                                    const EvaluationOptions& options = {},
                                    const Progress& progress = {}) const;

    /// Fits each analysis to the real and to the synthetic records, with the survey weights in
    /// `weight` if it is given. It records the look as evaluate() does.
    HolderOnly<std::vector<AnalysisComparison>>
    compareAnalyses(const Dataset& synthetic, const QStringList& formulas, const QString& weight,
                    const Ledger& ledger, const Progress& progress = {}) const;

    /// Tests the classifier of a run of `train`; see train.h. Only the utility is filled in.
    /// Without test records it is tested on the real ones.
    HolderOnly<Evaluation> evaluateTrained(const Run& run, const Ledger& ledger,
                                           const Progress& progress = {}) const;
    /// Throws BadInput when the test records lack the label or a column that a classifier may read.
    void requireTestFitForTraining(const Request& request) const;

    /// As many records from a run's model as an export would hold, within reason.
    Dataset sample(const Run& run, std::uint64_t seed, const Progress& progress = {}) const;

private:
    std::shared_ptr<const Dataset> m_real;
    std::shared_ptr<const Dataset> m_test;
    std::optional<DataIdentity> m_account; ///< Empty for practice data.
    std::vector<Column> m_columns;
    QString m_label;
    QString m_person;
    QString m_order;
    Schema m_schema;
};

/// Synthetic records as a file of them would be read. A dropped column is there, but empty.
Dataset datasetOf(const Domain& domain, Records records);

} // namespace understudy
