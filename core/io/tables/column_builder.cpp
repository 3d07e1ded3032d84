#include "core/io/tables/column_builder.h"

#include "core/io/text.h"

#include <QtEndian>

#include <array>
#include <bit>
#include <memory>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace understudy {
namespace {

constexpr std::size_t wordBytes = 8;
constexpr std::uint64_t goldenRatio = 0x9e3779b97f4a7c15;
constexpr std::uint64_t eachByte = 0x0101010101010101;
constexpr std::uint32_t absent = ~std::uint32_t{0};
/// A large table outgrows the cache, so this many buckets are asked for before one is used.
constexpr std::size_t run = 64;
constexpr std::size_t smallTable = 4096; ///< In texts.
constexpr std::size_t keptKeys = 4096;

std::uint64_t wordAt(const char* bytes) {
    return qFromLittleEndian<quint64>(bytes);
}

/// A short text is its own key, with its length in the top byte, so equal keys mean equal texts.
std::uint64_t shortKey(std::uint64_t word, std::size_t size) {
    return (word & ((std::uint64_t{1} << 8 * size) - 1)) | std::uint64_t{size} << 56;
}

/// A longer one has a hash, with the top bit set.
std::uint64_t longKey(std::string_view text) {
    std::uint64_t hash = text.size();
    const auto mix = [&](std::size_t at) {
        hash = (hash ^ wordAt(text.data() + at)) * goldenRatio;
        hash ^= hash >> 29;
    };
    for (std::size_t at = 0; at + wordBytes < text.size(); at += wordBytes)
        mix(at);
    mix(text.size() - wordBytes);
    return hash | std::uint64_t{1} << 63;
}

std::uint64_t keyOf(std::string_view text) {
    if (text.size() >= wordBytes)
        return longKey(text);
    std::array<char, wordBytes> padded{};
    text.copy(padded.data(), text.size());
    return shortKey(wordAt(padded.data()), text.size());
}

/// The same, but quicker when the bytes after `text` can be read, up to `end`.
inline std::uint64_t keyOf(std::string_view text, const char* end) {
    if (text.size() >= wordBytes)
        return longKey(text);
    return std::cmp_greater_equal(end - text.data(), wordBytes)
               ? shortKey(wordAt(text.data()), text.size())
               : keyOf(text);
}

std::uint64_t hashOf(std::uint64_t key) {
    return (key ^ key >> 27) * goldenRatio;
}

/// Bits that home() does not use.
std::uint64_t tagOf(std::uint64_t hash) {
    return hash >> 24 & 0xff;
}

/// Whether cleanCell() would surely leave it alone.
bool isPlain(std::string_view raw, std::uint64_t key) {
    std::uint64_t bits = raw.size() < wordBytes ? key : wordAt(&raw[raw.size() - wordBytes]);
    for (std::size_t at = 0; at + wordBytes < raw.size(); at += wordBytes)
        bits |= wordAt(&raw[at]);
    return raw.empty() || ((bits & eachByte << 7) == 0 && raw.front() > ' ' &&
                           raw.front() != '\'' && raw.back() > ' ');
}

/// Reserves memory that will soon be filled. Faults on small pages would cost more than the
/// filling.
template <typename Container>
void reserveToFill(Container& container, std::size_t size) {
    container.reserve(size);
#ifdef MADV_HUGEPAGE
    constexpr std::size_t hugePage = 2 << 20;
    void* begin = container.data();
    std::size_t bytes = size * sizeof(typename Container::value_type);
    if (std::align(hugePage, hugePage, begin, bytes) != nullptr)
        madvise(begin, bytes - bytes % hugePage, MADV_HUGEPAGE);
#endif
}

void prefetch([[maybe_unused]] const void* address) {
#ifdef __GNUC__
    __builtin_prefetch(address);
#endif
}

} // namespace

ColumnBuilder::ColumnBuilder(QString name) : m_column{.name = std::move(name)} {
    makeRoom(16);
}

inline std::size_t ColumnBuilder::home(std::uint64_t hash) const {
    return (hash >> 32) * m_buckets.size() >> 32;
}

inline bool ColumnBuilder::holds(std::uint32_t code, std::string_view text,
                                 std::uint64_t key) const {
    if (text.size() < wordBytes && code < m_firstKeys.size())
        return m_firstKeys[code] == key;
    const std::string_view held = m_column.text(code);
    if (held.size() != text.size() || text.size() < wordBytes || text.size() > 2 * wordBytes)
        return held == text;
    const std::size_t last = text.size() - wordBytes;
    return wordAt(held.data()) == wordAt(text.data()) && wordAt(&held[last]) == wordAt(&text[last]);
}

inline std::uint32_t ColumnBuilder::find(std::string_view text, std::uint64_t key) const {
    const std::uint64_t hash = hashOf(key);
    for (std::size_t index = home(hash);; index = index + 1 < m_buckets.size() ? index + 1 : 0) {
        const Bucket& bucket = m_buckets[index];
        const std::uint64_t differences = bucket.tags ^ eachByte * tagOf(hash);
        const std::uint64_t used = (std::uint64_t{1} << 8 * bucket.count()) - 1;
        for (std::uint64_t alike = (differences - eachByte) & ~differences & eachByte << 7 & used;
             alike != 0; alike &= alike - 1) {
            const std::uint32_t code = bucket.codes[std::countr_zero(alike) / 8];
            if (holds(code, text, key))
                return code;
        }
        if (bucket.count() < Bucket::capacity)
            return absent;
    }
}

inline void ColumnBuilder::place(std::uint64_t hash, std::uint32_t code) {
    std::size_t index = home(hash);
    while (m_buckets[index].count() == Bucket::capacity)
        index = index + 1 < m_buckets.size() ? index + 1 : 0;
    Bucket& bucket = m_buckets[index];
    bucket.codes[bucket.count()] = code;
    bucket.tags += tagOf(hash) << 8 * bucket.count() | std::uint64_t{1} << 56;
}

inline std::uint32_t ColumnBuilder::store(std::string_view text, std::uint64_t key) {
    if (m_column.distinct() == m_room)
        makeRoom((m_room < smallTable ? 4 : 2) * m_room);
    const std::uint32_t code = m_column.addText(text);
    if (code < keptKeys)
        m_firstKeys.push_back(key);
    place(hashOf(key), code);
    return code;
}

inline std::uint32_t ColumnBuilder::codeOf(std::string_view raw, std::uint64_t key) {
    // Cleaning leaves clean text as it is, but for a guarding apostrophe, so most cells skip it.
    const std::uint32_t known = find(raw, key);
    if (known != absent && !raw.starts_with('\''))
        return known;
    return isPlain(raw, key) ? store(raw, key) : codeOfUnclean(raw);
}

std::uint32_t ColumnBuilder::codeOfUnclean(std::string_view raw) {
    const std::string text = cleanCell(raw);
    if (text != raw && codingOf(raw) == Coding::Other)
        ++m_foreignCells;
    const std::uint64_t key = keyOf(text);
    const std::uint32_t known = find(text, key);
    return known != absent ? known : store(text, key);
}

std::uint32_t ColumnBuilder::codeOf(std::string_view raw) {
    return codeOf(raw, keyOf(raw));
}

void ColumnBuilder::add(std::string_view raw) {
    m_column.codes.push_back(codeOf(raw));
}

void ColumnBuilder::add(const RowBlock& block, std::span<const RowBlock::Row> rows,
                        std::size_t field) {
    const char* end = block.text.data() + block.text.size();
    std::array<std::uint32_t, run> codes{};
    std::array<std::string_view, run> cells;
    std::array<std::uint64_t, run> keys{};
    for (std::size_t first = 0; first < rows.size(); first += run) {
        const std::size_t count = std::min(run, rows.size() - first);
        for (std::size_t index = 0; index < count; ++index) {
            cells[index] = block.cell(rows[first + index], field);
            keys[index] = keyOf(cells[index], end);
            prefetch(&m_buckets[home(hashOf(keys[index]))]);
        }
        for (std::size_t index = 0; index < count; ++index)
            codes[index] = codeOf(cells[index], keys[index]);
        m_column.codes.append({codes.data(), count});
    }
}

void ColumnBuilder::reserve(std::size_t records) {
    const std::size_t seen = m_column.codes.size();
    m_column.codes.reserve(records);
    if (seen == 0 || 2 * m_column.distinct() < seen)
        return;
    // Most texts are new. The cap limits the waste when they start to repeat after all.
    const double most = m_column.distinct() < 0.99 * seen ? 8 : 64;
    const double factor = std::clamp(static_cast<double>(records) / seen, 1.0, most);
    const auto texts = static_cast<std::size_t>(factor * m_column.distinct());
    reserveToFill(m_column.pool, static_cast<std::size_t>(factor * m_column.pool.size()));
    reserveToFill(m_column.ends, texts);
    if (texts > m_room)
        makeRoom(texts);
}

void ColumnBuilder::makeRoom(std::size_t texts) {
    // A sparse table has few collisions, which are slow to predict; a large one must save memory.
    const std::size_t buckets = texts <= smallTable ? texts / 2 : texts * 2 / 7;
    m_room = texts;
    m_buckets = std::vector<Bucket>();
    reserveToFill(m_buckets, buckets);
    m_buckets.resize(buckets);
    const char* end = m_column.pool.data() + m_column.pool.size();
    std::array<std::uint64_t, run> hashes{};
    for (std::size_t first = 0; first < m_column.distinct(); first += run) {
        const std::size_t count = std::min(run, m_column.distinct() - first);
        for (std::size_t index = 0; index < count; ++index) {
            hashes[index] = hashOf(keyOf(m_column.text(first + index), end));
            prefetch(&m_buckets[home(hashes[index])]);
        }
        for (std::size_t index = 0; index < count; ++index)
            place(hashes[index], static_cast<std::uint32_t>(first + index));
    }
}

} // namespace understudy
