#include "core/discovery/agreement.h"

#include "core/base/packing.h"
#include "core/data/cells.h"
#include "core/data/layout/calendar.h"
#include "core/data/rules/rules.h"
#include "core/discovery/categories.h"
#include "core/discovery/layout.h"
#include "core/discovery/stages.h"

#include <algorithm>
#include <map>

namespace understudy {
namespace {

/// Whole numbers at one site and fractions at another are one column of fractions.
ColumnType familyOf(const Column& column) {
    return column.type == ColumnType::Integer ? ColumnType::Real : column.type;
}

bool isEmpty(const Column& column) {
    return column.type == ColumnType::Category && column.values.isEmpty();
}

void agreeOnLayout(const Column& own, Column& agreed) {
    const auto kinds = [](const Column& c) { return c.dayKinds == 0 ? everyWeekday : c.dayKinds; };
    if (own.dayKinds != agreed.dayKinds)
        agreed.dayKinds = kinds(agreed) | kinds(own);
    agreed.splitsClock = agreed.splitsClock || own.splitsClock;
    for (const int offset : own.offsets) {
        if (!agreed.offsets.empty() && std::ranges::count(agreed.offsets, offset) == 0)
            agreed.offsets.push_back(offset);
    }
    if (own.gap && agreed.gap && own.gap->since == agreed.gap->since &&
        own.gap->inDays == agreed.gap->inDays) {
        agreed.gap->min = std::min(agreed.gap->min, own.gap->min);
        agreed.gap->max = std::max(agreed.gap->max, own.gap->max);
    }
}

/// `domains` has the largest site first, whose spelling the result keeps.
Column agreeOnColumn(const std::vector<const Domain*>& domains, std::size_t index) {
    std::map<ColumnType, double> support;
    for (const Domain* domain : domains) {
        if (!isEmpty(domain->columns[index]))
            support[familyOf(domain->columns[index])] += domain->records;
    }
    if (support.empty())
        return domains.front()->columns[index];
    const ColumnType family =
        std::max_element(support.begin(), support.end(), [](const auto& a, const auto& b) {
            return a.second < b.second;
        })->first;

    std::vector<Column> alike;
    for (const Domain* domain : domains) {
        if (const Column& own = domain->columns[index]; !isEmpty(own) && familyOf(own) == family)
            alike.push_back(own);
    }
    Column agreed = alike.front();
    agreed.lookedUpFrom.clear();
    // The gaps of different sites could form a circle.
    agreed.gap = domains.front()->columns[index].gap;
    for (const Column& own : alike) {
        agreeOnLayout(own, agreed);
        if (own.type == ColumnType::Real)
            agreed.type = own.type;
        agreed.min = std::min(agreed.min, own.min);
        agreed.max = std::max(agreed.max, own.max);
        agreed.decimals = std::max(agreed.decimals, own.decimals);
        agreed.nullable = agreed.nullable || own.nullable;
        agreed.step =
            agreed.step == own.step || isScientific(own) ? std::min(agreed.step, own.step) : 0;
        agreed.other = own.other.isEmpty() ? agreed.other : own.other;
        for (const int offset : own.offsets) {
            if (!agreed.offsets.empty() && std::ranges::count(agreed.offsets, offset) == 0)
                agreed.offsets.push_back(offset);
        }
        if (own.values != agreed.values) {
            agreed.values << own.values;
            agreed.values.removeDuplicates();
            sortCategories(agreed.values);
        }
    }
    if (!agreed.other.isEmpty())
        agreed.addOther(QString(agreed.other));
    return agreed;
}

std::vector<ClassLabel> agreeOnClasses(const std::vector<const Domain*>& domains) {
    std::vector<ClassLabel> classes = domains.front()->classes;
    const std::size_t first = classes.size();
    for (const Domain* domain : domains) {
        for (const ClassLabel& label : domain->classes) {
            if (std::ranges::find(classes, label.name, &ClassLabel::name) == classes.end())
                classes.push_back(label);
        }
    }
    if (classes.size() > first)
        std::sort(classes.begin(), classes.end(), [](const ClassLabel& a, const ClassLabel& b) {
            return std::tie(a.value, a.name) < std::tie(b.value, b.name);
        });
    return classes;
}

} // namespace

Domain agreeOnDomain(const Outline& outline, const Declarations& declarations,
                     const std::vector<Domain>& domains) {
    requireSound(!domains.empty());
    std::vector<const Domain*> bySize;
    double records = 0;
    for (const Domain& domain : domains) {
        QStringList names;
        for (const Column& column : domain.columns)
            names << column.name;
        requireSound(domain.kind == outline.kind &&
                     (domain.kind != DataKind::Table ||
                      names.mid(0, outline.columns.size()) == outline.columns) &&
                     (domain.kind != DataKind::Vectors || domain.dimension == outline.dimension));
        bySize.push_back(&domain);
        records += domain.records;
    }
    std::stable_sort(bySize.begin(), bySize.end(),
                     [](const Domain* a, const Domain* b) { return a->records > b->records; });
    Domain agreed = *bySize.front();
    if (domains.size() == 1)
        return agreed;

    agreed.records = records;
    agreed.dialect = outline.dialect;
    agreed.shape = outline.shape.value_or(agreed.shape);
    agreed.classes = agreeOnClasses(bySize);
    agreed.label.reset();
    agreed.columns.resize(std::min<std::size_t>(agreed.columns.size(), outline.columns.size()));
    for (std::size_t index = 0; index < agreed.columns.size(); ++index) {
        const Column& column = agreed.columns[index] = agreeOnColumn(bySize, index);
        if (column.name == declarations.label && column.isModelled())
            agreed.label = index;
    }
    const std::vector<Column>& largest = bySize.front()->columns;
    for (std::size_t index = 0; index < agreed.columns.size(); ++index) {
        std::optional<Gap>& gap = agreed.columns[index].gap;
        const auto keptType = [&](std::size_t j) {
            return j < agreed.columns.size() && familyOf(agreed.columns[j]) == familyOf(largest[j]);
        };
        if (gap && !(keptType(index) && keptType(indexOf(largest, gap->since))))
            gap.reset();
    }
    agreed.rules.clear();
    if (agreed.kind == DataKind::Table)
        addFormulasAndRules(declarations.schema, agreed);
    return agreed;
}

PrivateRecords recordsIn(Curator& curator, const Declarations& declarations, const Domain& agreed,
                         const Domain& own) {
    if (agreed.kind != DataKind::Table)
        return encodeImagesOrVectors(curator, declarations, agreed);
    Domain reading = agreed;
    reading.dialect = own.dialect;
    for (std::size_t index = 0; index < std::min(reading.columns.size(), own.columns.size());
         ++index) {
        Column& column = reading.columns[index];
        const Column& local = own.columns[index];
        if (familyOf(local) == familyOf(column) && !isEmpty(local)) {
            column.pattern = local.pattern;
            column.otherMissing << local.missingMarker << local.otherMissing;
        }
    }
    return encodeTable(curator, reading, {});
}

} // namespace understudy
