#pragma once

#include "core/analyses/formula.h"
#include "core/data/domain.h"

namespace understudy::analyses {

/// A run reads a category by the values that discovery kept, so a formula can ask about one that no
/// record seems to hold, and its fit would be confidently wrong. Throws BadInput where that leaves
/// an outcome or a comparison with nothing to tell apart, and returns notes on lesser losses.
///
/// It reads no records. Values that `schema` declares are never lost.
QStringList checkKeptValues(const Formula& formula, const Domain& domain, const Schema& schema);

} // namespace understudy::analyses
