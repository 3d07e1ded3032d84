#pragma once

// How many of each person's rows a run uses, when the holder has not said.

#include "core/discovery/discovery.h"

namespace understudy {

/// The plan's step that pays for the choice.
PlanStep rowLimitStep();

/// The cells of the histogram of people by their number of rows, each by its largest number. They
/// are also the limits to choose from.
std::span<const int> rowLimitCandidates();

/// Spends that step on the histogram. The curator's limit must be open.
NoisyCounts countPeopleByRows(Curator& curator);

/// The limit that balances the noise, which grows with it, against the bias of leaving rows out.
/// `plan` is the run's, with its limit open.
int chooseRowLimit(const NoisyCounts& people, const Plan& plan, const Outline& outline,
                   bool weighsRows = false);

/// Chooses a limit and weighs the rows to it. It sets the classes of `records` by which a method
/// can undo the weights.
void weighPeople(Curator& curator, PrivateRecords& records);

} // namespace understudy
