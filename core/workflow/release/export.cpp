#include "core/workflow/release/export.h"

#include "core/base/error.h"
#include "core/data/id_pattern.h"
#include "core/data/rules/derived_columns.h"
#include "core/io/databases/database.h"
#include "core/io/files.h"
#include "core/io/places.h"
#include "core/io/staging_folder.h"
#include "core/io/table_sets.h"
#include "core/workflow/linked/linked_model.h"
#include "core/workflow/release/release_folder.h"
#include "core/workflow/release/report.h"
#include "core/workflow/release/sampling.h"
#include "core/workflow/run/kept_models.h"
#include "core/workflow/run/model_file.h"
#include "core/workflow/sources/side_inputs.h"

#include <QDir>
#include <QJsonDocument>
#include <QRegularExpression>

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

constexpr std::size_t mostRows = 1'000'000'000;

QString extensionOf(const QString& file) {
    return QFileInfo(file).suffix().toLower();
}

QByteArray reportBytes(const Run& run, const ExportRequest& request, const Handover& handover) {
    const QString extension = extensionOf(request.reportFile);
    if (extension == "json")
        return QJsonDocument(reportJson(run, handover)).toJson();
    const QString html = reportHtml(run, handover);
    return extension == "pdf" ? request.renderPdf(html) : html.toUtf8();
}

/// Writes the report ahead of the data, and puts back what was there unless the data follows.
class PendingReport {
public:
    PendingReport(QString file, QByteArray content)
        : m_file(std::move(file)), m_content(std::move(content)) {}
    PendingReport(const PendingReport&) = delete;
    PendingReport& operator=(const PendingReport&) = delete;
    ~PendingReport() {
        if (!m_written || m_settled)
            return;
        try {
            if (m_before) {
                writeFile(m_file, *m_before);
                return;
            }
        } catch (...) {
            // No report is better than one of other data.
        }
        QFile::remove(m_file);
    }

    void write() {
        if (m_file.isEmpty() || m_written)
            return;
        if (QFileInfo::exists(m_file))
            m_before = readFile(m_file, phrase("report"));
        writeFile(m_file, m_content);
        m_written = true;
    }
    void settle() {
        write();
        m_settled = true;
    }

private:
    QString m_file;
    QByteArray m_content;
    std::optional<QByteArray> m_before;
    bool m_written = false;
    bool m_settled = false;
};

/// About the most rows for which the ids' patterns have values.
std::size_t rowsWithinIds(const Model& model) {
    double most = 1e18;
    for (const Column& column : model.domain().columns) {
        const auto ids = static_cast<double>(FreshIds(column).size());
        double rowsForEach = 1;
        if (column.perPerson && ids < model.domain().records) {
            Random random(1);
            const Records some = model.sample(5000, {}, random);
            // The margin covers a draw that happens to have more people.
            rowsForEach =
                std::max(1.0, (1 - 4 / std::sqrt(ids)) * some.size / (some.people.back() + 1));
        }
        most = std::min(most, ids * rowsForEach);
    }
    return static_cast<std::size_t>(most);
}

bool splitsHistories(const Domain& domain, const std::vector<Selection>& selections) {
    std::vector<std::size_t> read;
    for (const Condition& condition : selections.front().conditions)
        read.push_back(condition.column);
    for (const QString& text : selections.front().expressions)
        std::ranges::copy(BoundExpression(Expression(text), domain.columns).inputs(),
                          std::back_inserter(read));
    return domain.hasHistories &&
           std::ranges::any_of(DerivedColumns(domain).sourcesOf(read),
                               [&](std::size_t index) { return !domain.columns[index].perPerson; });
}

QString newTableName(const ExportRequest& request, const QString& own) {
    return request.table.isEmpty() ? own : QString(request.table).replace('*', own);
}

std::vector<NamedStream> renamed(std::vector<NamedStream> tables, const ExportRequest& request) {
    for (NamedStream& table : tables) {
        table.name = newTableName(request, table.name);
        for (NamedStream::ForeignKey& key : table.foreignKeys)
            key.table = newTableName(request, key.table);
    }
    return tables;
}

/// Whether the data goes where other data stays, so that no checksum is of the export alone.
bool addsToDatabase(const QString& location) {
    return isServerLocation(location) || (isDatabase(location) && QFileInfo::exists(location));
}

void writeData(const Run& run, const ExportRequest& request, std::vector<Selection> selections,
               PendingReport& report, const Progress& progress, Exported& exported) {
    const Domain& domain = run.model->domain();
    const auto seed = request.seed ? request.seed : run.statement.request.seed;
    Random random = seed ? Random(*seed) : Random::fresh();
    // Heavy noise can make the count absurd, and the output is no better for being that large.
    constexpr double mostDefaultRows = 1e8;
    const std::optional<std::size_t> distinct = run.model->distinctRecords();
    exported.rows = request.rows.value_or(std::llround(std::min(domain.records, mostDefaultRows)));
    if (const std::size_t most = request.rows ? SIZE_MAX : rowsWithinIds(*run.model);
        most < exported.rows) {
        exported.rows = most;
        exported.warnings << phrase(
            "Only %1 rows were drawn, as an id's pattern has no more values.", most);
    }
    constexpr std::size_t fewestBulkRows = 2'000'000;
    for (Selection& selection : selections)
        selection.isBulk = exported.rows >= fewestBulkRows;
    if (splitsHistories(domain, selections))
        exported.warnings << phrase(
            "Rows were chosen by a column that changes within a person, so the "
            "people's histories are not whole.");
    const auto total = static_cast<double>(exported.rows);
    if (const auto* linked = dynamic_cast<const LinkedModel*>(run.model.get())) {
        const std::vector<DrawnTable> tables =
            linked->drawTables(exported.rows, std::move(selections), random, progress.part(0, 0.6));
        for (const DrawnTable& table : tables)
            exported.tables.emplace_back(table.name, table.records.size);
        report.write();
        exported.warnings << writeTables(request.dataFile,
                                         renamed(streamsOf(tables, linked->links()), request),
                                         progress.part(0.6, 1), request.format.value_or(QString()));
        for (const LinkedTable* table : linked->links().privateTables())
            noteExport(findTable(request.dataFile, table->name, {}).file);
        return noteExport(request.dataFile);
    }
    double drawn = 0;
    RecordDrawer drawer(*run.model, std::move(selections));
    const auto draw = [&](std::size_t count) {
        const double before = std::exchange(drawn, drawn + static_cast<double>(count));
        Records records = drawer.draw(count, random, progress.part(before / total, drawn / total));
        if (drawn >= total)
            report.write();
        return records;
    };
    // Earlier data keeps its own report until the last records are drawn.
    if (!QFileInfo::exists(request.dataFile))
        report.write();
    SyntheticStream stream{domain, exported.rows, draw,
                           request.namesClusters && canNameClusters(*run.model)};
    if (request.namesClusters && !stream.namesClusters)
        exported.warnings << phrase("This model has no clusters, so none are named.");
    stream.domain.dialect.table = newTableName(request, usualTableName(domain.dialect));
    exported.warnings << writeSynthetic(request.dataFile, stream, progress);
    noteExport(request.dataFile);
    if (distinct && exported.rows > *distinct)
        exported.warnings << phrase("The model holds %1 records, so the other rows repeat them. "
                                    "More distinct records need another run.",
                                    *distinct);
}

void writeLooseFiles(const Run& run, const ExportRequest& request,
                     const std::vector<Selection>& selections, const Progress& progress,
                     Exported& exported) {
    Handover handover{request.parties};
    const bool hasReport = !request.reportFile.isEmpty();
    const bool hasChecksum = !addsToDatabase(request.dataFile);
    PendingReport report(request.reportFile,
                         hasReport ? reportBytes(run, request, handover) : QByteArray());
    if (!request.dataFile.isEmpty())
        writeData(run, request, selections, report, progress, exported);
    report.settle();
    exported.files = {request.dataFile, request.modelFile};
    exported.files.removeAll({});
    if (!hasReport)
        return;
    // A model that comes with data usually stays with the holder, and so does its name.
    if (!exported.files.isEmpty() && hasChecksum) {
        handover.files = shortened(listFiles(exported.files.front()));
        writeFile(request.reportFile, reportBytes(run, request, handover));
    }
    exported.files << request.reportFile;
}

void writeRelease(const Run& run, ExportRequest request, const std::vector<Selection>& selections,
                  const Progress& progress, Exported& exported) {
    exported.releaseFolder = QDir::cleanPath(request.releaseFolder);
    const bool isLinked = !run.statement.request.links.empty();
    request.format = request.format.value_or(usualFormat(run.model->domain(), isLinked));
    QStringList names{releaseDataName(request, run.model->domain().kind, isLinked)};
    writeStaged(exported.releaseFolder, [&](const QString& folder) {
        QDir().mkpath(folder);
        request.dataFile = QDir(folder).filePath(names.front());
        PendingReport none({}, {});
        writeData(run, request, selections, none, progress.part(0, 0.9), exported);
        exported.warnings.replaceInStrings(folder + '/', QString());
        const Handover handover{request.parties,  {}, exported.rows, request.where, request.balance,
                                exported.warnings};
        names << writeReleaseDocuments(folder, names.front(), run, handover, request.renderPdf,
                                       progress.part(0.9, 1));
    });
    for (const QString& name : names)
        exported.files << QDir(exported.releaseFolder).filePath(name);
    if (!request.modelFile.isEmpty())
        exported.files << request.modelFile;
}

void checkDataFile(const QString& file, const ExportRequest& request, DataKind kind,
                   const Links& links, const Dialect& dialect) {
    refusePassword(file);
    if (!request.table.isEmpty() && !isDatabase(file))
        throw badInput(phrase("--out-table names a table of a database, and %1 is none.",
                              QFileInfo(file).fileName()),
                       phrase("Leave it out, or end the name in .sqlite."));
    QStringList names = links.empty() ? QStringList{usualTableName(dialect)} : links.names();
    for (QString& name : names)
        name = newTableName(request, name);
    if (!links.empty()) {
        if (names.size() > 1 && names[0] == names[1])
            throw badInput(phrase("--out-table gives all the tables one name."),
                           phrase("Put * in it for each table's own, as in synthetic_*."));
        (void)releaseDataName(request, kind, true);
        return checkTablesOutput(file, names, request.inputs);
    }
    checkOutput(file, kind, request.inputs);
    if (isDatabase(file) && kind == DataKind::Table)
        checkNewTables(file, names);
}

} // namespace

bool canNameClusters(const Model& model) {
    Random random(1);
    return model.domain().kind != DataKind::Table && !model.sample(1, {}, random).clusters.empty();
}

QString describeKeptModel(const Run& run) {
    if (run.statement.practice)
        return {};
    return run.keptFile.isEmpty()
               ? phrase("There was no room to keep the model.")
               : phrase("The model is kept as %1; using it again costs nothing.", run.keptFile);
}

QString defaultReportFile(const QString& dataFile) {
    static const QRegularExpression odd(R"([^\w.-]+)");
    const QString stem = isServerLocation(dataFile) ? nameOfLocation(dataFile).replace(odd, "-")
                                                    : QDir::cleanPath(dataFile);
    QString file = stem + ".privacy.html";
    for (int number = 2; addsToDatabase(dataFile) && QFileInfo::exists(file); ++number)
        file = QStringLiteral("%1-%2.privacy.html").arg(stem, QString::number(number));
    return file;
}

void checkExport(const ExportRequest& request, DataKind kind, const Links& links,
                 const Dialect& dialect) {
    if (request.rows && (*request.rows < 1 || *request.rows > mostRows))
        throw badInput(phrase("The number of rows cannot be %1.", *request.rows),
                       phrase("Give a whole number from 1 to %1.", mostRows));
    if (request.namesClusters && kind == DataKind::Table)
        throw badInput(phrase("Clusters are named for images and vectors only."),
                       phrase("Leave --clusters out."));
    const QString& report = request.reportFile;
    const QString format = extensionOf(report);
    if (!report.isEmpty() && format != "html" && format != "json" &&
        (format != "pdf" || request.renderPdf == nullptr))
        throw badInput(phrase("The report %1 has no format that is written here.", report),
                       phrase("End its name in .html or .json. The window also saves PDF."));
    if (const QString& type = request.parties.holderType;
        !type.isEmpty() && !holderTypes().contains(type))
        throw badInput(phrase("\"%1\" is no kind of data holder.", type),
                       phrase("Use one of: %1.", holderTypes().join(", ")));
    if (!request.releaseFolder.isEmpty()) {
        expect(request.dataFile.isEmpty() && report.isEmpty(), "a release to name its own files");
        checkReleaseFolder(request.releaseFolder, request.inputs);
        const StagingFolder trial(request.releaseFolder);
        checkDataFile(trial.filePath(releaseDataName(request, kind, !links.empty())), request, kind,
                      links, dialect);
    } else if (!request.dataFile.isEmpty()) {
        checkDataFile(request.dataFile, request, kind, links, dialect);
    }

    QStringList taken = request.inputs;
    taken << request.dataFile << request.releaseFolder;
    taken.removeIf([](const QString& file) { return file.isEmpty() || !isFileLocation(file); });
    for (const QString& file : {request.modelFile, report}) {
        if (file.isEmpty())
            continue;
        if (QFileInfo(file).isDir())
            throw badInput(phrase("%1 is a folder.", file), phrase("Give the name of a file."));
        checkWritable(file, taken);
        taken << file;
    }
}

Exported exportRun(const Run& given, const ExportRequest& request, const Progress& progress) {
    if (given.statement.request.estimatesOnly &&
        (!request.dataFile.isEmpty() || !request.releaseFolder.isEmpty()))
        throw badInput(phrase("This model holds the answers to a question, and no data."),
                       phrase("Make synthetic data with a run of its own."));
    Run run = given;
    const Selection selection = parseSelection(run.model->domain(), request.where);
    const std::vector<Selection> selections =
        request.balance.isEmpty()
            ? std::vector{selection}
            : selectionsByValue(run.model->domain(), selection, request.balance);
    if (!run.statement.practice)
        restateTotal(run.statement, Ledger());
    Exported exported{.statement = run.statement, .kind = run.model->domain().kind};
    try {
        checkExport(request, run.model->domain().kind, run.statement.request.links,
                    run.model->domain().dialect);
        if (!request.modelFile.isEmpty()) {
            saveRun(run, request.modelFile);
            run.keptFile = request.modelFile;
        }
        if (request.releaseFolder.isEmpty())
            writeLooseFiles(run, request, selections, progress, exported);
        else
            writeRelease(run, request, selections, progress, exported);
    } catch (...) {
        const Error error = currentError();
        if (!run.statement.practice && !QFileInfo::exists(run.keptFile))
            keepModel(run, Ledger());
        throw Error(error.kind(), error.cause(),
                    (error.remedy() + ' ' + describeKeptModel(run)).trimmed());
    }
    return exported;
}

} // namespace understudy
