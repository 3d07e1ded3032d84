#include "core/methods/redraw/pixel_network.h"

#include "core/base/packing.h"
#include "core/methods/redraw/canvas.h"
#include "core/methods/redraw/intensity_law.h"

namespace understudy::redraw {
namespace {

constexpr std::size_t hiddenUnits = 64;

Network pixelNetwork(ImageShape shape, std::size_t places) {
    return {{1, places, Canvas::contextWidth(shape)},
            {{hiddenUnits}, {hiddenUnits}, {intensityBins}},
            {},
            {}};
}

} // namespace

PixelExamples::PixelExamples(ImageShape shape, std::size_t places)
    : m_shape(shape), m_places(places), m_network(pixelNetwork(shape, places)) {}

void PixelExamples::prepare(Rows<const std::uint8_t> images, std::span<const std::uint64_t> seeds,
                            Rows<float> inputs, Rows<float> side) const {
    Canvas canvas(m_shape);
    for (std::size_t i = 0; i < images.rows(); ++i) {
        Random random(seeds[i]);
        canvas.start(images.row(i), random);
        const Rows<float> contexts{&inputs(i), m_places, Canvas::contextWidth(m_shape)};
        for (std::size_t p = 0; p < m_places; ++p) {
            const Canvas::Place place = canvas.anyPlace(random);
            side(i, 2 * p) = static_cast<float>(canvas.describe(place, contexts.row(p)));
            side(i, 2 * p + 1) = static_cast<float>(canvas.intensity(place));
        }
    }
}

void PixelExamples::loss(Rows<const float> outputs, Rows<const float> side, Rows<float> deltas) {
    const std::span<const float> pairs = side.values();
    for (std::size_t p = 0; 2 * p < pairs.size(); ++p)
        intensityLoss(outputs.values().subspan(p * intensityBins, intensityBins),
                      static_cast<int>(pairs[2 * p]), static_cast<int>(pairs[2 * p + 1]),
                      deltas.values().subspan(p * intensityBins, intensityBins));
}

std::vector<float> pretrainPixels(ImageShape shape, Rows<const std::uint8_t> images,
                                  std::size_t steps, Random& random, const Progress& progress) {
    constexpr std::size_t batch = 16;
    constexpr std::size_t places = 64;
    constexpr float firstRate = 0.01F;
    const PixelExamples examples(shape, places);
    const Network& network = examples.network();
    std::vector<float> parameters = network.initialParameters(random);
    std::vector<float> gradient(parameters.size());
    Adam adam(parameters.size());
    Matrix inputs(batch, network.inputs());
    Matrix side(batch, examples.sideWidth());
    Network::Pass pass;
    for (std::size_t step = 0; step < steps; ++step) {
        const float done = static_cast<float>(step) / static_cast<float>(steps);
        progress.report(phrase("Learning from the mixture's images"), done);
        Grid<std::uint8_t> some;
        std::vector<std::uint64_t> seeds(batch);
        for (std::uint64_t& seed : seeds) {
            some.append(images.row(random.below(images.rows())));
            seed = random.next();
        }
        examples.prepare(some, seeds, inputs, side);
        network.forward(parameters, inputs, pass);
        PixelExamples::loss(pass.outputs.back(), side, pass.deltas.back());
        network.backward(parameters, pass);
        network.sumGradients(inputs, pass, gradient);
        adam.step(parameters, gradient, firstRate * (1 - done));
    }
    return parameters;
}

Redrawer::Redrawer(ImageShape shape, std::vector<float> parameters)
    : m_shape(shape), m_parameters(std::move(parameters)), m_network(pixelNetwork(shape, 1)) {
    requireSound(m_parameters.size() == m_network.parameterCount());
    m_network.layOut(m_parameters, m_maps);
}

void Redrawer::redraw(Rows<std::uint8_t> images, float temperature, Random& random,
                      const Progress& progress) const {
    const std::size_t count = images.rows();
    std::vector<Canvas> canvases(count, Canvas(m_shape));
    for (std::size_t i = 0; i < count; ++i)
        canvases[i].start(images.row(i), random);
    Matrix contexts(count, m_network.inputs());
    std::vector<int> suggested(count);
    Network::Pass pass;
    m_network.resize(pass, count);
    const auto drawAll = [&](Canvas::Place place) {
        for (std::size_t i = 0; i < count; ++i)
            suggested[i] = canvases[i].describe(place, contexts.row(i));
        m_network.forward(m_maps, contexts, pass, 0, count);
        for (std::size_t i = 0; i < count; ++i)
            canvases[i].draw(place, drawIntensity(pass.outputs.back().row(i), suggested[i],
                                                  temperature, random));
    };
    for (int plane = 0; plane < m_shape.channels; ++plane) {
        for (int y = 0; y < m_shape.height; ++y) {
            progress.checkpoint();
            for (int x = 0; x < m_shape.width; ++x)
                drawAll({plane, y, x});
        }
    }
    for (std::size_t i = 0; i < count; ++i)
        canvases[i].copyTo(images.row(i));
}

} // namespace understudy::redraw
