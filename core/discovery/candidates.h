#pragma once

#include <QStringList>

namespace understudy {

/// Values that a column with the `found` ones is likely to hold too: "no" beside "yes", the other
/// weekdays, further bands like "[20-30)". They follow from public lists and from values that are
/// released already, so counting them needs no threshold.
QStringList publicCandidates(const QStringList& found);

} // namespace understudy
