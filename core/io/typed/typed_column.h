#pragma once

#include "core/data/dataset.h"
#include "core/io/tables/column_builder.h"
#include "core/io/typed/zone_clock.h"

#include <bit>

namespace understudy {

/// Takes the cells of one column of a typed file, from the first row to the last. Different columns
/// may be filled by different threads.
class TypedColumnBuilder {
public:
    TypedColumnBuilder(QString name, const ColumnForm& form);

    const QString& name() const { return m_name; }
    /// A reader may still fill in labels. The storage and the scale stay as they were declared.
    ColumnForm& form() { return m_form; }
    std::size_t size() const { return m_cells.column().codes.size(); }

    void addMissing() {
        if (m_missing == unknown)
            m_missing = m_cells.codeOf("");
        addCode(m_missing);
    }

    /// An Integer; a Boolean as 0 or 1; a Date in days from 1970; or a DateTime, Time or Duration
    /// in units of the form's last decimal of a second. A DateTime counts from 1970, in UTC if it
    /// has a zone.
    void addInteger(std::int64_t value) { addNumber(std::bit_cast<std::uint64_t>(value), false); }

    /// NaN is a missing cell.
    void addReal(double value) { addNumber(std::bit_cast<std::uint64_t>(value), true); }

    /// In UTF-8. Any column takes text: a Decimal, for one, or a code for a missing value.
    void addText(std::string_view text) { m_cells.add(text); }

    /// For a text that recurs: its code, which must then be given to addCode() at least once.
    std::uint32_t codeOfText(std::string_view text) { return m_cells.codeOf(text); }
    void addCode(std::uint32_t code) { m_cells.column().codes.push_back(code); }

    /// The text that addReal() gives a number, which is how value labels and missing codes name it.
    std::string textOfReal(double value) const;

private:
    friend class TypedTableBuilder;

    static constexpr std::uint32_t unknown = ~std::uint32_t{0};

    /// A number that was spelt lately. Most columns repeat a few, which are so spelt only once.
    struct Recent {
        std::uint64_t bits = 0;
        std::uint32_t code = unknown;
        bool isReal = false;
    };

    void addNumber(std::uint64_t bits, bool isReal) {
        const Recent& recent = m_recent[slotOf(bits)];
        addCode(recent.bits == bits && recent.isReal == isReal && recent.code != unknown
                    ? recent.code
                    : spell(bits, isReal));
    }

    std::size_t slotOf(std::uint64_t bits) const {
        return (bits ^ bits >> 32) * 0x9e3779b97f4a7c15 >> (64 - m_recentBits);
    }

    std::uint32_t spell(std::uint64_t bits, bool isReal);
    std::string textOfInteger(std::int64_t value);
    /// The cells that follow have this form.
    void declare(const ColumnForm& form);

    ColumnBuilder m_cells;
    QString m_name;
    ColumnForm m_form;
    ZoneClock m_clock;
    std::uint32_t m_missing = unknown;
    int m_recentBits = 6;
    std::vector<Recent> m_recent;
};

} // namespace understudy
