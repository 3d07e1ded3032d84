#include "core/methods/diffusion/diffusion_model.h"

#include "core/base/packing.h"
#include "core/base/parallel.h"

#include <QCborArray>
#include <QCborMap>

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>

namespace understudy::diffusion {
namespace {

constexpr int stateVersion = 1;
/// Rows are drawn in runs that stay in the cache, each from a generator of its own.
constexpr std::size_t runRows = 96;

qint64 wholeWithin(const QCborValue& stored, qint64 least, qint64 most) {
    const qint64 value = stored.toInteger(-1);
    requireSound(value >= least && value <= most);
    return value;
}

Variable variableOf(const Bins& bins, const Column& column) {
    Variable variable{bins.counts(), column.isNumeric()};
    const std::vector<double> noise = bins.noise();
    const double total = std::accumulate(variable.shares.begin(), variable.shares.end(), 0.0);
    // A bin that noise made look empty must stay within the network's reach.
    for (std::size_t bin = 0; bin < bins.size(); ++bin)
        variable.shares[bin] =
            std::clamp(std::max(variable.shares[bin], noise[bin] / 10) / total, 1e-7, 1.0);
    const double sum = std::accumulate(variable.shares.begin(), variable.shares.end(), 0.0);
    for (double& share : variable.shares)
        share /= sum;
    return variable;
}

std::vector<float> widened(std::span<const std::uint16_t> halves) {
    std::vector<float> values(halves.size());
    std::ranges::transform(halves, values.begin(),
                           [](std::uint32_t half) { return std::bit_cast<float>(half << 16); });
    return values;
}

QCborValue saved(const History& history) {
    QCborArray marks;
    for (const History::Mark& mark : history.marks)
        marks << QCborMap{{"round", mark.round},
                          {"epsilons", pack<double>(mark.epsilons)},
                          {"parameters", pack<std::uint16_t>(mark.parameters)}};
    return QCborMap{{"sites", QCborArray::fromStringList(history.sites)},
                    {"budget", history.budget},
                    {"singleRound", history.singleRound},
                    {"rate", history.rate},
                    {"multiplier", history.multiplier},
                    {"paidRounds", history.paidRounds},
                    {"marks", marks}};
}

History loadedHistory(const QCborValue& stored, std::size_t parameters, int lastRound) {
    History history{.budget = stored["budget"].toDouble(-1),
                    .singleRound = stored["singleRound"].toDouble(-1),
                    .rate = stored["rate"].toDouble(),
                    .multiplier = stored["multiplier"].toDouble(),
                    .paidRounds = stored["paidRounds"].toInteger()};
    for (const QCborValue name : stored["sites"].toArray())
        history.sites << name.toString();
    requireSound(
        history.budget >= 0 && history.singleRound >= 0 &&
        std::isfinite(history.budget + history.singleRound + history.rate + history.multiplier));
    for (const QCborValue mark : stored["marks"].toArray()) {
        const int least = history.marks.empty() ? 0 : history.marks.back().round + 1;
        history.marks.push_back({static_cast<int>(wholeWithin(mark["round"], least, lastRound)),
                                 unpack<double>(mark["epsilons"]),
                                 unpack<std::uint16_t>(mark["parameters"])});
        const History::Mark& added = history.marks.back();
        requireSound(std::ssize(added.epsilons) == history.sites.size() &&
                     (added.parameters.empty() || added.parameters.size() == parameters));
    }
    return history;
}

} // namespace

Blueprint::Blueprint(const Domain& domain, const Architecture& shape, std::vector<Bins> columnBins)
    : architecture(shape), columns(modelledColumns(domain)), bins(std::move(columnBins)) {
    std::optional<std::size_t> label;
    for (std::size_t j = 0; j < columns.size(); ++j) {
        variables.push_back(variableOf(bins[j], domain.columns[columns[j]]));
        if (columns[j] == domain.label)
            label = j;
    }
    // With nothing to model, one column with one value keeps the network from being empty.
    if (variables.empty())
        variables.push_back({{1.0}});
    form = (shape.form == FormKind::FinDiff ? finDiffForm : cleanRowForm)(shape, variables, label);
    network = form->network();
}

std::shared_ptr<const Blueprint> Blueprint::load(const Domain& domain, const QCborValue& stored) {
    const std::vector<std::size_t> columns = modelledColumns(domain);
    const QCborArray storedBins = stored["bins"].toArray();
    requireSound(domain.kind == DataKind::Table && storedBins.size() == std::ssize(columns));
    std::vector<Bins> bins;
    for (const QCborValue one : storedBins)
        bins.emplace_back(domain.columns[columns[bins.size()]], one);
    const auto size = [&](const QString& name, int least, int most) {
        return static_cast<std::size_t>(wholeWithin(stored[name], least, most));
    };
    const Architecture shape{static_cast<FormKind>(size("form", 0, 1)),
                             size("layers", 0, Architecture::mostLayers),
                             size("width", 1, Architecture::widest),
                             size("samplingSteps", 2, Architecture::mostSamplingSteps),
                             static_cast<std::uint64_t>(stored["seed"].toInteger())};
    return std::make_shared<Blueprint>(domain, shape, std::move(bins));
}

QCborValue Blueprint::save() const {
    QCborArray storedBins;
    for (const Bins& one : bins)
        storedBins << one.save();
    return QCborMap{{"form", static_cast<int>(architecture.form)},
                    {"layers", static_cast<qint64>(architecture.layers)},
                    {"width", static_cast<qint64>(architecture.width)},
                    {"samplingSteps", static_cast<qint64>(architecture.samplingSteps)},
                    {"seed", static_cast<qint64>(architecture.seed)},
                    {"bins", storedBins}};
}

std::vector<float> Blueprint::unpackParameters(const QCborValue& stored) const {
    std::vector<float> parameters = unpack<float>(stored);
    requireSound(parameters.size() == network.parameterCount());
    return parameters;
}

std::vector<std::uint16_t> History::halved(std::span<const float> parameters) {
    std::vector<std::uint16_t> halves(parameters.size());
    std::ranges::transform(parameters, halves.begin(), [](float value) {
        return static_cast<std::uint16_t>((std::bit_cast<std::uint32_t>(value) + 0x8000) >> 16);
    });
    return halves;
}

Chart History::chart() const {
    Chart chart{.title = phrase("Privacy spent by each site"),
                .xTitle = phrase("Round"),
                .yTitle = phrase("ε, with the columns' histograms")};
    std::vector<double> rounds;
    rounds.reserve(marks.size());
    for (const Mark& mark : marks)
        rounds.push_back(mark.round);
    // Sites that took the same turns lie on one curve.
    std::map<std::vector<double>, QStringList, std::greater<>> curves;
    for (qsizetype site = 0; site < sites.size(); ++site) {
        std::vector<double> curve;
        curve.reserve(marks.size());
        for (const Mark& mark : marks)
            curve.push_back(mark.epsilons[site]);
        curves[curve] << sites[site];
    }
    for (const auto& [curve, names] : curves) {
        const QString name =
            names.size() > 3 ? phrase("Each of %1 sites", names.size()) : names.join(", ");
        chart.series.push_back({name, Series::Style::LineWithPoints, rounds, curve});
    }
    const auto level = [&](const QString& name, double epsilon) {
        const double last = std::max(1.0, rounds.empty() ? 0 : rounds.back());
        chart.series.push_back({name, Series::Style::DashedLine, {0, last}, {epsilon, epsilon}});
    };
    level(phrase("Counting one round only: %1", singleRound), singleRound);
    level(phrase("The budget: %1", budget), budget);
    return chart;
}

DiffusionModel::DiffusionModel(Domain domain, std::shared_ptr<const Blueprint> blueprint,
                               std::vector<float> parameters, int round, History history)
    : Model(std::move(domain)),
      m_blueprint(std::move(blueprint)),
      m_parameters(std::move(parameters)),
      m_round(round),
      m_history(std::move(history)) {}

const Denoiser& DiffusionModel::denoiser() const {
    std::call_once(m_laidOut, [this] { m_denoiser.emplace(m_blueprint->network, m_parameters); });
    return *m_denoiser;
}

std::size_t DiffusionModel::rowsWithin(double products) const {
    const auto each =
        static_cast<double>(m_parameters.size() * m_blueprint->architecture.samplingSteps);
    return static_cast<std::size_t>(products / std::max(each, 1e5));
}

std::optional<std::size_t> DiffusionModel::largestDraw() const {
    return std::max<std::size_t>(rowsWithin(1e10), 24);
}

Evidence DiffusionModel::evidenceOf(const std::vector<Condition>& conditions) const {
    const std::vector<std::size_t>& columns = m_blueprint->columns;
    Evidence evidence(columns.size());
    for (const Condition& condition : conditions) {
        const std::size_t variable = std::ranges::find(columns, condition.column) - columns.begin();
        if (variable == columns.size())
            continue;
        evidence[variable] = m_blueprint->bins[variable].likelihood(condition.cell);
        if (std::ranges::max(evidence[variable]) <= 0)
            throw badInput(
                phrase("The model gives no chance to a record that meets these conditions."),
                phrase("Ask for fewer conditions, or for other values."));
    }
    return evidence;
}

BinRows DiffusionModel::draw(const Denoiser& denoiser, std::size_t count, const Evidence& evidence,
                             Random& random) const {
    BinRows rows(count, m_blueprint->variables.size());
    const std::uint64_t seed = random.next();
    const std::size_t grain = std::clamp<std::size_t>(rowsWithin(1e10) / 2, 12, runRows);
    parallelRuns(count, grain, [&](std::size_t begin, std::size_t end, int /*thread*/) {
        Random own(seed + begin);
        m_blueprint->form->draw(denoiser, evidence, own, rows.view().slice(begin, end), nullptr);
    });
    return rows;
}

Records DiffusionModel::decode(const BinRows& rows, Random& random) const {
    Records records{.size = rows.rows()};
    records.columns.resize(domain().columns.size());
    std::vector<std::uint16_t> bins(rows.rows());
    for (std::size_t j = 0; j < m_blueprint->columns.size(); ++j) {
        for (std::size_t i = 0; i < bins.size(); ++i)
            bins[i] = rows(i, j);
        records.columns[m_blueprint->columns[j]] = m_blueprint->bins[j].decode(bins, random);
    }
    return records;
}

Records DiffusionModel::sample(std::size_t count, const Selection& selection,
                               Random& random) const {
    const Evidence evidence = evidenceOf(selection.conditions);
    Records records = decode(draw(denoiser(), count, evidence, random), random);
    for (std::size_t j = 0; j < evidence.size(); ++j) {
        for (const auto& [column, cell] : selection.conditions) {
            if (column == m_blueprint->columns[j] && m_blueprint->form->heeds(j))
                std::ranges::fill(records.columns[column], cell);
        }
    }
    return records;
}

Storyboard DiffusionModel::emergence() const {
    constexpr std::size_t shownRows = 8;
    constexpr std::size_t mostSlides = 20;
    Random random(m_blueprint->architecture.seed);
    BinRows last(std::clamp<std::size_t>(rowsWithin(2e9), shownRows, 240),
                 m_blueprint->variables.size());
    std::vector<Form::Glimpse> glimpses;
    m_blueprint->form->draw(denoiser(), {}, random, last, &glimpses);

    Series noise{.name = phrase("Noise")};
    Series settled{.name = phrase("Cells that are final")};
    std::vector<bool> stays(last.values().size(), true);
    settled.y.resize(glimpses.size());
    for (std::size_t step = glimpses.size(); step-- > 0;) {
        for (std::size_t i = 0; i < stays.size(); ++i)
            stays[i] = stays[i] && glimpses[step].rows.values()[i] == last.values()[i];
        settled.y[step] = static_cast<double>(std::ranges::count(stays, true)) /
                          static_cast<double>(stays.size());
    }
    for (const Form::Glimpse& glimpse : glimpses) {
        noise.x.push_back(static_cast<double>(noise.x.size()) + 1);
        noise.y.push_back(glimpse.noise);
    }
    settled.x = noise.x;

    Storyboard board{.title = phrase("From noise to rows"), .stepName = phrase("Stage")};
    const std::size_t slides = std::min(mostSlides, glimpses.size());
    for (std::size_t slide = 0; slide < slides; ++slide) {
        const std::size_t step = slide * (glimpses.size() - 1) / (slides - 1);
        // Each cell has a generator of its own, so that it changes only when its bin does.
        Records shown{.size = shownRows};
        shown.columns.resize(domain().columns.size());
        for (std::size_t j = 0; j < m_blueprint->columns.size(); ++j) {
            for (std::size_t i = 0; i < shownRows; ++i) {
                Random own(j * shownRows + i);
                shown.columns[m_blueprint->columns[j]].push_back(
                    m_blueprint->bins[j].decode({&glimpses[step].rows(i, j), 1}, own).front());
            }
        }
        const Series now{phrase("This step"),
                         Series::Style::Points,
                         {noise.x[step], noise.x[step]},
                         {noise.y[step], settled.y[step]}};
        board.slides.push_back(
            {phrase("Step %1 of %2: the network's guess at eight rows, while they are %3% noise. "
                    "%4% of the cells will not change their bin again.",
                    step + 1, glimpses.size(), std::lround(100 * noise.y[step]),
                    std::lround(100 * settled.y[step])),
             {{.title = phrase("Rows emerge from noise"),
               .xTitle = phrase("Sampling step"),
               .yTitle = phrase("Share"),
               .series = {noise, settled, now}}},
             std::move(shown)});
    }
    return board;
}

std::vector<View> DiffusionModel::views() const {
    return {m_history.chart(), emergence()};
}

std::vector<Milestone> DiffusionModel::milestones(std::size_t count, Random& random) const {
    count = std::min(count, std::max<std::size_t>(rowsWithin(1e10), 100));
    std::vector<Milestone> result;
    const auto add = [&](int round, const Denoiser& then) {
        result.push_back({round, decode(draw(then, count, {}, random), random)});
    };
    for (const History::Mark& mark : m_history.marks) {
        if (!mark.parameters.empty() && mark.round < m_round)
            add(mark.round, Denoiser(m_blueprint->network, widened(mark.parameters)));
    }
    add(m_round, denoiser());
    return result;
}

QCborMap DiffusionModel::save() const {
    return {{"version", stateVersion},
            {"blueprint", m_blueprint->save()},
            {"parameters", pack<float>(m_parameters)},
            {"round", m_round},
            {"history", saved(m_history)}};
}

std::unique_ptr<DiffusionModel> DiffusionModel::load(const Domain& domain, const QCborMap& state) {
    const qint64 version = state.value("version").toInteger();
    if (version > stateVersion)
        throw badInput(phrase("This model was made by a newer version of Understudy."),
                       phrase("Update Understudy to use it."));
    requireSound(version == stateVersion);
    auto blueprint = Blueprint::load(domain, state.value("blueprint"));
    std::vector<float> parameters = blueprint->unpackParameters(state.value("parameters"));
    const auto round = static_cast<int>(wholeWithin(state.value("round"), 0, 1 << 24));
    History history = loadedHistory(state.value("history"), parameters.size(), round);
    return std::make_unique<DiffusionModel>(domain, std::move(blueprint), std::move(parameters),
                                            round, std::move(history));
}

ModelWording DiffusionModel::wording() const {
    ModelWording wording = Model::wording();
    wording.mechanism = phrase("Each site's training is accounted as %1 Gaussian steps, at a "
                               "sampling rate of %2 and a noise multiplier of %3.",
                               m_history.paidRounds, m_history.rate, m_history.multiplier);
    return wording;
}

} // namespace understudy::diffusion
