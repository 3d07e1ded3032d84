#pragma once

#include "core/workflow/sources/column_contrast.h"

#include <QStackedWidget>

class QLabel;
class QPushButton;

namespace understudy {

class ColumnTiles;
class PlotView;

/// Columns as small histograms, one of which a click enlarges. Nothing in it can be saved while it
/// is for the holder only.
class ContrastView : public QStackedWidget {
    Q_OBJECT

public:
    explicit ContrastView(QWidget* parent = nullptr);

    /// An enlarged column stays enlarged if it is among them.
    void setColumns(std::vector<ColumnContrast> columns, bool holderOnly);
    const std::vector<ColumnContrast>& columns() const;
    /// Shows `message` in their place, above a button if `action` gives its text.
    void clear(const QString& message = {}, const QString& action = {});

signals:
    void actionClicked();

private:
    QWidget* makePictures();
    void showEnlarged();

    QLabel* m_message;
    QPushButton* m_action;
    QLabel* m_legend;
    QWidget* m_mark;
    QPushButton* m_back;
    ColumnTiles* m_tiles;
    PlotView* m_plot;
    QString m_enlarged;
};

} // namespace understudy
