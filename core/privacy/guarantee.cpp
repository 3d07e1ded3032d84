#include "core/privacy/guarantee.h"

#include "core/base/error.h"
#include "core/privacy/accounting/interpretation.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

/// How many times one site's δ it costs to hide a person who is at every site. For a group that is
/// 1 + e^ε + … + e^((sites − 1)ε).
double deltaFactor(double siteEpsilon, double sites, SiteNoise noise) {
    return noise == SiteNoise::Independent ? sites
                                           : std::expm1(std::min(sites * siteEpsilon, 700.0)) /
                                                 std::expm1(std::min(siteEpsilon, 350.0));
}

} // namespace

Guarantee Guarantee::of(const Plan& plan) {
    return {{plan.budget().epsilon(), plan.budget().delta()}, plan.unit()};
}

Guarantee Guarantee::of(const std::vector<Plan>& plans, double delta) {
    return {composedCost(plans, delta), plans.front().unit()};
}

Guarantee Guarantee::of(const SearchPlan& search, Budget total) {
    expect(searchCost(search, total.delta()).epsilon <= total.epsilon(),
           "a search within its budget");
    return {{total.epsilon(), total.delta()}, search.preparation.unit()};
}

Guarantee Guarantee::acrossSites(std::size_t sites, SiteNoise noise) const {
    const auto count = static_cast<double>(sites);
    // Twelve digits undo the rounding of shareOfSite(), so that a third of 1, three times, is 1.
    const auto tidy = [](double value) { return QString::number(value, 'g', 12).toDouble(); };
    return {
        {tidy(epsilon * count), tidy(std::min(1.0, delta * deltaFactor(epsilon, count, noise)))},
        unit};
}

Spending Guarantee::shareOfSite(Budget whole, std::size_t sites, SiteNoise noise) {
    const auto count = static_cast<double>(sites);
    const double epsilon = whole.epsilon() / count;
    return {epsilon, whole.delta() / deltaFactor(epsilon, count, noise)};
}

QString Guarantee::text() const {
    return phrase("ε = %1 and δ = %2 for each %3", spentText(epsilon), spentText(delta),
                  unit.noun());
}

QString Guarantee::shortText() const {
    return phrase("ε = %1 for each %2", spentText(epsilon), unit.noun());
}

QString Guarantee::attackerSentence() const {
    constexpr double falsePositiveRate = 0.01;
    const double percent =
        std::ceil(bestTruePositiveRate(*this, falsePositiveRate) * 1000 - 1e-6) / 10;
    if (percent >= 100)
        return phrase("At so large an ε, the guarantee alone does not stop an attacker who knows "
                      "all the other data from telling who is in it.");
    return unit.isPerson()
               ? phrase("An attacker who knows all the other data, and who wrongly points at 1% of "
                        "the "
                        "people who are not in it, can spot at most %1% of those who are.",
                        percent)
               : phrase(
                     "An attacker who knows all the other records, and who wrongly points at 1% of "
                     "the records that are not in the data, can spot at most %1% of those that "
                     "are. A "
                     "person with several records is easier to spot.",
                     percent);
}

RunningTotal RunningTotal::of(const std::vector<Account>& accounts, const QString& runId,
                              std::optional<Spending> acrossSites) {
    RunningTotal total{.spent = {{}, accounts.at(0).unit()}};
    Spending besides;
    for (const Account& account : accounts) {
        if (account.spent.epsilon >= total.spent.epsilon) {
            total.cap = account.cap;
            total.isCapOfFilter = account.spent != account.summed && !acrossSites;
        }
        total.spent.epsilon = std::max(total.spent.epsilon, account.spent.epsilon);
        total.spent.delta = std::max(total.spent.delta, account.spent.delta);
        if (account.unit() != total.spent.unit)
            total.spent.unit = {};
        total.holderLooked |= account.holderLooked;
        total.onceMarkedPractice |= account.everPractice;
        for (const LedgerEntry& entry : account.entries) {
            if (entry.kind == LedgerEntry::Kind::Charge)
                besides =
                    besides + (entry.runId == runId ? entry.amount - entry.recorded : entry.amount);
        }
    }
    if (acrossSites)
        total.spent = {*acrossSites + besides, total.spent.unit};
    return total;
}

} // namespace understudy
