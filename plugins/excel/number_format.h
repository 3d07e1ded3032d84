#pragma once

#include <QString>

namespace understudy {

/// What a cell's format says about its number, which is all that marks a date or a padded code.
class NumberFormat {
public:
    NumberFormat() = default;
    /// From a format code, such as "dd/mm/yyyy" or "0.00".
    explicit NumberFormat(const QString& code);
    /// One of the formats that workbooks name by number alone.
    static NumberFormat builtIn(int id);

    /// A date, month or time in ISO 8601, a duration as hours, minutes and seconds, or a number
    /// with the format's leading and trailing zeros. Digits that the format hides are kept, up to
    /// the 15 that Excel works with.
    QString text(double value, bool countsFrom1904) const;
    /// The same for a cell that is stored in ISO 8601. Its clock is taken as it is written.
    QString isoText(const QString& stored) const;

    bool operator==(const NumberFormat&) const = default;

private:
    /// A clock's format hides whole days, and the fractions that tell short times apart.
    NumberFormat hidingNothingOf(double days) const;
    QString dateText(double days) const;
    QString clockText(qint64 ticks) const;
    qint64 ticksInSecond() const;
    QString numberText(double value) const;

    bool m_hasDate = false;
    bool m_isMonth = false; ///< It shows a month and a year, and no day.
    bool m_hasTime = false;
    bool m_hasSeconds = false;
    bool m_isDuration = false;
    int m_fractionDigits = 0; ///< Of a second.
    qsizetype m_digits = 0;
    qsizetype m_decimals = 0;
};

} // namespace understudy
