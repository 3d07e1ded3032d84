#pragma once

// An evaluation as a document, for the data holder's own files.

#include "core/evaluate/evaluate.h"
#include "core/workflow/release/export.h"

namespace understudy {

/// The verdict and every table of scores, marked as being for the holder only. `subject` says what
/// was evaluated.
QString evaluationHtml(const QString& subject, const std::vector<ScoredTable>& tables);

/// Throws BadInput unless `path` names an .html or .pdf file that can be written, that is none of
/// `inputs`, and that nobody would take for a part of a release.
void checkEvaluationFile(const QString& path, const QStringList& inputs);

/// Writes such a file for its owner alone. `renderPdf` is needed for a .pdf.
void saveEvaluation(const QString& path, const QString& html, PdfRenderer renderPdf);

} // namespace understudy
