#pragma once

#include "core/numeric/random.h"
#include "tests/support/support.h"

#include <QCoreApplication>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>

namespace understudy::testing {

struct CliResult {
    int status = 0;
    QJsonObject json;
    QString messages;

    QJsonValue operator[](const char* field) const { return json[field]; }
};

/// Runs understudy-cli with --json in a folder with its own ledger and a table, data.csv.
class CliDriver {
public:
    CliDriver() {
        Random random(1);
        QByteArray csv = "ward,age,outcome\n";
        for (int i = 0; i < 3000; ++i) {
            const std::size_t age = 20 + random.below(60);
            csv += QByteArray(i % 3 == 0 ? "east," : "west,") + QByteArray::number(age) +
                   (age > 60 ? ",stay\n" : ",home\n");
        }
        scratch.write("data.csv", csv);
    }

    /// `limits` is a shell command, such as ulimit, that runs first.
    std::unique_ptr<QProcess> start(const QString& arguments, const QString& limits = {}) const {
        auto process = std::make_unique<QProcess>();
        process->setWorkingDirectory(scratch.path({}));
        const QString program = QCoreApplication::applicationDirPath() + "/../bin/understudy-cli";
        process->start("sh", QStringList{"-c", limits + "\nexec \"$@\"", "sh", program} +
                                 QProcess::splitCommand(arguments) + QStringList{"--json"});
        expect(process->waitForStarted(), "the command line to start");
        return process;
    }

    static CliResult finish(QProcess& process) {
        process.waitForFinished(120'000);
        return {process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1,
                QJsonDocument::fromJson(process.readAllStandardOutput()).object(),
                QString::fromUtf8(process.readAllStandardError())};
    }

    CliResult run(const QString& arguments, const QString& limits = {}) const {
        return finish(*start(arguments, limits));
    }
    /// -1 when the ledger cannot be read.
    double spent() const { return run("ledger data.csv")["epsilon"].toDouble(-1); }
    QStringList files() const {
        return QDir(scratch.path({})).entryList(QDir::Files | QDir::Hidden);
    }

    Scratch scratch;
};

} // namespace understudy::testing
