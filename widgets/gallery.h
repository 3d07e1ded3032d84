#pragma once

#include "core/data/picture.h"

#include <QAbstractListModel>
#include <QImage>
#include <QListView>

#include <functional>

namespace understudy {

/// A copy of one image's pixels.
QImage toImage(std::span<const std::uint8_t> pixels, ImageShape shape);

/// Images that are made only when they come into view.
struct GalleryItems {
    int count = 0;
    std::function<QImage(int index)> image;
    std::function<QString(int index)> caption; ///< May be empty.
};

class GalleryModel : public QAbstractListModel {
public:
    using QAbstractListModel::QAbstractListModel;

    void setItems(GalleryItems items);
    int rowCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;

private:
    GalleryItems m_items;
};

/// A wrapping grid of images with captions. A double click enlarges one.
class Gallery : public QListView {
public:
    explicit Gallery(QWidget* parent = nullptr);

    void setItems(GalleryItems items);
    /// The side of each image, in pixels.
    void setTileSize(int side);

private:
    GalleryModel* m_model;
    bool m_captions = false;
};

} // namespace understudy
