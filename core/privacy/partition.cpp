#include "core/privacy/partition.h"

#include "core/base/error.h"
#include "core/data/dataset.h"
#include "core/data/person_ids.h"
#include "core/numeric/random.h"
#include "core/privacy/noise.h"

#include <limits>

namespace understudy {
namespace {

/// For each person, one of their records, chosen by their own draws.
std::vector<std::size_t> spokesmen(const TextColumn& person, const SecretHash& hash) {
    std::vector<std::size_t> chosen(person.distinct());
    std::vector<std::uint64_t> lowest(person.distinct(), std::numeric_limits<std::uint64_t>::max());
    std::vector<std::uint64_t> seen(person.distinct());
    for (std::size_t record = 0; record < person.codes.size(); ++record) {
        const std::uint32_t code = person.codes[record];
        if (const std::uint64_t draw = hash(person.text(code), ++seen[code]);
            draw <= lowest[code]) {
            lowest[code] = draw;
            chosen[code] = record;
        }
    }
    return chosen;
}

} // namespace

std::vector<Partition::Part> Partition::divide(const Dataset& data, Clearance clearance,
                                               std::size_t parts, std::optional<std::size_t> column,
                                               const Chances& chances) {
    expect(std::exchange(clearance.m_valid, false), "a clearance that was not used before");
    expect(parts >= 1 && (!column || *column < data.columns.size()), "parts of the data");
    NoiseSource noise(clearance.m_seed);
    const SecretHash hash(noise);
    const Unit& unit = clearance.plan().unit();
    const TextColumn ids = unit.isPerson()
                               ? personIds(data.columns[data.outline().column(unit.personColumn)])
                               : TextColumn();
    const TextColumn* person = unit.isPerson() ? &ids : nullptr;
    const std::vector<std::size_t> spokesman =
        person != nullptr ? spokesmen(*person, hash) : std::vector<std::size_t>();

    std::vector<std::vector<double>> byText(column ? data.columns[*column].distinct() : 0);
    std::vector<std::vector<std::size_t>> members(parts);
    for (std::size_t record = 0; record < data.size; ++record) {
        Random draw(person != nullptr ? hash(person->cell(record)) : hash({}, record));
        if (!column) {
            members[draw.below(parts)].push_back(record);
            continue;
        }
        const TextColumn& by = data.columns[*column];
        const std::uint32_t code =
            by.codes[person != nullptr ? spokesman[person->codes[record]] : record];
        if (byText[code].empty())
            byText[code] = chances(by.text(code));
        expect(byText[code].size() == parts, "a chance for each part");
        members[draw.pick(byText[code])].push_back(record);
    }

    std::vector<Part> result;
    for (std::size_t part = 0; part < parts; ++part) {
        Clearance own(clearance.plan());
        own.m_practice = clearance.m_practice;
        own.m_meter = clearance.m_meter;
        own.m_poolMeter = clearance.m_poolMeter;
        own.m_resumed = clearance.m_resumed;
        if (clearance.m_seed)
            own.m_seed = noise.stream().word();
        if (clearance.m_tap)
            own.m_tap = [part, tap = clearance.m_tap](Release& release) {
                release.site = part;
                tap(release);
            };
        result.push_back(
            {std::make_shared<const Dataset>(data.select(members[part])), std::move(own)});
    }
    return result;
}

} // namespace understudy
