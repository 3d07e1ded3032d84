#include "core/data/dates.h"
#include "core/data/spelling.h"
#include "core/io/streams.h"
#include "core/io/text.h"
#include "core/io/typed/cell_spelling.h"
#include "plugins/readstat/packages.h"

#include <QDir>
#include <QFileInfo>
#include <QRegularExpression>

#include <readstat.h>

namespace understudy {
namespace {

QString textOf(const char* bytes) {
    return bytes == nullptr ? QString() : fromUtf8(cleanCell(bytes));
}

/// As its cell would be spelt.
QString codeOf(readstat_value_t value) {
    if (readstat_value_is_tagged_missing(value) != 0)
        return QStringLiteral(".") + QChar(readstat_value_tag(value)).toLower();
    if (readstat_value_type_class(value) == READSTAT_TYPE_CLASS_STRING)
        return textOf(readstat_string_value(value));
    return QString::fromStdString(spellReal(readstat_double_value(value)));
}

void declareMissing(const readstat_variable_t& variable, ColumnForm& form) {
    // The whole numbers of a range keep their meaning, if they are few.
    constexpr double mostListed = 100;
    for (int index = 0; index < readstat_variable_get_missing_ranges_count(&variable); ++index) {
        const readstat_value_t low = readstat_variable_get_missing_range_lo(&variable, index);
        const readstat_value_t high = readstat_variable_get_missing_range_hi(&variable, index);
        if (codeOf(low) == codeOf(high) || form.storage == Storage::Text) {
            form.missingCodes << codeOf(low);
            continue;
        }
        constexpr double largest = std::numeric_limits<double>::max();
        const double least = std::max(readstat_double_value(low), -largest);
        const double most = std::min(readstat_double_value(high), largest);
        form.missingRange = {least, most};
        for (int step = 0; most - least <= mostListed && std::ceil(least) + step <= most; ++step)
            form.missingCodes << QString::fromStdString(spellReal(std::ceil(least) + step));
    }
    form.missingCodes.removeAll(QString());
}

ColumnForm formOf(const readstat_variable_t& variable, const Package& package) {
    const readstat_type_t type = readstat_variable_get_type(&variable);
    ColumnForm form{.storage = Storage::Text,
                    .label = textOf(readstat_variable_get_label(&variable)),
                    .family = package.family};
    // The display format of a text gives away the length of the longest.
    if (readstat_type_class(type) == READSTAT_TYPE_CLASS_NUMERIC) {
        form.display = textOf(readstat_variable_get_format(&variable));
        form.storage = package.timeOfFormat(form.display);
        if (form.storage != Storage::Unknown) {
            form.scale = form.storage == Storage::Date ? 0 : 3;
        } else {
            const bool isReal = type == READSTAT_TYPE_FLOAT || type == READSTAT_TYPE_DOUBLE;
            form.storage = isReal ? Storage::Real : Storage::Integer;
        }
        form.bits = type == READSTAT_TYPE_INT8     ? 8
                    : type == READSTAT_TYPE_INT16  ? 16
                    : type == READSTAT_TYPE_DOUBLE ? 64
                                                   : 32;
        form.native = QStringList{"", "byte", "int", "long", "float", "double"}.value(type);
        if (!package.isSpss())
            form.missingCodes = taggedMissingCodes();
    }
    if (form.storage == Storage::Text || form.holdsNumbers())
        declareMissing(variable, form);
    return form;
}

class PackageReader {
public:
    PackageReader(const QString& path, const ReadOptions& options, TypedTableBuilder& table,
                  const Progress& progress)
        : m_path(path),
          m_encoding(options.encoding.toLatin1()),
          m_package(Package::ofFile(path)),
          m_table(table),
          m_progress(progress) {}

    void run() {
        const QString extension = formatExtension(m_path);
        // A transport file states no number of rows, but is made of whole cards.
        constexpr int card = 80;
        if (extension == "xpt" && QFileInfo(m_path).size() % card != 0)
            throw cutOff(m_path);
        const readstat_error_t result =
            parse(m_path, m_package.isStata()  ? readstat_parse_dta
                          : m_package.isSpss() ? readstat_parse_sav
                          : extension == "xpt" ? readstat_parse_xport
                                               : readstat_parse_sas7bdat);
        if (result >= READSTAT_ERROR_CONVERT && result <= READSTAT_ERROR_CONVERT_LONG_STRING)
            throw badInput(
                phrase("%1 holds text that is not in the encoding that it states.", m_path),
                phrase("Name the right one with --encoding, such as windows-1252."));
        if (result != READSTAT_OK)
            throw badInput(phrase("%1 is damaged, cut off or no %2 file (%3).", m_path,
                                  m_package.title, readstat_error_message(result)),
                           phrase("Save or copy it again."));
        if (!m_columns.empty() && m_rows > 0 && std::cmp_less(m_columns.back()->size(), m_rows))
            throw cutOff(m_path);
        if (m_package.isSas())
            readCatalogue();
        for (std::size_t index = 0; index < m_columns.size(); ++index) {
            ColumnForm& form = m_columns[index]->form();
            if (form.storage == Storage::Text || form.holdsNumbers())
                form.valueLabels = m_labels.value(m_labelSets[index]);
        }
    }

private:
    using Parse = readstat_error_t (*)(readstat_parser_t*, const char*, void*);

    /// An exception must not pass through the C library.
    template <class Step>
    static int guarded(void* context, const Step& step) {
        auto& reader = *static_cast<PackageReader*>(context);
        try {
            step(reader);
            return READSTAT_HANDLER_OK;
        } catch (...) {
            reader.m_failure = std::current_exception();
            return READSTAT_HANDLER_ABORT;
        }
    }

    readstat_error_t parse(const QString& path, Parse function) {
        const std::unique_ptr<readstat_parser_t, void (*)(readstat_parser_t*)> parser(
            readstat_parser_init(), readstat_parser_free);
        readstat_callbacks_t& on = parser->handlers;
        on.metadata = [](readstat_metadata_t* metadata, void* context) {
            return guarded(context,
                           [&](PackageReader& self) { self.m_rows = metadata->row_count; });
        };
        on.variable = [](int, readstat_variable_t* variable, const char* labels, void* context) {
            return guarded(context, [&](PackageReader& self) { self.declare(*variable, labels); });
        };
        on.value = [](int, readstat_variable_t* variable, readstat_value_t value, void* context) {
            return guarded(context, [&](PackageReader& self) { self.add(*variable, value); });
        };
        on.value_label = [](const char* set, readstat_value_t value, const char* label,
                            void* context) {
            return guarded(context, [&](PackageReader& self) {
                self.m_labels[textOf(set)].emplace_back(codeOf(value), textOf(label));
            });
        };
        on.progress = [](double fraction, void* context) {
            return guarded(context, [&](PackageReader& self) { self.report(fraction); });
        };
        if (!m_encoding.isEmpty())
            readstat_set_file_character_encoding(parser.get(), m_encoding.constData());
        const readstat_error_t result =
            function(parser.get(), QFile::encodeName(path).constData(), this);
        if (m_failure)
            std::rethrow_exception(m_failure);
        return result;
    }

    void report(double fraction) {
        constexpr double step = 0.002;
        if (fraction < m_reported + step)
            return;
        m_progress.report(phrase("Reading"), m_reported = fraction);
        if (!m_columns.empty())
            m_table.checkSize();
    }

    void declare(const readstat_variable_t& variable, const char* labels) {
        m_fields.push_back(
            {textOf(readstat_variable_get_name(&variable)), formOf(variable, m_package)});
        static const QRegularExpression period("^%-?t[wmqh]");
        if (m_package.isStata() && m_fields.back().form.display.contains(period))
            m_table.note(phrase("\"%1\" holds periods. In formats other than Stata's, they come "
                                "out as their number from 1960.",
                                m_fields.back().name));
        // SAS names a format with its width.
        static const QRegularExpression width(R"([\d.]+$)");
        m_labelSets << (m_package.isSas()
                            ? textOf(readstat_variable_get_format(&variable)).remove(width)
                            : textOf(labels));
    }

    void add(readstat_variable_t& variable, readstat_value_t value) {
        if (m_columns.empty())
            m_columns = m_table.begin(m_fields);
        TypedColumnBuilder& column = *m_columns.at(readstat_variable_get_index(&variable));
        const ColumnForm& form = column.form();
        if (readstat_value_is_tagged_missing(value) != 0)
            return column.addText(codeOf(value).toStdString());
        if (readstat_value_is_system_missing(value) != 0 ||
            (readstat_value_is_defined_missing(value, &variable) != 0 &&
             !form.missingCodes.contains(codeOf(value))))
            return column.addMissing();
        if (form.storage == Storage::Text) {
            const char* text = readstat_string_value(value);
            return column.addText(text != nullptr ? text : "");
        }
        const double number = readstat_double_value(value);
        if (form.holdsNumbers() || std::isnan(number))
            return column.addReal(number);
        const double milliseconds = number / m_package.unitsInSecond * 1000;
        const double count = form.storage == Storage::Date
                                 ? std::floor(number / m_package.unitsInDay) + m_package.epoch
                             : form.storage == Storage::DateTime
                                 ? milliseconds + m_package.epoch * secondsInDay * 1000
                                 : milliseconds;
        column.addInteger(std::llround(std::clamp(count, -1e18, 1e18)));
    }

    /// SAS keeps value labels in a file of their own.
    void readCatalogue() {
        const QFileInfo file(m_path);
        for (const QString& stem : {file.completeBaseName(), QStringLiteral("formats")}) {
            const QString catalogue = file.dir().filePath(stem + ".sas7bcat");
            if (!QFileInfo::exists(catalogue))
                continue;
            m_table.note(
                parse(catalogue, readstat_parse_sas7bcat) == READSTAT_OK
                    ? phrase("The value labels come from %1.", catalogue)
                    : phrase("%1 cannot be read, so value labels may be missing.", catalogue));
            return;
        }
    }

    QString m_path;
    QByteArray m_encoding;
    Package m_package;
    TypedTableBuilder& m_table;
    const Progress& m_progress;
    std::int64_t m_rows = 0; ///< As the file states; not above 0 if it does not.
    double m_reported = -1;
    std::vector<TypedField> m_fields;
    QStringList m_labelSets; ///< For each field, the name of its labels.
    QHash<QString, ValueLabels> m_labels;
    std::vector<TypedColumnBuilder*> m_columns;
    std::exception_ptr m_failure;
};

} // namespace

void readPackageFile(const QString& path, const ReadOptions& options, TypedTableBuilder& table,
                     const Progress& progress) {
    PackageReader(path, options, table, progress).run();
}

} // namespace understudy
