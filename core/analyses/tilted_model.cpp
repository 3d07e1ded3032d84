#include "core/analyses/tilted_model.h"

#include "core/analyses/tilt.h"
#include "core/base/packing.h"
#include "core/data/rules/rule_book.h"

#include <QCborMap>

#include <numeric>

namespace understudy {
namespace analyses {
namespace {

constexpr int tiltVersion = 1;
constexpr std::size_t largestPool = 50'000;
/// A draw is balanced only with this many units for each moment. A smaller one would be bent.
constexpr std::size_t unitsForEachMoment = 10;

/// One draw from a tilted model.
///
/// It starts from a draw of the model's own and changes as few units as it can, since a model may
/// spread its rows more evenly than chance would. A unit stays with a chance of its ratio, and the
/// gaps are filled with units in proportion to how far their ratio exceeds 1. Then some are swapped
/// for spare ones until the moments meet their aims in this very draw, and not only on average.
class TiltedDraw {
public:
    TiltedDraw(const Model& model, const Tilt& tilt, const RuleBook& rules,
               const Selection& selection, Random& random)
        : m_model(model), m_tilt(tilt), m_rules(rules), m_selection(selection), m_random(random) {
        for (std::size_t j = 0; j < tilt.emphases.size(); ++j) {
            if (tilt.emphases[j] > 0)
                m_balanced.push_back(j);
        }
    }

    Records draw(std::size_t count, const Progress& progress) {
        // The ratios average 1 over all rows, but not over those that meet a condition.
        const bool isWhole = m_selection.conditions.empty() && !m_selection.cluster;
        if (isWhole)
            sift(count, progress.part(0, 1 / m_tilt.most),
                 [&](double ratio) { return m_random.uniform() < ratio ? &m_chosen : nullptr; });
        const bool balances = isWhole && !m_balanced.empty() &&
                              m_chosen.units.size() >= unitsForEachMoment * m_balanced.size();
        const std::size_t spares = balances ? count / 4 + 200 : 0;
        const double floor = isWhole ? 1 : 0;
        const double effort = m_tilt.most * static_cast<double>(count);
        for (double drawn = 0; m_chosen.rows < count || m_spare.rows < spares;) {
            // Where the tilt leaves a condition next to no chance, the model's own rows must do.
            const bool givesUp = drawn > 30 * effort + 20'000;
            const std::size_t pool = std::clamp<std::size_t>(count, 1000, largestPool);
            const auto share = [&] { return std::min(1.0, (count + drawn) / (count + effort)); };
            const double before = share();
            drawn += static_cast<double>(pool);
            sift(pool, progress.part(before, share()), [&](double ratio) -> Group* {
                if (m_chosen.rows < count &&
                    (givesUp || m_random.uniform(floor, m_tilt.most) < ratio))
                    return &m_chosen;
                const bool isSpare = givesUp || m_random.uniform(0, m_tilt.most) < ratio;
                return m_spare.rows < spares && isSpare ? &m_spare : nullptr;
            });
        }
        m_random.shuffle(m_chosen.units);
        if (balances)
            balance();
        return gather(count);
    }

private:
    struct Unit {
        std::size_t first = 0; ///< Its first row among those that were kept.
        std::size_t rows = 0;
        std::size_t misses = 0; ///< Its row of misses.
    };
    struct Group {
        std::vector<Unit> units;
        std::size_t rows = 0;
    };

    /// Draws about `count` rows, and puts each unit in the group that its ratio gets, if any.
    void sift(std::size_t count, const Progress& progress,
              const std::function<Group*(double)>& groupOf) {
        progress.checkpoint();
        const Records pool = drawWhole(m_model, m_rules, count, m_selection, m_random, progress);
        const std::vector<std::size_t> starts = unitStarts(pool.size, pool.people);
        const Matrix sums = m_tilt.moments.sumsOf(pool, starts);
        std::vector<std::size_t> kept;
        std::vector<float> misses(m_balanced.size());
        for (std::size_t unit = 0; unit < sums.rows(); ++unit) {
            const std::size_t rows = starts[unit + 1] - starts[unit];
            Group* group = groupOf(m_tilt.ratioOf(sums.row(unit), rows));
            if (group == nullptr)
                continue;
            group->units.push_back({m_kept.size + kept.size(), rows, m_misses.rows()});
            group->rows += rows;
            for (std::size_t row = starts[unit]; row < starts[unit + 1]; ++row)
                kept.push_back(row);
            std::ranges::transform(m_balanced, misses.begin(), [&](std::size_t j) {
                return static_cast<float>((sums(unit, j) - rows * m_tilt.aims[j]) *
                                          m_tilt.emphases[j]);
            });
            m_misses.append(misses);
        }
        m_kept.append(pool.select(kept));
    }

    void balance() {
        std::vector<double> total(m_balanced.size());
        for (const Unit& unit : m_chosen.units)
            std::ranges::transform(total, m_misses.row(unit.misses), total.begin(), std::plus());
        double square = std::inner_product(total.begin(), total.end(), total.begin(), 0.0);
        // A hundredth of a standard error.
        const double enough = 1e-4 * static_cast<double>(m_chosen.units.size());
        // Only units of one size are swapped, which keeps the number of rows.
        std::ranges::stable_sort(m_spare.units, {}, &Unit::rows);
        const std::size_t tries = 10 * m_chosen.units.size() + 50'000;
        for (std::size_t tried = 0; tried < tries && square > enough; ++tried) {
            Unit& leaving = m_chosen.units[m_random.below(m_chosen.units.size())];
            const auto alike =
                std::ranges::equal_range(m_spare.units, leaving.rows, {}, &Unit::rows);
            if (alike.empty())
                continue;
            Unit& coming = alike[m_random.below(alike.size())];
            const std::span<const float> out = m_misses.row(leaving.misses);
            const std::span<const float> in = m_misses.row(coming.misses);
            double after = 0;
            for (std::size_t j = 0; j < total.size(); ++j)
                after += (total[j] + in[j] - out[j]) * (total[j] + in[j] - out[j]);
            if (!(after < square))
                continue;
            for (std::size_t j = 0; j < total.size(); ++j)
                total[j] += double{in[j]} - out[j];
            square = after;
            std::swap(leaving, coming);
        }
    }

    Records gather(std::size_t count) const {
        std::vector<std::size_t> rows;
        std::vector<std::size_t> people;
        for (std::size_t person = 0; rows.size() < count; ++person) {
            const Unit& unit = m_chosen.units[person];
            for (std::size_t row = 0; row < unit.rows && rows.size() < count; ++row)
                rows.push_back(unit.first + row);
            people.resize(rows.size(), person);
        }
        Records records = m_kept.select(rows);
        if (!records.people.empty())
            records.people = std::move(people);
        return records;
    }

    const Model& m_model;
    const Tilt& m_tilt;
    const RuleBook& m_rules;
    const Selection& m_selection;
    Random& m_random;
    std::vector<std::size_t> m_balanced; ///< The moments with an emphasis.
    Records m_kept;
    Matrix m_misses; ///< For each unit that was kept: those moments less their aims, emphasised.
    Group m_chosen;
    Group m_spare;
};

class TiltedModel final : public Model {
public:
    TiltedModel(std::shared_ptr<const Model> model, Tilt tilt)
        : Model(model->domain()),
          m_model(std::move(model)),
          m_tilt(std::move(tilt)),
          m_rules(domain()) {}

    Records sample(std::size_t count, const Selection& selection, Random& random) const override {
        return sampleWith({}, count, selection, random);
    }
    Records sampleWith(const Progress& progress, std::size_t count, const Selection& selection,
                       Random& random) const override {
        if (count == 0)
            return m_model->sample(count, selection, random);
        return TiltedDraw(*m_model, m_tilt, m_rules, selection, random).draw(count, progress);
    }

    std::vector<View> views() const override { return m_model->views(); }
    Matrix project(const Records& records) const override { return m_model->project(records); }
    std::vector<Milestone> milestones(std::size_t count, Random& random) const override {
        return m_model->milestones(count, random);
    }
    std::optional<std::size_t> distinctRecords() const override {
        return m_model->distinctRecords();
    }
    std::optional<std::size_t> largestDraw() const override { return m_model->largestDraw(); }
    ModelWording wording() const override {
        ModelWording words = m_model->wording();
        words.postProcessing +=
            ' ' + phrase("Rows are then kept or drawn again, so that they agree "
                         "with the noisy analyses and weighted sums.");
        return words;
    }
    /// The model's own state lies one level down, so that a version without tilts refuses the file.
    QCborMap save() const override {
        return {{"tilt_version", tiltVersion}, {"tilt", m_tilt.save()}, {"model", m_model->save()}};
    }

private:
    std::shared_ptr<const Model> m_model;
    Tilt m_tilt;
    RuleBook m_rules;
};

} // namespace

Records drawWhole(const Model& model, const RuleBook& rules, std::size_t count,
                  const Selection& selection, Random& random, const Progress& progress) {
    Records records = model.sampleWith(progress, count, selection, random);
    const std::vector<char> obeys = rules.repair(records, random);
    std::vector<std::size_t> kept;
    for (std::size_t row = 0; row < records.size; ++row) {
        if (obeys[row] != 0 &&
            (records.people.empty() || records.people[row] != records.people.back()))
            kept.push_back(row);
    }
    // With none left, it is for the caller to find that the rules cannot be met.
    return kept.empty() || kept.size() == records.size ? records : records.select(kept);
}

std::shared_ptr<const Model> tilted(std::shared_ptr<const Model> model, Tilt tilt) {
    return std::make_shared<TiltedModel>(std::move(model), std::move(tilt));
}

} // namespace analyses

std::shared_ptr<const Model>
loadWithTilt(const QCborMap& state,
             const std::function<std::shared_ptr<const Model>(const QCborMap&)>& load) {
    const QCborValue version = state.value("tilt_version");
    if (version.isUndefined())
        return load(state);
    if (version.toInteger() > analyses::tiltVersion)
        throw badInput(phrase("This model was made by a newer version of Understudy."),
                       phrase("Update Understudy to use it."));
    std::shared_ptr<const Model> model = load(state.value("model").toMap());
    requireSound(version == analyses::tiltVersion && model->domain().kind == DataKind::Table);
    analyses::Tilt tilt = analyses::Tilt::load(model->domain(), state.value("tilt").toMap());
    return analyses::tilted(std::move(model), std::move(tilt));
}

} // namespace understudy
