#pragma once

#include <QStringList>

#include <map>
#include <optional>
#include <vector>

namespace understudy {

/// One option, described as data. Forms, `--set` and `methods --json` are all built from these.
struct OptionSpec {
    /// A Columns value is a list of column names, joined by joinNames(). A Path names a file or a
    /// folder, and is empty for none.
    enum class Type { Integer, Real, Flag, Choice, Columns, Path };

    QString name; ///< As typed after --set, in lower case with hyphens.
    QString title;
    Type type = Type::Real;
    /// A number whose default is "auto" may be left to the method. Flags are "true" or "false".
    QString defaultValue;
    double min = 0;
    double max = 0;
    QStringList choices;
    QString help; ///< One line.
    /// For a number worth watching: the values that Explore offers on a slider, on practice data.
    std::vector<double> stops;

    /// Whether a sweep or a search can try several values of it.
    bool canVary() const { return type != Type::Columns && type != Type::Path; }
};

/// Option values as the user typed them, by name.
using OptionValues = std::map<QString, QString>;

/// Option values that belong together, such as a paper's recipe.
struct Preset {
    QString name; ///< As typed after --preset.
    QString help; ///< One line.
    OptionValues values;
};

/// Checked values for a list of options, with defaults filled in.
class Options {
public:
    Options() = default;
    /// Throws BadInput for an unknown name, or a value of the wrong type or out of range.
    Options(const std::vector<OptionSpec>& specs, const OptionValues& given);

    /// Empty when the option is "auto".
    std::optional<int> integer(const QString& name) const;
    std::optional<double> real(const QString& name) const;
    bool flag(const QString& name) const;
    const QString& choice(const QString& name) const;
    const QString& path(const QString& name) const;
    QStringList columns(const QString& name) const;
    const OptionValues& values() const { return m_values; }

private:
    OptionValues m_values;
};

/// Joins names with commas. A backslash protects a comma or a backslash inside a name.
QString joinNames(const QStringList& names);
QStringList splitNames(const QString& joined);

} // namespace understudy
