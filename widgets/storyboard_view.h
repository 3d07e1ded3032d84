#pragma once

#include "core/methods/views.h"
#include "core/workflow/sites/rounds.h"

#include <QWidget>

class QCheckBox;
class QGridLayout;
class QLabel;
class QPushButton;
class QSlider;
class QTimer;

namespace understudy {

class PlotView;
class RecordsView;

/// Plays a Storyboard, with a scrubber. The holder can lay the real data over it.
class StoryboardView : public QWidget {
    Q_OBJECT

public:
    explicit StoryboardView(QWidget* parent = nullptr);

    /// With `keepPlace` the slide and the axes stay. Without `comparable`, the real data is not on
    /// offer.
    void setStoryboard(Storyboard board, Domain domain, bool comparable, bool keepPlace);
    /// Answers comparisonWanted(). `holderOnly` marks the plots that then show real data.
    void setComparison(RoundsCompared comparison, bool holderOnly);

signals:
    /// The user asked to see the real data, and there is no comparison of this storyboard yet.
    void comparisonWanted();

protected:
    void hideEvent(QHideEvent* event) override;

private:
    void setPlaying(bool playing);
    void compare();
    void showSlide(bool keepAxes);
    void arrange(int plots, bool hasRecords);

    Storyboard m_board;
    Domain m_domain;
    std::optional<RoundsCompared> m_comparison;
    bool m_holderOnly = false;
    QGridLayout* m_grid;
    std::vector<PlotView*> m_plots;
    std::pair<int, bool> m_arranged{-1, false};
    RecordsView* m_records;
    QLabel* m_caption;
    QPushButton* m_play;
    QSlider* m_scrubber;
    QLabel* m_place;
    QCheckBox* m_compare;
    QTimer* m_clock;
};

} // namespace understudy
