#include "core/io/typed/typed_column.h"

#include "core/io/typed/cell_spelling.h"

namespace understudy {

TypedColumnBuilder::TypedColumnBuilder(QString name, const ColumnForm& form)
    : m_cells(name), m_name(std::move(name)), m_clock(form.timeZone) {
    declare(form);
}

void TypedColumnBuilder::declare(const ColumnForm& form) {
    m_form = form;
    m_recent.assign(std::size_t{1} << m_recentBits, {});
}

std::string TypedColumnBuilder::textOfReal(double value) const {
    return m_form.storage == Storage::Real && m_form.bits == 32
               ? spellReal(static_cast<float>(value))
               : spellReal(value);
}

std::string TypedColumnBuilder::textOfInteger(std::int64_t value) {
    const std::int64_t unit = m_form.storage == Storage::Decimal ? 1 : ticksInSecond(m_form.scale);
    constexpr std::int64_t beyondCalendar = 1'000'000'000'000;
    switch (m_form.storage) {
    case Storage::Boolean:
        return value != 0 ? "true" : "false";
    case Storage::Date:
        return spellDate(value);
    case Storage::DateTime:
        return spellDateTime(
            m_clock.clockAt(std::clamp(floorDivide(value, unit), -beyondCalendar, beyondCalendar)),
            (value % unit + unit) % unit, m_form.scale);
    case Storage::Time:
        return spellTime(value, m_form.scale);
    case Storage::Duration:
        return spellDuration(value, m_form.scale);
    default:
        return m_form.isUnsigned ? std::to_string(static_cast<std::uint64_t>(value))
                                 : std::to_string(value);
    }
}

std::uint32_t TypedColumnBuilder::spell(std::uint64_t bits, bool isReal) {
    constexpr int mostBits = 18;
    const std::uint32_t code =
        m_cells.codeOf(isReal ? textOfReal(std::bit_cast<double>(bits))
                              : textOfInteger(std::bit_cast<std::int64_t>(bits)));
    if (m_recentBits < mostBits && 8 * m_cells.column().distinct() > m_recent.size()) {
        m_recentBits += 2;
        m_recent.assign(std::size_t{1} << m_recentBits, {});
    }
    m_recent[slotOf(bits)] = {bits, code, isReal};
    return code;
}

} // namespace understudy
