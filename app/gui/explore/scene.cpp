#include "app/gui/explore/scene.h"

#include "core/workflow/release/sampling.h"
#include "core/workflow/sites/rounds.h"
#include "core/workflow/sources/losses.h"
#include "core/workflow/sources/preparation.h"
#include "widgets/image_rows.h"

namespace understudy {
namespace {

constexpr std::size_t mostPoints = 3000;

std::size_t affordable(const Model& model, std::size_t most) {
    constexpr std::size_t mostValues = 10'000'000;
    constexpr std::size_t mostDecodedSlowly = 40;
    const Domain& domain = model.domain();
    const std::size_t each = std::max({domain.shape.values(), domain.dimension, std::size_t(1)});
    return std::min(most, model.decodesSlowly() ? mostDecodedSlowly
                                                : std::max<std::size_t>(mostValues / each, 20));
}

/// The mean of each cluster's images. They are drawn for it, so that a small cluster has enough,
/// unless drawing is slow; the samples in hand then serve.
std::vector<QImage> clusterMeans(const Model& model, const ClusterMap& map, const Records& samples,
                                 const Progress& progress) {
    constexpr std::size_t mostForEach = 200;
    const std::size_t each = std::clamp<std::size_t>(
        affordable(model, 10'000) / std::max<std::size_t>(map.clusters.size(), 1), 1, mostForEach);
    std::vector<QImage> means;
    for (const Cluster& cluster : map.clusters) {
        Records drawn;
        if (!model.decodesSlowly() && cluster.weight > 0)
            drawn = drawGlimpse(model, each, {.cluster = cluster.id}, progress);
        const Records& images = drawn.size > 0 ? drawn : samples;
        std::vector<std::size_t> own;
        for (std::size_t record = 0; record < images.clusters.size(); ++record) {
            if (images.clusters[record] == cluster.id)
                own.push_back(record);
        }
        means.push_back(meanImage(images, model.domain().shape, own));
    }
    return means;
}

Scene makeLinkedScene(const Run& run, const LinkedModel& model, const std::optional<Source>& source,
                      const Progress& progress) {
    Scene scene{run};
    scene.tables = drawSceneTables(model, progress);
    scene.samples = std::make_shared<const Records>();
    scene.columns = columnsOfTables(model, source ? &*source : nullptr, progress);
    if (source)
        scene.lost = describeLinkedLosses(*source, run, model).showToHolder();
    scene.lostIsPrivate = source && !source->practice && !scene.lost.isEmpty();
    return scene;
}

} // namespace

Records drawGlimpse(const Model& model, std::size_t most, const Selection& selection,
                    const Progress& progress) {
    Random random(1);
    return drawRecords(model, affordable(model, most), selection, random, progress);
}

void Scene::setViews(std::vector<View> views) {
    map.reset();
    graph.reset();
    charts.clear();
    storyboards.clear();
    for (View& view : views) {
        if (auto* clusters = std::get_if<ClusterMap>(&view))
            map = std::move(*clusters);
        else if (auto* links = std::get_if<LinkGraph>(&view))
            graph = std::move(*links);
        else if (auto* chart = std::get_if<Chart>(&view))
            charts.push_back(std::move(*chart));
        else
            storyboards.push_back(std::get<Storyboard>(std::move(view)));
    }
}

Scene makeScene(const Run& run, const std::optional<Source>& source, const Progress& progress) {
    const Model& model = *run.model;
    if (const auto* linked = dynamic_cast<const LinkedModel*>(&model))
        return makeLinkedScene(run, *linked, source, progress);
    Scene scene{run};
    scene.setViews(model.views());
    scene.samples = std::make_shared<Records>(drawGlimpse(model, mostPoints, {}, progress));
    if (scene.map)
        scene.points = {model.project(*scene.samples), scene.samples->clusters};
    if (scene.map && model.domain().kind == DataKind::Images)
        scene.points.means = clusterMeans(model, *scene.map, *scene.samples, progress);
    const std::shared_ptr<const Dataset> real =
        source && fitsDomain(*source->data, model.domain())
            ? preparedData(source->data, run.statement.request.schema)
            : nullptr;
    scene.columns[{}] = columnsOf(model, real.get(), progress);
    if (!source || !real)
        return scene;
    if (scene.map && source->practice)
        scene.points.real = model.project(
            realRecords(*real, model.domain(), affordable(model, mostPoints)).showToHolder());
    Random random(1);
    if (!scene.storyboards.empty() && !model.milestones(1, random).empty())
        scene.comparable = source;
    scene.lost =
        describeLosses(lossesOf(*source, model.domain(), run.statement.request).showToHolder());
    scene.lostIsPrivate = !source->practice && !scene.lost.isEmpty();
    return scene;
}

} // namespace understudy
