#include "core/io/places.h"

#include "core/base/error.h"

#include <QFileInfo>
#include <QRegularExpression>
#include <QUrl>

#include <mutex>

namespace understudy {
namespace {

struct OpenPlaces {
    std::mutex mutex;
    std::map<QString, MemoryPlace::Tables> tables;
    std::size_t made = 0;
};

OpenPlaces& openPlaces() {
    static OpenPlaces places;
    return places;
}

MemoryPlace::Tables tablesInMemory(const QString& location) {
    const std::scoped_lock lock(openPlaces().mutex);
    const auto found = openPlaces().tables.find(location);
    if (found == openPlaces().tables.end())
        throw badInput(phrase("%1 does not exist.", location), phrase("Check its name."));
    return found->second;
}

} // namespace

bool isServerLocation(const QString& location) {
    return location.startsWith("postgresql://") || location.startsWith("postgres://") ||
           location.startsWith("odbc:");
}

bool isMemoryLocation(const QString& location) {
    return location.startsWith("memory:");
}

bool isFileLocation(const QString& location) {
    return !isServerLocation(location) && !isMemoryLocation(location);
}

void refusePassword(const QString& location) {
    static const QRegularExpression password(
        R"(\b[a-z][\w+]*://[^:/]*:.*@|(://|\bodbc:).*(pwd|password|passwd|secret|token)\s*=)"
        R"(|(^|[\s;])(pwd|password)\s*=)",
        QRegularExpression::CaseInsensitiveOption | QRegularExpression::DotMatchesEverythingOption);
    if (location.contains(password))
        throw badInput(phrase("The database's address holds a password, which other users of this "
                              "computer could see, and which projects would keep."),
                       phrase("Leave it out. Put it in UNDERSTUDY_DB_PASSWORD or in ~/.pgpass, or "
                              "type it when the window asks."));
}

QString settledLocation(const QString& location) {
    return isFileLocation(location) ? QFileInfo(location).absoluteFilePath() : location;
}

QString nameOfLocation(const QString& location) {
    if (isMemoryLocation(location))
        return phrase("the data in memory");
    if (location.startsWith("odbc:"))
        return location.mid(5).section(';', 0, 0).section('=', -1);
    if (isServerLocation(location))
        return QUrl(location).fileName().isEmpty() ? "PostgreSQL" : QUrl(location).fileName();
    const QFileInfo file(location);
    return (file.isDir() ? QFileInfo(file.canonicalFilePath()) : file).fileName();
}

MemoryPlace::MemoryPlace(Tables tables) {
    const std::scoped_lock lock(openPlaces().mutex);
    m_location = "memory:" + QString::number(++openPlaces().made);
    openPlaces().tables[m_location] = std::move(tables);
}

MemoryPlace::~MemoryPlace() {
    const std::scoped_lock lock(openPlaces().mutex);
    openPlaces().tables.erase(m_location);
}

QStringList MemoryPlace::namesAt(const QString& location) {
    QStringList names;
    for (const auto& [name, table] : tablesInMemory(location))
        names << name;
    names.removeAll(QString());
    return names;
}

std::shared_ptr<const Dataset> MemoryPlace::tableAt(const QString& location, const QString& name) {
    for (const auto& [own, table] : tablesInMemory(location)) {
        if (own == name)
            return table;
    }
    const QString names = namesAt(location).join(", ");
    if (name.isEmpty())
        throw badInput(phrase("The data has several tables: %1.", names),
                       phrase("Give --links, which says how they are linked."));
    throw badInput(phrase("The data has no table \"%1\".", name),
                   names.isEmpty() ? phrase("Give all the linked tables, by their names.")
                                   : phrase("Its tables are: %1.", names));
}

} // namespace understudy
