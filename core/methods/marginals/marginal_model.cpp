#include "core/methods/marginals/marginal_model.h"

#include "core/base/packing.h"
#include "core/base/parallel.h"

#include <QCborArray>
#include <QCborMap>

#include <algorithm>
#include <numeric>

namespace understudy::marginals {
namespace {

using graphical::Scope;

constexpr int stateVersion = 1;

Chart chartOf(const Reading& reading, const QStringList& nodes) {
    QStringList columns;
    for (const int variable : reading.variables)
        columns << nodes[variable];
    Series bars{.name = phrase("Noisy count, with the band that holds 95% of the noise"),
                .style = Series::Style::Bars,
                .y = reading.counts};
    for (std::size_t i = 0; i < reading.counts.size(); ++i) {
        bars.x.push_back(static_cast<double>(i));
        bars.low.push_back(reading.counts[i] - 1.96 * reading.noise[i]);
        bars.high.push_back(reading.counts[i] + 1.96 * reading.noise[i]);
    }
    const QString title = columns.join(" × ");
    return {.title = reading.counts.size() < reading.cells
                         ? phrase("%1: the fullest %2 of %3 cells", title, reading.counts.size(),
                                  reading.cells)
                         : title,
            .xTitle = columns.join(" / "),
            .yTitle = phrase("Records"),
            .categories = reading.names,
            .series = {bars}};
}

template <class Items, class Convert>
QCborArray arrayOf(const Items& items, const Convert& convert) {
    QCborArray array;
    for (const auto& item : items)
        array.append(convert(item));
    return array;
}

QCborValue savedScope(const Scope& scope) {
    return pack<int>(scope);
}

Scope loadedScope(const QCborValue& stored, std::size_t variables) {
    Scope scope = unpack<int>(stored);
    requireSound(!scope.empty() && scope.size() <= 32 && scope.front() >= 0 &&
                 static_cast<std::size_t>(scope.back()) < variables &&
                 std::ranges::adjacent_find(scope, std::greater_equal()) == scope.end());
    return scope;
}

QCborArray loadedArray(const QCborValue& stored) {
    requireSound(stored.isArray());
    return stored.toArray();
}

std::vector<Scope> loadedScopes(const QCborValue& stored, std::size_t variables) {
    std::vector<Scope> scopes;
    for (const QCborValue scope : loadedArray(stored))
        scopes.push_back(loadedScope(scope, variables));
    return scopes;
}

QCborValue savedReading(const Reading& reading) {
    return QCborMap{{"round", reading.round},
                    {"variables", savedScope(reading.variables)},
                    {"cells", static_cast<qint64>(reading.cells)},
                    {"names", QCborArray::fromStringList(reading.names)},
                    {"counts", pack<double>(reading.counts)},
                    {"noise", pack<double>(reading.noise)}};
}

Reading loadedReading(const QCborValue& stored, std::size_t variables) {
    const qint64 round = stored["round"].toInteger(-1);
    const qint64 cells = stored["cells"].toInteger(-1);
    Reading reading{.round = static_cast<int>(round),
                    .variables = loadedScope(stored["variables"], variables),
                    .cells = static_cast<std::size_t>(cells),
                    .counts = unpack<double>(stored["counts"]),
                    .noise = unpack<double>(stored["noise"])};
    for (const QCborValue name : loadedArray(stored["names"]))
        reading.names << name.toString();
    requireSound(round >= 0 && round < 1 << 20 && cells >= reading.names.size() &&
                 reading.names.size() == std::ssize(reading.counts) &&
                 reading.noise.size() == reading.counts.size());
    return reading;
}

graphical::Field loadedField(const QCborMap& state, const graphical::Sizes& sizes) {
    graphical::Field field{{sizes, loadedScopes(state.value("cliques"), sizes.size())},
                           loadedScopes(state.value("terms"), sizes.size()),
                           unpack<double>(state.value("logs"))};
    const double singles = std::accumulate(sizes.begin(), sizes.end(), 0.0);
    requireSound(field.tree.cells() <= 2 * mostModelCells + singles &&
                 field.terms.size() >= sizes.size());
    for (int term = 0; term < std::ssize(field.terms); ++term) {
        requireSound(term < std::ssize(sizes) ? field.terms[term] == Scope{term}
                                              : field.tree.cliqueOf(field.terms[term]) >= 0);
    }
    requireSound(field.logs.size() == field.offsets().back() &&
                 graphical::Beliefs(field).calibrate(field.logs));
    return field;
}

Error noChance() {
    return badInput(phrase("The model gives no chance to a record that meets these conditions."),
                    phrase("Ask for fewer conditions, or for other values."));
}

} // namespace

LinkGraph linkGraph(const Domain& domain, const std::vector<Reading>& readings) {
    LinkGraph graph;
    for (const std::size_t column : modelledColumns(domain))
        graph.nodes << domain.columns[column].name;
    for (const Reading& reading : readings)
        graph.links.push_back({reading.round, reading.variables, chartOf(reading, graph.nodes)});
    return graph;
}

QCborValue savedReadings(const std::vector<Reading>& readings) {
    return arrayOf(readings, savedReading);
}

QCborValue savedBins(const std::vector<Bins>& bins) {
    return arrayOf(bins, [](const Bins& own) { return own.save(); });
}

std::vector<Reading> loadedReadings(const Domain& domain, const QCborValue& stored) {
    const std::size_t variables = modelledColumns(domain).size();
    std::vector<Reading> readings;
    for (const QCborValue reading : loadedArray(stored))
        readings.push_back(loadedReading(reading, variables));
    return readings;
}

std::vector<Bins> loadedBins(const Domain& domain, const QCborValue& stored) {
    const std::vector<std::size_t> columns = modelledColumns(domain);
    requireSound(loadedArray(stored).size() == std::ssize(columns));
    std::vector<Bins> bins;
    for (const QCborValue own : loadedArray(stored))
        bins.emplace_back(domain.columns[columns[bins.size()]], own);
    return bins;
}

Column sizeColumn(std::size_t classes) {
    return {.name = phrase("(rows of the person, by class)"),
            .type = ColumnType::Integer,
            .max = static_cast<double>(classes) - 1,
            .nullable = false};
}

Domain withSizeColumn(Domain domain, std::size_t classes) {
    if (classes > 0)
        domain.columns.push_back(sizeColumn(classes));
    return domain;
}

MarginalModel::MarginalModel(Domain domain, std::size_t sizeClasses, std::vector<Bins> bins,
                             graphical::Field field, std::vector<Reading> readings)
    : Model(std::move(domain)),
      m_sizeClasses(sizeClasses),
      m_columns(modelledColumns(this->domain())),
      m_bins(std::move(bins)),
      m_field(std::move(field)),
      m_readings(std::move(readings)),
      m_sampler(samplerGiven({})) {}

graphical::Sampler MarginalModel::samplerGiven(const std::vector<Condition>& conditions) const {
    std::vector<double> logs = m_field.logs;
    const std::vector<std::size_t> offsets = m_field.offsets();
    for (auto condition = conditions.begin(); condition != conditions.end(); ++condition) {
        const std::size_t variable =
            std::ranges::find(m_columns, condition->column) - m_columns.begin();
        const auto earlier =
            std::ranges::find(conditions.begin(), condition, condition->column, &Condition::column);
        if (earlier != condition && earlier->cell != condition->cell &&
            !(std::isnan(earlier->cell) && std::isnan(condition->cell)))
            throw noChance();
        if (variable == m_columns.size() || earlier != condition)
            continue;
        const std::vector<double> chances = m_bins[variable].likelihood(condition->cell);
        for (std::size_t bin = 0; bin < chances.size(); ++bin)
            logs[offsets[variable] + bin] += std::log(chances[bin]);
    }
    graphical::Beliefs beliefs(m_field);
    if (!beliefs.calibrate(logs))
        throw noChance();
    return graphical::Sampler(beliefs);
}

Records MarginalModel::sample(std::size_t count, const Selection& selection, Random& random) const {
    const Grid<std::uint16_t> drawn = selection.conditions.empty()
                                          ? m_sampler.draw(count, random)
                                          : samplerGiven(selection.conditions).draw(count, random);
    Records records{.size = count};
    records.columns.resize(domain().columns.size());
    const std::uint64_t seed = random.next();
    parallelFor(m_columns.size(), [&](std::size_t variable, int /*thread*/) {
        std::vector<std::uint16_t> bins(count);
        for (std::size_t row = 0; row < count; ++row)
            bins[row] = drawn(row, variable);
        Random own(seed + variable);
        records.columns[m_columns[variable]] = m_bins[variable].decode(bins, own);
    });
    for (const Condition& condition : selection.conditions) {
        if (condition.column < records.columns.size())
            std::ranges::fill(records.columns[condition.column], condition.cell);
    }
    return records;
}

std::vector<View> MarginalModel::views() const {
    return {linkGraph(withSizeColumn(domain(), m_sizeClasses), m_readings)};
}

QCborMap MarginalModel::save() const {
    QCborMap state{{"version", stateVersion},
                   {"bins", savedBins(m_bins)},
                   {"cliques", arrayOf(m_field.tree.scopes(), savedScope)},
                   {"terms", arrayOf(m_field.terms, savedScope)},
                   {"logs", pack<double>(m_field.logs)},
                   {"readings", savedReadings(m_readings)}};
    if (m_sizeClasses > 0)
        state.insert(QStringLiteral("size_classes"), static_cast<qint64>(m_sizeClasses));
    return state;
}

std::unique_ptr<MarginalModel> MarginalModel::load(const Domain& domain, const QCborMap& state) {
    const qint64 version = state.value("version").toInteger();
    if (version > stateVersion)
        throw badInput(phrase("This model was made by a newer version of Understudy."),
                       phrase("Update Understudy to use it."));
    const qint64 classes = state.value("size_classes").toInteger();
    requireSound(classes >= 0 && classes < Bins::most);
    const Domain fitted = withSizeColumn(domain, classes);
    requireSound(version == stateVersion && domain.kind == DataKind::Table);
    std::vector<Bins> bins = loadedBins(fitted, state.value("bins"));
    graphical::Sizes sizes;
    for (const Bins& own : bins)
        sizes.push_back(static_cast<int>(own.size()));
    std::vector<Reading> readings = loadedReadings(fitted, state.value("readings"));
    return std::make_unique<MarginalModel>(domain, classes, std::move(bins),
                                           loadedField(state, sizes), std::move(readings));
}

} // namespace understudy::marginals
