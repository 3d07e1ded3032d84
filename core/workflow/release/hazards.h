#pragma once

#include "core/workflow/run/run.h"

namespace understudy {

/// A pitfall that NIST SP 800-226 warns of, and how one run stands to it.
struct Hazard {
    QString name; ///< Fixed, such as "small-groups".
    QString question;
    QString answer;              ///< It can be read without the question.
    bool needsAttention = false; ///< The report's summary repeats it.
};

std::vector<Hazard> hazardsOf(const Run& run);

} // namespace understudy
