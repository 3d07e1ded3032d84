#include "core/base/plugins.h"

#include "core/base/phrase.h"
#include "core/base/resources.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonObject>
#include <QPluginLoader>

#include <mutex>
#include <optional>

namespace understudy {
namespace {

/// The interface versions that this build speaks. A released one is never removed.
QStringList supportedInterfaces() {
    return {"org.understudy.Method/1",      "org.understudy.Encoder/1",
            "org.understudy.TableFormat/1", "org.understudy.PictureFormat/1",
            "org.understudy.Generator/1",   "org.understudy.ModelHost/1",
            "org.understudy.TypedFormat/1"};
}

PluginInfo describe(const QFileInfo& file, bool thirdParty) {
    const QPluginLoader loader(file.absoluteFilePath());
    const QJsonObject metadata = loader.metaData();
    const QJsonObject own = metadata["MetaData"].toObject();
    PluginInfo info{.path = file.absoluteFilePath(),
                    .name = own["name"].toString(file.baseName()),
                    .interfaceId = metadata["IID"].toString(),
                    .thirdParty = thirdParty};
    for (const QJsonValue extension : own["extensions"].toArray())
        info.extensions << extension.toString().toLower();
    info.writes = own["writes"].toVariant().toStringList();
    if (metadata.isEmpty())
        info.problem = loader.errorString();
    else if (!supportedInterfaces().contains(info.interfaceId))
        info.problem = phrase("It needs the interface %1, which this version of Understudy lacks.",
                              info.interfaceId);
    return info;
}

std::vector<PluginInfo> scan() {
    std::vector<PluginInfo> found;
    const auto search = [&](const QString& folder, bool thirdParty) {
        for (const QFileInfo& file : QDir(folder).entryInfoList(QDir::Files, QDir::Name)) {
            if (QLibrary::isLibrary(file.fileName()))
                found.push_back(describe(file, thirdParty));
        }
    };
    search(pluginFolder(), false);
    const QString extra = qEnvironmentVariable("UNDERSTUDY_PLUGIN_PATH");
    for (const QString& folder : extra.split(QDir::listSeparator(), Qt::SkipEmptyParts))
        search(folder, true);
    return found;
}

struct PluginIndex {
    std::mutex mutex;
    std::optional<std::vector<PluginInfo>> found;

    std::vector<PluginInfo>& plugins() {
        if (!found)
            found = scan();
        return *found;
    }
};

PluginIndex& catalogue() {
    static PluginIndex instance;
    return instance;
}

} // namespace

std::vector<PluginInfo> knownPlugins() {
    const std::scoped_lock lock(catalogue().mutex);
    return catalogue().plugins();
}

QStringList pluginProblems() {
    QStringList problems;
    for (const PluginInfo& plugin : knownPlugins()) {
        if (!plugin.problem.isEmpty())
            problems << phrase("The plugin %1 was not loaded. %2", plugin.path, plugin.problem);
    }
    return problems;
}

void rescanPlugins() {
    const std::scoped_lock lock(catalogue().mutex);
    catalogue().found.reset();
}

std::vector<void*> loadPluginInterfaces(const char* interfaceId, const QString& extension) {
    const std::scoped_lock lock(catalogue().mutex);
    std::vector<void*> result;
    for (PluginInfo& plugin : catalogue().plugins()) {
        if (plugin.interfaceId != interfaceId || !plugin.problem.isEmpty() ||
            (!extension.isEmpty() && !plugin.extensions.contains(extension.toLower())))
            continue;
        QPluginLoader loader(plugin.path);
        QObject* object = loader.instance();
        if (object == nullptr) {
            plugin.problem = loader.errorString();
        } else if (void* typed = object->qt_metacast(interfaceId)) {
            plugin.loaded = true;
            result.push_back(typed);
        } else {
            plugin.problem = phrase("It does not implement %1.", plugin.interfaceId);
        }
    }
    return result;
}

} // namespace understudy
