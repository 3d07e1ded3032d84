#pragma once

#include <QString>

#include <type_traits>

namespace understudy {

/// `text` in the user's language.
QString translated(const char* text);

/// A number for people to read: four significant digits, and whole numbers in full.
QString readable(double value);

namespace detail {
template <class T>
QString phrasePart(const T& value) {
    if constexpr (std::is_integral_v<T>)
        return QString::number(value);
    else if constexpr (std::is_floating_point_v<T>)
        return readable(value);
    else
        return QString(value);
}
} // namespace detail

/// Translates `text` and fills in %1, %2, ... in one pass, so a "%2" in a user's text stays text.
template <class... Parts>
QString phrase(const char* text, const Parts&... parts) {
    if constexpr (sizeof...(parts) == 0)
        return translated(text);
    else
        return translated(text).arg(detail::phrasePart(parts)...);
}

} // namespace understudy
