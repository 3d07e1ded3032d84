#include "plugins/excel/number_format.h"

#include "core/data/dates.h"
#include "plugins/excel/xlsx.h"

#include <QDateTime>
#include <QRegularExpression>

#include <algorithm>
#include <cmath>

namespace understudy {

NumberFormat::NumberFormat(const QString& code) {
    // Quoted and escaped text, spacers, colours, conditions and locales say nothing of the value.
    static const QRegularExpression decoration(R"("[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|general)");
    static const QRegularExpression zeros(R"((0*)(?:\.(0*))?[^0.]*$)");
    constexpr int longestCode = 255;
    const QString bare = code.left(longestCode).toLower().remove(decoration).section(';', 0, 0);
    m_isDuration = bare.contains('[');
    m_hasSeconds = bare.contains('s');
    m_hasTime = m_hasSeconds || m_isDuration || bare.contains('h');
    m_hasDate = bare.contains('y') || bare.contains('d') || (bare.contains('m') && !m_hasTime);
    m_isMonth = bare.contains('y') && bare.contains('m') && !bare.contains('d') && !m_hasTime;
    m_fractionDigits =
        m_hasSeconds ? std::min(3, static_cast<int>(bare.section('s', -1).count('0'))) : 0;
    if (bare.contains('e') || bare.contains('%') || bare.contains('/'))
        return;
    const QRegularExpressionMatch match = zeros.match(bare);
    m_digits = bare.contains('.') ? 0 : bare.count('0');
    m_decimals = match.capturedLength(2);
}

NumberFormat NumberFormat::builtIn(int id) {
    const auto within = [&](int first, int last) { return id >= first && id <= last; };
    if (id == 2 || id == 4 || id == 7 || id == 8 || id == 39 || id == 40 || id == 43 || id == 44)
        return NumberFormat("0.00");
    if (id == 18 || id == 20 || id == 32)
        return NumberFormat("h:mm");
    if (id == 19 || id == 21 || id == 33 || id == 45)
        return NumberFormat("h:mm:ss");
    if (id == 47)
        return NumberFormat("mm:ss.0");
    if (id == 17)
        return NumberFormat("mmm-yy");
    if (id == 22)
        return NumberFormat("yyyy-mm-dd h:mm");
    if (id == 46)
        return NumberFormat("[h]:mm:ss");
    if (within(14, 16) || within(27, 36) || within(50, 58))
        return NumberFormat("yyyy-mm-dd");
    return {};
}

QString NumberFormat::text(double value, bool countsFrom1904) const {
    constexpr double daysTo1904 = 1462;
    const bool isInCalendar = value >= firstDay && value <= lastDay + excelDaysTo1970;
    if (!(m_hasDate || m_hasTime) || !isInCalendar || (!m_hasDate && !m_isDuration && value < 0))
        return numberText(value);
    if (const NumberFormat whole = hidingNothingOf(value); whole != *this)
        return whole.text(value, countsFrom1904);
    if (m_hasDate && countsFrom1904)
        return dateText(value + daysTo1904);
    const bool isBeforeFalseLeapDay = m_hasDate && value >= 1 && value < firstTrueExcelDay - 1;
    return dateText(isBeforeFalseLeapDay ? value + 1 : value);
}

NumberFormat NumberFormat::hidingNothingOf(double days) const {
    constexpr double longestDuration = 3660;
    constexpr double longestLap = 1.0 / 24;
    NumberFormat whole = *this;
    if (m_hasDate)
        return whole;
    if (!m_isDuration && days >= 1)
        (days < longestDuration ? whole.m_isDuration : whole.m_hasDate) = true;
    const qint64 thousandths = std::llround(days * secondsInDay * 1000);
    if (m_hasSeconds && m_fractionDigits == 0 && std::abs(days) < longestLap &&
        thousandths % 1000 != 0)
        whole.m_fractionDigits = 3;
    return whole;
}

QString NumberFormat::isoText(const QString& stored) const {
    static const QRegularExpression zone(R"((Z|[+-]\d\d:\d\d)$)");
    const QString local = QString(stored).remove(zone);
    const QDate date = QDate::fromString(local.section('T', 0, 0), Qt::ISODate);
    const QTime time = QTime::fromString(local.section('T', -1), Qt::ISODateWithMs);
    if (!date.isValid())
        return local.section('T', -1);
    const int thousandths = local.contains('T') ? time.msecsSinceStartOfDay() : 0;
    NumberFormat format = *this;
    format.m_hasDate = true;
    format.m_hasSeconds |= !m_hasTime;
    format.m_hasTime |= !m_hasDate && thousandths > 0;
    return format.dateText(static_cast<double>(QDate(1970, 1, 1).daysTo(date)) + excelDaysTo1970 +
                           thousandths / (1000.0 * secondsInDay));
}

qint64 NumberFormat::ticksInSecond() const {
    return std::llround(std::pow(10.0, m_fractionDigits));
}

QString NumberFormat::clockText(qint64 ticks) const {
    const qint64 seconds = ticks / ticksInSecond();
    QString clock = QString::asprintf("%02lld:%02lld", seconds / 3600, seconds / 60 % 60);
    // Without its seconds, a duration of 31:05 would be read as minutes.
    if (m_hasSeconds || m_isDuration || seconds % 60 != 0)
        clock += QString::asprintf(":%02lld", seconds % 60);
    if (m_fractionDigits > 0)
        clock += QString::asprintf(".%0*lld", m_fractionDigits, ticks % ticksInSecond());
    return clock;
}

QString NumberFormat::dateText(double days) const {
    const double ticksInDay = secondsInDay * static_cast<double>(ticksInSecond());
    const double ticks = std::round(days * ticksInDay);
    if (m_isDuration && !m_hasDate)
        return (ticks < 0 ? "-" : "") + clockText(std::llround(std::abs(ticks)));
    const double day = std::floor(ticks / ticksInDay);
    QString clock = clockText(std::llround(ticks - day * ticksInDay));
    if (!m_hasDate)
        return clock;
    const QDate date = QDate(1970, 1, 1).addDays(std::llround(day - excelDaysTo1970));
    if (m_isMonth && date.day() == 1)
        return date.toString("yyyy-MM");
    return date.toString(Qt::ISODate) + (m_hasTime ? ' ' + clock : QString());
}

QString NumberFormat::numberText(double value) const {
    constexpr int excelDigits = 15;
    const bool isWhole = value == std::floor(value) && std::abs(value) < 1e18;
    QString text = isWhole ? QString::number(static_cast<qint64>(value))
                           : QString::number(value, 'g', excelDigits);
    if (text.contains('e') || !std::isfinite(value))
        return text;
    if (m_decimals == 0)
        return isWhole && value >= 0 ? text.rightJustified(m_digits, '0') : text;
    if (!text.contains('.'))
        text += '.';
    return text.leftJustified(text.indexOf('.') + 1 + m_decimals, '0');
}

} // namespace understudy
