#include "core/workflow/release/html_page.h"

#include <algorithm>

namespace understudy {
namespace {

// QTextDocument passes over the body's logical margins, which would push its tables too far.
const char* const pageStyle = R"(
body { font-family: sans-serif; color: #1c2430; background: #ffffff; max-width: 52em; margin-block: 2em; margin-inline: auto; padding-inline: 1em; overflow-wrap: break-word; }
h1 { font-size: x-large; margin-bottom: 2px; }
h2 { font-size: large; color: #0b5c94; margin-top: 18px; margin-bottom: 4px; }
h3 { font-size: medium; margin-top: 12px; margin-bottom: 2px; }
p { margin-top: 6px; margin-bottom: 6px; }
table { border-collapse: collapse; margin-top: 6px; }
th, td { padding: 4px 8px; border-bottom: 1px solid #d3d9e0; vertical-align: top; }
.long { overflow-wrap: anywhere; }
.calm { background-color: #e8f1f8; padding: 12px; }
.alarm { background-color: #fde7d9; padding: 12px; }
.blank { padding-top: 18px; }
.quiet { color: #56616e; }
)";

QString element(const QString& tag, const QString& text, const QString& attributes = {}) {
    return '<' + (tag + ' ' + attributes).trimmed() + '>' +
           text.toHtmlEscaped().replace('\n', "<br>") + "</" + tag + ">\n";
}

/// A cell with a long word may break anywhere, so that it cannot push its table off the page.
QString cellOf(const QString& text) {
    constexpr qsizetype longestWord = 30;
    const QStringList words = text.split(' ');
    const bool isLong =
        std::ranges::any_of(words, [](const QString& word) { return word.size() > longestWord; });
    return element("td", text, isLong ? "class=\"long\"" : "");
}

QString tableAround(const QString& rows) {
    return "<table width=\"100%\" cellspacing=\"0\">\n" + rows + "</table>\n";
}

} // namespace

HtmlPage::HtmlPage(const QString& title, QStringList subtitle)
    : m_title(title), m_body(element("h1", title)) {
    subtitle.removeAll(QString());
    aside(subtitle.join(" · "));
}

void HtmlPage::heading(const QString& text) {
    m_body += element("h2", text);
}

void HtmlPage::subheading(const QString& text) {
    m_body += element("h3", text);
}

void HtmlPage::paragraph(const QString& text) {
    if (!text.isEmpty())
        m_body += element("p", text);
}

void HtmlPage::aside(const QString& text) {
    if (!text.isEmpty())
        m_body += element("p", text, "class=\"quiet\"");
}

void HtmlPage::list(const QStringList& items) {
    if (items.isEmpty())
        return;
    m_body += "<ul>\n";
    for (const QString& item : items)
        m_body += element("li", item);
    m_body += "</ul>\n";
}

void HtmlPage::banner(const QString& text, Tone tone) {
    m_body += tableAround(
        "<tr>" + element("td", text, tone == Tone::Calm ? "class=\"calm\"" : "class=\"alarm\"") +
        "</tr>\n");
}

void HtmlPage::table(const std::vector<QStringList>& rows) {
    if (rows.size() < 2)
        return;
    QString html;
    for (const QStringList& row : rows) {
        html += "<tr>";
        for (const QString& text : row)
            html += &row == rows.data() ? element("th", text, "align=\"left\"") : cellOf(text);
        html += "</tr>\n";
    }
    m_body += tableAround(html);
}

void HtmlPage::fields(const std::vector<std::pair<QString, QString>>& pairs) {
    QString html;
    for (const auto& [name, value] : pairs) {
        const QString blank = value.isEmpty() ? " class=\"blank\"" : "";
        html += "<tr>" + element("th", name, "align=\"left\" width=\"26%\"" + blank) +
                cellOf(value) + "</tr>\n";
    }
    m_body += tableAround(html);
}

QString HtmlPage::html() const {
    return "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
           "<meta http-equiv=\"Content-Security-Policy\" "
           "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n" +
           element("title", m_title) + "<style>" + pageStyle + "</style></head><body>\n" + m_body +
           "</body></html>\n";
}

} // namespace understudy
