#pragma once

#include "core/io/streams.h"

#include <QStringList>

#include <functional>
#include <vector>

struct zip;

namespace understudy {

/// A ZIP file that is open for reading, such as an .npz file or a workbook.
class Archive {
public:
    /// Throws BadInput when the file is missing, empty, cut off or not a ZIP file.
    explicit Archive(const QString& path);

    const QStringList& names() const { return m_names; }
    /// Throws BadInput when the entry is missing, encrypted or too large. The result must not
    /// outlive the archive.
    std::unique_ptr<ByteSource> open(const QString& name) const;

private:
    QString m_path;
    std::shared_ptr<zip> m_zip;
    QStringList m_names;
};

/// A file in an archive, made piece by piece while it is written.
struct ArchiveEntry {
    QString name;
    std::size_t size = 0;
    /// The next piece. It is called until the pieces add up to `size`.
    std::function<std::string()> next;
};

/// Writes the entries in order and without compression, whole or not at all. The same entries give
/// the same bytes.
void writeArchive(const QString& path, const std::vector<ArchiveEntry>& entries);

} // namespace understudy
