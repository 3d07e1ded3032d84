#include "widgets/gallery.h"

#include "widgets/image_zoom.h"
#include "widgets/parts.h"

#include <QPainter>
#include <QStyledItemDelegate>

namespace understudy {
namespace {

constexpr int gap = 3;

class TileDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QSize sizeHint(const QStyleOptionViewItem&, const QModelIndex&) const override {
        return static_cast<QListView*>(parent())->gridSize();
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        const bool selected = option.state.testFlag(QStyle::State_Selected);
        const auto image = index.data(Qt::DecorationRole).value<QImage>();
        const QRect tile(option.rect.topLeft() + QPoint(gap, gap), option.decorationSize);
        QRect target({}, image.size().scaled(tile.size(), Qt::KeepAspectRatio));
        target.moveCenter(tile.center());
        painter->save();
        if (selected)
            painter->fillRect(option.rect, option.palette.highlight());
        painter->setRenderHint(QPainter::SmoothPixmapTransform);
        painter->drawImage(target, image);
        painter->setPen(
            option.palette.color(selected ? QPalette::HighlightedText : QPalette::PlaceholderText));
        painter->drawText(
            option.rect.adjusted(0, tile.height() + gap, 0, 0), Qt::AlignCenter,
            option.fontMetrics.elidedText(index.data().toString(), Qt::ElideRight, tile.width()));
        painter->restore();
    }
};

} // namespace

QImage toImage(std::span<const std::uint8_t> pixels, ImageShape shape) {
    if (pixels.size() < shape.values())
        return {};
    return QImage(pixels.data(), shape.width, shape.height, shape.width * shape.channels,
                  shape.channels == 3 ? QImage::Format_RGB888 : QImage::Format_Grayscale8)
        .copy();
}

void GalleryModel::setItems(GalleryItems items) {
    beginResetModel();
    m_items = std::move(items);
    endResetModel();
}

int GalleryModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : m_items.count;
}

QVariant GalleryModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid())
        return {};
    if (role == Qt::DecorationRole || role == ImageZoom::ImageRole)
        return m_items.image(index.row());
    if (m_items.caption && (role == Qt::DisplayRole || role == ImageZoom::CaptionRole))
        return m_items.caption(index.row());
    if (m_items.caption && role == Qt::ToolTipRole)
        return plainToolTip(m_items.caption(index.row()));
    return {};
}

Gallery::Gallery(QWidget* parent) : QListView(parent), m_model(new GalleryModel(this)) {
    QListView::setModel(m_model);
    setItemDelegate(new TileDelegate(this));
    setFlow(LeftToRight);
    setWrapping(true);
    setResizeMode(Adjust);
    setUniformItemSizes(true);
    setVerticalScrollMode(ScrollPerPixel);
    setAccessibleName(tr("Images"));
    setTileSize(56);
    ImageZoom::offerIn(this);
}

void Gallery::setItems(GalleryItems items) {
    m_captions = static_cast<bool>(items.caption);
    m_model->setItems(std::move(items));
    setTileSize(iconSize().width());
}

void Gallery::setTileSize(int side) {
    setIconSize({side, side});
    setGridSize({side + 2 * gap, side + 2 * gap + (m_captions ? fontMetrics().height() : 0)});
}

} // namespace understudy
