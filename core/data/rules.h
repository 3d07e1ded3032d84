#pragma once

#include "core/data/domain.h"
#include "core/data/records.h"
#include "core/numeric/random.h"

namespace understudy {

/// A rule in a few words, such as "admitted ≤ discharged".
QString describeRule(const Rule& rule);

/// Whether the rule's columns are all there and, for AtMost, are both numbers or both dates.
bool ruleFits(const Rule& rule, const std::vector<Column>& columns);

/// For each record, whether it obeys all of the domain's rules, as it would be written. A date and
/// a date-time are compared by their days. Every rule must fit the domain's columns.
std::vector<bool> obeysRules(const Domain& domain, const Records& records);

/// Mends most records that break a rule by changing as few cells as it can. One repair may undo
/// another, or leave a selection, so check the records afterwards.
void repairRules(const Domain& domain, Records& records, Random& random);

} // namespace understudy
