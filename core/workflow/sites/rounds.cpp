#include "core/workflow/sites/rounds.h"

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/data/cells.h"
#include "core/evaluate/fidelity.h"
#include "core/numeric/transport.h"
#include "core/workflow/sources/preparation.h"

#include <algorithm>

namespace understudy {
namespace {

/// The exact Wasserstein distance takes time in the square of this.
constexpr std::size_t cloudSize = 600;
constexpr std::size_t tableSize = 3000;

/// The error after each round, and the error that a second real sample would get.
Chart errorChart(const QString& title, const std::vector<Milestone>& milestones,
                 const Records& otherReal, const std::function<double(const Records&)>& error,
                 const Progress& progress) {
    Series byRound{.name = phrase("Synthetic"),
                   .style = Series::Style::LineWithPoints,
                   .y = std::vector<double>(milestones.size()),
                   .colour = syntheticColour};
    for (const Milestone& milestone : milestones)
        byRound.x.push_back(milestone.round);
    parallelFor(milestones.size(), [&](std::size_t index, int) {
        progress.checkpoint();
        byRound.y[index] = error(milestones[index].records);
    });
    Chart chart{.xTitle = phrase("Round"), .yTitle = title, .series = {byRound}};
    if (otherReal.size > 0) {
        const double floor = error(otherReal);
        chart.series.push_back({.name = phrase("Other real records"),
                                .style = Series::Style::DashedLine,
                                .x = {byRound.x.front(), byRound.x.back()},
                                .y = {floor, floor},
                                .colour = realColour});
    }
    return chart;
}

/// The records from `first` on, `count` at most.
Records slice(const Records& records, std::size_t first, std::size_t count) {
    std::vector<std::size_t> indices;
    for (std::size_t index = first; index < std::min(records.size, first + count); ++index)
        indices.push_back(index);
    return records.select(indices);
}

std::optional<Chart> errorByRound(const Model& model, const Records& all,
                                  const Progress& progress) {
    const Domain& domain = model.domain();
    const bool hasPairs = domain.kind == DataKind::Table && comparedColumns(domain).size() > 2;
    const std::size_t count = std::min(hasPairs ? tableSize : cloudSize, (all.size + 1) / 2);
    Random random(1);
    std::vector<Milestone> milestones = model.milestones(count, random);
    std::erase_if(milestones, [](const Milestone& step) { return step.records.size == 0; });
    if (milestones.empty() || count == 0)
        return {};

    const Records real = slice(all, 0, count);
    const Records otherReal = slice(all, count, count);
    if (hasPairs) {
        const auto pairError = [&](const Records& records) {
            Random own(1);
            return measureFidelity({domain, real, records}, own).marginalErrors[1].value_or(0);
        };
        return errorChart(phrase("2-way error"), milestones, otherReal, pairError, progress);
    }
    const Vectoriser vectorise(domain, real, false);
    const Matrix realCloud = vectorise(real);
    const auto distance = [&](const Records& records) {
        const Matrix cloud = vectorise(records);
        return wasserstein({realCloud}, {cloud});
    };
    return errorChart(phrase("Wasserstein distance"), milestones, otherReal, distance, progress);
}

} // namespace

bool fitsDomain(const Dataset& data, const Domain& domain) {
    if (data.kind != domain.kind)
        return false;
    if (data.kind == DataKind::Table)
        return data.columns.size() <= domain.columns.size() &&
               std::ranges::equal(data.columns,
                                  std::span(domain.columns).first(data.columns.size()), {},
                                  &TextColumn::name, &Column::name);
    return data.shape.value_or(domain.shape) == domain.shape &&
           data.features.cols() == domain.dimension;
}

HolderOnly<Records> realRecords(const Dataset& data, const Domain& domain, std::size_t most) {
    Random random(1);
    Dataset some = data.select(sampleIndices(data.size, most, random));
    Records records{.size = some.size, .features = std::move(some.features)};
    if (domain.kind == DataKind::Images && some.shape) {
        records.pixels = std::move(some.pixels);
    } else if (domain.kind == DataKind::Images) {
        records.pixels = {some.size, domain.shape.values()};
        for (std::size_t row = 0; row < some.size; ++row)
            fitPicture(some.pictures[row], domain.shape, records.pixels.row(row));
    }
    for (std::size_t index = 0; index < domain.columns.size(); ++index) {
        std::vector<double>& cells = records.columns.emplace_back();
        const CellCodec codec(domain.columns[index], domain.dialect);
        for (std::size_t row = 0; domain.columns[index].isModelled() && row < some.size; ++row)
            cells.push_back(index < some.columns.size() ? codec.parse(some.columns[index].cell(row))
                                                        : std::nan(""));
    }
    return HolderOnly(std::move(records));
}

HolderOnly<RoundsCompared> compareRounds(const Source& source, const Run& run, const Ledger& ledger,
                                         const Progress& progress) {
    const Model& model = *run.model;
    if (!fitsDomain(*source.data, model.domain()))
        throw badInput(phrase("The open data is not shaped like the data of this run."),
                       phrase("Open the data that the run was made from."));
    const bool isTable = model.domain().kind == DataKind::Table;
    const Records real = realRecords(*preparedData(source.data, run.statement.request.schema),
                                     model.domain(), 2 * (isTable ? tableSize : cloudSize))
                             .showToHolder();
    RoundsCompared compared{errorByRound(model, real, progress),
                            model.project(slice(real, 0, tableSize))};
    if (!source.practice)
        ledger.noteHolderLooked(source.identity);
    return HolderOnly(std::move(compared));
}

} // namespace understudy
