// The Python environment of the Flower app, and the processes that run in it.

#include "core/federation/flower_process.h"

#include "core/base/error.h"
#include "core/base/resources.h"
#include "core/federation/flower.h"
#include "core/io/files.h"

#include <QCoreApplication>
#include <QDir>
#include <QJsonDocument>
#include <QStandardPaths>

#ifdef Q_OS_UNIX
#include <unistd.h>
#endif

namespace understudy {
namespace {

constexpr int momentMs = 100;
constexpr int leavingMs = 3000;

QString appFolder() {
    return sharedFolder() + "/flower";
}

QString python() {
    return flowerFolder() + "/bin/python";
}

QString requirementsFile() {
    return appFolder() + "/requirements.txt";
}

/// A copy of the requirements, which is written once they are installed.
QString stampFile() {
    return flowerFolder() + "/installed.txt";
}

/// Python that imports the app from its own folder, and nothing from the user's.
void startApp(QProcess& process, const QStringList& arguments) {
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    environment.insert("PYTHONPATH", appFolder());
    environment.insert("FLWR_HOME", homeFolder() + "/flower-state");
    environment.insert("UNDERSTUDY_FLOWER", flowerFolder());
    // This would make Flower keep its state in a file.
    environment.remove("FLWR_DATABASE");
    process.setProcessEnvironment(environment);
    process.start(python(), QStringList{"-P", "-B", "-u", "-m"} + arguments);
}

/// Waits for a process, passing on its lines. Returns its last lines if it fails.
std::optional<QString> failureOf(QProcess& process, const Progress& progress,
                                 const std::function<void(const QString&)>& tell = {}) {
    if (!process.waitForStarted())
        return process.errorString();
    QStringList last;
    try {
        while (process.state() != QProcess::NotRunning || process.canReadLine()) {
            progress.checkpoint();
            if (!process.canReadLine() && !process.waitForReadyRead(momentMs))
                continue;
            while (process.canReadLine()) {
                const QString line = QString::fromUtf8(process.readLine()).chopped(1);
                last = last.mid(last.size() - 2) << line.trimmed();
                if (tell)
                    tell(line);
            }
        }
    } catch (...) {
        process.terminate();
        process.waitForFinished(leavingMs);
        throw;
    }
    if (process.exitStatus() == QProcess::NormalExit && process.exitCode() == 0)
        return std::nullopt;
    return last.join(' ').trimmed();
}

Error troubleOf(const QJsonObject& fields, const QString& log) {
    const QString kind = fields["kind"].toString();
    const QString detail = fields["detail"].toString();
    if (kind == "listen")
        return failure(phrase("Cannot listen at the study's address: %1.", detail),
                       phrase("Free that port. If the host is not this machine's own, as behind a "
                              "router, name the interface to listen on."));
    if (kind == "certificate")
        return failure(phrase("The machine at the study's address did not show the study's "
                              "certificate, or that has expired: %1",
                              detail),
                       phrase("Ask the coordinator whether they are running this very study."));
    if (kind == "clock")
        return failure(
            detail.toInt() > 0
                ? phrase("This machine's clock is %1 seconds ahead of the coordinator's.", detail)
                : phrase("This machine's clock is %1 seconds behind the coordinator's.",
                         -detail.toInt()),
            phrase("They must agree to within five minutes. Set whichever is wrong."));
    if (kind == "refused")
        return failure(phrase("The coordinator refused this node."),
                       phrase("Check that the study lists your card, and that this site is not "
                              "connected already. After a crash, "
                              "wait a minute."));
    return failure(phrase("The connection to the coordinator was lost."),
                   phrase("Flower's log is %1.", log));
}

} // namespace

QString flowerFolder() {
    const QString chosen = qEnvironmentVariable("UNDERSTUDY_FLOWER");
    return chosen.isEmpty() ? homeFolder() + "/flower" : QDir(chosen).absolutePath();
}

bool flowerIsSetUp() {
    QFile stamp(stampFile());
    QFile wanted(requirementsFile());
    return QFileInfo(python()).isExecutable() && stamp.open(QIODevice::ReadOnly) &&
           wanted.open(QIODevice::ReadOnly) && stamp.readAll() == wanted.readAll();
}

void requireFlower() {
    if (!flowerIsSetUp())
        throw badInput(phrase("Flower, which connects the sites, is not set up for this version."),
                       phrase("Run: understudy-cli flower setup"));
}

void setUpFlower(const Progress& progress) {
    if (flowerIsSetUp())
        return;
    const QByteArray requirements = readFile(requirementsFile(), phrase("list of requirements"));
    const auto run = [&](const QString& program, const QStringList& arguments,
                         const QString& remedy) {
        QProcess process;
        process.setProcessChannelMode(QProcess::MergedChannels);
        process.start(program, arguments, QIODevice::ReadOnly);
        if (const auto cause = failureOf(process, progress))
            throw failure(phrase("Flower could not be set up. %1", *cause), remedy);
    };
    const QString needPython = phrase("Install Python 3.11 or later with its venv module; on "
                                      "Debian, that is the package python3-venv.");
    const QString system = QStandardPaths::findExecutable("python3");
    if (system.isEmpty())
        throw failure(phrase("Flower needs Python, and there is no python3 here."), needPython);
    QFile::remove(stampFile());
    progress.report(phrase("Making a Python environment"), 0);
    run(system, {"-I", "-c", "import sys; sys.version_info < (3, 11) and sys.exit(sys.version)"},
        needPython);
    run(system, {"-I", "-m", "venv", flowerFolder()}, needPython);
    progress.report(phrase("Downloading and installing Flower"), 0.15);
    run(python(),
        {"-I", "-m", "pip", "install", "--quiet", "--no-input", "--disable-pip-version-check",
         "--only-binary", ":all:", "--requirement", requirementsFile()},
        phrase("Check that pip can reach its package index, and try again."));
    writeFile(stampFile(), requirements);
}

void demonstrateFlower(const QString& folder, const std::function<void(const QString&)>& tell,
                       const Progress& progress) {
    requireFlower();
    QProcess process;
    process.setProcessChannelMode(QProcess::MergedChannels);
    startApp(process, {"understudy_flower.demo",
                       QCoreApplication::applicationDirPath() + "/understudy-cli", folder});
    if (failureOf(process, progress, tell))
        throw failure(phrase("The demonstration failed."),
                      phrase("Each party's folder in %1 has its log.", folder));
}

FlowerProcess::FlowerProcess(const QString& task, const QJsonObject& settings)
    : m_log(homeFolder() + "/flower-" + task + ".log") {
    requireFlower();
    m_process.setStandardErrorFile(m_log);
#ifdef Q_OS_UNIX
    // Ctrl-C must reach only this program, which then lets the task say goodbye.
    m_process.setChildProcessModifier([] { setsid(); });
#endif
    startApp(m_process, {"understudy_flower", task});
    if (!m_process.waitForStarted())
        throw failure(phrase("Cannot start %1: %2.", python(), m_process.errorString()),
                      phrase("Delete %1, and set Flower up again.", flowerFolder()));
    send(settings);
}

FlowerProcess::~FlowerProcess() {
    m_process.closeWriteChannel();
    // One that is still starting has nothing to deliver.
    if (!m_process.waitForFinished(m_hasSpoken ? leavingMs : momentMs)) {
        m_process.kill();
        m_process.waitForFinished();
    }
}

void FlowerProcess::send(QJsonObject fields, const QByteArray& payload) {
    fields["size"] = payload.size();
    m_process.write(QJsonDocument(fields).toJson(QJsonDocument::Compact) + '\n');
    m_process.write(payload);
}

std::optional<FlowerProcess::Frame> FlowerProcess::takeFrame() {
    if (!m_header && m_process.canReadLine())
        m_header = QJsonDocument::fromJson(m_process.readLine()).object();
    if (!m_header)
        return std::nullopt;
    const qint64 size = m_header->value("size").toInteger();
    if (m_process.bytesAvailable() < size)
        return std::nullopt;
    Frame frame{*m_header, m_process.read(size)};
    m_header.reset();
    m_hasSpoken = true;
    if (frame.event() == "trouble")
        throw troubleOf(frame.fields, m_log);
    return frame;
}

std::optional<FlowerProcess::Frame> FlowerProcess::poll() {
    if (auto frame = takeFrame())
        return frame;
    if (m_process.state() == QProcess::NotRunning)
        throw failure(phrase("Flower stopped unexpectedly."), phrase("Its log is %1.", m_log));
    m_process.waitForReadyRead(momentMs);
    return takeFrame();
}

FlowerProcess::Frame FlowerProcess::next(const Progress& progress) {
    while (true) {
        progress.checkpoint();
        if (auto frame = poll())
            return *frame;
    }
}

} // namespace understudy
