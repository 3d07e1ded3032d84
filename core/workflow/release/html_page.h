#pragma once

#include <QStringList>

#include <vector>

namespace understudy {

/// Builds one self-contained page from plain texts, each of which it escapes. It uses only what
/// QTextDocument understands too, so that a PDF or a preview looks like the page.
class HtmlPage {
public:
    enum class Tone { Calm, Alarm };

    /// `subtitle` is joined by dots, without its empty parts.
    HtmlPage(const QString& title, QStringList subtitle);

    void heading(const QString& text);
    void subheading(const QString& text);
    /// These three add nothing for an empty argument.
    void paragraph(const QString& text);
    void aside(const QString& text);
    void list(const QStringList& items);
    /// A paragraph that stands out.
    void banner(const QString& text, Tone tone);
    /// The first row holds the headings. It adds nothing if that is the only one.
    void table(const std::vector<QStringList>& rows);
    /// Names with their values. An empty value becomes a line to write on.
    void fields(const std::vector<std::pair<QString, QString>>& pairs);

    QString html() const;

private:
    QString m_title;
    QString m_body;
};

} // namespace understudy
