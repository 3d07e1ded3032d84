#include "core/base/options.h"

#include "core/base/error.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

const char* const automatic = "auto";

QString checkedNumber(const OptionSpec& spec, const QString& value) {
    const bool mayBeAutomatic = spec.defaultValue == automatic;
    if (mayBeAutomatic && value == automatic)
        return value;
    const bool whole = spec.type == OptionSpec::Type::Integer;
    bool isNumber = false;
    const double number = value.toDouble(&isNumber);
    if (isNumber && number >= spec.min && number <= spec.max &&
        (!whole || number == std::floor(number)))
        return value;
    QString remedy = whole ? phrase("Give a whole number from %1 to %2.", spec.min, spec.max)
                           : phrase("Give a number from %1 to %2.", spec.min, spec.max);
    if (mayBeAutomatic)
        remedy += ' ' + phrase("With \"auto\", the method chooses.");
    throw badInput(phrase("The option %1 cannot be \"%2\".", spec.name, value), remedy);
}

QString checked(const OptionSpec& spec, const QString& value) {
    QStringList choices = spec.choices;
    switch (spec.type) {
    case OptionSpec::Type::Integer:
    case OptionSpec::Type::Real:
        return checkedNumber(spec, value.trimmed());
    case OptionSpec::Type::Columns:
    case OptionSpec::Type::Path:
        return value;
    case OptionSpec::Type::Flag:
        if (QStringList{"true", "yes", "on", "1"}.contains(value, Qt::CaseInsensitive))
            return "true";
        if (QStringList{"false", "no", "off", "0"}.contains(value, Qt::CaseInsensitive))
            return "false";
        choices = QStringList{"true", "false"};
        break;
    case OptionSpec::Type::Choice:
        if (choices.contains(value))
            return value;
        break;
    }
    throw badInput(phrase("The option %1 cannot be \"%2\".", spec.name, value),
                   phrase("Choose one of: %1.", choices.join(", ")));
}

} // namespace

Options::Options(const std::vector<OptionSpec>& specs, const OptionValues& given) {
    QStringList names;
    for (const OptionSpec& spec : specs) {
        const auto value = given.find(spec.name);
        m_values[spec.name] =
            value == given.end() ? spec.defaultValue : checked(spec, value->second);
        names << spec.name;
    }
    for (const auto& [name, value] : given) {
        if (!names.contains(name))
            throw badInput(phrase("There is no option \"%1\".", name),
                           phrase("The options are: %1.", names.join(", ")));
    }
}

const QString& Options::choice(const QString& name) const {
    const auto value = m_values.find(name);
    expect(value != m_values.end(), "a declared option");
    return value->second;
}

std::optional<double> Options::real(const QString& name) const {
    const QString& value = choice(name);
    return value == automatic ? std::nullopt : std::optional(value.toDouble());
}

std::optional<int> Options::integer(const QString& name) const {
    const auto value = real(name);
    return value ? std::optional(static_cast<int>(*value)) : std::nullopt;
}

bool Options::flag(const QString& name) const {
    return choice(name) == "true";
}

const QString& Options::path(const QString& name) const {
    return choice(name);
}

QStringList Options::columns(const QString& name) const {
    return splitNames(choice(name));
}

QString joinNames(const QStringList& names) {
    QStringList escaped = names;
    return escaped.replaceInStrings("\\", "\\\\").replaceInStrings(",", "\\,").join(',');
}

QStringList splitNames(const QString& joined) {
    if (joined.isEmpty())
        return {};
    QStringList names{QString()};
    for (qsizetype i = 0; i < joined.size(); ++i) {
        if (joined[i] == '\\' && i + 1 < joined.size())
            names.last() += joined[++i];
        else if (joined[i] == ',')
            names << QString();
        else
            names.last() += joined[i];
    }
    return names;
}

} // namespace understudy
