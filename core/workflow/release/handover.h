#pragma once

// What a report says of one export, beyond its run: who hands which files to whom.

#include "core/base/progress.h"

#include <QStringList>

#include <vector>

namespace understudy {

/// As the holder filled them in. What is empty is left to be written by hand.
struct ReleaseParties {
    QString holder;
    QString holderType; ///< One of holderTypes().
    QString recipient;
    QString use;

    bool operator==(const ReleaseParties&) const = default;
};

/// The kinds of organisation, as OpenDP's deployment registry spells them.
QStringList holderTypes();

/// A file, or a folder with too many files to name.
struct ListedFile {
    QString name; ///< A folder's ends in a slash.
    qint64 bytes = 0;
    /// In hex. A folder's is that of its checksumLines(). Empty in a preview.
    QString sha256;
    std::size_t files = 1;
};

struct Handover {
    ReleaseParties parties;
    std::vector<ListedFile> files;
    std::size_t rows = 0; ///< For linked tables, the people. 0 when no data is written.
    QStringList where;    ///< As in ExportRequest.
    QString balance;
    QStringList warnings; ///< Of drawing and writing the rows.
};

/// The file at `path`, or each file of a folder, named from the folder that `path` lies in and
/// sorted by those names.
std::vector<ListedFile> listFiles(const QString& path, const Progress& progress = {});
/// Such a list as a report gives it, where a folder of many files is one entry.
std::vector<ListedFile> shortened(std::vector<ListedFile> files);
/// In the form that `sha256sum --check` reads.
QByteArray checksumLines(const std::vector<ListedFile>& files);

/// The privacy report's name in a release folder, without its extension.
inline constexpr const char* releaseReportName = "privacy-report";
/// Whether `path` lies in a release folder, or in a folder of one.
bool liesInRelease(const QString& path);

} // namespace understudy
