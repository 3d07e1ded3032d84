#include "core/discovery/categories.h"

#include "core/data/personal_details.h"
#include "core/data/spelling.h"
#include "core/numeric/scalar.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace understudy {

double thresholdInNoise(double records) {
    constexpr double usualLooks = 10;
    return normalTailInverse(std::min(Budget::defaultDelta / 2, chanceOfAnyUniqueValue / records) /
                             usualLooks);
}

NoiseTarget categoriesWant(double records, std::size_t columns) {
    return {std::min(0.015, 0.14 / static_cast<double>(columns)),
            records / 400 / thresholdInNoise(records), records / 10 / thresholdInNoise(records)};
}

NoiseTarget classesWant(double records) {
    NoiseTarget target = categoriesWant(records, 1);
    target.needed = records / 20 / thresholdInNoise(records);
    return target;
}

double secondLook(const NoiseTarget& target, double first, double left, double lost) {
    const double more = std::min(std::max(4 * first, 2 * target.usual), left);
    return lost > 0.1 && more > 1.5 * first ? more : 0;
}

FoundCategories findCategories(std::size_t index, const ColumnSpec& spec, double records,
                               double countNoise, const NoiseTarget& target, bool persist,
                               ColumnBudget& budget) {
    const std::vector<std::string> markers = declaredMarkers(spec);
    std::set<std::string, std::less<>> known;
    const auto key = [&](std::string_view text) -> std::optional<std::string> {
        text = trimmed(text);
        if (std::ranges::find(markers, text) != markers.end())
            text = {};
        return known.contains(text) ? std::nullopt : std::optional(std::string(text));
    };
    FoundCategories found;
    double unexplained = records;
    double variance = countNoise * countNoise;
    const auto look = [&](double share) {
        const NoisyKeys keys = budget.curator().selectKeys(budget.draw(share), index, key);
        for (std::size_t i = 0; i < keys.keys.size(); ++i) {
            if (keys.keys[i].empty()) {
                found.missing = true;
            } else {
                found.values << QString::fromStdString(keys.keys[i]);
                found.kept += keys.counts[i];
            }
            unexplained -= keys.counts[i];
            variance += keys.noise * keys.noise;
        }
        known.insert(keys.keys.begin(), keys.keys.end());
        found.threshold = keys.threshold;
        found.lost = unexplained > 3.5 * std::sqrt(variance) ? unexplained : 0;
    };
    const double share = std::min(target.share(budget.curator().plan()), budget.left());
    look(share);
    if (const double more = secondLook(target, share, budget.left(), found.lost / records);
        persist && more > 0)
        look(more);
    found.values.removeDuplicates();
    sortCategories(found.values);
    return found;
}

bool pointsToPeople(const QString& column, const FoundCategories& found) {
    // The few values that stand out of a column of unique ones are those of its frequent visitors.
    const bool standOut =
        found.lost > 9 * found.kept && !found.values.isEmpty() && !namedLikeThing(column) &&
        (namedLikePerson(column) || std::ranges::all_of(found.values, isShapedLikeName));
    return standOut || personalDetailOf(column, found.values) != PersonalDetail::None;
}

void sortCategories(QStringList& values) {
    std::vector<std::pair<double, QString>> keyed;
    for (const QString& value : values) {
        bool number = false;
        const double size = value.toDouble(&number);
        keyed.emplace_back(number && std::isfinite(size) ? size : HUGE_VAL, value);
    }
    std::ranges::sort(keyed, [](const auto& a, const auto& b) {
        return a.first != b.first ? a.first < b.first : a.second < b.second;
    });
    for (qsizetype i = 0; i < values.size(); ++i)
        values[i] = keyed[i].second;
}

} // namespace understudy
