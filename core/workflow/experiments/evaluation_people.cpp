#include "core/data/expression/value.h"
#include "core/data/person_ids.h"
#include "core/workflow/experiments/evaluation_typing.h"

#include <cmath>

namespace understudy {
namespace {

/// A column that is not compared as numbers, such as a visit's id, is ranked by what its texts say.
std::vector<double> ranksOf(const Dataset& data, const Domain& domain, const Records& records,
                            const QString& order) {
    for (const std::size_t c : comparedColumns(domain)) {
        if (domain.columns[c].name == order && domain.columns[c].isNumeric())
            return records.columns[c];
    }
    const TextColumn* text = order.isEmpty() ? nullptr : data.columnNamed(order);
    if (text == nullptr)
        return {};
    std::vector<double> ofText(text->distinct());
    for (std::size_t code = 0; code < ofText.size(); ++code)
        ofText[code] = readValue(text->text(code), data.dialect.decimalMark).number;
    std::vector<double> ranks;
    ranks.reserve(data.size);
    for (const std::uint32_t code : text->codes)
        ranks.push_back(ofText[code]);
    return ranks;
}

People peopleOfSide(const Dataset& data, const Comparison& comparison, const Records& records) {
    People people{.ranks = ranksOf(data, comparison.domain, records, comparison.order)};
    const TextColumn* column = data.columnNamed(comparison.person);
    const TextColumn ids = column != nullptr ? personIds(*column) : TextColumn();
    std::vector<std::optional<std::size_t>> places(ids.distinct());
    for (std::size_t row = 0; row < data.size; ++row) {
        std::size_t place = people.histories.size();
        if (column != nullptr && !ids.cell(row).empty()) {
            std::optional<std::size_t>& known = places[ids.codes[row]];
            place = known.value_or(place);
            known = place;
        }
        if (place == people.histories.size())
            people.histories.emplace_back();
        people.histories[place].push_back(row);
    }
    people.sort();
    return people;
}

} // namespace

void findPeople(const Sides& sides, const QString& person, const QString& order,
                Comparison& comparison) {
    comparison.person = person;
    comparison.order = order;
    comparison.realPeople = peopleOfSide(sides.real, comparison, comparison.real);
    comparison.syntheticPeople = peopleOfSide(sides.synthetic, comparison, comparison.synthetic);
    // Lone rows would differ from real people by their number alone, and so fake a leak.
    if (sides.test.columnNamed(person) != nullptr)
        comparison.testPeople = peopleOfSide(sides.test, comparison, comparison.test);
}

} // namespace understudy
