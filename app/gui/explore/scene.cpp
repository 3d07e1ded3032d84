#include "app/gui/explore/scene.h"

#include "core/workflow/release/sampling.h"
#include "core/workflow/sites/rounds.h"
#include "core/workflow/sources/losses.h"
#include "core/workflow/sources/preparation.h"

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

} // namespace

Records drawGlimpse(const Model& model, std::size_t most, const Selection& selection,
                    const Progress& progress) {
    Random random(1);
    return drawRecords(model, affordable(model, most), selection, random, progress);
}

Scene makeScene(const Run& run, const std::optional<Source>& source, const Progress& progress) {
    const Model& model = *run.model;
    Scene scene{run};
    for (View& view : model.views()) {
        if (auto* map = std::get_if<ClusterMap>(&view))
            scene.map = std::move(*map);
        else if (auto* graph = std::get_if<LinkGraph>(&view))
            scene.graph = std::move(*graph);
        else if (auto* chart = std::get_if<Chart>(&view))
            scene.charts.push_back(std::move(*chart));
        else
            scene.storyboards.push_back(std::get<Storyboard>(std::move(view)));
    }
    scene.samples = std::make_shared<Records>(drawGlimpse(model, mostPoints, {}, progress));
    if (scene.map)
        scene.points = {model.project(*scene.samples), scene.samples->clusters};
    if (!source || !fitsDomain(*source->data, model.domain()))
        return scene;
    if (scene.map && source->practice)
        scene.points.real =
            model.project(realRecords(*preparedData(source->data, run.statement.request.schema),
                                      model.domain(), affordable(model, mostPoints))
                              .showToHolder());
    Random random(1);
    if (!scene.storyboards.empty() && !model.milestones(1, random).empty())
        scene.comparable = source;
    scene.lost =
        describeLosses(lossesOf(*source, model.domain(), run.statement.request).showToHolder());
    scene.lostIsPrivate = !source->practice && !scene.lost.isEmpty();
    return scene;
}

} // namespace understudy
