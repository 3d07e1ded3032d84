#pragma once

// Runs across sites: one data set cut into sites, one file for each, or sites in other processes.

#include "core/methods/federated.h"
#include "core/workflow/run/admit.h"
#include "core/workflow/run/synthesize.h"

namespace understudy {

/// runCleared() for a data set that is cut into sites.
Run runSplit(const Source& source, const Prepared& prepared, Clearance clearance,
             const Progress& progress, const ViewCallback& show);

/// For a run with one file at each site, of which `first` is open. Each is charged to its own
/// account.
std::vector<Application> applicationsOfSites(const Source& first, const Prepared& prepared,
                                             const Ledger& ledger, const Progress& progress);
/// runCleared() for those applications, once they are admitted and paid for.
Run runAtSites(const std::vector<Application>& sites, std::vector<Receipt>& receipts,
               const Progress& progress, const ViewCallback& show);

// The two ends of a study whose sites are elsewhere

/// The study that a prepared request describes, for a roster of as many sites.
Study studyOf(const Prepared& prepared, const QByteArray& coordinatorKey,
              std::vector<Member> roster);

/// What a study asks of a site. Throws BadInput for one that no site would join.
Prepared planStudy(const Study& study);

/// What a site applies for when its owner has approved a study: its own plan, under its own cap.
/// `place` is its own in the roster, and `rowsAreUnit` that owner's statement. Throws BadInput when
/// the data does not fit the study.
Application applicationOfSite(const Source& source, const Study& study, std::size_t place,
                              bool rowsAreUnit = false);

/// Charges that application, and takes the site's seat. Of `progress` it heeds only stop requests.
/// With `resumes`, it goes on with the study's earlier charge instead.
std::unique_ptr<Site> joinStudy(Admission& admission, const Study& study, const Identity& identity,
                                const Progress& progress = {}, bool resumes = false);

/// Runs a study as its coordinator, which holds no data and spends nothing. The statement's account
/// is left empty. A joint run keeps its JointTranscript in `transcriptFile`, and resumes from it.
Run coordinateStudy(const Study& study, const Identity& identity, Transport& transport,
                    const Progress& progress = {}, const ViewCallback& show = {},
                    const QString& transcriptFile = {});

} // namespace understudy
