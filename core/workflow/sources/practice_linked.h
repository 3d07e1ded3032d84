#pragma once

// The practice set of linked tables: patients, their visits, and what was prescribed at those.

#include "core/workflow/sources/practice.h"

namespace understudy {

constexpr auto linkedPracticeName = "hospital";

/// `visits` is the practice set whose histories it is cut from.
PracticeSet linkedPracticeSet(const PracticeSet& visits);

/// In the order of its links. The arguments are those of makePracticeData(), and count visits.
std::vector<Dataset> makePracticeTables(std::size_t records = 0, unsigned variant = 0);

} // namespace understudy
