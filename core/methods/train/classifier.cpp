#include "core/methods/train/classifier.h"

#include "core/base/names.h"
#include "core/base/packing.h"
#include "core/base/parallel.h"
#include "core/training/illustrations.h"

#include <QCborMap>

#include <algorithm>
#include <cmath>

namespace understudy::training {
namespace {

constexpr std::size_t blockRows = 96;

QString fingerprintOf(const Design& design) {
    return design.encoder.isEmpty() ? QString() : findEncoder(design.encoder).fingerprint();
}

} // namespace

const QStringList& networkNames() {
    static const QStringList names{"linear", "mlp", "cnn"};
    return names;
}

Network Design::network(const Features& features, std::size_t outputs) const {
    if (const std::optional<Volume>& picture = features.picture())
        return {*picture, {{16, 6, 2}, {32, 4, 2}}, {32, outputs}, {Activation::Kind::Tanh}};
    return kind == NetworkKind::Linear ? Network({features.width(), outputs})
                                       : Network({features.width(), hidden, outputs});
}

Classifier::Classifier(const Domain& domain, Parts parts)
    : Model(domain),
      m_parts(std::move(parts)),
      m_features(domain, m_parts.design.encoder),
      m_target(domain),
      m_network(m_parts.design.network(m_features, m_target.outputs())) {
    requireSound(m_target.outputs() >= 2 && m_features.width() > 0 &&
                 m_parts.scaling.centre.size() == m_features.width() &&
                 m_parts.parameters.size() == m_network.parameterCount());
}

std::unique_ptr<Classifier> Classifier::load(const Domain& domain, const QCborMap& state) {
    const auto at = [&](const char* key) { return state.value(QLatin1String(key)); };
    const auto count = [&](const char* key, std::size_t most) {
        const auto value = static_cast<std::size_t>(at(key).toInteger());
        requireSound(value >= 1 && value <= most);
        return value;
    };
    const auto positive = [&](const char* key) {
        const double value = at(key).toDouble();
        requireSound(value > 0 && value < 1e38);
        return value;
    };
    Parts parts{
        {.hidden = count("hidden", Design::mostHidden), .encoder = at("encoder").toString()},
        {unpack<float>(at("centre")), static_cast<float>(positive("scale"))},
        unpack<float>(at("parameters")),
        {enumFromName<NoiseKind>(noiseNames(), at("noise").toString()), count("steps", 1 << 30),
         count("bands", 1 << 30), positive("batch"), positive("rate"), positive("multiplier"),
         positive("learning-rate"), positive("clip")}};
    Design& design = parts.design;
    design.kind = enumFromName<NetworkKind>(networkNames(), at("network").toString());
    const bool images = domain.kind == DataKind::Images;
    const bool convolves = design.kind == NetworkKind::Cnn;
    requireSound((images || !convolves) && design.encoder.isEmpty() == (convolves || !images));
    if (fingerprintOf(design) != at("fingerprint").toString())
        throw badInput(phrase("The encoder %1 is not the one that this model was trained with.",
                              design.encoder),
                       phrase("Install the same encoder files as then."));
    return std::make_unique<Classifier>(domain, std::move(parts));
}

QCborMap Classifier::save() const {
    const Design& design = m_parts.design;
    const Descent& descent = m_parts.descent;
    return {{"network", enumName(networkNames(), design.kind)},
            {"hidden", static_cast<qint64>(design.hidden)},
            {"encoder", design.encoder},
            {"fingerprint", fingerprintOf(design)},
            {"centre", pack<float>(m_parts.scaling.centre)},
            {"scale", static_cast<double>(m_parts.scaling.scale)},
            {"parameters", pack<float>(m_parts.parameters)},
            {"noise", enumName(noiseNames(), descent.noise)},
            {"steps", static_cast<qint64>(descent.steps)},
            {"bands", static_cast<qint64>(descent.bands)},
            {"batch", descent.batch},
            {"rate", descent.rate},
            {"multiplier", descent.multiplier},
            {"learning-rate", descent.learningRate},
            {"clip", descent.clip}};
}

Matrix Classifier::inputsOf(const Records& records, const Progress& progress) const {
    Matrix inputs = m_features.of(records, progress);
    m_parts.scaling.apply(inputs, inputs);
    return inputs;
}

Matrix Classifier::predictOnThisThread(const Network::Maps& maps, Rows<const float> inputs) const {
    Network::Pass pass;
    m_network.resize(pass, inputs.rows());
    m_network.forward(maps, inputs, pass, 0, inputs.rows());
    Matrix& scores = pass.outputs.back();
    for (std::size_t i = 0; i < scores.rows(); ++i) {
        if (!std::ranges::all_of(scores.row(i), [](float score) { return std::isfinite(score); }))
            std::ranges::fill(scores.row(i), 0.0F);
        softmax(scores.row(i));
    }
    return std::move(scores);
}

Matrix Classifier::predict(Rows<const float> inputs, std::span<const float> parameters) const {
    Network::Maps maps;
    m_network.layOut(parameters.empty() ? m_parts.parameters : parameters, maps);
    Matrix chances(inputs.rows(), m_target.outputs());
    parallelRuns(inputs.rows(), blockRows, [&](std::size_t begin, std::size_t end, int) {
        const Matrix part = predictOnThisThread(maps, inputs.slice(begin, end));
        std::ranges::copy(part.values(), chances.row(begin).begin());
    });
    return chances;
}

double Classifier::countCorrect(Curator& curator, Allowance allowance,
                                const PrivateRecords& records) const {
    const PerRecord<float> features = m_features.of(curator, records);
    const PerRecord<float> places = m_target.places(curator, records);
    Network::Maps maps;
    m_network.layOut(m_parts.parameters, maps);
    const auto credit = [&](const Block& block, std::span<int>, Rows<float> out) {
        Matrix inputs(block.size(), m_features.width());
        m_parts.scaling.apply(block[features], inputs);
        const Matrix chances = predictOnThisThread(maps, inputs);
        for (std::size_t i = 0; i < block.size(); ++i) {
            const std::span<const float> row = chances.row(i);
            const float place = block[places](i);
            float mean = 0;
            for (std::size_t k = 0; k < row.size(); ++k)
                mean += static_cast<float>(k) * row[k];
            if (place >= 0 && m_target.isRegression())
                out(i) = 1 - std::abs(mean - place) / static_cast<float>(row.size() - 1);
            else
                out(i) = std::ranges::max_element(row) - row.begin() == std::lround(place) ? 1 : 0;
        }
    };
    return curator.sums(std::move(allowance), {1, {1}, credit}).sums(0, 0);
}

Records Classifier::sample(std::size_t, const Selection&, Random&) const {
    throw badInput(
        phrase("This model predicts a label, and cannot draw records."),
        phrase("Use it with `understudy-cli apply`, or name a model that `synth` made."));
}

std::vector<View> Classifier::views() const {
    if (!m_parts.spectrum)
        return {};
    return {spectrumChart(*m_parts.spectrum)};
}

ModelWording Classifier::wording() const {
    const Design& design = m_parts.design;
    const Descent& descent = m_parts.descent;
    const QStringList networks{phrase("A linear model"),
                               phrase("An MLP with %1 hidden units", design.hidden),
                               phrase("A small CNN")};
    const QString network = enumName(networks, design.kind);
    const QString noise = enumName(noiseNames(), descent.noise);
    const QString mechanism = phrase(
        "%1 (%2 parameters) took %3 steps of about %4 records, with a learning rate of "
        "%5 and gradients clipped to %6. The noise was %7, with a multiplier of %8 at a sampling "
        "rate of %9.",
        design.encoder.isEmpty() ? network : phrase("%1 on %2 features", network, design.encoder),
        m_network.parameterCount(), descent.steps, std::round(descent.batch), descent.learningRate,
        descent.clip,
        descent.noise == NoiseKind::Independent ? noise
                                                : phrase("%1 (bands: %2)", noise, descent.bands),
        descent.multiplier, descent.rate);
    return {
        phrase("This classifier"),
        phrase("Classifier trained on %1"),
        "Machine learning model",
        mechanism,
        phrase("The classifier follows from the noisy statistics and gradients alone. Using it "
               "costs nothing more."),
        {phrase("Rare classes and small groups, on which clipping and noise cost most accuracy."),
         phrase("Reading its probabilities as frequencies. Clipping makes them too extreme."),
         phrase(
             "Sharing its predictions for real people, which are as sensitive as their records.")}};
}

} // namespace understudy::training
