// The edits of column_values.h.

#include "core/data/expression/expression.h"
#include "core/workflow/sources/column_values.h"
#include "core/workflow/sources/preparation.h"
#include "core/workflow/sources/supporters.h"

#include <QSet>

#include <algorithm>
#include <map>

namespace understudy {
namespace {

QString membership(const QString& column, const QStringList& values) {
    QStringList texts;
    std::ranges::transform(values, std::back_inserter(texts), textInExpression);
    return QString("%1 in (%2)").arg(nameInExpression(column), texts.join(", "));
}

ValueGroup& groupNamed(ColumnSpec& spec, const QString& name) {
    const auto found = std::ranges::find(spec.groups, name, &ValueGroup::name);
    if (found != spec.groups.end())
        return *found;
    // The first group of a category leaves its other values alone.
    if (spec.groups.empty())
        spec.keepsUngrouped = spec.type.value_or(ColumnType::Category) == ColumnType::Category;
    return spec.groups.emplace_back(ValueGroup{name});
}

void undeclare(ColumnSpec& spec, const QStringList& values) {
    const QSet<QString> gone(values.begin(), values.end());
    if (spec.values)
        spec.values->removeIf([&](const QString& value) { return gone.contains(value); });
    if (spec.values && spec.values->isEmpty())
        spec.values.reset();
}

/// The declared values that a condition on this column alone is true of.
QStringList declaredWhere(const ColumnSpec& spec, const Expression& condition) {
    if (!spec.values || condition.columns() != QStringList{spec.name})
        return {};
    std::vector<std::string> cells;
    std::ranges::transform(*spec.values, std::back_inserter(cells), &QString::toStdString);
    const Dataset list{.size = cells.size(), .columns = {TextColumn::fromCells(spec.name, cells)}};
    const std::vector<char> fits = recordsWhere(list, {{spec}}, condition);
    QStringList values;
    for (std::size_t place = 0; place < fits.size(); ++place) {
        if (fits[place] != 0)
            values << spec.values->at(static_cast<qsizetype>(place));
    }
    return values;
}

/// Removes empty groups, and with the last group whatever only makes sense beside one.
void tidyGroups(ColumnSpec& spec) {
    std::erase_if(spec.groups, [](const ValueGroup& group) {
        return group.expression.isEmpty() && group.values.isEmpty();
    });
    if (!spec.groups.empty())
        return;
    spec.keepsUngrouped = false;
    if (spec.type.value_or(ColumnType::Category) != ColumnType::Category || spec.min || spec.max ||
        spec.decimals || spec.pattern)
        spec.other.reset();
}

/// The texts of the values that may be written into the schema, which it marks if it must.
QStringList copyValues(ColumnSpec& spec, const std::vector<ValueCount>& values) {
    QStringList texts;
    for (const ValueCount& value : values) {
        if (value.canBeCopied()) {
            texts << value.text;
            spec.takenFromData = spec.takenFromData || !value.isStated;
        }
    }
    return texts;
}

} // namespace

QString prefixCondition(const QString& column, const QStringList& prefixes) {
    if (prefixes.isEmpty())
        throw badInput(phrase("The group has no prefix."),
                       phrase("Type what its values start with."));
    QStringList parts;
    for (const QString& prefix : prefixes)
        parts << QString("starts_with(%1, %2)")
                     .arg(nameInExpression(column), textInExpression(prefix));
    return parts.join(" or ");
}

QString rangeCondition(const QString& column, const QString& low, const QString& high) {
    const auto typeOf = [](const QString& end) { return readValue(end.toStdString(), '.').type; };
    const auto isNumber = [](const QString& end) {
        bool converts = false;
        const double number = end.toDouble(&converts);
        return end.isEmpty() || (converts && std::isfinite(number));
    };
    if (low.isEmpty() && high.isEmpty())
        throw badInput(phrase("The range has no ends."), phrase("Type at least one of them."));
    const bool areNumbers = isNumber(low) && isNumber(high);
    if (areNumbers && !low.isEmpty() && !high.isEmpty() && low.toDouble() > high.toDouble())
        throw badInput(phrase("The range ends before it starts."), phrase("Swap its ends."));
    const QString name = nameInExpression(column);
    const auto side = [&](const QString& end, const char* sign) {
        if (areNumbers)
            return QString("number(%1) %2 %3").arg(name, sign, end);
        if (typeOf(end) >= ValueType::Day)
            return QString("%1 %2 %3").arg(name, sign, textInExpression(end));
        return QString("left(%1, %2) %3 %4")
            .arg(name, QString::number(end.size()), sign, textInExpression(end));
    };
    QStringList sides;
    if (!low.isEmpty())
        sides << side(low, ">=");
    if (!high.isEmpty())
        sides << side(high, "<=");
    return sides.join(" and ");
}

void addGroup(ColumnSpec& spec, const QString& name, const QString& condition) {
    const QStringList absorbed = declaredWhere(spec, Expression(condition));
    ValueGroup& group = groupNamed(spec, name);
    if (!group.values.isEmpty())
        group.expression = membership(spec.name, std::exchange(group.values, {}));
    if (group.expression != condition)
        group.expression += (group.expression.isEmpty() ? "" : " or ") + condition;
    // A declared value that no cell can keep would still be drawn now and then.
    undeclare(spec, absorbed);
}

void removeGroup(ColumnSpec& spec, std::size_t index) {
    ValueGroup& group = spec.groups.at(index);
    if (spec.values) {
        *spec.values << group.values;
        spec.values->removeDuplicates();
    }
    group = {};
    tidyGroups(spec);
}

std::size_t moveValues(ColumnSpec& spec, const std::vector<ValueCount>& values,
                       const QString& group) {
    std::vector<ValueCount> moving = values;
    std::erase_if(moving, [&](const ValueCount& value) {
        return group.isEmpty() ? value.groups.isEmpty() : value.groups == QStringList{group};
    });
    const QStringList texts = copyValues(spec, moving);
    if (texts.isEmpty())
        return moving.size();
    const QSet<QString> moved(texts.begin(), texts.end());
    for (ValueGroup& from : spec.groups) {
        from.values.removeIf([&](const QString& value) { return moved.contains(value); });
        QStringList leaving;
        for (const ValueCount& value : moving) {
            if (value.canBeCopied() && value.groups.contains(from.name))
                leaving << value.text;
        }
        if (!from.expression.isEmpty() && !leaving.isEmpty())
            from.expression =
                QString("(%1) and not (%2)").arg(from.expression, membership(spec.name, leaving));
    }
    if (group.isEmpty()) {
        if (spec.values) {
            *spec.values << texts;
            spec.values->removeDuplicates();
        }
    } else if (ValueGroup& to = groupNamed(spec, group); to.expression.isEmpty()) {
        to.values << texts;
        undeclare(spec, texts);
    } else {
        addGroup(spec, group, membership(spec.name, texts));
    }
    tidyGroups(spec);
    return moving.size() - texts.size();
}

std::size_t declareValues(ColumnSpec& spec, const std::vector<ValueCount>& values) {
    std::vector<ValueCount> ungrouped = values;
    std::erase_if(ungrouped, [](const ValueCount& value) { return !value.groups.isEmpty(); });
    const QStringList texts = copyValues(spec, ungrouped);
    if (!texts.isEmpty()) {
        spec.values = spec.values.value_or(QStringList()) + texts;
        spec.values->removeDuplicates();
        spec.keepsUngrouped = !spec.groups.empty();
    }
    return ungrouped.size() - texts.size();
}

MergedSpellings mergeSpellings(ColumnSpec& spec, const ValueCounts& counts,
                               const std::vector<ValueCount>& chosen) {
    std::map<QString, std::vector<const ValueCount*>> spellings;
    for (const ValueCount& value : counts.values)
        spellings[value.text.toLower()].push_back(&value);
    QSet<QString> wanted;
    for (const ValueCount& value : chosen)
        wanted.insert(value.text.toLower());
    MergedSpellings result;
    for (const auto& [lower, all] : spellings) {
        const ValueCount& usual = *all.front();
        const auto others = std::span(all).subspan(1);
        const auto isApart = [&](const ValueCount* other) { return other->groups.isEmpty(); };
        const auto isCommon = [&](const ValueCount* other) {
            return isApart(other) && other->canBeCopied();
        };
        if (std::ranges::none_of(others, isApart) || (!chosen.empty() && !wanted.contains(lower)))
            continue;
        if (!usual.canBeCopied() || (chosen.empty() && std::ranges::none_of(others, isCommon))) {
            ++result.leftOut;
            continue;
        }
        result.merged << copyValues(spec, {usual});
        addGroup(
            spec, usual.groups.value(0, usual.text),
            QString("lower(%1) == %2").arg(nameInExpression(spec.name), textInExpression(lower)));
    }
    return result;
}

} // namespace understudy
