#include "app/cli/console.h"

#include "core/base/error.h"

#include <atomic>
#include <csignal>
#include <cstdio>

#ifdef Q_OS_UNIX
#include <unistd.h>
#endif

namespace understudy::cli {
namespace {

std::atomic<bool> interrupted = false;
bool progressLineOpen = false;

void onSignal(int number) {
    interrupted = true;
    std::signal(number, SIG_DFL);
}

bool onTerminal() {
#ifdef Q_OS_UNIX
    return isatty(STDERR_FILENO) != 0;
#else
    return false;
#endif
}

void clearProgressLine() {
    if (std::exchange(progressLineOpen, false))
        std::fputs("\r\033[K", stderr);
}

/// The text without control characters, so that a file's content cannot command the terminal.
QByteArray harmless(QString text) {
    for (QChar& c : text) {
        if (c.category() == QChar::Other_Control && c != '\n' && c != '\t')
            c = QChar::ReplacementCharacter;
    }
    return text.toUtf8();
}

} // namespace

void catchSignals() {
    std::signal(SIGINT, onSignal);
    std::signal(SIGTERM, onSignal);
}

Progress consoleProgress() {
    const auto show = [](const QString& stage, double fraction) {
        static QString last;
        const bool terminal = onTerminal();
        const QString line =
            terminal ? QStringLiteral("%1% ").arg(qRound(100 * fraction), 3) + stage : stage;
        if (std::exchange(last, line) == line)
            return;
        clearProgressLine();
        std::fprintf(stderr, terminal ? "%s" : "%s\n", harmless(line).constData());
        progressLineOpen = terminal;
    };
    return {show, [] { return interrupted.load(); }, tellHolder};
}

void tell(const QString& message) {
    clearProgressLine();
    std::fprintf(stderr, "%s\n", harmless(message).constData());
}

void warn(const QStringList& warnings) {
    for (const QString& warning : warnings)
        tell(phrase("Warning: %1", warning));
}

void tellHolder(const QStringList& notes) {
    for (const QString& note : notes)
        tell(phrase("Data holder only: %1", note));
}

void print(const QString& text) {
    clearProgressLine();
    if (std::puts(harmless(text).constData()) < 0 || std::fflush(stdout) != 0)
        throw failure(phrase("Cannot write to standard output."), phrase("Check where it leads."));
}

} // namespace understudy::cli
