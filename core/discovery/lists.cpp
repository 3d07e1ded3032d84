#include "core/discovery/lists.h"

#include "core/data/personal_details.h"
#include "core/data/spelling.h"

#include <algorithm>

namespace understudy {
namespace {

/// A list of more items counts for less in their rates.
constexpr double longestList = 8;

bool meansNoItem(const QString& text) {
    return isOneOf(text.toStdString(), " none no n/a na - nil nothing unknown ");
}

/// Each record offers one of its items, which a hash of its text picks.
QStringList findItems(std::size_t index, const ColumnSpec& spec, char separator,
                      const FoundCategories& whole, NoisyValue records, ColumnBudget& budget) {
    CategorySearch search(
        index, declaredMarkers(spec), records, budget, [&](std::string_view text) {
            const std::vector<std::string_view> items = listItems(text, separator);
            return std::string(
                items.empty() ? "" : items[qChecksum(QByteArrayView(text)) % items.size()]);
        });
    search.look(budget.left() / 2);
    QStringList items = search.found().values;
    std::ranges::stable_sort(items, std::greater(), [&](const QString& item) {
        return search.found().counts.at(item).count;
    });
    for (const QString& value : whole.values) {
        const std::string text = value.toStdString();
        std::ranges::transform(listItems(text, separator), std::back_inserter(items), fromUtf8);
    }
    items.removeDuplicates();
    return items;
}

NoisySums countItems(std::size_t index, const QStringList& items, char separator,
                     ColumnBudget& budget) {
    const PerRecord<std::uint64_t> sets =
        budget.curator().deriveFromText<std::uint64_t>(index, [&](std::string_view text) {
            std::uint64_t set = 0;
            for (const std::string_view item : listItems(text, separator)) {
                if (const qsizetype place = items.indexOf(fromUtf8(item)); place >= 0)
                    set |= std::uint64_t{1} << place;
            }
            return set;
        });
    const auto indicators = [&](const Block& block, std::span<int>, Rows<float> out) {
        const Rows<const std::uint64_t> own = block[sets];
        for (std::size_t i = 0; i < out.rows(); ++i) {
            for (std::size_t place = 0; place < out.cols(); ++place)
                out(i, place) = static_cast<float>(own(i) >> place & 1);
        }
    };
    const auto width = static_cast<std::size_t>(items.size());
    return budget.curator().sums(
        budget.draw(budget.left() / 2),
        {width, {std::sqrt(std::min<double>(width, longestList))}, indicators});
}

} // namespace

std::optional<FoundCategories> findLists(std::size_t index, const ColumnSpec& spec, char separator,
                                         const FoundCategories& whole, NoisyValue records,
                                         ColumnBudget& budget) {
    QStringList items =
        spec.values ? *spec.values : findItems(index, spec, separator, whole, records, budget);
    const auto none = std::ranges::find_if(items, meansNoItem);
    const QString empty = none == items.end() ? QString() : *none;
    if (items.size() > 1)
        items.removeIf(meansNoItem);
    items = items.mid(0, mostListItems);
    if (items.size() < (spec.values ? 1 : 2) ||
        (!spec.type && personalDetailOf(spec.name, items) != PersonalDetail::None))
        return {};
    sortCategories(items);
    const NoisySums counts = countItems(index, items, separator, budget);

    const bool isSpaced = separator == ',' && (whole.values.join("").contains(", ") ||
                                               !whole.values.join("").contains(','));
    const QString joint = QChar(separator) + QString(isSpaced ? " " : "");
    // As many lists as later counts can tell apart.
    const int draws = static_cast<int>(std::clamp(records.count / counts.noise, 100.0, 600.0));
    const double each = records.count / draws;
    FoundCategories found;
    for (int draw = 0; draw < draws; ++draw) {
        QStringList list;
        for (qsizetype place = 0; place < items.size(); ++place) {
            if (budget.curator().random().uniform() * records.count < counts.sums(0, place))
                list << items[place];
        }
        NoisyValue& expected = found.counts[list.isEmpty() ? empty : list.join(joint)];
        expected.count += each;
        expected.variance = std::pow(expected.count, 2);
    }
    for (const auto& [text, count] : whole.counts)
        found.counts[text] = count;
    for (const auto& [text, count] : found.counts)
        found.values << text;
    found.values.removeAll(QString());
    found.kept = records.count;
    return found;
}

} // namespace understudy
