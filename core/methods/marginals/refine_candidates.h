#pragma once

#include "core/methods/marginals/survey.h"

namespace understudy::marginals {

/// The marginals that the second stage may measure, and what a drawn population says of them.
class RefineCandidates {
public:
    /// Adds coarse groups and the parts of bins to the survey's attributes. A cell is worth
    /// measuring from about `noise` records on.
    RefineCandidates(Survey& survey, double noise, Random& random);

    const std::vector<CutBins>& cuts() const { return m_cuts; }
    /// The index among those of an attribute that is the parts of bins; else -1.
    int cutOf(int attribute) const;

    /// All queries, or of very many a fresh random part, for this population. Its last variables
    /// are those of cuts(). They last until the next call.
    std::vector<Candidate> offer(const Grid<std::uint16_t>& population, const Progress& progress);
    /// The counts that the population of the last offer() has, scaled to the real records.
    std::vector<float> estimate(const std::vector<int>& attributes) const;

private:
    void addLevels(int variable);
    void addQuery(graphical::Scope scope, double mostCells, int cutVariable = -1);
    void addScopes();

    Survey& m_survey;
    double m_noise;
    double m_clearCells; ///< A table of so many cells has about that many records in each.
    Random& m_random;
    std::vector<CutBins> m_cuts;
    std::map<int, int> m_coarse;        ///< For a variable that has coarse groups, their attribute.
    std::map<int, int> m_cutAttributes; ///< The same for the parts of its bins.
    std::vector<Query> m_queries;
    std::vector<std::vector<std::uint16_t>> m_columns; ///< The population, for each attribute.
};

} // namespace understudy::marginals
