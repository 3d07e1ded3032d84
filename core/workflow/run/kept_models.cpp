#include "core/workflow/run/kept_models.h"

#include "core/base/error.h"
#include "core/workflow/run/model_file.h"
#include "core/workflow/sources/side_inputs.h"

#include <QDir>
#include <QUuid>

namespace understudy {
namespace {

QDir folderOf(const Ledger& ledger) {
    return QFileInfo(ledger.file()).absoluteDir().filePath("models");
}

} // namespace

void keepModel(Run& run, const Ledger& ledger, std::size_t number) {
    // A coordinator's run has no id, since its charges are in the sites' ledgers.
    const QString& id = run.statement.runId;
    const QString name = QStringLiteral("%1-%2.%3")
                             .arg(id.isEmpty() ? QUuid::createUuid().toString(QUuid::Id128) : id,
                                  QString::number(number), modelExtension);
    run.keptFile.clear();
    for (const QDir& folder : {folderOf(ledger), QDir::temp()}) {
        try {
            folder.mkpath(".");
            saveRun(run, folder.filePath(name));
            run.keptFile = folder.filePath(name);
            return;
        } catch (const Error&) {
            continue;
        }
    }
}

QStringList keptModels(const LedgerEntry& charge, const Ledger& ledger) {
    QStringList files;
    if (charge.runId.isEmpty())
        return files;
    const QString pattern = charge.runId + "-*." + modelExtension;
    for (const QFileInfo& file :
         folderOf(ledger).entryInfoList({pattern}, QDir::Files, QDir::Time | QDir::Reversed))
        files << file.filePath();
    return files;
}

void restateTotal(Statement& statement, const Ledger& ledger) {
    statement.totalIsCurrent = false;
    std::vector<Account> accounts;
    try {
        if (!statement.runId.isEmpty())
            accounts = ledger.accountsOfRun(statement.runId);
    } catch (const Error&) {
        // A model that is paid for can be used without its ledger.
    }
    if (accounts.empty())
        return;
    std::optional<Spending> acrossSites;
    if (!statement.request.sites.holdDifferentPeople())
        acrossSites = statement.guarantee - inheritedCost(statement.sideInputs);
    const RunningTotal total = RunningTotal::of(accounts, statement.runId, acrossSites);
    // A copy of the ledger from before later runs must not lower what is known.
    if (total.spent.epsilon < statement.total.epsilon)
        return;
    statement.total = total.spent;
    statement.totalIsCurrent = true;
    statement.cap = total.cap;
    statement.totalIsCap = total.isCapOfFilter;
    statement.holderLooked |= total.holderLooked;
    statement.onceMarkedPractice |= total.onceMarkedPractice;
}

} // namespace understudy
