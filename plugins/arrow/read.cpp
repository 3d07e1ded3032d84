#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/io/text.h"
#include "plugins/arrow/arrow_files.h"
#include "plugins/arrow/fields.h"

#include <QFile>

#include <arrow/array.h>
#include <arrow/c/bridge.h>
#include <arrow/extension_type.h>
#include <arrow/io/file.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/util/float16.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/exception.h>
#include <parquet/metadata.h>

namespace understudy {
namespace {

constexpr std::int64_t rowsInBatch = 1 << 16;

/// Turns Arrow's failures into Understudy's.
struct ReadCheck {
    QString place;

    void operator()(const arrow::Status& status) const {
        if (!status.ok())
            throw badInput(phrase("%1 is damaged, cut off or of another format (%2).", place,
                                  QString::fromStdString(status.message()).section('\n', 0, 0)),
                           phrase("Save or copy it again."));
    }

    template <class T>
    T operator()(arrow::Result<T> result) const {
        (*this)(result.status());
        return std::move(result).ValueUnsafe();
    }
};

template <class Add>
void addPresent(const arrow::Array& array, TypedColumnBuilder& column, const Add& add) {
    const bool hasNulls = array.null_count() > 0;
    for (std::int64_t row = 0; row < array.length(); ++row) {
        if (hasNulls && array.IsNull(row))
            column.addMissing();
        else
            add(row);
    }
}

/// Calls `use` with the values of an array whose type is counted in whole numbers.
template <class Use>
void visitIntegers(const arrow::Array& array, const Use& use) {
    const arrow::ArrayData& data = *array.data();
    const bool isUnsigned = arrow::is_unsigned_integer(array.type_id());
    switch (array.type()->bit_width()) {
    case 8:
        return isUnsigned ? use(data.GetValues<std::uint8_t>(1))
                          : use(data.GetValues<std::int8_t>(1));
    case 16:
        return isUnsigned ? use(data.GetValues<std::uint16_t>(1))
                          : use(data.GetValues<std::int16_t>(1));
    case 32:
        return isUnsigned ? use(data.GetValues<std::uint32_t>(1))
                          : use(data.GetValues<std::int32_t>(1));
    default:
        return use(data.GetValues<std::int64_t>(1));
    }
}

/// Bytes that are no text, as those of a UUID, are spelt in hexadecimal in `scratch`.
std::string_view textAt(const arrow::Array& array, std::int64_t row, std::string& scratch) {
    const arrow::Type::type id = array.type_id();
    const std::string_view bytes =
        arrow::is_binary_view_like(id)
            ? static_cast<const arrow::BinaryViewArray&>(array).GetView(row)
        : arrow::is_large_binary_like(id)
            ? static_cast<const arrow::LargeBinaryArray&>(array).GetView(row)
        : arrow::is_binary_like(id)
            ? static_cast<const arrow::BinaryArray&>(array).GetView(row)
            : static_cast<const arrow::FixedSizeBinaryArray&>(array).GetView(row);
    if (arrow::is_string(id) || id == arrow::Type::STRING_VIEW ||
        (codingOf(bytes) != Coding::Other &&
         std::ranges::none_of(bytes, [](unsigned char c) { return c < '\t'; })))
        return bytes;
    return scratch = QByteArray(bytes.data(), std::ssize(bytes)).toHex().toStdString();
}

void addArray(const arrow::Array& array, TypedColumnBuilder& column);

/// Only the entries that some row has become texts of the column.
void addDictionary(const arrow::DictionaryArray& array, TypedColumnBuilder& column) {
    const arrow::Array& entries = *array.dictionary();
    constexpr std::uint32_t unused = ~std::uint32_t{0};
    const bool isText =
        column.form().storage == Storage::Text && entries.type_id() != arrow::Type::EXTENSION;
    std::vector<std::uint32_t> codes(isText ? entries.length() : 0, unused);
    std::string scratch;
    visitIntegers(*array.indices(), [&](const auto* indices) {
        addPresent(array, column, [&](std::int64_t row) {
            const auto entry = static_cast<std::int64_t>(+indices[row]);
            if (!isText)
                return addArray(*entries.Slice(entry, 1), column);
            if (codes[entry] == unused)
                codes[entry] =
                    column.codeOfText(entries.IsNull(entry) ? "" : textAt(entries, entry, scratch));
            column.addCode(codes[entry]);
        });
    });
}

void addDecimals(const arrow::Array& array, TypedColumnBuilder& column) {
    addPresent(array, column, [&](std::int64_t row) {
        const std::string text = array.GetScalar(row).ValueOrDie()->ToString();
        const double number = QByteArray::fromStdString(text).toDouble();
        // A long id must keep every digit.
        if (std::abs(number) < 0x1p53)
            column.addReal(number);
        else
            column.addText(text);
    });
}

void addArray(const arrow::Array& array, TypedColumnBuilder& column) {
    const arrow::ArrayData& data = *array.data();
    const auto each = [&](const auto& add) { addPresent(array, column, add); };
    constexpr std::int64_t millisecondsInDay = 86'400'000;
    std::string scratch;
    switch (array.type_id()) {
    case arrow::Type::EXTENSION:
        return addArray(*static_cast<const arrow::ExtensionArray&>(array).storage(), column);
    case arrow::Type::DICTIONARY:
        return addDictionary(static_cast<const arrow::DictionaryArray&>(array), column);
    case arrow::Type::NA:
        return each([&](std::int64_t) { column.addMissing(); });
    case arrow::Type::BOOL:
        return each([&](std::int64_t row) {
            column.addInteger(static_cast<const arrow::BooleanArray&>(array).Value(row) ? 1 : 0);
        });
    case arrow::Type::HALF_FLOAT:
        return each([&](std::int64_t row) {
            column.addReal(
                arrow::util::Float16::FromBits(data.GetValues<std::uint16_t>(1)[row]).ToDouble());
        });
    case arrow::Type::FLOAT:
        return each([&](std::int64_t row) { column.addReal(data.GetValues<float>(1)[row]); });
    case arrow::Type::DOUBLE:
        return each([&](std::int64_t row) { column.addReal(data.GetValues<double>(1)[row]); });
    case arrow::Type::DATE64:
        return each([&](std::int64_t row) {
            column.addInteger(floorDivide(data.GetValues<std::int64_t>(1)[row], millisecondsInDay));
        });
    default:
        break;
    }
    if (column.form().storage == Storage::Decimal)
        return addDecimals(array, column);
    if (column.form().storage == Storage::Text || arrow::is_base_binary_like(array.type_id()))
        return each([&](std::int64_t row) { column.addText(textAt(array, row, scratch)); });
    visitIntegers(array, [&](const auto* values) {
        each([&](std::int64_t row) { column.addInteger(+values[row]); });
    });
}

/// `next` gives null after the last batch.
void readBatches(const arrow::Schema& schema,
                 const std::function<std::shared_ptr<arrow::RecordBatch>()>& next,
                 const ReadCheck& check, TypedTableBuilder& table, const Progress& progress) {
    const auto [fields, indices] = readableFields(schema, table);
    const std::vector<int>& chosen = indices;
    const std::vector<TypedColumnBuilder*> columns = table.begin(fields);
    while (const std::shared_ptr<arrow::RecordBatch> batch = next()) {
        table.reserve(batch->num_rows());
        reportedRuns(
            columns.size(), 1, phrase("Reading"), progress, [&](std::size_t index, std::size_t) {
                const std::shared_ptr<arrow::Array> array = batch->column(chosen[index]);
                check(array->ValidateFull());
                for (std::int64_t first = 0; first < array->length(); first += rowsInBatch) {
                    progress.checkpoint();
                    addArray(*array->Slice(first, rowsInBatch), *columns[index]);
                }
            });
    }
}

void readAll(arrow::RecordBatchReader& reader, const ReadCheck& check, TypedTableBuilder& table,
             const Progress& progress) {
    readBatches(
        *reader.schema(), [&] { return check(reader.Next()); }, check, table, progress);
}

std::shared_ptr<arrow::io::ReadableFile> openFile(const ReadCheck& check) {
    return check(arrow::io::ReadableFile::Open(QFile::encodeName(check.place).toStdString()));
}

/// With `asDictionaries`, texts come as the file keeps them, which spares a look-up for each cell.
std::unique_ptr<parquet::arrow::FileReader> openParquet(const ReadCheck& check,
                                                        bool asDictionaries) {
    parquet::ReaderProperties file;
    file.set_page_checksum_verification(true);
    file.enable_buffered_stream();
    parquet::arrow::FileReaderBuilder builder;
    check(builder.Open(openFile(check), file));
    parquet::ArrowReaderProperties reading(false);
    reading.set_pre_buffer(false);
    const parquet::FileMetaData& metadata = *builder.raw_reader()->metadata();
    for (int leaf = 0; asDictionaries && leaf < metadata.num_columns(); ++leaf) {
        bool hasDictionaries = true;
        for (int group = 0; group < metadata.num_row_groups(); ++group)
            hasDictionaries = hasDictionaries &&
                              metadata.RowGroup(group)->ColumnChunk(leaf)->has_dictionary_page();
        reading.set_read_dictionary(leaf, hasDictionaries);
    }
    return check(builder.properties(reading)->Build());
}

void readParquetColumns(const ReadCheck& check, TypedTableBuilder& table,
                        const Progress& progress) {
    std::shared_ptr<arrow::Schema> schema;
    check(openParquet(check, false)->GetSchema(&schema));
    const auto [fields, indices] = readableFields(*schema, table);
    const std::vector<int>& chosen = indices;
    const std::vector<TypedColumnBuilder*> columns = table.begin(fields);
    const std::unique_ptr<parquet::arrow::FileReader> file = openParquet(check, true);
    const std::int64_t rows = file->parquet_reader()->metadata()->num_rows();
    table.reserve(rows);
    reportedRuns(columns.size(), 1, phrase("Reading"), progress,
                 [&](std::size_t index, std::size_t) {
                     std::unique_ptr<parquet::arrow::ColumnReader> reader;
                     check(file->GetColumn(chosen[index], &reader));
                     for (std::int64_t done = 0; done < rows;) {
                         progress.checkpoint();
                         std::shared_ptr<arrow::ChunkedArray> batch;
                         check(reader->NextBatch(rowsInBatch, &batch));
                         if (!batch || batch->length() == 0)
                             check(arrow::Status::Invalid("a column ends early"));
                         for (const std::shared_ptr<arrow::Array>& array : batch->chunks()) {
                             // The others were decoded into arrays that cannot point astray.
                             if (array->type_id() == arrow::Type::DICTIONARY)
                                 check(array->ValidateFull());
                             addArray(*array, *columns[index]);
                         }
                         done += batch->length();
                     }
                 });
}

} // namespace

void readParquet(const QString& path, TypedTableBuilder& table, const Progress& progress) {
    const ReadCheck check{path};
    try {
        readParquetColumns(check, table, progress);
    } catch (const parquet::ParquetException& problem) {
        check(arrow::Status::Invalid(problem.what()));
    }
}

void readArrowFile(const QString& path, TypedTableBuilder& table, const Progress& progress) {
    const ReadCheck check{path};
    const std::shared_ptr<arrow::io::ReadableFile> file = openFile(check);
    arrow::ipc::IpcReadOptions options = arrow::ipc::IpcReadOptions::Defaults();
    options.use_threads = false;
    const bool isStream = check(file->Read(6))->ToString() != "ARROW1";
    check(file->Seek(0));
    if (isStream)
        return readAll(*check(arrow::ipc::RecordBatchStreamReader::Open(file, options)), check,
                       table, progress);
    const auto reader = check(arrow::ipc::RecordBatchFileReader::Open(file, options));
    int done = 0;
    const auto next = [&] {
        return done < reader->num_record_batches() ? check(reader->ReadRecordBatch(done++))
                                                   : nullptr;
    };
    readBatches(*reader->schema(), next, check, table, progress);
}

void readArrowBatches(ArrowArrayStream* stream, TypedTableBuilder& table,
                      const Progress& progress) {
    const ReadCheck check{phrase("The table")};
    readAll(*check(arrow::ImportRecordBatchReader(stream)), check, table, progress);
}

} // namespace understudy
