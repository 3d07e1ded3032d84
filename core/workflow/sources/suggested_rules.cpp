#include "core/workflow/sources/suggested_rules.h"

#include "core/base/error.h"
#include "core/data/rules/rules.h"
#include "core/discovery/questions.h"
#include "core/workflow/sources/suggestions/searches.h"

#include <algorithm>
#include <map>

namespace understudy {
namespace {

constexpr std::size_t mostSuggestedOfPattern = 20;

/// Counts with the engine that a run uses, so that the figure is the one shown after adopting.
void measureSuggestion(SuggestedRule& suggested, const RealCells& real) {
    suggested.records = real.records.size;
    suggested.breaks = countBreaks(real, suggested.rule);
    // The rows are in random order, so shifting each column by another amount unlinks them.
    RealCells unlinked{real.domain, {.size = real.records.size}};
    unlinked.records.columns.resize(real.domain.columns.size());
    std::size_t shift = 0;
    for (const QString& name : columnsOf(suggested.rule)) {
        const std::size_t index = indexOf(real.domain.columns, name);
        std::vector<double>& cells = unlinked.records.columns[index] = real.records.columns[index];
        std::ranges::rotate(cells, cells.begin() + shift++ % cells.size());
    }
    suggested.breaksByChance = static_cast<double>(countBreaks(unlinked, suggested.rule)) /
                               static_cast<double>(suggested.records);
}

/// A rule matters by the rows that it sets right, and exceptions make it doubtful.
double meritOf(const SuggestedRule& suggested) {
    return suggested.breaksByChance / (1 + 100 * (1 - suggested.share()));
}

bool canBeAdopted(const SuggestedRule& suggested, const Outline& outline, Request request) {
    if (std::ranges::count(request.schema.rules, suggested.rule) > 0)
        return false;
    adoptRule(request.schema, suggested);
    try {
        questionsOf(outline, request.declarations());
        return true;
    } catch (const Error&) {
        return false;
    }
}

} // namespace

QString patternName(SuggestedRule::Pattern pattern) {
    return QStringList{"order", "sum", "skip", "hierarchy", "one_hot"}[static_cast<int>(pattern)];
}

HolderOnly<std::vector<SuggestedRule>> suggestRules(const Source& source, const Request& request,
                                                    const Inspection& inspection,
                                                    const Progress& progress) {
    if (source.data->kind != DataKind::Table || inspection.records < 2 * fewestSupporters)
        return {};
    progress.report(phrase("Looking for rules"), 0);
    const suggestions::Sample sample(source, request, inspection, progress);
    suggestions::Found found;
    suggestions::findOneHotSets(sample, found);
    suggestions::findSums(sample, found);
    suggestions::findOrders(sample, found);
    suggestions::findSkips(sample, found);
    suggestions::findHierarchies(sample, found);
    for (SuggestedRule& suggested : found) {
        progress.checkpoint();
        measureSuggestion(suggested, sample.real());
    }
    std::ranges::stable_sort(found, std::greater(), meritOf);
    const Outline outline = source.data->outline();
    std::map<SuggestedRule::Pattern, std::size_t> listed;
    suggestions::Found best;
    for (SuggestedRule& suggested : found) {
        if (listed[suggested.pattern] < mostSuggestedOfPattern &&
            canBeAdopted(suggested, outline, request)) {
            ++listed[suggested.pattern];
            best.push_back(std::move(suggested));
        }
    }
    return HolderOnly(std::move(best));
}

void adoptRule(Schema& schema, const SuggestedRule& suggested) {
    if (std::ranges::count(schema.rules, suggested.rule) == 0)
        schema.rules.push_back(suggested.rule);
    for (const ColumnSpec& copied : suggested.copied) {
        const auto spec = std::ranges::find(schema.columns, copied.name, &ColumnSpec::name);
        if (spec == schema.columns.end()) {
            schema.columns.push_back(copied);
        } else {
            spec->takenFromData = true;
            spec->missing = spec->missing ? spec->missing : copied.missing;
        }
    }
}

} // namespace understudy
