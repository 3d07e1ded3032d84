#include "plugins/excel/xlsx.h"

#include <QObject>

namespace understudy {

class ExcelPlugin : public QObject, public TableFormat {
    Q_OBJECT
    Q_PLUGIN_METADATA(IID "org.understudy.TableFormat/1" FILE "excel.json")
    Q_INTERFACES(understudy::TableFormat)

public:
    std::unique_ptr<Workbook> open(const QString& path) const override { return openXlsx(path); }

    QStringList write(const QString& path, const SyntheticStream& stream,
                      const Progress& progress) const override {
        return writeXlsx(path, stream, progress);
    }
};

} // namespace understudy

#include "excel.moc"
