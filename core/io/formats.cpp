#include "core/io/formats.h"

#include "core/base/plugins.h"
#include "core/io/limits.h"

namespace understudy {
namespace {

/// Known without its metadata, so that a missing plugin is named and its files are not skipped.
QString ownPicturePlugin(const QString& extension) {
    static const QStringList pictures{"png", "jpg", "jpeg", "bmp", "tif", "tiff", "webp"};
    if (extension == "dcm" || extension == "dicom")
        return "dicom";
    return pictures.contains(extension) ? "pictures" : "";
}

} // namespace

void* loadFormatPlugin(const char* interfaceId, const QString& extension,
                       const QString& ownPlugin) {
    const std::vector<void*> formats = loadPluginInterfaces(interfaceId, extension);
    if (!formats.empty())
        return formats.front();
    for (const PluginInfo& plugin : knownPlugins()) {
        if (plugin.extensions.contains(extension))
            throw badInput(phrase("The plugin \"%1\" for .%2 files cannot be loaded: %3",
                                  plugin.name, extension, plugin.problem),
                           phrase("Install Understudy again, or use another format."));
    }
    throw badInput(phrase("Files ending in .%1 need the plugin \"%2\", which is not installed.",
                          extension, ownPlugin),
                   phrase("Install Understudy with its plugins, or use another format."));
}

QStringList pluginExtensions(const char* interfaceId) {
    QStringList extensions;
    for (const PluginInfo& plugin : knownPlugins()) {
        if (plugin.interfaceId == interfaceId && plugin.problem.isEmpty())
            extensions << plugin.extensions;
    }
    return extensions;
}

bool isTableExtension(const QString& extension) {
    return extension == "xlsx" || pluginExtensions(TableFormat::id).contains(extension);
}

bool isPictureExtension(const QString& extension) {
    return !ownPicturePlugin(extension).isEmpty() ||
           pluginExtensions(PictureFormat::id).contains(extension);
}

const TableFormat& tableFormat(const QString& extension) {
    return loadFormat<TableFormat>(extension, "excel");
}

const PictureFormat& pictureFormat(const QString& extension) {
    return loadFormat<PictureFormat>(extension, ownPicturePlugin(extension));
}

void checkPictureSize(std::uint64_t height, std::uint64_t width) {
    if (height == 0 || width == 0)
        throw damagedPicture();
    if (height > limits::picturePixels / width)
        throw badInput(
            phrase("It has more than %1 million pixels.", limits::picturePixels / 1'000'000),
            phrase("Scale it down."));
}

Error damagedPicture() {
    return badInput(phrase("It is cut off or damaged."), phrase("Copy it again."));
}

} // namespace understudy
