// Two samples of one population also have equal records, and with few columns they have little
// else. So every test here counts matches, and compares them with the number that chance explains.

#include "core/privacy/ledger/sketch.h"

#include "core/base/packing.h"
#include "core/base/parallel.h"
#include "core/numeric/random.h"

#include <QCborArray>
#include <QCborMap>

#include <algorithm>
#include <bit>
#include <numbers>
#include <set>

namespace understudy {
namespace {

using Hashes = std::vector<std::uint64_t>;

constexpr std::size_t mostColumns = 256;
/// Chance matches are taken to be this much more frequent than estimated, since neighbouring
/// records are not independent.
constexpr double chanceMargin = 1.5;

std::uint64_t mixed(std::uint64_t hash) {
    return (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
}

/// Counts how often some hashes occur, in an open-addressed table.
class HashCounts {
public:
    explicit HashCounts(const Hashes& wanted)
        : m_shift(std::countl_zero(2 * wanted.size() + 1)),
          m_slots(std::size_t{1} << (64 - m_shift)),
          m_filter(m_slots.size() / 4 + 1) {
        for (const std::uint64_t hash : wanted) {
            m_slots[placeOf(hash)] = {hash, 0, true};
            m_filter[filterBit(hash) / 64] |= std::uint64_t{1} << filterBit(hash) % 64;
        }
    }

    /// Returns whether the hash is one of those wanted.
    bool add(std::uint64_t hash) {
        if ((m_filter[filterBit(hash) / 64] >> filterBit(hash) % 64 & 1) == 0)
            return false;
        Slot& slot = m_slots[placeOf(hash)];
        slot.count += slot.used ? 1 : 0;
        return slot.used;
    }
    HashCounts& addAll(const Hashes& hashes) {
        for (const std::uint64_t hash : hashes)
            add(hash);
        return *this;
    }
    std::uint32_t operator[](std::uint64_t hash) const { return m_slots[placeOf(hash)].count; }
    /// The number of distinct wanted hashes that occurred exactly this often.
    double occurring(std::uint32_t times) const {
        return std::ranges::count(m_slots, times, &Slot::count);
    }

private:
    struct Slot {
        std::uint64_t hash = 0;
        std::uint32_t count = 0;
        bool used = false;
    };

    /// Sixteen bits for each slot turn most other hashes away without a look at the table.
    std::size_t filterBit(std::uint64_t hash) const { return mixed(hash) >> (m_shift - 4); }
    std::size_t placeOf(std::uint64_t hash) const {
        std::size_t place = mixed(hash) >> m_shift;
        while (m_slots[place].used && m_slots[place].hash != hash)
            place = (place + 1) & (m_slots.size() - 1);
        return place;
    }

    int m_shift;
    std::vector<Slot> m_slots;
    Hashes m_filter;
};

/// A column that the sketch and the data both have. A record's hash is the sum of its cells' hashes
/// times their weights, so the part of any columns can be taken out or exchanged.
struct SharedColumn {
    std::size_t stored;
    const RecordHashes::Column* own;
    std::uint64_t weight;
};
using SharedColumns = std::vector<SharedColumn>;

std::uint64_t weightOf(std::size_t column) {
    return Random(column).next() | 1;
}

Hashes hashesOf(const SharedColumns& columns, std::size_t records) {
    Hashes hashes(records);
    parallelRuns(records, 1 << 14, [&](std::size_t begin, std::size_t end, int) {
        for (const SharedColumn& column : columns) {
            for (std::size_t record = begin; record < end; ++record)
                hashes[record] += column.own->at(record) * column.weight;
        }
    });
    return hashes;
}

Hashes hashesOf(const SharedColumns& columns, const Sketch& sketch) {
    Hashes hashes(sketch.cells.rows());
    for (std::size_t record = 0; record < hashes.size(); ++record) {
        for (const SharedColumn& column : columns)
            hashes[record] += sketch.cells(record, column.stored) * column.weight;
    }
    return hashes;
}

/// The hash of each run of `length` records that starts at a multiple of `stride`.
Hashes runsOf(const Hashes& records, std::size_t length, std::size_t stride) {
    Hashes runs;
    runs.reserve(records.size() / stride);
    for (std::size_t first = 0; first + length <= records.size(); first += stride) {
        std::uint64_t hash = 0;
        for (std::size_t i = 0; i < length; ++i)
            hash = hash * 0x100000001b3 + records[first + i];
        runs.push_back(hash);
    }
    return runs;
}

/// Whether a Poisson count of this mean is that high with a chance below `level`, by Chernoff's
/// bound.
bool isSignificant(double count, double mean, double level) {
    mean *= chanceMargin;
    return count > mean && count * std::log(count / mean) - count + mean > -std::log(level);
}

/// The chance that a new record of the population equals one that occurs once among `hashes`: twice
/// the share of pairs, by the Good–Turing estimate. The pairs are counted among about `most`.
double chanceOfTwin(const Hashes& hashes, std::size_t most) {
    const std::size_t step = hashes.size() / most + 1;
    const std::uint64_t highest = UINT64_MAX / step;
    Hashes sample;
    std::ranges::copy_if(hashes, std::back_inserter(sample),
                         [&](std::uint64_t hash) { return mixed(~hash) <= highest; });
    const double pairs = HashCounts(sample).addAll(sample).occurring(2) + (step > 1 ? 1 : 0);
    return 2 * pairs * static_cast<double>(step) / static_cast<double>(hashes.size());
}

/// The sketch and the data, on some of their columns.
class Comparison {
public:
    Comparison(const Sketch& sketch, const RecordHashes& data, SharedColumns columns,
               double falseAlarms)
        : m_sketch(sketch),
          m_columns(std::move(columns)),
          m_falseAlarms(falseAlarms),
          m_sample(hashesOf(m_columns, sketch)),
          m_records(hashesOf(m_columns, data.size())),
          m_found(std::move(HashCounts(m_sample).addAll(m_records))) {}

    /// The share of the sample that the data holds.
    double foundShare() const {
        const auto isFound = [&](std::uint64_t hash) { return m_found[hash] > 0; };
        return static_cast<double>(std::ranges::count_if(m_sample, isFound)) / m_sample.size();
    }

    bool isCertain() const {
        return !m_columns.empty() && foundShare() > 0 &&
               (beatsChance(m_found.occurring(1), m_records, 1) || runsAgree() || copiesAgree());
    }

    /// The columns without the one whose absence makes the most records match, as it would if that
    /// column was edited; empty when none makes a difference.
    SharedColumns withoutEditedColumn() const {
        constexpr std::size_t tried = 256;
        std::vector<double> matches(m_columns.size());
        parallelFor(m_columns.size(), [&](std::size_t j, int) {
            const SharedColumn& column = m_columns[j];
            Hashes rest;
            for (std::size_t i = 0; i < m_sample.size(); i += m_sample.size() / tried + 1)
                rest.push_back(m_sample[i] - m_sketch.cells(i, column.stored) * column.weight);
            HashCounts found(rest);
            for (std::size_t record = 0; record < m_records.size(); ++record)
                found.add(m_records[record] - column.own->at(record) * column.weight);
            matches[j] = 1 - static_cast<double>(std::ranges::count(
                                 rest, 0U, [&](auto hash) { return found[hash]; })) /
                                 rest.size();
        });
        const auto best = std::ranges::max_element(matches);
        SharedColumns rest = m_columns;
        rest.erase(rest.begin() + (best - matches.begin()));
        return *best > 0.5 ? rest : SharedColumns();
    }

private:
    /// `matches` of the sample's runs of `length` records occur exactly once among `own`.
    bool beatsChance(double matches, const Hashes& own, std::size_t length) const {
        constexpr double leastChance = 1e-4;
        const double tries = static_cast<double>(m_sample.size()) / static_cast<double>(length);
        if (!isSignificant(matches, leastChance, m_falseAlarms) ||
            !isSignificant(matches,
                           leastChance + tries * chanceOfTwin(own, 2 * m_sample.size() + 2048),
                           m_falseAlarms))
            return false;
        // Serial numbers agree between strangers, and leave no pairs to show it.
        const auto distinct = [](const SharedColumn& column) { return column.own->ofCode.size(); };
        const SharedColumn finest = std::ranges::min(
            m_columns, {}, [&](const SharedColumn& column) { return equalPairs(column); });
        SharedColumns serial;
        std::ranges::copy_if(
            m_columns, std::back_inserter(serial), [&](const SharedColumn& column) {
                return !column.own->measured && 2 * distinct(column) > m_records.size();
            });
        const auto beatsDecoys = [&](const SharedColumns& kept) {
            return isSignificant(matches, decoyMatches(kept, own, length), m_falseAlarms);
        };
        // Finding no pair among scattered numbers shows only that about one is to be expected.
        if (finest.own->scattered)
            return isSignificant(matches, 2 * tries / static_cast<double>(own.size()),
                                 m_falseAlarms) ||
                   beatsDecoys({finest});
        if (m_columns.size() == 1)
            return finest.own->measured;
        return beatsDecoys({finest}) &&
               (serial.size() < 2 || serial.size() == m_columns.size() || beatsDecoys(serial));
    }

    /// How many pairs among some of the sample's records agree in `column`.
    std::size_t equalPairs(const SharedColumn& column) const {
        std::map<std::uint32_t, std::size_t> seen;
        std::size_t pairs = 0;
        for (std::size_t i = 0; i < m_sample.size(); i += m_sample.size() / 512 + 1)
            pairs += seen[m_sketch.cells(i, column.stored)]++;
        return pairs;
    }

    /// How many of the sample's runs would match if they kept only the columns `kept`, and took the
    /// others from a random place in the data.
    double decoyMatches(const SharedColumns& kept, const Hashes& own, std::size_t length) const {
        constexpr std::size_t leastDecoys = 8192;
        constexpr std::size_t places = 1024;
        Random random(1);
        Hashes others(places * length);
        for (std::size_t i = 0, record = 0; i < others.size(); ++i, ++record) {
            record = i % length == 0 ? random.below(own.size()) : record;
            others[i] = m_records[record];
            for (const SharedColumn& column : kept)
                others[i] -= column.own->at(record) * column.weight;
        }
        others = runsOf(others, length, length);
        const Hashes parts = runsOf(hashesOf(kept, m_sketch), length, length);
        const std::size_t rounds = std::max<std::size_t>(4, leastDecoys / parts.size());
        Hashes decoys;
        for (std::size_t i = 0; i < rounds * parts.size(); ++i)
            decoys.push_back(parts[i % parts.size()] + others[random.below(places)]);
        HashCounts found(decoys);
        found.addAll(own);
        const auto matches = std::ranges::count(decoys, 1U, [&](auto hash) { return found[hash]; });
        return static_cast<double>(matches + 1) / static_cast<double>(rounds);
    }

    /// Records of a few coarse columns are all alike, but their order is not, unless they are
    /// sorted.
    bool runsAgree() const {
        constexpr std::size_t length = Sketch::runLength;
        const Hashes all = runsOf(m_sample, length, length);
        Hashes varied;
        for (std::size_t run = 0; run < all.size(); ++run) {
            const auto first = m_sample.begin() + static_cast<std::ptrdiff_t>(run * length);
            if (std::set(first, first + length).size() > length / 2)
                varied.push_back(all[run]);
        }
        const Hashes own = runsOf(m_records, length, 1);
        return !own.empty() &&
               beatsChance(HashCounts(varied).addAll(own).occurring(1), own, length);
    }

    /// Nor is the number of times that each occurs, unless a design made those numbers equal.
    bool copiesAgree() const {
        constexpr std::uint32_t fewest = 4;
        if (m_columns.size() != m_sketch.cells.cols())
            return false;
        std::set<std::uint64_t> seen;
        std::set<std::uint32_t> numbers;
        double matches = 0;
        double chance = 0;
        for (std::size_t i = 0; i < m_sample.size(); ++i) {
            const std::uint32_t copies = m_sketch.copies[i];
            if (copies < fewest || m_found[m_sample[i]] == 0 || !seen.insert(m_sample[i]).second)
                continue;
            chance += 1 / std::sqrt(2 * std::numbers::pi * copies); // The peak of a Poisson law.
            if (m_found[m_sample[i]] == copies) {
                ++matches;
                numbers.insert(copies);
            }
        }
        return numbers.size() >= fewest && isSignificant(matches, chance, m_falseAlarms);
    }

    const Sketch& m_sketch;
    SharedColumns m_columns;
    double m_falseAlarms;
    Hashes m_sample;
    Hashes m_records;
    HashCounts m_found; ///< How often each record of the sample occurs in the data.
};

/// By name; or by place, if most were renamed and none was added or dropped.
SharedColumns pairColumns(const Sketch& sketch, const RecordHashes& data) {
    const std::vector<RecordHashes::Column>& own = data.columns();
    SharedColumns byName;
    SharedColumns byPlace;
    for (std::size_t j = 0; j < sketch.cells.cols(); ++j) {
        const auto named = std::ranges::find(own, sketch.columns[j], &RecordHashes::Column::name);
        if (named != own.end())
            byName.push_back({j, &*named, weightOf(j)});
        if (own.size() == sketch.cells.cols())
            byPlace.push_back({j, &own[j], weightOf(j)});
    }
    return 2 * byName.size() < byPlace.size() ? byPlace : byName;
}

/// Leaves out the columns that have no value in common, as when ids or dates were written anew.
SharedColumns withCommonValues(SharedColumns columns, const Sketch& sketch) {
    std::erase_if(columns, [&](const SharedColumn& column) {
        const auto hasAnyOfFirst = [&](std::size_t count) {
            Hashes values(std::min(count, sketch.cells.rows()));
            for (std::size_t i = 0; i < values.size(); ++i)
                values[i] = sketch.cells(i, column.stored);
            HashCounts found(values);
            return std::ranges::any_of(column.own->ofCode, [&](std::uint64_t hash) {
                return found.add(static_cast<std::uint32_t>(hash));
            });
        };
        // A few values settle it for most columns.
        return !hasAnyOfFirst(Sketch::runLength) && !hasAnyOfFirst(SIZE_MAX);
    });
    return columns;
}

QString imageShapeOf(const Dataset& data) {
    return data.shape ? data.shape->toText() : QString();
}

} // namespace

Sketch Sketch::of(const RecordHashes& data, std::size_t mostCells, std::size_t mostRecords) {
    Sketch sketch{.records = data.size(), .imageShape = imageShapeOf(data.data())};
    const std::size_t width = std::min(data.columns().size(), mostColumns);
    SharedColumns columns;
    for (std::size_t j = 0; j < width; ++j) {
        columns.push_back({j, &data.columns()[j * data.columns().size() / width], weightOf(j)});
        sketch.columns << columns.back().own->name;
    }
    const std::size_t runs =
        std::min(mostRecords, mostCells / std::max<std::size_t>(width, 1)) / runLength;
    sketch.cells = {std::min(data.size(), runs * runLength), width};
    const std::size_t skipped = data.size() - sketch.cells.rows();
    for (std::size_t i = 0; i < sketch.cells.rows(); ++i) {
        for (const SharedColumn& column : columns)
            sketch.cells(i, column.stored) = column.own->at(i + i / runLength * skipped / runs);
    }
    const Hashes sample = hashesOf(columns, sketch);
    HashCounts found(sample);
    found.addAll(hashesOf(columns, data.size()));
    for (const std::uint64_t hash : sample)
        sketch.copies.push_back(found[hash]);
    return sketch;
}

Sketch Sketch::forLedger(const RecordHashes& data) {
    return of(data, 1 << 17, data.data().kind == DataKind::Table ? 1 << 11 : 1 << 16);
}

QByteArray Sketch::toBytes() const {
    return QCborMap{{"records", static_cast<qint64>(records)},
                    {"image_shape", imageShape},
                    {"columns", QCborArray::fromStringList(columns)},
                    {"cells", pack<std::uint32_t>(cells.values())},
                    {"copies", pack<std::uint32_t>(copies)}}
        .toCborValue()
        .toCbor();
}

Sketch Sketch::fromBytes(const QByteArray& bytes) {
    const QCborValue stored = QCborValue::fromCbor(bytes);
    Sketch sketch{.records = static_cast<std::size_t>(stored["records"].toInteger()),
                  .imageShape = stored["image_shape"].toString(),
                  .columns = stored["columns"].toVariant().toStringList(),
                  .copies = unpack<std::uint32_t>(stored["copies"])};
    const std::vector<std::uint32_t> cells = unpack<std::uint32_t>(stored["cells"]);
    sketch.cells = {sketch.copies.size(), static_cast<std::size_t>(sketch.columns.size())};
    requireSound(cells.size() == sketch.cells.values().size());
    std::ranges::copy(cells, sketch.cells.data());
    return sketch;
}

Overlap overlapOf(const Sketch& sketch, const RecordHashes& data, double falseAlarms) {
    const SharedColumns paired = pairColumns(sketch, data);
    if (paired.empty() || sketch.cells.rows() == 0 || data.size() == 0)
        return Overlap::None;
    const SharedColumns columns = withCommonValues(paired, sketch);
    if (columns.empty())
        return sketch.imageShape == imageShapeOf(data.data()) ? Overlap::None : Overlap::Possible;
    const Comparison all(sketch, data, columns, falseAlarms);
    if (all.isCertain())
        return Overlap::Certain;
    if (columns.size() > 2 && all.foundShare() < 0.5) {
        const SharedColumns rest = all.withoutEditedColumn();
        if (!rest.empty() && Comparison(sketch, data, rest, falseAlarms).isCertain())
            return Overlap::Certain;
    }
    // An extract can be too small to hold enough of the sample.
    constexpr double enough = 20;
    const double expected = static_cast<double>(data.size()) * sketch.cells.rows() / sketch.records;
    const bool alike =
        all.foundShare() >= std::min(0.5, expected / sketch.cells.rows() / 2) || expected < enough;
    return alike && columns.size() == paired.size() ? Overlap::Possible : Overlap::None;
}

bool sharesHalfOfColumns(const Sketch& sketch, const RecordHashes& data, double falseAlarms) {
    const SharedColumns columns = withCommonValues(pairColumns(sketch, data), sketch);
    std::array<SharedColumns, 4> halves;
    for (std::size_t j = 0; j < columns.size(); ++j) {
        halves[j % 2].push_back(columns[j]);
        halves[2 + 2 * j / columns.size()].push_back(columns[j]);
    }
    return std::ranges::any_of(halves, [&](const SharedColumns& half) {
        return !half.empty() && Comparison(sketch, data, half, falseAlarms).isCertain();
    });
}

namespace {

bool shareRecordsAsSpelt(const RecordHashes& first, const RecordHashes& second) {
    constexpr double falseAlarms = 1e-3;
    const bool firstIsSmaller = std::pair(first.size(), first.columns().size()) <
                                std::pair(second.size(), second.columns().size());
    return overlapOf(Sketch::of(firstIsSmaller ? first : second, 1 << 24, 1 << 18),
                     firstIsSmaller ? second : first, falseAlarms) == Overlap::Certain;
}

} // namespace

bool shareRecords(const RecordHashes& first, const RecordHashes& second) {
    const bool loadsOtherwise = &first.asLoaded() != &first || &second.asLoaded() != &second;
    return shareRecordsAsSpelt(first, second) ||
           (loadsOtherwise && shareRecordsAsSpelt(first.asLoaded(), second.asLoaded()));
}

} // namespace understudy
