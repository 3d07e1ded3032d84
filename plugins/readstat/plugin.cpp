#include "plugins/readstat/packages.h"

#include <QObject>

namespace understudy {

class ReadStatPlugin : public QObject, public TypedFormat {
    Q_OBJECT
    Q_PLUGIN_METADATA(IID "org.understudy.TypedFormat/1" FILE "readstat.json")
    Q_INTERFACES(understudy::TypedFormat)

public:
    void read(const QString& path, const ReadOptions& options, TypedTableBuilder& table,
              const Progress& progress) const override {
        readPackageFile(path, options, table, progress);
    }

    QStringList write(const QString& path, const SyntheticStream& stream,
                      const Progress& progress) const override {
        return writePackageFile(path, stream, progress);
    }
};

} // namespace understudy

#include "plugin.moc"
