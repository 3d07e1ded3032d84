#pragma once

#include "core/workflow/linked/link_proposal.h"

namespace understudy {

/// Whether it is named after a kind of person, as "patients" is.
bool isNamedAfterPeople(const QString& table);

/// Fills in the proposal's keys and matches.
void findKeys(const Source& source, LinkProposal& proposal);

} // namespace understudy
