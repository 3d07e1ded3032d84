#pragma once

// A table is modelled in other columns than it is written in. A date-time becomes a day, a kind of
// day, a time of day and an offset; a column that follows another becomes the gap between them; and
// a column that others decide is left out. The reason for a missing cell is a column of its own.
// Methods see only the modelled columns.

#include "core/data/layout/calendar.h"
#include "core/data/records.h"
#include "core/numeric/random.h"

namespace understudy {

/// The domain that methods work in. The written columns keep their places, and further parts come
/// after them. It has only the rules about columns that are modelled as they are written.
Domain modelledDomain(const Domain& written);

/// The distance of a cell of `column` from one of `start`, in the terms of Gap; NaN without both.
double gapBetween(const Column& start, double from, const Column& column, double cell, bool inDays);
/// A column that holds such distances.
Column gapColumn(const Column& column, const Gap& gap);

/// Turns records of a written domain into those of its modelled one, and back. Several threads may
/// share one.
class TableLayout {
public:
    /// One of the modelled columns.
    struct Part {
        enum class Role { Whole, Derived, Day, Gap, DayKind, Clock, Offset, MissingKind };

        std::size_t column = 0; ///< The written one that it is of.
        Role role = Role::Whole;
        std::size_t start = 0; ///< The column that a Gap is measured from; else `column`.
    };

    /// Throws BadInput unless each gap has a start that fits it.
    explicit TableLayout(Domain written);

    const Domain& written() const { return *m_written; }
    const Domain& modelled() const { return m_modelled; }
    const std::vector<Part>& parts() const { return m_parts; }

    /// A part's cell for one record, from that record's cells of its column and of its start, and
    /// its offset in minutes. It lies within the part's bounds.
    double cellOf(std::size_t part, double cell, double start, std::optional<int> offset) const;
    Records split(const Records& records) const;
    /// Leaves the derived columns empty.
    Records join(Records records, Random& random) const;

private:
    class Joiner;

    void addPart(std::size_t column, Part::Role role, Column modelled);
    void addParts(std::size_t index);
    void addRules();
    void joinMissingKinds(std::size_t part, Records& records, Random& random) const;
    void addToOrder(std::size_t index, std::size_t depth);

    std::shared_ptr<const Domain> m_written;
    Domain m_modelled;
    std::vector<Part> m_parts;
    std::vector<std::size_t> m_order; ///< The columns that need joining, each after its start.
};

} // namespace understudy
