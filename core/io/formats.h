#pragma once

#include "core/base/error.h"
#include "core/data/picture.h"
#include "core/io/write.h"

#include <QtPlugin>

#include <memory>

namespace understudy {

/// An open file of one or more tables.
class Workbook {
public:
    struct Sheet {
        QString name;
        bool hidden = false;
    };
    /// Gets a row's number, from 1, and its cells in UTF-8. It returns false to stop the reading.
    using RowSink = std::function<bool(std::size_t line, std::vector<std::string>& cells)>;

    virtual ~Workbook() = default;

    virtual std::vector<Sheet> sheets() const = 0;
    /// Hands over the rows of a sheet from the top, with a decimal point in numbers and dates in
    /// ISO 8601. Empty rows and trailing empty cells may be left out. Returns notes for the holder.
    virtual QStringList read(std::size_t sheet, const RowSink& sink, const Progress& progress) = 0;
};

/// A plugin that reads and writes tables. Its metadata has a "name", and lists "extensions" in
/// lower case without the dot. It fails by throwing Error.
class TableFormat {
public:
    static constexpr const char* id = "org.understudy.TableFormat/1";

    virtual ~TableFormat() = default;

    virtual std::unique_ptr<Workbook> open(const QString& path) const = 0;
    /// Writes to `path`, a temporary file that the caller renames or removes. Returns warnings.
    virtual QStringList write(const QString& path, const SyntheticStream& stream,
                              const Progress& progress) const = 0;
};

/// What a TableFormat also is if one of its files can hold several tables.
class WorkbookWriter {
public:
    virtual ~WorkbookWriter() = default;

    /// As TableFormat::write().
    virtual QStringList writeAll(const QString& path, const std::vector<NamedStream>& tables,
                                 const Progress& progress) const = 0;
};

/// A plugin that decodes images, with metadata as for TableFormat. Several threads call it at once.
class PictureFormat {
public:
    static constexpr const char* id = "org.understudy.PictureFormat/1";

    virtual ~PictureFormat() = default;

    /// The upright image in a file's bytes, with 8-bit grey or RGB pixels. Throws BadInput, whose
    /// cause speaks of the file as "It", when it is damaged or fails checkPictureSize().
    virtual Picture decode(const QByteArray& content) const = 0;
    /// The id of the person whom an image that decode() took is of; empty if the file gives none.
    virtual QString personOf(const QByteArray& /*content*/) const { return {}; }
    /// The bytes of a file with this extension. Empty when the plugin cannot write one.
    virtual QByteArray encode(const Picture& picture, const QString& extension) const = 0;
};

/// What a PictureFormat also is if one of its files can hold several images of one person.
class FrameReader {
public:
    virtual ~FrameReader() = default;

    /// As PictureFormat::decode(), which gives the first of them.
    virtual std::vector<Picture> decodeFrames(const QByteArray& content) const = 0;
};

/// The extensions that usable plugins of this interface list. It loads no code.
QStringList pluginExtensions(const char* interfaceId);

/// Whether a plugin of this interface handles the extension, or one of Understudy's own would.
bool isTableExtension(const QString& extension);
bool isPictureExtension(const QString& extension);

/// Loads the plugin of this interface for the extension. Throws BadInput when there is none, and
/// names `ownPlugin` as the one that is missing.
void* loadFormatPlugin(const char* interfaceId, const QString& extension, const QString& ownPlugin);
template <class Format>
const Format& loadFormat(const QString& extension, const QString& ownPlugin) {
    return *static_cast<Format*>(loadFormatPlugin(Format::id, extension, ownPlugin));
}

/// Each loads the plugin for the extension. Throws BadInput, naming the plugin, when there is none.
const TableFormat& tableFormat(const QString& extension);
const PictureFormat& pictureFormat(const QString& extension);

/// For decoders, before they allocate. Throws BadInput for no pixels, or more than the limit.
void checkPictureSize(std::uint64_t height, std::uint64_t width);
Error damagedPicture();

} // namespace understudy

Q_DECLARE_INTERFACE(understudy::TableFormat, "org.understudy.TableFormat/1")
Q_DECLARE_INTERFACE(understudy::PictureFormat, "org.understudy.PictureFormat/1")
