#pragma once

#include "core/numeric/matrix.h"

#include <cstdint>
#include <memory>

namespace understudy {

class Codes;
class Curator;

namespace detail {
/// The untyped storage behind PerRecord.
struct RecordStore {
    const Curator* owner = nullptr;
    std::shared_ptr<const void> bytes;
    std::size_t rowBytes = 0;
    /// If set, `bytes` has a row for each of a column's `texts`, and these say which is a record's.
    std::shared_ptr<const Codes> codes;
    std::size_t texts = 0;
};
} // namespace detail

/// A row of values for each private record. Its holder cannot read it, or even count it: only a
/// function that the curator runs can, through its Block. Copies share the values.
template <class T>
class PerRecord {
public:
    /// The values in each record's row, which is public; 0 for a handle that holds nothing.
    std::size_t width() const { return m_store.rowBytes / sizeof(T); }

private:
    friend class Block;
    friend class Curator;

    detail::RecordStore m_store;
};

/// Some records, lent to a function that the curator runs.
///
/// That function is a function of one record, run on many for speed. Its output for a record must
/// depend on that record and on public or noisy values alone, down to the last bit (so multiply
/// with RowMap, not BLAS). It must keep nothing, throw nothing that depends on a record, and be
/// safe to call from several threads at once.
class Block {
public:
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;
    ~Block() = default;

    std::size_t size() const { return m_size; }

    /// These records' rows of `values`.
    template <class T>
    Rows<const T> operator[](const PerRecord<T>& values) const {
        return {static_cast<const T*>(rowsOf(values.m_store)), m_size, values.width()};
    }

private:
    friend class Curator;

    Block(const Curator* curator, std::size_t first, std::size_t size,
          const std::size_t* chosen = nullptr)
        : m_curator(curator), m_first(first), m_size(size), m_chosen(chosen) {}
    const void* rowsOf(const detail::RecordStore& store) const;

    const Curator* m_curator;
    std::size_t m_first;
    std::size_t m_size;
    const std::size_t* m_chosen; ///< The records' indices, when they are not consecutive.
    /// The rows that had to be copied together, by the storage that they came from.
    mutable std::vector<std::pair<const void*, std::unique_ptr<std::byte[]>>> m_gathered;
};

} // namespace understudy
