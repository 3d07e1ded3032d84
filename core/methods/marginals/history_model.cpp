#include "core/methods/marginals/history_model.h"

#include "core/base/packing.h"
#include "core/base/parallel.h"
#include "core/methods/marginals/history_bins.h"
#include "core/methods/marginals/history_changes.h"

#include <QCborArray>
#include <QCborMap>

#include <algorithm>

namespace understudy::marginals {
namespace {

constexpr int historyVersion = 1;

int loadedWhole(const QCborValue& stored, qint64 least, qint64 most) {
    requireSound(stored.isInteger() && stored.toInteger() >= least && stored.toInteger() <= most);
    return static_cast<int>(stored.toInteger());
}

std::vector<float> loadedFactors(const QCborValue& stored, std::size_t size) {
    std::vector<float> factors = unpack<float>(stored);
    requireSound(factors.size() == size && std::ranges::all_of(factors, [](float factor) {
                     return factor >= 0 && factor <= 1;
                 }));
    return factors;
}

ChainStep loadedStep(const QCborValue& stored, const std::vector<Bins>& bins) {
    const auto variables = std::ssize(bins);
    ChainStep step{.variable = loadedWhole(stored["variable"], 0, variables - PlaceVariables - 1)};
    const std::size_t size = bins[step.variable].size();
    step.factors = loadedFactors(stored["factors"], size);
    requireSound(stored["links"].isArray());
    for (const QCborValue link : stored["links"].toArray()) {
        const int parent = loadedWhole(link["parent"], 0, variables - 1);
        step.links.push_back({parent, loadedFactors(link["factors"], bins[parent].size() * size)});
    }
    return step;
}

} // namespace

std::vector<double> HistoryModel::decode(const ChainStep& step, std::size_t column,
                                         const Population& population, Random& random) const {
    const Bins& bins = m_parts.bins[step.variable];
    const std::vector<std::uint16_t>& drawn = population.bins[step.variable];
    std::vector<double> cells = bins.decode(drawn, random);
    for (std::size_t person = 0; person < population.people() && step.perPerson; ++person)
        std::fill_n(&cells[population.starts[person]], population.rowsOf(person),
                    double{cells[population.starts[person]]});
    applyChanges(m_parts.changes[step.variable], domain().columns[column], bins, population, drawn,
                 cells, random);
    if (domain().order == column)
        putInOrder(population, m_parts.isOrderDistinct, cells, random);
    return cells;
}

Records HistoryModel::sample(std::size_t count, const Selection& selection, Random& random) const {
    const Frame* frame = selection.frame;
    expect(frame != nullptr ? frame->rows.size == count
                            : std::ranges::none_of(domain().columns, &Column::inherited),
           "a parent for each row of a linked table");
    Population population = frame != nullptr
                                ? populationUnder(*frame, domain(), m_parts.bins, m_parts.limit)
                                : Population::draw(m_parts.bins, m_parts.limit, count, random);
    for (const ChainStep& step : m_parts.steps)
        step.draw(population, random.next(), false);
    const std::vector<std::size_t> columns = modelledColumns(domain());
    Records records = frame != nullptr ? frame->rows : Records{.size = count};
    records.columns.resize(domain().columns.size());
    const std::uint64_t seed = random.next();
    parallelFor(m_parts.steps.size(), [&](std::size_t index, int) {
        const ChainStep& step = m_parts.steps[index];
        Random own(seed + index);
        std::vector<double>& cells = records.columns[columns[step.variable]];
        cells = decode(step, columns[step.variable], population, own);
        cells.resize(count);
    });
    for (std::size_t person = 0; person < population.people() && frame == nullptr; ++person)
        records.people.resize(std::min(count, population.starts[person + 1]), person);
    return records;
}

std::vector<View> HistoryModel::views() const {
    return {linkGraph(withPlaceColumns(domain(), m_parts.mostRows), m_parts.readings)};
}

ModelWording HistoryModel::wording() const {
    ModelWording words = Model::wording();
    words.unsuitableUses << phrase(
        "Patterns across more than two of a person's rows. Each synthetic row follows from "
        "the person's constant columns and from the row before it alone.");
    return words;
}

QCborMap HistoryModel::save() const {
    QCborArray steps;
    for (const ChainStep& step : m_parts.steps) {
        QCborArray links;
        for (const ChainStep::Link& link : step.links)
            links << QCborMap{{"parent", link.parent}, {"factors", pack<float>(link.factors)}};
        steps << QCborMap{{"variable", step.variable},
                          {"factors", pack<float>(step.factors)},
                          {"links", links},
                          {"changes", pack<double>(m_parts.changes[step.variable])}};
    }
    return {{"history_version", historyVersion},
            {"limit", m_parts.limit},
            {"most_rows", m_parts.mostRows},
            {"bins", savedBins(m_parts.bins)},
            {"steps", steps},
            {"distinct_order", m_parts.isOrderDistinct},
            {"readings", savedReadings(m_parts.readings)}};
}

std::unique_ptr<HistoryModel> HistoryModel::load(const Domain& domain, const QCborMap& state) {
    if (state.value("history_version").toInteger() > historyVersion)
        throw badInput(phrase("This model was made by a newer version of Understudy."),
                       phrase("Update Understudy to use it."));
    requireSound(state.value("history_version") == historyVersion &&
                 state.value("distinct_order").isBool());
    Parts parts{.limit = loadedWhole(state.value("limit"), 1, Unit::mostRows),
                .mostRows = loadedWhole(state.value("most_rows"), 1, Unit::mostRows),
                .isOrderDistinct = state.value("distinct_order").toBool()};
    const Domain fitted = withPlaceColumns(domain, parts.mostRows);
    parts.bins = loadedBins(fitted, state.value("bins"));
    parts.readings = loadedReadings(fitted, state.value("readings"));
    const std::vector<std::size_t> columns = modelledColumns(domain);
    parts.changes.resize(columns.size());
    for (const QCborValue stored : state.value("steps").toArray()) {
        ChainStep step = loadedStep(stored, parts.bins);
        requireSound(std::ranges::count(parts.steps, step.variable, &ChainStep::variable) == 0);
        requireSound(!domain.columns[columns[step.variable]].inherited);
        step.perPerson = domain.columns[columns[step.variable]].perPerson;
        std::vector<double>& changes = parts.changes[step.variable] =
            unpack<double>(stored["changes"]);
        requireSound(changes.empty() || changes.size() == changeKinds);
        parts.steps.push_back(std::move(step));
    }
    requireSound(std::ssize(parts.steps) == std::ranges::count_if(columns, [&](std::size_t index) {
                     return !domain.columns[index].inherited;
                 }));
    return std::make_unique<HistoryModel>(domain, std::move(parts));
}

} // namespace understudy::marginals
