#include "core/methods/federated.h"

#include "core/base/error.h"

namespace understudy {

std::unique_ptr<Model> FederatedMethod::fit(const Fitting& fitting) const {
    const Setting& setting = fitting.setting;
    expect(setting.sites == 1, "one site for one curator");
    const Plan& plan = fitting.curator.plan();
    const Identity coordinator = Identity::generate();
    const Identity holder = Identity::generate();
    const Study study{.method = info().name,
                      .options = setting.options.values(),
                      .outline = setting.outline,
                      .declarations = setting.declarations,
                      .budget = plan.budget(),
                      .unit = plan.unit(),
                      .differentPeople = true,
                      .coordinator = coordinator.publicKey(),
                      .roster = {{phrase("The data holder"), holder.publicKey()}}};
    std::vector<std::unique_ptr<Site>> sites;
    sites.push_back(std::make_unique<Site>(
        study, holder, std::shared_ptr<Curator>(&fitting.curator, [](Curator*) {}),
        [&](const Seat& seat) { return siteRole(setting, seat); },
        Discovered{fitting.domain.written ? *fitting.domain.written : fitting.domain,
                   fitting.records}));
    LocalTransport transport(std::move(sites));
    Aggregator aggregator(study, coordinator, transport, fitting.progress);
    return coordinate({aggregator, fitting.domain, setting, plan, fitting.curator.random(),
                       fitting.progress, fitting.show, fitting.warn, [](const Observer&) {},
                       fitting.continuation});
}

} // namespace understudy
