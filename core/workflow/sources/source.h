#pragma once

#include "core/io/read.h"
#include "core/privacy/ledger/ledger.h"
#include "core/workflow/sources/practice.h"

#include <memory>

namespace understudy {

/// A data set that is open. Copies share the records.
struct Source {
    std::shared_ptr<const Dataset> data;
    QString name; ///< For people: the file's name, or a practice set's title.
    /// What openSource() takes to open it again: a path, a location of places.h, or "practice:" and
    /// a practice set's name.
    QString location;
    ReadOptions readOptions;
    DataIdentity identity;
    /// The data is public: runs cost nothing, may be seeded, and are marked as not private.
    bool practice = false;
    /// For linked tables, each of them under its own name. `data` is then the people's table, and
    /// `identity` is of all private ones; see linked/linked_source.h.
    std::vector<Source> tables;

    /// The files that no output may replace.
    QStringList files() const;
};

/// The location of the built-in practice set with this name.
QString practiceLocation(const QString& name);
bool isPracticeLocation(const QString& location);

/// Reads a file or folder, or makes the practice set that "practice:NAME" names.
Source openSource(const QString& location, const ReadOptions& options = {},
                  const Progress& progress = {});

/// Records that are already in memory and public, such as an earlier synthetic result.
Source practiceSource(Dataset data, const QString& name);

/// The built-in set that `source` is, with its schema and label; empty for any other data.
std::optional<PracticeSet> practiceSetOf(const Source& source);

} // namespace understudy
