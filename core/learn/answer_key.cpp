#include "core/learn/answer_key.h"

#include "core/base/phrase.h"

namespace understudy {
namespace {

QString keyParagraph(const QString& lead, const QString& text) {
    return QStringLiteral("<p><b>%1</b> %2</p>\n")
        .arg(lead.toHtmlEscaped(), text.toHtmlEscaped().replace('\n', "<br>"));
}

QString startOf(const Lesson& lesson) {
    QStringList settings;
    for (const OptionSpec& parameter : findExperiment(lesson.experiment).parameters) {
        const auto given = lesson.settings.find(parameter.name);
        const QString value =
            given == lesson.settings.end() ? parameter.defaultValue : given->second;
        settings << parameter.title + ": " + stopText(parameter, value.toDouble());
    }
    return settings.join("; ");
}

} // namespace

QString answerKeyHtml(const std::vector<Lesson>& lessons) {
    QString html = QStringLiteral("<!DOCTYPE html>\n<html><head><meta charset=\"utf-8\">"
                                  "<title>%1</title></head>\n<body style=\"font-family: "
                                  "sans-serif; max-width: 46em\">\n<h1>%1</h1>\n")
                       .arg(phrase("Answer key").toHtmlEscaped());
    int number = 0;
    for (const Lesson& lesson : lessons) {
        html += QStringLiteral("<h2>%1. %2</h2>\n")
                    .arg(QString::number(++number), lesson.title.toHtmlEscaped());
        html += keyParagraph(phrase("It starts at"), startOf(lesson));
        if (!lesson.question.isEmpty())
            html += keyParagraph(phrase("Question"), lesson.question);
        if (!lesson.answer.isEmpty())
            html += keyParagraph(phrase("Answer"), lesson.answer);
    }
    return html + "</body></html>\n";
}

} // namespace understudy
