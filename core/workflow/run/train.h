#pragma once

// Private training on the real records, to set beside training on synthetic ones.
//
// It is the method "train", whose Run holds a training::Classifier. So prepare(), forecast(),
// tune(), Sweep, saveRun(), loadRun() and exportRun() (without a data file) all serve it.

#include "core/workflow/evaluation.h"
#include "core/workflow/experiments/tune.h"

namespace understudy {

/// For the form and for Request::options. The option "public" names the public data.
std::vector<OptionSpec> trainingOptions();

/// `request` for the method "train", with these options in place of its own.
Request trainingRequest(Request request, OptionValues options);

/// Whether the run's model is a classifier, which can be applied but not sampled.
bool isTrained(const Run& run);

struct Trained {
    Run run; ///< Safe to share.
    /// Its utility has one model, whose `synthetic` scores are the classifier's, on the same test
    /// records and by the same measures as the Evaluator's. See also Evaluation::utilityScore().
    HolderOnly<Evaluation> evaluation;
    std::optional<Tuned> search;
};

/// Checks the request and the test records, charges the ledger unless the source is practice data,
/// trains, and tests. The test records are `test`, or else the request's test share, or else the
/// training records themselves. With a `search` for this request, it runs that instead of one run.
Trained train(const Source& source, const Request& request, const Ledger& ledger,
              const std::shared_ptr<const Dataset>& test = {}, const Progress& progress = {},
              const ViewCallback& show = {}, const TunePlan* search = nullptr);

// What a trained run shows of itself. A run from a file has only the first of these.

/// The network and how it descended.
QJsonObject trainingToJson(const Run& run);
/// The public data's spectrum with its fit; empty unless the noise was curvature noise.
std::optional<Chart> trainingSpectrum(const Run& run);
/// The last steps of C, or of C⁻¹; empty for a run from a file or a search.
std::optional<HeatMap> trainingMixing(const Run& run, bool inverse = false);
/// The spectrum on the training records themselves at a few steps, beside the one that was assumed.
/// It takes up to a few seconds. Throws BadInput unless the source is practice data.
Chart spectrumDrift(const Source& source, const Run& run, const Progress& progress = {});

/// Writes a CSV file with a line for each record of `data`: its number, the prediction, and for
/// classes the probability of each. It tells of those records without noise. Throws BadInput when
/// `run` is no classifier, `data` lacks what it reads, or `path` is one of `inputs`.
void applyTrained(const Run& run, const std::shared_ptr<const Dataset>& data, const QString& path,
                  const QStringList& inputs = {}, const Progress& progress = {});

} // namespace understudy
