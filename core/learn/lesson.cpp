#include "core/learn/lesson.h"

#include "core/base/error.h"
#include "core/data/json_fields.h"
#include "core/io/files.h"
#include "core/io/json_file.h"

#include <QDir>
#include <QJsonDocument>

#include <cmath>

namespace understudy {
namespace {

constexpr auto firstLessonFormat = "understudy-lesson/1";
/// It adds the answer.
constexpr auto lessonFormat = "understudy-lesson/2";

Lesson lessonFromJson(const QJsonObject& json) {
    const QString format = json["format"].toString();
    if (format != lessonFormat && format != firstLessonFormat)
        throw format.startsWith("understudy-lesson/")
            ? badInput(phrase("It has the format %1, which this version does not know.", format),
                       phrase("Install a newer version of Understudy."))
            : badInput(phrase("It is not a lesson."),
                       phrase("A lesson has \"format\": \"%1\".", lessonFormat));
    const FieldReader fields(json, phrase("The lesson"),
                             {"format", "title", "text", "question", "answer", "experiment",
                              "settings", "sliders", "seed"});
    Lesson lesson{.title = fields.text("title"),
                  .paragraphs = fields.texts("text", fields["text"]),
                  .question = fields.has("question") ? fields.text("question") : QString(),
                  .experiment = fields.text("experiment"),
                  .answer = fields.has("answer") ? fields.text("answer") : QString()};
    if (fields.has("seed")) {
        const double seed = fields["seed"].toDouble(-1);
        if (seed < 0 || seed > 1e15 || seed != std::floor(seed))
            fields.refuse("seed", phrase("a whole number from 0 to 10¹⁵"));
        lesson.seed = static_cast<std::uint64_t>(seed);
    }
    if (fields.has("settings") && !fields["settings"].isObject())
        fields.refuse("settings", phrase("names and numbers in braces"));
    const QJsonObject settings = fields["settings"].toObject();
    for (const QString& name : settings.keys())
        lesson.settings[name] = fields.texts("settings", settings[name]).join(',');

    const Experiment experiment = findExperiment(lesson.experiment);
    lesson.settings = Options(experiment.parameters, lesson.settings).values();
    QStringList names;
    for (const OptionSpec& parameter : experiment.parameters)
        names << parameter.name;
    lesson.sliders = fields.has("sliders") ? fields.texts("sliders", fields["sliders"]) : names;
    lesson.sliders.removeDuplicates();
    for (const QString& slider : lesson.sliders) {
        if (!names.contains(slider))
            fields.refuse("sliders", phrase("names from: %1", names.join(", ")));
    }
    return lesson;
}

} // namespace

Lesson loadLesson(const QString& path) {
    const QJsonObject json = readJsonFile(
        path, phrase("lesson"), phrase("Correct it, or start from a lesson saved in the window."));
    try {
        Lesson lesson = lessonFromJson(json);
        lesson.name = QFileInfo(path).completeBaseName();
        return lesson;
    } catch (const Error& error) {
        throw badInput(phrase("%1: %2", path, error.cause()), error.remedy());
    }
}

void saveLesson(const Lesson& lesson, const QString& path) {
    QJsonObject settings;
    for (const auto& [name, value] : lesson.settings)
        settings[name] = value.toDouble();
    QJsonObject json{{"format", lesson.answer.isEmpty() ? firstLessonFormat : lessonFormat},
                     {"title", lesson.title},
                     {"text", QJsonArray::fromStringList(lesson.paragraphs)},
                     {"question", lesson.question},
                     {"experiment", lesson.experiment},
                     {"settings", settings},
                     {"sliders", QJsonArray::fromStringList(lesson.sliders)},
                     {"seed", static_cast<qint64>(lesson.seed)}};
    if (!lesson.answer.isEmpty())
        json["answer"] = lesson.answer;
    writeFile(path, QJsonDocument(json).toJson());
}

QString lessonFolder() {
    QString folder = homeFolder() + "/lessons";
    QDir().mkpath(folder);
    return folder;
}

QString ownLessonFile(const QString& name) {
    return lessonFolder() + '/' + name + '.' + lessonExtension;
}

Syllabus loadSyllabus() {
    Syllabus syllabus;
    std::map<QString, Lesson> byName;
    const auto orNote = [&](const std::function<void()>& read) {
        try {
            read();
        } catch (const Error& error) {
            syllabus.problems << error.message();
        }
    };
    const auto readAll = [&](const QString& folder) {
        for (const QFileInfo& file : QDir(folder).entryInfoList({QString("*.") + lessonExtension}))
            orNote([&] { byName[file.completeBaseName()] = loadLesson(file.filePath()); });
    };
    readAll(":/lessons");
    orNote([&] { readAll(lessonFolder()); });
    for (auto& [name, lesson] : byName)
        syllabus.lessons.push_back(std::move(lesson));
    return syllabus;
}

Observation runLesson(const Lesson& lesson, const Progress& progress) {
    const Experiment experiment = findExperiment(lesson.experiment);
    return experiment.run(Options(experiment.parameters, lesson.settings), lesson.seed, progress);
}

} // namespace understudy
