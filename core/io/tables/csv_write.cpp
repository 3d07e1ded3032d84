#include "core/base/parallel.h"
#include "core/data/cells.h"
#include "core/data/durations.h"
#include "core/data/id_pattern.h"
#include "core/io/streams.h"
#include "core/io/tables/csv.h"
#include "core/io/text.h"

#include <QStringEncoder>

#include <array>
#include <charconv>
#include <cmath>

namespace understudy {
namespace {

bool needsQuotes(std::string_view text, char separator) {
    return std::ranges::any_of(text, [&](char c) {
        // A spreadsheet may split at any of the usual separators, and run what follows one.
        return c == separator || c == '"' || c == '\n' || c == '\r' || c == '\t' || c == ';';
    });
}

/// Formats one column's cells. Categories are formatted once, ahead of the rows.
class CellWriter {
public:
    CellWriter(const Domain& domain, std::size_t index, char separator)
        : m_column(&domain.columns[index]),
          m_codec(*m_column, domain.dialect),
          m_ids(*m_column),
          m_index(index),
          m_separator(separator),
          m_isModelled(m_column->isModelled()),
          m_isPlainWhole(m_column->type == ColumnType::Integer &&
                         m_codec.format(1e6) == "1000000") {
        for (const QString& value : m_column->values)
            appendCsvCell(value.toStdString(), separator, m_categories.emplace_back());
        if (m_column->type != ColumnType::Text)
            appendCsvCell(m_column->missingMarker.toStdString(), separator, m_missing);
    }

    void append(const Records& records, std::size_t row, std::size_t first,
                std::string& out) const {
        if (m_column->type == ColumnType::Identifier) {
            appendMadeUp(m_ids(records, row, first), out);
        } else if (!m_isModelled) {
            out += m_missing;
        } else if (const double cell = records.columns[m_index][row]; std::isnan(cell)) {
            if (m_column->missingKinds.isEmpty())
                out += m_missing;
            else
                appendCsvCell(m_codec.format(cell).toStdString(), m_separator, out);
        } else if (m_column->type == ColumnType::Category) {
            out += m_categories.at(static_cast<std::size_t>(cell));
        } else if (m_isPlainWhole && cell >= 0 && cell < 1e9) {
            std::array<char, 16> digits{};
            out.append(digits.data(),
                       std::to_chars(digits.begin(), digits.end(), std::lrint(cell)).ptr -
                           digits.data());
        } else {
            appendNumber(cell, records.offsetOf(m_index, row), out);
        }
    }

private:
    /// A phone number's plus and a duration's minus start no formula that could do harm, and a
    /// guard would keep programs from reading them.
    void appendMadeUp(std::string_view text, std::string& out) const {
        const bool isHarmless =
            m_column->type == ColumnType::Duration
                ? readDuration(text, TwoFields::HoursMinutes).has_value()
                : m_column->type == ColumnType::Identifier &&
                      text.find_first_not_of("0123456789+-() ./") == std::string::npos;
        if (!isHarmless)
            return appendCsvCell(text, m_separator, out);
        const char* const quote = needsQuotes(text, m_separator) ? "\"" : "";
        out.append(quote).append(text).append(quote);
    }

    void appendNumber(double cell, std::optional<int> offset, std::string& out) const {
        const std::size_t begin = out.size();
        m_codec.format(cell, out, offset);
        const std::string_view text = std::string_view(out).substr(begin);
        if (needsQuotes(text, m_separator) || (!text.empty() && !isDigit(text[0]))) {
            const std::string copy(text);
            out.resize(begin);
            appendMadeUp(copy, out);
        }
    }

    const Column* m_column;
    CellCodec m_codec;
    FreshIds m_ids;
    std::size_t m_index;
    char m_separator;
    bool m_isModelled;
    bool m_isPlainWhole; ///< Its cells are digits alone, which most numbers are.
    std::vector<std::string> m_categories;
    std::string m_missing;
};

class RowWriter {
public:
    RowWriter(const Domain& domain, char separator)
        : m_separator(separator), m_lineEnd(domain.dialect.lineEnd.toStdString()) {
        for (std::size_t index = 0; index < domain.columns.size(); ++index) {
            if (domain.columns[index].type == ColumnType::Drop)
                continue;
            if (!m_cells.empty())
                m_header += separator;
            appendCsvCell(domain.columns[index].name.toStdString(), separator, m_header);
            m_cells.emplace_back(domain, index, separator);
        }
        m_header += m_lineEnd;
    }

    const std::string& header() const { return m_header; }

    void append(const Records& records, std::size_t row, std::size_t first,
                std::string& out) const {
        const std::size_t begin = out.size();
        for (const CellWriter& cell : m_cells) {
            if (&cell != m_cells.data())
                out += m_separator;
            cell.append(records, row, first, out);
        }
        // Quotes tell a record without values from an empty row, which readers skip.
        if (out.size() - begin + 1 == m_cells.size())
            out.insert(begin, "\"\"");
        out += m_lineEnd;
    }

private:
    char m_separator;
    std::string m_lineEnd;
    std::string m_header;
    std::vector<CellWriter> m_cells;
};

bool canEncode(const Domain& domain) {
    QString texts;
    for (const Column& column : domain.columns) {
        texts += column.name + column.values.join(' ') + column.missingMarker + column.pattern;
        for (int month = 0; month < 12 && hasDay(column.type); ++month)
            texts += CellCodec(column, {})
                         .format(31 * month * (column.type == ColumnType::Date ? 1 : secondsInDay));
    }
    const QByteArray name = domain.dialect.encoding.toLatin1();
    QStringEncoder encoder(name);
    QStringDecoder decoder(name);
    return encoder.isValid() && QString(decoder(QByteArray(encoder(texts)))) == texts;
}

} // namespace

void appendCsvCell(std::string_view text, char separator, std::string& out) {
    const bool quoted = needsQuotes(text, separator) || (text.empty() && separator == ' ');
    if (quoted)
        out += '"';
    if (needsFormulaGuard(text))
        out += '\'';
    for (const char c : text)
        out.append(c == '"' ? 2 : 1, c);
    if (quoted)
        out += '"';
}

QStringList writeCsv(const QString& path, const SyntheticStream& stream, const Progress& progress) {
    QStringList warnings;
    Dialect dialect = stream.domain.dialect;
    if (formatExtension(path) == "tsv")
        dialect.separator = '\t';
    else if (formatExtension(path) == "csv" && dialect.separator == '\t')
        warnings << phrase("%1 is separated by tabs, as the input was.", path);
    if (dialect.encoding != "UTF-8" && !canEncode(stream.domain)) {
        warnings << phrase("%1 is in UTF-8, because %2 lacks some of its characters.", path,
                           dialect.encoding);
        dialect.encoding = "UTF-8";
        dialect.byteOrderMark = true;
    }

    OutputFile file(path);
    QStringEncoder encoder(dialect.encoding.toLatin1());
    const auto write = [&](const std::string& text) {
        if (dialect.encoding == "UTF-8")
            file.write(text);
        else
            file.write(QByteArray(encoder(QString::fromStdString(text))).toStdString());
    };
    if (dialect.byteOrderMark) {
        const QByteArray mark = encoder(QStringView(u"\ufeff"));
        file.write(mark.toStdString());
    }
    const RowWriter rows(stream.domain, dialect.separator);
    write(rows.header());
    // One thread writes a batch while the others spell the next.
    std::vector<std::string> ready;
    std::vector<std::string> parts;
    stream.forEachBatch(progress, [&](const Records& records, std::size_t first) {
        constexpr std::size_t grain = 2048;
        parts.resize((records.size + grain - 1) / grain);
        parallelFor(parts.size() + 1, [&](std::size_t task, int) {
            if (task == 0) {
                std::ranges::for_each(ready, write);
                return;
            }
            std::string part = std::move(parts[task - 1]);
            part.clear();
            for (std::size_t row = (task - 1) * grain; row < std::min(task * grain, records.size);
                 ++row)
                rows.append(records, row, first, part);
            parts[task - 1] = std::move(part);
        });
        std::swap(ready, parts);
    });
    std::ranges::for_each(ready, write);
    file.commit();
    return warnings;
}

} // namespace understudy
