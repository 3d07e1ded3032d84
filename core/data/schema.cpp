#include "core/data/schema.h"

#include "core/data/domain.h"

#include <algorithm>

namespace understudy {

ColumnSpec asGrouped(const ColumnSpec& spec) {
    if (spec.groups.empty())
        return spec;
    ColumnSpec grouped{.name = spec.name,
                       .type = ColumnType::Category,
                       .values = spec.values,
                       .nullable = spec.nullable,
                       .missing = spec.missing,
                       .takenFromData = spec.takenFromData,
                       .other = spec.other,
                       .perPerson = spec.perPerson};
    if (spec.keepsUngrouped && !spec.values)
        return grouped;
    QStringList values;
    for (const ValueGroup& group : spec.groups)
        values << group.name;
    values << spec.values.value_or(QStringList());
    if (!spec.keepsUngrouped)
        values << grouped.other.emplace(spec.other.value_or(Column::usualOther));
    values.removeDuplicates();
    grouped.values = values;
    return grouped;
}

ColumnSpec Schema::specOf(const QString& name) const {
    const auto found = std::ranges::find(columns, name, &ColumnSpec::name);
    return found == columns.end() ? ColumnSpec{name} : *found;
}

} // namespace understudy
