#pragma once

#include "core/federation/aggregator.h"
#include "core/federation/observer.h"
#include "core/methods/method.h"
#include "core/privacy/sites/pairwise.h"

namespace understudy {

/// Everything that a method may use at the aggregator. It has no curator.
struct Coordinating {
    Aggregator& sites;
    const Domain& domain;
    const Setting& setting;
    const Plan& plan; ///< Each site's.
    /// For choices that need not be secret. It repeats with a seed.
    Random& random;
    Progress progress;
    /// As in Fitting.
    std::function<void(const View&)> show;
    std::function<void(const QString&)> warn;
    /// States one observer's ε. A method that states none gives every observer the whole budget.
    std::function<void(const Observer&)> observe;
    Continuation* continuation = nullptr; ///< As in Fitting.
};

/// A method that works across sites. It comes as two roles that share nothing but messages.
/// Setting::sites says how many sites there are, and Setting::budget and plan() are each site's.
class FederatedMethod : public Method {
public:
    /// Throws BadInput for options that do not fit the number of sites.
    virtual TrustModel trust(const Setting& setting) const {
        return {Trust::Independent, setting.sites, setting.sites - 1};
    }

    /// The role sets its own noise and limits from `setting`, which is the study's. It may keep
    /// references to `setting` and to what `seat` refers to, but not to `seat` itself.
    virtual std::unique_ptr<SiteRole> siteRole(const Setting& setting, const Seat& seat) const = 0;

    /// Like fit(), must give a model whatever the noisy answers are.
    virtual std::unique_ptr<Model> coordinate(const Coordinating& coordinating) const = 0;

    /// The plain case is a study with one site, which runs the same roles and messages.
    std::unique_ptr<Model> fit(const Fitting& fitting) const final;
};

} // namespace understudy
