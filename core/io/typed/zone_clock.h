#pragma once

#include <QTimeZone>

#include <cstdint>
#include <unordered_map>

namespace understudy {

/// `a / b` rounded down, for a positive `b`.
constexpr std::int64_t floorDivide(std::int64_t a, std::int64_t b) {
    return a / b - (a % b < 0 ? 1 : 0);
}

/// 10 to the power of a ColumnForm's scale.
constexpr std::int64_t ticksInSecond(int scale) {
    return scale == 0 ? 1 : 10 * ticksInSecond(scale - 1);
}

/// Converts between moments and what the clocks of a zone show, both in seconds from 1970.
class ZoneClock {
public:
    /// `zone` is a name such as "Europe/Paris", or an offset such as "+01:00". Any other is UTC.
    explicit ZoneClock(const QString& zone);

    std::int64_t clockAt(std::int64_t moment) { return moment + offsetAt(moment); }
    std::int64_t momentOf(std::int64_t clock) { return clock - offsetAt(clock - offsetAt(clock)); }

private:
    int offsetAt(std::int64_t moment);
    int lookUp(std::int64_t moment) const;

    QTimeZone m_zone;
    std::unordered_map<std::int64_t, int> m_atMidnight; ///< By day, since a look-up is slow.
};

} // namespace understudy
