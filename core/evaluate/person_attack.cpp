#include "core/base/phrase.h"
#include "core/evaluate/attacks.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace understudy {
namespace {

using Group = std::vector<People::History>;

Group samplePeople(const People& people, std::size_t most, Random& random) {
    Group group;
    for (const std::size_t person : sampleIndices(people.histories.size(), most, random))
        group.push_back(people.histories[person]);
    return group;
}

/// The mean of a person's numbers, or their commonest category. NaN when they have none.
double typicalCell(const Column& column, const std::vector<double>& cells,
                   const People::History& rows) {
    std::map<double, double> counts;
    double filled = 0;
    for (const std::size_t row : rows) {
        if (!std::isnan(cells[row])) {
            ++counts[cells[row]];
            ++filled;
        }
    }
    if (counts.empty())
        return NAN;
    if (!column.isNumeric())
        return std::ranges::max_element(counts, {}, [](auto& entry) { return entry.second; })
            ->first;
    double mean = 0;
    for (const auto& [cell, count] : counts)
        mean += cell * (count / filled);
    return mean;
}

/// A profile is one record for a whole person: the number of their rows, and the first, last and
/// typical cell of each column.
Domain profileDomain(const Domain& domain) {
    Domain profiles;
    profiles.columns.push_back({.type = ColumnType::Integer});
    for (const std::size_t c : comparedColumns(domain))
        profiles.columns.insert(profiles.columns.end(), 3, domain.columns[c]);
    return profiles;
}

Records profilesOf(const Domain& domain, const Records& records, const Group& group) {
    const std::vector<std::size_t> columns = comparedColumns(domain);
    Records profiles{.size = group.size()};
    profiles.columns.resize(1 + 3 * columns.size());
    for (const People::History& rows : group) {
        auto out = profiles.columns.begin();
        (out++)->push_back(static_cast<double>(rows.size()));
        for (const std::size_t c : columns) {
            const std::vector<double>& cells = records.columns[c];
            for (const double cell : {cells[rows.front()], cells[rows.back()],
                                      typicalCell(domain.columns[c], cells, rows)})
                (out++)->push_back(cell);
        }
    }
    return profiles;
}

std::vector<double> nearestDistances(const Comparison& comparison, const Records& targets,
                                     const Progress& progress) {
    std::vector<bool> inFirstPart(comparedColumns(comparison.domain).size());
    std::fill_n(inFirstPart.begin(), inFirstPart.size() / 2, true);
    return findNeighbours(comparison, targets, inFirstPart, progress).distances;
}

/// For the first people of a group, the mean distance of their rows from the nearest synthetic
/// ones. It stops at about `mostRows` rows.
std::vector<double> meanRowDistances(const Comparison& comparison, const Records& records,
                                     const Group& group, std::size_t mostRows,
                                     const Progress& progress) {
    constexpr std::size_t mostRowsEach = 50;
    std::vector<std::size_t> targets;
    std::vector<std::size_t> owners;
    std::vector<double> sizes;
    for (const People::History& rows : group) {
        if (targets.size() >= mostRows && sizes.size() >= fewestGuesses)
            break;
        const std::size_t taken = std::min(rows.size(), mostRowsEach);
        std::copy_n(rows.begin(), taken, std::back_inserter(targets));
        owners.resize(targets.size(), sizes.size());
        sizes.push_back(static_cast<double>(taken));
    }
    const std::vector<double> distances =
        nearestDistances(comparison, records.select(targets), progress);
    std::vector<double> means(sizes.size());
    for (std::size_t i = 0; i < distances.size(); ++i)
        means[owners[i]] += distances[i] / sizes[owners[i]];
    return means;
}

void addForms(Attack& attack, const QString& name, const QString& ranking, const QString& close,
              std::vector<Trial> trials) {
    for (Trial& trial : trials) {
        trial.title = trial.name == "ranking" ? ranking : close;
        trial.name.prepend(name + '-');
        attack.trials.push_back(std::move(trial));
    }
}

} // namespace

Attack attackPeople(const Comparison& comparison, std::size_t targets, Random& random,
                    const Progress& progress) {
    Attack attack{"person-membership", phrase("Membership of whole people"),
                  phrase("Can someone who holds all of a person's rows tell whether they were "
                         "used?")};
    if (comparison.test.size == 0)
        return attack;
    targets = std::max(targets, fewestGuesses);
    const Group members = samplePeople(comparison.realPeople, targets, random);
    const Group control = samplePeople(comparison.testPeople, targets, random);
    if (std::min(members.size(), control.size()) < fewestGuesses) {
        attack.reason = phrase("It needs at least %1 real people, and as many test people with "
                               "their ids.",
                               fewestGuesses);
        return attack;
    }

    const Domain& domain = comparison.domain;
    Comparison profiles;
    profiles.domain = profileDomain(domain);
    // The scales come from both groups, so that they favour neither.
    const Records seen = profilesOf(domain, comparison.real, members);
    const Records unseen = profilesOf(domain, comparison.test, control);
    profiles.real = seen;
    profiles.real.append(unseen);
    profiles.synthetic =
        profilesOf(domain, comparison.synthetic, comparison.syntheticPeople.histories);
    addForms(attack, "history", phrase("By distance to the nearest synthetic person"),
             phrase("By a very close synthetic person"),
             membershipTrials(nearestDistances(profiles, seen, progress),
                              nearestDistances(profiles, unseen, progress)));
    addForms(attack, "rows", phrase("By the mean distance of their rows"),
             phrase("By rows that all match closely"),
             membershipTrials(
                 meanRowDistances(comparison, comparison.real, members, targets, progress),
                 meanRowDistances(comparison, comparison.test, control, targets, progress)));
    return attack;
}

} // namespace understudy
