#include "core/io/column_builder.h"

#include "core/io/text.h"

#include <QtEndian>

#include <array>
#include <bit>

namespace understudy {
namespace {

constexpr std::size_t wordBytes = 8;
constexpr std::uint64_t goldenRatio = 0x9e3779b97f4a7c15;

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

/// Whether cleanCell() would surely leave it alone.
bool isPlain(std::string_view raw) {
    unsigned char bits = 0;
    for (const char c : raw)
        bits |= c;
    return raw.empty() ||
           (bits < 0x80 && raw.front() > ' ' && raw.front() != '\'' && raw.back() > ' ');
}

void prefetch([[maybe_unused]] const void* address) {
#ifdef __GNUC__
    __builtin_prefetch(address);
#endif
}

} // namespace

ColumnBuilder::ColumnBuilder(QString name)
    : m_column{.name = std::move(name)}, m_slots(std::size_t{1} << m_slotBits) {}

inline std::size_t ColumnBuilder::home(std::uint64_t key) const {
    return (key ^ key >> 27) * goldenRatio >> (64 - m_slotBits);
}

inline ColumnBuilder::Slot& ColumnBuilder::find(std::string_view text, std::uint64_t key) {
    for (std::size_t index = home(key);; index = (index + 1) & (m_slots.size() - 1)) {
        Slot& slot = m_slots[index];
        if (slot.codeAfter == 0 ||
            (slot.key() == key &&
             (text.size() < wordBytes || m_column.text(slot.codeAfter - 1) == text)))
            return slot;
    }
}

inline std::uint32_t ColumnBuilder::codeOf(std::string_view raw, std::uint64_t key) {
    // Cleaning leaves clean text as it is, but for a guarding apostrophe, so most cells skip it.
    const std::uint32_t known = find(raw, key).codeAfter;
    return known > 0 && !raw.starts_with('\'') ? known - 1 : codeOfUnknown(raw, key);
}

void ColumnBuilder::add(std::string_view raw) {
    m_column.codes.push_back(codeOf(raw, keyOf(raw)));
}

void ColumnBuilder::add(const RowBlock& block, std::span<const RowBlock::Row> rows,
                        std::size_t field) {
    const char* end = block.text.data() + block.text.size();
    m_column.codes.resize(m_column.codes.size() + rows.size());
    std::uint32_t* code = m_column.codes.data() + m_column.codes.size() - rows.size();
    // A column of distinct values outgrows the cache, so ask for a run of slots before using one.
    constexpr std::size_t run = 32;
    std::array<std::string_view, run> cells;
    std::array<std::uint64_t, run> keys{};
    for (std::size_t first = 0; first < rows.size(); first += run) {
        const std::size_t count = std::min(run, rows.size() - first);
        for (std::size_t index = 0; index < count; ++index) {
            const std::string_view cell = cells[index] = block.cell(rows[first + index], field);
            const bool canReadWord = std::cmp_greater_equal(end - cell.data(), wordBytes);
            keys[index] = cell.size() < wordBytes && canReadWord
                              ? shortKey(wordAt(cell.data()), cell.size())
                              : keyOf(cell);
            prefetch(&m_slots[home(keys[index])]);
        }
        for (std::size_t index = 0; index < count; ++index)
            *code++ = codeOf(cells[index], keys[index]);
    }
}

std::uint32_t ColumnBuilder::codeOfUnknown(std::string_view raw, std::uint64_t key) {
    if (isPlain(raw))
        return store(raw, key);
    const std::string text = cleanCell(raw);
    if (text != raw && codingOf(raw) == Coding::Other)
        ++m_foreignCells;
    return store(text, keyOf(text));
}

std::uint32_t ColumnBuilder::store(std::string_view text, std::uint64_t key) {
    // A sparse table has few collisions, which are slow to predict; a large one must save memory.
    constexpr int smallBits = 12;
    if ((m_slotBits < smallBits ? 8 : 2) * m_column.distinct() >= m_slots.size())
        grow(m_slotBits + 1);
    Slot& slot = find(text, key);
    if (slot.codeAfter == 0)
        slot = {static_cast<std::uint32_t>(key), static_cast<std::uint32_t>(key >> 32),
                m_column.addText(text) + 1};
    return slot.codeAfter - 1;
}

void ColumnBuilder::reserve(std::size_t records) {
    const std::size_t seen = m_column.codes.size();
    m_column.codes.reserve(records);
    if (seen == 0 || m_column.distinct() < 0.99 * seen)
        return;
    // Nearly every text is new. The cap limits the waste when they start to repeat after all.
    const std::size_t factor = std::min<std::size_t>(64, records / seen + 1);
    m_column.pool.reserve(factor * m_column.pool.size());
    m_column.ends.reserve(factor * seen);
    grow(std::max<int>(m_slotBits, std::bit_width(factor * seen)));
}

void ColumnBuilder::grow(int slotBits) {
    m_slotBits = slotBits;
    const std::vector<Slot> old =
        std::exchange(m_slots, std::vector<Slot>(std::size_t{1} << slotBits));
    for (const Slot& slot : old) {
        if (slot.codeAfter == 0)
            continue;
        std::size_t index = home(slot.key());
        while (m_slots[index].codeAfter != 0)
            index = (index + 1) & (m_slots.size() - 1);
        m_slots[index] = slot;
    }
}

} // namespace understudy
