#include "core/discovery/categories.h"

#include "core/data/personal_details.h"
#include "core/data/spelling.h"
#include "core/discovery/candidates.h"
#include "core/numeric/scalar.h"
#include "core/privacy/sites/key_search.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

/// A value needs about this many times the noise on its count, in a table of so many records.
double thresholdInNoise(double records) {
    constexpr double usualLooks = 10;
    return normalTailInverse(std::min(Budget::defaultDelta / 2, chanceOfAnyUniqueValue / records) /
                             usualLooks);
}

} // namespace

NoiseTarget categoriesTarget(double records, std::size_t columns) {
    return {std::min(0.015, 0.14 / static_cast<double>(columns)),
            records / 400 / thresholdInNoise(records), records / 10 / thresholdInNoise(records)};
}

NoiseTarget classesTarget(double records) {
    NoiseTarget target = categoriesTarget(records, 1);
    target.needed = records / 20 / thresholdInNoise(records);
    return target;
}

double likelyThreshold(const Plan& plan, double records, std::size_t columns, bool isLabel,
                       std::span<const double> shares) {
    const auto step = std::ranges::find(plan.steps(), PlanStep::Kind::Threshold, &PlanStep::kind);
    if (step == plan.steps().end())
        return 0;
    // The search inherits what the bounds leave, which is about as much again as its own step.
    const double most = 2 * step->share / static_cast<double>(isLabel ? 2 : columns + 1);
    const NoiseTarget target =
        isLabel ? classesTarget(records) : categoriesTarget(records, columns + 1);
    const auto thresholdAt = [&](double share) {
        return plan.unit().maxRows +
               thresholdInNoise(records) * plan.countNoise(std::min(share, 1.0));
    };
    const double first = std::min(target.share(plan), most);
    const double threshold = thresholdAt(first);
    double lost = 0;
    int found = 0;
    for (const double share : shares) {
        lost += share * records < threshold ? share : 0;
        found += share * records < threshold ? 0 : 1;
    }
    if (lost <= 0.1)
        return threshold;
    // The second look of CategorySearch::search().
    return thresholdAt(found >= 8 ? std::min(12 * first, 4 * most) : std::min(4 * first, most));
}

CategorySearch::CategorySearch(std::size_t column, std::vector<std::string> markers,
                               NoisyValue records, ColumnBudget& budget, Key key)
    : m_column(column),
      m_markers(std::move(markers)),
      m_records(records.count),
      m_budget(budget),
      m_key(std::move(key)),
      m_found{.rest = records} {}

std::string CategorySearch::keyOf(std::string_view text) const {
    text = trimmed(text);
    if (text.empty() || std::ranges::find(m_markers, text) != m_markers.end())
        return {};
    return m_key ? m_key(text) : std::string(text);
}

void CategorySearch::keep(const QString& value, NoisyValue count) {
    m_cells[value.toStdString()] = -1;
    m_found.rest = {m_found.rest.count - count.count, m_found.rest.variance + count.variance};
    if (m_found.counts.try_emplace(value, count).second && !value.isEmpty()) {
        m_found.values << value;
        m_found.kept += count.count;
    }
}

void CategorySearch::look(double share) {
    const auto unexplained = [&](std::string_view text) {
        std::string key = keyOf(text);
        return m_cells.contains(key) ? std::nullopt : std::optional(std::move(key));
    };
    // Raised weights would flatten the counts of common values, so only a later look has them.
    const NoisyKeys keys = m_budget.curator().selectKeys(
        m_budget.draw(share), m_column, unexplained, m_found.lost > m_records / 10);
    const double scale =
        keys.mass ? std::clamp(m_found.rest.count / std::max(1.0, *keys.mass), 0.3, 1.0) : 1;
    for (std::size_t i = 0; i < keys.keys.size(); ++i)
        keep(QString::fromStdString(keys.keys[i]),
             {scale * keys.counts[i], std::pow(scale * keys.noise, 2)});
    m_found.threshold = scale * keys.threshold;
    m_found.lost = m_found.rest.standsOut(3.5) ? m_found.rest.count : 0;
    sortCategories(m_found.values);
}

void CategorySearch::search(const NoiseTarget& target, bool persist) {
    // What is left for the candidates, whose counts need less than half of a key's threshold.
    constexpr double forKeys = 0.85;
    const bool isJoint = m_budget.curator().seat() != nullptr;
    // Across sites, a first look that suits common values leaves more for the columns with rare
    // ones.
    const double first = std::min(target.share(m_budget.curator().plan()) * (isJoint ? 0.5 : 1),
                                  forKeys * m_budget.left());
    look(first);
    // Such a look counts too roughly to show, by the difference, that a rare value is left.
    if (isJoint && persist && m_found.lost == 0) {
        const NoisyCounts others = m_budget.count(
            m_column, 1,
            [&](std::string_view text) { return m_cells.contains(keyOf(text)) ? -1 : 0; },
            first / 2, 1, [](const NoisyCounts&) { return true; });
        m_found.rest = m_found.rest.combined({others.values[0], others.noise * others.noise});
        m_found.lost = m_found.rest.standsOut(3) ? m_found.rest.count : 0;
    }
    const bool lostMany = persist && m_found.lost > m_records / (isJoint ? 200 : 10);
    // Many values that pass promise many more just below the threshold.
    const bool hasLongTail =
        lostMany && m_found.lost > m_records / 10 && m_found.values.size() >= 8;
    m_budget.borrow(hasLongTail ? 3 : 0);
    const double second =
        std::min(std::max((hasLongTail ? 12 : 4) * first * (isJoint ? jointKeyCost / 2 : 1),
                          2 * target.usual),
                 forKeys * m_budget.left());
    if (lostMany && second > 1.5 * first)
        look(second);
    // The rest is known only roughly, as a difference. A flag's other value may hide in it.
    if (!m_found.values.isEmpty() && (m_found.rest.standsOut(1) || m_found.values.size() == 1))
        countCandidates(m_found.values.size() == 1 ? first : first / 2);
}

void CategorySearch::countCandidates(double share) {
    QStringList candidates = publicCandidates(m_found.values);
    if (!m_found.hasMissing())
        candidates << QString();
    const int rest = static_cast<int>(candidates.size());
    for (int cell = 0; cell < rest; ++cell)
        m_cells[candidates[cell].toStdString()] = cell;
    const auto ballot = [&](std::string_view text) {
        const auto cell = m_cells.find(keyOf(text));
        return cell == m_cells.end() ? rest : cell->second;
    };
    // A little above the largest that noise alone is likely to reach among this many.
    const double clear = std::sqrt(2 * std::log(rest + 1.0)) + 1.4;
    // A doubtful count is repeated if it may be a flag's other value, or 1% of the records.
    const auto isSettled = [&](const NoisyCounts& so) {
        const double least =
            m_found.values.size() == 1 ? so.noise : std::max(1.5 * so.noise, m_records / 100);
        return std::none_of(so.values.begin(), so.values.end() - 1, [&](double count) {
            return count > least && count < clear * so.noise;
        });
    };
    m_budget.borrow(rest > 1 ? 1 : 0);
    const NoisyCounts counts = m_budget.count(m_column, rest + 1, ballot, share, 1, isSettled);
    const double variance = counts.noise * counts.noise;
    for (int cell = 0; cell < rest; ++cell) {
        if (counts.values[cell] > clear * counts.noise)
            keep(candidates[cell], {counts.values[cell], variance});
    }
    const NoisyValue unlisted{counts.values.back(), variance};
    // Candidates that fell short belong to the rest too, which only the difference shows.
    const NoisyValue shortfall{m_found.rest.count - unlisted.count,
                               m_found.rest.variance + variance};
    m_found.rest = shortfall.standsOut(3) ? m_found.rest : unlisted;
    m_found.lost = m_found.rest.standsOut(2.7) ? m_found.rest.count : 0;
    sortCategories(m_found.values);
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
