// Which records are one person's: how many of them count, in which order, and in which tables.

#include "core/base/error.h"
#include "core/data/person_ids.h"
#include "core/privacy/curator_state.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

namespace understudy {
namespace {

/// At most `maxRows` records of each person, chosen by that person's own secret draws, with each
/// person's records together. A record without an id could be anybody's, so it is left out.
std::vector<std::size_t> keptRecords(const TextColumn& person, std::size_t maxRows,
                                     const SecretHash& hash, std::vector<std::size_t>& starts) {
    struct Ticket {
        std::uint32_t person;
        std::uint64_t draw;
        std::size_t record;
        bool operator<(const Ticket& other) const {
            return std::tie(person, draw, record) <
                   std::tie(other.person, other.draw, other.record);
        }
    };
    std::vector<Ticket> tickets;
    std::vector<std::uint32_t> seen(person.distinct());
    for (std::size_t record = 0; record < person.codes.size(); ++record) {
        const std::uint32_t code = person.codes[record];
        if (!person.text(code).empty())
            tickets.push_back({code, hash(person.text(code), seen[code]++), record});
    }
    std::sort(tickets.begin(), tickets.end());
    std::vector<std::size_t> kept;
    for (std::size_t i = 0; i < tickets.size(); ++i) {
        if (i == 0 || tickets[i].person != tickets[i - 1].person)
            starts.push_back(kept.size());
        if (kept.size() - starts.back() < maxRows)
            kept.push_back(tickets[i].record);
    }
    starts.push_back(kept.size());
    return kept;
}

} // namespace

void Curator::State::boundPeople(std::size_t mostRows) {
    const std::size_t column = outline.column(plan.unit().personColumn);
    const TextColumn person = personIds(data->columns[column]);
    const std::vector<std::size_t> kept = keptRecords(person, mostRows, SecretHash(noise), starts);
    const TextColumn* parents =
        data->parentColumn.isEmpty() ? nullptr : data->columnNamed(data->parentColumn);
    const auto parentOf = [&](std::size_t record) {
        return parents == nullptr ? 0 : parents->codes[kept[record]];
    };
    ordered.resize(kept.size());
    std::iota(ordered.begin(), ordered.end(), 0);
    for (std::size_t unit = 0; unit + 1 < starts.size(); ++unit) {
        std::ranges::sort(
            ordered.begin() + starts[unit], ordered.begin() + starts[unit + 1], {},
            [&](std::size_t record) { return std::pair(parentOf(record), kept[record]); });
        for (std::size_t i = starts[unit]; i < starts[unit + 1]; ++i) {
            if (i == starts[unit] || parentOf(ordered[i]) != parentOf(ordered[i - 1]))
                runs.push_back(i);
        }
    }
    runs.push_back(kept.size());
    auto bounded = std::make_shared<Dataset>(data->select(kept));
    bounded->columns[column] = Dataset{.columns = {person}}.select(kept).columns.front();
    data = std::move(bounded);
}

void Curator::limitRows(int maxRows) {
    m_state->plan = plan().withRowLimit(maxRows);
    m_state->choseRowLimit = true;
    m_state->boundPeople(maxRows);
}

void Curator::weighRows(int maxRows) {
    State& state = *m_state;
    state.plan = plan().withRowLimit(maxRows);
    state.choseRowLimit = true;
    const std::size_t whole = std::size_t{state.parts()} * maxRows;
    state.boundPeople(whole);
    for (std::size_t unit = 0; unit < state.unitCount(); ++unit) {
        const std::size_t rows = state.starts[unit + 1] - state.starts[unit];
        const std::size_t weight = std::min(whole, rows * state.parts());
        for (std::size_t row = 0; row < rows; ++row)
            state.weights.push_back(weight / rows + (row < weight % rows ? 1 : 0));
    }
    state.weighsRows = true;
}

PerRecord<int> Curator::rowsOfUnit() {
    const std::vector<std::size_t>& starts = m_state->starts;
    return derive<int>(1, [&](const Block& block, Rows<int> out) {
        for (std::size_t i = 0; i < block.size(); ++i) {
            const auto next = std::ranges::upper_bound(starts, block.m_first + i);
            out(i) = starts.empty() ? 1 : static_cast<int>(*next - next[-1]);
        }
    });
}

void Curator::orderRows(const PerRecord<double>& keys) {
    State& state = *m_state;
    const Block all(this, 0, state.data->size);
    const Rows<const double> values = all[keys];
    const auto keyOf = [&](std::size_t record) {
        return std::isnan(values(record)) ? HUGE_VAL : values(record);
    };
    for (std::size_t run = 0; run + 1 < state.runs.size(); ++run)
        std::ranges::stable_sort(state.ordered.begin() + state.runs[run],
                                 state.ordered.begin() + state.runs[run + 1], {}, keyOf);
}

std::unique_ptr<Curator> Curator::openTable(std::size_t table, Allowance allowance, int maxRows,
                                            std::vector<PlanStep> steps) {
    State& state = *m_state;
    expect(!state.joint && !state.hasAside && plan().unit().isPerson() &&
               table < state.tables.size() && !state.tables[table]->personColumn.isEmpty(),
           "a linked table of people");
    const double delta = allowance.m_delta;
    const State::Payment payment = state.pay(std::move(allowance));
    Clearance clearance(plan().part(
        payment.share, delta, {state.tables[table]->personColumn, maxRows}, std::move(steps)));
    clearance.m_practice = state.practice;
    clearance.m_tap = state.tap;
    if (state.seeded)
        clearance.m_seed = state.noise.stream().word();
    return std::make_unique<Curator>(state.tables[table], std::move(clearance), state.progress);
}

} // namespace understudy
