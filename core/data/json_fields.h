#pragma once

#include "core/base/error.h"

#include <QJsonArray>
#include <QJsonObject>
#include <QLocale>

namespace understudy {

/// The shortest spelling without an exponent that reads back as `value`.
inline QString plainNumber(double value) {
    return QString::number(value, 'f', QLocale::FloatingPointShortest);
}

/// The fields of one JSON object in a file that users write. `where` names it in errors.
class FieldReader {
public:
    FieldReader(const QJsonValue& value, QString where, const QStringList& known)
        : m_object(value.toObject()), m_where(std::move(where)) {
        if (!value.isObject())
            throw badInput(phrase("%1 is not a JSON object.", m_where),
                           phrase("Write it in braces, with the fields %1.", known.join(", ")));
        for (const QString& key : m_object.keys()) {
            if (!known.contains(key) && key != "description")
                throw badInput(phrase("%1 has the unknown field \"%2\".", m_where, key),
                               phrase("Its fields are: %1.", known.join(", ")));
        }
    }

    bool has(const char* key) const { return m_object.contains(key) && !m_object[key].isNull(); }
    QJsonValue operator[](const char* key) const { return m_object[key]; }

    [[noreturn]] void refuse(const char* key, const QString& wanted) const {
        throw badInput(phrase("%1 has no valid \"%2\".", m_where, key), phrase("Give %1.", wanted));
    }
    QString text(const char* key) const {
        if (!m_object[key].isString())
            refuse(key, phrase("a text in quotes"));
        return m_object[key].toString();
    }
    bool flag(const char* key) const {
        if (!m_object[key].isBool())
            refuse(key, phrase("true or false"));
        return m_object[key].toBool();
    }
    QJsonArray list(const char* key) const {
        if (!m_object[key].isArray())
            refuse(key, phrase("a list in square brackets"));
        return m_object[key].toArray();
    }
    qsizetype choice(const char* key, const QStringList& names) const {
        const qsizetype index = names.indexOf(m_object[key].toString());
        if (index < 0)
            refuse(key, phrase("one of %1", names.join(", ")));
        return index;
    }
    /// Numbers stand for their digits, and null for the empty text.
    QStringList texts(const char* key, const QJsonValue& value) const {
        QStringList result;
        for (const QJsonValue item : value.isArray() ? value.toArray() : QJsonArray{value}) {
            if (item.isArray() || item.isObject() || item.isBool())
                refuse(key, phrase("a list of texts in quotes"));
            result << (item.isDouble() ? plainNumber(item.toDouble()) : item.toString());
        }
        return result;
    }

private:
    QJsonObject m_object;
    QString m_where;
};

} // namespace understudy
