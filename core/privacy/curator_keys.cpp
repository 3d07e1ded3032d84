// The curator's selection of keys.

#include "core/base/error.h"
#include "core/data/person_ids.h"
#include "core/numeric/scalar.h"
#include "core/privacy/curator_state.h"
#include "core/privacy/sites/key_search.h"

#include <algorithm>
#include <numeric>

namespace understudy {
namespace {

/// With raised weights, a person offers this many times the unit's rows.
constexpr int raisedRows = 3;
/// The part of the allowance that then measures the mass.
constexpr double massShare = 0.01;

} // namespace

double Curator::State::threshold(const Allowance& allowance, int mostKeys) const {
    check(allowance);
    requireRowLimit();
    expect(allowance.m_delta > 0, "an allowance from a threshold step");
    // One unit alone makes at most `mostKeys` keys, each with a count of at most its rows. A
    // discrete Gaussian's tail is at most the continuous one's from one grid step earlier.
    const NoiseGrid grid = NoiseGrid::forCounts(allowance.countNoise(), parts());
    return plan.unit().maxRows + grid.noise() * normalTailInverse(allowance.m_delta / mostKeys) +
           2.0 / static_cast<double>(grid.unit);
}

// A person's records lie in random order, so the first few are a fair sample of them.
std::vector<std::int64_t> Curator::State::countKeys(const TextColumn& text,
                                                    const std::vector<int>& keyOfText,
                                                    std::size_t keys, std::size_t mostKeys,
                                                    bool raisesWeights) const {
    std::vector<std::int64_t> totals(keys);
    if (!plan.unit().isPerson() && included.empty()) {
        const std::vector<std::size_t> records = countTexts(text);
        for (std::size_t code = 0; code < records.size(); ++code) {
            if (keyOfText[code] >= 0)
                totals[keyOfText[code]] += static_cast<std::int64_t>(records[code]);
        }
        return totals;
    }
    PersonCounts own;
    for (std::size_t unit = 0; unit < unitCount(); ++unit) {
        const std::size_t first = unitStart(unit);
        const std::size_t end =
            raisesWeights ? unitStart(unit + 1) : std::min(unitStart(unit + 1), first + mostKeys);
        own.clear();
        for (std::size_t record = first; record < end && own.size() < mostKeys; ++record) {
            if (const int key = keyOfText[text.codes[record]]; key >= 0 && counts(record))
                own.emplace_back(key, parts());
        }
        if (raisesWeights) {
            mergeCells(own);
            clipLength(own, static_cast<double>(plan.unit().maxRows) * parts());
        }
        for (const auto& [key, count] : own)
            totals[key] += count;
    }
    return totals;
}

NoisyKeys Curator::selectKeys(Allowance allowance, std::size_t column, const KeyFunction& key,
                              bool raisesWeights) {
    State& state = *m_state;
    expect(column < state.data->columns.size(), "a column of the data");
    if (state.joint) {
        const double delta = allowance.m_delta;
        return searchKeysJointly(*this, std::move(allowance), delta, column, key);
    }
    raisesWeights = raisesWeights && state.weighsRows;
    const int mostKeys = plan().unit().maxRows * (raisesWeights ? raisedRows : 1);
    Allowance forMass = allowance.take(raisesWeights ? massShare : 0);
    NoisyKeys result{.threshold = state.threshold(allowance, mostKeys)};
    const State::Payment payment = state.pay(std::move(allowance));
    const TextColumn& text = state.data->columns[column];

    // Sorted, so that the order of the keys says nothing of the order of the records.
    std::vector<std::pair<std::string, std::size_t>> named;
    for (std::size_t code = 0; code < text.distinct(); ++code) {
        if (code % 2048 == 0)
            state.progress.checkpoint();
        if (auto name = key(text.text(code)))
            named.emplace_back(std::move(*name), code);
    }
    std::ranges::sort(named);
    std::vector<std::string> names;
    std::vector<int> keyOfText(text.distinct(), -1);
    for (auto& [name, code] : named) {
        if (names.empty() || names.back() != name)
            names.push_back(std::move(name));
        keyOfText[code] = static_cast<int>(names.size()) - 1;
    }
    const std::vector<std::int64_t> counts =
        state.countKeys(text, keyOfText, names.size(), mostKeys, raisesWeights);

    const NoiseGrid grid = NoiseGrid::forCounts(payment.countNoise, state.parts());
    Release answer{Release::Kind::Keys, payment.step, static_cast<double>(plan().unit().maxRows),
                   grid.noise()};
    std::vector<std::int64_t> totals;
    // A key that no counted record holds must get no chance to pass.
    for (std::size_t i = 0; i < counts.size(); ++i) {
        if (counts[i] == 0)
            continue;
        answer.exactKeys.push_back(std::move(names[i]));
        answer.exact.push_back(static_cast<double>(counts[i]) / state.parts());
        totals.push_back(counts[i] * (grid.unit / state.parts()));
    }
    state.noise.addGaussian(totals, grid.sigma);
    for (std::size_t i = 0; i < totals.size(); ++i) {
        const double noisy = static_cast<double>(totals[i]) / static_cast<double>(grid.unit);
        if (noisy >= result.threshold) {
            answer.noisyKeys.push_back(answer.exactKeys[i]);
            answer.noisy.push_back(noisy);
        }
    }
    if (state.tap)
        state.tap(answer);
    result.keys = std::move(answer.noisyKeys);
    result.counts = std::move(answer.noisy);
    result.noise = grid.noise();
    if (raisesWeights)
        result.mass = state
                          .releaseCounts(state.pay(std::move(forMass)),
                                         {std::reduce(counts.begin(), counts.end())}, state.parts(),
                                         raisedRows)
                          .values.front();
    return result;
}

NoisyCounts
Curator::spellings(Allowance allowance, std::size_t column, std::size_t rows,
                   const std::function<std::optional<KeyPlace>(std::string_view)>& place) {
    constexpr std::size_t bytes = 256;
    State& state = *m_state;
    expect(column < state.data->columns.size() && rows <= mostCountedCells / bytes,
           "spellings that fit in memory");
    state.requireRowLimit();
    const State::Payment payment = state.pay(std::move(allowance));
    const TextColumn& text = state.data->columns[column];
    const std::vector<std::uint32_t>& weights =
        state.weightsOfTexts({this, {}, 0, {state.data, &text.codes}, text.distinct()});
    const NoiseGrid grid = NoiseGrid::forCounts(payment.countNoise, state.parts());
    std::vector<std::int64_t> totals(rows * bytes);
    for (std::size_t code = 0; code < text.distinct(); ++code) {
        const std::optional<KeyPlace> found = place(text.text(code));
        if (!found || found->second > rows || found->first.size() > rows - found->second)
            continue;
        const auto& [key, first] = *found;
        // Rounding down keeps a record within its weight in L2.
        const auto each =
            static_cast<std::int64_t>(static_cast<double>(grid.unit) / state.parts() /
                                      std::sqrt(std::max(1.0, 1.0 * key.size())) * (1 - 1e-12));
        for (std::size_t position = 0; position < key.size(); ++position)
            totals[(first + position) * bytes + static_cast<unsigned char>(key[position])] +=
                each * weights[code];
    }
    return {state.release(Release::Kind::Counts, payment.step, std::move(totals), grid),
            grid.noise()};
}

} // namespace understudy
