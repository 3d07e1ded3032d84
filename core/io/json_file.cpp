#include "core/io/json_file.h"

#include "core/base/error.h"
#include "core/io/files.h"
#include "core/io/text.h"

#include <QJsonDocument>
#include <QStringDecoder>

namespace understudy {

QJsonObject readJsonFile(const QString& path, const QString& what, const QString& remedy) {
    QByteArray content = readFile(path, what);
    if (const auto encoding = QStringConverter::encodingForData(content, u'{'))
        content = QString(QStringDecoder(*encoding)(content)).toUtf8();
    else
        content = QByteArray::fromStdString(asUtf8(content.toStdString()));
    QJsonParseError problem{};
    const QJsonDocument document = QJsonDocument::fromJson(content, &problem);
    if (problem.error != QJsonParseError::NoError)
        throw badInput(phrase("The %1 \"%2\" is not valid JSON: %3 on line %4.", what, path,
                              problem.errorString(), content.left(problem.offset).count('\n') + 1),
                       remedy);
    return document.object();
}

} // namespace understudy
