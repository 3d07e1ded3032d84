#pragma once

#include "core/base/error.h"

#include <QJsonObject>
#include <QStringList>

#include <functional>
#include <map>
#include <optional>
#include <vector>

namespace understudy::cli {

struct Flag {
    enum class Use { Optional, Required, Repeatable };

    QString name;  ///< Without the dashes.
    QString value; ///< Such as "FILE"; empty for a switch.
    QString help;
    Use use = Use::Optional;
};

using Flags = std::vector<Flag>;
Flags operator+(Flags first, const Flags& second);
/// All but those with these names.
Flags without(Flags flags, const QStringList& names);

/// What the user typed. Accessors throw BadInput, naming the flag, for a value of the wrong form.
class Arguments {
public:
    Arguments(QStringList operands, std::map<QString, QStringList> values)
        : m_operands(std::move(operands)), m_values(std::move(values)) {}

    const QString& operand(qsizetype index) const { return m_operands.at(index); }
    bool has(const QString& flag) const { return m_values.contains(flag); }
    /// Empty when the flag was not given.
    QString text(const QString& flag) const { return texts(flag).value(0); }
    QStringList texts(const QString& flag) const;
    std::optional<double> number(const QString& flag) const;
    std::optional<qint64> whole(const QString& flag, qint64 min, qint64 max) const;

private:
    QStringList m_operands;
    std::map<QString, QStringList> m_values;
};

/// A command's result, for standard output: `json` under --json, and otherwise `text`.
struct Output {
    QJsonObject json;
    QString text;
    int status = 0; ///< The exit status.
};

struct Command {
    QString name;
    QString summary;
    QStringList operands; ///< Such as "DATA". All are required.
    Flags flags;          ///< --json and --help come with every command.
    std::function<Output(const Arguments&)> run;

    /// Throws BadInput for an unknown, missing or repeated flag, or the wrong number of operands.
    Arguments parse(const QStringList& words) const;
    QString help() const;
};

/// The manual page of these commands, in roff.
QString manualPage(const std::vector<Command>& commands);

/// Reads a number that was given for `flag`.
double numberOf(const QString& flag, const QString& text);

} // namespace understudy::cli
