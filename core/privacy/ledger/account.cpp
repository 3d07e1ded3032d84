#include "core/privacy/ledger/account.h"

#include "core/base/phrase.h"
#include "core/privacy/accounting/interpretation.h"
#include "core/privacy/guarantee.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace understudy {
namespace {

/// One more record can replace one that a person already had, which is two changes. Noise for K ≥ 2
/// rows covers that, but noise for one row, for a count of people by their rows, or for a sampled
/// person's total does not.
bool coversOneRecord(const Plan& plan) {
    return !plan.unit().isPerson() || (plan.unit().maxRows >= 2 && plan.sampledShare() == 0);
}

/// Group privacy, for removing the person and adding them again.
Spending raisedToRecord(Spending amount) {
    return {2 * amount.epsilon, std::min(1.0, (1 + std::exp(amount.epsilon)) * amount.delta)};
}

} // namespace

QStringList entryKindNames() {
    return {"charge", "cap", "practice", "private", "join", "looked"};
}

void Account::addUp() {
    std::set<QString> units;
    for (const LedgerEntry& entry : entries) {
        for (const Plan& plan : entry.plans)
            units.insert(plan.unit().personColumn);
    }
    personColumn = units.size() == 1 ? *units.begin() : QString();
    spent = {};
    std::map<QString, std::set<int>> sitesOf;
    for (LedgerEntry& entry : entries) {
        entry.raised = units.size() > 1 && !std::ranges::all_of(entry.plans, coversOneRecord);
        entry.amount = entry.raised ? raisedToRecord(entry.recorded) : entry.recorded;
        if (!entry.shared.study.isEmpty()) {
            // For a person at n of the sites, δ grows to δ·(1 + e^ε + … + e^((n − 1)ε)).
            std::set<int>& sites = sitesOf[entry.shared.study];
            sites.insert(entry.shared.site);
            const double others = static_cast<double>(sites.size() - 1);
            entry.amount.delta =
                std::min(1.0, entry.amount.delta * std::exp(others * entry.amount.epsilon));
        }
        if (entry.kind == LedgerEntry::Kind::Charge)
            spent = spent + entry.amount;
    }
}

std::optional<Spending> Account::left() const {
    if (!cap)
        return std::nullopt;
    return Spending{std::max(0.0, cap->epsilon() - spent.epsilon),
                    std::max(0.0, cap->delta() - spent.delta)};
}

bool Account::affords(Spending cost) const {
    // Three runs at 0.1 must fit a cap of 0.3, although their sum in binary is above it.
    constexpr double rounding = 1 + 1e-12;
    return !cap || (spent.epsilon + cost.epsilon <= cap->epsilon() * rounding &&
                    spent.delta + cost.delta <= cap->delta() * rounding);
}

Quote Account::quote(const LedgerEntry& charge) const {
    Account after = *this;
    after.entries.push_back(charge);
    after.addUp();
    Quote quote{.added = after.entries.back().amount, .fits = after.affords({})};
    for (std::size_t i = 0; i < entries.size(); ++i)
        quote.added = quote.added + (after.entries[i].amount - entries[i].amount);
    quote.raised = quote.added.epsilon > charge.recorded.epsilon;
    const QString cost = Guarantee{quote.added, after.unit()}.text();
    const std::optional<Spending> before = left();
    if (!before)
        quote.summary = phrase("This spends %1. The data has no cap, and its total becomes ε = %2.",
                               cost, spentText(after.spent.epsilon));
    else if (quote.fits)
        quote.summary = phrase("This spends %1, for good, and leaves ε = %2 under the cap.", cost,
                               leftText(after.left()->epsilon));
    else
        quote.summary = phrase("This needs %1, but the data's cap leaves ε = %2 and δ = %3.", cost,
                               leftText(before->epsilon), leftText(before->delta));
    if (quote.raised)
        quote.summary +=
            ' ' +
            phrase("That is more than its own ε, because earlier runs protected another unit.");
    return quote;
}

double Account::deltaFor(double epsilon) const {
    const std::optional<Spending> room = left();
    const double share = room && room->epsilon > 0 ? room->delta * epsilon / room->epsilon : 1;
    if (share >= Budget::defaultDelta || share < Budget::smallestDelta)
        return Budget::defaultDelta;
    const double digit = std::pow(10, std::floor(std::log10(share)) - 1);
    return QString::number(std::floor(share / digit) * digit, 'g', 2).toDouble();
}

Budget Account::capFor(double epsilon) const {
    return Budget(epsilon,
                  cap ? cap->delta()
                      : std::clamp(2 * spent.delta, defaultCapDelta, Budget::largestPrivateDelta));
}

} // namespace understudy
