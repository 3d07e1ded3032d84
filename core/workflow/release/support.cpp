#include "core/workflow/release/support.h"

#include "core/base/names.h"
#include "core/base/phrase.h"
#include "core/privacy/accounting/closed_form.h"
#include "core/workflow/linked/linked_model.h"

#include <QLocale>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy {
namespace {

double relativeNoise(const SupportedLink& link) {
    return link.noise / link.meanCount;
}

/// A count of records to a tenth, or whole from ten on.
QString roughCount(double count) {
    return readable(count < 10 ? std::round(10 * count) / 10 : std::round(count));
}

double middleValue(std::vector<double> values) {
    std::ranges::sort(values);
    return values.at(values.size() / 2);
}

/// A table's noisy histograms of single columns, each with its column's name.
std::vector<std::pair<QString, Series>> histogramsOf(const Model& model) {
    std::vector<std::pair<QString, Series>> histograms;
    for (const View& view : model.views()) {
        const auto* graph = std::get_if<LinkGraph>(&view);
        if (graph == nullptr)
            continue;
        for (const Link& link : graph->links) {
            // In histories, a later reading of one column is of that and the row before.
            const Series& counts = link.detail.series.at(0);
            if (link.nodes.size() == 1 && !counts.y.empty() &&
                (link.round == 0 || !model.domain().hasHistories))
                histograms.emplace_back(graph->nodes[link.nodes.front()], counts);
        }
    }
    return histograms;
}

/// The rows that one unit of a noisy count stands for. It is above 1 where people's rows were
/// weighed down, so that the histograms add up to less than the number of records.
double rowsForEachCount(const Model& model) {
    constexpr double beyondNoise = 1.1;
    std::vector<double> totals;
    for (const auto& histogram : histogramsOf(model))
        totals.push_back(std::reduce(histogram.second.y.begin(), histogram.second.y.end()));
    const double total = totals.empty() ? 0 : middleValue(totals);
    return total > 0 && model.domain().records > beyondNoise * total
               ? model.domain().records / total
               : 1;
}

CountNoise noiseOfTable(const QString& name, const Model& model, int limit, Budget budget) {
    CountNoise noise{name, model.domain().records, limit};
    noise.typical = limit / gaussianMu(budget.epsilon(), budget.delta());
    const std::optional<std::vector<MeasuredLink>> links = model.wording().links;
    if (!links)
        return noise;
    const double scale = rowsForEachCount(model);
    noise.rowsOfUnit = static_cast<int>(std::ceil(limit * scale));
    std::vector<double> values;
    for (const MeasuredLink& link : *links)
        values.push_back(scale * link.noise);
    if (!values.empty())
        noise.link = middleValue(std::exchange(values, {}));
    for (const auto& [column, counts] : histogramsOf(model)) {
        const double deviation =
            scale * (counts.high.front() - counts.y.front()) / Coefficient::reach;
        double& least = noise.columns.try_emplace(column, deviation).first->second;
        least = std::min(least, deviation);
    }
    for (const auto& column : noise.columns)
        values.push_back(column.second);
    if (!values.empty())
        noise.typical = middleValue(values);
    return noise;
}

} // namespace

SupportedLink::Sharpness SupportedLink::sharpness() const {
    const double relative = relativeNoise(*this);
    return relative <= 0.1   ? Sharpness::Sharp
           : relative <= 0.5 ? Sharpness::Fair
                             : Sharpness::Rough;
}

QString SupportedLink::sharpnessName() const {
    return enumName(QStringList{"sharp", "fair", "rough"}, sharpness());
}

std::optional<std::vector<SupportedLink>> supportedLinks(const Model& model) {
    const std::optional<std::vector<MeasuredLink>> measured = model.wording().links;
    if (!measured)
        return {};
    std::vector<const Model*> tables{&model};
    if (const auto* linked = dynamic_cast<const LinkedModel*>(&model)) {
        tables.clear();
        for (const LinkedModel::Table& table : linked->tables())
            tables.push_back(table.model.get());
    }
    // Linked tables list their links table by table, and each has its own number of rows.
    std::vector<SupportedLink> links;
    for (const Model* table : tables) {
        const std::size_t count =
            table->wording().links.value_or(std::vector<MeasuredLink>()).size();
        const double scale = rowsForEachCount(*table);
        for (const MeasuredLink& link : std::span(*measured).subspan(links.size(), count)) {
            links.push_back({link, table->domain().records / std::max<std::size_t>(link.cells, 1)});
            links.back().noise *= scale;
        }
    }
    std::ranges::stable_sort(links, {}, relativeNoise);
    return links;
}

QString describeSupport(const std::vector<SupportedLink>& links) {
    if (links.empty())
        return phrase("The run measured no link between columns. A pattern across columns in the "
                      "synthetic rows is no evidence about the real ones.");
    return phrase(
        "The run counted these columns together, with noise. An analysis has direct support where "
        "its outcome and each predictor were counted together. Any other link follows from these "
        "alone, so "
        "it may be too weak or absent: finding none is no evidence that there is none. A sharp "
        "link has noise within a tenth of its mean count, and a fair one within a half. Of a rough "
        "one, trust only the largest cells. Numbers are counted in ranges, so few cells mean a "
        "coarse picture.");
}

std::vector<QStringList> supportTable(const std::vector<SupportedLink>& links) {
    const QStringList titles{phrase("Sharp"), phrase("Fair"), phrase("Rough")};
    constexpr std::size_t mostLines = 40;
    if (links.size() > mostLines) {
        std::map<SupportedLink::Sharpness, QStringList> grades;
        for (const SupportedLink& link : links)
            grades[link.sharpness()]
                << phrase("%1 (±\u00a0%2)", link.columns.join(" × "), roughCount(link.noise));
        std::vector<QStringList> rows{
            {phrase("Sharpness"), phrase("Columns, with the noise on each count")}};
        for (const auto& [sharpness, some] : grades)
            rows.push_back({enumName(titles, sharpness), some.join("; ")});
        return rows;
    }
    std::vector<QStringList> rows{{phrase("Columns"), phrase("Sharpness"), phrase("Cells"),
                                   phrase("Mean count"), phrase("Noise on each")}};
    for (const SupportedLink& link : links)
        rows.push_back({link.columns.join(" × "), enumName(titles, link.sharpness()),
                        QString::number(link.cells), roughCount(link.meanCount),
                        "± " + roughCount(link.noise)});
    return rows;
}

double CountNoise::margin(double count, double noise) const {
    // A person's rows are drawn together, and at worst all fall into one count.
    return Coefficient::reach * std::sqrt(noise * noise + count * rowsOfUnit);
}

double CountNoise::smallestGroup() const {
    return 5 * Coefficient::reach * typical;
}

std::vector<CountNoise> countNoise(const Run& run) {
    const Budget budget = run.statement.request.budget;
    const auto* linked = dynamic_cast<const LinkedModel*>(run.model.get());
    if (linked == nullptr)
        return {noiseOfTable({}, *run.model, std::max(run.statement.guarantee.unit.maxRows, 1),
                             budget)};
    std::vector<CountNoise> all;
    for (const LinkedModel::Table& table : linked->tables())
        all.push_back(noiseOfTable(table.name, *table.model, table.limit, budget));
    return all;
}

QString aboutCount(double count) {
    const double step = std::pow(10, std::max(0.0, std::floor(std::log10(count)) - 1));
    return QLocale(QLocale::English).toString(std::ceil(count / step) * step, 'f', 0);
}

} // namespace understudy
