// The curator's part in a joint run: its share of the noise, and the masks.

#include "core/base/packing.h"
#include "core/base/parallel.h"
#include "core/privacy/curator_state.h"

#include <sodium.h>

namespace understudy {

void Curator::joinSites(const JointSeat& seat, const Dialect& dialect) {
    State& state = *m_state;
    const TrustModel& trust = seat.trust;
    expect(!state.joint && trust.trust == Trust::Masked && trust.colluders < trust.sites &&
               (seat.keys != nullptr || state.data->size == 0),
           "masks for every party that has records");
    if (seat.keys != nullptr &&
        !(seat.keys->complete() && seat.keys->m_shared.size() == trust.sites))
        throw badInput(phrase("A site is missing, so its share of the noise would be too."),
                       phrase("Run the study with every site."));
    state.joint = seat;
    state.plan = state.plan.withNoiseFactor(trust.noiseFactor());
    state.outline.dialect = dialect;
    const std::vector<quint64> seed = unpack<quint64>(order([&] {
        const quint64 word = state.random.next();
        return pack<quint64>({&word, 1}).toByteArray();
    }));
    requireSound(seed.size() == 1);
    state.random = Random(seed.front());
}

const JointSeat* Curator::seat() const {
    return m_state->joint ? &*m_state->joint : nullptr;
}

QByteArray Curator::order(const std::function<QByteArray()>& decide) {
    JointExchange& exchange = *m_state->joint.value().exchange;
    const std::optional<QByteArray> known = exchange.recorded();
    const QByteArray entry = known ? *known : exchange.order(decide);
    m_state->remember(entry);
    return entry;
}

void Curator::State::remember(const QByteArray& entry) {
    QByteArray digest(crypto_generichash_BYTES, 0);
    crypto_generichash(
        reinterpret_cast<unsigned char*>(digest.data()), digest.size(),
        reinterpret_cast<const unsigned char*>(entry.constData()), entry.size(),
        history.isEmpty() ? nullptr : reinterpret_cast<const unsigned char*>(history.constData()),
        history.size());
    history = digest;
}

// The masks follow from the whole transcript. Sites that were told different things, and so may
// answer different questions, use masks that do not cancel, and their messages stay unreadable.
void Curator::State::addMasks(std::span<std::uint64_t> message) const {
    constexpr std::size_t wordsInRun = 4096;
    const PairKeys& pairs = *joint->keys;
    std::vector<NoiseKey> keys(joint->trust.sites);
    for (std::size_t other = 0; other < keys.size(); ++other) {
        if (other != pairs.m_own)
            keys[other] =
                pairs.keyWith(other, "sum " + QByteArray::number(message.size()) + ' ' + history);
    }
    parallelRuns(message.size(), wordsInRun, [&](std::size_t begin, std::size_t end, int) {
        progress.checkpoint();
        const quint64 nonce = qToLittleEndian<quint64>(begin);
        std::vector<quint64> mask(end - begin);
        for (std::size_t other = 0; other < keys.size(); ++other) {
            if (other == pairs.m_own)
                continue;
            crypto_stream_chacha20(
                reinterpret_cast<unsigned char*>(mask.data()), mask.size() * sizeof(quint64),
                reinterpret_cast<const unsigned char*>(&nonce), keys[other].data());
            for (std::size_t i = 0; i < mask.size(); ++i)
                message[begin + i] +=
                    other < pairs.m_own ? -qFromLittleEndian(mask[i]) : qFromLittleEndian(mask[i]);
        }
    });
    sodium_memzero(keys.data(), keys.size() * sizeof(NoiseKey));
}

void Curator::State::sumOverSites(std::vector<Exact>& answers) {
    // The last word is 0 at every site, and so shows whether the masks cancelled.
    std::size_t size = 1;
    for (const Exact& answer : answers) {
        expect(answer.segments.size() == 1 && answer.kind != Release::Kind::SampledSum,
               "counts or sums across sites");
        size += answer.totals.size();
    }
    const double share = std::exchange(unreleasedShare, 0);
    expect(share > 0, "a payment of its own for each masked sum");
    std::optional<QByteArray> entry = joint->exchange->recorded();
    if (!entry) {
        std::vector<std::uint64_t> message(size);
        if (joint->keys != nullptr) {
            if (poolMeter)
                poolMeter(share);
            auto next = message.begin();
            for (Exact& answer : answers) {
                const std::vector<double> noisy =
                    addNoise(answer, 1 / std::sqrt(joint->trust.againstSum(0)));
                for (std::size_t i = 0; tap && i < noisy.size(); ++i)
                    answer.totals[i] = std::llround(noisy[i] * answer.segments.front().unit);
                next = std::ranges::copy(answer.totals, next).out;
            }
            addMasks(message);
        }
        entry = joint->exchange->sum(pack<std::uint64_t>(message).toByteArray(), share);
    }
    remember(*entry);
    const std::vector<std::int64_t> sums = unpack<std::int64_t>(*entry);
    if (sums.size() != size || sums.back() != 0)
        throw badInput(phrase("The sites did not all answer the same question."),
                       phrase("Use one version of Understudy at every site."));
    auto next = sums.begin();
    for (Exact& answer : answers) {
        std::copy_n(next, answer.totals.size(), answer.totals.begin());
        next += std::ssize(answer.totals);
    }
}

} // namespace understudy
