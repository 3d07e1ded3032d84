#pragma once

#include "core/data/dataset.h"
#include "core/io/rows.h"

namespace understudy {

/// Builds a TextColumn from raw cells, each cleaned by cleanCell(). It is aligned so that threads
/// which fill neighbouring columns share no cache line.
class alignas(64) ColumnBuilder {
public:
    explicit ColumnBuilder(QString name);

    void add(std::string_view raw);
    /// Adds one field of each of these rows, several times faster than one by one.
    void add(const RowBlock& block, std::span<const RowBlock::Row> rows, std::size_t field);

    /// Makes room for this many records, if they are like the ones so far.
    void reserve(std::size_t records);

    TextColumn& column() { return m_column; }
    /// How many cells were neither ASCII nor UTF-8.
    std::size_t foreignCells() const { return m_foreignCells; }

private:
    struct Slot {
        std::uint32_t keyLow = 0; ///< In halves, so that a slot takes 12 bytes and not 16.
        std::uint32_t keyHigh = 0;
        std::uint32_t codeAfter = 0; ///< The code plus 1, or 0 while the slot is free.

        std::uint64_t key() const { return std::uint64_t{keyHigh} << 32 | keyLow; }
    };

    std::size_t home(std::uint64_t key) const;
    Slot& find(std::string_view text, std::uint64_t key);
    std::uint32_t codeOf(std::string_view raw, std::uint64_t key);
    std::uint32_t codeOfUnknown(std::string_view raw, std::uint64_t key);
    std::uint32_t store(std::string_view text, std::uint64_t key);
    void grow(int slotBits);

    TextColumn m_column;
    int m_slotBits = 6;
    std::vector<Slot> m_slots; ///< An open hash table of 2 ^ m_slotBits slots.
    std::size_t m_foreignCells = 0;
};

} // namespace understudy
