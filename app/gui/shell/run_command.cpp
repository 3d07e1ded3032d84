#include "app/gui/shell/run_command.h"

#include "core/io/files.h"
#include "core/io/schema_file.h"
#include "core/io/write.h"
#include "core/workflow/run/command_line.h"

#include <QClipboard>
#include <QCryptographicHash>
#include <QDir>
#include <QGuiApplication>

namespace understudy {
namespace {

/// Named after its content, so that an earlier command keeps its schema.
QString keepSchema(const Schema& schema) {
    const QDir folder(homeFolder() + "/schemas");
    folder.mkpath(".");
    const QByteArray hash =
        QCryptographicHash::hash(schemaText(schema), QCryptographicHash::Sha256);
    const QString file = folder.filePath(hash.toHex().left(12) + ".json");
    saveSchema(schema, file);
    return file;
}

} // namespace

QString copyCommand(const Source& source, const Request& request) {
    const QString schemaFile = request.schema == Schema() ? QString() : keepSchema(request.schema);
    const ExportRequest output{.dataFile =
                                   "synthetic." + writableExtensions(source.data->kind).value(0)};
    const QString command = synthCommand(source, request, output, schemaFile);
    QGuiApplication::clipboard()->setText(command);
    return QGuiApplication::translate("understudy", "Copied: %1").arg(command);
}

} // namespace understudy
