#include "core/data/cells.h"
#include "core/data/dates.h"
#include "core/data/durations.h"
#include "core/data/id_pattern.h"
#include "core/data/schema_json.h"
#include "core/io/archive.h"
#include "core/io/limits.h"
#include "plugins/excel/xlsx.h"

#include <QFileInfo>
#include <QRegularExpression>

#include <xlsxwriter.h>

#include <algorithm>
#include <cerrno>
#include <cmath>

namespace understudy {
namespace {

constexpr std::size_t recordsInSheet = LXW_ROW_MAX - 1;
constexpr qsizetype longestText = 32'767;

/// Excel shows a second's fraction to three digits at most.
constexpr int longestFraction = 3;

QString fieldCode(DatePattern::Field field) {
    if (field.letter == 'A' || field.letter == 'a')
        return field.letter == 'A' ? "AM/PM" : "am/pm";
    if (field.letter == 'z')
        return {std::min(field.width, longestFraction), QChar('0')};
    return {field.width, field.letter == 'L' ? QChar('m') : QChar(field.letter).toLower()};
}

/// Excel's format code for a date or a time of day; empty when it has none, as for offsets.
QString dateCode(const DatePattern& pattern) {
    if (pattern.hasOffset() || pattern.hasQuarter())
        return {};
    QString code;
    if (pattern.language() > 0)
        code = QString::asprintf("[$-%X]", monthLanguages()[pattern.language()].windowsId);
    QByteArray literal;
    const auto addLiteral = [&] {
        for (const QChar c : QString::fromUtf8(std::exchange(literal, {})))
            code += c == ':' ? QString(c) : '\\' + QString(c);
    };
    for (const DatePattern::Field field : pattern.fields()) {
        if (field.width == 0) {
            literal += field.letter;
            continue;
        }
        // A fraction must follow a point, which Excel shows as the reader's decimal mark.
        if (field.letter == 'z') {
            literal.clear();
            code += '.';
        }
        addLiteral();
        code += fieldCode(field);
    }
    addLiteral();
    return code;
}

QString durationCode(const Column& column) {
    const DurationPattern pattern =
        DurationPattern::fromText(column.pattern).value_or(DurationPattern::usual());
    if (pattern.resolution() >= 60)
        return "[h]:mm";
    const int digits = std::min(pattern.fractionDigits(), longestFraction);
    return (column.pattern.startsWith('m') ? "[mm]:ss" : "[h]:mm:ss") +
           (digits > 0 ? '.' + QString(digits, '0') : QString());
}

QString numberCode(const Column& column) {
    const QString digits = isScientific(column)  ? "0.00000E+00"
                           : column.decimals > 0 ? "0." + QString(column.decimals, '0')
                                                 : "0";
    const auto literal = [](const QString& text) {
        return text.isEmpty() ? text : '"' + QString(text).remove('"') + '"';
    };
    return literal(column.pattern.section('#', 0, 0)) + digits +
           literal(column.pattern.section('#', 1));
}

/// Empty for a column whose cells are written as text.
QString formatCode(const Column& column) {
    if (column.type == ColumnType::Duration)
        return durationCode(column);
    return isTemporal(column.type) ? dateCode(datePatternOf(column)) : numberCode(column);
}

/// Whether a number would show exactly this text.
bool isPlainInteger(const QString& text) {
    return QString::number(text.toInt()) == text;
}

/// What the cells of one column become.
struct SheetColumn {
    const Column* column = nullptr;
    std::size_t index = 0;
    CellCodec codec;
    FreshIds ids;
    DatePattern dates;
    double step = 1;
    lxw_format* format = nullptr;
    std::vector<QByteArray> texts;
    std::vector<int> codes; ///< In place of `texts`, when all categories are plain integers.
    QByteArray missing;
};

class BookWriter {
public:
    explicit BookWriter(const QString& path) : m_path(path) {
        // Rows wait in a temporary file. Beside the output it has the same room as the output.
        QByteArray folder = QFile::encodeName(QFileInfo(path).absolutePath());
        lxw_workbook_options options{.constant_memory = LXW_TRUE, .tmpdir = folder.data()};
        m_book.reset(workbook_new_opt(path.toUtf8(), &options));
        if (!m_book)
            throw std::bad_alloc();
        lxw_doc_properties properties{.created = 946'728'000}; // Fixed, so a seed gives one file.
        workbook_set_properties(m_book.get(), &properties);
        m_bold = workbook_add_format(m_book.get());
        format_set_bold(m_bold);
    }

    void startTable(const QString& name, const Domain& domain) {
        m_name = name;
        m_sheets = 0;
        m_columns.clear();
        for (std::size_t index = 0; index < domain.columns.size(); ++index) {
            if (domain.columns[index].type != ColumnType::Drop)
                addColumn(domain, index);
        }
        if (m_columns.size() > LXW_COL_MAX)
            throw badInput(phrase("A sheet holds at most %1 columns.", LXW_COL_MAX),
                           phrase("Write a .csv file."));
        startSheet();
    }

    void add(const Records& records, std::size_t first) {
        errno = 0;
        for (std::size_t record = 0; record < records.size; ++record) {
            if (m_row == recordsInSheet)
                startSheet();
            ++m_row;
            for (std::size_t place = 0; place < m_columns.size(); ++place) {
                const SheetColumn& column = m_columns[place];
                if (column.column->type == ColumnType::Identifier)
                    putText(place, column.ids(records, record, first).c_str());
                else if (column.column->isModelled())
                    putCell(place, records.columns[column.index][record],
                            records.offsetOf(column.index, record));
                else
                    putText(place, column.missing);
            }
            checkSpace();
        }
    }

    void endTable() {
        if (m_sheets > 1)
            m_warnings << phrase("A sheet holds %1 records, so they are spread over %2 sheets.",
                                 recordsInSheet, m_sheets);
    }

    QStringList finish() {
        errno = 0;
        const lxw_error status = workbook_close(m_book.release());
        checkSpace();
        check(status);
        checkParts();
        m_warnings.removeDuplicates();
        return m_warnings;
    }

private:
    QByteArray cellText(const QString& text) {
        static const QRegularExpression escapeLike("_(?=x[0-9A-Fa-f]{4}_)");
        const QString escaped = QString(text).replace(escapeLike, "_x005F_");
        if (escaped.size() > longestText)
            m_warnings << phrase("Text was cut to the %1 characters that a cell holds.",
                                 longestText);
        return escaped.left(longestText).toUtf8();
    }

    void addColumn(const Domain& domain, std::size_t index) {
        const Column& column = domain.columns[index];
        SheetColumn result{&column, index, CellCodec(column, domain.dialect), FreshIds(column),
                           datePatternOf(column)};
        if (column.type != ColumnType::Text)
            result.missing = cellText(column.missingMarker);
        const bool areIntegers = std::ranges::all_of(column.values, isPlainInteger);
        for (const QString& value : column.values) {
            if (areIntegers)
                result.codes.push_back(value.toInt());
            else
                result.texts.push_back(cellText(value));
        }
        if (const QString code = column.isNumeric() ? formatCode(column) : QString();
            !code.isEmpty()) {
            result.step = resolution(column);
            result.format = workbook_add_format(m_book.get());
            format_set_num_format(result.format, code.toUtf8());
        }
        m_columns.push_back(std::move(result));
    }

    void startSheet() {
        const QString name =
            ++m_sheets == 1 ? m_name
                            : m_name.left(LXW_SHEETNAME_MAX - 5) + ' ' + QString::number(m_sheets);
        m_sheet = workbook_add_worksheet(m_book.get(), name.toUtf8());
        if (m_sheet == nullptr)
            throw cannotWrite(m_path, qt_error_string(errno));
        m_row = 0;
        worksheet_freeze_panes(m_sheet, 1, 0);
        for (std::size_t place = 0; place < m_columns.size(); ++place) {
            // A number or date that does not fit its column shows as "###".
            const Column& column = *m_columns[place].column;
            const qsizetype content =
                column.isNumeric() ? m_columns[place].codec.format(column.max).size() : 0;
            const qsizetype width =
                std::clamp<qsizetype>(std::max(content, column.name.size()), 9, 40);
            worksheet_set_column(m_sheet, place, place, width + 3, nullptr);
        }
        for (std::size_t place = 0; place < m_columns.size(); ++place)
            check(worksheet_write_string(m_sheet, 0, place, cellText(m_columns[place].column->name),
                                         m_bold));
    }

    void putCell(std::size_t place, double cell, std::optional<int> offset) {
        const SheetColumn& column = m_columns[place];
        const ColumnType type = column.column->type;
        const double rounded = std::round(cell / column.step) * column.step;
        if (std::isnan(cell)) {
            putText(place, column.missing);
        } else if (type == ColumnType::Category && column.codes.empty()) {
            putText(place, column.texts.at(static_cast<std::size_t>(cell)));
        } else if (type == ColumnType::Category) {
            putNumber(place, column.codes.at(static_cast<std::size_t>(cell)));
        } else if (type == ColumnType::Integer || type == ColumnType::Real) {
            putNumber(place, QByteArray::number(rounded + 0.0, 'g', 15).toDouble());
        } else if (column.format == nullptr) {
            putText(place, column.codec.format(cell, offset).toUtf8());
        } else {
            putTime(place, rounded);
        }
    }

    /// Excel shows neither negative times nor dates before March 1900, so those are text.
    void putTime(std::size_t place, double cell) {
        const SheetColumn& column = m_columns[place];
        const ColumnType type = column.column->type;
        const double days = type == ColumnType::Date ? cell : cell / secondsInDay;
        if (!hasDay(type) && days >= 0)
            putNumber(place, days);
        else if (!hasDay(type))
            putText(place, boundToText(cell, type).toUtf8());
        else if (days + excelDaysTo1970 < firstTrueExcelDay)
            putText(place, column.codec.format(cell).toUtf8());
        else
            putNumber(place, column.dates.startOfPeriod(days) + excelDaysTo1970);
    }

    void putText(std::size_t place, const char* text) {
        if (*text != 0)
            check(worksheet_write_string(m_sheet, m_row, place, text, nullptr));
    }

    void putNumber(std::size_t place, double value) {
        check(worksheet_write_number(m_sheet, m_row, place, value, m_columns[place].format));
    }

    void check(lxw_error status) const {
        if (status != LXW_NO_ERROR)
            throw cannotWrite(m_path, QString(lxw_strerror(status)));
    }

    /// libxlsxwriter does not check the writes to its temporary files.
    void checkSpace() const {
        if (errno == ENOSPC || errno == EFBIG || errno == EDQUOT || errno == EIO)
            throw cannotWrite(m_path, qt_error_string(errno));
    }

    /// For the same reason, a sheet may have lost its end while the workbook was closed.
    void checkParts() const {
        const Archive archive(m_path);
        for (const QString& name : archive.names().filter("worksheets/sheet")) {
            const std::unique_ptr<ByteSource> part = archive.open(name);
            constexpr std::string_view ending = "</worksheet>";
            std::string tail;
            while (part->appendTo(tail, limits::megabyte))
                tail.erase(0, tail.size() - ending.size());
            if (!tail.ends_with(ending))
                throw cannotWrite(m_path, qt_error_string(ENOSPC));
        }
    }

    QString m_path;
    std::unique_ptr<lxw_workbook, decltype(&workbook_close)> m_book{nullptr, workbook_close};
    lxw_format* m_bold = nullptr;
    lxw_worksheet* m_sheet = nullptr;
    QString m_name; ///< Of the table in hand, as are the columns and the number of sheets.
    std::vector<SheetColumn> m_columns;
    std::size_t m_sheets = 0;
    lxw_row_t m_row = 0;
    QStringList m_warnings;
};

} // namespace

QStringList writeXlsx(const QString& path, const std::vector<NamedStream>& tables,
                      const Progress& progress) {
    BookWriter writer(path);
    const auto count = static_cast<double>(tables.size());
    for (std::size_t i = 0; i < tables.size(); ++i) {
        writer.startTable(tables[i].name, tables[i].stream.domain);
        tables[i].stream.forEachBatch(
            progress.part(i / count, (i + 1) / count),
            [&](const Records& records, std::size_t first) { writer.add(records, first); });
        writer.endTable();
    }
    return writer.finish();
}

} // namespace understudy
