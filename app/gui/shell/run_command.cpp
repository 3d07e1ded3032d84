#include "app/gui/shell/run_command.h"

#include "core/io/files.h"
#include "core/io/schema_file.h"
#include "core/io/write.h"
#include "core/workflow/run/command_line.h"

#include <QClipboard>
#include <QCryptographicHash>
#include <QDir>
#include <QGuiApplication>
#include <QJsonDocument>
#include <QJsonObject>

namespace understudy {
namespace {

/// Named after its content, so that an earlier command keeps its schema or its links.
QString fileForContent(const QByteArray& content) {
    const QDir folder(homeFolder() + "/schemas");
    folder.mkpath(".");
    const QByteArray hash = QCryptographicHash::hash(content, QCryptographicHash::Sha256);
    return folder.filePath(hash.toHex().left(12) + ".json");
}

QString commandForTable(const Source& source, const Request& request) {
    QString file;
    if (request.schema != Schema()) {
        file = fileForContent(schemaText(request.schema));
        saveSchema(request.schema, file);
    }
    const ExportRequest output{.dataFile =
                                   "synthetic." + writableExtensions(source.data->kind).value(0)};
    return synthCommand(source, request, output, file);
}

QString commandForLinks(const Source& source, Request request) {
    const Links links = std::exchange(request.links, {});
    const QString file = fileForContent(QJsonDocument(linksToJson(links)).toJson());
    saveLinks(links, file);
    // A finished run's request has the unit that its links state.
    request.unit = {};
    return synthCommand(source, request, {.dataFile = "synthetic"}, {}) + " --links " +
           shellQuoted(file);
}

} // namespace

QString copyCommand(const Source& source, const Request& request) {
    const QString command =
        request.links.empty() ? commandForTable(source, request) : commandForLinks(source, request);
    QGuiApplication::clipboard()->setText(command);
    return QGuiApplication::translate("understudy", "Copied: %1").arg(command);
}

} // namespace understudy
