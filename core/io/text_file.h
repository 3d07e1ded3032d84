#pragma once

#include "core/data/dialect.h"
#include "core/io/streams.h"

#include <QStringDecoder>

namespace understudy {

/// Reads a text file piece by piece. A stated encoding, UTF-16 and UTF-32 are turned into UTF-8.
/// Other bytes pass unchanged, for cleanCell() to decode one cell at a time.
class TextFile {
public:
    /// `encoding` is empty or what the user stated. Throws BadInput unless the file holds text.
    TextFile(const QString& path, const QString& encoding);

    /// Appends about `size` bytes to `text`. False at the end of the file.
    bool appendTo(std::string& text, std::size_t size);
    double fraction() const { return m_bytes->fraction(); }
    /// The encoding, byte order mark and line end; the rest is at its default.
    const Dialect& dialect() const { return m_dialect; }

private:
    void chooseEncoding(const QString& stated);
    std::string decode(const std::string& bytes);

    QString m_path;
    std::unique_ptr<ByteSource> m_bytes;
    std::string m_start; ///< Read ahead, and not handed out yet.
    std::size_t m_bytesRead = 0;
    QStringDecoder m_decoder; ///< Not valid when bytes pass unchanged.
    QString m_halfPair;       ///< A surrogate whose partner is in the next piece.
    Dialect m_dialect;
};

} // namespace understudy
