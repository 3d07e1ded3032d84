#include "core/workflow/sources/suggestions/sample.h"

#include "core/data/expression/expression.h"
#include "core/data/rules/rules.h"
#include "core/data/schema_json.h"
#include "core/numeric/random.h"
#include "core/workflow/sources/preparation.h"

#include <cmath>
#include <numeric>

namespace understudy::suggestions {
namespace {

constexpr qsizetype mostFields = 300;
constexpr std::size_t mostCells = 6'000'000;
constexpr std::size_t mostRows = 200'000;

Field fieldOf(const Column& column, const ColumnSpec& spec, const std::vector<double>& cells) {
    Field field{&column, spec, cells};
    std::ranges::copy_if(cells, std::back_inserter(field.values),
                         [](double cell) { return !std::isnan(cell); });
    std::ranges::sort(field.values);
    field.values.erase(std::ranges::unique(field.values).begin(), field.values.end());
    field.counts.resize(field.values.size() + 1);
    field.filled.resize((cells.size() + 63) / 64);
    for (const double cell : cells) {
        const std::size_t row = field.codes.size();
        field.filled[row / 64] |= std::uint64_t{std::isnan(cell) ? 0U : 1U} << row % 64;
        const auto place =
            std::isnan(cell) ? field.values.end() : std::ranges::lower_bound(field.values, cell);
        ++field.counts[field.codes.emplace_back(place - field.values.begin())];
    }
    return field;
}

} // namespace

bool Field::isNearlyConstant() const {
    return values.size() < 2 ||
           static_cast<double>(*std::max_element(counts.begin(), counts.end() - 1)) >
               0.97 * static_cast<double>(cells.size() - missing());
}

QString Field::term() const {
    return nameInExpression(name());
}

QString Field::literal(std::size_t code) const {
    return column->isNumeric()
               ? boundToText(values[code], column->type)
               : textInExpression(column->values[static_cast<qsizetype>(values[code])]);
}

Sample::Sample(const Source& source, const Request& request, const Inspection& inspection,
               const Progress& progress)
    : m_progress(progress) {
    QStringList names;
    for (const ColumnProfile& profile : inspection.columns) {
        const Column& column = profile.column;
        if (column.isModelled() && column.separator == 0 && names.size() < mostFields &&
            request.schema.specOf(column.name).formula.isEmpty())
            names << column.name;
    }
    const std::shared_ptr<const Dataset> data = preparedData(source.data, request.schema);
    std::vector<std::size_t> rows(data->size);
    std::iota(rows.begin(), rows.end(), 0);
    Random(0).shuffle(rows);
    rows.resize(std::min<std::size_t>({rows.size(), mostRows, mostCells / (names.size() + 1)}));
    const Supporters supporters(*data, request);
    for (const std::size_t row : rows)
        m_units.push_back(supporters.units()[row]);
    m_real =
        realCells(std::make_shared<Dataset>(data->select(rows)), request.schema, inspection, names);
    for (const QString& name : names) {
        checkpoint();
        const std::size_t index = indexOf(m_real.domain.columns, name);
        m_fields.push_back(fieldOf(m_real.domain.columns[index], request.schema.specOf(name),
                                   m_real.records.columns[index]));
    }
}

} // namespace understudy::suggestions
