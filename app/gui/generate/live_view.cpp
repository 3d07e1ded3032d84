#include "app/gui/generate/live_view.h"

#include "widgets/cluster_plot.h"
#include "widgets/link_view.h"
#include "widgets/plot_view.h"
#include "widgets/records_view.h"

#include <QLabel>
#include <QProgressBar>
#include <QVBoxLayout>

namespace understudy {

LiveView::LiveView()
    : m_stage(headingLabel({})),
      m_progress(new QProgressBar),
      m_views(new QStackedWidget),
      m_plot(new PlotView),
      m_links(new LinkView),
      m_samples(new RecordsView) {
    m_progress->setAccessibleName(tr("Progress"));
    m_progress->setTextVisible(false);
    m_progress->setFixedHeight(8);
    m_samples->setObjectName("liveSamples");
    m_views->addWidget(m_plot);
    m_views->addWidget(m_links);
    m_views->addWidget(m_samples);
    body()->addWidget(m_stage);
    body()->addWidget(m_progress);
    body()->addWidget(m_views, 1);
}

void LiveView::reset() {
    setProgress(tr("Starting"), 0);
    m_plot->clear(tr("The work appears here as it goes."));
    m_views->setCurrentWidget(m_plot);
}

void LiveView::setProgress(const QString& stage, double fraction) {
    m_stage->setText(stage);
    m_progress->setValue(qRound(100 * fraction));
}

void LiveView::showView(const View& view) {
    if (const auto* graph = std::get_if<LinkGraph>(&view)) {
        m_views->setCurrentWidget(m_links);
        m_links->setGraph(*graph, false);
    } else if (const auto* map = std::get_if<ClusterMap>(&view)) {
        m_views->setCurrentWidget(m_plot);
        plotClusters(*m_plot, *map);
    } else if (const auto* chart = std::get_if<Chart>(&view)) {
        m_views->setCurrentWidget(m_plot);
        m_plot->setChart(*chart);
    } else if (const auto& board = std::get<Storyboard>(view);
               board.shape.values() > 0 && !board.slides.empty()) {
        m_views->setCurrentWidget(m_samples);
        m_samples->setRecords({.kind = DataKind::Images, .shape = board.shape},
                              board.slides.back().records);
    }
}

} // namespace understudy
