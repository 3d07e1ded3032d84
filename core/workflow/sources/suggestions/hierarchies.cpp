#include "core/data/cells.h"
#include "core/data/schema_json.h"
#include "core/workflow/sources/suggestions/searches.h"

namespace understudy::suggestions {
namespace {

/// Allowed combinations make their columns categories, which suits only a few numbers.
constexpr std::size_t mostFineNumbers = 30;
/// The share of rows that the combinations with enough supporters must hold.
constexpr double leastCovered = 0.95;

/// The coarse code that most rows of each fine code have, if nearly all rows agree with that.
std::optional<std::vector<std::uint32_t>> parentsOf(const Field& fine, const Field& coarse) {
    std::vector<std::uint32_t> parents(fine.counts.size());
    std::vector<std::size_t> leads(fine.counts.size());
    const std::size_t rows = fine.codes.size();
    // Boyer and Moore's majority vote.
    std::size_t doubts = 0;
    for (std::size_t row = 0; row < rows; ++row) {
        const std::uint32_t code = fine.codes[row];
        if (leads[code] == 0)
            parents[code] = coarse.codes[row];
        if (parents[code] == coarse.codes[row]) {
            ++leads[code];
        } else {
            --leads[code];
            if (static_cast<double>(++doubts) > tolerance * static_cast<double>(rows))
                return {};
        }
    }
    double breaks = 0;
    for (std::size_t row = 0; row < rows; ++row)
        breaks += parents[fine.codes[row]] == coarse.codes[row] ? 0 : 1;
    if (breaks > tolerance * static_cast<double>(rows) ||
        breaks * contrast > static_cast<double>(rows - std::ranges::max(coarse.counts)))
        return {};
    return parents;
}

QString combinationText(const Sample& sample, const Field& field, std::size_t code) {
    if (code == field.values.size())
        return {};
    // An open column becomes a category of the texts as the file spells them.
    return field.isNumber() && field.spec.type ? boundToText(field.values[code], field.column->type)
           : field.isNumber()
               ? CellCodec(*field.column, sample.real().domain.dialect).format(field.values[code])
               : field.column->values[static_cast<qsizetype>(field.values[code])];
}

QString describeHierarchy(const Rule& rule) {
    return phrase("%1 decides %2, in %3 combinations", rule.columns.front(),
                  rule.columns.mid(1).join(", "), rule.combinations.size());
}

/// The columns that the same values of one column decide make one rule.
void addHierarchy(const SuggestedRule& added, Found& found) {
    const auto fineOf = [](const QStringList& texts) { return texts.front(); };
    const auto same = std::ranges::find_if(found, [&](const SuggestedRule& other) {
        return other.pattern == added.pattern &&
               other.rule.columns.front() == added.rule.columns.front() &&
               std::ranges::equal(other.rule.combinations, added.rule.combinations, {}, fineOf,
                                  fineOf);
    });
    if (same == found.end())
        return found.push_back(added);
    same->rule.columns << added.rule.columns.back();
    for (std::size_t place = 0; place < added.rule.combinations.size(); ++place)
        same->rule.combinations[place] << added.rule.combinations[place].back();
    same->copied.push_back(added.copied.back());
    same->description = describeHierarchy(same->rule);
}

std::optional<SuggestedRule> hierarchyOf(const Sample& sample, const Field& fine,
                                         const Field& coarse) {
    const auto parents = parentsOf(fine, coarse);
    if (!parents)
        return {};
    const std::vector<std::size_t> rows = sample.supportedRows(
        fine, [&](std::size_t row) { return (*parents)[fine.codes[row]] == coarse.codes[row]; });
    Rule rule{.kind = Rule::Kind::Allowed, .columns = {fine.name(), coarse.name()}};
    std::size_t covered = 0;
    QStringList coarseValues;
    for (std::size_t code = 0; code < rows.size(); ++code) {
        if (rows[code] == 0)
            continue;
        covered += rows[code];
        rule.combinations.push_back({combinationText(sample, fine, code),
                                     combinationText(sample, coarse, (*parents)[code])});
        if (!rule.combinations.back()[1].isEmpty())
            coarseValues << rule.combinations.back()[1];
    }
    coarseValues.removeDuplicates();
    if (coarseValues.size() < 2 ||
        static_cast<double>(covered) < leastCovered * static_cast<double>(sample.size()))
        return {};
    SuggestedRule suggested{SuggestedRule::Pattern::Hierarchy, rule, describeHierarchy(rule)};
    for (const Field* field : {&fine, &coarse}) {
        ColumnSpec& spec =
            suggested.copied.emplace_back(ColumnSpec{.name = field->name(), .takenFromData = true});
        const auto isMissing = [&](const QStringList& texts) {
            return texts[field == &fine ? 0 : 1].isEmpty();
        };
        if (!field->column->missingMarker.isEmpty() &&
            std::ranges::any_of(rule.combinations, isMissing))
            spec.missing = QStringList{field->column->missingMarker};
    }
    return suggested;
}

} // namespace

void findHierarchies(const Sample& sample, Found& found) {
    std::vector<const Field*> fields;
    for (const Field& field : sample.fields()) {
        if (!isTemporal(field.column->type) && !field.isNearlyConstant() &&
            field.values.size() * fewestSupporters <= sample.size())
            fields.push_back(&field);
    }
    // The finest first, and categories before numbers that stand for them.
    std::ranges::stable_sort(fields, std::greater(), [](const Field* field) {
        return std::pair(field->values.size(), !field->isNumber());
    });
    const Found earlier = found;
    for (std::size_t coarse = 1; coarse < fields.size(); ++coarse) {
        sample.checkpoint();
        // Only the nearest level is named: town to region, and region to country.
        for (std::size_t fine = coarse; fine-- > 0;) {
            if (fields[fine]->isNumber() && fields[fine]->values.size() > mostFineNumbers)
                continue;
            const auto suggested = hierarchyOf(sample, *fields[fine], *fields[coarse]);
            if (suggested && !areLinked(earlier, {fields[fine], fields[coarse]})) {
                addHierarchy(*suggested, found);
                break;
            }
        }
    }
}

} // namespace understudy::suggestions
