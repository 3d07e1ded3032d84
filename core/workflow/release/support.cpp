#include "core/workflow/release/support.h"

#include "core/base/names.h"
#include "core/base/phrase.h"
#include "core/workflow/linked/linked_model.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

double relativeNoise(const SupportedLink& link) {
    return link.noise / link.meanCount;
}

/// A count of records to a tenth, or whole from ten on.
QString roughCount(double count) {
    return readable(count < 10 ? std::round(10 * count) / 10 : std::round(count));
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
    // Linked tables list their links table by table, and each has its own number of rows.
    std::vector<double> records;
    if (const auto* linked = dynamic_cast<const LinkedModel*>(&model)) {
        for (const LinkedModel::Table& table : linked->tables()) {
            const auto own = table.model->wording().links;
            records.insert(records.end(), own ? own->size() : 0, table.model->domain().records);
        }
    }
    records.resize(measured->size(), model.domain().records);
    std::vector<SupportedLink> links;
    for (const MeasuredLink& link : *measured)
        links.push_back({link, records[links.size()] / std::max<std::size_t>(link.cells, 1)});
    std::ranges::stable_sort(links, {}, relativeNoise);
    return links;
}

QString describeSupport(const std::vector<SupportedLink>& links) {
    if (links.empty())
        return phrase("The run measured no link between columns. A pattern across columns in the "
                      "synthetic rows is no evidence about the real ones.");
    return phrase(
        "The run counted these columns together, with noise. An analysis has direct support where "
        "its outcome and each predictor share a line. Any other link follows from these alone, so "
        "it may be too weak or absent: finding none is no evidence that there is none. A sharp "
        "link has noise within a tenth of its mean count, and a fair one within a half. Of a rough "
        "one, trust only the largest cells.");
}

std::vector<QStringList> supportTable(const std::vector<SupportedLink>& links) {
    const QStringList titles{phrase("Sharp"), phrase("Fair"), phrase("Rough")};
    std::vector<QStringList> rows{{phrase("Columns"), phrase("Sharpness"), phrase("Cells"),
                                   phrase("Mean count"), phrase("Noise on each")}};
    for (const SupportedLink& link : links)
        rows.push_back({link.columns.join(" × "), enumName(titles, link.sharpness()),
                        QString::number(link.cells), roughCount(link.meanCount),
                        "± " + roughCount(link.noise)});
    return rows;
}

} // namespace understudy
