#include "core/workflow/release/release_folder.h"

#include "core/base/error.h"
#include "core/io/databases/database.h"
#include "core/io/export_folder.h"
#include "core/io/files.h"
#include "core/io/write.h"
#include "core/workflow/release/dictionary.h"
#include "core/workflow/release/recipient_page.h"
#include "core/workflow/release/report.h"
#include "core/workflow/run/kept_models.h"

#include <QDir>
#include <QJsonDocument>

#include <cmath>

namespace understudy {
namespace {

const QString recipientPageName = QStringLiteral("README.html");
const QString dictionaryName = QStringLiteral("dictionary.csv");

} // namespace

QStringList dataFormats(DataKind kind, bool isLinked) {
    QStringList extensions = writableExtensions(kind);
    return isLinked ? QStringList{QString()} + extensions : extensions;
}

bool isFolderOfTables(const QString& format, bool isLinked) {
    return isLinked && format != "xlsx" && !databaseExtensions().contains(format);
}

QString usualFormat(const Domain& domain, bool isLinked) {
    const QStringList formats = dataFormats(domain.kind, isLinked);
    const QString& own = domain.dialect.extension;
    return !own.isEmpty() && !isLinked && formats.contains(own) ? own : formats.front();
}

QString releaseDataName(const ExportRequest& request, DataKind kind, bool isLinked) {
    QStringList formats = dataFormats(kind, isLinked);
    const QString format = request.format.value_or(formats.front());
    if (formats.contains(format))
        return format.isEmpty() || isFolderOfTables(format, isLinked) ? "data" : "data." + format;
    std::ranges::replace(formats, QString(), QStringLiteral("folder"));
    throw badInput(
        phrase("This data cannot be written as \"%1\".", format.isEmpty() ? "folder" : format),
        phrase("Use one of: %1.", formats.join(", ")));
}

void checkReleaseFolder(const QString& folder, const QStringList& inputs) {
    const QFileInfo place(QDir::cleanPath(folder));
    const bool isEmptyFolder =
        place.isDir() &&
        QDir(folder).isEmpty(QDir::AllEntries | QDir::Hidden | QDir::System | QDir::NoDotAndDotDot);
    if (place.isSymLink() || (place.exists() && !isEmptyFolder) ||
        place.canonicalFilePath() == QDir::current().canonicalPath())
        throw badInput(phrase("%1 is there already, and a release replaces nothing.", folder),
                       phrase("Name a new folder."));
    checkWritable(folder, inputs);
}

QStringList writeReleaseDocuments(const QString& folder, const QString& dataName, const Run& run,
                                  Handover handover, PdfRenderer renderPdf,
                                  const Progress& progress) {
    const QDir root(folder);
    // With its mark, a later export could replace a folder of data that was signed for.
    QFile::remove(root.filePath(dataName + '/' + exportMarkName()));
    std::vector<ListedFile> all = listFiles(root.filePath(dataName), progress);
    handover.files = shortened(all);
    QStringList names;
    const auto add = [&](const QString& name, const QByteArray& content) {
        writeFile(root.filePath(name), content);
        names << name;
        return all.emplace_back(listFiles(root.filePath(name)).front());
    };
    handover.files.push_back(add(recipientPageName, recipientHtml(run, handover).toUtf8()));
    handover.files.push_back(add(dictionaryName, dictionaryCsv(dataDictionary(run))));
    const QString stem = releaseReportName;
    const QString html = reportHtml(run, handover);
    const QJsonObject json = reportJson(run, handover);
    add(stem + ".html", html.toUtf8());
    if (renderPdf != nullptr)
        add(stem + ".pdf", renderPdf(html));
    add(stem + ".json", QJsonDocument(json).toJson());
    add("registry.json", QJsonDocument(registryRecord(json)).toJson());
    add("SHA256SUMS", checksumLines(all));
    return names;
}

ReleasePreview previewRelease(Run run, const ExportRequest& request) {
    if (!run.statement.practice)
        restateTotal(run.statement, Ledger());
    const Domain& domain = run.model->domain();
    Handover handover{.parties = request.parties,
                      .rows = request.rows.value_or(std::llround(domain.records)),
                      .where = request.where,
                      .balance = request.balance};
    QStringList names{QFileInfo(request.dataFile).fileName()};
    if (!request.releaseFolder.isEmpty())
        names = {releaseDataName(request, domain.kind, !run.statement.request.links.empty()),
                 recipientPageName, dictionaryName};
    names.removeAll(QString());
    for (const QString& name : names)
        handover.files.push_back({name});
    return {recipientHtml(run, handover), reportHtml(run, handover)};
}

} // namespace understudy
