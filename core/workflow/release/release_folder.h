#pragma once

// A release: one folder that holds the data and everything that its recipient should get with it.

#include "core/workflow/release/export.h"

namespace understudy {

/// The extensions in which such data can be written, the usual one first. An empty one stands for a
/// folder.
QStringList dataFormats(DataKind kind, bool isLinked);

/// Whether linked tables in this format are a folder with a file for each.
bool isFolderOfTables(const QString& format, bool isLinked);

/// That of the real data, if it can be written.
QString usualFormat(const Domain& domain, bool isLinked);

/// The name of the data in the request's release. Throws BadInput for a format that does not fit.
QString releaseDataName(const ExportRequest& request, DataKind kind, bool isLinked);

/// Throws BadInput unless `folder` can be made, or is empty. A release replaces nothing.
void checkReleaseFolder(const QString& folder, const QStringList& inputs);

/// Writes the documents beside the data, which lies in `folder` already, and returns their names.
QStringList writeReleaseDocuments(const QString& folder, const QString& dataName, const Run& run,
                                  Handover handover, PdfRenderer renderPdf,
                                  const Progress& progress);

/// The pages of an export as they would be written now, without the checksums.
struct ReleasePreview {
    QString recipientPage;
    QString report;
};
ReleasePreview previewRelease(Run run, const ExportRequest& request);

} // namespace understudy
