#include "plugins/excel/xlsx.h"

#include <QObject>

namespace understudy {

class ExcelPlugin : public QObject, public TableFormat, public WorkbookWriter {
    Q_OBJECT
    Q_PLUGIN_METADATA(IID "org.understudy.TableFormat/1" FILE "excel.json")
    Q_INTERFACES(understudy::TableFormat)

public:
    std::unique_ptr<Workbook> open(const QString& path) const override { return openXlsx(path); }

    QStringList write(const QString& path, const SyntheticStream& stream,
                      const Progress& progress) const override {
        return writeXlsx(path, {{"Synthetic", stream}}, progress);
    }
    QStringList writeAll(const QString& path, const std::vector<NamedStream>& tables,
                         const Progress& progress) const override {
        return writeXlsx(path, tables, progress);
    }
};

} // namespace understudy

#include "excel.moc"
