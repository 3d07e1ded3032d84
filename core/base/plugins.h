#pragma once

#include <QStringList>

#include <vector>

namespace understudy {

/// A plugin file, as its metadata describes it. Its code is loaded only on first use, so that a
/// heavy dependency costs nothing until it is needed.
struct PluginInfo {
    QString path;
    QString name;
    QString interfaceId;     ///< Such as "org.understudy.Method/1".
    QStringList extensions;  ///< The file extensions it handles, in lower case without the dot.
    bool thirdParty = false; ///< Found on UNDERSTUDY_PLUGIN_PATH and not beside the program.
    bool loaded = false;
    QString problem;    ///< Why it cannot be used, if it cannot.
    QStringList writes; ///< Those of its extensions that a TypedFormat can also write.
};

/// Every plugin file beside the program and on UNDERSTUDY_PLUGIN_PATH. Thread-safe.
std::vector<PluginInfo> knownPlugins();

/// One sentence for each plugin that is known to be unusable.
QStringList pluginProblems();

/// Forgets what was found, so that the next call searches again. Loaded code stays loaded.
void rescanPlugins();

/// The untyped form of loadPlugins().
std::vector<void*> loadPluginInterfaces(const char* interfaceId, const QString& extension);

/// Loads the plugins that implement `Interface`, which names itself in `Interface::id`; given an
/// extension, only those that list it. One that fails to load is skipped and gets a `problem`.
template <class Interface>
std::vector<Interface*> loadPlugins(const QString& extension = {}) {
    std::vector<Interface*> result;
    for (void* plugin : loadPluginInterfaces(Interface::id, extension))
        result.push_back(static_cast<Interface*>(plugin));
    return result;
}

} // namespace understudy
