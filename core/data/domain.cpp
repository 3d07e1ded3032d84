#include "core/data/domain.h"

namespace understudy {
namespace {

constexpr QChar unitSeparator(0x1f);

std::optional<qint64> plainInteger(const QString& text) {
    const qint64 value = text.toLongLong();
    return QString::number(value) == text ? std::optional(value) : std::nullopt;
}

} // namespace

QString ClassLabel::key() const {
    return !value || value == plainInteger(name) ? name
                                                 : QString::number(*value) + unitSeparator + name;
}

ClassLabel ClassLabel::fromKey(const QString& key) {
    const qsizetype cut = key.indexOf(unitSeparator);
    if (const auto value = cut > 0 ? plainInteger(key.left(cut)) : std::nullopt)
        return {key.mid(cut + 1), value};
    return {key, plainInteger(key)};
}

} // namespace understudy
