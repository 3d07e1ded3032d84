#include "core/io/tables/csv_split.h"

#include "core/base/error.h"
#include "core/io/limits.h"

#include <QtEndian>

#include <array>
#include <bit>
#include <cstring>

namespace understudy {
namespace {

/// One pass over one block. It relies on the NUL that ends every std::string.
class Scanner {
public:
    Scanner(RowBlock& block, const QString& path, char separator, bool isLast)
        : m_block(block),
          m_path(path),
          m_text(block.text.data()),
          m_end(m_text + block.text.size()),
          m_at(m_text),
          m_separator(separator),
          m_isLast(isLast) {
        for (const char c : {separator, '\n', '\r', '\0'})
            m_stops[static_cast<unsigned char>(c)] = true;
    }

    /// Scans rows from `line` on, and returns the text that is left.
    std::string_view run(std::size_t& line) {
        while (m_at < m_end) {
            const char* start = m_at;
            m_row = {line, static_cast<std::uint32_t>(m_block.fields.size())};
            m_innerLines = 0;
            m_escaped.clear();
            const bool isWhole = scanRow();
            if (static_cast<std::size_t>((isWhole ? m_at : m_end) - start) > limits::rowBytes)
                throw tooLong(phrase("row"), limits::rowBytes);
            if (!isWhole) {
                m_block.fields.resize(m_row.first);
                return {start, m_end};
            }
            // Only now, since an incomplete row is scanned again in the next block.
            for (const auto& [field, escape] : m_escaped)
                unescape(m_block.fields[field], escape);
            m_block.rows.push_back(m_row);
            line += 1 + m_innerLines;
        }
        return {};
    }

private:
    enum class Quote { Closed, Open, Stray };

    bool isStop(char c) const { return m_stops[static_cast<unsigned char>(c)]; }

    const char* afterPadding(const char* at) const {
        while (*at == ' ' || (*at == '\t' && m_separator != '\t'))
            ++at;
        return at;
    }

    /// False when the row runs on into the next block.
    bool scanRow() {
        for (;;) {
            if (static_cast<unsigned char>(*m_at) <= ' ')
                m_at = afterPadding(m_at);
            if (*m_at != '"')
                scanPlain();
            else if (!scanQuoted())
                return false;
            if (++m_row.count > limits::columns)
                throw badInput(phrase("Line %1 of %2 has more than %3 columns.", m_row.line, m_path,
                                      limits::columns),
                               phrase("Remove columns, or check --separator."));
            if (*m_at != m_separator)
                return scanLineEnd();
            ++m_at;
        }
    }

    bool scanLineEnd() {
        if (m_at == m_end) {
            m_row.unfinished = true;
            return m_isLast;
        }
        if (*m_at == '\0')
            throw badInput(
                phrase("Line %1 of %2 holds a zero byte, which text does not.", m_row.line, m_path),
                phrase("Save the file again as CSV, or name its encoding with --encoding."));
        if (*m_at++ == '\r') {
            if (m_at == m_end)
                return m_isLast;
            m_at += *m_at == '\n' ? 1 : 0;
        }
        return true;
    }

    /// The first separator or control character, found eight bytes at a time; or a place so close
    /// to the end that a word cannot be read there.
    const char* nearStop(const char* at) const {
        constexpr std::uint64_t ones = 0x0101010101010101;
        for (; m_end - at >= 8; at += 8) {
            const std::uint64_t word = qFromLittleEndian<quint64>(at);
            const std::uint64_t others = word ^ (ones * m_separator);
            const std::uint64_t found =
                (((others - ones) & ~others) | ((word - ones * ('\r' + 1)) & ~word)) & (ones << 7);
            if (found != 0)
                return at + std::countr_zero(found) / 8;
        }
        return at;
    }

    void scanPlain() {
        const char* at = nearStop(m_at);
        while (!isStop(*at))
            ++at;
        const char* last = at;
        while (last > m_at && last[-1] == ' ')
            --last;
        addField(m_at, last);
        m_at = at;
    }

    bool scanQuoted() {
        const char* begin = m_at + 1;
        const char* close = nullptr;
        const Quote doubled = findClose(begin, '"', close);
        if (doubled == Quote::Closed) {
            acceptQuoted(begin, close, '"');
            return true;
        }
        if (doubled == Quote::Open && !m_isLast) {
            if (static_cast<std::size_t>(m_end - begin) > limits::cellBytes)
                throw brokenQuote();
            return false;
        }
        const char* lineEnd = begin + std::strcspn(begin, "\r\n");
        if (lineEnd == m_end && !m_isLast)
            return false;
        const char* other = nullptr;
        if (findClose(begin, '\\', other) == Quote::Closed && other < lineEnd)
            acceptQuoted(begin, other, '\\');
        else if (doubled == Quote::Stray && close < lineEnd)
            scanPlain();
        else // Reading on would let this record swallow others.
            throw brokenQuote();
        return true;
    }

    /// Finds the first quote that `escape` does not precede.
    Quote findClose(const char* at, char escape, const char*& close) const {
        for (; at < m_end; ++at) {
            if (*at == escape && (at[1] == '"' || at[1] == escape)) {
                ++at;
            } else if (*at == '"') {
                close = at;
                return isStop(at[1]) || isStop(*afterPadding(at + 1)) ? Quote::Closed
                                                                      : Quote::Stray;
            }
        }
        return Quote::Open;
    }

    void acceptQuoted(const char* begin, const char* close, char escape) {
        bool escaped = false;
        for (const char* at = begin; at < close; ++at) {
            escaped |= *at == escape;
            m_innerLines += *at == '\n' || (*at == '\r' && at[1] != '\n') ? 1 : 0;
        }
        if (escaped)
            m_escaped.emplace_back(m_block.fields.size(), escape);
        addField(begin, close);
        m_row.quoted = true;
        m_at = isStop(close[1]) ? close + 1 : afterPadding(close + 1);
    }

    void addField(const char* begin, const char* end) {
        if (static_cast<std::size_t>(end - begin) > limits::cellBytes)
            throw tooLong(phrase("cell"), limits::cellBytes);
        RowBlock::Field& field = m_block.fields.emplace_back();
        field.begin = begin - m_text;
        field.size = end - begin;
    }

    void unescape(RowBlock::Field& field, char escape) {
        char* text = m_block.text.data() + field.begin;
        std::uint32_t size = 0;
        for (std::uint32_t at = 0; at < field.size; ++at) {
            if (text[at] == escape && at + 1 < field.size &&
                (text[at + 1] == '"' || text[at + 1] == escape))
                ++at;
            text[size++] = text[at];
        }
        field.size = size;
    }

    Error tooLong(const QString& what, std::size_t limit) const {
        return badInput(phrase("Line %1 of %2 has a %3 longer than %4 MB.", m_row.line, m_path,
                               what, limit / limits::megabyte),
                        phrase("Shorten it, or check that the file is a table."));
    }

    Error brokenQuote() const {
        return badInput(phrase("A quote that opens on line %1 of %2 is not closed, so the file is "
                               "cut off or the quote is a stray one.",
                               m_row.line + m_innerLines, m_path),
                        phrase("Close or remove the quote, or save the file again."));
    }

    RowBlock& m_block;
    const QString& m_path;
    const char* m_text;
    const char* m_end;
    const char* m_at;
    char m_separator;
    bool m_isLast;
    std::array<bool, 256> m_stops{};
    RowBlock::Row m_row;
    std::size_t m_innerLines = 0;
    std::vector<std::pair<std::size_t, char>> m_escaped; ///< A field, and its escape character.
};

} // namespace

std::string CsvSplitter::split(RowBlock& block, bool isLast) {
    return std::string(Scanner(block, m_path, m_separator, isLast).run(m_line));
}

} // namespace understudy
