#include "core/methods/redraw/redraw_model.h"

#include "core/base/packing.h"
#include "core/base/parallel.h"
#include "core/numeric/linalg.h"

namespace understudy::redraw {
namespace {

constexpr int stateVersion = 1;
/// The images that one thread draws side by side.
constexpr std::size_t drawnTogether = 12;

} // namespace

RedrawModel::RedrawModel(Parts parts) : Model(parts.mixture->domain()), m_parts(std::move(parts)) {}

std::unique_ptr<Model> RedrawModel::load(const Domain& domain, const QCborMap& state) {
    if (state["version"].toInteger() > stateVersion)
        throw badInput(phrase("This model was saved by a newer version of Understudy."),
                       phrase("Update the program to open it."));
    requireSound(state["version"].toInteger() == stateVersion && domain.kind == DataKind::Images);
    const OptionValues style{{"temperature", QString::number(state["temperature"].toDouble())},
                             {"guidance", QString::number(state["strength"].toDouble(-1))}};
    Parts parts{.mixture = baseMethod().load(domain, state["mixture"].toMap()),
                .style = Style(Options(optionSpecs(), style)),
                .steps = state["steps"].toInteger(),
                .rate = state["rate"].toDouble(),
                .multiplier = state["multiplier"].toDouble()};
    if (state.contains(QLatin1String("pixels"))) {
        const Matrix column = unpackMatrix(state["pixels"], 1);
        parts.redrawer.emplace(domain.shape,
                               std::vector<float>(column.values().begin(), column.values().end()));
    }
    if (state.contains(QLatin1String("guidance")))
        parts.guidance =
            Guidance::load(domain.shape, domain.classes.size(), state["guidance"].toMap());
    return std::make_unique<RedrawModel>(std::move(parts));
}

QCborMap RedrawModel::save() const {
    QCborMap state{{"version", stateVersion},
                   {"mixture", m_parts.mixture->save()},
                   {"temperature", m_parts.style.temperature},
                   {"strength", m_parts.style.guidance},
                   {"steps", m_parts.steps},
                   {"rate", m_parts.rate},
                   {"multiplier", m_parts.multiplier}};
    if (m_parts.redrawer)
        state.insert(QLatin1String("pixels"), pack<float>(m_parts.redrawer->parameters()));
    if (m_parts.guidance)
        state.insert(QLatin1String("guidance"), m_parts.guidance->save());
    return state;
}

Records RedrawModel::sampleWith(const Progress& progress, std::size_t count,
                                const Selection& selection, Random& random) const {
    Records records = m_parts.mixture->sample(count, selection, random);
    const std::uint64_t seed = random.next();
    reportedRuns(count, drawnTogether, phrase("Drawing images"), progress,
                 [&](std::size_t begin, std::size_t end) {
                     Random own(seed + begin);
                     const Rows<std::uint8_t> images = records.pixels.view().slice(begin, end);
                     if (m_parts.redrawer)
                         m_parts.redrawer->redraw(images, m_parts.style.temperature, own, progress);
                     if (m_parts.guidance)
                         m_parts.guidance->guide(images, std::span(records.labels).subspan(begin),
                                                 m_parts.style.guidance, own);
                 });
    return records;
}

Storyboard RedrawModel::stages() const {
    Storyboard board{
        .title = phrase("Stages"), .stepName = phrase("Stage"), .shape = domain().shape};
    Random random(1);
    Records records = m_parts.mixture->sample(decodesSlowly() ? 6 : 48, {}, random);
    board.slides.push_back({phrase("The mixture draws each image's outline."), {}, records});
    if (m_parts.redrawer) {
        m_parts.redrawer->redraw(records.pixels, m_parts.style.temperature, random, {});
        board.slides.push_back({phrase("A network draws over a blurred copy, pixel by pixel, with "
                                       "the edges and flat areas of real images."),
                                {},
                                records});
    }
    if (m_parts.guidance) {
        m_parts.guidance->guide(records.pixels, records.labels, m_parts.style.guidance, random);
        board.slides.push_back({phrase("A private classifier nudges each image until it shows what "
                                       "marks its class in real ones."),
                                {},
                                records});
    }
    return board;
}

std::vector<View> RedrawModel::views() const {
    std::vector<View> views = m_parts.mixture->views();
    views.emplace_back(stages());
    return views;
}

Matrix RedrawModel::project(const Records& records) const {
    return m_parts.mixture->project(records);
}

bool RedrawModel::decodesSlowly() const {
    constexpr std::size_t mostQuickValues = 4096;
    return m_parts.redrawer && domain().shape.values() > mostQuickValues;
}

ModelWording RedrawModel::wording() const {
    ModelWording wording = Model::wording();
    if (m_parts.multiplier > 0)
        wording.mechanism = phrase("Training is accounted as %1 Gaussian steps, at a sampling rate "
                                   "of %2 and a noise multiplier of %3.",
                                   m_parts.steps, m_parts.rate, m_parts.multiplier);
    if (m_parts.guidance)
        wording.unsuitableUses << phrase("Judging how hard the classes are to tell apart. Each "
                                         "image was nudged toward its class.");
    return wording;
}

} // namespace understudy::redraw
