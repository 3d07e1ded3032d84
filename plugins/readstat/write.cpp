#include "core/data/dates.h"
#include "core/io/streams.h"
#include "plugins/readstat/packages.h"

#include <QFile>
#include <QRegularExpression>

#include <readstat.h>

namespace understudy {
namespace {

QByteArray within(QString text, qsizetype mostBytes) {
    while (text.toUtf8().size() > mostBytes)
        text.chop(text.back().isLowSurrogate() ? 2 : 1);
    return text.toUtf8();
}

/// Stata keeps the top of each type for its missing values.
double mostInStata(readstat_type_t type) {
    return type == READSTAT_TYPE_INT8 ? 100 : type == READSTAT_TYPE_INT16 ? 32'740 : 2'147'483'620;
}

readstat_type_t stataTypeOf(const WrittenField& field, bool isOwn) {
    const ColumnForm& form = field.form;
    if (form.storage == Storage::Boolean)
        return READSTAT_TYPE_INT8;
    if (form.storage == Storage::Date || form.storage == Storage::Real) {
        const bool isFloat =
            form.storage == Storage::Real ? form.bits == 32 : form.native == "float";
        return isFloat                                                    ? READSTAT_TYPE_FLOAT
               : form.storage == Storage::Real || form.native == "double" ? READSTAT_TYPE_DOUBLE
                                                                          : READSTAT_TYPE_INT32;
    }
    if (form.storage != Storage::Integer)
        return READSTAT_TYPE_DOUBLE;
    int bits = 8;
    for (const readstat_type_t type :
         {READSTAT_TYPE_INT8, READSTAT_TYPE_INT16, READSTAT_TYPE_INT32}) {
        const bool fits = std::max(-field.least, field.most) <= mostInStata(type);
        if (isOwn ? form.bits <= bits && (fits || field.mayBeClamped) : fits)
            return type;
        bits *= 2;
    }
    return READSTAT_TYPE_DOUBLE;
}

class PackageWriter {
public:
    PackageWriter(const QString& path, const SyntheticStream& synthetic)
        : m_package(Package::ofFile(path)),
          m_stream(synthetic,
                   {.durations = !m_package.isStata(), .zones = false, .longIntegers = false}),
          m_file(path),
          m_writer(readstat_writer_init(), readstat_writer_free),
          m_warnings(m_stream.warnings()) {}

    QStringList run(const Progress& progress) {
        if (!m_file.open(QIODevice::WriteOnly))
            throw cannotWrite(m_file.fileName(), m_file.errorString());
        declareVariables();
        begin();
        m_stream.forEachBatch(progress, [&](const std::vector<TypedCells>& cells,
                                            std::size_t rows) {
            for (std::size_t row = 0; row < rows; ++row) {
                check(readstat_begin_row(m_writer.get()));
                for (std::size_t index = 0; index < cells.size(); ++index)
                    check(insert(m_stream.fields()[index], m_variables[index], cells[index], row));
                check(readstat_end_row(m_writer.get()));
            }
        });
        check(readstat_end_writing(m_writer.get()));
        if (!m_file.flush())
            throw cannotWrite(m_file.fileName(), m_file.errorString());
        return m_warnings;
    }

private:
    void check(readstat_error_t result) const {
        if (result != READSTAT_OK)
            throw cannotWrite(m_file.fileName(), result == READSTAT_ERROR_WRITE
                                                     ? m_file.errorString()
                                                     : readstat_error_message(result));
    }

    void declareVariables() {
        QStringList names;
        for (const WrittenField& field : m_stream.fields())
            names << field.name;
        const QStringList allowed = allowedNames(names, m_package);
        QStringList renamed;
        for (qsizetype index = 0; index < names.size(); ++index) {
            m_variables.push_back(declare(m_stream.fields()[index], allowed[index]));
            if (allowed[index] != names[index])
                renamed << phrase("\"%1\" as %2", names[index], allowed[index]);
        }
        if (!renamed.isEmpty())
            m_warnings << phrase("%1 does not allow every name, so it has %2.", m_package.title,
                                 renamed.join(", "));
    }

    readstat_variable_t* declare(const WrittenField& field, const QString& name) {
        const ColumnForm& form = field.form;
        const bool isOwn = form.family == m_package.family;
        const bool isText = form.storage == Storage::Text;
        constexpr std::size_t longestInStata = 2045;
        if (isText && field.longestText > (m_package.isStata() ? longestInStata : INT16_MAX))
            throw cannotWrite(m_file.fileName(), phrase("a text of \"%1\" is too long for %2",
                                                        field.name, m_package.title));
        readstat_variable_t* variable =
            readstat_add_variable(m_writer.get(), name.toUtf8().constData(),
                                  isText                ? READSTAT_TYPE_STRING
                                  : m_package.isStata() ? stataTypeOf(field, isOwn)
                                                        : READSTAT_TYPE_DOUBLE,
                                  isText ? widthOf(field) : sizeof(double));
        const QByteArray label =
            within((form.label.isEmpty() && name != field.name ? field.name : form.label)
                       .left(m_package.isStata() ? 80 : 255),
                   255);
        readstat_variable_set_label(variable, label.constData());
        const bool isWhole = form.storage == Storage::Integer || form.storage == Storage::Boolean;
        const QString format = isOwn && !form.display.isEmpty() ? form.display
                               : isWhole && m_package.isSpss()
                                   ? "F12.0"
                                   : m_package.formatOfTime(form.storage);
        readstat_variable_set_format(variable, format.toUtf8().constData());
        m_fitsVersion5 = m_fitsVersion5 && name.size() <= 8 && label.size() <= 40 &&
                         field.longestText <= 200 &&
                         QString(format).remove(QRegularExpression(R"([\d.]+$)")).size() <= 8;
        declareMissing(field, variable);
        declareLabels(field, name, variable);
        return variable;
    }

    /// Labels and missing codes of a text must fit too.
    static std::size_t widthOf(const WrittenField& field) {
        std::size_t width = field.longestText;
        for (const auto& [value, label] : field.form.valueLabels)
            width = std::max(width, value.toStdString().size());
        for (const QString& code : field.form.missingCodes)
            width = std::max(width, code.toStdString().size());
        return width;
    }

    /// The letter that stands for the form's kth missing code in Stata or SAS; 0 when none does.
    char tagOf(const ColumnForm& form, qsizetype code) const {
        constexpr int letters = 26;
        if (m_package.isSpss() || form.storage == Storage::Text || code < 0 || code > letters ||
            (code == letters && (m_package.isStata() || form.missingCodes != taggedMissingCodes())))
            return 0;
        return static_cast<char>(code == letters ? '_' : (m_package.isStata() ? 'a' : 'A') + code);
    }

    bool keepsCodes(const ColumnForm& form) const {
        return m_package.isSpss() && form.family == m_package.family;
    }

    void declareMissing(const WrittenField& field, readstat_variable_t* variable) {
        const ColumnForm& form = field.form;
        if (!keepsCodes(form)) {
            if (field.usesMissingCodes && tagOf(form, 0) == 0)
                m_warnings << phrase(
                    "The codes for missing values in \"%1\" are written as plain missing values.",
                    field.name);
            else if (field.usesMissingCodes && form.missingCodes != taggedMissingCodes())
                m_warnings << phrase(
                    "The codes for missing values in \"%1\" (%2) are written as .a, .b and so on.",
                    field.name, form.missingCodes.join(", "));
            return;
        }
        const auto range = form.missingRange.value_or(std::pair(HUGE_VAL, -HUGE_VAL));
        if (form.missingRange)
            check(readstat_variable_add_missing_double_range(variable, range.first, range.second));
        for (const QString& code : form.missingCodes) {
            // The library keeps the pointer.
            if (form.storage == Storage::Text)
                check(readstat_variable_add_missing_string_value(
                    variable, m_kept.emplace_back(code.toStdString()).c_str()));
            else if (code.toDouble() < range.first || code.toDouble() > range.second)
                check(readstat_variable_add_missing_double_value(variable, code.toDouble()));
        }
    }

    void declareLabels(const WrittenField& field, const QString& name,
                       readstat_variable_t* variable) {
        const ColumnForm& form = field.form;
        const bool isText = form.storage == Storage::Text;
        if (form.valueLabels.empty())
            return;
        if (m_package.isSas() || (m_package.isStata() && isText)) {
            m_warnings << phrase("This format has no place for the value labels of \"%1\".",
                                 field.name);
            return;
        }
        readstat_label_set_t* set =
            readstat_add_label_set(m_writer.get(),
                                   isText                ? READSTAT_TYPE_STRING
                                   : m_package.isStata() ? READSTAT_TYPE_INT32
                                                         : READSTAT_TYPE_DOUBLE,
                                   name.toUtf8().constData());
        for (const auto& [value, words] : form.valueLabels) {
            const QByteArray label = within(words, m_package.isSpss() ? 120 : 32'000);
            bool isNumber = false;
            bool isWhole = false;
            const double number = value.toDouble(&isNumber);
            const int whole = value.toInt(&isWhole);
            if (const char tag = tagOf(form, form.missingCodes.indexOf(value)))
                readstat_label_tagged_value(set, tag, label.constData());
            else if (isText)
                readstat_label_string_value(set, value.toUtf8().constData(), label.constData());
            else if (m_package.isSpss() && isNumber)
                readstat_label_double_value(set, number, label.constData());
            else if (isWhole)
                readstat_label_int32_value(set, whole, label.constData());
        }
        readstat_variable_set_label_set(variable, set);
    }

    void begin() {
        readstat_writer_t* writer = m_writer.get();
        readstat_set_data_writer(
            writer, [](const void* bytes, std::size_t size, void* file) -> ssize_t {
                return static_cast<QFile*>(file)->write(static_cast<const char*>(bytes),
                                                        static_cast<qint64>(size));
            });
        // The same rows give the same bytes.
        constexpr time_t noonInYear2000 = 946'728'000;
        readstat_writer_set_file_timestamp(writer, noonInYear2000);
        readstat_writer_set_file_label(writer, "Synthetic data");
        const auto rows = static_cast<long>(m_stream.size());
        if (m_package.isStata()) {
            readstat_writer_set_file_format_version(writer, 118);
            check(readstat_begin_writing_dta(writer, &m_file, rows));
        } else if (m_package.isSpss()) {
            readstat_writer_set_compression(writer, formatExtension(m_file.fileName()) == "zsav"
                                                        ? READSTAT_COMPRESS_BINARY
                                                        : READSTAT_COMPRESS_ROWS);
            check(readstat_begin_writing_sav(writer, &m_file, rows));
        } else {
            readstat_writer_set_file_format_version(writer, m_fitsVersion5 ? 5 : 8);
            readstat_writer_set_table_name(writer, "SYNTH");
            check(readstat_begin_writing_xport(writer, &m_file, rows));
        }
    }

    double numberOf(const ColumnForm& form, const TypedCells& cells, std::size_t row) const {
        if (!cells.reals.empty())
            return cells.reals[row];
        const auto count = static_cast<double>(cells.integers[row]);
        if (form.storage == Storage::Integer || form.storage == Storage::Boolean)
            return count;
        if (form.storage == Storage::Date)
            return (count - m_package.epoch) * m_package.unitsInDay;
        const double start = form.storage == Storage::DateTime ? m_package.epoch * secondsInDay : 0;
        return count / (static_cast<double>(ticksInSecond(form.scale)) / m_package.unitsInSecond) -
               start * m_package.unitsInSecond;
    }

    readstat_error_t insert(const WrittenField& field, const readstat_variable_t* variable,
                            const TypedCells& cells, std::size_t row) const {
        readstat_writer_t* writer = m_writer.get();
        const ColumnForm& form = field.form;
        const bool isText = form.storage == Storage::Text;
        if (cells.states[row] != TypedCells::present) {
            const int code = cells.states[row] - TypedCells::firstCode;
            if (code >= 0 && keepsCodes(form))
                return isText ? readstat_insert_string_value(
                                    writer, variable, form.missingCodes[code].toUtf8().constData())
                              : readstat_insert_double_value(writer, variable,
                                                             form.missingCodes[code].toDouble());
            const char tag = tagOf(form, code);
            return tag != 0 ? readstat_insert_tagged_missing_value(writer, variable, tag)
                            : readstat_insert_missing_value(writer, variable);
        }
        if (isText)
            return readstat_insert_string_value(writer, variable, cells.text(field, row).c_str());
        const double number = numberOf(form, cells, row);
        const double whole = std::min(number, mostInStata(variable->type));
        switch (variable->type) {
        case READSTAT_TYPE_INT8:
            return readstat_insert_int8_value(writer, variable,
                                              static_cast<std::int8_t>(std::max(whole, -127.0)));
        case READSTAT_TYPE_INT16:
            return readstat_insert_int16_value(
                writer, variable, static_cast<std::int16_t>(std::max(whole, -32'767.0)));
        case READSTAT_TYPE_INT32:
            return readstat_insert_int32_value(writer, variable, static_cast<std::int32_t>(whole));
        case READSTAT_TYPE_FLOAT:
            return readstat_insert_float_value(writer, variable, static_cast<float>(number));
        default:
            return readstat_insert_double_value(writer, variable, number);
        }
    }

    Package m_package;
    TypedStream m_stream;
    QFile m_file;
    std::unique_ptr<readstat_writer_t, void (*)(readstat_writer_t*)> m_writer;
    QStringList m_warnings;
    std::vector<readstat_variable_t*> m_variables;
    std::deque<std::string> m_kept;
    bool m_fitsVersion5 = true; ///< Of the transport format, which regulators ask for.
};

} // namespace

QStringList writePackageFile(const QString& path, const SyntheticStream& synthetic,
                             const Progress& progress) {
    return PackageWriter(path, synthetic).run(progress);
}

} // namespace understudy
