#pragma once

#include "core/workflow/release/handover.h"
#include "core/workflow/run/run.h"

#include <QJsonObject>

namespace understudy {

// The privacy report. It is made from a Run and a Handover alone, so it can hold no private figure.

/// Whether a coordinator made the run, who knows no site's running total or cap.
bool ledgersAreAtSites(const Statement& statement);

/// The sentence that must stand beside the guarantee when facts were copied from the records; else
/// empty.
QString provisoOf(const Statement& statement);

/// The guarantee with its proviso, or that there is none, as a report and a release open.
QString promiseOf(const Run& run);

/// The data's running total; null unless it is current.
QJsonValue totalToJson(const Statement& statement);
/// The same in a sentence, which says so if the total is unknown; empty for practice data.
QString describeTotal(const Statement& statement);

QJsonObject reportJson(const Run& whole, const Handover& handover = {});
/// The part of that which is an entry for OpenDP's deployment registry.
QJsonObject registryRecord(const QJsonObject& report);

/// An HtmlPage that opens with what its signer must know, and ends with the mathematics.
QString reportHtml(const Run& run, const Handover& handover = {});

class HtmlPage;
/// Adds the private estimates of the named analyses, and the links that were measured.
void addSupport(HtmlPage& page, const Run& run);

} // namespace understudy
