#pragma once

#include "widgets/evaluation_panels.h"

#include <array>

class QComboBox;

namespace understudy {

class ScoreView;

/// Any two evaluations of one data set: their scores in one table, and a plot of each.
class SideBySide : public QWidget {
    Q_OBJECT

public:
    explicit SideBySide(QWidget* parent = nullptr);

    /// Offers one more. The newest is on the right until the user chooses.
    void add(const QString& title, SharedEvaluation evaluation);
    void clear();

protected:
    void showEvent(QShowEvent* event) override;

private:
    struct Side {
        QComboBox* choice = nullptr;
        PlotView* plot = nullptr;
        Gallery* gallery = nullptr;
    };

    void offerViews(const Evaluation& evaluation);
    void draw();
    void drawSide(const Side& side, const Evaluation& evaluation);

    std::vector<SharedEvaluation> m_evaluations;
    bool m_chosen = false;
    std::array<Side, 2> m_sides;
    QComboBox* m_view;
    ScoreView* m_scores;
};

} // namespace understudy
