#pragma once

#include "core/base/chart.h"

#include <variant>

namespace understudy {

/// A cluster, projected onto a plane.
struct Cluster {
    int id = 0;        ///< Unique in its model; see Selection::cluster.
    int group = 0;     ///< An index into ClusterMap::groups.
    double weight = 0; ///< Its share of all records.
    double x = 0;
    double y = 0;
    double xx = 0; ///< Its covariance in the plane.
    double xy = 0;
    double yy = 0;
};

struct ClusterMap {
    QString xTitle;
    QString yTitle;
    QStringList groups; ///< The classes' names; one empty name when there are no classes.
    std::vector<Cluster> clusters;
    QString summary; ///< A sentence about the fit, such as the clusters' separation.
};

/// A set of columns that was measured together.
struct Link {
    int round = 0;
    std::vector<int> nodes; ///< Indices into LinkGraph::nodes.
    Chart detail;           ///< The noisy counts, with their noise band.
};

struct LinkGraph {
    QStringList nodes;
    std::vector<Link> links; ///< In the order of measuring.
};

/// Something a method shows of itself, made of noisy and public values only. Pages draw each kind
/// without knowing which method made it.
using View = std::variant<ClusterMap, LinkGraph, Chart>;

} // namespace understudy
