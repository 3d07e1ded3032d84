#include "core/discovery/small_numbers.h"

#include "core/data/cells.h"
#include "core/data/spelling.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace understudy {
namespace {

/// Each number from 0 to this has a cell.
constexpr int lastCounted = 24;
constexpr int lastDigit = 9;
/// In deviations of the noise. An empty cell passes once in 500 times, or away from the digits,
/// where there are more cells and fewer real values, once in 6,000.
constexpr double clearDigit = 2.9;
constexpr double clearOther = 3.6;
/// From here on, a digit's count is worth a second look.
constexpr double doubtful = 2;

bool isSingleDigit(double number) {
    return number >= 0 && number <= lastDigit;
}

std::vector<double> countedNumbers() {
    std::vector<double> numbers(lastCounted + 1);
    std::iota(numbers.begin(), numbers.end(), 0);
    std::ranges::copy(noAnswerCodes(), std::back_inserter(numbers));
    std::ranges::sort(numbers);
    return numbers;
}

/// The noisy count of each number, in deviations of the noise.
class Evidence {
public:
    Evidence(const std::vector<double>& numbers, const NoisyCounts& counts) {
        const std::size_t first = counts.values.size() - numbers.size();
        for (std::size_t i = 0; i < numbers.size(); ++i)
            m_scores[numbers[i]] = counts.values[first + i] / counts.noise;
    }

    double operator[](double number) const {
        return m_scores.contains(number) ? m_scores.at(number) : 0;
    }

    std::vector<double> clearNumbers() const {
        std::vector<double> clear;
        for (const auto& [number, score] : m_scores) {
            if (score > (isSingleDigit(number) ? clearDigit : clearOther))
                clear.push_back(number);
        }
        return clear;
    }

    /// A lone value, or values with gaps, suggest rare codes beside them.
    bool leavesDoubt() const {
        const std::vector<double> clear = clearNumbers();
        if (clear.size() < 2 || clear.back() - clear.front() >= static_cast<double>(clear.size()))
            return true;
        return std::ranges::any_of(m_scores, [](const auto& one) {
            const auto [number, score] = one;
            return score < clearOther && score > (isSingleDigit(number) ? doubtful : clearDigit);
        });
    }

    /// Counts thin out slowly, so a tail shows in the sum of several numbers before it does in one.
    double endOfTail(double last, double clear) const {
        double sum = 0;
        for (int length = 1; length <= 4 && last + length <= lastCounted; ++length) {
            sum += (*this)[last + length];
            if (sum > clear * std::sqrt(length))
                return endOfTail(last + length, clear);
        }
        return last;
    }

    /// Whether empty numbers lie between full ones too abruptly for a count that thins out.
    bool hasGaps(const std::vector<double>& clear) const {
        for (std::size_t i = 1; i < clear.size(); ++i) {
            const double gap = clear[i] - clear[i - 1];
            if (gap > lastCounted || (gap > 1 && (*this)[clear[i - 1]] > 20 &&
                                      (*this)[clear[i - 1] + 1] < 2 && (*this)[clear[i]] > 6))
                return true;
        }
        return clear.front() < 0;
    }

private:
    std::map<double, double> m_scores;
};

/// The clear numbers, a flag's other value, and a tail.
std::vector<double> keptNumbers(const Evidence& evidence, bool isLabel) {
    std::vector<double> kept = evidence.clearNumbers();
    // A thin end is likely to go on, and a full one is not.
    if (!kept.empty() && kept.back() >= 0 && kept.back() <= lastCounted) {
        const bool isThin = kept.size() > 2 && evidence[kept.back()] < 20;
        for (const double end = evidence.endOfTail(kept.back(), isThin ? 2.2 : clearDigit);
             kept.back() < end;)
            kept.push_back(kept.back() + 1);
    }
    if (kept.size() == 1 && kept[0] >= 0 && kept[0] <= 2) {
        const double other = kept[0] != 1 ? 1 : evidence[0] > evidence[2] ? 0 : 2;
        if (isLabel || evidence[other] > 1.8)
            kept.insert(other < kept[0] ? kept.begin() : kept.end(), other);
    }
    return kept;
}

} // namespace

std::vector<NoisyValue> findSmallNumbers(const BoundsTask& task, ColumnBudget& budget,
                                         Column& column) {
    static const std::vector<double> numbers = countedNumbers();
    const ColumnSpec& spec = task.question.spec;
    Column unrounded = column;
    unrounded.type = spec.type.value_or(ColumnType::Real);
    const CellCodec codec(unrounded, budget.curator().outline().dialect);
    const std::vector<std::string> declared = declaredMarkers(spec);
    const int unreadable = unreadableCell();
    const int fraction = unreadable + 1;
    const int larger = fraction + 1;
    const auto cellOf = [&](double number) {
        const auto place = std::ranges::find(numbers, number);
        return place == numbers.end() ? larger
                                      : larger + 1 + static_cast<int>(place - numbers.begin());
    };
    const auto ballot = [&](std::string_view text) {
        if (const double number = codec.parse(text); !std::isnan(number))
            return number == std::floor(number) ? cellOf(number) : fraction;
        return missingCellOf(text, declared);
    };
    // A group of 2% should stand out. Most columns leave no doubt at the first look, so the few
    // that do can borrow for a second, which costs three times as much.
    const double columns = static_cast<double>(budget.curator().outline().columns.size());
    const NoiseTarget target{std::min(0.04, 0.15 / columns), task.records / 2000,
                             task.records / (task.question.label ? 300 : 150)};
    const double share = std::min(target.share(budget.curator().plan()), 0.6 * budget.left());
    budget.borrow(1.4);
    const auto isSettled = [&](const NoisyCounts& so) {
        const Evidence sofar(numbers, so);
        // A flag's other value matters however rare it is.
        const bool isSharp =
            clearOther * so.noise < task.records / (sofar.clearNumbers().size() > 1 ? 100 : 1000);
        return isSharp || !sofar.leavesDoubt() || so.values[larger] > clearDigit * so.noise;
    };
    const NoisyCounts counts = budget.count(task.index, larger + 1 + numbers.size(), ballot, share,
                                            std::min(1.0, 4 * share / budget.left()), isSettled);
    const Evidence evidence(numbers, counts);
    const std::vector<double> kept = keptNumbers(evidence, task.question.label);
    // This count is sharper than the vote on types, and may show fractions that the vote missed.
    if (clearCount(counts, fraction) > task.records / 100) {
        column.type = ColumnType::Real;
        column.decimals = spec.decimals.value_or(2);
        return {};
    }
    // With too little left to search for larger numbers, the small ones are better than none.
    const bool canSearch = budget.left() > share / 2;
    if (kept.empty() || (canSearch && (counts.values[larger] > clearDigit * counts.noise ||
                                       kept.back() == lastCounted)))
        return {};
    settleMissing(counts, spec, column);
    if (clearCount(counts, unreadable) > 0)
        column.nullable = spec.nullable.value_or(true);

    const bool areCodes = (task.question.label || evidence.hasGaps(kept)) && !spec.type &&
                          task.question.mayNeedCategories() && column.pattern.isEmpty();
    column.min = kept.front();
    column.max = kept.back();
    const double variance = counts.noise * counts.noise;
    std::vector<NoisyValue> measured;
    QStringList values;
    for (const double number : numbers) {
        const bool inside = number >= column.min && number <= column.max;
        // Between codes, a doubtful digit stays if it may be a group of some size.
        const bool likely = std::ranges::binary_search(kept, number) ||
                            (isSingleDigit(number) && evidence[number] > doubtful &&
                             counts.values[cellOf(number)] > task.records / 300);
        if (!inside || (areCodes && !likely))
            continue;
        measured.push_back({counts.values[cellOf(number)], variance});
        values << codec.format(number);
    }
    measured.push_back(missingCells(counts, unreadable + 1));
    if (areCodes)
        makeCategory(column, values);
    return measured;
}

} // namespace understudy
