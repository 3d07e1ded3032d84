#include "core/learn/lesson.h"

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/drawing.h"
#include "app/cli/shared_flags.h"
#include "core/io/files.h"
#include "widgets/lesson_view.h"
#include "widgets/plot_view.h"

#include <QFileInfo>
#include <QJsonArray>

namespace understudy::cli {
namespace {

QJsonObject settingsJson(const Lesson& lesson) {
    QJsonObject json;
    for (const auto& [name, value] : lesson.settings)
        json[name] = value.toDouble();
    return json;
}

Output listLessons(const Arguments& /*arguments*/) {
    const Syllabus syllabus = loadSyllabus();
    warn(syllabus.problems);
    QJsonArray lessons;
    std::vector<QStringList> rows;
    for (const Lesson& lesson : syllabus.lessons) {
        QStringList settings;
        for (const auto& [name, value] : lesson.settings)
            settings << name + '=' + value;
        rows.push_back({lesson.name, lesson.title, settings.join(' ')});
        lessons << QJsonObject{{"name", lesson.name},
                               {"title", lesson.title},
                               {"experiment", lesson.experiment},
                               {"settings", settingsJson(lesson)}};
    }
    return {{{"lessons", lessons}}, aligned(rows)};
}

Lesson findLesson(const QString& name) {
    if (QFileInfo(name).isFile())
        return loadLesson(name);
    for (const Lesson& lesson : loadSyllabus().lessons) {
        if (lesson.name == name)
            return lesson;
    }
    throw badInput(phrase("There is no lesson or file \"%1\".", name),
                   phrase("See: understudy-cli lessons"));
}

Output learn(const Arguments& arguments) {
    Lesson lesson = findLesson(arguments.operand(0));
    for (const auto& [name, value] : optionsOf(arguments))
        lesson.settings[name] = value;
    lesson.seed = arguments.whole("seed", 0, 1'000'000'000'000'000).value_or(lesson.seed);
    const QStringList plots = arguments.texts("plot");
    for (const QString& file : plots + arguments.texts("save"))
        checkWritable(file, {arguments.operand(0)});

    const Observation observation = runLesson(lesson, consoleProgress());
    if (plots.size() > std::ssize(observation.charts))
        throw badInput(phrase("This lesson has %1 plots.", observation.charts.size()),
                       phrase("Give --plot no more often than that."));
    for (qsizetype index = 0; index < plots.size(); ++index) {
        prepareToDraw();
        PlotView view;
        plotObservation(view, observation, index);
        view.save(plots[index]);
    }
    if (arguments.has("save"))
        saveLesson(lesson, arguments.text("save"));
    QJsonObject figures;
    for (const auto& [name, value] : observation.figures)
        figures[name] = value;
    QStringList text = QStringList{lesson.title} + lesson.paragraphs;
    text << observation.finding << lesson.question;
    const QString answer = (lesson.answer + ' ' + observation.answer).trimmed();
    if (arguments.has("answer"))
        text << answer;
    return {{{"title", lesson.title},
             {"settings", settingsJson(lesson)},
             {"seed", static_cast<qint64>(lesson.seed)},
             {"finding", observation.finding},
             {"answer", answer},
             {"figures", figures}},
            text.join("\n\n").trimmed()};
}

} // namespace

Command lessonsCommand() {
    return {"lessons", phrase("List the lessons and their settings."), {}, {}, listLessons};
}

Command learnCommand() {
    return {"learn",
            phrase("Run a lesson, by its name or from a file."),
            {"LESSON"},
            {{"set", "NAME=VALUE", phrase("Move a slider."), Flag::Use::Repeatable},
             {"seed", "N", phrase("Draw other noise.")},
             {"answer", {}, phrase("Also print the answer to its question.")},
             {"plot", "FILE", phrase("Save the next plot as .png, .pdf or .csv."),
              Flag::Use::Repeatable},
             {"save", "FILE", phrase("Save the lesson with these settings, for a class to open.")}},
            learn};
}

} // namespace understudy::cli
