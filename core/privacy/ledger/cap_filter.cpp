#include "core/privacy/ledger/cap_filter.h"

#include "core/privacy/accounting/closed_form.h"
#include "core/privacy/ledger/account.h"

namespace understudy {

// Half of δ turns the divergence into ε. The order is the one that admits the most zCDP. Stored
// caps are enforced by these choices, so they must never change.
CapFilter::CapFilter(Budget cap) : m_left{0, cap.delta() / 2} {
    constexpr int orders = 600;
    double mostRho = 0;
    for (int index = 0; index < orders; ++index) {
        const double order = 1 + 0.01 * std::pow(1.035, index);
        const double room = cap.epsilon() - renyiToEpsilonOffset(order, cap.delta() / 2);
        if (room / order > mostRho) {
            mostRho = room / order;
            m_order = order;
            m_left.divergence = room;
        }
    }
}

CapFilter::Cost CapFilter::costOf(const LedgerEntry& entry, bool sharesNoise) const {
    const Spending amount = entry.amount;
    // Together, such charges have only the sum of their ε, which bounds every divergence.
    if (sharesNoise)
        return {amount.epsilon, amount.delta};
    if (entry.raised || entry.plans.empty() || std::ranges::any_of(entry.plans, &Plan::isOpaque))
        return {RenyiCurve(Event::approximate(amount.epsilon, 0)).at(m_order), amount.delta};
    if (entry.law != TrialLaw::EachOnce)
        return {searchCurve(
                    {entry.plans.front(), {entry.plans.begin() + 1, entry.plans.end()}, entry.law})
                    .at(m_order),
                entry.plans.front().thresholdDelta()};
    Cost cost;
    for (const Plan& plan : entry.plans) {
        cost.divergence += m_order * plan.wholeRho();
        cost.delta += plan.setAsideDelta();
    }
    return cost;
}

void CapFilter::add(Cost cost) {
    m_left.divergence -= cost.divergence;
    m_left.delta -= cost.delta;
}

} // namespace understudy
