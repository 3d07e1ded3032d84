#pragma once

// Evaluations and sweeps as CBOR, for kept_scores.h. They come from the real records without noise.

#include "core/workflow/sweep.h"

class QCborMap;
class QCborValue;

namespace understudy {

/// It leaves out the galleries, which hold real images.
QCborValue storedEvaluation(const HolderOnly<Evaluation>& evaluation);
SharedEvaluation restoredEvaluation(const QCborValue& stored);

/// It leaves out the points' runs and evaluations, which have files of their own.
QCborMap storedSweep(const SweepResults& results);
SweepResults restoredSweep(const QCborMap& stored);

} // namespace understudy
