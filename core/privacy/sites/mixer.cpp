#include "core/privacy/sites/mixer.h"

#include "core/base/dispatch.h"
#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/privacy/accounting/accountant.h"
#include "core/privacy/curator_state.h"

#include <sodium.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <mutex>
#include <numeric>

namespace understudy {
namespace {

constexpr double unit = 0x1p24;
constexpr double bandWidth = 1.06;
/// With less, a mix would not fit in a message's 32 bits.
constexpr double leastNoise = 1e-4;
/// The noise is set as if a unit were drawn at least this often in all. At a rate below δ no noise
/// would be needed, and an aggregator that overstated the sizes would get a few records in the
/// clear.
constexpr double leastDraws = 0.01;
constexpr std::size_t runValues = 8192;

/// Sites in one process all ask the same.
double rememberedMultiplier(double rate, std::size_t mixes, const SampledBudget& budget) {
    constexpr std::size_t mostRemembered = 10'000;
    static std::mutex mutex;
    static std::map<std::tuple<double, std::size_t, SampledBudget>, double> known;
    const std::tuple key(rate, mixes, budget);
    {
        const std::scoped_lock lock(mutex);
        if (const auto found = known.find(key); found != known.end())
            return found->second;
    }
    const double multiplier = calibrateNoise(rate, mixes, budget);
    const std::scoped_lock lock(mutex);
    if (known.size() >= mostRemembered)
        known.clear();
    return known[key] = multiplier;
}

/// The nearest integer, modulo 2³². Wrapping, unlike clamping, commutes with other sites' noise.
std::uint32_t wrapped(double value) {
    return static_cast<std::uint32_t>(std::bit_cast<std::uint64_t>(value + 0x1.8p52));
}

UNDERSTUDY_VECTORISED void addRecords(const Grid<std::int32_t>& vectors,
                                      std::span<const std::size_t> records,
                                      std::span<std::int64_t> totals) {
    const std::size_t width = totals.size();
    std::int64_t* out = totals.data();
    std::fill_n(out, width, 0);
    for (const std::size_t record : records) {
        const std::int32_t* vector = vectors.data() + record * width;
        for (std::size_t j = 0; j < width; ++j)
            out[j] += vector[j];
    }
}

UNDERSTUDY_VECTORISED void addNoise(std::span<const std::int64_t> totals, double scale,
                                    const float* noise, std::uint32_t* out) {
    for (std::size_t j = 0; j < totals.size(); ++j)
        out[j] = wrapped(static_cast<double>(totals[j]) * scale + noise[j] * Mixer::stepsInNoise);
}

UNDERSTUDY_VECTORISED void addRounded(std::span<const float> noise, double scale,
                                      std::uint32_t* out) {
    // Ties round to even, so the two sites of a pair add exact opposites.
    for (std::size_t j = 0; j < noise.size(); ++j)
        out[j] += wrapped(noise[j] * scale);
}

UNDERSTUDY_VECTORISED void addMask(std::span<const std::uint32_t> mask, bool subtract,
                                   std::uint32_t* out) {
    for (std::size_t j = 0; j < mask.size(); ++j)
        out[j] += subtract ? 0 - mask[j] : mask[j];
}

} // namespace

MixNoise::MixNoise(const MixDesign& design, const SampledBudget& budget)
    : m_own(design.mixes.size(), leastNoise),
      m_strongest(design.trust.againstAll()),
      m_delta(budget.delta) {
    const std::size_t groups = design.mixes.size();
    const std::span<const double> rates = design.rates.values();
    const std::span<const double> weights = design.weights.values();
    expect(design.trust.colluders < design.trust.sites &&
               rates.size() == design.trust.sites * groups && weights.size() == rates.size(),
           "a rate and a weight for each site and group");
    std::vector<std::size_t> order;
    for (std::size_t cell = 0; cell < rates.size(); ++cell) {
        expect(rates[cell] > 0 && rates[cell] <= 1 && weights[cell] > 0 && weights[cell] < 1e6,
               "rates and weights within range");
        if (design.mixes[cell % groups] > 0)
            order.push_back(cell);
    }
    std::stable_sort(order.begin(), order.end(),
                     [&](std::size_t a, std::size_t b) { return rates[a] > rates[b]; });

    // Many different rates get wider bands, so that there are never very many.
    const double width = order.size() > 64 * design.trust.sites ? 1.25 : bandWidth;
    std::vector<std::size_t> bandOf(rates.size());
    for (const std::size_t cell : order) {
        const std::size_t mixes = design.mixes[cell % groups];
        const double rate = std::max(rates[cell], leastDraws / static_cast<double>(mixes));
        auto band = std::ranges::find_if(m_bands, [&](const Band& b) {
            return rate <= b.rate && b.rate <= rate * width &&
                   static_cast<double>(std::max(b.most, mixes)) <=
                       static_cast<double>(std::min(b.fewest, mixes)) * width * width;
        });
        if (band == m_bands.end())
            band = m_bands.insert(band, {rate, mixes, mixes});
        band->fewest = std::min(band->fewest, mixes);
        band->most = std::max(band->most, mixes);
        bandOf[cell] = band - m_bands.begin();
    }
    parallelFor(m_bands.size(), [&](std::size_t index, int) {
        Band& band = m_bands[index];
        band.multiplier = rememberedMultiplier(band.rate, band.most, budget);
    });
    for (const std::size_t cell : order)
        m_own[cell % groups] =
            std::max(m_own[cell % groups],
                     m_bands[bandOf[cell]].multiplier * weights[cell] / std::sqrt(m_strongest));
}

double MixNoise::epsilon(double variance, double rateFactor) const {
    return worst(variance, rateFactor,
                 [&](const Event& mixes) { return accountEpsilon({mixes}, m_delta); });
}

double MixNoise::mu(double variance) const {
    return worst(variance, 1, [&](const Event& mixes) { return dominatingMu(mixes, m_delta); });
}

double MixNoise::worst(double variance, double rateFactor,
                       const std::function<double(const Event&)>& cost) const {
    std::vector<double> costs(m_bands.size() + 1);
    parallelFor(m_bands.size(), [&](std::size_t index, int) {
        const Band& band = m_bands[index];
        const double multiplier = band.multiplier * std::sqrt(variance / m_strongest);
        costs[index] = cost(
            Event::gaussian(std::clamp(multiplier, 1e-3, 1e12), band.rate * rateFactor, band.most));
    });
    return std::ranges::max(costs);
}

Mixer::Mixer(Curator& curator, const PerRecord<int>& groups, std::size_t groupCount)
    : m_curator(curator), m_members(groupCount) {
    const Curator::State& state = *curator.m_state;
    std::vector<std::size_t> groupOf(state.data->size);
    state.forEachBlock(4096, [&](const Block& block, std::size_t first, int) {
        const Rows<const int> own = block[groups];
        for (std::size_t i = 0; i < block.size(); ++i)
            groupOf[first + i] = state.counts(first + i) && own(i) >= 0 ? own(i) : groupCount;
    });
    // The curator holds a person's records in an order that their own secret draws gave.
    for (std::size_t index = 0; index < state.unitCount(); ++index) {
        Member member{m_records.size(), 0, index};
        std::size_t group = groupCount;
        for (std::size_t r = state.unitStart(index); r < state.unitStart(index + 1); ++r) {
            if (group >= groupCount)
                group = groupOf[r];
            if (group < groupCount && groupOf[r] == group) {
                m_records.push_back(r);
                ++member.count;
            }
        }
        if (member.count > 0)
            m_members[group].push_back(member);
    }
}

NoisyCounts Mixer::sizes(Allowance allowance) {
    Curator::State& state = *m_curator.m_state;
    expect(!state.weighsRows, "whole rows for mixing");
    std::vector<std::int64_t> totals;
    totals.reserve(m_members.size());
    for (const std::vector<Member>& members : m_members)
        totals.push_back(static_cast<std::int64_t>(members.size()));
    return state.releaseCounts(state.pay(std::move(allowance)), std::move(totals));
}

void Mixer::begin(const QString& step, const MixDesign& design, std::size_t place,
                  const PairKeys& keys, std::size_t width, const VectorFunction& function) {
    Curator::State& state = *m_curator.m_state;
    const std::size_t index = state.stepIndex(step);
    expect(index < state.steps.size() &&
               state.plan.steps()[index].kind == PlanStep::Kind::Sampled &&
               !state.steps[index].stage && m_keys == nullptr && !state.joint && !state.countsAside,
           "a sampled step that has not begun");
    expect(design.mixes.size() == m_members.size() && place < design.trust.sites,
           "a design for these groups");
    if (design.trust.trust != Trust::Independent && design.trust.sites > 1 &&
        !(keys.complete() && keys.m_shared.size() == design.trust.sites && keys.m_own == place))
        throw badInput(phrase("A site is missing, so its share of the noise would be too."),
                       phrase("Start a new run with every site."));
    const double share = state.plan.steps()[index].share;
    const MixNoise noise(design, state.plan.sampledBudget(share / state.plan.sampledShare()));
    // No rounds are left to the curator's own sampled sums.
    state.steps[index].stage = Curator::State::SampledStage();
    state.steps[index].spent = share;

    m_vectors = {state.data->size, width};
    const VectorQuery query{width, {1.0}, function};
    state.forEachBlock(256, [&](const Block& block, std::size_t first, int) {
        const Curator::State::Clipped clipped = state.clip(block, first, query, unit);
        std::ranges::copy(clipped.vectors.values(), m_vectors.row(first).begin());
    });
    m_tickets = state.unitTickets();
    for (std::size_t group = 0; group < m_members.size(); ++group) {
        m_rates.push_back(design.rates(place, group));
        m_multipliers.push_back(noise.own(group) / design.weights(place, group));
    }
    m_step = step;
    m_clearance = state.clearances;
    m_trust = design.trust;
    m_place = place;
    m_keys = &keys;
    m_left = design.mixes;
}

Mixer::Sample Mixer::sample(std::size_t group, std::size_t count) {
    // A unit's coins are independent, so the gaps between the mixes that it is in are geometric.
    // The margin covers the rounding of the logarithms.
    const double perGap = 1 / std::log1p(-m_rates[group] * (1 - 1e-6));
    const std::vector<Member>& members = m_members[group];
    const SecretHash coins(m_curator.m_state->noise);
    const SecretHash choices(m_curator.m_state->noise);
    std::vector<std::vector<std::pair<std::size_t, std::size_t>>> byThread(threadCount());
    parallelRuns(members.size(), 256, [&](std::size_t begin, std::size_t end, int thread) {
        m_curator.m_state->progress.checkpoint();
        for (const Member& member : std::span(members).subspan(begin, end - begin)) {
            std::uint64_t number = m_tickets[member.unit];
            for (double mix = -1;; ++number) {
                const double uniform = static_cast<double>((coins({}, number) >> 11) + 1) * 0x1p-53;
                mix += 1 + std::floor(std::log(uniform) * perGap);
                if (!(mix < static_cast<double>(count)))
                    break;
                const std::size_t which = member.count > 1 ? choices({}, number) % member.count : 0;
                byThread[thread].emplace_back(static_cast<std::size_t>(mix),
                                              m_records[member.first + which]);
            }
        }
    });
    Sample result{std::vector<std::size_t>(count + 1)};
    for (const auto& pairs : byThread) {
        for (const auto& [mix, record] : pairs)
            ++result.starts[mix];
    }
    std::partial_sum(result.starts.begin(), result.starts.end(), result.starts.begin());
    result.records.resize(result.starts.back());
    for (const auto& pairs : byThread) {
        for (const auto& [mix, record] : pairs)
            result.records[--result.starts[mix]] = record;
    }
    return result;
}

std::vector<std::uint32_t> Mixer::next(std::size_t group, std::size_t count) {
    Curator::State& state = *m_curator.m_state;
    expect(count > 0 && count <= left(group) && m_clearance == state.clearances,
           "mixes within the plan");
    m_left[group] -= count;
    const Sample drawn = sample(group, count);
    const std::size_t width = m_vectors.cols();
    const double multiplier = m_multipliers[group];
    std::vector<float> noise(count * width);
    state.noise.fillNormal(noise);

    std::vector<std::uint32_t> message(count * width);
    const auto mixRun = [&](std::size_t begin, std::size_t end, int) {
        state.progress.checkpoint();
        std::vector<std::int64_t> totals(width);
        for (std::size_t mix = begin; mix < end; ++mix) {
            addRecords(m_vectors,
                       std::span(drawn.records)
                           .subspan(drawn.starts[mix], drawn.starts[mix + 1] - drawn.starts[mix]),
                       totals);
            std::uint32_t* out = &message[mix * width];
            addNoise(totals, stepsInNoise / multiplier / unit, &noise[mix * width], out);
            if (!state.tap)
                continue;
            // The tap is told of all the noise that hides this site, and sees the site's own share.
            Release release{.kind = Release::Kind::SampledSum,
                            .step = m_step,
                            .sensitivity = 1,
                            .noise = multiplier * std::sqrt(m_trust.againstAll()),
                            .rate = m_rates[group],
                            .group = group};
            for (std::size_t j = 0; j < width; ++j) {
                release.exact.push_back(static_cast<double>(totals[j]) / unit);
                release.noisy.push_back(static_cast<std::int32_t>(out[j]) * multiplier /
                                        stepsInNoise);
            }
            state.tap(release);
            for (std::size_t j = 0; j < width; ++j)
                out[j] = wrapped(release.noisy.at(j) * stepsInNoise / multiplier);
        }
    };
    if (state.tap)
        mixRun(0, count, 0);
    else
        parallelRuns(count, runValues / width + 1, mixRun);

    // The number of the call never repeats, so neither does a pair's stream.
    addPairwise(message, QByteArray::number(m_calls++) + ' ' + QByteArray::number(group) + ' ' +
                             QByteArray::number(count) + ' ' + m_step.toUtf8());
    return message;
}

void Mixer::addPairwise(std::span<std::uint32_t> message, const QByteArray& purpose) const {
    if (m_trust.trust == Trust::Independent || m_trust.sites == 1)
        return;
    std::vector<NoiseKey> keys(m_trust.sites);
    for (std::size_t other = 0; other < keys.size(); ++other) {
        if (other != m_place)
            keys[other] = m_keys->keyWith(other, purpose);
    }
    parallelRuns(message.size(), runValues, [&](std::size_t begin, std::size_t end, int) {
        m_curator.m_state->progress.checkpoint();
        const std::uint64_t nonce = begin;
        std::vector<float> noise(m_trust.trust == Trust::Cape ? end - begin : 0);
        std::vector<std::uint32_t> mask(end - begin - noise.size());
        for (std::size_t other = 0; other < keys.size(); ++other) {
            if (other == m_place)
                continue;
            if (m_trust.trust == Trust::Cape) {
                NoiseStream(keys[other], nonce).fillNormal(noise);
                addRounded(noise, other < m_place ? -stepsInNoise : stepsInNoise, &message[begin]);
            } else {
                crypto_stream_chacha20(reinterpret_cast<unsigned char*>(mask.data()),
                                       mask.size() * sizeof(std::uint32_t),
                                       reinterpret_cast<const unsigned char*>(&nonce),
                                       keys[other].data());
                addMask(mask, other < m_place, &message[begin]);
            }
        }
    });
    sodium_memzero(keys.data(), keys.size() * sizeof(NoiseKey));
}

} // namespace understudy
