#pragma once

#include "core/workflow/run/run.h"

#include <QJsonObject>

namespace understudy {

// The privacy report. It is made from a Run alone, so it can hold no private figure.

/// Whether a coordinator made the run, who knows no site's running total or cap.
bool ledgersAreAtSites(const Statement& statement);

/// The sentence that must stand beside the guarantee when facts were copied from the records; else
/// empty.
QString provisoOf(const Statement& statement);

/// The data's running total; null unless it is current.
QJsonValue totalToJson(const Statement& statement);
/// The same in a sentence, which says so if the total is unknown; empty for practice data.
QString describeTotal(const Statement& statement);

/// Its fields follow those of OpenDP's deployment registry.
QJsonObject reportJson(const Run& whole);

/// One self-contained page, in HTML that QTextDocument can also lay out for a PDF.
QString reportHtml(const Run& run);

} // namespace understudy
