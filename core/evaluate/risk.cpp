#include "core/evaluate/risk.h"

#include "core/base/error.h"
#include "core/evaluate/attacks.h"
#include "core/evaluate/geometry.h"

#include <QHashFunctions>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy {
namespace {

/// A control that fails less often than this leaves no room to show a leak.
constexpr double fewestControlFailures = 5;

/// In standard errors. Chance passes it about once in 4,000 trials, and one evaluation makes a
/// trial for each column.
constexpr double reachOfChance = 3.5;

double beyondChance(const Estimate& risk) {
    return risk.value - reachOfChance * risk.error;
}

std::vector<std::size_t> recordHashes(const Records& records) {
    std::vector<std::size_t> hashes(records.size);
    for (const std::vector<double>& column : records.columns) {
        for (std::size_t i = 0; i < column.size(); ++i)
            hashes[i] = std::isnan(column[i]) ? qHash(1, ~hashes[i])
                                              : qHashMulti(hashes[i], column[i], hashes[i]);
    }
    for (std::size_t i = 0; i < records.pixels.rows(); ++i)
        hashes[i] = qHashBits(&records.pixels(i), records.pixels.cols());
    for (std::size_t i = 0; i < records.features.rows(); ++i)
        hashes[i] = qHashBits(&records.features(i), records.features.row(i).size_bytes());
    return hashes;
}

double copiedShare(const Comparison& comparison) {
    std::vector<std::size_t> real = recordHashes(comparison.real);
    std::ranges::sort(real);
    const auto copies = std::ranges::count_if(recordHashes(comparison.synthetic), [&](auto hash) {
        return std::ranges::binary_search(real, hash);
    });
    return static_cast<double>(copies) / comparison.synthetic.size;
}

std::vector<Trial> attackWholeRecords(const Comparison& comparison, Records targets,
                                      const Records& control, const Progress& progress) {
    const std::size_t members = targets.size;
    targets.append(control);
    const auto nearest = nearestRecords(comparison.domain, targets, comparison.synthetic, progress);
    std::vector<double> seen;
    std::vector<double> unseen;
    for (std::size_t i = 0; i < nearest.size(); ++i)
        (i < members ? seen : unseen).push_back(nearest[i].second);
    return membershipTrials(seen, unseen);
}

std::vector<bool> firstPart(const Domain& domain, const QStringList& names) {
    const std::vector<std::size_t> columns = comparedColumns(domain);
    std::vector<bool> inPart(columns.size());
    for (std::size_t j = 0; j < columns.size(); ++j) {
        inPart[j] = names.isEmpty() ? j < columns.size() / 2
                                    : names.contains(domain.columns[columns[j]].name);
    }
    const auto count = std::count(inPart.begin(), inPart.end(), true);
    if (!names.isEmpty() && (count != names.size() || count == std::ssize(columns))) {
        throw badInput(
            phrase("The columns to link, %1, do not split the table in two.", names.join(", ")),
            phrase("Name some, but not all, of the columns that are compared, once each."));
    }
    return inPart;
}

std::vector<Attack> attacksOn(DataKind kind) {
    const Attack membership{"membership", phrase("Membership inference"),
                            phrase("Can someone who holds a record tell whether it was used?")};
    if (kind != DataKind::Table)
        return {membership};
    return {{"singling-out", phrase("Singling out"),
             phrase("Does a description that fits one synthetic row fit exactly one real row?")},
            {"linkability", phrase("Linkability"),
             phrase("Can two halves of a real row be joined again through a synthetic row?")},
            {"inference", phrase("Attribute inference"),
             phrase("Can someone who knows the rest of a real row find one hidden cell?")},
            membership};
}

void attackTable(const Comparison& comparison, const Records& members, const Records& control,
                 const EvaluationOptions& options, Random& random, std::vector<Attack>& attacks,
                 const Progress& progress) {
    const std::vector<std::size_t> columns = comparedColumns(comparison.domain);
    const std::vector<bool> inFirstPart = firstPart(comparison.domain, options.linkColumns);
    Attack& singlingOut = attacks[0];
    Attack& linkability = attacks[1];
    Attack& inference = attacks[2];
    singlingOut.trials = singleOut(comparison, options.attacks, random, progress);
    if (singlingOut.trials.empty())
        singlingOut.reason = phrase("Too few synthetic rows stand out to base guesses on.");
    const NeighbourFindings seen = findNeighbours(comparison, members, inFirstPart, progress);
    const NeighbourFindings unseen = findNeighbours(comparison, control, inFirstPart, progress);
    attacks[3].trials = membershipTrials(seen.distances, unseen.distances);
    if (columns.size() < 2) {
        linkability.reason = inference.reason = phrase("It needs at least two columns.");
        return;
    }
    linkability.trials = {scoreTrial("all-nearest", phrase("Through any of the nearest rows"),
                                     seen.linked, unseen.linked),
                          scoreTrial("one-nearest", phrase("Through one nearest row"),
                                     seen.linkedByLot, unseen.linkedByLot)};
    for (std::size_t j = 0; j < columns.size(); ++j) {
        const QString& name = comparison.domain.columns[columns[j]].name;
        inference.trials.push_back(scoreTrial(name, name, seen.inferred[j], unseen.inferred[j]));
    }
}

/// Kish's design effect of `sampled` rows, if all of a person's rows fare alike.
double designEffect(const People& people, std::size_t sampled) {
    double rows = 0;
    double pairs = 0;
    for (const People::History& history : people.histories) {
        rows += static_cast<double>(history.size());
        pairs += static_cast<double>(history.size() * (history.size() - 1));
    }
    return rows > 0 ? 1 + pairs / rows * static_cast<double>(sampled) / rows : 1;
}

/// Rows of one person are no independent targets, so they say less than their number suggests.
void widenForPeople(const Comparison& comparison, std::size_t members, std::size_t controls,
                    std::span<Attack> attacks) {
    const double factor = std::sqrt((designEffect(comparison.realPeople, members) +
                                     designEffect(comparison.testPeople, controls)) /
                                    2);
    for (Attack& attack : attacks) {
        for (Trial& trial : attack.trials) {
            if (trial.risk)
                trial.risk->error *= factor;
        }
    }
}

QString whyNoRisk(const Comparison& comparison) {
    if (comparison.real.size < fewestGuesses)
        return phrase("It needs at least %1 real records.", fewestGuesses);
    if (comparison.test.size == 0)
        return phrase("It needs a control: real test records that the synthesiser never saw.");
    if (comparison.test.size < fewestGuesses)
        return phrase("It needs at least %1 test records as its control.", fewestGuesses);
    return phrase("It succeeds against nearly every control record, so a leak would not show.");
}

} // namespace

Trial scoreTrial(QString name, QString title, std::span<const double> attack,
                 std::span<const double> control) {
    const double successes = std::reduce(attack.begin(), attack.end());
    Trial trial{std::move(name), std::move(title), attack.size(), successes / attack.size()};
    if (control.empty())
        return trial;
    const Estimate mean = meanOf(control);
    trial.controlRate = mean.share();
    if ((1 - mean.share()) * control.size() < fewestControlFailures)
        return trial;
    // A control that is scaled up to the real table's size varies more than a count of successes.
    Estimate baseline = successRate(mean.share() * control.size(), control.size());
    baseline.error = std::max(baseline.error, mean.error);
    trial.risk = excessRate(successRate(successes, attack.size()), baseline);
    return trial;
}

std::vector<Trial> membershipTrials(const std::vector<double>& members,
                                    const std::vector<double>& others) {
    const auto area = areaUnderCurve(others, members);
    if (!area)
        return {};
    // Without spread, as for a copy, the error is zero. No sample shows that much.
    const double error = std::max(area->error, 0.5 / std::min(members.size(), others.size()));
    const Trial ranking{"ranking",
                        phrase("By distance to the nearest synthetic record"),
                        members.size(),
                        area->value,
                        0.5,
                        Estimate{2 * area->value - 1, 2 * error}};

    std::vector<double> all = members;
    all.insert(all.end(), others.begin(), others.end());
    std::ranges::sort(all);
    const auto close = [limit = all[all.size() / 100]](std::vector<double> distances) {
        for (double& distance : distances)
            distance = distance <= limit ? 1 : 0;
        return distances;
    };
    const Trial closest =
        scoreTrial("close-match", phrase("By a very close match"), close(members), close(others));
    // When every record has its twin, as in a table of a few categories, distances say nothing.
    return closest.risk ? std::vector{ranking, closest} : std::vector{closest};
}

const Trial* Attack::strongest() const {
    const Trial* best = nullptr;
    double bestEvidence = 0;
    for (const Trial& trial : trials) {
        if (trial.risk && (best == nullptr || beyondChance(*trial.risk) > bestEvidence)) {
            best = &trial;
            bestEvidence = beyondChance(*trial.risk);
        }
    }
    return best;
}

std::optional<Estimate> Attack::risk() const {
    const Trial* trial = strongest();
    std::optional<Estimate> found = trial != nullptr ? trial->risk : std::nullopt;
    if (found)
        found->reachDown = reachOfChance;
    return found;
}

Attack::Verdict Attack::verdict() const {
    constexpr double widestReassuring = 0.2;
    const std::optional<Estimate> found = risk();
    if (!found)
        return Verdict::NotRun;
    if (beyondChance(*found) > 0)
        return Verdict::Leak;
    return found->high() > widestReassuring ? Verdict::Inconclusive : Verdict::NoClearLeak;
}

std::optional<Estimate> Risk::highest() const {
    std::optional<Estimate> top;
    for (const Attack& attack : attacks) {
        const std::optional<Estimate> risk = attack.risk();
        if (risk && (!top || risk->value > top->value))
            top = risk;
    }
    return top;
}

bool Risk::allRan() const {
    return std::ranges::all_of(attacks, [](const Attack& a) { return a.strongest() != nullptr; });
}

QString verdictTitle(Attack::Verdict verdict) {
    const QStringList titles{phrase("Could not run"), phrase("Too few records to tell"),
                             phrase("No clear leak"), phrase("Leak found")};
    return titles[static_cast<int>(verdict)];
}

QString verdictName(Attack::Verdict verdict) {
    return QStringList{"not-run", "inconclusive", "no-clear-leak",
                       "leak"}[static_cast<int>(verdict)];
}

Risk measureRisk(const Comparison& comparison, const EvaluationOptions& options, Random& random,
                 const Progress& progress) {
    Risk risk{attacksOn(comparison.domain.kind), copiedShare(comparison)};
    if (comparison.real.size >= fewestGuesses) {
        const std::size_t count = std::max(options.attacks, fewestGuesses);
        const Records members = sampleRecords(comparison.real, count, random);
        const Records control = sampleRecords(
            comparison.test, comparison.test.size < fewestGuesses ? 0 : count, random);
        if (comparison.domain.kind == DataKind::Table) {
            attackTable(comparison, members, control, options, random, risk.attacks, progress);
            widenForPeople(comparison, members.size, control.size, risk.attacks);
        } else if (control.size > 0) {
            risk.attacks[0].trials = attackWholeRecords(comparison, members, control, progress);
        }
    }
    if (comparison.realPeople.withSeveralRows() > 0)
        risk.attacks.push_back(attackPeople(comparison, options.attacks, random, progress));
    for (Attack& attack : risk.attacks) {
        if (attack.strongest() == nullptr && attack.reason.isEmpty())
            attack.reason = whyNoRisk(comparison);
    }
    return risk;
}

} // namespace understudy
