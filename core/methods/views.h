#pragma once

#include "core/base/chart.h"
#include "core/data/picture.h"
#include "core/data/records.h"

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

/// One step of a Storyboard. It shows whichever of its parts are not empty.
struct Slide {
    QString caption; ///< A sentence or two on what happens at this step.
    std::vector<Chart> charts;
    Records records; ///< A few, in the model's domain: shown as a gallery or as table rows.
};

/// A process in steps, which Explore plays with a scrubber.
struct Storyboard {
    QString title;    ///< A word or two, for its tab.
    QString stepName; ///< What a slide stands for, such as "Round".
    std::vector<Slide> slides;
    /// Whether each slide's first chart lies in the plane of Model::project(), so that the holder
    /// may lay the real records over it.
    bool inPlane = false;
    ImageShape shape; ///< Of the slides' images, for a page that has no model yet.
};

/// Something a method shows of itself, made of noisy and public values only. Pages draw each kind
/// without knowing which method made it.
using View = std::variant<ClusterMap, LinkGraph, Chart, Storyboard>;

} // namespace understudy
