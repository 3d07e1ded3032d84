#pragma once

#include "app/gui/evaluate/linked_order.h"

#include <QWidget>

namespace understudy {

class ScoreView;

/// How well every table hangs from its parent, and the details of one of them.
class LinksSummary : public QWidget {
    Q_OBJECT

public:
    explicit LinksSummary(QWidget* parent = nullptr);

    void setScores(LinkedScores scores);
    /// `index` is among LinkedScores::tables.
    void showTable(std::size_t index);

signals:
    void tableChosen(int index);

private:
    LinkedScores m_scores;
    ScoreView* m_tables;
    PlotView* m_sizes;
    ScoreView* m_pairs;
    ScoreView* m_lags;
};

} // namespace understudy
