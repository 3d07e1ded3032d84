#pragma once

#include "core/io/read.h"
#include "core/io/typed/typed_stream.h"

#include <QtPlugin>

struct ArrowArrayStream;

namespace understudy {

/// A plugin for files whose columns have types. Its metadata has a "name", the "extensions" that it
/// reads, and those that it also "writes". It fails by throwing Error.
class TypedFormat {
public:
    static constexpr const char* id = "org.understudy.TypedFormat/1";

    virtual ~TypedFormat() = default;

    /// Declares the file's columns to `table`, and adds all their cells.
    virtual void read(const QString& path, const ReadOptions& options, TypedTableBuilder& table,
                      const Progress& progress) const = 0;

    /// Writes to `path`, a temporary file that the caller renames or removes, through a
    /// TypedStream. Returns warnings.
    virtual QStringList write(const QString& path, const SyntheticStream& stream,
                              const Progress& progress) const = 0;
};

/// What a TypedFormat also is if it takes Arrow's C stream interface, which it then releases.
class ArrowStreamReader {
public:
    virtual ~ArrowStreamReader() = default;

    virtual void readStream(ArrowArrayStream* stream, TypedTableBuilder& table,
                            const Progress& progress) const = 0;
};

} // namespace understudy

Q_DECLARE_INTERFACE(understudy::TypedFormat, "org.understudy.TypedFormat/1")
