#include "core/privacy/ledger/account.h"

#include "core/base/phrase.h"
#include "core/privacy/accounting/closed_form.h"
#include "core/privacy/accounting/interpretation.h"
#include "core/privacy/guarantee.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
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

bool isCharge(const LedgerEntry& entry) {
    return entry.kind == LedgerEntry::Kind::Charge;
}

/// Three runs at 0.1 must fit a cap of 0.3, although their sum in binary is above it.
constexpr double sumRounding = 1 + 1e-12;

bool isCurrent(const LedgerEntry& cap, const Account& account) {
    return account.cap && cap.recorded == Spending{account.cap->epsilon(), account.cap->delta()};
}

/// The entries on its cap, without those of a joined account whose cap gave way to a lower one.
std::vector<const LedgerEntry*> ownCaps(const Account& account) {
    std::vector<const LedgerEntry*> caps;
    for (const LedgerEntry& entry : account.entries) {
        if (entry.kind == LedgerEntry::Kind::Cap)
            caps.push_back(&entry);
        else if (entry.kind == LedgerEntry::Kind::Joined)
            std::erase_if(caps, [&](const LedgerEntry* cap) { return !isCurrent(*cap, account); });
    }
    return caps;
}

/// Whether the latest cap is that of the account, and stood with its filter before any charge.
bool isFilteredFromStart(const Account& account) {
    const auto firstCharge = std::ranges::find_if(account.entries, isCharge);
    bool stands = false;
    for (const LedgerEntry* cap : ownCaps(account))
        stands = (stands || cap < std::to_address(firstCharge)) && cap->rule == CapRule::Renyi &&
                 isCurrent(*cap, account);
    return stands;
}

} // namespace

QStringList capRuleNames() {
    return {"sum", "renyi"};
}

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
    summed = {};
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
        if (isCharge(entry))
            summed = summed + entry.amount;
    }
    for (const LedgerEntry* entry : ownCaps(*this))
        rule = entry->rule;
    spent = summed;
    filter.reset();
    if (!isFilteredFromStart(*this))
        return;
    filter.emplace(*cap);
    for (const LedgerEntry& entry : entries | std::views::filter(isCharge))
        filter->add(filter->costOf(entry, sitesOf[entry.shared.study].size() > 1));
    if (!filter->holds())
        filter.reset();
    else if (summed.epsilon > cap->epsilon() || summed.delta > cap->delta())
        spent = {cap->epsilon(), cap->delta()};
}

std::optional<Spending> Account::left() const {
    if (!cap)
        return std::nullopt;
    if (filter && summed.epsilon > 0)
        return Spending{std::min(cap->epsilon(),
                                 concentratedEpsilon(filter->left().divergence / filter->order(),
                                                     Budget::defaultDelta)),
                        filter->left().delta};
    return Spending{std::max(0.0, cap->epsilon() - spent.epsilon),
                    std::max(0.0, cap->delta() - spent.delta)};
}

bool Account::affords(const std::vector<LedgerEntry>& charges) const {
    Account after = *this;
    after.entries.insert(after.entries.end(), charges.begin(), charges.end());
    after.addUp();
    if (!cap || after.filter)
        return true;
    // Which rule holds must not depend on any result, so only the first charge may leave the
    // filter.
    Account first = *this;
    first.entries.insert(first.entries.end(), charges.begin(),
                         charges.begin() + (charges.empty() ? 0 : 1));
    first.addUp();
    if (filter && (summed.epsilon > 0 || first.filter))
        return false;
    return after.summed.epsilon <= cap->epsilon() * sumRounding &&
           after.summed.delta <= cap->delta() * sumRounding;
}

std::optional<std::size_t> Account::roomFor(LedgerEntry charge) const {
    if (!cap)
        return std::nullopt;
    charge.amount = charge.raised ? charge.amount : charge.recorded;
    // A cost of 0 gives an infinite number, which the other limit then bounds.
    const double runs =
        filter ? std::fmin(filter->left().divergence / filter->costOf(charge).divergence,
                           filter->left().delta * sumRounding / filter->costOf(charge).delta)
               : std::fmin((cap->epsilon() * sumRounding - summed.epsilon) / charge.amount.epsilon,
                           (cap->delta() * sumRounding - summed.delta) / charge.amount.delta);
    return static_cast<std::size_t>(std::clamp(runs, 0.0, 1e9));
}

QString Account::describeRoom() const {
    const auto latest = std::find_if(entries.rbegin(), entries.rend(), isCharge);
    if (!cap || latest == entries.rend())
        return {};
    const std::size_t runs = roomFor(*latest).value_or(0);
    const QString epsilon = spentText(latest->recorded.epsilon);
    return runs == 0
               ? phrase("The cap has no room for another run like the last, at ε = %1.", epsilon)
           : runs == 1
               ? phrase("The cap has room for 1 more run like the last, at ε = %1.", epsilon)
               : phrase("The cap has room for %1 more runs like the last, at ε = %2.", runs,
                        epsilon);
}

Quote Account::quote(const LedgerEntry& charge) const {
    Account after = *this;
    after.entries.push_back(charge);
    after.addUp();
    Quote quote{.added = after.entries.back().amount, .fits = affords({charge})};
    for (std::size_t i = 0; i < entries.size(); ++i)
        quote.added = quote.added + (after.entries[i].amount - entries[i].amount);
    quote.raised = quote.added.epsilon > charge.recorded.epsilon;
    const QString cost = Guarantee{quote.added, after.unit()}.text();
    const std::optional<Spending> before = left();
    if (!before)
        quote.summary = phrase("This spends %1. The data has no cap, and its total becomes ε = %2.",
                               cost, spentText(after.spent.epsilon));
    else if (quote.fits && after.filter)
        quote.summary =
            phrase("This spends %1, for good. More runs like it that the cap then allows: %2.",
                   cost, after.roomFor(after.entries.back()).value_or(0));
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
    double share = room && room->epsilon > 0 ? room->delta * epsilon / room->epsilon : 1;
    // Under a filter, a run sets aside at most half of its δ.
    if (filter && filter->left().divergence > 0)
        share = 2 * filter->left().delta *
                std::min(0.5, filter->order() * concentratedRho(epsilon, Budget::defaultDelta) /
                                  filter->left().divergence);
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
