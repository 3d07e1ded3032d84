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

/// Empty when the request declares nothing.
QString saveDeclarations(const Request& request) {
    QString file;
    if (!request.links.empty()) {
        file = fileForContent(QJsonDocument(linksToJson(request.links)).toJson());
        saveLinks(request.links, file);
    } else if (request.schema != Schema()) {
        file = fileForContent(schemaText(request.schema));
        saveSchema(request.schema, file);
    }
    return file;
}

} // namespace

QString copyCommand(const Source& source, const Request& request, Language language) {
    const QString file = saveDeclarations(request);
    const QString text = language == Language::Python ? synthPython(source, request, file)
                                                      : synthCommand(source, request, {}, file);
    QGuiApplication::clipboard()->setText(text);
    return language == Language::Python
               ? QGuiApplication::translate("understudy",
                                            "Copied a Python program that repeats this run.")
               : QGuiApplication::translate("understudy", "Copied: %1").arg(text);
}

} // namespace understudy
