#pragma once

#include "core/learn/lesson.h"

namespace understudy {

/// A page for the teacher: each lesson's question, where its sliders start, and its answer.
QString answerKeyHtml(const std::vector<Lesson>& lessons);

} // namespace understudy
