#include "widgets/pdf.h"

#include <QBuffer>
#include <QPdfWriter>
#include <QTextDocument>

namespace understudy {

QByteArray htmlToPdf(const QString& html) {
    QTextDocument document;
    QFont font = document.defaultFont();
    font.setPointSize(9);
    document.setDefaultFont(font);
    document.setHtml(html);

    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    QPdfWriter writer(&buffer);
    writer.setPageSize(QPageSize(QPageSize::A4));
    writer.setTitle(document.metaInformation(QTextDocument::DocumentTitle));
    writer.setCreator("Understudy");
    document.print(&writer);
    return buffer.data();
}

} // namespace understudy
