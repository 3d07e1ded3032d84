#pragma once

#include "core/privacy/ledger/account.h"

namespace understudy {

/// Whether the sites of a run draw their noise alone, so that their guarantees compose, or share
/// it, so that only the bound for a group holds.
enum class SiteNoise { Independent, Shared };

/// The ε and δ that are stated for a result, and whom they are about. Every stated figure is worked
/// out here.
struct Guarantee : Spending {
    Unit unit;

    /// Of one run.
    static Guarantee of(const Plan& plan);
    /// Of any result that is chosen among runs which were planned together.
    static Guarantee of(const std::vector<Plan>& plans, double delta);
    /// Of the winner of a search, which `total` must cover.
    static Guarantee of(const SearchPlan& search, Budget total);

    /// With the guarantees of earlier results that were used, which add to it.
    Guarantee buildingOn(Spending earlier) const { return {*this + earlier, unit}; }
    /// For someone who is at each of the sites that all give this guarantee.
    Guarantee acrossSites(std::size_t sites, SiteNoise noise) const;
    /// What each site may spend so that acrossSites() is `whole`.
    static Spending shareOfSite(Budget whole, std::size_t sites, SiteNoise noise);

    /// As in "ε = 1 and δ = 1e-6 for each person", rounded up.
    QString text() const;
    /// The same without δ.
    QString shortText() const;
    /// What it allows an attacker, in plain words.
    QString attackerSentence() const;
};

/// What all runs on some people have spent, as a report states it.
struct RunningTotal {
    Guarantee spent;
    std::optional<Budget> cap;
    bool isCapOfFilter = false; ///< `spent` is that cap, and not a sum.
    bool holderLooked = false;
    bool onceMarkedPractice = false; ///< What was made of the data then is not in the total.

    /// From the accounts that were charged for the run `runId`: one, or one for each site's file.
    /// Where a person may be at all of those sites, `acrossSites` is that run's own guarantee.
    static RunningTotal of(const std::vector<Account>& accounts, const QString& runId,
                           std::optional<Spending> acrossSites = {});
};

} // namespace understudy
