#pragma once

#include "core/methods/mixing/settings.h"

namespace understudy::mixing {

/// How the mixes were made, for the views. It holds nothing of any site's messages.
struct Story {
    QStringList sites;
    MatrixD sizes; ///< Noisy, by site and class.
    Trust trust = Trust::Independent;
    double order = 0;
    /// For each class, the noise that a site adds of its own, on the scale of the model's rows.
    std::vector<double> noise;
};

Chart sizesChart(const Story& story, const QStringList& classes);

/// The released mixes. Sampling deals them out, and repeats them only when it runs out.
class MixingModel final : public Model {
public:
    /// `mixes` has each class's, standardised by `frame`.
    MixingModel(Domain domain, RecordSpace space, Frame frame, const std::vector<Matrix>& mixes,
                Story story);
    /// Throws BadInput unless `state` is whole and fits the domain.
    MixingModel(Domain domain, const QCborMap& state);

    Records sample(std::size_t count, const Selection& selection, Random& random) const override {
        return sampleWith({}, count, selection, random);
    }
    Records sampleWith(const Progress& progress, std::size_t count, const Selection& selection,
                       Random& random) const override;
    bool decodesSlowly() const override {
        return domain().kind == DataKind::Images && m_space.codec()->isSlow();
    }
    std::vector<View> views() const override;
    std::optional<std::size_t> distinctRecords() const override { return m_classes.size(); }
    QCborMap save() const override;

private:
    /// These mixes, standardised.
    Matrix standardised(std::span<const std::size_t> mixes) const;
    Records decode(Matrix standardised, std::span<const std::size_t> mixes,
                   const Progress& progress = {}) const;
    std::vector<std::size_t> matching(const Selection& selection) const;
    Storyboard messages() const;

    RecordSpace m_space;
    Frame m_frame;
    Story m_story;
    std::vector<double> m_steps; ///< What 1 stands for in each column of m_rows.
    Grid<std::int16_t> m_rows;
    std::vector<int> m_classes; ///< Of each row, in rising order.
};

} // namespace understudy::mixing
