#pragma once

// Short ways to describe an option.

#include "core/base/options.h"

namespace understudy::option {

inline OptionSpec number(const char* name, const QString& title, OptionSpec::Type type,
                         const char* usual, double min, double max, const QString& help,
                         std::vector<double> stops = {}) {
    return {name, title, type, usual, min, max, {}, help, std::move(stops)};
}

/// The first of `choices` is the default.
inline OptionSpec choice(const char* name, const QString& title, const QStringList& choices,
                         const QString& help) {
    return {name, title, OptionSpec::Type::Choice, choices.front(), 0, 0, choices, help};
}

} // namespace understudy::option
