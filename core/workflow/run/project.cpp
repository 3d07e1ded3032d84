#include "core/workflow/run/project.h"

#include "core/base/error.h"
#include "core/io/envelope.h"
#include "core/io/files.h"
#include "core/io/places.h"
#include "core/workflow/run/model_file.h"
#include "core/workflow/run/run_json.h"

#include <QCborArray>
#include <QCborMap>
#include <QDir>
#include <QSettings>

namespace understudy {
namespace {

constexpr Envelope projectEnvelope{"understudy-project", 1};

QJsonObject readOptionsToJson(const ReadOptions& options) {
    QJsonObject json{
        {"encoding", options.encoding}, {"sheet", options.sheet}, {"labels", options.labelsFile}};
    if (!options.query.isEmpty())
        json["query"] = options.query;
    if (options.hasPublicLabels)
        json["public_labels"] = true;
    if (options.separator)
        json["separator"] = QString(QChar(*options.separator));
    if (options.decimalMark)
        json["decimal_mark"] = QString(QChar(*options.decimalMark));
    if (options.headerLine)
        json["header_line"] = *options.headerLine;
    if (options.imageShape)
        json["image_size"] = options.imageShape->toText();
    return json;
}

ReadOptions readOptionsFromJson(const QJsonObject& json) {
    const auto character = [&](const char* field) {
        const QString text = json[field].toString();
        return text.isEmpty() ? std::nullopt : std::optional(text[0].toLatin1());
    };
    return {.separator = character("separator"),
            .decimalMark = character("decimal_mark"),
            .encoding = json["encoding"].toString(),
            .headerLine = json.contains("header_line") ? std::optional(json["header_line"].toInt())
                                                       : std::nullopt,
            .sheet = json["sheet"].toString(),
            .labelsFile = json["labels"].toString(),
            .imageShape = ImageShape::fromText(json["image_size"].toString()),
            .query = json["query"].toString(),
            .hasPublicLabels = json["public_labels"].toBool()};
}

bool isLost(const QString& location) {
    return QDir::isAbsolutePath(location) && !QFileInfo::exists(location);
}

/// Where a file is now, given the folder that the project was saved in and the one that it is in.
QString foundAgain(const QString& location, const QDir& before, const QDir& now) {
    if (!isLost(location))
        return location;
    for (const QString& guess :
         {before.relativeFilePath(location), QFileInfo(location).fileName()}) {
        if (now.exists(guess))
            return QDir::cleanPath(now.absoluteFilePath(guess));
    }
    return location;
}

Project projectFrom(const QCborMap& content, const QDir& folder) {
    const auto field = [&](const QString& name) { return content.value(name); };
    Project project{field("location").toString(),
                    readOptionsFromJson(field("read").toMap().toJsonObject()),
                    requestFromJson(field("request").toMap().toJsonObject())};
    for (const QCborValue run : field("runs").toArray())
        project.runs.push_back({runFromBytes(run["model"].toByteArray()),
                                run["location"].toString(), run["note"].toString(), true});
    for (RunEntry& entry : project.runs) {
        if (QString& name = entry.run.statement.dataName; name.isEmpty())
            name = QFileInfo(entry.location).fileName();
    }
    project.currentRun = static_cast<int>(
        std::clamp<qint64>(field("current").toInteger(-1), -1, std::ssize(project.runs) - 1));
    const QCborValue parties = field("parties");
    project.parties = {parties["holder"].toString(), parties["holder_type"].toString(),
                       parties["recipient"].toString(), parties["use"].toString()};
    const QDir before(field("folder").toString());
    project.readOptions.labelsFile = foundAgain(project.readOptions.labelsFile, before, folder);
    relocate(project, foundAgain(project.location, before, folder));
    return project;
}

QSettings recentList() {
    return {homeFolder() + "/recent.ini", QSettings::IniFormat};
}

} // namespace

void saveProject(const Project& project, const QString& path) {
    QStringList inputs{project.location, project.readOptions.labelsFile};
    inputs.removeIf([](const QString& input) { return input.isEmpty() || !isFileLocation(input); });
    checkWritable(path, inputs);
    QCborArray runs;
    for (const RunEntry& entry : project.runs)
        runs << QCborMap{
            {"model", runToBytes(entry.run)}, {"location", entry.location}, {"note", entry.note}};
    const QCborMap parties{{"holder", project.parties.holder},
                           {"holder_type", project.parties.holderType},
                           {"recipient", project.parties.recipient},
                           {"use", project.parties.use}};
    writeFile(path, projectEnvelope.seal(
                        {{"folder", QFileInfo(path).absolutePath()},
                         {"location", project.location},
                         {"read", QCborMap::fromJsonObject(readOptionsToJson(project.readOptions))},
                         {"request", QCborMap::fromJsonObject(requestToJson(project.request))},
                         {"runs", runs},
                         {"parties", parties},
                         {"current", project.currentRun}}));
}

Project loadProject(const QString& path) {
    const QByteArray bytes = readFile(path, phrase("project"));
    try {
        return projectFrom(projectEnvelope.open(bytes), QFileInfo(path).absoluteDir());
    } catch (const Error& error) {
        throw badInput(phrase("Cannot open the project %1. %2", path, error.cause()),
                       error.remedy());
    }
}

bool hasLostData(const Project& project) {
    return isLost(project.location);
}

QStringList likelyLocations(const Project& project, const Ledger& ledger) {
    QStringList paths = ledger.otherPaths(project.location);
    paths.removeIf(isLost);
    return paths;
}

void relocate(Project& project, const QString& location) {
    for (RunEntry& entry : project.runs) {
        if (!entry.location.isEmpty() && entry.location == project.location)
            entry.location = location;
    }
    if (location != project.location)
        project.movedFrom = std::exchange(project.location, location);
}

QStringList recentProjects() {
    QStringList paths = recentList().value("projects").toStringList();
    paths.removeIf(isLost);
    return paths;
}

void noteRecentProject(const QString& path) {
    constexpr qsizetype most = 8;
    QStringList paths = QStringList(QFileInfo(path).absoluteFilePath()) + recentProjects();
    paths.removeDuplicates();
    recentList().setValue("projects", paths.mid(0, most));
}

} // namespace understudy
