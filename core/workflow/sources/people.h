#pragma once

// Whether the records show that people repeat. All of this reads the real records without noise, so
// it may stop a run before the charge, and never changes one.

#include "core/data/personal_details.h"
#include "core/privacy/holder_only.h"
#include "core/workflow/run/request.h"
#include "core/workflow/sources/source.h"

namespace understudy {

struct RepeatedPeople {
    QString column;       ///< The one that most probably tells people apart.
    QString sign;         ///< A sentence that names it, and says what was seen.
    bool isPlain = false; ///< The column is named like a person's id, or holds personal details.
};

HolderOnly<std::optional<RepeatedPeople>> findRepeatedPeople(const Dataset& data,
                                                             const Progress& progress = {});

/// Unlike a bare "id", which may number the rows.
bool namedLikePeoplesOwnId(const QString& name);

/// What a column's typical cells are. A few odd records change nothing.
PersonalDetail personalDetailIn(const TextColumn& column);

/// Throws BadInput when the request would give a guarantee that is not about people, without the
/// holder having said so, or would publish people as the classes or the label.
void requirePeopleProtected(const Dataset& data, const Request& request,
                            const Progress& progress = {});

/// Whether an id occurs in both.
bool sharePeople(const Dataset& first, const Dataset& second, const QString& personColumn);

/// The plan, with an open limit on each person's rows settled as a run is likely to. For forecasts.
Plan withLikelyRowLimit(const Dataset& data, const Plan& plan, bool weighsRows);

/// For each number of rows, the people who have that many.
std::map<std::size_t, std::size_t> peopleByRows(const Dataset& data, const QString& personColumn);
/// withLikelyRowLimit() from those counts, which reads no record.
Plan withLikelyRowLimit(const std::map<std::size_t, std::size_t>& peopleByRows,
                        const Outline& outline, const Plan& plan, bool weighsRows);

} // namespace understudy
