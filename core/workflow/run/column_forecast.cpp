#include "core/workflow/run/column_forecast.h"

#include "core/data/person_ids.h"
#include "core/discovery/categories.h"
#include "core/discovery/questions.h"
#include "core/evaluate/fidelity.h"
#include "core/workflow/linked/join.h"
#include "core/workflow/linked/linked_checks.h"
#include "core/workflow/sources/preparation.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy {
namespace {

/// The share of a run's budget that sharpens single columns: their histograms, and what the
/// marginals add to those. It is fitted to runs of AIM.
constexpr double shareOnColumns = 0.3;
constexpr std::size_t mostCategoryBars = 12;

struct CountedColumn {
    QString name;
    Chart bins; ///< Of numbers: one series, with the records in each bin. Else empty.
    QStringList values;
    std::vector<double> counts; ///< Of each bin or value, and last of the missing cells.
    bool isOpen = false;        ///< Its categories must be found.
    bool isLabel = false;
};

struct CountedTable {
    Outline outline;
    Plan plan;
    bool weighsRows = false;
    double records = 0;
    std::map<std::size_t, std::size_t> peopleByRows;
    std::vector<CountedColumn> columns;
};

CountedColumn countedFrom(const ColumnProfile& profile, const Question& question) {
    CountedColumn column{.name = profile.column.name, .isLabel = question.label};
    if (profile.column.isNumeric()) {
        column.bins = profile.histogram;
        if (!column.bins.series.empty())
            column.counts = column.bins.series.front().y;
        column.counts.push_back(static_cast<double>(profile.missing + profile.unreadable));
        return column;
    }
    column.isOpen = !question.spec.values && !question.spec.isList && profile.column.separator == 0;
    for (const Tally& value : profile.values) {
        column.values << value.text;
        column.counts.push_back(static_cast<double>(value.count));
    }
    column.counts.push_back(static_cast<double>(profile.missing));
    return column;
}

CountedTable countTable(const Source& source, const Request& request, const QStringList& skipped,
                        const Progress& progress) {
    const Prepared prepared = prepare(source.data->outline(), request);
    Request settled = request;
    settled.rowsAreUnit = true; // Saves the search for people who repeat.
    const HolderOnly<Inspection> found = inspect(source, settled, progress);
    const Inspection& inspection = found.showToHolder();
    CountedTable table{source.data->outline(), prepared.plan,
                       prepared.setting.declarations.weighsRows,
                       static_cast<double>(inspection.records)};
    if (request.unit.isPerson())
        table.peopleByRows =
            peopleByRows(*preparedData(source.data, request.schema), request.unit.personColumn);
    const std::vector<Question> questions = questionsOf(table.outline, request.declarations());
    for (std::size_t index = 0; index < questions.size() && inspection.records > 0; ++index) {
        const Column& column = inspection.columns[index].column;
        if (!column.isModelled() || skipped.contains(column.name) ||
            !request.schema.specOf(column.name).formula.isEmpty())
            continue;
        table.columns.push_back(countedFrom(inspection.columns[index], questions[index]));
        if (table.columns.back().counts.size() < 2)
            table.columns.pop_back();
    }
    return table;
}

/// The shares after noise of `spread`, without those that `isLost` marks. As in a fitted model, one
/// amount is taken from all of them so that none is negative and they keep their total.
std::vector<double> blurredShares(const std::vector<double>& shares,
                                  const std::vector<bool>& isLost, double spread, Random& random) {
    std::vector<double> noisy(shares.size());
    std::vector<double> sorted;
    double total = 0;
    for (std::size_t cell = 0; cell < shares.size(); ++cell) {
        noisy[cell] = shares[cell] + spread * random.normal();
        if (!isLost[cell]) {
            sorted.push_back(noisy[cell]);
            total += shares[cell];
        }
    }
    std::ranges::sort(sorted, std::greater());
    double cut = HUGE_VAL;
    double sum = 0;
    for (std::size_t rank = 0; rank < sorted.size(); ++rank) {
        sum += sorted[rank];
        const double even = (sum - total) / static_cast<double>(rank + 1);
        cut = sorted[rank] > even ? even : cut;
    }
    for (std::size_t cell = 0; cell < shares.size(); ++cell)
        noisy[cell] = isLost[cell] ? 0 : std::max(0.0, noisy[cell] - cut);
    return noisy;
}

void addBarPair(Chart& chart, double x, double real, double expected) {
    for (const auto& [side, share] : {std::pair(0, real), std::pair(1, expected)}) {
        chart.series[side].x.push_back(x);
        chart.series[side].y.push_back(share);
    }
}

void contrastNumbers(const CountedColumn& column, const std::vector<double>& real,
                     const std::vector<double>& expected, ColumnContrast& contrast) {
    contrast.chart.categories = column.bins.categories;
    double drift = 0;
    double gap = std::abs(real.back() - expected.back());
    for (std::size_t bin = 0; bin + 1 < real.size(); ++bin) {
        addBarPair(contrast.chart, column.bins.series.front().x[bin], real[bin], expected[bin]);
        drift += real[bin] - expected[bin];
        gap = std::max(gap, std::abs(drift));
    }
    contrast.gap = gap;
}

void contrastCategories(const CountedColumn& column, const std::vector<double>& real,
                        const std::vector<double>& expected, const std::vector<bool>& isLost,
                        ColumnContrast& contrast) {
    Chart& chart = contrast.chart;
    const auto add = [&](const QString& name, double realShare, double expectedShare) {
        if (realShare + expectedShare == 0)
            return;
        addBarPair(chart, static_cast<double>(chart.categories.size()), realShare, expectedShare);
        chart.categories << name;
    };
    const std::size_t values = real.size() - 1;
    const std::size_t named = values > mostCategoryBars + 1 ? mostCategoryBars : values;
    double lost = 0;
    double moved = 0;
    for (std::size_t cell = 0; cell < real.size(); ++cell) {
        lost += isLost[cell] ? real[cell] : 0;
        moved += std::abs(real[cell] - expected[cell]);
        if (cell < named)
            add(column.values[static_cast<qsizetype>(cell)], real[cell], expected[cell]);
    }
    const auto rest = [&](const std::vector<double>& shares) {
        return std::accumulate(shares.begin() + static_cast<std::ptrdiff_t>(named),
                               shares.end() - 1, 0.0);
    };
    add(phrase("%1 more", values - named), rest(real), rest(expected));
    add(phrase("(missing)"), real.back(), expected.back());
    add(phrase("(lost)"), 0, lost);
    contrast.gap = (moved + lost) / 2;
    const auto gone = static_cast<std::size_t>(std::count(isLost.begin(), isLost.end() - 1, true));
    if (gone > 0)
        contrast.remark = gone == values ? phrase("exported empty")
                                         : phrase("loses %1 of %2 values", gone, values);
}

/// The records that count under the plan's limit on each person's rows.
double recordsUnder(const Plan& plan, const CountedTable& table) {
    if (!plan.unit().isPerson())
        return table.records;
    double records = 0;
    for (const auto& [rows, people] : table.peopleByRows)
        records += static_cast<double>(people * std::min<std::size_t>(rows, plan.unit().maxRows));
    return records;
}

void forecastTable(const CountedTable& table, const Budget& budget, double testShare,
                   std::vector<ColumnContrast>& contrasts) {
    const Plan plan = withLikelyRowLimit(
        table.peopleByRows, table.outline,
        Plan(budget, table.plan.unit(), table.plan.accounting(), table.plan.steps()),
        table.weighsRows);
    const double records = std::max(1.0, recordsUnder(plan, table) * (1 - testShare));
    const Plan counting(budget, plan.unit(), Accounting::Concentrated, {{"Count", 1}});
    const double spread =
        counting.countNoise(shareOnColumns / std::max(1.0, 1.0 * table.columns.size())) / records;
    const auto open =
        static_cast<std::size_t>(std::ranges::count(table.columns, true, &CountedColumn::isOpen));
    for (const CountedColumn& column : table.columns) {
        std::vector<double> real = column.counts;
        for (double& share : real)
            share /= table.records;
        const std::span<const double> values = std::span(real).first(real.size() - 1);
        const double least =
            column.isOpen ? likelyThreshold(plan, records, open, column.isLabel, values) / records
                          : 0;
        std::vector<bool> isLost;
        for (const double share : values)
            isLost.push_back(share < least);
        isLost.push_back(real.back() == 0);
        // One seed gives the same noise at every ε, so that only its scale changes.
        Random random(contrasts.size() + 1);
        const std::vector<double> expected = blurredShares(real, isLost, spread, random);
        ColumnContrast& contrast = contrasts.emplace_back(ColumnContrast{column.name});
        contrast.chart = {
            .title = column.name,
            .yTitle = phrase("Share of records"),
            .series = {{.name = phrase("Real"), .style = Series::Style::Bars, .colour = realColour},
                       {.name = phrase("At this ε"),
                        .style = Series::Style::Bars,
                        .colour = syntheticColour}}};
        if (column.values.isEmpty())
            contrastNumbers(column, real, expected, contrast);
        else
            contrastCategories(column, real, expected, isLost, contrast);
    }
}

} // namespace

struct ColumnForecast::Counted {
    std::optional<Plan> linkedPlan; ///< It has a step for each table.
    std::vector<CountedTable> tables;
    std::vector<std::size_t> order;

    std::vector<ColumnContrast> forecast(const Budget& budget, double testShare) const {
        std::vector<ColumnContrast> contrasts;
        for (std::size_t index = 0; index < tables.size(); ++index)
            forecastTable(tables[index], budgetOf(index, budget), testShare, contrasts);
        return contrasts;
    }

    Budget budgetOf(std::size_t table, const Budget& whole) const {
        if (!linkedPlan)
            return whole;
        const Plan plan(whole, linkedPlan->unit(), linkedPlan->accounting(), linkedPlan->steps());
        return Budget(std::max(Budget::smallestEpsilon, plan.epsilonOf(plan.steps()[table].share)),
                      whole.delta());
    }
};

ColumnForecast::ColumnForecast(const Source& source, const Request& request,
                               const Progress& progress) {
    const auto counted = std::make_shared<Counted>();
    const Links& links = request.links;
    if (!links.empty()) {
        const Prepared prepared = prepare(source, request);
        counted->linkedPlan = prepared.plan;
        for (const TableRun& run : tableRuns(source, prepared)) {
            const QStringList columns = run.source.data->outline().columns;
            const LinkedTable& own = links.table(run.source.name);
            QStringList skipped = run.inherited + keyColumns(links, own, columns);
            for (const LinkedTable* child : links.childrenOf(own.name))
                skipped << childCountName(child->name);
            counted->tables.push_back(countTable(run.source, run.request, skipped, progress));
            for (CountedColumn& column : counted->tables.back().columns)
                column.name = inheritedName(own.name, column.name);
        }
    } else if (source.data->kind == DataKind::Table) {
        counted->tables.push_back(countTable(source, request, {}, progress));
    }
    const std::vector<ColumnContrast> first = counted->forecast(request.budget, request.testShare);
    counted->order.resize(first.size());
    std::iota(counted->order.begin(), counted->order.end(), 0);
    std::ranges::stable_sort(counted->order, std::greater(),
                             [&](std::size_t index) { return first[index].gap; });
    m_counted = counted;
}

HolderOnly<std::vector<ColumnContrast>> ColumnForecast::at(const Budget& budget,
                                                           double testShare) const {
    std::vector<ColumnContrast> contrasts = m_counted->forecast(budget, testShare);
    std::vector<ColumnContrast> ordered;
    ordered.reserve(contrasts.size());
    for (const std::size_t index : m_counted->order)
        ordered.push_back(std::move(contrasts[index]));
    return HolderOnly(std::move(ordered));
}

} // namespace understudy
