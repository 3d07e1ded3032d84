#pragma once

#include "core/base/error.h"

#include <memory>
#include <string>
#include <string_view>

namespace understudy {

/// Bytes that are read once, from first to last.
class ByteSource {
public:
    virtual ~ByteSource() = default;

    /// Fills `out`, and returns less than `size` only at the end. Throws BadInput for damage.
    virtual std::size_t read(char* out, std::size_t size) = 0;
    /// How much has been read, from 0 to 1.
    virtual double fraction() const = 0;

    /// Appends up to `size` bytes to `text`. False when the end came first.
    bool appendTo(std::string& text, std::size_t size);
};

/// Opens a file, and decompresses it if its content is gzip. Throws BadInput when it is missing,
/// empty or too large.
std::unique_ptr<ByteSource> openBytes(const QString& path);

/// A file that appears whole, on commit(), or not at all. A name ending in .gz is compressed.
class OutputFile {
public:
    explicit OutputFile(const QString& path);
    ~OutputFile();

    void write(std::string_view bytes);
    void commit();

private:
    struct State;
    std::unique_ptr<State> m_state;
};

/// The extension in lower case, without the dot and without a final ".gz".
QString formatExtension(const QString& path);
bool hasGzipName(const QString& path);

/// Throws BadInput when `packed` bytes that grow to `unpacked` are beyond the limits.
void checkExpansion(const QString& path, std::size_t packed, std::size_t unpacked);

Error cutOff(const QString& path);
Error cannotWrite(const QString& path, const QString& reason);

} // namespace understudy
