#include "core/io/json_file.h"

#include "core/base/error.h"
#include "core/io/files.h"
#include "core/io/text.h"

#include <QJsonDocument>
#include <QStringDecoder>

namespace understudy {

QByteArray readJsonText(const QString& path, const QString& what) {
    QByteArray content = readFile(path, what);
    if (const auto encoding = QStringConverter::encodingForData(content, u'{'))
        content = QString(QStringDecoder(*encoding)(content)).toUtf8();
    else
        content = QByteArray::fromStdString(asUtf8(content.toStdString()));
    return content;
}

QJsonObject readJsonFile(const QString& path, const QString& what, const QString& remedy) {
    return parseJson(readJsonText(path, what), path, what, remedy);
}

QJsonObject parseJson(const QByteArray& content, const QString& path, const QString& what,
                      const QString& remedy) {
    QJsonParseError problem{};
    const QJsonDocument document = QJsonDocument::fromJson(content, &problem);
    if (problem.error != QJsonParseError::NoError)
        throw badInput(phrase("The %1 \"%2\" is not valid JSON: %3 on line %4.", what, path,
                              problem.errorString(), content.left(problem.offset).count('\n') + 1),
                       remedy);
    return document.object();
}

} // namespace understudy
