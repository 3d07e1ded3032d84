#pragma once

#include "core/base/error.h"
#include "core/methods/marginals/marginal_model.h"
#include "core/methods/marginals/workload.h"
#include "core/methods/method.h"
#include "core/numeric/graphical/estimator.h"

#include <map>

namespace understudy::marginals {

/// Something to measure: a marginal in which each variable has its own bins or coarser groups.
struct Query {
    graphical::Scope scope;
    std::vector<int> attributes; ///< For each variable, an index into the survey's attributes.
    std::vector<std::uint32_t> pooling; ///< For each cell of the scope, the query's cell.
    std::size_t cells = 0;
    double weight = 1;
};

/// A query with what the model expects of it, and the error that measuring it would leave.
struct Candidate {
    const Query* query = nullptr;
    std::vector<float> estimate;
    double penalty = 0;
};

/// A candidate for one choice. `price` is the further error that it must mend to be worth it.
struct Offer {
    const Candidate* candidate = nullptr;
    double price = 0;
};

/// The noisy counts of some attributes, the last fastest.
struct Measurement {
    std::vector<int> attributes;
    std::vector<double> counts;
    std::vector<double> noise;
};

/// The mean error that measuring with this noise leaves in a cell of about `count` records.
double errorLeft(double count, double noise);

/// What AIM and MST have in common: the binned columns, the marginals measured so far, and the
/// model fitted to them. It begins with the columns' histograms.
class Survey {
public:
    /// A variable as an attribute sees it. The first attributes are the variables' own bins.
    struct Level {
        int variable = 0;                  ///< -1 for that of the row before.
        std::vector<std::uint16_t> groups; ///< For each bin; empty for the parts of bins.
        QStringList names;                 ///< For each group or part.
    };

    /// The model's cliques may have `mostCells`, of which the rules take up to half.
    Survey(const Fitting& fitting, std::vector<Bins> bins, double mostCells);

    /// Where people have several rows, finds how far their counts can be clipped in L2.
    void chooseRadii(Allowance allowance);
    /// The factor by which that lowers the noise of a query.
    double noiseShare(const Query& query) const;

    /// The variables with more than one bin, since only those can be linked.
    const graphical::Scope& variables() const { return m_variables; }
    const Workload& workload() const { return m_workload; }
    graphical::Estimator& estimator() { return m_estimator; }
    const std::vector<Bins>& bins() const { return m_bins; }
    std::size_t sizeOf(int attribute) const { return m_attributes[attribute].size; }
    std::size_t attributes() const { return m_attributes.size(); }
    const Level& level(int attribute) const { return m_levels[attribute]; }
    const std::vector<Reading>& readings() const { return m_readings; }
    /// The histograms, and all that record() has added.
    const std::vector<Measurement>& measurements() const { return m_measurements; }
    Random& random() { return m_fitting.curator.random(); }

    /// Each adds an attribute of a variable, and returns its index: groups of its bins, or their
    /// parts.
    int addGroups(int variable, const std::vector<std::uint16_t>& groups);
    int addParts(int variable, const Bins& parts);

    /// The ways to measure a scope, the finest first. They live as long as the survey.
    const std::vector<Query>& queries(const graphical::Scope& scope);
    /// `chances` are the model's for the cells of the query's scope, and `noise` is that of the
    /// measurement in view.
    Candidate candidate(const Query& query, std::span<const double> chances, double noise) const;
    /// Picks, by the exponential mechanism, a candidate that the model gets badly wrong.
    const Candidate& choose(Allowance allowance, const std::vector<Offer>& offers);
    /// A variable in one row against itself in the row before, which varies slowest; its scope is
    /// that variable alone. It is in the variable's coarse groups if it has them and `coarse` is
    /// set.
    Query lagQuery(int variable, bool coarse);
    /// The noisy counts of a query that should hold about `mass` records.
    NoisyCounts count(Allowance allowance, const Query& query, double mass);
    /// Measures a query over all records.
    const Measurement& record(Allowance allowance, const Query& query);
    /// The same, and gives it to the estimator, which is not refitted yet.
    void measure(Allowance allowance, const Query& query);
    /// Counts several queries in one round, each with the weight's part of `allowance`. A site
    /// takes their attributes from the coordinator, and needs no more than this.
    std::vector<NoisyCounts> countTogether(Allowance allowance,
                                           const std::vector<std::vector<int>>& attributes,
                                           const std::vector<double>& weights);
    /// Gives such counts to the estimator, which is not refitted yet.
    void observe(const Query& query, NoisyCounts noisy);

    void show() const;
    /// Fits the model again. An `effort` below 1 stops sooner, which will do between rounds.
    void refit(double effort, const Progress& progress);

    /// Fits with full effort. The field's tree is as a stored model's will be.
    graphical::Field lastFit(const Progress& progress);
    /// Gives up the model, which draws records of `domain`.
    std::unique_ptr<Model> finish(Domain domain, graphical::Field field, Refinement refinement);

private:
    void addLevel(int variable, std::vector<std::uint16_t> groups, Attribute attribute);
    void addCoarseLevel(int variable);
    /// Gives weighed rows their full share of the field, and returns how many there are for each
    /// unit of weight.
    double undoWeights(graphical::Field& field) const;
    /// Scales counts that were clipped for each person back to about `mass` records.
    void undoClipping(const Query& query, double mass, NoisyCounts& noisy) const;
    void addReading(const Query& query, const std::vector<double>& counts,
                    const std::vector<double>& noise);

    const Fitting& m_fitting;
    std::vector<Bins> m_bins;
    Workload m_workload;
    graphical::Estimator m_estimator;
    graphical::Scope m_variables;
    std::vector<Attribute> m_attributes; ///< Each variable's bins, and then the coarse levels.
    std::vector<Level> m_levels;         ///< For each attribute.
    std::map<graphical::Scope, std::vector<Query>> m_queries;
    std::vector<Reading> m_readings;
    std::vector<Measurement> m_measurements;
    int m_round = 0;
};

/// AIM: each round measures the marginal that the model gets most wrong, until the budget is gone.
/// `rounds` sets the first rounds' cost, and the model's cliques stay within `mostCells`.
void runAim(Survey& survey, Allowance choosing, Allowance measuring, double rounds,
            double mostCells, const Progress& progress);

/// AIM across sites, where no party has the exact counts that the exponential mechanism needs. It
/// takes a noisy look at many coarse pairs, and chooses from that. If a site drops out, it warns
/// and keeps the rounds so far.
void runJointAim(Survey& survey, const Fitting& fitting, Allowance choosing, Allowance measuring,
                 double rounds, double mostCells, const Progress& progress);

/// Starts the survey's model from the links of public records, in at most `mostCells`. They cost
/// nothing, and AIM then measures where the private records differ (Fuentes et al., arXiv
/// 2403.07797).
void startFromPublic(Survey& survey, const Fitting& fitting, const SideData& data, double mostCells,
                     const Progress& progress);

/// MST: measures the pairs of a spanning tree of strong links.
void runMst(Survey& survey, Allowance choosing, Allowance measuring, const Progress& progress);

} // namespace understudy::marginals
