// Counts a column's values. value_groups.cpp has the edits.

#include "core/workflow/sources/column_values.h"

#include "core/data/spelling.h"
#include "core/discovery/votes.h"
#include "core/workflow/sources/inspect_column.h"
#include "core/workflow/sources/preparation.h"
#include "core/workflow/sources/supporters.h"

#include <QHash>

#include <algorithm>
#include <numeric>

namespace understudy {
namespace {

/// For each record, the index of its group, or the number of groups.
std::vector<std::size_t> groupOfEachRecord(const std::shared_ptr<const Dataset>& data,
                                           Schema ungrouped, ColumnSpec spec) {
    std::vector<std::size_t> groups(data->size, spec.groups.size());
    if (spec.groups.empty())
        return groups;
    // Numbers for names keep a group apart from a value that is spelt like it.
    for (std::size_t group = 0; group < spec.groups.size(); ++group)
        spec.groups[group].name = QString::number(group);
    spec.keepsUngrouped = false;
    spec.other = QString::number(spec.groups.size());
    ungrouped.keep.clear();
    *std::ranges::find(ungrouped.columns, spec.name, &ColumnSpec::name) = spec;
    const std::shared_ptr<const Dataset> grouped = preparedData(data, ungrouped);
    const TextColumn& column = *grouped->columnNamed(spec.name);
    for (std::size_t record = 0; record < groups.size(); ++record) {
        if (const std::string_view number = column.cell(record); !number.empty())
            groups[record] = std::stoul(std::string(number));
    }
    return groups;
}

/// Gives each value one entry, however it is padded.
class ValueList {
public:
    explicit ValueList(std::vector<ValueCount>& values) : m_values(values) {}

    std::size_t placeOf(const QString& text) {
        if (!m_places.contains(text)) {
            m_places.insert(text, m_values.size());
            m_values.push_back({text});
        }
        return m_places.value(text);
    }

private:
    std::vector<ValueCount>& m_values;
    QHash<QString, std::size_t> m_places;
};

/// For each distinct text, the places of its value, or of its items. A missing cell has none.
std::vector<std::vector<std::size_t>> placesOfTexts(const TextColumn& text, const ColumnSpec& spec,
                                                    const Dialect& dialect, ValueList& list) {
    const std::vector<std::string> markers = declaredMarkers(spec);
    const char separator =
        spec.isList ? profileColumn(text, {spec}, dialect).column.separator : '\0';
    std::vector<std::vector<std::size_t>> places(text.distinct());
    for (std::size_t code = 0; code < places.size(); ++code) {
        const std::string_view value = trimmed(text.text(code));
        if (value.empty() || std::ranges::count(markers, value) > 0)
            continue;
        for (const std::string_view item :
             separator != 0 ? listItems(value, separator) : std::vector{value})
            places[code].push_back(list.placeOf(fromUtf8(item)));
    }
    return places;
}

} // namespace

bool ValueCount::canBeCopied() const {
    return isStated || units >= fewestSupporters;
}

HolderOnly<ValueCounts> countValues(const Source& source, const Request& request,
                                    const QString& column, const Progress& progress) {
    const ColumnSpec spec = request.schema.specOf(column);
    Schema ungrouped = request.schema;
    for (ColumnSpec& other : ungrouped.columns)
        other.groups.clear();
    const std::shared_ptr<const Dataset> data = preparedData(source.data, ungrouped);
    const TextColumn& text = data->columns[data->outline().column(column)];
    const std::vector<std::size_t> groups = groupOfEachRecord(data, ungrouped, spec);
    progress.checkpoint();
    const std::vector<std::uint32_t> units = Supporters(*data, request).units();
    progress.checkpoint();

    ValueCounts counts{.groupRecords = std::vector<std::size_t>(spec.groups.size())};
    ValueList list(counts.values);
    const auto places = placesOfTexts(text, spec, data->dialect, list);
    std::vector<std::size_t> byUnit(data->size);
    std::iota(byUnit.begin(), byUnit.end(), 0);
    std::ranges::stable_sort(byUnit, {}, [&](std::size_t record) { return units[record]; });
    std::vector<std::int64_t> latestUnit(counts.values.size(), -1);
    for (const std::size_t record : byUnit) {
        const std::vector<std::size_t>& own = places[text.codes[record]];
        const bool isGrouped = groups[record] < spec.groups.size();
        ++(isGrouped     ? counts.groupRecords[groups[record]]
           : own.empty() ? counts.missing
                         : counts.ungrouped);
        for (const std::size_t place : own) {
            ValueCount& value = counts.values[place];
            ++value.records;
            value.units += std::exchange(latestUnit[place], units[record]) != units[record] ? 1 : 0;
            if (isGrouped && !value.groups.contains(spec.groups[groups[record]].name))
                value.groups << spec.groups[groups[record]].name;
        }
    }
    for (const QString& value : spec.values.value_or(QStringList()))
        counts.values[list.placeOf(value)].isStated = true;
    for (const ValueGroup& group : spec.groups) {
        for (const QString& member : group.values) {
            ValueCount& value = counts.values[list.placeOf(member)];
            value.isStated = true;
            if (value.records == 0 && value.groups.isEmpty())
                value.groups << group.name;
        }
    }
    std::erase_if(counts.values,
                  [](const ValueCount& value) { return value.records == 0 && !value.isStated; });
    std::ranges::stable_sort(counts.values, std::greater(), &ValueCount::records);
    return HolderOnly(std::move(counts));
}

} // namespace understudy
