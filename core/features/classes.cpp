#include "core/features/classes.h"

#include "core/base/phrase.h"

#include <algorithm>
#include <cmath>

namespace understudy {

std::optional<std::size_t> classColumn(const Domain& domain) {
    if (domain.kind != DataKind::Table || !domain.label)
        return {};
    const Column& column = domain.columns.at(*domain.label);
    return column.isModelled() && !column.isNumeric() ? domain.label : std::nullopt;
}

QStringList classNames(const Domain& domain) {
    QStringList names;
    if (const auto label = classColumn(domain)) {
        names = domain.columns[*label].values;
        if (domain.columns[*label].nullable)
            names << phrase("(missing)");
    } else if (domain.kind != DataKind::Table) {
        for (const ClassLabel& one : domain.classes)
            names << one.name;
    }
    return names.isEmpty() ? QStringList{QString()} : names;
}

PerRecord<int> classesOf(Curator& curator, const Domain& domain, const PrivateRecords& records) {
    if (domain.kind != DataKind::Table)
        return records.labels;
    const auto label = classColumn(domain);
    return curator.derive<int>(1, [&](const Block& block, Rows<int> out) {
        if (!label)
            return;
        const Column& column = domain.columns[*label];
        const int missing = column.nullable ? static_cast<int>(column.values.size()) : -1;
        std::ranges::transform(
            block[records.columns[*label]].values(), out.data(),
            [&](double cell) { return std::isnan(cell) ? missing : static_cast<int>(cell); });
    });
}

double likelyClasses(const Outline& outline, const Declarations& declarations) {
    const QString& stated = declarations.label;
    const QString& label = stated.isEmpty() ? outline.labelColumn : stated;
    if (label.isEmpty())
        return 1;
    for (const ColumnSpec& column : declarations.schema.columns) {
        if (column.name == label && column.values)
            return std::max<double>(1, column.values->size());
    }
    return outline.kind == DataKind::Table ? 2 : 10;
}

} // namespace understudy
