#pragma once

#include "core/data/dataset.h"
#include "core/io/tables/rows.h"

#include <array>

namespace understudy {

/// Builds a TextColumn from raw cells, each cleaned by cleanCell(). It is aligned so that threads
/// which fill neighbouring columns share no cache line.
class alignas(64) ColumnBuilder {
public:
    explicit ColumnBuilder(QString name);

    void add(std::string_view raw);
    /// The code of a cell's text, which some record must then be given.
    std::uint32_t codeOf(std::string_view raw);
    /// Adds one field of each of these rows, several times faster than one by one.
    void add(const RowBlock& block, std::span<const RowBlock::Row> rows, std::size_t field);

    /// Makes room for this many records, if they are like the ones so far.
    void reserve(std::size_t records);

    TextColumn& column() { return m_column; }
    const TextColumn& column() const { return m_column; }
    /// How many cells were neither ASCII nor UTF-8.
    std::size_t foreignCells() const { return m_foreignCells; }

private:
    /// Half a cache line of the hash table. One word holds a byte of each text's hash and the
    /// count, so a single test tells that a text is new.
    struct alignas(32) Bucket {
        static constexpr std::size_t capacity = 6;

        std::uint64_t tags = 0; ///< The count is in the top byte.
        std::array<std::uint32_t, capacity> codes{};

        std::size_t count() const { return tags >> 56; }
    };

    std::size_t home(std::uint64_t hash) const;
    bool holds(std::uint32_t code, std::string_view text, std::uint64_t key) const;
    std::uint32_t find(std::string_view text, std::uint64_t key) const;
    std::uint32_t codeOf(std::string_view raw, std::uint64_t key);
    std::uint32_t codeOfUnclean(std::string_view raw);
    std::uint32_t store(std::string_view text, std::uint64_t key);
    void place(std::uint64_t hash, std::uint32_t code);
    void makeRoom(std::size_t texts);

    TextColumn m_column;
    std::vector<Bucket> m_buckets; ///< A full one overflows into the next.
    std::size_t m_room = 0;        ///< The texts that they are meant for.
    /// The keys of the first texts, which are the common ones, to compare without the pool.
    std::vector<std::uint64_t> m_firstKeys;
    std::size_t m_foreignCells = 0;
};

} // namespace understudy
