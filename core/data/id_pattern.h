#pragma once

#include "core/data/domain.h"
#include "core/data/records.h"

#include <cstdint>
#include <string>

namespace understudy {

/// How made-up ids are written: # is a digit, ? a letter, % a hexadecimal digit and [1-9] one of a
/// set. {8} repeats what stands before it, and a backslash makes the next character stand for
/// itself, as all others do.
class IdPattern {
public:
    /// Empty unless it is well formed and has a placeholder. Columns with different names get their
    /// ids in different orders.
    static std::optional<IdPattern> fromText(const QString& pattern,
                                             const QString& columnName = {});

    /// How many different ids it gives. A number above 2^55 may stand for more.
    std::uint64_t size() const { return m_size; }
    /// The indices below size() get different ids, in a scrambled order. Later ones repeat them.
    std::string id(std::uint64_t index) const;

private:
    std::uint64_t scrambled(std::uint64_t index) const;

    std::vector<std::string> m_places; ///< The bytes that may stand at each.
    std::size_t m_uniquePlaces = 0;    ///< The first ones, which between them tell all ids apart.
    std::uint64_t m_size = 1;
    std::uint64_t m_key = 0;
};

/// The ids of an identifier column, which depend on its name, its pattern and the row alone.
/// Several threads may share one.
class FreshIds {
public:
    explicit FreshIds(const Column& column);

    std::string operator()(std::size_t record) const;
    /// For a row of a batch whose first record has the index `first`. Throws BadInput for a person
    /// beyond the pattern's ids.
    std::string operator()(const Records& records, std::size_t row, std::size_t first = 0) const;
    /// Whether this many records all get different ids.
    bool suffice(std::size_t records) const { return !m_pattern || records <= m_pattern->size(); }
    /// How many different ids there are.
    std::uint64_t size() const { return m_pattern ? m_pattern->size() : UINT64_MAX; }

private:
    std::optional<IdPattern> m_pattern;
    bool m_perPerson;
};

} // namespace understudy
