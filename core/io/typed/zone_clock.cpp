#include "core/io/typed/zone_clock.h"

#include <QDateTime>

namespace understudy {

ZoneClock::ZoneClock(const QString& zone) {
    const QTime offset = QTime::fromString(zone.mid(1), "HH:mm");
    if (offset.isValid())
        m_zone = QTimeZone((zone.startsWith('-') ? -1 : 1) * offset.msecsSinceStartOfDay() / 1000);
    else if (!zone.isEmpty() && zone != "UTC")
        m_zone = QTimeZone(zone.toUtf8());
}

int ZoneClock::lookUp(std::int64_t moment) const {
    return m_zone.offsetFromUtc(QDateTime::fromSecsSinceEpoch(moment, Qt::UTC));
}

int ZoneClock::offsetAt(std::int64_t moment) {
    constexpr std::int64_t day = 86'400;
    if (!m_zone.isValid())
        return 0;
    const auto atMidnight = [&](std::int64_t index) {
        const auto [known, isNew] = m_atMidnight.try_emplace(index);
        if (isNew)
            known->second = lookUp(index * day);
        return known->second;
    };
    const int before = atMidnight(floorDivide(moment, day));
    return before == atMidnight(floorDivide(moment, day) + 1) ? before : lookUp(moment);
}

} // namespace understudy
