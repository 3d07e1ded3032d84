#pragma once

#include "core/evaluate/evaluate.h"

namespace understudy {

/// The main model's scores beside that of a blind guess, in one measure.
struct GainOverGuessing {
    QString measure;
    double guessing = 0;
    double synthetic = 0;
    double real = 0;
};

/// A table's classes are measured by AUC, since accuracy hardly moves when one of them is most of
/// the records. Empty unless models were trained on both sides.
std::optional<GainOverGuessing> gainOverGuessing(const Evaluation& evaluation);

} // namespace understudy
