#include "core/methods/evolution/evolution_model.h"

#include "core/base/packing.h"
#include "core/base/parallel.h"
#include "core/features/classes.h"
#include "core/numeric/linalg.h"

#include <QCborArray>

#include <algorithm>
#include <numeric>

namespace understudy::evolution {
namespace {

constexpr int stateVersion = 1;

std::unique_ptr<Breeder> loadBreeder(const Domain& domain, const QCborMap& state) {
    if (state["version"].toInteger() > stateVersion)
        throw badInput(phrase("This evolution was saved by a newer version of Understudy."),
                       phrase("Update the program to open it."));
    requireSound(state["version"].toInteger() == stateVersion);
    const Generator& generator = findGenerator(state["generator"].toString());
    requireSound(std::ranges::count(generator.info().kinds, domain.kind) > 0);
    return generator.load(domain, state["breeder"].toMap());
}

/// A table's cell for a class; that after the last value stands for a missing label.
double cellOfClass(const Column& label, int group) {
    return group < label.values.size() ? group : std::nan("");
}

} // namespace

Survivors offspring(const Breeder& breeder, const Survivors& survivors,
                    std::span<const double> weights, std::size_t count, double degree,
                    Random& random) {
    const std::vector<std::size_t> copies = random.apportion(weights, count);
    std::vector<std::size_t> parents;
    for (std::size_t i = 0; i < copies.size(); ++i)
        parents.insert(parents.end(), copies[i], i);
    // The last marks of a systematic sample can be lost to rounding.
    parents.resize(count, std::ranges::max_element(weights) - weights.begin());
    Matrix genomes = survivors.genomes.select(parents);
    for (std::size_t begin = 0, end = 0; degree > 0 && begin < count; begin = end) {
        const int group = survivors.classes[parents[begin]];
        while (end < count && survivors.classes[parents[end]] == group)
            ++end;
        breeder.vary(group, degree, genomes.view().slice(begin, end), random);
    }
    const std::vector<std::size_t> order = random.permutation(count);
    Survivors result{genomes.select(order)};
    for (const std::size_t place : order)
        result.classes.push_back(survivors.classes[parents[place]]);
    return result;
}

std::unique_ptr<Model> EvolutionModel::make(const Domain& domain, Outcome outcome) {
    // The breeder sees every genome that is kept, and may rewrite them.
    std::vector<Matrix*> kept{&outcome.survivors.genomes};
    for (Round& round : outcome.rounds)
        kept.push_back(&round.genomes);
    std::vector<float> genes;
    for (const Matrix* genomes : kept)
        genes.insert(genes.end(), genomes->values().begin(), genomes->values().end());
    Matrix all = Matrix::adopt(std::move(genes), outcome.breeder.width());
    const QCborMap breeder = outcome.breeder.save(all, outcome.finalDegree);
    const float* next = all.data();
    for (Matrix* genomes : kept) {
        std::copy_n(next, genomes->values().size(), genomes->data());
        next += genomes->values().size();
    }

    QCborArray rounds;
    for (Round& round : outcome.rounds) {
        round.candidatePoints = outcome.plane.project(round.candidatePoints);
        round.survivorPoints = outcome.plane.project(round.survivorPoints);
        rounds << round.save();
    }
    return std::make_unique<EvolutionModel>(
        domain, QCborMap{{"version", stateVersion},
                         {"generator", outcome.generator},
                         {"breeder", breeder},
                         {"space", outcome.space.save()},
                         {"plane", pack<float>(outcome.plane.directions.values())},
                         {"genomes", pack<float>(outcome.survivors.genomes.values())},
                         {"weights", pack<double>(outcome.survivors.weights)},
                         {"classes", pack<int>(outcome.survivors.classes)},
                         {"final_degree", outcome.finalDegree},
                         {"rounds", rounds}});
}

EvolutionModel::EvolutionModel(const Domain& domain, const QCborMap& state)
    : Model(domain),
      m_state(state),
      m_breeder(loadBreeder(domain, state)),
      m_space(RecordSpace::load(domain, state["space"].toMap())),
      m_plane(loadPlane(m_space, domain, state["plane"])),
      m_survivors{unpackMatrix(state["genomes"], m_breeder->width()),
                  unpack<double>(state["weights"]), unpack<int>(state["classes"])},
      m_finalDegree(state["final_degree"].toDouble(-1)) {
    const auto& [genomes, weights, classes] = m_survivors;
    const qsizetype classCount = classNames(domain).size();
    requireSound(m_finalDegree >= 0 && m_finalDegree <= 1 && !genomes.empty() &&
                 weights.size() == genomes.rows() && classes.size() == genomes.rows() &&
                 std::ranges::is_sorted(classes) && classes.front() >= 0 &&
                 classes.back() < classCount &&
                 std::ranges::all_of(weights, [](double w) { return w > 0 && w <= 1.001; }));
    for (const auto& round : state["rounds"].toArray())
        m_rounds.push_back(Round::load(round.toMap(), m_breeder->width(), classCount));
    requireSound(!m_rounds.empty());
}

std::vector<double> EvolutionModel::weightsFor(const Selection& selection) const {
    std::optional<int> wanted = selection.label;
    for (const auto& [column, cell] : selection.conditions) {
        if (column == classColumn(domain()))
            wanted =
                static_cast<int>(std::isnan(cell) ? domain().columns[column].values.size() : cell);
    }
    std::vector<double> weights = m_survivors.weights;
    for (std::size_t i = 0; wanted && i < weights.size(); ++i)
        weights[i] *= m_survivors.classes[i] == *wanted ? 1 : 0;
    if (std::ranges::max(weights) <= 0)
        throw badInput(phrase("The model has no survivor of this class."),
                       phrase("Choose another class."));
    return weights;
}

Records EvolutionModel::render(Rows<const float> genomes, std::span<const int> classes) const {
    constexpr std::size_t batch = 256;
    std::vector<Records> parts((genomes.rows() + batch - 1) / batch);
    parallelRuns(genomes.rows(), batch, [&](std::size_t begin, std::size_t end, int) {
        parts[begin / batch] = m_breeder->render(genomes.slice(begin, end));
    });
    Records records;
    records.columns.resize(domain().columns.size());
    for (Records& part : parts)
        records.append(std::exchange(part, {}));
    expect(records.size == classes.size(), "a record for each genome");
    if (const auto label = classColumn(domain())) {
        records.columns[*label].resize(records.size);
        std::ranges::transform(classes, records.columns[*label].begin(), [&](int group) {
            return cellOfClass(domain().columns[*label], group);
        });
    } else if (domain().kind != DataKind::Table && !domain().classes.empty()) {
        records.labels.assign(classes.begin(), classes.end());
    }
    return records;
}

Records EvolutionModel::sample(std::size_t count, const Selection& selection,
                               Random& random) const {
    const Survivors drawn =
        offspring(*m_breeder, m_survivors, weightsFor(selection), count, m_finalDegree, random);
    return render(drawn.genomes, drawn.classes);
}

std::vector<View> EvolutionModel::views() const {
    Storyboard board{phrase("Evolution"), phrase("Round"), {}, true};
    // Points are all there in the plane, and vectors make no rows worth reading.
    const bool showsRecords = domain().kind != DataKind::Vectors && !m_space.ownPlane(domain());
    for (const Round& round : m_rounds) {
        Slide& slide = board.slides.emplace_back(round.slide(m_plane));
        std::vector<std::size_t> shown(std::min<std::size_t>(60, round.classes.size()));
        std::iota(shown.begin(), shown.end(), std::size_t{0});
        std::ranges::stable_sort(shown, {}, [&](std::size_t i) { return round.classes[i]; });
        std::vector<int> classes(shown.size());
        std::ranges::transform(shown, classes.begin(), [&](auto i) { return round.classes[i]; });
        if (showsRecords)
            slide.records = render(round.genomes.select(shown), classes);
    }
    return {std::move(board)};
}

Matrix EvolutionModel::project(const Records& records) const {
    const std::optional<RecordSpace> space = m_space.opened(domain());
    return space ? m_plane.project(space->encode(records)) : Matrix(0, 2);
}

std::vector<Milestone> EvolutionModel::milestones(std::size_t count, Random&) const {
    std::vector<Milestone> milestones;
    for (const Round& round : m_rounds) {
        const std::size_t size = std::min(count, round.classes.size());
        milestones.push_back({round.number, render(round.genomes.view().slice(0, size),
                                                   std::span(round.classes).first(size))});
    }
    return milestones;
}

std::optional<std::size_t> EvolutionModel::distinctRecords() const {
    return m_finalDegree > 0 ? m_breeder->distinctRecords() : m_survivors.weights.size();
}

} // namespace understudy::evolution
