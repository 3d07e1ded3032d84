#include "app/gui/shell/help.h"

#include "core/base/resources.h"

#include <QDir>
#include <QHBoxLayout>
#include <QImage>
#include <QLineEdit>
#include <QPushButton>
#include <QRegularExpression>
#include <QScrollBar>
#include <QShortcut>
#include <QTextBlock>
#include <QTextBrowser>
#include <QTextTable>

namespace understudy {
namespace {

/// As Markdown renderers make it: "Trade-off curves" has "trade-off-curves".
QString anchorOf(const QString& heading) {
    static const QRegularExpression dropped(R"([^\w\- ])",
                                            QRegularExpression::UseUnicodePropertiesOption);
    return heading.toLower().remove(dropped).replace(' ', '-');
}

/// Qt's Markdown reader gives headings no anchors, and neither pictures nor tables a fitting size.
class ManualBrowser : public QTextBrowser {
public:
    QVariant loadResource(int type, const QUrl& name) override {
        QVariant resource = QTextBrowser::loadResource(type, name);
        if (type != QTextDocument::ImageResource)
            return resource;
        QImage image = QImage::fromData(resource.toByteArray());
        const int room = qRound((viewport()->width() - 60) * devicePixelRatio());
        image = image.scaledToWidth(std::min(room, qRound(image.width() * devicePixelRatio())),
                                    Qt::SmoothTransformation);
        image.setDevicePixelRatio(devicePixelRatio());
        return image;
    }

protected:
    void doSetSource(const QUrl& url, QTextDocument::ResourceType type) override {
        QTextBrowser::doSetSource(url, type);
        for (QTextFrame* frame : document()->rootFrame()->childFrames()) {
            if (auto* table = qobject_cast<QTextTable*>(frame)) {
                QTextTableFormat format = table->format();
                format.setCellPadding(5);
                format.setCellSpacing(0);
                format.setBorderCollapse(true);
                format.setBorderBrush(palette().mid());
                format.setBottomMargin(10);
                table->setFormat(format);
            }
        }
        for (QTextBlock block = document()->begin(); block.isValid(); block = block.next()) {
            QTextBlockFormat format = block.blockFormat();
            if (format.headingLevel() == 0)
                continue;
            format.setTopMargin(16);
            format.setBottomMargin(6);
            QTextCursor cursor(block);
            cursor.setBlockFormat(format);
            QTextCharFormat anchor;
            anchor.setAnchor(true);
            anchor.setAnchorNames({anchorOf(block.text())});
            cursor.movePosition(QTextCursor::NextCharacter, QTextCursor::KeepAnchor);
            cursor.mergeCharFormat(anchor);
        }
        if (url.hasFragment())
            scrollToAnchor(url.fragment());
    }
};

} // namespace

ManualDialog::ManualDialog(QWidget* parent) : QDialog(parent), m_text(new ManualBrowser) {
    setWindowTitle(tr("Understudy manual"));
    m_text->setAccessibleName(tr("Manual"));
    m_text->setOpenExternalLinks(true);
    m_text->document()->setDocumentMargin(18);
    auto* back = new QPushButton(tr("&Back"));
    auto* contents = new QPushButton(tr("&Contents"));
    auto* search = new QLineEdit;
    search->setPlaceholderText(tr("Find on this page"));
    search->setAccessibleName(search->placeholderText());
    back->setEnabled(false);
    auto* bar = new QHBoxLayout;
    for (QPushButton* button : {back, contents}) {
        button->setAutoDefault(false);
        bar->addWidget(button);
    }
    bar->addStretch();
    bar->addWidget(search);
    auto* layout = new QVBoxLayout(this);
    layout->addLayout(bar);
    layout->addWidget(m_text);

    connect(back, &QPushButton::clicked, m_text, &QTextBrowser::backward);
    connect(m_text, &QTextBrowser::backwardAvailable, back, &QWidget::setEnabled);
    connect(contents, &QPushButton::clicked, this, [this] { showPage("README.md"); });
    connect(search, &QLineEdit::returnPressed, this, [this, search] {
        if (m_text->find(search->text()))
            return;
        m_text->moveCursor(QTextCursor::Start);
        m_text->find(search->text());
    });
    new QShortcut(QKeySequence::Find, this, search, qOverload<>(&QWidget::setFocus));
    resize(900, 660);
    m_text->setFocus();
}

void ManualDialog::showPage(const QString& page, const QString& anchor) {
    show();
    raise();
    const QString path = QDir::cleanPath(sharedFolder() + "/manual/" + page);
    if (!QFileInfo::exists(path))
        return m_text->setPlainText(
            tr("The manual is not at %1. Install Understudy again to get it back.").arg(path));
    QUrl url = QUrl::fromLocalFile(path);
    if (!anchor.isEmpty())
        url.setFragment(anchor);
    m_text->setSource(url);
}

} // namespace understudy
