#include "widgets/image_zoom.h"

#include "widgets/parts.h"

#include <QAbstractItemView>
#include <QHBoxLayout>
#include <QKeyEvent>
#include <QLabel>
#include <QPainter>
#include <QPushButton>

namespace understudy {

void ImageZoom::offerIn(QAbstractItemView* view) {
    view->setAccessibleDescription(tr("Double-click an image, or press Enter, to enlarge it."));
    connect(view, &QAbstractItemView::activated, view, [view](const QModelIndex& index) {
        if (index.data(ImageRole).isValid())
            (new ImageZoom(view, index))->open();
    });
}

ImageZoom::ImageZoom(QAbstractItemView* view, const QModelIndex& index)
    : QDialog(view), m_caption(plainLabel()) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(tr("Enlarged image"));
    auto* row = new QHBoxLayout;
    row->addWidget(m_caption, 1);
    for (const int by : {-1, 1}) {
        QPushButton* button = namedButton(by < 0 ? tr("&Previous") : tr("&Next"),
                                          by < 0 ? "previousImage" : "nextImage");
        // The dialog itself takes the arrow keys.
        button->setFocusPolicy(Qt::NoFocus);
        connect(button, &QPushButton::clicked, this, [this, by] { step(by); });
        row->addWidget(button);
    }
    auto* layout = new QVBoxLayout(this);
    layout->addStretch();
    layout->addLayout(row);
    connect(view->model(), &QAbstractItemModel::modelAboutToBeReset, this, &QDialog::reject);
    resize(540, 590);
    showImage(index);
}

void ImageZoom::showImage(const QModelIndex& index) {
    if (!index.data(ImageRole).isValid())
        return;
    m_index = index;
    m_image = index.data(ImageRole).value<QImage>();
    const QString size = tr("%1 × %2 pixels").arg(m_image.width()).arg(m_image.height());
    const QString words = index.data(CaptionRole).toString();
    m_caption->setText(words.isEmpty() ? size : words + QStringLiteral("  ·  ") + size);
    update();
}

void ImageZoom::step(int by) {
    const bool isList = !m_index.sibling(m_index.row(), 1).isValid();
    showImage(
        m_index.sibling(m_index.row() + (isList ? by : 0), m_index.column() + (isList ? 0 : by)));
}

void ImageZoom::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    if (key == Qt::Key_Left || key == Qt::Key_Right)
        step(key == Qt::Key_Left ? -1 : 1);
    else if (key == Qt::Key_Up || key == Qt::Key_Down)
        showImage(m_index.sibling(m_index.row() + (key == Qt::Key_Up ? -1 : 1), m_index.column()));
    else
        QDialog::keyPressEvent(event);
}

void ImageZoom::paintEvent(QPaintEvent*) {
    const QRect room(QPoint(10, 10), QPoint(width() - 10, m_caption->y() - 10));
    QRect target({}, m_image.size().scaled(room.size(), Qt::KeepAspectRatio));
    target.moveCenter(room.center());
    QPainter painter(this);
    // Enlarged pixels stay square, so that nothing shows which is not in the image.
    painter.setRenderHint(QPainter::SmoothPixmapTransform, target.width() < m_image.width());
    painter.drawImage(target, m_image);
}

} // namespace understudy
