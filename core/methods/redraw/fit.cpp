#include "core/methods/redraw/fit.h"

#include "core/base/packing.h"
#include "core/methods/continuation.h"
#include "core/methods/redraw/redraw_model.h"
#include "core/methods/redraw/trainers.h"

#include <QCborArray>
#include <QElapsedTimer>

namespace understudy::redraw {
namespace {

constexpr double mixtureProgress = 0.05;
constexpr double setUpProgress = 0.12;
constexpr std::size_t pretrainingSteps = 600;

class Fit {
public:
    explicit Fit(const Fitting& fitting)
        : m_fitting(fitting),
          m_curator(fitting.curator),
          m_continuation(fitting.continuation),
          m_shape(fitting.domain.shape),
          m_recipe(fitting.setting, m_curator.plan(), m_shape, fitting.domain.classes.size(),
                   fitting.domain.records),
          m_parts{.style = Style(fitting.setting.options)} {}

    std::unique_ptr<Model> run() {
        if (m_continuation != nullptr && m_continuation->model != nullptr)
            restore(*m_continuation);
        else
            fitMixture();
        try {
            save(*model());
            setUpNetworks();
            train();
        } catch (const Error& error) {
            if (error.kind() != Error::Kind::Cancelled || m_continuation == nullptr)
                throw;
            m_continuation->stopped = true;
            save(*model());
            m_fitting.warn(phrase("The run was stopped after round %1 of %2, and this is its model "
                                  "from then. The whole ε stays charged.",
                                  m_round, m_recipe.rounds));
        }
        return model();
    }

private:
    /// A checkpoint keeps these for the run's last segment.
    void warn(const QString& text) {
        m_warnings << text;
        m_fitting.warn(text);
    }

    void fitMixture() {
        const Setting base = baseSetting(m_fitting.setting);
        if (m_recipe.classifierSteps == 0)
            m_curator.giveBack(m_curator.claim(featuresStep));
        m_parts.mixture =
            baseMethod().fit({m_curator, m_fitting.domain, m_fitting.records, base,
                              m_fitting.progress.part(0, mixtureProgress), m_fitting.show,
                              [this](const QString& text) { warn(text); }});
        if (m_recipe.pixelSteps == 0)
            warn(phrase("There are too few images at this ε to learn their fine detail, so the "
                        "output is as smooth as the mixture's."));
    }

    /// Rounds that were lost count as taken.
    void restore(const Continuation& from) {
        const auto* earlier = dynamic_cast<const RedrawModel*>(from.model);
        const qint64 noted = from.state.value("used").toInteger(-1);
        requireSound(earlier != nullptr && earlier->domain().shape == m_shape &&
                     earlier->domain().classes == m_fitting.domain.classes && noted >= 0);
        m_parts = earlier->parts();
        for (const QCborValue warning : from.state.value("warnings").toArray())
            warn(warning.toString());
        const std::size_t inRound = std::max<std::size_t>(1, m_recipe.stepsInRound());
        m_round = (std::max<std::size_t>(from.used, noted) + inRound - 1) / inRound;
    }

    /// Each goes on from its averaged parameters in a checkpoint, or else starts afresh.
    void setUpNetworks() {
        const Progress& progress = m_fitting.progress;
        Random& random = m_curator.random();
        const std::size_t count = std::clamp<std::size_t>(4'000'000 / m_shape.values(), 32, 256);
        const Grid<std::uint8_t> images = m_parts.mixture->sample(count, {}, random).pixels;
        if (m_recipe.pixelSteps > 0)
            m_pixels.emplace(m_fitting, m_recipe,
                             m_parts.redrawer
                                 ? m_parts.redrawer->parameters()
                                 : pretrainPixels(m_shape, images, pretrainingSteps, random,
                                                  progress.part(mixtureProgress, setUpProgress)));
        if (m_recipe.classifierSteps == 0)
            return;
        progress.report(phrase("Measuring patches"), setUpProgress);
        ClassifierTrainer classifier(
            m_fitting, m_recipe,
            m_parts.guidance
                ? *m_parts.guidance
                : Guidance(m_shape, PatchFeatures::chooseFilters(m_shape, images, random),
                           m_fitting.domain.classes.size()),
            images);
        if (!m_parts.guidance)
            classifier.centre(m_curator, m_curator.claim(featuresStep), m_fitting.domain.records);
        m_classifier.emplace(std::move(classifier));
    }

    void train() {
        const std::size_t used = m_round * m_recipe.stepsInRound();
        if (used >= m_recipe.steps())
            return;
        const auto stream = m_curator.beginGradients(
            networksStep,
            {.rate = m_recipe.rate, .steps = m_recipe.steps() - used, .otherRounds = used});
        m_parts.steps = static_cast<qint64>(m_recipe.steps());
        m_parts.rate = m_recipe.rate;
        m_parts.multiplier = stream->multiplier();
        while (m_round < m_recipe.rounds) {
            if (!m_sinceShown.isValid() || m_sinceShown.hasExpired(m_interval))
                showAndSave();
            const double done = static_cast<double>(m_round) / static_cast<double>(m_recipe.rounds);
            m_fitting.progress.report(phrase("Training"), std::lerp(setUpProgress, 1, done));
            // A round counts once it is begun.
            ++m_round;
            if (m_classifier)
                m_classifier->trainRound(*stream, m_round);
            if (m_pixels)
                m_pixels->trainRound(*stream, m_round);
        }
    }

    std::unique_ptr<RedrawModel> model() const {
        RedrawModel::Parts parts = m_parts;
        if (m_pixels)
            parts.redrawer.emplace(m_shape, m_pixels->parameters());
        if (m_classifier)
            parts.guidance = m_classifier->guidance();
        return std::make_unique<RedrawModel>(std::move(parts));
    }

    void save(const Model& latest) const {
        if (m_continuation != nullptr && m_continuation->save)
            m_continuation->save(latest,
                                 {{"used", static_cast<qint64>(m_round * m_recipe.stepsInRound())},
                                  {"warnings", QCborArray::fromStringList(m_warnings)}});
    }

    void showAndSave() {
        m_sinceShown.start();
        const std::unique_ptr<RedrawModel> latest = model();
        save(*latest);
        m_fitting.show(latest->stages());
        m_interval = std::max<qint64>(2000, 30 * m_sinceShown.restart());
    }

    const Fitting& m_fitting;
    Curator& m_curator;
    Continuation* m_continuation;
    ImageShape m_shape;
    Recipe m_recipe;
    RedrawModel::Parts m_parts;
    std::optional<PixelTrainer> m_pixels;
    std::optional<ClassifierTrainer> m_classifier;
    QStringList m_warnings;
    std::size_t m_round = 0;
    QElapsedTimer m_sinceShown;
    qint64 m_interval = 0; ///< In milliseconds.
};

} // namespace

std::unique_ptr<Model> fitRedraw(const Fitting& fitting) {
    return Fit(fitting).run();
}

} // namespace understudy::redraw
