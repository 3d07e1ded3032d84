#include "core/io/streams.h"
#include "plugins/arrow/arrow_files.h"

#include <QObject>

namespace understudy {

class ArrowPlugin : public QObject, public TypedFormat, public ArrowStreamReader {
    Q_OBJECT
    Q_PLUGIN_METADATA(IID "org.understudy.TypedFormat/1" FILE "arrow.json")
    Q_INTERFACES(understudy::TypedFormat)

public:
    void read(const QString& path, const ReadOptions& /*options*/, TypedTableBuilder& table,
              const Progress& progress) const override {
        if (formatExtension(path) == "parquet")
            readParquet(path, table, progress);
        else
            readArrowFile(path, table, progress);
    }

    void readStream(ArrowArrayStream* stream, TypedTableBuilder& table,
                    const Progress& progress) const override {
        readArrowBatches(stream, table, progress);
    }

    QStringList write(const QString& path, const SyntheticStream& stream,
                      const Progress& progress) const override {
        return writeArrowOrParquet(path, stream, progress);
    }
};

} // namespace understudy

#include "arrow.moc"
