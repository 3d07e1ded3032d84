#pragma once

#include "core/methods/marginals/history_chain.h"
#include "core/methods/marginals/marginal_model.h"

namespace understudy::marginals {

/// Draws people, each with their rows in order. Its variables are the bins of the modelled columns,
/// and then the place variables.
class HistoryModel final : public Model {
public:
    struct Parts {
        int limit = 1;    ///< The most rows that a person counted for.
        int mostRows = 1; ///< That a person is drawn with.
        std::vector<Bins> bins;
        std::vector<ChainStep>
            steps; ///< One for each column that is not inherited, each after its parents.
        std::vector<std::vector<double>> changes; ///< For each column; see measureChanges().
        bool isOrderDistinct = false;
        std::vector<Reading> readings;
    };

    HistoryModel(Domain domain, Parts parts)
        : Model(std::move(domain)), m_parts(std::move(parts)) {}
    static std::unique_ptr<HistoryModel> load(const Domain& domain, const QCborMap& state);

    /// It meets no condition by itself. The last person's rows may be cut short. With a frame, it
    /// completes all the rows of that.
    Records sample(std::size_t count, const Selection& selection, Random& random) const override;
    std::vector<View> views() const override;
    ModelWording wording() const override;
    QCborMap save() const override;

private:
    std::vector<double> decode(const ChainStep& step, std::size_t column,
                               const Population& population, Random& random) const;

    Parts m_parts;
};

} // namespace understudy::marginals
