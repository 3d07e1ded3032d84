#include "core/io/arrays/array.h"

#include "core/io/limits.h"
#include "core/io/text.h"

#include <QFloat16>
#include <QRegularExpression>
#include <QtEndian>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace understudy {
namespace {

using Type = Array::Type;

constexpr std::string_view npyMagic = "\x93NUMPY";
constexpr bool isBigEndianMachine = std::endian::native == std::endian::big;

/// Calls `use` with a value of the C++ type of the array's numbers.
template <class Use>
auto withNumberType(const Array& array, Use use) {
    const bool isSigned = array.type == Type::Signed;
    const bool isReal = array.type == Type::Real;
    switch (array.itemBytes) {
    case 1:
        return isSigned ? use(qint8{}) : use(quint8{});
    case 2:
        return isReal ? use(qfloat16{}) : isSigned ? use(qint16{}) : use(quint16{});
    case 4:
        return isReal ? use(float{}) : isSigned ? use(qint32{}) : use(quint32{});
    default:
        return isReal ? use(double{}) : isSigned ? use(qint64{}) : use(quint64{});
    }
}

std::string readExactly(ByteSource& source, std::size_t size, const QString& path) {
    std::string bytes;
    if (!source.appendTo(bytes, size))
        throw cutOff(path);
    return bytes;
}

std::size_t byteCount(const Array& array, const QString& path) {
    if (array.shape.empty() || std::ranges::count(array.shape, 0) > 0)
        throw badInput(phrase("%1 holds an empty array.", path),
                       phrase("Save it again, with one record in each row."));
    std::size_t size = array.itemBytes;
    for (const std::size_t length : array.shape) {
        // Saturates just above the limit, so that no product overflows.
        size = length > limits::fileBytes / size ? limits::fileBytes + 1 : size * length;
    }
    checkExpansion(path, size, size);
    return size;
}

void readItems(Array& array, bool isBigEndian, ByteSource& source, const QString& path,
               const Progress& progress) {
    const std::size_t size = byteCount(array, path);
    // Memory is touched as data arrives, so a false size in a short file costs little.
    array.bytes.reserve(std::min(size, limits::gigabyte));
    while (array.bytes.size() < size) {
        const std::size_t done = array.bytes.size();
        const std::size_t piece = std::min(size - done, 4 * limits::megabyte);
        progress.report(phrase("Reading"), static_cast<double>(done) / size);
        array.bytes.resize(done + piece);
        if (source.read(reinterpret_cast<char*>(array.bytes.data() + done), piece) != piece)
            throw cutOff(path);
    }
    if (char beyond = 0; source.read(&beyond, 1) != 0)
        throw badInput(phrase("%1 holds more data than its header states.", path),
                       phrase("Save it again, as a single array."));
    const std::size_t unit = array.type == Type::Unicode ? 4 : array.itemBytes;
    if (isBigEndian != isBigEndianMachine && unit > 1 && array.type != Type::Bytes) {
        for (std::size_t at = 0; at < size; at += unit)
            std::reverse(array.bytes.data() + at, array.bytes.data() + at + unit);
    }
}

void toRowMajor(Array& array) {
    std::vector<std::uint8_t> ordered(array.bytes.size());
    std::vector<std::size_t> strides(array.shape.size(), array.itemBytes);
    for (std::size_t axis = strides.size() - 1; axis > 0; --axis)
        strides[axis - 1] = strides[axis] * array.shape[axis];
    std::vector<std::size_t> position(strides.size());
    std::size_t target = 0;
    for (std::size_t at = 0; at < ordered.size(); at += array.itemBytes) {
        std::memcpy(ordered.data() + target, array.bytes.data() + at, array.itemBytes);
        for (std::size_t axis = 0; axis < strides.size(); ++axis) {
            target += strides[axis];
            if (++position[axis] < array.shape[axis])
                break;
            target -= strides[axis] * std::exchange(position[axis], 0);
        }
    }
    array.bytes = std::move(ordered);
}

QString readNpyDescription(ByteSource& source, const QString& path) {
    std::string start;
    source.appendTo(start, npyMagic.size());
    if (start != npyMagic)
        throw badInput(phrase("%1 is not a numpy file.", path),
                       phrase("Write it with numpy.save or numpy.savez."));
    const bool isFirstVersion = readExactly(source, 2, path)[0] == 1;
    std::string length = readExactly(source, isFirstVersion ? 2 : 4, path);
    length.resize(4);
    const auto size = qFromLittleEndian<quint32>(length.data());
    if (size > limits::megabyte)
        throw cutOff(path);
    return QString::fromStdString(readExactly(source, size, path));
}

bool isSupported(const Array& array) {
    if (array.isText())
        return array.itemBytes > 0;
    return std::has_single_bit(array.itemBytes) && array.itemBytes <= 8 &&
           (array.type != Type::Real || array.itemBytes > 1);
}

} // namespace

void Array::numbers(std::size_t first, std::span<float> out) const {
    expect(!isText() && first + out.size() <= items(), "numbers within the array");
    withNumberType(*this, [&]<class Number>(Number) {
        const std::uint8_t* from = bytes.data() + first * sizeof(Number);
        for (std::size_t index = 0; index < out.size(); ++index)
            out[index] = static_cast<float>(qFromUnaligned<Number>(from + index * sizeof(Number)));
    });
}

QString Array::text(std::size_t index) const {
    const auto* item = reinterpret_cast<const char*>(bytes.data() + index * itemBytes);
    if (type == Type::Bytes)
        return QString::fromStdString(asUtf8({item, qstrnlen(item, itemBytes)}));
    if (type == Type::Unicode) {
        std::u32string points(itemBytes / 4, 0);
        std::memcpy(points.data(), item, itemBytes);
        std::ranges::replace_if(
            points, [](char32_t point) { return point > QChar::LastValidCodePoint; }, U'\ufffd');
        return QString::fromUcs4(points.c_str());
    }
    return withNumberType(*this, [&]<class Number>(Number) {
        const auto value = qFromUnaligned<Number>(item);
        if constexpr (std::is_integral_v<Number>)
            return QString::number(value);
        else if (const double real = value; std::abs(real) < 1e15 && real == std::floor(real))
            return QString::number(static_cast<qint64>(real));
        else
            return std::isnan(real) ? QString() : QString::number(real, 'g', 7);
    });
}

Array readNpy(ByteSource& source, const QString& path, const Progress& progress) {
    static const QRegularExpression typeField(R"('descr':\s*'([<>|=])([biufSU])(\d{1,6})')");
    static const QRegularExpression shapeField(R"('shape':\s*\(([\d\sL,]{0,200})\))");
    static const QRegularExpression columnMajor(R"('fortran_order':\s*True)");
    const QString description = readNpyDescription(source, path);
    const QRegularExpressionMatch type = typeField.match(description);
    const QRegularExpressionMatch shape = shapeField.match(description);
    if (!shape.hasMatch())
        throw cutOff(path);
    Array array;
    if (type.hasMatch()) {
        array.type = static_cast<Type>(type.captured(2).at(0).toLatin1());
        array.itemBytes = type.captured(3).toULongLong() * (array.type == Type::Unicode ? 4 : 1);
    }
    if (!type.hasMatch() || !isSupported(array))
        throw badInput(
            phrase("%1 holds Python objects, or other items than numbers and strings.", path),
            phrase("Convert the array with astype(\"float32\") or astype(str)."));
    for (const QString& length :
         shape.captured(1).remove('L').remove(' ').split(',', Qt::SkipEmptyParts))
        array.shape.push_back(length.toULongLong());
    readItems(array, type.captured(1) == ">", source, path, progress);
    if (description.contains(columnMajor))
        toRowMajor(array);
    return array;
}

Array readIdx(ByteSource& source, const QString& path, const Progress& progress) {
    // IDX numbers its types from 8, and leaves 10 out.
    constexpr std::string_view types = "ui iiff";
    constexpr std::string_view sizes = "11 2448";
    const std::string start = readExactly(source, 4, path);
    const std::size_t code = static_cast<unsigned char>(start[2]) - std::size_t{8};
    if (start[0] != 0 || start[1] != 0 || code >= types.size() || types[code] == ' ')
        throw badInput(phrase("%1 is not an IDX file.", path), phrase("Check the name."));
    Array array{static_cast<Type>(types[code]), static_cast<std::size_t>(sizes[code] - '0')};
    for (int axis = 0; axis < static_cast<unsigned char>(start[3]); ++axis)
        array.shape.push_back(qFromBigEndian<quint32>(readExactly(source, 4, path).data()));
    readItems(array, true, source, path, progress);
    return array;
}

std::string npyHeader(const std::string& type, const std::vector<std::size_t>& shape) {
    const char* order = type == "u1" ? "|" : isBigEndianMachine ? ">" : "<";
    std::string text = "{'descr': '" + (order + type) + "', 'fortran_order': False, 'shape': (";
    for (const std::size_t length : shape)
        text += std::to_string(length) + ", ";
    text += "), }";
    constexpr std::size_t alignment = 64;
    const std::size_t unpadded = npyMagic.size() + 4 + text.size() + 1;
    text.append((alignment - unpadded % alignment) % alignment, ' ');
    text += '\n';
    const std::string versionAndLength{1, 0, static_cast<char>(text.size() & 0xff),
                                       static_cast<char>(text.size() >> 8)};
    return std::string(npyMagic) + versionAndLength + text;
}

} // namespace understudy
