#pragma once

#include "core/methods/views.h"
#include "widgets/parts.h"

class QProgressBar;
class QStackedWidget;

namespace understudy {

class LinkView;
class PlotView;
class RecordsView;

/// A run's stage and progress, and the latest that its method has shown of its work.
class LiveView : public Card {
    Q_OBJECT

public:
    LiveView();

    void reset();
    void setProgress(const QString& stage, double fraction);
    void showView(const View& view);

private:
    QLabel* m_stage;
    QProgressBar* m_progress;
    QStackedWidget* m_views;
    PlotView* m_plot;
    LinkView* m_links;
    RecordsView* m_samples;
};

} // namespace understudy
