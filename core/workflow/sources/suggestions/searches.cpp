#include "core/workflow/sources/suggestions/searches.h"

#include "core/data/rules/rules.h"

namespace understudy::suggestions {

bool areLinked(const Found& found, const std::vector<const Field*>& fields) {
    return std::ranges::any_of(found, [&](const SuggestedRule& suggested) {
        const QStringList names = columnsOf(suggested.rule);
        return std::ranges::all_of(
            fields, [&](const Field* field) { return names.contains(field->name()); });
    });
}

} // namespace understudy::suggestions
