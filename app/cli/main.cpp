#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/drawing.h"
#include "core/base/plugins.h"
#include "core/base/process.h"
#include "core/base/version.h"

#include <QCoreApplication>
#include <QJsonDocument>

#include <cstdio>

namespace understudy::cli {
namespace {

std::vector<Command> commands() {
    std::vector<Command> all{
        synthesizeCommand(), resumeCommand(),   sampleCommand(),  askCommand(),    inspectCommand(),
        schemaCommand(),     evaluateCommand(), sweepCommand(),   tuneCommand(),   trainCommand(),
        applyCommand(),      auditCommand(),    accountCommand(), ledgerCommand(), methodsCommand(),
        encodersCommand(),   embedCommand(),    lessonsCommand(), learnCommand()};
    for (const Command& command : studyCommands())
        all.push_back(command);
    return all;
}

QString overview() {
    std::vector<QStringList> rows;
    for (const Command& command : commands())
        rows.push_back({"  " + command.name, command.summary});
    return phrase("Usage: understudy-cli COMMAND [options]") + "\n\n" + aligned(rows) + "\n\n" +
           phrase("Add --help to a command for its options. To try one, give practice:clinic as "
                  "DATA.");
}

QString jsonText(const QJsonObject& json) {
    return QString::fromUtf8(QJsonDocument(json).toJson()).trimmed();
}

Output dispatch(const QStringList& words) {
    const QString name = words.value(0);
    if (name == "--version")
        return {{{"version", version()}}, QStringLiteral("Understudy ") + version()};
    if (name == "--man")
        return {{}, manualPage(commands())};
    if (name == "--help" || name == "-h" || name == "help")
        return {{{"help", overview()}}, overview()};
    for (const Command& command : commands()) {
        if (command.name != name)
            continue;
        if (words.contains("--help") || words.contains("-h"))
            return {{{"help", command.help()}}, command.help()};
        return command.run(command.parse(words.mid(1)));
    }
    throw badInput(name.isEmpty() ? phrase("No command was given.")
                                  : phrase("There is no command \"%1\".", name),
                   phrase("See: understudy-cli --help"));
}

int run(const QStringList& words) {
    const bool json = words.contains("--json");
    try {
        const Output output = dispatch(words);
        warn(pluginProblems());
        print(json ? jsonText(output.json) : output.text);
        return output.status;
    } catch (...) {
        const Error error = currentError();
        warn(pluginProblems());
        tell(error.kind() == Error::Kind::Cancelled ? error.message()
                                                    : phrase("Error: %1", error.message()));
        if (json)
            std::puts(jsonText({{"error", error.cause()}, {"remedy", error.remedy()}})
                          .toUtf8()
                          .constData());
        return static_cast<int>(error.kind());
    }
}

} // namespace
} // namespace understudy::cli

int main(int argc, char** argv) {
    understudy::prepareProcess();
    const understudy::cli::Application application(argc, argv);
    understudy::cli::catchSignals();
    return understudy::cli::run(QCoreApplication::arguments().mid(1));
}
