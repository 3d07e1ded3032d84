#include "core/workflow/sources/supporters.h"

#include "core/data/person_ids.h"
#include "core/workflow/sources/people.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy {

Supporters::Supporters(const Dataset& data, const Request& request)
    : m_records(data.size), m_unitOf(data.size) {
    QString person = request.unit.personColumn;
    if (person.isEmpty() && !request.rowsAreUnit)
        person = findRepeatedPeople(data).showToHolder().value_or(RepeatedPeople()).column;
    std::iota(m_records.begin(), m_records.end(), 0);
    std::iota(m_unitOf.begin(), m_unitOf.end(), 0);
    if (person.isEmpty())
        return;
    m_unitOf = personIds(data.columns[data.outline().column(person)]).codes.toVector();
    std::ranges::stable_sort(m_records, {}, [&](std::size_t record) { return m_unitOf[record]; });
}

std::vector<double> Supporters::count(const TextColumn& text, const std::vector<int>& cellOfText,
                                      std::size_t cells) const {
    std::vector<double> units(cells);
    std::vector<std::int64_t> latest(cells, -1);
    for (const std::size_t record : m_records) {
        const int cell = cellOfText[text.codes[record]];
        if (cell >= 0 && std::exchange(latest[cell], m_unitOf[record]) != m_unitOf[record])
            ++units[cell];
    }
    return units;
}

std::optional<double> Supporters::reached(const TextColumn& text,
                                          const std::vector<double>& ofText) const {
    std::vector<double> largest(m_unitOf.empty() ? 0 : std::ranges::max(m_unitOf) + 1, -HUGE_VAL);
    for (const std::size_t record : m_records)
        largest[m_unitOf[record]] =
            std::fmax(largest[m_unitOf[record]], ofText[text.codes[record]]);
    std::erase(largest, -HUGE_VAL);
    if (largest.size() < 2 * fewestSupporters)
        return {};
    std::ranges::nth_element(largest, largest.end() - fewestSupporters);
    return *(largest.end() - fewestSupporters);
}

} // namespace understudy
