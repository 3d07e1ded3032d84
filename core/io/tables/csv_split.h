#pragma once

#include "core/io/tables/rows.h"

#include <QString>

namespace understudy {

/// Cuts delimited text into rows and fields, block after block.
///
/// It reads RFC 4180 with any line end, and also spaces around quotes, quotes escaped with a
/// backslash and stray quotes within one line. A space as separator stands for any run of them.
class CsvSplitter {
public:
    /// `path` is for messages, and `line` is the number of the text's first line.
    CsvSplitter(QString path, char separator, std::size_t line = 1)
        : m_path(std::move(path)), m_separator(separator), m_line(line) {}

    /// Adds the whole rows of `block.text` to `block`, and returns the text after them, which the
    /// next block must start with. Throws BadInput for broken quotes and beyond the limits.
    std::string split(RowBlock& block, bool isLast);

private:
    QString m_path;
    char m_separator;
    std::size_t m_line;
};

} // namespace understudy
