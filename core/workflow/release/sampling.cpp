#include "core/workflow/release/sampling.h"

#include "core/base/error.h"
#include "core/data/cells.h"
#include "core/data/rules.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

constexpr std::size_t largestRetry = 50'000;
/// Drawing gives up when fewer than one record in this many is acceptable.
constexpr std::size_t patience = 5'000;

QString listed(const QStringList& names) {
    constexpr qsizetype most = 20;
    return names.mid(0, most).join(", ") + (names.size() > most ? ", …" : "");
}

int classOf(const Domain& domain, const QString& condition) {
    const QString prefix = "label=";
    QStringList names;
    for (const ClassLabel& label : domain.classes)
        names << label.name;
    for (const bool byName : {true, false}) {
        for (std::size_t i = 0; i < domain.classes.size(); ++i) {
            const ClassLabel& label = domain.classes[i];
            if (byName ? condition == prefix + label.name
                       : label.value && condition == prefix + QString::number(*label.value))
                return static_cast<int>(i);
        }
    }
    throw badInput(phrase("The model has no class for \"%1\".", condition),
                   names.isEmpty()
                       ? phrase("It was made without labels, so leave the condition out.")
                       : phrase("Write label=CLASS, with one of: %1.", listed(names)));
}

double cellOf(const Column& column, const Dialect& dialect, const QString& value) {
    if (!column.isModelled())
        throw badInput(phrase("The model knows nothing about the column \"%1\".", column.name),
                       phrase("Choose another column."));
    const CellCodec codec(column, dialect);
    const double cell = codec.parse(value.toStdString());
    if (std::isnan(cell)     ? column.nullable && (value.isEmpty() || value == column.missingMarker)
        : column.isNumeric() ? cell >= column.min && cell <= column.max
                             : codec.format(cell) == value.trimmed() ||
                                   (!column.isOther(cell) && column.separator == 0))
        return cell;
    throw badInput(phrase("The column \"%1\" cannot be \"%2\" in this model.", column.name, value),
                   column.isNumeric() ? phrase("Give a value from %1 to %2.",
                                               codec.format(column.min), codec.format(column.max))
                                      : phrase("Give one of: %1.", listed(column.values)));
}

Condition conditionOf(const Domain& domain, const QString& text) {
    // A name may itself hold "=", so take the longest one that fits.
    const Column* best = nullptr;
    QStringList names;
    for (const Column& column : domain.columns) {
        names << column.name;
        if (text.startsWith(column.name + '=') &&
            (best == nullptr || column.name.size() > best->name.size()))
            best = &column;
    }
    if (best == nullptr)
        throw badInput(phrase("\"%1\" names no column of the model.", text),
                       phrase("Write COLUMN=VALUE, with one of: %1.", listed(names)));
    return {static_cast<std::size_t>(best - domain.columns.data()),
            cellOf(*best, domain.dialect, text.mid(best->name.size() + 1))};
}

/// Up to `most` of the records that meet the selection and the rules.
std::vector<std::size_t> acceptable(const Domain& domain, const Records& records,
                                    const Selection& selection, std::size_t most) {
    std::vector<bool> good =
        domain.rules.empty() ? std::vector(records.size, true) : obeysRules(domain, records);
    for (const auto& [column, wanted] : selection.conditions) {
        const Column& facts = domain.columns[column];
        const double tolerance = facts.isNumeric() ? resolution(facts) / 2 : 0;
        for (std::size_t i = 0; i < records.size; ++i) {
            const double cell = records.columns[column][i];
            good[i] = good[i] && (std::isnan(wanted) ? std::isnan(cell)
                                                     : std::abs(cell - wanted) <= tolerance);
        }
    }
    const auto matches = [](const std::vector<int>& values, std::size_t i,
                            std::optional<int> wanted) {
        return !wanted || values.empty() || values[i] == *wanted;
    };
    std::vector<std::size_t> kept;
    for (std::size_t i = 0; i < records.size && kept.size() < most; ++i) {
        if (good[i] && matches(records.labels, i, selection.label) &&
            matches(records.clusters, i, selection.cluster))
            kept.push_back(i);
    }
    return kept;
}

} // namespace

Selection parseSelection(const Domain& domain, const QStringList& conditions) {
    Selection selection;
    for (const QString& text : conditions) {
        bool repeated = selection.label.has_value();
        if (domain.kind == DataKind::Table) {
            const Condition condition = conditionOf(domain, text);
            repeated =
                std::any_of(selection.conditions.begin(), selection.conditions.end(),
                            [&](const Condition& c) { return c.column == condition.column; });
            selection.conditions.push_back(condition);
        } else {
            selection.label = classOf(domain, text);
        }
        if (repeated)
            throw badInput(phrase("\"%1\" is a second condition on the same column.", text),
                           phrase("Give one value for each column."));
    }
    return selection;
}

Records drawRecords(const Model& model, std::size_t count, const Selection& selection,
                    Random& random, const Progress& progress) {
    const Domain& domain = model.domain();
    Records result;
    result.columns.resize(domain.columns.size());
    for (std::size_t drawn = 0; result.size < count;) {
        progress.checkpoint();
        if (drawn > patience * (result.size + 20))
            throw badInput(phrase("The model hardly ever draws a record that meets the conditions "
                                  "and the rules."),
                           phrase("Drop a condition, or loosen a rule."));
        const std::size_t missing = count - result.size;
        const std::size_t expected = missing * (drawn + 1) / (result.size + 1) * 11 / 10 + 16;
        const std::size_t wanted =
            drawn == result.size ? missing : std::min(expected, largestRetry);
        const std::size_t batch = std::min(wanted, model.largestDraw().value_or(wanted));
        const auto share = [count](std::size_t done) {
            return std::min(1.0, static_cast<double>(done) / static_cast<double>(count));
        };
        Records records =
            model.sampleWith(progress.part(share(result.size), share(result.size + batch)), batch,
                             selection, random);
        expect(records.size == batch, "as many records as the model was asked for");
        drawn += batch;
        if (!domain.rules.empty())
            repairRules(domain, records, random);
        const std::vector<std::size_t> kept = acceptable(domain, records, selection, missing);
        if (kept.size() == count && batch == count)
            return records;
        result.append(records.select(kept));
    }
    return result;
}

} // namespace understudy
