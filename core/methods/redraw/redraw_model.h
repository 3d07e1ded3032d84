#pragma once

#include "core/methods/model.h"
#include "core/methods/redraw/guidance.h"
#include "core/methods/redraw/pixel_network.h"
#include "core/methods/redraw/recipe.h"

namespace understudy::redraw {

/// A mixture whose images are drawn over, and then guided toward their class.
class RedrawModel final : public Model {
public:
    struct Parts {
        std::shared_ptr<const Model> mixture;
        Style style;
        std::optional<Redrawer> redrawer;
        std::optional<Guidance> guidance;
        // The Poisson-sampled Gaussian steps that the run paid for.
        qint64 steps = 0;
        double rate = 0;
        double multiplier = 0;
    };

    explicit RedrawModel(Parts parts);
    static std::unique_ptr<Model> load(const Domain& domain, const QCborMap& state);

    Records sample(std::size_t count, const Selection& selection, Random& random) const override {
        return sampleWith({}, count, selection, random);
    }
    Records sampleWith(const Progress& progress, std::size_t count, const Selection& selection,
                       Random& random) const override;
    std::vector<View> views() const override;
    Matrix project(const Records& records) const override;
    bool decodesSlowly() const override;
    ModelWording wording() const override;
    QCborMap save() const override;

    const Parts& parts() const { return m_parts; }
    /// The same few images after each stage that the model has.
    Storyboard stages() const;

private:
    Parts m_parts;
};

} // namespace understudy::redraw
