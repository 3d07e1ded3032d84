#pragma once

#include <QDialog>
#include <QImage>
#include <QPersistentModelIndex>

class QAbstractItemView;
class QLabel;

namespace understudy {

/// One image of a view, as large as fits. The arrow keys go to its neighbours.
class ImageZoom : public QDialog {
    Q_OBJECT

public:
    /// The roles in which the view's model gives an image at its own size, and a few words on it.
    enum Role { ImageRole = Qt::UserRole, CaptionRole };

    /// Opens one when an image of `view` is double-clicked, or chosen with Enter.
    static void offerIn(QAbstractItemView* view);

    const QImage& image() const { return m_image; }

protected:
    void keyPressEvent(QKeyEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    ImageZoom(QAbstractItemView* view, const QModelIndex& index);

    /// It stays where it is if `index` has no image.
    void showImage(const QModelIndex& index);
    void step(int by);

    QPersistentModelIndex m_index;
    QImage m_image;
    QLabel* m_caption;
};

} // namespace understudy
