#pragma once

#include "core/base/progress.h"
#include "core/io/streams.h"

#include <cstdint>
#include <span>
#include <vector>

namespace understudy {

/// The content of an .npy or IDX file, in row-major order and this machine's byte order.
struct Array {
    /// The values are numpy's letters.
    enum class Type : char {
        Bool = 'b',
        Signed = 'i',
        Unsigned = 'u',
        Real = 'f',
        Bytes = 'S',
        Unicode = 'U'
    };

    Type type = Type::Unsigned;
    std::size_t itemBytes = 1;
    std::vector<std::size_t> shape; ///< At least one dimension, and none of them 0.
    std::vector<std::uint8_t> bytes;

    bool isText() const { return type == Type::Bytes || type == Type::Unicode; }
    std::size_t items() const { return bytes.size() / itemBytes; }
    std::size_t rows() const { return shape[0]; }
    std::size_t rowItems() const { return items() / rows(); }

    /// Fills `out` with the numbers from index `first` on.
    void numbers(std::size_t first, std::span<float> out) const;
    /// An item of any type as text. Whole numbers keep every digit and have no decimals.
    QString text(std::size_t index) const;
};

/// Each throws BadInput, naming `path`, for data that is cut off, too large or of another format.
Array readNpy(ByteSource& source, const QString& path, const Progress& progress = {});
Array readIdx(ByteSource& source, const QString& path, const Progress& progress = {});

/// The start of an .npy file whose items follow in row-major order. `type` is as in "u1" or "f4".
std::string npyHeader(const std::string& type, const std::vector<std::size_t>& shape);

} // namespace understudy
