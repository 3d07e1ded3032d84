#include "core/base/resources.h"

#include <QCoreApplication>
#include <QDir>
#include <QLocale>
#include <QTranslator>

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

} // namespace

QString sharedFolder() {
    return QDir::cleanPath(QCoreApplication::applicationDirPath() + "/../share/understudy");
}

void installTranslation(const QString& folder) {
    auto* catalogue = new Catalogue(QCoreApplication::instance());
    if (catalogue->load(QLocale(), "understudy", "_", folder))
        QCoreApplication::installTranslator(catalogue);
}

} // namespace understudy
