#include "core/base/parallel.h"
#include "core/io/streams.h"
#include "plugins/arrow/arrow_files.h"
#include "plugins/arrow/fields.h"

#include <QFile>

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/io/file.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/util/decimal.h>
#include <parquet/arrow/writer.h>

#include <future>

namespace understudy {
namespace {

struct WriteCheck {
    QString path;

    void operator()(const arrow::Status& status) const {
        if (!status.ok())
            throw cannotWrite(path, QString::fromStdString(status.message()));
    }

    template <class T>
    T operator()(arrow::Result<T> result) const {
        (*this)(result.status());
        return std::move(result).ValueUnsafe();
    }
};

template <class IsSet>
std::shared_ptr<arrow::Buffer> bitmapOf(std::size_t size, const IsSet& isSet) {
    std::vector<std::uint8_t> bytes((size + 7) / 8);
    for (std::size_t row = 0; row < size; ++row)
        bytes[row / 8] |= (isSet(row) ? 1 : 0) << row % 8;
    return arrow::Buffer::FromVector(std::move(bytes));
}

template <class Stored, class Given>
std::shared_ptr<arrow::Buffer> bufferOf(const std::vector<Given>& values) {
    return arrow::Buffer::FromVector(std::vector<Stored>(values.begin(), values.end()));
}

/// Makes the arrays of one column.
class ArrayMaker {
public:
    /// With `prefersIndices`, a few texts come as a dictionary although the type is plain text.
    ArrayMaker(const WrittenField& field, std::shared_ptr<arrow::DataType> type,
               bool prefersIndices, WriteCheck check)
        : m_field(field), m_type(std::move(type)), m_check(std::move(check)) {
        constexpr std::size_t fewLevels = 4096;
        if (prefersIndices && m_type->id() != arrow::Type::DICTIONARY && !field.levels.empty() &&
            field.levels.size() <= fewLevels)
            m_type = arrow::dictionary(arrow::int32(), m_type);
        if (m_type->id() == arrow::Type::DICTIONARY)
            m_levels =
                texts(*static_cast<const arrow::DictionaryType&>(*m_type).value_type(),
                      field.levels.size(), [&](std::size_t row) { return &field.levels[row]; });
    }

    const std::shared_ptr<arrow::DataType>& type() const { return m_type; }

    std::shared_ptr<arrow::Array> make(const TypedCells& cells) const {
        const std::size_t rows = cells.states.size();
        const auto isPresent = [&](std::size_t row) {
            return cells.states[row] == TypedCells::present;
        };
        if (arrow::is_string(m_type->id()))
            return texts(*m_type, rows, [&](std::size_t row) {
                return isPresent(row) ? &cells.text(m_field, row) : nullptr;
            });
        const std::int64_t nulls =
            std::ssize(cells.states) - std::ranges::count(cells.states, TypedCells::present);
        const auto data = arrow::ArrayData::Make(
            m_type, std::ssize(cells.states),
            {nulls > 0 ? bitmapOf(rows, isPresent) : nullptr, values(cells)}, nulls);
        data->dictionary = m_levels ? m_levels->data() : nullptr;
        return arrow::MakeArray(data);
    }

private:
    template <class TextAt>
    std::shared_ptr<arrow::Array> texts(const arrow::DataType& type, std::size_t rows,
                                        const TextAt& at) const {
        const auto fill = [&](auto&& builder) {
            for (std::size_t row = 0; row < rows; ++row)
                m_check(at(row) != nullptr ? builder.Append(*at(row)) : builder.AppendNull());
            return m_check(builder.Finish());
        };
        return type.id() == arrow::Type::STRING ? fill(arrow::StringBuilder())
                                                : fill(arrow::LargeStringBuilder());
    }

    std::shared_ptr<arrow::Buffer> decimals(const std::vector<double>& reals) const {
        // Further decimals of a double are the noise of its binary form.
        constexpr int mostDecimals = 9;
        const ColumnForm& form = m_field.form;
        const int kept = std::min(form.scale, mostDecimals);
        std::vector<std::array<std::uint64_t, 2>> units;
        units.reserve(reals.size());
        for (const double real : reals)
            units.emplace_back(m_check(arrow::Decimal128::FromReal(real, form.digits, kept))
                                   .IncreaseScaleBy(form.scale - kept)
                                   .native_endian_array());
        return arrow::Buffer::FromVector(std::move(units));
    }

    std::shared_ptr<arrow::Buffer> values(const TypedCells& cells) const {
        const int bits = m_type->bit_width();
        if (m_type->id() == arrow::Type::DECIMAL128)
            return decimals(cells.reals);
        if (!cells.reals.empty())
            return bits == 32 ? bufferOf<float>(cells.reals) : bufferOf<double>(cells.reals);
        if (bits == 1)
            return bitmapOf(cells.integers.size(),
                            [&](std::size_t row) { return cells.integers[row] != 0; });
        return bits == 8    ? bufferOf<std::uint8_t>(cells.integers)
               : bits == 16 ? bufferOf<std::uint16_t>(cells.integers)
               : bits == 32 ? bufferOf<std::uint32_t>(cells.integers)
                            : bufferOf<std::int64_t>(cells.integers);
    }

    const WrittenField& m_field;
    std::shared_ptr<arrow::DataType> m_type;
    WriteCheck m_check;
    std::shared_ptr<arrow::Array> m_levels;
};

/// Each batch is written while the next is drawn.
template <class Writer>
void writeBatches(TypedStream& stream, const arrow::Schema& schema, bool prefersIndices,
                  Writer& writer, const WriteCheck& check, const Progress& progress) {
    std::vector<ArrayMaker> makers;
    arrow::FieldVector given;
    for (int index = 0; index < schema.num_fields(); ++index) {
        makers.emplace_back(stream.fields()[index], schema.field(index)->type(), prefersIndices,
                            check);
        given.push_back(schema.field(index)->WithType(makers.back().type()));
    }
    const auto ofBatches = arrow::schema(given, schema.metadata());
    std::future<arrow::Status> writing;
    const auto finishWriting = [&] { check(writing.valid() ? writing.get() : arrow::Status()); };
    stream.forEachBatch(progress, [&](const std::vector<TypedCells>& cells, std::size_t rows) {
        arrow::ArrayVector arrays(makers.size());
        parallelFor(arrays.size(), [&](std::size_t index, int) {
            arrays[index] = makers[index].make(cells[index]);
        });
        finishWriting();
        writing = std::async(std::launch::async,
                             [&writer, batch = arrow::RecordBatch::Make(
                                           ofBatches, static_cast<std::int64_t>(rows), arrays)] {
                                 return writer.WriteRecordBatch(*batch);
                             });
    });
    finishWriting();
    check(writer.Close());
}

} // namespace

QStringList writeArrowOrParquet(const QString& path, const SyntheticStream& synthetic,
                                const Progress& progress) {
    const WriteCheck check{path};
    TypedStream stream(synthetic, {});
    const std::shared_ptr<arrow::Schema> schema = arrowSchemaOf(stream.fields());
    const auto file =
        check(arrow::io::FileOutputStream::Open(QFile::encodeName(path).toStdString()));
    if (formatExtension(path) == "parquet") {
        const auto writer = check(parquet::arrow::FileWriter::Open(
            *schema, arrow::default_memory_pool(), file,
            parquet::WriterProperties::Builder().compression(arrow::Compression::SNAPPY)->build(),
            parquet::ArrowWriterProperties::Builder().store_schema()->build()));
        writeBatches(stream, *schema, true, *writer, check, progress);
    } else {
        writeBatches(stream, *schema, false, *check(arrow::ipc::MakeFileWriter(file, schema)),
                     check, progress);
    }
    check(file->Close());
    QStringList warnings = stream.warnings();
    for (const WrittenField& field : stream.fields()) {
        if (field.usesMissingCodes)
            warnings << phrase("The codes for missing values in \"%1\" are written as null.",
                               field.name);
    }
    return warnings;
}

} // namespace understudy
