#include "core/privacy/sites/key_search.h"

#include "core/base/packing.h"
#include "core/base/parallel.h"
#include "core/data/spelling.h"
#include "core/numeric/scalar.h"

#include <QCborArray>

#include <ranges>

namespace understudy {
namespace {

constexpr std::size_t byteValues = 256;

/// Short keys are many, and get more slots for each length. Longer ones than these are never found.
constexpr std::size_t longestShortKey = 12;
constexpr std::size_t longestKey = 120;
constexpr std::size_t shortSlots = 1024;
constexpr std::size_t longSlots = 64;

/// The bytes that one search spells, and the spellings of a slot that it checks.
constexpr std::size_t mostSpeltBytes = 4096;
constexpr std::size_t mostGuesses = 6;

constexpr double slotShare = 0.2;
constexpr double mostSpellingShare = 0.6;

/// In deviations of the noise: what a slot needs, and what makes it sure.
constexpr double slotThreshold = 3.7;
constexpr double sureSlot = 5.5;

/// The chance that any spelling which at most one unit holds passes the check. The likeliest ones
/// of the sure slots share it, and all others share as much again.
constexpr double falsePass = 1e-5;

std::size_t slotsOfLength(std::size_t length) {
    return length == 0 ? 1 : length <= longestShortKey ? shortSlots : longSlots;
}

std::size_t firstSlotOf(std::size_t length) {
    const std::size_t shorter = length == 0 ? 0 : length - 1;
    const std::size_t ofShort = std::min(shorter, longestShortKey);
    return (length == 0 ? 0 : 1) + ofShort * shortSlots + (shorter - ofShort) * longSlots;
}

int slotOfKey(std::string_view key, std::uint64_t salt) {
    if (key.size() > longestKey)
        return -1;
    std::uint64_t hash = salt;
    for (const unsigned char byte : key) {
        hash = (hash ^ byte) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 29;
    }
    return static_cast<int>(firstSlotOf(key.size()) + (hash >> 20) % slotsOfLength(key.size()));
}

struct FullSlot {
    int index = 0;
    std::size_t length = 0;
    double count = 0;
    std::size_t firstRow = 0; ///< Of the counts of its bytes.
};

/// The fullest first.
std::vector<FullSlot> fullSlots(const NoisyCounts& counts, double least) {
    std::vector<FullSlot> full;
    for (std::size_t length = 0; length <= longestKey; ++length) {
        for (std::size_t index = firstSlotOf(length); index < firstSlotOf(length + 1); ++index) {
            if (counts.values[index] > least + slotThreshold * counts.noise)
                full.push_back({static_cast<int>(index), length, counts.values[index]});
        }
    }
    std::ranges::stable_sort(full, std::greater(), &FullSlot::count);
    std::size_t rows = 0;
    for (FullSlot& slot : full)
        slot.firstRow = std::exchange(rows, rows + slot.length);
    std::erase_if(
        full, [](const FullSlot& slot) { return slot.firstRow + slot.length > mostSpeltBytes; });
    return full;
}

/// The logarithm of a byte's chance after another, in the words and codes that categories usually
/// are.
double logChanceOf(unsigned char byte, unsigned char before) {
    enum Kind { Start, Small, Capital, Digit, Joint, Mark, Wide };
    const auto kindOf = [](unsigned char c) {
        return c == 0                                         ? Start
               : c >= 0x80                                    ? Wide
               : isDigit(static_cast<char>(c))                ? Digit
               : isLetter(static_cast<char>(c))               ? (c >= 'a' ? Small : Capital)
               : c == ' ' || c == '-' || c == '_' || c == '.' ? Joint
                                                              : Mark;
    };
    constexpr std::array<std::array<double, 7>, 7> after{{{0, .3, .4, .2, .02, .05, .03},
                                                          {0, .84, .02, .02, .09, .02, .01},
                                                          {0, .55, .3, .08, .05, .01, .01},
                                                          {0, .05, .04, .7, .15, .05, .01},
                                                          {0, .4, .3, .22, .04, .03, .01},
                                                          {0, .2, .2, .35, .12, .12, .01},
                                                          {0, .2, .02, .02, .05, .01, .7}}};
    constexpr std::array<double, 7> members{1, 26, 26, 10, 4, 40, 128};
    const Kind kind = kindOf(byte);
    const std::size_t rank =
        std::string_view("etaoinsrlcdmhupgfybvwkxjzq").find(static_cast<char>(byte));
    // The chances of small letters fall by a constant factor from rank to rank.
    const double within = kind == Small ? 0.108 * std::pow(0.9, rank) : 1 / members[kind];
    return std::log(after[kindOf(before)][kind] * within + 1e-9);
}

/// The likeliest spellings that have the slot's hash, by a beam search.
std::vector<std::string> guessesFor(const FullSlot& slot, const NoisyCounts& bytes,
                                    std::uint64_t salt) {
    constexpr std::size_t beamWidth = 3000;
    constexpr double hopeless = 16;
    static const std::vector<double> chances = [] {
        std::vector<double> all(byteValues * byteValues);
        for (std::size_t pair = 0; pair < all.size(); ++pair)
            all[pair] = logChanceOf(pair % byteValues, pair / byteValues);
        return all;
    }();
    struct Step {
        double score = 0;
        std::uint32_t from = 0;
        unsigned char byte = 0;
    };
    // A slot may hold two keys, so even a clear count must leave room for the runner-up.
    const double weight =
        std::min(slot.count / std::sqrt(std::max(1.0, 1.0 * slot.length)) / bytes.noise, 12.0) /
        bytes.noise;
    std::vector<std::vector<Step>> beams{{Step()}};
    for (std::size_t position = 0; position < slot.length; ++position) {
        const auto row =
            std::span(bytes.values).subspan((slot.firstRow + position) * byteValues, byteValues);
        const double top = std::ranges::max(row);
        std::vector<Step> longer;
        double best = -HUGE_VAL;
        for (std::size_t byte = 1; byte < byteValues; ++byte) {
            const double evidence = weight * (row[byte] - top);
            for (std::uint32_t from = 0; evidence > -2 * hopeless && from < beams.back().size();
                 ++from) {
                const Step& step = beams.back()[from];
                const double score = step.score + evidence + chances[step.byte * byteValues + byte];
                best = std::max(best, score);
                if (score > best - hopeless)
                    longer.push_back({score, from, static_cast<unsigned char>(byte)});
            }
        }
        const auto kept =
            longer.begin() + static_cast<std::ptrdiff_t>(std::min(beamWidth, longer.size()));
        std::ranges::partial_sort(longer, kept, std::greater(), &Step::score);
        beams.emplace_back(longer.begin(), kept);
    }
    std::vector<std::string> guesses;
    for (std::uint32_t end = 0; end < beams.back().size() && guesses.size() < mostGuesses; ++end) {
        std::string key(slot.length, 0);
        for (std::size_t position = slot.length, at = end; position > 0;
             at = beams[position--][at].from)
            key[position - 1] = static_cast<char>(beams[position][at].byte);
        if (slotOfKey(key, salt) == slot.index && QByteArrayView(key).isValidUtf8())
            guesses.push_back(std::move(key));
    }
    return guesses;
}

class JointKeySearch {
public:
    JointKeySearch(Curator& curator, std::size_t column, const KeyFunction& key)
        : m_curator(curator),
          m_column(column),
          m_key(key),
          m_salt(curator.random().next()),
          m_rows(curator.plan().unit().maxRows) {}

    NoisyKeys run(Allowance allowance, double delta) {
        constexpr double usualReach = 11;
        NoisyKeys found{.noise = allowance.countNoise(),
                        .threshold = m_rows + usualReach * allowance.countNoise()};
        const NoisyCounts ofSlots =
            count(allowance.take(slotShare), firstSlotOf(longestKey + 1),
                  [&](const std::string& key) { return slotOfKey(key, m_salt); });
        m_full = fullSlots(ofSlots, m_rows);
        if (m_full.empty())
            return found;
        Allowance forSpelling = allowance.take(spellingShare(allowance));
        // Where so little noise could spell one unit's own key, the check needs a true threshold.
        const double least =
            forSpelling.countNoise() < 4 * m_rows ? normalTailInverse(delta / m_rows) : 0;
        const std::vector<std::string> guesses = spell(std::move(forSpelling));
        std::unordered_map<std::string, int> cells;
        for (const std::string& guess : guesses)
            cells.try_emplace(guess, static_cast<int>(cells.size()));
        requireSound(cells.size() == guesses.size());
        const NoisyCounts checked =
            count(std::move(allowance), guesses.size() + 1, [&](const std::string& key) {
                const auto cell = cells.find(key);
                return cell == cells.end() ? -1 : cell->second;
            });
        keepPassing(guesses, ofSlots, checked, least, found);
        return found;
    }

private:
    NoisyCounts count(Allowance allowance, std::size_t cells,
                      const std::function<int(const std::string&)>& cellOf) {
        return m_curator.counts(std::move(allowance), cells,
                                m_curator.deriveFromText<int>(m_column, [&](std::string_view text) {
                                    const std::optional<std::string> key = m_key(text);
                                    return key ? cellOf(*key) : -1;
                                }));
    }

    /// Of what is left: enough to read the faintest slot's bytes beyond doubt, if there is that
    /// much.
    double spellingShare(const Allowance& left) const {
        constexpr double beyondDoubt = 8;
        double needed = 0.05;
        for (const FullSlot& slot : m_full)
            needed = std::max(
                needed, slot.length * std::pow(beyondDoubt * left.countNoise() / slot.count, 2));
        return std::min(needed, mostSpellingShare / (1 - slotShare));
    }

    /// The guesses of all full slots, those of each together and the likeliest first.
    std::vector<std::string> spell(Allowance allowance) {
        std::unordered_map<int, std::size_t> firstRows;
        for (const FullSlot& slot : m_full)
            firstRows[slot.index] = slot.firstRow;
        const NoisyCounts bytes = m_curator.spellings(
            std::move(allowance), m_column, m_full.back().firstRow + m_full.back().length + 1,
            [&](std::string_view text) -> std::optional<Curator::KeyPlace> {
                const std::optional<std::string> key = m_key(text);
                const auto row = key ? firstRows.find(slotOfKey(*key, m_salt)) : firstRows.end();
                return row == firstRows.end() ? std::nullopt
                                              : std::optional(std::pair(*key, row->second));
            });
        const QCborArray ordered = QCborValue::fromCbor(m_curator.order([&] {
                                       std::vector<std::vector<std::string>> bySlot(m_full.size());
                                       parallelFor(m_full.size(), [&](std::size_t index, int) {
                                           m_curator.checkpoint();
                                           bySlot[index] = guessesFor(m_full[index], bytes, m_salt);
                                       });
                                       QCborArray all;
                                       for (const std::string& guess : bySlot | std::views::join)
                                           all << QByteArray::fromStdString(guess);
                                       return all.toCborValue().toCbor();
                                   })).toArray();
        requireSound(std::cmp_less_equal(ordered.size(), mostGuesses * m_full.size()));
        std::vector<std::string> guesses;
        for (const auto guess : ordered)
            guesses.push_back(guess.toByteArray().toStdString());
        return guesses;
    }

    void keepPassing(const std::vector<std::string>& guesses, const NoisyCounts& ofSlots,
                     const NoisyCounts& checked, double least, NoisyKeys& found) const {
        const double variance = checked.noise * checked.noise;
        const double slotVariance = ofSlots.noise * ofSlots.noise;
        std::map<std::string, double> passing;
        const auto sure = std::ranges::count_if(
            m_full, [&](const FullSlot& slot) { return slot.count > sureSlot * ofSlots.noise; });
        const auto thresholdAmong = [&](double candidates) {
            return m_rows +
                   checked.noise *
                       std::max(least, normalTailInverse(falsePass / std::max(1.0, candidates)));
        };
        const double ofLikely = thresholdAmong(static_cast<double>(sure));
        const double ofOthers = thresholdAmong(static_cast<double>(guesses.size()));
        int before = -1;
        for (std::size_t cell = 0; cell < guesses.size(); ++cell) {
            const int slot = slotOfKey(guesses[cell], m_salt);
            requireSound(slot >= 0);
            const bool isLikely = std::exchange(before, slot) != slot &&
                                  ofSlots.values[slot] > sureSlot * ofSlots.noise;
            const double own = checked.values[cell];
            if (own < (isLikely ? ofLikely : ofOthers))
                continue;
            // The slot's count is a second measurement, unless other keys lie in it too.
            const double gap = ofSlots.values[slot] - own;
            const bool isAlone = gap * gap < 6 * (variance + slotVariance);
            passing[guesses[cell]] =
                own + (isAlone ? gap * variance / (variance + slotVariance) : 0);
        }
        for (const auto& [key, records] : passing) {
            found.keys.push_back(key);
            found.counts.push_back(records);
        }
        found.noise = checked.noise;
    }

    Curator& m_curator;
    std::size_t m_column;
    const KeyFunction& m_key;
    std::uint64_t m_salt;
    double m_rows; ///< That one unit counts for.
    std::vector<FullSlot> m_full;
};

} // namespace

NoisyKeys searchKeysJointly(Curator& curator, Allowance allowance, double delta, std::size_t column,
                            const KeyFunction& key) {
    expect(delta > 0, "an allowance from a threshold step");
    return JointKeySearch(curator, column, key).run(std::move(allowance), delta);
}

} // namespace understudy
