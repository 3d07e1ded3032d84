#include "core/workflow/sources/suggestions/searches.h"

namespace understudy::suggestions {
namespace {

struct Flag {
    const Field* field = nullptr;
    std::uint32_t code = 0;        ///< Of the value that means "set".
    std::vector<std::size_t> rows; ///< In which it is set.
    bool isTaken = false;
};

std::optional<Flag> asFlag(const Sample& sample, const Field& field) {
    static const QStringList yes{"1", "\"1\"", "\"true\"", "\"yes\"", "\"y\"", "\"t\""};
    if (field.values.size() != 2 || (field.column->isNumeric() && field.literal(0) != "0"))
        return {};
    for (std::uint32_t code = 0; code < 2; ++code) {
        if (!yes.contains(field.literal(code), Qt::CaseInsensitive) ||
            !sample.supports([&](std::size_t row) { return field.codes[row] == code; }) ||
            !sample.supports([&](std::size_t row) { return field.codes[row] == 1 - code; }))
            continue;
        Flag flag{&field, code};
        for (std::size_t row = 0; row < sample.size(); ++row) {
            if (field.codes[row] == code)
                flag.rows.push_back(row);
        }
        return flag;
    }
    return {};
}

SuggestedRule oneHotRule(const std::vector<Flag*>& members, bool isComplete) {
    SuggestedRule suggested{SuggestedRule::Pattern::OneHot};
    QStringList terms;
    QStringList names;
    for (const Flag* flag : members) {
        const Field& field = *flag->field;
        names << field.name();
        terms << (field.isNumber()
                      ? field.term()
                      : QString("(%1 == %2)").arg(field.term(), field.literal(flag->code)));
        if (!field.isNumber() && !field.spec.values)
            suggested.copied.push_back({.name = field.name(), .takenFromData = true});
    }
    suggested.rule = ruleThat(terms.join(" + ") + (isComplete ? " == 1" : " <= 1"));
    suggested.description = isComplete ? phrase("Exactly one of %1 is set", names.join(", "))
                                       : phrase("At most one of %1 is set", names.join(", "));
    return suggested;
}

/// Gathers the later flags that are hardly ever set together with those before them.
void growOneHotSet(const Sample& sample, std::span<Flag> flags, Found& found) {
    std::vector<char> isSet(sample.size());
    std::vector<Flag*> members;
    double covered = 0;
    double clashes = 0;
    double clashesByChance = 0;
    const auto rows = static_cast<double>(sample.size());
    for (Flag& flag : flags) {
        const auto size = static_cast<double>(flag.rows.size());
        const auto shared = static_cast<double>(
            std::ranges::count_if(flag.rows, [&](std::size_t row) { return isSet[row] != 0; }));
        if (flag.isTaken || shared > tolerance * std::min(size, covered))
            continue;
        members.push_back(&flag);
        clashes += shared;
        clashesByChance += size * covered / rows;
        covered += size - shared;
        for (const std::size_t row : flag.rows)
            isSet[row] = 1;
    }
    const bool isComplete = rows - covered + clashes <= tolerance * rows;
    if (members.size() < (isComplete ? 2 : 3) ||
        clashesByChance < std::max({contrast * clashes, 2.0 * fewestSupporters, 0.02 * rows}))
        return;
    for (Flag* flag : members)
        flag->isTaken = true;
    found.push_back(oneHotRule(members, isComplete));
}

} // namespace

void findOneHotSets(const Sample& sample, Found& found) {
    std::vector<Flag> flags;
    for (const Field& field : sample.fields()) {
        if (std::optional<Flag> flag = asFlag(sample, field))
            flags.push_back(std::move(*flag));
    }
    for (std::size_t first = 0; first < flags.size(); ++first) {
        sample.checkpoint();
        if (!flags[first].isTaken)
            growOneHotSet(sample, std::span(flags).subspan(first), found);
    }
}

} // namespace understudy::suggestions
