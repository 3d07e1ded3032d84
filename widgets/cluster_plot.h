#pragma once

#include "core/methods/views.h"
#include "core/numeric/matrix.h"
#include "widgets/plot_view.h"

namespace understudy {

/// Records in the plane of a ClusterMap, two values for each.
struct ClusterPoints {
    Matrix samples;
    std::vector<int> clusters; ///< The Cluster::id of each sample.
    Matrix real;               ///< Only ever of practice data.
    std::vector<QImage> means; ///< For images: that of each of the map's clusters.
};

/// Such as "Sandal, cluster 3". Clusters are numbered from 1 within their class.
QString clusterName(const ClusterMap& map, std::size_t index);

/// Lays grey points under the chart's own.
void addRealPoints(Chart& chart, const Matrix& points);

/// Draws clusters with their centres and ellipses, coloured by class, or each in its own colour
/// when there are no classes. The view's marks are the map's clusters, in order.
void plotClusters(PlotView& view, const ClusterMap& map, const ClusterPoints& points = {},
                  int selected = -1, bool keepAxes = false);

} // namespace understudy
