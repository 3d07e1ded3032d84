#pragma once

// Short ways to describe an option.

#include "core/base/options.h"

namespace understudy::option {

inline OptionSpec number(const char* name, const QString& title, OptionSpec::Type type,
                         const char* usual, double min, double max, const QString& help,
                         std::vector<double> stops = {}) {
    return {name, title, type, usual, min, max, {}, help, std::move(stops)};
}

/// Without `usual`, the first of `choices` is the default.
inline OptionSpec choice(const char* name, const QString& title, const QStringList& choices,
                         const QString& help, const char* usual = nullptr) {
    return {
        name,    title, OptionSpec::Type::Choice, usual != nullptr ? usual : choices.front(), 0, 0,
        choices, help};
}

inline OptionSpec flag(const char* name, const QString& title, bool usual, const QString& help) {
    return {name, title, OptionSpec::Type::Flag, usual ? "true" : "false", 0, 0, {}, help};
}

inline OptionSpec path(const char* name, const QString& title, const QString& help) {
    return {.name = name, .title = title, .type = OptionSpec::Type::Path, .help = help};
}

} // namespace understudy::option
