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

/// A model without a refinement is stored as version 1.
constexpr int stateVersion = 2;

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

std::vector<MeasuredLink> measuredLinks(const Domain& domain, const std::vector<Reading>& readings,
                                        bool hasLags) {
    const std::vector<std::size_t> columns = modelledColumns(domain);
    std::map<Scope, MeasuredLink> sharpest;
    for (const Reading& reading : readings) {
        if (reading.noise.empty() ||
            (reading.variables.size() == 1 && (!hasLags || reading.round == 0)))
            continue;
        MeasuredLink link{.cells = reading.cells, .noise = reading.noise.front()};
        for (const int variable : reading.variables)
            link.columns << domain.columns[columns[variable]].name;
        if (link.columns.size() == 1)
            link.columns << phrase("%1 (row before)", link.columns.front());
        const auto [known, isNew] = sharpest.try_emplace(reading.variables, link);
        if (link.noise < known->second.noise)
            known->second = link;
    }
    std::vector<MeasuredLink> links;
    links.reserve(sharpest.size());
    for (auto& [scope, link] : sharpest)
        links.push_back(std::move(link));
    return links;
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
                             graphical::Field field, Refinement refinement,
                             std::vector<Reading> readings)
    : Model(std::move(domain)),
      m_sizeClasses(sizeClasses),
      m_columns(modelledColumns(this->domain())),
      m_bins(std::move(bins)),
      m_field(std::move(field)),
      m_refinement(std::move(refinement)),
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
    return m_refinement.appliedTo(graphical::Sampler(beliefs), !conditions.empty());
}

Records MarginalModel::decode(const Grid<std::uint16_t>& drawn, Random& random) const {
    const std::size_t count = drawn.rows();
    Records records{.size = count};
    records.columns.resize(domain().columns.size());
    const std::uint64_t seed = random.next();
    const std::vector<CutBins>& cuts = m_refinement.cuts;
    parallelFor(m_columns.size(), [&](std::size_t variable, int /*thread*/) {
        const auto cut = std::ranges::find(cuts, variable, &CutBins::variable);
        const std::size_t part = m_bins.size() + (cut - cuts.begin());
        std::vector<std::uint16_t> bins(count);
        for (std::size_t row = 0; row < count; ++row)
            bins[row] = cut == cuts.end() ? drawn(row, variable)
                                          : cut->binOf(drawn(row, variable), drawn(row, part));
        Random own(seed + variable);
        records.columns[m_columns[variable]] =
            (cut == cuts.end() ? m_bins[variable] : cut->bins()).decode(bins, own);
    });
    return records;
}

std::optional<Records> MarginalModel::drawCommon(std::size_t count,
                                                 const std::vector<Condition>& conditions,
                                                 Random& random) const {
    constexpr std::size_t fewestDrawn = 4000;
    constexpr std::size_t mostDrawn = 100'000;
    // The rows that may be drawn in vain, in all or for each that is kept.
    const double affordable = std::max(1e6, 30.0 * static_cast<double>(count));
    Records kept;
    for (std::size_t drawn = 0; kept.size < count;) {
        const std::size_t batch = drawn == 0 ? fewestDrawn
                                             : std::clamp((count - kept.size) * drawn / kept.size,
                                                          fewestDrawn, mostDrawn);
        const Records some = decode(m_sampler.draw(batch, random), random);
        std::vector<std::size_t> rows;
        for (std::size_t row = 0; row < batch; ++row) {
            if (std::ranges::all_of(conditions, [&](const Condition& condition) {
                    const std::vector<double>& cells = some.columns[condition.column];
                    return cells.empty() || cells[row] == condition.cell ||
                           (std::isnan(cells[row]) && std::isnan(condition.cell));
                }))
                rows.push_back(row);
        }
        if (drawn == 0 && (rows.size() < 4 || static_cast<double>(count * batch) >
                                                  affordable * static_cast<double>(rows.size())))
            return {};
        rows.resize(std::min(rows.size(), count - kept.size));
        kept.append(some.select(rows));
        drawn += batch;
    }
    return kept;
}

Records MarginalModel::sample(std::size_t count, const Selection& selection, Random& random) const {
    if (selection.conditions.empty())
        return decode(selection.isBulk ? m_sampler.drawIndependently(count, random)
                                       : m_sampler.draw(count, random),
                      random);
    // Conditioning the tree leaves out what the tilts say of the variables that are drawn earlier.
    if (auto common = m_refinement.empty() || count == 0
                          ? std::nullopt
                          : drawCommon(count, selection.conditions, random))
        return std::move(*common);
    Records records = decode(samplerGiven(selection.conditions).draw(count, random), random);
    for (const Condition& condition : selection.conditions) {
        if (condition.column < records.columns.size())
            std::ranges::fill(records.columns[condition.column], condition.cell);
    }
    return records;
}

std::vector<View> MarginalModel::views() const {
    return {linkGraph(withSizeColumn(domain(), m_sizeClasses), m_readings)};
}

ModelWording MarginalModel::wording() const {
    ModelWording words = Model::wording();
    words.links = measuredLinks(withSizeColumn(domain(), m_sizeClasses), m_readings, false);
    return words;
}

QCborMap MarginalModel::save() const {
    QCborMap state{{"version", m_refinement.empty() ? 1 : stateVersion},
                   {"bins", savedBins(m_bins)},
                   {"cliques", arrayOf(m_field.tree.scopes(), savedScope)},
                   {"terms", arrayOf(m_field.terms, savedScope)},
                   {"logs", pack<double>(m_field.logs)},
                   {"readings", savedReadings(m_readings)}};
    if (!m_refinement.empty())
        state.insert(QStringLiteral("refinement"), m_refinement.save());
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
    requireSound(version >= 1 && domain.kind == DataKind::Table);
    std::vector<Bins> bins = loadedBins(fitted, state.value("bins"));
    graphical::Sizes sizes;
    for (const Bins& own : bins)
        sizes.push_back(static_cast<int>(own.size()));
    std::vector<Reading> readings = loadedReadings(fitted, state.value("readings"));
    graphical::Field field = loadedField(state, sizes);
    Refinement refinement;
    if (version > 1) {
        graphical::Beliefs beliefs(field);
        beliefs.calibrate(field.logs);
        refinement = Refinement::load(state.value("refinement"), bins, graphical::Sampler(beliefs));
    }
    return std::make_unique<MarginalModel>(domain, classes, std::move(bins), std::move(field),
                                           std::move(refinement), std::move(readings));
}

} // namespace understudy::marginals
