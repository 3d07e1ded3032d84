#include "core/data/spelling.h"
#include "core/io/archive.h"
#include "core/io/limits.h"
#include "plugins/excel/number_format.h"
#include "plugins/excel/xlsx.h"

#include <QDir>
#include <QHash>
#include <QRegularExpression>
#include <QXmlStreamReader>

namespace understudy {
namespace {

/// One XML file of a workbook, parsed while it is unpacked.
class Part : private QIODevice {
public:
    Part(const Archive& archive, const QString& name, QString path)
        : m_source(archive.open(name)), m_path(std::move(path)) {
        QIODevice::open(ReadOnly);
        xml.setDevice(this);
    }

    /// Moves to the next element at any depth. False at the end; throws for a damaged file.
    bool nextElement() {
        while (!xml.atEnd()) {
            if (xml.readNext() == QXmlStreamReader::StartElement)
                return true;
            if (xml.isDTD()) // Workbooks have none, and its entities could expand without bound.
                throw cutOff(m_path);
        }
        check();
        return false;
    }
    void check() const {
        if (m_error)
            std::rethrow_exception(m_error);
        if (xml.hasError())
            throw cutOff(m_path);
    }
    bool is(QStringView name) const { return xml.name() == name; }
    /// An attribute of the current element, in any namespace.
    QString attribute(QStringView name) const {
        for (const QXmlStreamAttribute& each : xml.attributes()) {
            if (each.name() == name)
                return each.value().toString();
        }
        return {};
    }
    double fraction() const { return m_source->fraction(); }

    QXmlStreamReader xml;

private:
    bool isSequential() const override { return true; }
    qint64 writeData(const char*, qint64) override { return -1; }
    qint64 readData(char* out, qint64 size) override {
        try {
            return static_cast<qint64>(m_source->read(out, size));
        } catch (...) {
            m_error = std::current_exception();
            return -1;
        }
    }

    std::unique_ptr<ByteSource> m_source;
    QString m_path;
    std::exception_ptr m_error;
};

/// Workbooks spell control characters as in "_x000D_".
std::string unescaped(const QString& text) {
    static const QRegularExpression escape("_x([0-9A-Fa-f]{4})_");
    if (!text.contains(u"_x"))
        return text.toStdString();
    QString result;
    qsizetype done = 0;
    for (const QRegularExpressionMatch& match : escape.globalMatch(text)) {
        result += text.mid(done, match.capturedStart() - done);
        result += QChar(match.captured(1).toUShort(nullptr, 16));
        done = match.capturedEnd();
    }
    return (result + text.mid(done)).toStdString();
}

/// The text of a string element, whose runs may each have a font, without its phonetic guides.
QString richText(Part& part, bool isRun = false) {
    QString text;
    while (part.xml.readNextStartElement()) {
        if (part.is(u"t"))
            text += part.xml.readElementText();
        else if (part.is(u"r") && !isRun)
            text += richText(part, true);
        else
            part.xml.skipCurrentElement();
    }
    return text;
}

/// The column of a reference such as "AB12", counted from 1 and capped just above the limit.
std::size_t columnNumber(QStringView reference) {
    std::size_t number = 0;
    for (const QChar c : reference) {
        if (c >= u'A' && c <= u'Z')
            number = std::min(limits::columns + 1, number * 26 + (c.unicode() - u'A' + 1));
    }
    return number;
}

class XlsxWorkbook : public Workbook {
public:
    explicit XlsxWorkbook(const QString& path) : m_path(path), m_archive(path) {
        const QString main = targetOfType(relationsOf({}), "/officeDocument");
        if (main.isEmpty())
            throw cutOff(path);
        m_relations = relationsOf(main);
        for (Part part(m_archive, main, path); part.nextElement();) {
            if (part.is(u"workbookPr") && !part.attribute(u"date1904").isEmpty()) {
                const QString flag = part.attribute(u"date1904");
                m_countsFrom1904 = flag == "1" || flag == "true";
            } else if (part.is(u"sheet")) {
                addSheet(part);
            }
        }
    }

    std::vector<Sheet> sheets() const override { return m_sheets; }

    QStringList read(std::size_t sheet, const RowSink& sink, const Progress& progress) override {
        if (!std::exchange(m_isLoaded, true)) {
            loadStrings(progress);
            loadFormats();
        }
        m_uncalculated = 0;
        m_doubtfulNumber.clear();
        std::size_t merged = 0;
        std::size_t line = 0;
        std::vector<std::string> cells;
        for (Part part(m_archive, m_sheetParts[static_cast<qsizetype>(sheet)], m_path);
             part.nextElement();) {
            if (part.is(u"mergeCell")) {
                merged += spansRows(part.attribute(u"ref")) ? 1 : 0;
            } else if (part.is(u"row")) {
                line = std::max<std::size_t>(line + 1, part.attribute(u"r").toUInt());
                if (line % 1024 == 0)
                    progress.report(phrase("Reading"), part.fraction());
                readRow(part, cells);
                if (!cells.empty() && !sink(line, cells))
                    break;
            }
        }
        QStringList notes;
        if (m_uncalculated > 0)
            notes << phrase("Formulas without a saved result, which count as empty: %1. Save the "
                            "file from a spreadsheet program to calculate them.",
                            m_uncalculated);
        if (!m_doubtfulNumber.empty())
            notes << phrase("Some numbers are stored as text, such as \"%1\". A point in them is "
                            "read as the decimal mark; if it counts thousands, convert them to "
                            "numbers in the spreadsheet.",
                            fromUtf8(m_doubtfulNumber));
        if (merged > 0)
            notes << phrase(
                "Cells merged across rows, whose value counts for the top row only: %1.", merged);
        return notes;
    }

private:
    struct Relation {
        QString type;
        QString target;
    };
    using Relations = QHash<QString, Relation>;

    static bool spansRows(const QString& range) {
        static const QRegularExpression oneRow(R"(^[A-Z]+(\d+):[A-Z]+\1$)");
        return !range.contains(oneRow);
    }

    static QString targetOfType(const Relations& relations, const QString& type) {
        for (const Relation& relation : relations) {
            if (relation.type.endsWith(type))
                return relation.target;
        }
        return {};
    }

    Relations relationsOf(const QString& owner) const {
        const QString folder = owner.left(owner.lastIndexOf('/') + 1);
        const QString name = folder + "_rels/" + owner.mid(folder.size()) + ".rels";
        if (!m_archive.names().contains(name, Qt::CaseInsensitive))
            throw badInput(phrase("%1 is not an Excel workbook.", m_path),
                           phrase("Save it as .xlsx or .csv."));
        Relations relations;
        for (Part part(m_archive, name, m_path); part.nextElement();) {
            const QString target = part.attribute(u"Target");
            relations[part.attribute(u"Id")] = {
                part.attribute(u"Type"),
                QDir::cleanPath(target.startsWith('/') ? target.mid(1) : folder + target)};
        }
        return relations;
    }

    void addSheet(const Part& part) {
        const Relation relation = m_relations.value(part.attribute(u"id"));
        if (!relation.type.endsWith("/worksheet"))
            return;
        const QString state = part.attribute(u"state");
        m_sheets.push_back({part.attribute(u"name"), !state.isEmpty() && state != "visible"});
        m_sheetParts << relation.target;
    }

    void loadStrings(const Progress& progress) {
        const QString name = targetOfType(m_relations, "/sharedStrings");
        if (name.isEmpty() || !m_archive.names().contains(name, Qt::CaseInsensitive))
            return;
        for (Part part(m_archive, name, m_path); part.nextElement();) {
            if (part.is(u"si"))
                m_strings.push_back(unescaped(richText(part)));
            if (m_strings.size() % 4096 == 0)
                progress.checkpoint();
        }
    }

    void loadFormats() {
        const QString name = targetOfType(m_relations, "/styles");
        if (name.isEmpty())
            return;
        QHash<int, NumberFormat> custom;
        for (Part part(m_archive, name, m_path); part.nextElement();) {
            if (part.is(u"cellStyleXfs") || part.is(u"dxfs")) {
                part.xml.skipCurrentElement();
            } else if (part.is(u"numFmt")) {
                custom[part.attribute(u"numFmtId").toInt()] =
                    NumberFormat(part.attribute(u"formatCode"));
            } else if (part.is(u"xf")) {
                const int id = part.attribute(u"numFmtId").toInt();
                m_formats.push_back(custom.value(id, NumberFormat::builtIn(id)));
            }
        }
    }

    /// Leaves out trailing empty cells, which formatting alone can extend to the last column.
    void readRow(Part& part, std::vector<std::string>& cells) {
        cells.clear();
        std::size_t column = 0;
        std::size_t bytes = 0;
        while (part.xml.readNextStartElement()) {
            const QXmlStreamAttributes attributes = part.xml.attributes();
            column = std::max(column + 1, columnNumber(attributes.value("r")));
            std::string text =
                readCell(part, attributes.value("t"), attributes.value("s").toUInt());
            bytes += text.size();
            // The caller refuses a row beyond the limits, so the rest of one need not be held.
            if (!text.empty() && cells.size() <= limits::columns &&
                bytes - text.size() <= limits::rowBytes) {
                cells.resize(std::min(column - 1, limits::columns));
                cells.push_back(std::move(text));
            }
        }
        part.check();
    }

    std::string readCell(Part& part, QStringView type, std::size_t style) {
        QString value;
        bool hasFormula = false;
        while (part.xml.readNextStartElement()) {
            hasFormula |= part.is(u"f");
            if (part.is(u"v"))
                value = part.xml.readElementText();
            else if (part.is(u"is"))
                value = richText(part);
            else
                part.xml.skipCurrentElement();
        }
        m_uncalculated += hasFormula && value.isEmpty() && type != u"str" ? 1 : 0;
        if (value.isEmpty() || type == u"e")
            return {};
        if (type == u"s") {
            if (value.toULongLong() >= m_strings.size())
                throw cutOff(m_path);
            return noted(m_strings[value.toULongLong()]);
        }
        if (type == u"b")
            return value == "0" || value == "false" ? "FALSE" : "TRUE";
        const NumberFormat format = style < m_formats.size() ? m_formats[style] : NumberFormat();
        if (type == u"d")
            return format.isoText(value).toStdString();
        bool isNumber = false;
        const double number = type.isEmpty() || type == u"n" ? value.toDouble(&isNumber) : 0;
        if (!isNumber)
            return noted(unescaped(value));
        return format.text(number, m_countsFrom1904).toStdString();
    }

    std::string noted(std::string text) {
        if (m_doubtfulNumber.empty() && readNumber(text, '.').value_or(SpeltNumber()).ambiguous)
            m_doubtfulNumber = text;
        return text;
    }

    QString m_path;
    Archive m_archive;
    Relations m_relations;
    std::vector<Sheet> m_sheets;
    QStringList m_sheetParts;
    bool m_countsFrom1904 = false;
    bool m_isLoaded = false;
    std::vector<std::string> m_strings;
    std::vector<NumberFormat> m_formats; ///< By a cell's style.
    std::size_t m_uncalculated = 0;
    std::string m_doubtfulNumber;
};

} // namespace

std::unique_ptr<Workbook> openXlsx(const QString& path) {
    return std::make_unique<XlsxWorkbook>(path);
}

} // namespace understudy
