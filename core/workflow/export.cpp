#include "core/workflow/export.h"

#include "core/base/error.h"
#include "core/io/files.h"
#include "core/io/write.h"
#include "core/workflow/model_file.h"
#include "core/workflow/report.h"
#include "core/workflow/sampling.h"
#include "core/workflow/side_inputs.h"

#include <QCryptographicHash>
#include <QDir>
#include <QJsonDocument>

#include <cmath>

namespace understudy {
namespace {

constexpr std::size_t mostRows = 1'000'000'000;

QString extensionOf(const QString& file) {
    return QFileInfo(file).suffix().toLower();
}

QByteArray reportBytes(const Run& run, const ExportRequest& request) {
    const QString extension = extensionOf(request.reportFile);
    if (extension == "json")
        return QJsonDocument(reportJson(run)).toJson();
    return extension == "pdf" ? request.renderPdf(reportHtml(run)) : reportHtml(run).toUtf8();
}

void writeData(const Run& run, const ExportRequest& request, const Selection& selection,
               const Progress& progress, Exported& exported) {
    const Domain& domain = run.model->domain();
    const auto seed = request.seed ? request.seed : run.statement.request.seed;
    Random random = seed ? Random(*seed) : Random::fresh();
    // Heavy noise can make the count absurd, and the output is no better for being that large.
    constexpr double mostDefaultRows = 1e8;
    const std::optional<std::size_t> distinct = run.model->distinctRecords();
    exported.rows = request.rows.value_or(std::llround(std::min(domain.records, mostDefaultRows)));
    const auto total = static_cast<double>(exported.rows);
    double drawn = 0;
    const auto draw = [&](std::size_t count) {
        const double before = std::exchange(drawn, drawn + static_cast<double>(count));
        return drawRecords(*run.model, count, selection, random,
                           progress.part(before / total, drawn / total));
    };
    exported.warnings = writeSynthetic(request.dataFile, {domain, exported.rows, draw}, progress);
    noteExport(request.dataFile);
    if (distinct && exported.rows > *distinct)
        exported.warnings << phrase("The model holds %1 records, so the other rows repeat them. "
                                    "More distinct records need another run.",
                                    *distinct);
}

} // namespace

QString keepModel(const Run& run) {
    const QByteArray bytes = runToBytes(run);
    const QString name =
        QStringLiteral("/understudy-%1.%2")
            .arg(QString::fromLatin1(
                     QCryptographicHash::hash(bytes, QCryptographicHash::Sha256).toHex().left(12)),
                 modelExtension);
    for (const bool atHome : {true, false}) {
        try {
            const QString path = (atHome ? homeFolder() : QDir::tempPath()) + name;
            writeFile(path, bytes);
            return phrase("The model is kept as %1; using it again costs nothing.", path);
        } catch (const Error&) {
            continue;
        }
    }
    return phrase("There was no room to keep the model either.");
}

QString defaultReportFile(const QString& dataFile) {
    return QDir::cleanPath(dataFile) + ".privacy.html";
}

void checkExport(const ExportRequest& request, DataKind kind) {
    if (request.rows && (*request.rows < 1 || *request.rows > mostRows))
        throw badInput(phrase("The number of rows cannot be %1.", *request.rows),
                       phrase("Give a whole number from 1 to %1.", mostRows));
    const QString& report = request.reportFile;
    const QString format = extensionOf(report);
    if (!report.isEmpty() && format != "html" && format != "json" &&
        (format != "pdf" || request.renderPdf == nullptr))
        throw badInput(phrase("The report %1 has no format that is written here.", report),
                       phrase("End its name in .html or .json. The window also saves PDF."));
    if (!request.dataFile.isEmpty())
        checkOutput(request.dataFile, kind, request.inputs);

    QStringList taken = request.inputs;
    taken << request.dataFile;
    taken.removeAll({});
    for (const QString& file : {request.modelFile, report}) {
        if (file.isEmpty())
            continue;
        if (QFileInfo(file).isDir())
            throw badInput(phrase("%1 is a folder.", file), phrase("Give the name of a file."));
        checkWritable(file, taken);
        taken << file;
    }
}

Exported exportRun(const Run& run, const ExportRequest& request, const Progress& progress) {
    const Selection selection = parseSelection(run.model->domain(), request.where);
    Exported exported;
    try {
        checkExport(request, run.model->domain().kind);
        // The model goes first, since everything else can be made from it again.
        if (!request.modelFile.isEmpty()) {
            saveRun(run, request.modelFile);
            exported.files << request.modelFile;
        }
        if (!request.dataFile.isEmpty()) {
            writeData(run, request, selection, progress, exported);
            exported.files.prepend(request.dataFile);
        }
        if (!request.reportFile.isEmpty()) {
            writeFile(request.reportFile, reportBytes(run, request));
            exported.files << request.reportFile;
        }
    } catch (...) {
        const Error error = currentError();
        if (run.statement.practice || !request.rescueModel)
            throw Error(error);
        const QString kept =
            exported.files.contains(request.modelFile)
                ? phrase("The model was saved as %1; sampling from it costs nothing.",
                         request.modelFile)
                : keepModel(run);
        throw Error(error.kind(), error.cause(), (error.remedy() + ' ' + kept).trimmed());
    }
    return exported;
}

} // namespace understudy
