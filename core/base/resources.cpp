#include "core/base/resources.h"

#include <QCoreApplication>
#include <QDir>
#include <QLocale>
#include <QTranslator>

#include <dlfcn.h>

namespace understudy {
namespace {

/// One catalogue without contexts serves both tr() and phrase().
class Catalogue : public QTranslator {
public:
    using QTranslator::QTranslator;

    QString translate(const char* /*context*/, const char* text, const char* /*disambiguation*/,
                      int count) const override {
        return QTranslator::translate("", text, nullptr, count);
    }
};

/// That of this library, since the program may be another's, such as Python.
QDir libraryFolder() {
    static const QDir folder = [] {
        Dl_info library{};
        dladdr(reinterpret_cast<void*>(&libraryFolder), &library);
        return QFileInfo(QFile::decodeName(library.dli_fname)).absoluteDir();
    }();
    return folder;
}

} // namespace

QString pluginFolder() {
    return QDir::cleanPath(libraryFolder().filePath("understudy"));
}

QString sharedFolder() {
    return QDir::cleanPath(libraryFolder().filePath("../share/understudy"));
}

void installTranslation(const QString& folder) {
    auto* catalogue = new Catalogue(QCoreApplication::instance());
    if (catalogue->load(QLocale(), "understudy", "_", folder))
        QCoreApplication::installTranslator(catalogue);
}

} // namespace understudy
