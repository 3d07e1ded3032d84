#pragma once

#include "core/base/progress.h"
#include "core/workflow/release/handover.h"
#include "core/workflow/run/run.h"

namespace understudy {

/// Turns HTML into a PDF, which the engine cannot.
using PdfRenderer = QByteArray (*)(const QString& html);

/// What to write. A file with an empty name is left out.
struct ExportRequest {
    QString dataFile;
    QString modelFile;
    QString reportFile;              ///< .html or .json.
    std::optional<std::size_t> rows; ///< Empty for the noisy number of real records.
    QStringList where;               ///< See parseSelection().
    QString balance; ///< A column whose values get equally many rows; see selectionsByValue().
    /// For drawing the rows, which needs no secret. Empty takes the run's seed, or else a fresh
    /// one.
    std::optional<std::uint64_t> seed;
    QStringList inputs; ///< Files that must not be replaced.

    /// With it, the report may be a .pdf, and a release has one too.
    PdfRenderer renderPdf = nullptr;

    /// In place of `dataFile` and `reportFile`: a new folder for both; see release_folder.h.
    QString releaseFolder;
    /// Of the data in that folder, or in a folder of linked tables; one of dataFormats().
    std::optional<QString> format;
    ReleaseParties parties;
    /// The name of the new table in a database, in which "*" stands for the real table's name.
    /// Empty for that name itself.
    QString table;
    /// Also writes the cluster that drew each image or vector.
    bool namesClusters = false;
};

struct Exported {
    std::size_t rows = 0;
    QStringList files; ///< The data first.
    QStringList warnings;
    /// For linked tables, the rows of each; `rows` are then the people.
    std::vector<std::pair<QString, std::size_t>> tables;
    Statement statement; ///< The run's, with the total that its report gives.
    QString releaseFolder;
    DataKind kind = DataKind::Table;
};

/// Whether an export of the model can name each record's cluster.
bool canNameClusters(const Model& model);

/// A sentence on where a private run's model is kept; empty for a practice run.
QString describeKeptModel(const Run& run);

/// Where the report of a data file goes unless the user names another place. That of a
/// database, which keeps its earlier tables, replaces no other report.
QString defaultReportFile(const QString& dataFile);

/// Throws BadInput when a file cannot be written. Call it before anything is spent. `dialect` is
/// the real table's.
void checkExport(const ExportRequest& request, DataKind kind, const Links& links = {},
                 const Dialect& dialect = {});

/// Writes each file whole or not at all: the model, the report and then the data, so that no data
/// is ever there without its report, which then gains the checksums. A release folder appears
/// whole. An error says where the model of a private run is kept.
Exported exportRun(const Run& given, const ExportRequest& request, const Progress& progress = {});

} // namespace understudy
