#pragma once

#include "core/io/tables/rows.h"

#include <QStringList>

#include <optional>

namespace understudy {

/// Where a table's columns are, and what they are called.
struct Header {
    std::size_t line = 0;            ///< Records start below it. 0 when the table has no names.
    QStringList names;               ///< Distinct and not blank.
    std::vector<std::size_t> fields; ///< For each name, the field of a row that it heads.
    std::vector<std::string> cells;  ///< The header's row, cleaned, with blank cells too.
    QStringList notes;
};

/// The first rows of a table, and what they say about its header.
///
/// Column names are public, so a record that was taken for a header would be published. A row is
/// therefore accepted only when it stands out from the rows below it, and has clear signs of names.
class TableHead {
public:
    enum class Verdict { MayBeData, LikelyNames, SurelyNames };

    /// `statedLine` is ReadOptions::headerLine, which settles the matter.
    TableHead(const RowBlock& block, std::optional<int> statedLine);

    Verdict verdict() const { return m_verdict; }
    /// The line of the row that would be the header, and the number of its fields.
    std::size_t line() const;
    std::size_t width() const;
    /// Of the rows from that one on, the share with several fields, and the share with as many.
    double splitShare() const;
    double evenShare() const;

    /// Throws BadInput when there are no rows, or the header may be data.
    Header header(const QString& path) const;

    struct Row {
        std::size_t line = 0;
        std::vector<std::string> cells;
        std::size_t filled = 0; ///< The cells that are not empty.
        std::size_t extent = 0; ///< The cells up to the last of those.
    };

private:
    std::span<const Row> body() const;
    void locate();
    std::size_t usesOf(std::size_t field) const;
    bool isUsed(std::size_t field) const;

    std::vector<Row> m_rows; ///< Without the empty ones.
    std::size_t m_index = 0;
    std::optional<int> m_statedLine;
    Verdict m_verdict = Verdict::MayBeData;
};

} // namespace understudy
