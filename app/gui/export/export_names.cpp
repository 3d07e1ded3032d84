#include "app/gui/export/export_names.h"

#include "app/gui/export/export_page.h"
#include "core/workflow/release/release_folder.h"
#include "core/workflow/sources/side_inputs.h"

#include <QComboBox>
#include <QDir>
#include <QRegularExpression>
#include <QStandardPaths>

namespace understudy {

QString formatName(const QString& extension, DataKind kind, bool isLinked) {
    if (extension.isEmpty())
        return kind == DataKind::Table ? ExportPage::tr("A folder of files like the real ones")
                                       : ExportPage::tr("A folder of PNG images");
    const QHash<QString, QString> names{{"xlsx", ExportPage::tr("Excel workbook")},
                                        {"sqlite", ExportPage::tr("SQLite database")},
                                        {"npz", ExportPage::tr("NumPy arrays")},
                                        {"dta", "Stata"},
                                        {"sav", "SPSS"},
                                        {"zsav", ExportPage::tr("SPSS, compressed")},
                                        {"xpt", ExportPage::tr("SAS transport")},
                                        {"parquet", "Parquet"},
                                        {"arrow", "Arrow"},
                                        {"feather", "Feather"}};
    const QString name =
        names.value(extension, extension.endsWith(".gz") ? ExportPage::tr("Compressed text")
                                                         : extension.toUpper());
    return (isFolderOfTables(extension, isLinked) ? ExportPage::tr("A folder: %1 (.%2)")
                                                  : "%1 (.%2)")
        .arg(name, extension);
}

QString withExtension(const QString& stem, const QString& extension) {
    return extension.isEmpty() ? stem : stem + '.' + extension;
}

QString extensionIn(const QString& path, const QComboBox* formats) {
    QString longest;
    for (int index = 0; index < formats->count(); ++index) {
        const QString extension = formats->itemData(index).toString();
        if (path.endsWith('.' + extension, Qt::CaseInsensitive) &&
            extension.size() > longest.size())
            longest = extension;
    }
    return longest;
}

QString stemOf(const QString& path, const QComboBox* formats) {
    const QString extension = extensionIn(path, formats);
    return extension.isEmpty() ? path : path.chopped(extension.size() + 1);
}

QString documentsFolder() {
    const QString folder = QStandardPaths::writableLocation(QStandardPaths::DocumentsLocation);
    return QFileInfo(folder).isDir() ? folder : QDir::homePath();
}

QString freshStem(const QDir& folder, const Statement& statement) {
    static const QRegularExpression odd(R"([^\w-]+)",
                                        QRegularExpression::UseUnicodePropertiesOption);
    const QString dataName =
        shareable(statement).dataName.section('.', 0, 0).left(60).toLower().replace(odd, "-");
    const QString base = dataName.isEmpty() ? "synthetic" : dataName + "-synthetic";
    QString name = base;
    for (int number = 2; !folder.entryList({name, name + ".*"}).isEmpty(); ++number)
        name = base + '-' + QString::number(number);
    return folder.filePath(name);
}

} // namespace understudy
