#pragma once

#include "core/workflow/release/handover.h"
#include "core/workflow/run/run.h"
#include "core/workflow/sources/source.h"

namespace understudy {

/// The extension of project files, without the dot.
inline constexpr const char* projectExtension = "usproject";

/// A finished run in a project's list.
struct RunEntry {
    Run run;
    /// The Source::location that it was fitted to; empty for a model that came from a file.
    QString location;
    QString note;
    bool saved = false; ///< Its data or model is on disk, so closing the window loses nothing.
};

/// A piece of work. It points to the private data, and holds no record and no fingerprint of it.
/// The ledger lies outside, so copying or deleting a project resets no budget.
struct Project {
    QString location; ///< Of the data that is open, or that failed to open; empty for none.
    ReadOptions readOptions;
    Request request;
    std::vector<RunEntry> runs; ///< Oldest first. They outlast the data set that they came from.
    int currentRun = -1;
    QString movedFrom; ///< Where the data lay before relocate(). It is not saved.
    ReleaseParties parties;
};

void saveProject(const Project& project, const QString& path);

/// Throws BadInput for a file that is damaged or newer. Data that has gone from its place is looked
/// for where it lay relative to the project, and then beside it.
Project loadProject(const QString& path);

/// Whether the project points to a file or folder that is not there.
bool hasLostData(const Project& project);

/// Places where the lost data may be now: those at which the ledger has seen it or data joined to
/// it.
QStringList likelyLocations(const Project& project, const Ledger& ledger);

/// Points the project and its runs to the data's new place.
void relocate(Project& project, const QString& location);

/// Projects that were saved or opened lately and still exist, the latest first.
QStringList recentProjects();
void noteRecentProject(const QString& path);

} // namespace understudy
