#pragma once

// Runs across sites: one data set cut into sites, one file for each, or sites in other processes.

#include "core/methods/federated.h"
#include "core/workflow/synthesize.h"

namespace understudy {

/// runCleared() for a data set that is cut into sites.
Run runSplit(const Source& source, const Prepared& prepared, Clearance clearance,
             const Progress& progress, const ViewCallback& show);

/// synthesize() for one file at each site. Each file is charged to its own account.
Run synthesizeFromFiles(const Source& first, const Prepared& prepared, const Ledger& ledger,
                        const Progress& progress, const ViewCallback& show);

// The two ends of a study whose sites are elsewhere

/// The study that a prepared request describes, for a roster of as many sites.
Study studyOf(const Prepared& prepared, const QByteArray& coordinatorKey,
              std::vector<Member> roster);

/// What a study asks of a site. Throws BadInput for one that no site would join.
Prepared planStudy(const Study& study);

/// preflight() for a site's owner, with its refusals as warnings. It throws BadInput only when the
/// data's outline, which is public, does not fit the study.
HolderOnly<QStringList> checkSiteData(const Source& source, const Study& study,
                                      const Progress& progress = {});

/// Takes part in a study that the data's owner has approved. The site makes its own plan from the
/// study, and charges `ledger` for it under its own cap. Throws BadInput before that charge when
/// the data does not fit. Of `progress` it heeds only stop requests.
std::unique_ptr<Site> joinStudy(const Source& source, const Study& study, const Identity& identity,
                                const Ledger& ledger, const Progress& progress = {},
                                const std::function<void()>& onCharge = {});

/// Runs a study as its coordinator, which holds no data and spends nothing. The statement's account
/// is left empty.
Run coordinateStudy(const Study& study, const Identity& identity, Transport& transport,
                    const Progress& progress = {}, const ViewCallback& show = {});

} // namespace understudy
