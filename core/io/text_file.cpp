#include "core/io/text_file.h"

#include <algorithm>
#include <array>

namespace understudy {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t startBytes = 1 << 16;

struct Mark {
    std::string_view bytes;
    const char* meaning;
};

// UTF-32LE's mark starts with UTF-16LE's, so it comes first.
constexpr std::array byteOrderMarks{Mark{"\xef\xbb\xbf"sv, "UTF-8"},
                                    Mark{"\xff\xfe\0\0"sv, "UTF-32LE"},
                                    Mark{"\0\0\xfe\xff"sv, "UTF-32BE"},
                                    Mark{"\xff\xfe"sv, "UTF-16LE"}, Mark{"\xfe\xff"sv, "UTF-16BE"}};

constexpr std::array otherFormats{Mark{"PK\3\4", "ZIP"},
                                  Mark{"\xd0\xcf\x11\xe0", "Excel 97"},
                                  Mark{"PAR1\x15", "Parquet"},
                                  Mark{"%PDF-", "PDF"},
                                  Mark{"SQLite format", "SQLite"},
                                  Mark{"\x89PNG", "PNG"},
                                  Mark{"\xff\xd8\xff", "JPEG"},
                                  Mark{"<?xml", "XML"},
                                  Mark{"<!DOCTYPE", "HTML"},
                                  Mark{"<!doctype", "HTML"},
                                  Mark{"<html", "HTML"},
                                  Mark{"{\"", "JSON"},
                                  Mark{"[{", "JSON"},
                                  Mark{"{\n", "JSON"},
                                  Mark{"[\n", "JSON"}};

/// Separators, digits and line ends have a zero byte in UTF-16, always on the same side.
QString unmarkedEncoding(std::string_view bytes) {
    // Records must not choose the encoding, so the first line or its end has to show one.
    if (const std::size_t zero = bytes.find('\0');
        zero > 0 && zero - 1 > bytes.find_first_of("\r\n"))
        return "UTF-8";
    std::array<std::size_t, 2> zeros{};
    for (std::size_t index = 0; index < bytes.size(); ++index)
        zeros[index % 2] += bytes[index] == 0 ? 1 : 0;
    const auto [fewer, more] = std::ranges::minmax(zeros);
    if (16 * more <= bytes.size() || 8 * fewer > more)
        return "UTF-8";
    return zeros[1] > zeros[0] ? "UTF-16LE" : "UTF-16BE";
}

QString firstLineEnd(std::string_view text) {
    const std::size_t end = text.find_first_of("\r\n");
    if (end == std::string_view::npos || text[end] == '\n')
        return "\n";
    const std::size_t after = text.find_first_not_of('\r', end);
    return after != std::string_view::npos && text[after] == '\n' ? "\r\n" : "\r";
}

} // namespace

TextFile::TextFile(const QString& path, const QString& encoding)
    : m_path(path), m_bytes(openBytes(path)) {
    m_bytes->appendTo(m_start, startBytes);
    for (const Mark& format : otherFormats) {
        if (m_start.starts_with(format.bytes))
            throw badInput(
                phrase("%1 is a file of type %2, not a text table.", path, QString(format.meaning)),
                phrase("Save the table as .csv or .xlsx, or put images in a folder."));
    }
    chooseEncoding(encoding);
    m_start = decode(m_start);
    m_dialect.lineEnd = firstLineEnd(m_start);
}

void TextFile::chooseEncoding(const QString& stated) {
    const auto* mark = std::ranges::find_if(
        byteOrderMarks, [&](const Mark& each) { return m_start.starts_with(each.bytes); });
    QString name = stated;
    if (mark != byteOrderMarks.end()) {
        name = mark->meaning;
        m_dialect.byteOrderMark = true;
        m_start.erase(0, mark->bytes.size());
    } else if (stated.isEmpty()) {
        name = unmarkedEncoding(m_start);
    }
    if (QStringConverter::encodingForName(name.toLatin1()) == QStringConverter::Utf8)
        return;
    m_decoder = QStringDecoder(name.toLatin1());
    if (!m_decoder.isValid())
        throw badInput(phrase("The encoding \"%1\" is not known.", name),
                       phrase("Give a name such as UTF-8, UTF-16LE, windows-1252 or Shift_JIS."));
    m_dialect.encoding = name;
}

std::string TextFile::decode(const std::string& bytes) {
    m_bytesRead += bytes.size();
    if (!m_decoder.isValid())
        return bytes;
    QString text = std::exchange(m_halfPair, {}) + QString(m_decoder(QByteArrayView(bytes)));
    if (m_decoder.hasError())
        throw badInput(phrase("%1 is not valid %2.", m_path, m_dialect.encoding),
                       phrase("Name its encoding with --encoding, or save it again as UTF-8."));
    if (!text.isEmpty() && text.back().isHighSurrogate()) {
        m_halfPair = text.back();
        text.chop(1);
    }
    return text.toStdString();
}

bool TextFile::appendTo(std::string& text, std::size_t size) {
    text += std::exchange(m_start, {});
    if (!m_decoder.isValid())
        return m_bytes->appendTo(text, size);
    std::string bytes;
    const bool more = m_bytes->appendTo(bytes, size);
    text += decode(bytes);
    if (!more && m_dialect.encoding.startsWith("UTF-") &&
        (m_bytesRead % 2 == 1 || !m_halfPair.isEmpty()))
        throw cutOff(m_path);
    return more;
}

} // namespace understudy
