#pragma once

#include "core/learn/experiment.h"

namespace understudy {

inline constexpr const char* lessonExtension = "uslesson";

/// Words around an experiment, with the settings to start from.
struct Lesson {
    QString name; ///< Its file's name without the extension, which orders the list.
    QString title;
    QStringList paragraphs; ///< Plain text.
    QString question;
    QString experiment;
    OptionValues settings;
    QStringList sliders; ///< The parameters that the learner may move.
    std::uint64_t seed = 1;
    QString answer; ///< To the question. It is hidden until the learner asks.

    bool operator==(const Lesson&) const = default;
};

/// Throws BadInput, naming the file and the field, unless the lesson can be run.
Lesson loadLesson(const QString& path);
/// One without an answer is written in the first format, which earlier releases read.
void saveLesson(const Lesson& lesson, const QString& path);

/// Where the user's own lessons lie. One that is named like a built-in lesson takes its place.
QString lessonFolder();
QString ownLessonFile(const QString& name);

struct Syllabus {
    std::vector<Lesson> lessons;
    QStringList problems; ///< A message for each of the user's files that could not be read.
};

/// The built-in lessons and the user's own, by name.
Syllabus loadSyllabus();

Observation runLesson(const Lesson& lesson, const Progress& progress = {});

} // namespace understudy
