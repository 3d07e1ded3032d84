#include "app/cli/command.h"

#include "app/cli/console.h"
#include "core/io/places.h"

#include <QCommandLineParser>

namespace understudy::cli {
namespace {

Flags allFlags(const Command& command) {
    return command.flags + Flags{{"json", {}, phrase("Print one JSON object on standard output.")},
                                 {"help", {}, phrase("Show this help.")}};
}

QString spelling(const Flag& flag) {
    return ("--" + flag.name + ' ' + flag.value).trimmed();
}

} // namespace

Flags operator+(Flags first, const Flags& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

double numberOf(const QString& flag, const QString& text) {
    bool isNumber = false;
    const double value = text.toDouble(&isNumber);
    if (!isNumber)
        throw badInput(phrase("--%1 cannot be \"%2\".", flag, text),
                       phrase("Give a number, written like 0.5 or 1e-6."));
    return value;
}

Flags without(Flags flags, const QStringList& names) {
    std::erase_if(flags, [&](const Flag& flag) { return names.contains(flag.name); });
    return flags;
}

QStringList Arguments::texts(const QString& flag) const {
    const auto found = m_values.find(flag);
    return found == m_values.end() ? QStringList() : found->second;
}

std::optional<double> Arguments::number(const QString& flag) const {
    return has(flag) ? std::optional(numberOf(flag, text(flag))) : std::nullopt;
}

std::optional<qint64> Arguments::whole(const QString& flag, qint64 min, qint64 max) const {
    if (!has(flag))
        return std::nullopt;
    bool isWhole = false;
    const qint64 value = text(flag).toLongLong(&isWhole);
    if (!isWhole || value < min || value > max)
        throw badInput(phrase("--%1 cannot be \"%2\".", flag, text(flag)),
                       phrase("Give a whole number from %1 to %2.", min, max));
    return value;
}

Arguments Command::parse(const QStringList& words) const {
    const QString remedy = phrase("See: understudy-cli %1 --help", name);
    std::ranges::for_each(words, refusePassword);
    const Flags known = allFlags(*this);
    QCommandLineParser parser;
    parser.setSingleDashWordOptionMode(QCommandLineParser::ParseAsLongOptions);
    for (const Flag& flag : known)
        parser.addOption({flag.name, flag.help, flag.value});
    if (!parser.parse(QStringList(name) + words))
        throw badInput(parser.errorText(), remedy);

    const QStringList given = parser.positionalArguments();
    if (given.size() < operands.size())
        throw badInput(phrase("%1 is missing.", operands[given.size()]), remedy);
    if (given.size() > operands.size())
        throw badInput(phrase("\"%1\" is not expected here.", given[operands.size()]), remedy);
    std::map<QString, QStringList> values;
    for (const Flag& flag : known) {
        if (!parser.isSet(flag.name)) {
            if (flag.use == Flag::Use::Required)
                throw badInput(phrase("%1 is missing.", spelling(flag)), remedy);
            continue;
        }
        const QStringList texts = flag.value.isEmpty() ? QStringList() : parser.values(flag.name);
        if (texts.size() > 1 && flag.use != Flag::Use::Repeatable)
            throw badInput(phrase("--%1 is given more than once.", flag.name),
                           phrase("Give it once."));
        // An empty shell variable must not quietly drop a flag such as --person.
        if (texts.contains(QString()))
            throw badInput(phrase("--%1 is empty.", flag.name), remedy);
        values[flag.name] = texts;
    }
    return {given, std::move(values)};
}

QString Command::help() const {
    QStringList usage = QStringList{"understudy-cli", name} + operands;
    std::vector<QStringList> rows;
    for (const Flag& flag : allFlags(*this)) {
        if (flag.use == Flag::Use::Required)
            usage << spelling(flag);
        rows.push_back(
            {"  " + spelling(flag) + (flag.use == Flag::Use::Repeatable ? "..." : ""), flag.help});
    }
    return phrase("Usage: %1 [options]", usage.join(' ')) + "\n\n" + summary + "\n\n" +
           aligned(rows);
}

QString manualPage(const std::vector<Command>& commands) {
    const auto roff = [](QString text) {
        return "\\&" + text.replace('\\', "\\e")
                           .replace('-', "\\-")
                           .replace("ε", "\\(*e")
                           .replace("δ", "\\(*d");
    };
    QStringList lines{
        ".TH UNDERSTUDY-CLI 1",
        ".SH NAME",
        "understudy-cli \\- make differentially private synthetic data",
        ".SH SYNOPSIS",
        ".B understudy-cli",
        ".IR COMMAND \" [\" options ]",
        ".SH DESCRIPTION",
        roff(phrase("It never prompts. Messages go to standard error, and with --json "
                    "every command prints one JSON object.")),
        ".SH COMMANDS"};
    for (const Command& command : commands) {
        lines << ".SS " + roff((QStringList(command.name) + command.operands).join(' '))
              << roff(command.summary);
        for (const Flag& flag : command.flags)
            lines << ".TP"
                  << ".B " + roff(spelling(flag)) << roff(flag.help);
    }
    lines << ".SH EXIT STATUS"
          << phrase(
                 "0 done, 1 failure, 2 bad input or usage, 3 refused by the budget, 130 cancelled.")
          << ".SH SEE ALSO"
          << ".BR understudy (1)";
    return lines.join('\n');
}

} // namespace understudy::cli
