#include "plugins/arrow/fields.h"

#include "core/base/phrase.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QRegularExpression>

#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/key_value_metadata.h>

namespace understudy {
namespace {

const QString arrowFamily = "arrow";
const QByteArray periodExtension = "pandas.period";
constexpr auto extensionKey = "ARROW:extension:name";
constexpr auto extensionDetailsKey = "ARROW:extension:metadata";

template <class Type>
int scaleOf(const arrow::DataType& type) {
    return 3 * static_cast<int>(static_cast<const Type&>(type).unit());
}

std::optional<ColumnForm> formOfType(const arrow::DataType& type) {
    const arrow::Type::type id = type.id();
    if (id == arrow::Type::EXTENSION)
        return formOfType(*static_cast<const arrow::ExtensionType&>(type).storage_type());
    if (id == arrow::Type::DICTIONARY) {
        const auto& dictionary = static_cast<const arrow::DictionaryType&>(type);
        std::optional<ColumnForm> form = formOfType(*dictionary.value_type());
        if (form && (form->storage == Storage::Text || form->holdsNumbers())) {
            form->factorBits = dictionary.index_type()->bit_width();
            form->isOrdered = dictionary.ordered();
        }
        return form;
    }
    if (arrow::is_integer(id))
        return {{.storage = Storage::Integer,
                 .bits = type.bit_width(),
                 .isUnsigned = arrow::is_unsigned_integer(id)}};
    if (arrow::is_floating(id))
        return {{.storage = Storage::Real, .bits = std::max(32, type.bit_width())}};
    if (arrow::is_decimal(id)) {
        const auto& decimal = static_cast<const arrow::DecimalType&>(type);
        return {{.storage = Storage::Decimal,
                 .digits = decimal.precision(),
                 .scale = std::clamp(decimal.scale(), 0, decimal.precision())}};
    }
    if (arrow::is_base_binary_like(id) || arrow::is_binary_view_like(id) ||
        id == arrow::Type::FIXED_SIZE_BINARY)
        return {{.storage = Storage::Text, .native = QString::fromStdString(type.ToString())}};
    switch (id) {
    case arrow::Type::NA:
        return ColumnForm();
    case arrow::Type::BOOL:
        return {{Storage::Boolean}};
    case arrow::Type::DATE32:
    case arrow::Type::DATE64:
        return {{Storage::Date}};
    case arrow::Type::TIMESTAMP:
        return {{.storage = Storage::DateTime,
                 .scale = scaleOf<arrow::TimestampType>(type),
                 .timeZone = QString::fromStdString(
                     static_cast<const arrow::TimestampType&>(type).timezone())}};
    case arrow::Type::TIME32:
    case arrow::Type::TIME64:
        return {{.storage = Storage::Time, .scale = scaleOf<arrow::TimeType>(type)}};
    case arrow::Type::DURATION:
        return {{.storage = Storage::Duration, .scale = scaleOf<arrow::DurationType>(type)}};
    default:
        return {};
    }
}

QByteArray entryOf(const std::shared_ptr<const arrow::KeyValueMetadata>& metadata,
                   const char* key) {
    return QByteArray::fromStdString(metadata ? metadata->Get(key).ValueOr("") : "");
}

/// The details of a column of pandas' periods. Arrow knows their type only where pandas is loaded.
std::optional<QByteArray> periodOf(const arrow::Field& field) {
    const auto* known = dynamic_cast<const arrow::ExtensionType*>(field.type().get());
    if (known != nullptr && known->extension_name() == periodExtension.toStdString())
        return QByteArray::fromStdString(known->Serialize());
    if (entryOf(field.metadata(), extensionKey) == periodExtension)
        return entryOf(field.metadata(), extensionDetailsKey);
    return {};
}

/// Of what pandas notes, only the names of its own types are kept. The rest tells of the records,
/// such as their number.
QHash<QString, QString> pandasTypes(const arrow::Schema& schema) {
    static const QRegularExpression own(R"(^(U?Int\d+|Float\d+|boolean|string|\w+\[pyarrow\])$)");
    QHash<QString, QString> types;
    const QJsonDocument notes = QJsonDocument::fromJson(entryOf(schema.metadata(), "pandas"));
    for (const QJsonValue column : notes["columns"].toArray()) {
        if (const QString type = column["numpy_type"].toString(); type.contains(own))
            types[column["field_name"].toString()] = type;
    }
    return types;
}

std::shared_ptr<arrow::DataType> integerType(int bits, bool isUnsigned) {
    const auto& types = isUnsigned ? arrow::UnsignedIntTypes() : arrow::SignedIntTypes();
    return *std::ranges::find(types, bits, &arrow::DataType::bit_width);
}

std::shared_ptr<arrow::DataType> textType(const WrittenField& field) {
    const ColumnForm& form = field.form;
    // Parquet's writer has no views, and large strings are what Polars reads them from.
    const bool isLarge = form.native == "large_string" || form.native == "string_view";
    auto text = isLarge ? arrow::large_utf8() : arrow::utf8();
    if (form.factorBits == 0 || field.levels.empty())
        return text;
    const bool fits = field.levels.size() < std::uint64_t{1} << (form.factorBits - 1);
    return arrow::dictionary(integerType(fits ? form.factorBits : 32, false), text);
}

std::shared_ptr<arrow::DataType> typeOf(const WrittenField& field) {
    const ColumnForm& form = field.form;
    const auto unit = static_cast<arrow::TimeUnit::type>(form.scale / 3 % 4);
    switch (form.storage) {
    case Storage::Boolean:
        return arrow::boolean();
    case Storage::Integer:
        return integerType(form.bits, form.isUnsigned);
    case Storage::Real:
        return form.bits == 32 ? arrow::float32() : arrow::float64();
    case Storage::Decimal:
        return form.digits == 0 || form.digits > arrow::Decimal128Type::kMaxPrecision
                   ? arrow::float64()
                   : arrow::decimal128(form.digits, form.scale);
    case Storage::Date:
        return arrow::date32();
    case Storage::DateTime:
        return arrow::timestamp(unit, form.timeZone.toStdString());
    case Storage::Time:
        return form.scale <= 3 ? arrow::time32(unit) : arrow::time64(unit);
    case Storage::Duration:
        return arrow::duration(unit);
    default:
        return textType(field);
    }
}

std::string compactJson(const QJsonObject& json) {
    return QJsonDocument(json).toJson(QJsonDocument::Compact).toStdString();
}

} // namespace

std::pair<std::vector<TypedField>, std::vector<int>> readableFields(const arrow::Schema& schema,
                                                                    TypedTableBuilder& table) {
    const QHash<QString, QString> ofPandas = pandasTypes(schema);
    std::vector<TypedField> fields;
    std::vector<int> indices;
    for (int index = 0; index < schema.num_fields(); ++index) {
        const arrow::Field& field = *schema.field(index);
        const QString name = QString::fromStdString(field.name());
        std::optional<ColumnForm> form = formOfType(*field.type());
        if (name.startsWith("__index_level_")) {
            table.note(phrase("The index that pandas saved has no name, and was left out."));
        } else if (!form) {
            table.note(phrase("\"%1\" was left out, since its cells are no single values (%2).",
                              name, QString::fromStdString(field.type()->name())));
        } else if (entryOf(field.metadata(), "untyped") == "true") {
            fields.push_back({name, ColumnForm()});
            indices.push_back(index);
        } else {
            if (const std::optional<QByteArray> period = periodOf(field)) {
                form->native = periodExtension + *period;
                table.note(phrase("\"%1\" holds periods of pandas. In formats other than Parquet "
                                  "and Arrow, they come out as their number from 1970.",
                                  name));
            }
            form->family = arrowFamily;
            form->display = ofPandas.value(name);
            form->label = QString::fromUtf8(entryOf(field.metadata(), "label"));
            const QJsonObject labels =
                QJsonDocument::fromJson(entryOf(field.metadata(), "value_labels")).object();
            for (const QString& value : labels.keys())
                form->valueLabels.emplace_back(value, labels[value].toString());
            fields.push_back({name, *form});
            indices.push_back(index);
        }
    }
    return {fields, indices};
}

std::shared_ptr<arrow::Schema> arrowSchemaOf(const std::vector<WrittenField>& fields) {
    arrow::FieldVector columns;
    QJsonArray ofPandas;
    for (const WrittenField& field : fields) {
        const ColumnForm& form = field.form;
        const auto metadata = std::make_shared<arrow::KeyValueMetadata>();
        if (!form.label.isEmpty())
            metadata->Append("label", form.label.toStdString());
        if (form.native.startsWith(periodExtension) && form.storage == Storage::Integer) {
            metadata->Append(extensionKey, periodExtension.toStdString());
            metadata->Append(extensionDetailsKey,
                             form.native.mid(periodExtension.size()).toStdString());
        }
        QJsonObject labels;
        for (const auto& [value, label] : form.valueLabels)
            labels[value] = label;
        if (!labels.isEmpty())
            metadata->Append("value_labels", compactJson(labels));
        columns.push_back(arrow::field(field.name.toStdString(), typeOf(field), true,
                                       metadata->size() > 0 ? metadata : nullptr));
        if (form.family == arrowFamily && !form.display.isEmpty())
            ofPandas << QJsonObject{{"name", field.name},
                                    {"field_name", field.name},
                                    {"pandas_type", "object"},
                                    {"numpy_type", form.display},
                                    {"metadata", QJsonValue()}};
    }
    const QJsonObject notes{
        {"columns", ofPandas}, {"index_columns", QJsonArray()}, {"column_indexes", QJsonArray()}};
    return arrow::schema(
        columns,
        ofPandas.isEmpty() ? nullptr : arrow::key_value_metadata({"pandas"}, {compactJson(notes)}));
}

} // namespace understudy
