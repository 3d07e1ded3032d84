#pragma once

#include "core/methods/marginals/refinement.h"
#include "core/methods/model.h"

namespace understudy::marginals {

/// The most cells that the cliques of a model may have, beyond those of single columns.
inline constexpr double mostModelCells = 1 << 22;

/// The fullest cells of one noisy marginal, kept to be shown.
struct Reading {
    int round = 0;
    std::vector<int> variables;
    std::size_t cells = 0; ///< Of the whole marginal.
    QStringList names;
    std::vector<double> counts;
    std::vector<double> noise; ///< The standard deviation on each count.
};

LinkGraph linkGraph(const Domain& domain, const std::vector<Reading>& readings);

/// The sharpest reading of each set of columns. With `hasLags`, one of a single column is of that
/// and the row before.
std::vector<MeasuredLink> measuredLinks(const Domain& domain, const std::vector<Reading>& readings,
                                        bool hasLags);

QCborValue savedReadings(const std::vector<Reading>& readings);
QCborValue savedBins(const std::vector<Bins>& bins);
/// Each throws BadInput unless `stored` is whole, and fits the domain's modelled columns.
std::vector<Reading> loadedReadings(const Domain& domain, const QCborValue& stored);
std::vector<Bins> loadedBins(const Domain& domain, const QCborValue& stored);

/// The column of PrivateRecords::sizeClasses, which is fitted after the others and never drawn.
Column sizeColumn(std::size_t classes);
/// `domain` with that column, unless there are no classes.
Domain withSizeColumn(Domain domain, std::size_t classes);

/// A graphical model whose variables are the bins of the modelled columns, in order.
class MarginalModel final : public Model {
public:
    /// With `sizeClasses`, the last variable is sizeColumn().
    MarginalModel(Domain domain, std::size_t sizeClasses, std::vector<Bins> bins,
                  graphical::Field field, Refinement refinement, std::vector<Reading> readings);
    static std::unique_ptr<MarginalModel> load(const Domain& domain, const QCborMap& state);

    /// Meets all conditions exactly, however rare they are.
    Records sample(std::size_t count, const Selection& selection, Random& random) const override;
    std::vector<View> views() const override;
    ModelWording wording() const override;
    QCborMap save() const override;

    const graphical::Field& field() const { return m_field; }

private:
    graphical::Sampler samplerGiven(const std::vector<Condition>& conditions) const;
    /// Turns the bins that a sampler drew into cells.
    Records decode(const Grid<std::uint16_t>& drawn, Random& random) const;
    /// Empty when too few records meet the conditions to draw them by rejection.
    std::optional<Records> drawCommon(std::size_t count, const std::vector<Condition>& conditions,
                                      Random& random) const;

    std::size_t m_sizeClasses;
    std::vector<std::size_t> m_columns; ///< For each variable, its column.
    std::vector<Bins> m_bins;
    graphical::Field m_field;
    Refinement m_refinement;
    std::vector<Reading> m_readings;
    graphical::Sampler m_sampler;
};

} // namespace understudy::marginals
