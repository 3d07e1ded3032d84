#include "core/discovery/file_codes.h"

#include "core/data/cells.h"
#include "core/data/spelling.h"

#include <algorithm>
#include <cmath>

namespace understudy {

std::optional<Column> voteOnCodebook(const Question& question, const Poll& poll) {
    constexpr double mostUnlisted = 0.05;
    const std::vector<std::string> markers = declaredMarkers(question.spec);
    ColumnSpec spec = question.spec;
    spec.type = ColumnType::Category;
    QStringList& values = spec.values.emplace();
    for (const auto& [value, label] : question.form.valueLabels) {
        if (!value.isEmpty() && !question.form.missingCodes.contains(value) &&
            std::ranges::count(markers, value.toStdString()) == 0)
            values << value;
    }
    values.removeDuplicates();
    if (values.size() < 2)
        return {};
    const CellCodec codec({.values = values}, {});
    const int listed = unreadableCell();
    const auto ballot = [&](std::string_view text) {
        if (!std::isnan(codec.parse(text)))
            return listed;
        return markerIndex(trimmed(text), markers) == 0 ? 0 : listed + 1;
    };
    const NoisyCounts counts = poll(listed + 2, ballot, [&](const NoisyCounts& so) {
        return clearly * so.noise < mostUnlisted * so.values[listed] ||
               so.values[listed + 1] > std::max(6 * so.noise, so.values[listed]);
    });
    const double unlisted = clearCount(counts, listed + 1);
    if (unlisted > 0 && unlisted > mostUnlisted * counts.values[listed])
        return {};
    if (unlisted > 0)
        spec.other = spec.other.value_or(Column::usualOther);
    Column column = declaredColumn(spec);
    column.nullable = spec.nullable.value_or(clearCount(counts, 0) > 0);
    if (!spec.missing)
        column.otherMissing = question.form.missingCodes;
    return column;
}

void findMissingKinds(std::size_t index, const Question& question, double records,
                      ColumnBudget& budget, Column& column) {
    // Among dozens of codes that nobody holds, the usual threshold would let some pass.
    constexpr double clearAmongCodes = 4.3;
    QStringList codes = QStringList{QString()} + question.form.missingCodes;
    codes.removeIf([&](const QString& code) { return column.values.contains(code); });
    const auto ballot = [&](std::string_view text) {
        return static_cast<int>(codes.indexOf(fromUtf8(trimmed(text))));
    };
    const double share = NoiseTarget{0.004, records / 2000}.share(budget.curator().plan());
    const NoisyCounts counts = budget.count(index, codes.size(), ballot, share, 1, hasWinner);
    const auto countOf = [&](const QString& code) { return counts.values[codes.indexOf(code)]; };
    QStringList kinds = codes;
    kinds.removeIf(
        [&](const QString& code) { return countOf(code) <= clearAmongCodes * counts.noise; });
    std::ranges::stable_sort(kinds, std::greater(), countOf);
    if (kinds.isEmpty())
        return;
    column.otherMissing << std::exchange(column.missingMarker, kinds.front());
    if (kinds.size() > 1)
        column.missingKinds = kinds;
}

} // namespace understudy
