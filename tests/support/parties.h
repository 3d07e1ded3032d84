#pragma once

#include "core/io/files.h"
#include "core/workflow/sites/remote_sites.h"
#include "tests/support/support.h"

namespace understudy::testing {

/// A site whose owner has approved the study, and that is paid for.
inline std::unique_ptr<Site> seatedSite(const Source& source, const Study& study,
                                        const Identity& identity, const Ledger& ledger) {
    Admission admission =
        admit({applicationOfSite(source, study, study.placeOf(identity.publicKey()))}, ledger, {});
    return joinStudy(admission, study, identity);
}

/// An identity whose keys for Flower are only placeholders.
inline Keyring keyringOf(const QString& name, const QString& folder) {
    return Keyring::create(name, {"node of " + name.toUtf8(), "node secret", "tls secret"}, folder);
}

/// Rows in which those in the east ward stay, and the others go home.
inline QByteArray wardTable(int rows) {
    QByteArray csv = "ward,outcome\n";
    for (int i = 0; i < rows; ++i)
        csv += i % 3 == 0 ? "east,stay\n" : "west,home\n";
    return csv;
}

/// A short study of such tables at ε = 2.
inline StudyDraft wardStudy(std::vector<IdentityCard> sites) {
    return {.title = "Stays",
            .outline = {.columns = {"ward", "outcome"}},
            .request = {.budget = Budget(2),
                        .method = "diffusion",
                        .options = {{"rounds", "3"}},
                        .sites = {.differentPeople = true}},
            .sites = std::move(sites),
            .address = {"127.0.0.1", 9443}};
}

inline QByteArray signedStudy(const StudyDraft& draft, const Keyring& coordinator) {
    return draftInvitation(draft, coordinator.card()).toBytes(coordinator.asCoordinator());
}

} // namespace understudy::testing
