#pragma once

#include "app/gui/explore/scene_columns.h"
#include "app/gui/explore/scene_tables.h"
#include "core/base/progress.h"
#include "core/workflow/run/run.h"
#include "core/workflow/sources/source.h"
#include "widgets/cluster_plot.h"

namespace understudy {

/// Everything that Explore shows of a run, worked out in the background.
struct Scene {
    Run run;
    std::optional<ClusterMap> map;
    std::optional<LinkGraph> graph;
    std::vector<Chart> charts;
    std::vector<Storyboard> storyboards;
    /// The real data, if the run has rounds that can be compared with it.
    std::optional<Source> comparable;
    std::shared_ptr<const Records> samples;
    ClusterPoints points;
    std::map<QString, SceneColumns> columns; ///< By linked table; one table has the empty name.
    /// Sentences on the categories and classes that were too rare to keep. For the holder only.
    QStringList lost;
    bool lostIsPrivate = false;
    std::vector<SceneTable> tables; ///< Of a run on linked tables.

    /// Puts these in place of the map, the graph, the charts and the storyboards.
    void setViews(std::vector<View> views);
};

/// `source` is the data that the run was fitted to, where it is open. Its records are projected
/// only if it is practice data. The same model always gives the same samples.
Scene makeScene(const Run& run, const std::optional<Source>& source, const Progress& progress);

/// A few records for the screen: `most`, or fewer when they are large.
Records drawGlimpse(const Model& model, std::size_t most, const Selection& selection,
                    const Progress& progress);

} // namespace understudy
