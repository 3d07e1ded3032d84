#include "widgets/cluster_plot.h"

#include "widgets/theme.h"

#include <map>

namespace understudy {
namespace {

void addPoint(Series& series, const Matrix& points, std::size_t row) {
    series.x.push_back(points(row, 0));
    series.y.push_back(points(row, 1));
}

} // namespace

QString clusterName(const ClusterMap& map, std::size_t index) {
    const int group = map.clusters[index].group;
    const auto number = std::count_if(map.clusters.begin(), map.clusters.begin() + index + 1,
                                      [&](const Cluster& other) { return other.group == group; });
    QString name = map.groups.value(group);
    if (!name.isEmpty() && name.front().isDigit())
        name = PlotView::tr("Class %1").arg(name);
    return name.isEmpty() ? PlotView::tr("Cluster %1").arg(number)
                          : PlotView::tr("%1, cluster %2").arg(name, QString::number(number));
}

void addRealPoints(Chart& chart, const Matrix& points) {
    if (points.empty())
        return;
    Series real{
        .name = PlotView::tr("Real"), .style = Series::Style::Points, .colour = Series::grey};
    for (std::size_t row = 0; row < points.rows(); ++row)
        addPoint(real, points, row);
    chart.series.insert(chart.series.begin(), std::move(real));
}

void plotClusters(PlotView& view, const ClusterMap& map, const ClusterPoints& points, int selected,
                  bool keepAxes) {
    const bool byClass = map.groups.size() > 1;
    Chart chart{.xTitle = map.xTitle, .yTitle = map.yTitle};
    const int colours = static_cast<int>(byClass ? map.groups.size() : map.clusters.size());
    for (int colour = 0; colour < colours; ++colour)
        chart.series.push_back({.name = byClass ? map.groups[colour] : QString(),
                                .style = Series::Style::Points,
                                .colour = colour});

    PlotExtras extras{.fineDots = true, .keepAxes = keepAxes};
    std::map<int, int> colourOfId;
    for (int index = 0; index < static_cast<int>(map.clusters.size()); ++index) {
        const Cluster& cluster = map.clusters[index];
        const int colour = byClass ? cluster.group : index;
        colourOfId[cluster.id] = colour;
        const QString text =
            PlotView::tr("%1\n%2% of the records")
                .arg(clusterName(map, index), QString::number(cluster.weight * 100, 'f', 1));
        extras.marks.push_back({cluster.x, cluster.y, cluster.xx, cluster.xy, cluster.yy, colour,
                                text, index == selected});
        if (index < std::ssize(points.means))
            extras.marks.back().image = points.means[index];
    }
    for (std::size_t row = 0; row < std::min(points.samples.rows(), points.clusters.size());
         ++row) {
        const auto colour = colourOfId.find(points.clusters[row]);
        if (colour != colourOfId.end() && colour->second < colours)
            addPoint(chart.series[colour->second], points.samples, row);
    }
    addRealPoints(chart, points.real);
    view.setChart(std::move(chart), std::move(extras));
}

} // namespace understudy
