#include "core/workflow/sources/preparation.h"

#include "core/base/parallel.h"
#include "core/data/cells.h"
#include "core/data/expression/evaluation.h"
#include "core/data/rules/schema_expressions.h"
#include "core/data/spelling.h"
#include "core/discovery/votes.h"

#include <algorithm>
#include <unordered_map>

namespace understudy {
namespace {

constexpr std::size_t evaluatedAtOnce = 4096;

/// Evaluates conditions on the records of a file, and reads each column once.
class FileConditions {
public:
    FileConditions(const Dataset& data, const Schema& schema) : m_data(data), m_schema(schema) {}

    /// For each record, or with `byText` for each distinct text of the one column that it reads.
    std::vector<char> test(const Expression& condition, bool byText = false) {
        std::vector<std::pair<const TextColumn*, const std::vector<Value>*>> inputs;
        for (const QString& name : condition.columns()) {
            const TextColumn& column = *m_data.columnNamed(name);
            const auto [known, isNew] = m_values.try_emplace(name);
            if (isNew)
                known->second = valuesInFile(column, m_schema.specOf(name), m_data.dialect);
            inputs.emplace_back(&column, &known->second);
        }
        std::vector<char> results(byText ? inputs.front().first->distinct() : m_data.size);
        parallelRuns(results.size(), evaluatedAtOnce, [&](std::size_t begin, std::size_t end, int) {
            Workspace workspace{std::vector<Value>(inputs.size())};
            for (std::size_t i = begin; i < end; ++i) {
                std::ranges::transform(inputs, workspace.inputs.begin(), [&](const auto& input) {
                    return (*input.second)[byText ? i : input.first->codes[i]];
                });
                results[i] = evaluate(condition.root(), workspace).isTrue() ? 1 : 0;
            }
        });
        return results;
    }

private:
    const Dataset& m_data;
    const Schema& m_schema;
    std::map<QString, std::vector<Value>> m_values;
};

/// For each distinct text, the first group that lists it, or else the number of groups.
std::vector<std::size_t> listedGroups(const TextColumn& column, const ColumnSpec& spec,
                                      const Dialect& dialect) {
    Column listed{.type = ColumnType::Category};
    std::vector<std::size_t> groupOfValue;
    for (std::size_t group = 0; group < spec.groups.size(); ++group) {
        listed.values << spec.groups[group].values;
        groupOfValue.resize(listed.values.size(), group);
    }
    const CellCodec codec(listed, dialect);
    std::vector<std::size_t> groups(column.distinct());
    for (std::size_t code = 0; code < groups.size(); ++code) {
        const double cell = codec.parse(column.text(code));
        groups[code] =
            std::isnan(cell) ? spec.groups.size() : groupOfValue[static_cast<std::size_t>(cell)];
    }
    return groups;
}

/// For each record, the first group that fits, or else the number of groups.
std::vector<std::size_t> groupsOfRecords(const TextColumn& column, const ColumnSpec& spec,
                                         const Dialect& dialect, FileConditions& conditions) {
    std::vector<std::size_t> byText = listedGroups(column, spec, dialect);
    std::vector<std::size_t> byRecord(column.codes.size(), spec.groups.size());
    for (std::size_t group = 0; group < spec.groups.size(); ++group) {
        if (spec.groups[group].expression.isEmpty())
            continue;
        const Expression condition(spec.groups[group].expression);
        const bool isOwn = condition.columns() == QStringList{column.name};
        const std::vector<char> fits = conditions.test(condition, isOwn);
        std::vector<std::size_t>& first = isOwn ? byText : byRecord;
        for (std::size_t i = 0; i < fits.size(); ++i)
            first[i] = fits[i] != 0 ? std::min(first[i], group) : first[i];
    }
    for (std::size_t record = 0; record < byRecord.size(); ++record)
        byRecord[record] = std::min(byRecord[record], byText[column.codes[record]]);
    return byRecord;
}

TextColumn groupedColumn(const TextColumn& column, const ColumnSpec& spec, const Dialect& dialect,
                         FileConditions& conditions) {
    const std::vector<Value> values = valuesInFile(column, spec, dialect);
    const std::string other = spec.other.value_or(Column::usualOther).toStdString();
    TextColumn grouped{.name = column.name, .derived = column.derived};
    std::unordered_map<std::string, std::uint32_t> known;
    // The new code of each group, and then of each text that fits none.
    std::vector<std::optional<std::uint32_t>> codes(spec.groups.size() + column.distinct());
    for (const std::size_t group : groupsOfRecords(column, spec, dialect, conditions)) {
        const std::uint32_t own = column.codes[grouped.codes.size()];
        const bool fits = group < spec.groups.size();
        std::optional<std::uint32_t>& code = codes[fits ? group : group + own];
        if (!code) {
            const std::string text = fits                  ? spec.groups[group].name.toStdString()
                                     : spec.keepsUngrouped ? std::string(column.text(own))
                                     : values[own].isMissing() ? ""
                                                               : other;
            const auto [entry, isNew] = known.try_emplace(text);
            code = entry->second = isNew ? grouped.addText(text) : entry->second;
        }
        grouped.codes.push_back(*code);
    }
    return grouped;
}

} // namespace

std::vector<Value> valuesInFile(const TextColumn& column, const ColumnSpec& spec,
                                const Dialect& dialect) {
    const Column declared = declaredColumn(spec);
    const CellCodec codec(declared, dialect);
    const std::vector<std::string> markers = declaredMarkers(spec);
    // Among categories, "N" and "NA" are values.
    const bool isOpen = !spec.type && !spec.values;
    std::vector<Value> values(column.distinct());
    parallelRuns(values.size(), evaluatedAtOnce, [&](std::size_t begin, std::size_t end, int) {
        for (std::size_t code = begin; code < end; ++code) {
            const std::string_view text = trimmed(column.text(code));
            const int marker = markerIndex(text, markers);
            if (declared.isNumeric())
                values[code] = Value::of(valueTypeOf(declared.type),
                                         codec.parse(text) / unitsInValue(declared.type));
            else if (marker < 0 || (marker > 0 && !isOpen))
                values[code] = readValue(text, dialect.decimalMark);
            values[code].text = text;
        }
    });
    return values;
}

std::vector<char> recordsWhere(const Dataset& data, const Schema& schema,
                               const Expression& condition) {
    return FileConditions(data, schema).test(condition);
}

std::shared_ptr<const Dataset> preparedData(std::shared_ptr<const Dataset> data,
                                            const Schema& schema) {
    const auto isGrouped = [](const ColumnSpec& spec) { return !spec.groups.empty(); };
    if (schema.keep.isEmpty() && std::ranges::none_of(schema.columns, isGrouped))
        return data;
    const Outline outline = data->outline();
    for (const SchemaExpression& one : expressionsOf(schema)) {
        if (one.readsFile())
            one.check([&](const QString& name) {
                return outline.columns.contains(name) ? std::optional(ValueType::Any)
                                                      : std::nullopt;
            });
    }
    auto prepared = std::make_shared<Dataset>();
    if (schema.keep.isEmpty()) {
        *prepared = *data;
    } else {
        const std::vector<char> keeps = recordsWhere(*data, schema, Expression(schema.keep));
        std::vector<std::size_t> kept;
        for (std::size_t record = 0; record < keeps.size(); ++record) {
            if (keeps[record] != 0)
                kept.push_back(record);
        }
        *prepared = data->select(kept);
    }
    // Every group reads the cells as they were, so none is replaced until all are known.
    FileConditions conditions(*prepared, schema);
    std::map<std::size_t, TextColumn> grouped;
    for (const ColumnSpec& spec : schema.columns) {
        if (const std::size_t index = isGrouped(spec) ? outline.column(spec.name) : 0;
            isGrouped(spec))
            grouped[index] =
                groupedColumn(prepared->columns[index], spec, data->dialect, conditions);
    }
    for (auto& [index, column] : grouped)
        prepared->columns[index] = std::move(column);
    return prepared;
}

} // namespace understudy
