#include "core/workflow/experiments/kept_scores.h"

#include "core/io/envelope.h"
#include "core/io/files.h"
#include "core/workflow/experiments/stored_scores.h"
#include "core/workflow/run/kept_models.h"
#include "core/workflow/run/model_file.h"
#include "core/workflow/run/train.h"

#include <QCborArray>
#include <QCborMap>
#include <QCryptographicHash>
#include <QDir>

namespace understudy {
namespace {

constexpr Envelope scoresEnvelope{"understudy-scores", 1};

QString scoresFile(const Ledger& ledger, const QString& name) {
    return QFileInfo(ledger.file()).absoluteDir().filePath("scores/" + name + ".usscores");
}

/// A model is shareable, so its hash tells nothing of the records.
QString nameOfRun(const Run& run) {
    const QByteArray state = run.model->save().toCborValue().toCbor();
    return "run-" + QCryptographicHash::hash(state, QCryptographicHash::Sha256).toHex().left(32);
}

/// Other data may share the account, and must not take the sweep for its own.
QString nameOfSweep(const QString& runId, const DataIdentity& data) {
    return "sweep-" + runId + '-' +
           QCryptographicHash::hash(runId.toLatin1() + data.fingerprint, QCryptographicHash::Sha256)
               .toHex()
               .left(12);
}

/// Points count from 1, as their kept models do.
QString nameOfPoint(const QString& runId, std::size_t number) {
    return "sweep-" + runId + '-' + QString::number(number);
}

void writeScores(const QString& file, const QCborMap& content) {
    const QString folder = QFileInfo(file).path();
    if (!QDir().mkpath(folder) ||
        !QFile::setPermissions(folder, QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner))
        throw failure(phrase("Cannot make %1 a folder that only you can read.", folder),
                      phrase("Set UNDERSTUDY_HOME to a folder of your own."));
    writeFile(file, scoresEnvelope.seal(content));
    QFile::setPermissions(file, QFile::ReadOwner | QFile::WriteOwner);
}

QCborMap readScores(const QString& file) {
    const QByteArray bytes = readFile(file, phrase("file of scores"));
    try {
        return scoresEnvelope.open(bytes);
    } catch (const Error& error) {
        throw badInput(phrase("Cannot read the kept scores %1. %2", file, error.cause()),
                       error.remedy());
    }
}

void recallPoint(SweepPoint& point, std::size_t number, const LedgerEntry& charge,
                 const Ledger& ledger) {
    const QString ending = QStringLiteral("-%1.%2").arg(number).arg(modelExtension);
    for (const QString& file : keptModels(charge, ledger)) {
        if (!file.endsWith(ending))
            continue;
        Run run = loadRun(file);
        run.keptFile = file;
        (isTrained(run) ? point.trained : point.run) = std::move(run);
    }
    if (!point.problem.isEmpty())
        return;
    point.evaluation = restoredEvaluation(
        readScores(scoresFile(ledger, nameOfPoint(charge.runId, number))).value("scores"));
    if (!point.run && !point.trained)
        point.problem = phrase("Its model is no longer kept.");
}

} // namespace

void keepEvaluation(const Run& run, const std::vector<ScoredTable>& tables, const Ledger& ledger) {
    QCborArray stored;
    for (const ScoredTable& table : tables)
        stored << QCborMap{{"name", table.name}, {"scores", storedEvaluation(*table.scores)}};
    writeScores(scoresFile(ledger, nameOfRun(run)), {{"tables", stored}});
}

std::vector<ScoredTable> keptEvaluation(const Run& run, const Ledger& ledger) {
    const QString file = scoresFile(ledger, nameOfRun(run));
    std::vector<ScoredTable> tables;
    if (!QFileInfo::exists(file))
        return tables;
    for (const QCborValue table : readScores(file).value("tables").toArray())
        tables.push_back({table["name"].toString(), restoredEvaluation(table["scores"])});
    return tables;
}

void keepSweep(const SweepResults& results, const DataIdentity& data, const Ledger& ledger) {
    QString runId;
    for (const SweepPoint& point : results.points) {
        if (const std::optional<Run>& run = point.run ? point.run : point.trained)
            runId = run->statement.runId;
    }
    if (runId.isEmpty())
        return;
    if (const SharedEvaluation& last = results.points.back().evaluation)
        writeScores(scoresFile(ledger, nameOfPoint(runId, results.points.size())),
                    {{"scores", storedEvaluation(*last)}});
    writeScores(scoresFile(ledger, nameOfSweep(runId, data)), storedSweep(results));
}

std::vector<LedgerEntry> keptSweeps(const Account& account, const DataIdentity& data,
                                    const Ledger& ledger) {
    std::vector<LedgerEntry> charges;
    std::copy_if(account.entries.rbegin(), account.entries.rend(), std::back_inserter(charges),
                 [&](const LedgerEntry& entry) {
                     return !entry.runId.isEmpty() &&
                            QFileInfo::exists(scoresFile(ledger, nameOfSweep(entry.runId, data)));
                 });
    return charges;
}

SweepResults keptSweep(const LedgerEntry& charge, const DataIdentity& data, const Ledger& ledger,
                       const Progress& progress) {
    SweepResults results =
        restoredSweep(readScores(scoresFile(ledger, nameOfSweep(charge.runId, data))));
    for (std::size_t index = 0; index < results.points.size(); ++index) {
        progress.checkpoint();
        try {
            recallPoint(results.points[index], index + 1, charge, ledger);
        } catch (const Error& error) {
            results.points[index].problem = error.cause();
        }
    }
    return results;
}

bool isSameRun(const Run& first, const Run& second) {
    return first.model == second.model ||
           (first.statement.runId == second.statement.runId &&
            first.statement.request.budget == second.statement.request.budget &&
            nameOfRun(first) == nameOfRun(second));
}

} // namespace understudy
