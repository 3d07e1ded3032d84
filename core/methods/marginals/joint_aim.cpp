#include "core/base/packing.h"
#include "core/methods/marginals/survey.h"
#include "core/numeric/graphical/pair_tables.h"
#include "core/privacy/sites/joint.h"

#include <QCborArray>

namespace understudy::marginals {
namespace {

/// The look's part of all that is spent on links.
constexpr double lookShare = 0.3;
/// It takes only as many pairs as leave the records this many times the noise on each count, and as
/// many cells of a pair as leave the mean count that many times it.
constexpr double lookClarity = 150;
constexpr double lookCellClarity = 6;
constexpr std::size_t mostLookedAt = 2000;
/// The measuring rounds. Each lets the next choose by a sharper model.
constexpr int jointRounds = 4;
/// How much more error the finest form of a pair is taken to mend than the form that was looked at.
constexpr double gainOfDetail = 0.8;
/// As in aim.cpp: the error, as a share of the records, that is worth the whole size cap.
constexpr double jointSizePrice = 0.1;
constexpr double pickEffort = 0.05;

/// The coordinator's order for one round: which marginals, and what each takes.
struct RoundOrder {
    double fraction = 0; ///< Of the allowance that is left.
    std::vector<std::vector<int>> attributes;
    std::vector<double> weights;

    void add(const Query& query, double weight) {
        attributes.push_back(query.attributes);
        weights.push_back(weight);
    }

    QByteArray toBytes() const {
        std::vector<qint32> flat;
        for (const std::vector<int>& pair : attributes)
            flat.insert(flat.end(), pair.begin(), pair.end());
        return QCborArray{fraction, pack<qint32>(flat), pack<double>(weights)}
            .toCborValue()
            .toCbor();
    }

    /// Throws BadInput unless it asks for pairs of the survey's attributes.
    static RoundOrder fromBytes(const QByteArray& bytes, const Survey& survey) {
        const QCborValue stored = QCborValue::fromCbor(bytes);
        const std::vector<qint32> flat = unpack<qint32>(stored[1]);
        RoundOrder order{stored[0].toDouble(), {}, unpack<double>(stored[2])};
        requireSound(
            flat.size() == 2 * order.weights.size() && order.weights.size() <= mostLookedAt &&
            (flat.empty() || (order.fraction > 1e-6 && order.fraction <= 1)) &&
            std::ranges::all_of(order.weights,
                                [](double weight) { return weight > 1e-3 && weight < 1e3; }) &&
            std::ranges::all_of(flat, [&](qint32 index) {
                return index >= 0 && std::cmp_less(index, survey.attributes());
            }));
        for (std::size_t i = 0; i < flat.size(); i += 2) {
            requireSound(survey.level(flat[i]).variable < survey.level(flat[i + 1]).variable);
            order.attributes.push_back({flat[i], flat[i + 1]});
        }
        return order;
    }
};

class JointAim {
public:
    JointAim(Survey& survey, Curator& curator, Allowance allowance, double rounds, double mostCells,
             const Progress& progress)
        : m_survey(survey),
          m_estimator(survey.estimator()),
          m_curator(curator),
          m_allowance(std::move(allowance)),
          m_links(rounds),
          m_mostCells(mostCells),
          m_progress(progress) {}

    void run() {
        const bool coordinates = m_curator.seat()->keys == nullptr;
        for (int round = 0; round <= jointRounds; ++round) {
            m_progress.report(phrase("Measuring links between columns"),
                              round / (jointRounds + 1.0));
            const RoundOrder order = RoundOrder::fromBytes(m_curator.order([&] {
                return (round == 0 ? planLook() : planRound(round)).toBytes();
            }),
                                                           m_survey);
            if (order.weights.empty())
                break;
            std::vector<NoisyCounts> counts = m_survey.countTogether(
                m_allowance.take(order.fraction), order.attributes, order.weights);
            for (std::size_t index = 0; coordinates && index < counts.size(); ++index)
                takeIn(queryOf(order.attributes[index]), std::move(counts[index]), round == 0);
            if (coordinates)
                m_survey.show();
        }
    }

    /// Gives the model the looks that it has no sharper measurement of. After a drop-out, those of
    /// the strongest links are all that there is.
    void useLooks(bool picksLinks) {
        if (picksLinks && !m_looks.empty())
            (void)pickLinks(static_cast<std::size_t>(m_links), m_looks.begin()->second.counts.noise,
                            1);
        for (auto& [scope, look] : m_looks) {
            if (tree().cliqueOf(scope) >= 0)
                useLook(look);
        }
    }

private:
    struct Look {
        const Query* query = nullptr;
        NoisyCounts counts;
        bool isUsed = false;
        const Query* measured = nullptr; ///< The form in which it was measured again, if it was.
    };

    const graphical::JunctionTree& tree() const { return m_estimator.field().tree; }

    const Query& queryOf(const std::vector<int>& attributes) {
        const std::vector<Query>& forms = m_survey.queries(
            {m_survey.level(attributes[0]).variable, m_survey.level(attributes[1]).variable});
        return *std::ranges::find(forms, attributes, &Query::attributes);
    }

    void useLook(Look& look) {
        if (!std::exchange(look.isUsed, true))
            m_survey.observe(*look.query, look.counts);
    }

    void takeIn(const Query& query, NoisyCounts counts, bool isLook) {
        if (isLook) {
            m_looks[query.scope] = {&query, std::move(counts)};
            return;
        }
        Look& look = m_looks.at(query.scope);
        useLook(look);
        look.measured = &query;
        m_survey.observe(query, std::move(counts));
    }

    /// The part of the allowance that the sites' ledgers still have.
    double usable() const {
        const double forfeited = m_curator.seat()->exchange->forfeited();
        return forfeited == 0 ? 1 : 1 - (forfeited + 1e-6) / m_allowance.share();
    }

    static double costOf(const Query& query) {
        return std::clamp(std::pow(query.weight * static_cast<double>(query.cells) / 64, 0.4), 0.25,
                          4.0);
    }

    /// Favoured pairs first, and then those of columns that lie near each other.
    RoundOrder planLook() {
        RoundOrder order{lookShare * usable()};
        if (order.fraction < 1e-3)
            return order;
        const graphical::Scope& variables = m_survey.variables();
        std::vector<graphical::Scope> pairs;
        for (std::size_t apart = 1; apart < variables.size(); ++apart) {
            for (std::size_t first = 0; first + apart < variables.size(); ++first) {
                const graphical::Scope pair{variables[first], variables[first + apart]};
                if (pairs.size() < mostLookedAt || m_survey.workload().weight(pair) > 1)
                    pairs.push_back(pair);
            }
        }
        std::ranges::stable_sort(pairs, std::greater(), [&](const graphical::Scope& pair) {
            return m_survey.workload().weight(pair);
        });
        const double clarity =
            m_estimator.total() / m_allowance.countNoise() * std::sqrt(order.fraction);
        const double most = std::max(std::pow(clarity / lookClarity, 2),
                                     2.0 * static_cast<double>(variables.size()));
        pairs.resize(
            std::min({pairs.size(), mostLookedAt, static_cast<std::size_t>(std::min(most, 1e9))}));
        const double mostCells = clarity / std::sqrt(pairs.size()) / lookCellClarity;
        for (const graphical::Scope& pair : pairs) {
            const Query& query =
                *std::ranges::max_element(m_survey.queries(pair), {}, [&](const Query& form) {
                    const auto cells = static_cast<double>(form.cells);
                    return cells <= mostCells ? cells : -cells;
                });
            order.add(query, query.weight);
        }
        return order;
    }

    /// An estimate of ‖real counts − model's‖₁ in the form that was looked at. Each cell's gap is
    /// shrunk by how far all of them exceed the noise, unless it stands out by itself.
    double errorOf(const Look& look, std::span<const double> chances) const {
        const Candidate expected = m_survey.candidate(*look.query, chances, 0);
        const double variance = look.counts.noise * look.counts.noise;
        double excess = 0;
        double clear = 0;
        for (std::size_t cell = 0; cell < expected.estimate.size(); ++cell) {
            const double square = std::pow(look.counts.values[cell] - expected.estimate[cell], 2);
            excess += square - variance;
            clear += std::sqrt(std::max(0.0, square - 4 * variance));
        }
        const auto cells = static_cast<double>(expected.estimate.size());
        return std::max(
            clear - 0.05 * cells * look.counts.noise,
            0.5 * std::sqrt(cells * std::max(0.0, excess - std::sqrt(2 * cells) * variance)));
    }

    struct Pick {
        double gain = 0;
        Look* look = nullptr;
        const Query* query = nullptr;
    };

    Pick bestForm(Look& look, std::span<const double> chances, double noise) {
        const double error = errorOf(look, chances);
        const std::vector<Query>& forms = m_survey.queries(look.query->scope);
        const double finest =
            std::log(static_cast<double>(forms.front().cells) / look.query->cells);
        Pick best{-HUGE_VAL, &look, look.query};
        for (const Query& form : forms) {
            const double detail =
                finest > 0 ? std::log(static_cast<double>(form.cells) / look.query->cells) / finest
                           : 0;
            const double left =
                m_survey.candidate(form, chances, noise / std::sqrt(costOf(form))).penalty;
            const double gain = form.weight * (error * (1 + gainOfDetail * detail) - left);
            if (gain > best.gain)
                best = {gain, &look, &form};
        }
        return best;
    }

    /// The links that the model gets most wrong, and that keep it within `part` of its cap. The
    /// model takes in the look at each, so that the next mends something else.
    std::vector<const Query*> pickLinks(std::size_t most, double noise, double part) {
        std::vector<const Query*> picked;
        for (bool grew = true; grew && picked.size() < most;) {
            m_survey.refit(pickEffort, m_progress);
            const graphical::PairTables tables(m_estimator.beliefs(), m_survey.variables(),
                                               m_progress);
            std::vector<Pick> picks;
            for (auto& [scope, look] : m_looks) {
                if (!look.isUsed)
                    picks.push_back(bestForm(look, tables.table(scope[0], scope[1]), noise));
            }
            std::ranges::sort(picks, std::greater(), &Pick::gain);
            std::vector<bool> touched(tree().sizes().size());
            grew = false;
            double bestGain = 0;
            for (const Pick& pick : picks) {
                const graphical::Scope& scope = pick.query->scope;
                if (pick.gain <= bestGain / 2 || picked.size() == most)
                    break;
                const double growth = std::min(tree().linkCosts(scope[0])[scope[1]],
                                               tree().linkCosts(scope[1])[scope[0]]);
                if (touched[scope[0]] || touched[scope[1]] ||
                    growth > std::max(0.0, m_mostCells * part - tree().cells()) ||
                    pick.gain < pick.query->weight * jointSizePrice * m_estimator.total() * growth /
                                    m_mostCells)
                    continue;
                bestGain = std::max(bestGain, pick.gain);
                touched[scope[0]] = touched[scope[1]] = grew = true;
                useLook(*pick.look);
                picked.push_back(pick.query);
            }
        }
        return picked;
    }

    /// New links get a usual round each. The last round, or one that finds none, spends all that is
    /// left on every link so far.
    RoundOrder planRound(int round) {
        const double roundsLeft = jointRounds - round + 1;
        const double each = m_links / jointRounds;
        RoundOrder order;
        if (m_allowance.empty() || usable() < 1e-3)
            return order;
        const double noise = m_allowance.countNoise() * std::sqrt(each * roundsLeft / usable());
        m_survey.refit(0.2, m_progress);
        m_estimator.adaptPriors();
        for (const Query* query : pickLinks(static_cast<std::size_t>(std::ceil(each)), noise,
                                            0.1 + 0.9 * round / jointRounds))
            order.add(*query, costOf(*query));
        const double cost = std::accumulate(order.weights.begin(), order.weights.end(), 0.0);
        order.fraction = usable() * std::min(cost / each, 1.3) / roundsLeft;
        if (round < jointRounds && !order.weights.empty())
            return order;
        const double spare = std::max(0.0, each * roundsLeft - cost);
        double earlier = 0;
        for (const auto& [scope, look] : m_looks)
            earlier += look.measured != nullptr ? costOf(*look.measured) : 0;
        for (const auto& [scope, look] : m_looks) {
            if (look.measured != nullptr && spare > 0.1 * earlier)
                order.add(*look.measured, costOf(*look.measured) * std::min(spare / earlier, 50.0));
        }
        // With no link in sight, a second look sharpens the columns' own counts.
        for (auto look = m_looks.begin(); earlier + cost == 0 && look != m_looks.end(); ++look) {
            if (look->first[1] - look->first[0] == 1 || m_looks.size() == 1)
                order.add(*look->second.query, 1);
        }
        order.fraction = usable();
        return order;
    }

    Survey& m_survey;
    graphical::Estimator& m_estimator;
    Curator& m_curator;
    Allowance m_allowance;
    double m_links; ///< About how many to measure.
    double m_mostCells;
    const Progress& m_progress;
    std::map<graphical::Scope, Look> m_looks;
};

} // namespace

void runJointAim(Survey& survey, const Fitting& fitting, Allowance choosing, Allowance measuring,
                 double rounds, double mostCells, const Progress& progress) {
    measuring.merge(std::move(choosing));
    JointAim aim(survey, fitting.curator, std::move(measuring), rounds, mostCells, progress);
    try {
        aim.run();
        aim.useLooks(false);
    } catch (const SiteLost&) {
        fitting.warn(phrase("The run ended early, so this is the model of its last whole round, "
                            "and it lacks some links."));
        aim.useLooks(true);
    }
}

} // namespace understudy::marginals
