#include "app/gui/scene.h"

#include "core/data/cells.h"
#include "core/workflow/inspect.h"
#include "core/workflow/sampling.h"

namespace understudy {
namespace {

constexpr std::size_t mostPoints = 3000;

std::size_t affordable(const Domain& domain, std::size_t most) {
    constexpr std::size_t mostValues = 10'000'000;
    const std::size_t each = std::max({domain.shape.values(), domain.dimension, std::size_t(1)});
    return std::clamp<std::size_t>(mostValues / each, 20, most);
}

/// Some real records in the terms of a model's domain.
Records realRecords(const Dataset& whole, const Domain& domain) {
    std::vector<std::size_t> chosen = Random(1).permutation(whole.size);
    chosen.resize(std::min(whole.size, affordable(domain, mostPoints)));
    Dataset data = whole.select(chosen);
    Records records{.size = data.size, .features = std::move(data.features)};
    if (domain.kind == DataKind::Images && data.shape) {
        records.pixels = std::move(data.pixels);
    } else if (domain.kind == DataKind::Images) {
        records.pixels = {data.size, domain.shape.values()};
        for (std::size_t row = 0; row < data.size; ++row)
            fitPicture(data.pictures[row], domain.shape, records.pixels.row(row));
    }
    for (std::size_t index = 0; index < domain.columns.size(); ++index) {
        std::vector<double>& cells = records.columns.emplace_back();
        const CellCodec codec(domain.columns[index], domain.dialect);
        for (std::size_t row = 0; domain.columns[index].isModelled() && row < data.size; ++row)
            cells.push_back(codec.parse(data.columns[index].cell(row)));
    }
    return records;
}

/// It may not, if the file was changed or read differently since the run.
bool fits(const Dataset& data, const Domain& domain) {
    if (data.kind != domain.kind)
        return false;
    if (data.kind == DataKind::Table)
        return std::ranges::equal(data.columns, domain.columns, {}, &TextColumn::name,
                                  &Column::name);
    return data.shape.value_or(domain.shape) == domain.shape &&
           data.features.cols() == domain.dimension;
}

} // namespace

Records drawGlimpse(const Model& model, std::size_t most, const Selection& selection,
                    const Progress& progress) {
    Random random(1);
    return drawRecords(model, affordable(model.domain(), most), selection, random, progress);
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
    }
    scene.samples = std::make_shared<Records>(drawGlimpse(model, mostPoints, {}, progress));
    if (scene.map)
        scene.points = {model.project(*scene.samples), scene.samples->clusters};
    if (!source || !fits(*source->data, model.domain()))
        return scene;
    if (scene.map && source->practice)
        scene.points.real = model.project(realRecords(*source->data, model.domain()));
    const auto lost = lostValues(*source, model.domain(), run.statement.request.label);
    for (const RareValues& values : lost.showToHolder())
        scene.lost << describeRareValues(values);
    return scene;
}

} // namespace understudy
