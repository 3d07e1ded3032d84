#include "core/methods/diffusion/form.h"

#include "core/base/dispatch.h"
#include "core/numeric/scalar.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

namespace understudy::diffusion {
namespace {

constexpr int quantileBits = 12;

/// values[i] = max(factors[i] · exp(values[i]), floor), to five digits.
UNDERSTUDY_VECTORISED void weighByExp(float* __restrict values, const float* __restrict factors,
                                      std::size_t count) {
    // The limits keep sums finite and products clear of denormal numbers, which are slow.
    constexpr float widest = 60;
    constexpr float floor = 1e-18F;
    for (std::size_t i = 0; i < count; ++i) {
        const float raw = values[i] * std::numbers::log2e_v<float>;
        const float above = raw > -widest ? raw : -widest;
        const float shifted = (above < widest ? above : widest) + 127;
        const auto whole = static_cast<std::int32_t>(shifted);
        const float x = shifted - static_cast<float>(whole);
        const float power =
            1 + x * (0.6930448F + x * (0.2412802F + x * (0.0522425F + x * 0.0134267F)));
        const float weight = factors[i] * power * std::bit_cast<float>(whole << 23);
        values[i] = weight > floor ? weight : floor;
    }
}

/// Each column is one-hot, and is seen through Gaussian noise as y = s·x + √s·z, where s is the
/// ratio of signal to noise. Then y is also the log-likelihood of each bin, so the column's belief,
/// softmax(log shares + y), says all that y and s do. The network reads the beliefs, and adds to
/// their logarithms what the other columns imply.
class CleanRow final : public Form {
public:
    CleanRow(const Architecture& shape, const std::vector<Variable>& variables,
             std::optional<std::size_t> label)
        : m_shape(shape), m_variables(variables), m_label(label) {
        for (const Variable& variable : variables) {
            m_shares.insert(m_shares.end(), variable.shares.begin(), variable.shares.end());
            m_starts.push_back(m_shares.size());
        }
    }

    Network network() const override { return m_shape.network(size(), size(), 0); }
    /// The last layer starts at zero, so an untrained model draws each column from its histogram.
    std::vector<float> firstParameters() const override {
        const Network shape = network();
        Random random(m_shape.seed);
        std::vector<float> parameters = shape.initialParameters(random);
        for (std::size_t i = 0; i < parameters.size(); ++i)
            parameters[i] *= i < shape.layers().back().offset ? 0.5F : 0;
        return parameters;
    }
    /// The beliefs, and then the true bins.
    std::size_t targetWidth() const override { return size() + m_variables.size(); }

    void corrupt(std::span<const std::uint16_t> bins, Random& random, std::span<float> inputs,
                 std::span<float> target) const override {
        const std::span<float> beliefs = target.first(size());
        fillRoughNormal(random, beliefs);
        const auto root = static_cast<float>(random.uniform(0, clearestInTraining));
        for (float& value : beliefs)
            value *= root;
        for (std::size_t j = 0; j < bins.size(); ++j) {
            part(beliefs, j)[bins[j]] += j == m_label ? certain : root * root;
            target[size() + j] = bins[j];
        }
        weighByExp(beliefs.data(), m_shares.data(), size());
        normalise(beliefs);
        present(beliefs, inputs);
    }

    void lossGradient(std::span<const float> outputs, std::span<const float> target,
                      std::span<float> deltas) const override {
        std::ranges::copy(outputs, deltas.begin());
        weighByExp(deltas.data(), target.data(), size());
        normalise(deltas);
        for (std::size_t j = 0; j < m_variables.size(); ++j)
            part(deltas, j)[static_cast<std::size_t>(target[size() + j])] -= 1;
    }

    bool heeds(std::size_t /*variable*/) const override { return true; }

    /// Each step draws a clean row from the network, and looks at it through a little less noise.
    /// For independent columns that is exact with any number of steps.
    void draw(const Denoiser& denoiser, const Evidence& evidence, Random& random,
              Rows<std::uint16_t> rows, std::vector<Glimpse>* glimpses) const override {
        Matrix beliefs = firstBeliefs(denoiser, evidence, rows.rows(), random);
        Matrix inputs(rows.rows(), size());
        Network::Pass pass;
        std::vector<float> seen(size());
        double signal = 0;
        for (std::size_t step = 0; step < m_shape.samplingSteps; ++step) {
            Matrix& weights = predict(denoiser, beliefs, inputs, pass);
            for (std::size_t i = 0; i < rows.rows(); ++i)
                pick(weights.row(i), random, rows.row(i));
            if (glimpses != nullptr)
                glimpses->push_back({1 / (1 + signal), BinRows::copyOf(rows)});
            if (step + 1 == m_shape.samplingSteps)
                break;
            const double done = (static_cast<double>(step) + 1) / (m_shape.samplingSteps - 1.0);
            const double next = std::pow(std::lerp(faintest, clearest, done), 2);
            const auto gain = static_cast<float>(next - std::exchange(signal, next));
            for (std::size_t i = 0; i < rows.rows(); ++i)
                observe(rows.row(i), gain, random, seen, beliefs.row(i));
        }
    }

private:
    // Roots of the ratio of signal to noise. Beyond 4 a column is nearly always plain to see.
    static constexpr double clearestInTraining = 4;
    static constexpr double faintest = 0.5;
    static constexpr double clearest = 5;
    static constexpr float certain = 40;

    std::size_t size() const { return m_shares.size(); }
    std::span<float> part(std::span<float> row, std::size_t variable) const {
        return row.subspan(m_starts[variable], m_starts[variable + 1] - m_starts[variable]);
    }

    void normalise(std::span<float> weights) const {
        for (std::size_t j = 0; j < m_variables.size(); ++j) {
            const std::span<float> own = part(weights, j);
            const float scale = 1 / std::accumulate(own.begin(), own.end(), 0.0F);
            for (float& weight : own)
                weight = std::max(weight * scale, 1e-18F);
        }
    }

    /// What is not known yet reads as 0, and so adds nothing to a gradient.
    void present(std::span<const float> beliefs, std::span<float> inputs) const {
        for (std::size_t k = 0; k < size(); ++k)
            inputs[k] = 2 * (beliefs[k] - m_shares[k]);
    }

    void pick(std::span<float> weights, Random& random, std::span<std::uint16_t> bins) const {
        for (std::size_t j = 0; j < bins.size(); ++j) {
            const std::span<float> own = part(weights, j);
            std::partial_sum(own.begin(), own.end(), own.begin());
            const float mark = static_cast<float>(random.uniform()) * own.back();
            bins[j] = static_cast<std::uint16_t>(
                std::count_if(own.begin(), own.end() - 1, [&](float sum) { return sum < mark; }));
        }
    }

    /// Updates the beliefs by a view of `bins` whose ratio of signal to noise is `gain`.
    void observe(std::span<const std::uint16_t> bins, float gain, Random& random,
                 std::span<float> seen, std::span<float> beliefs) const {
        fillRoughNormal(random, seen);
        const float root = std::sqrt(gain);
        for (float& value : seen)
            value *= root;
        for (std::size_t j = 0; j < bins.size(); ++j)
            part(seen, j)[bins[j]] += gain;
        weighByExp(seen.data(), beliefs.data(), size());
        normalise(seen);
        std::ranges::copy(seen, beliefs.begin());
    }

    /// Rows that know their label, if there is one, and nothing else.
    Matrix blankBeliefs(std::span<const std::uint16_t> labels) const {
        Matrix beliefs(0, size());
        for (const std::uint16_t label : labels) {
            beliefs.append(m_shares);
            if (m_label) {
                const std::span<float> own = part(beliefs.row(beliefs.rows() - 1), *m_label);
                std::ranges::fill(own, 0.0F);
                own[label] = 1;
            }
        }
        return beliefs;
    }

    void inform(Matrix& beliefs, const Evidence& evidence, std::size_t variable) const {
        const std::vector<double> shares = sharesGiven(m_variables, evidence, variable);
        const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
        for (std::size_t i = 0; i < beliefs.rows(); ++i)
            std::ranges::transform(shares, part(beliefs.row(i), variable).begin(),
                                   [&](double share) { return static_cast<float>(share / total); });
    }

    /// For each row and bin, a weight in proportion to the network's chance of it.
    Matrix& predict(const Denoiser& denoiser, const Matrix& beliefs, Matrix& inputs,
                    Network::Pass& pass) const {
        for (std::size_t i = 0; i < beliefs.rows(); ++i)
            present(beliefs.row(i), inputs.row(i));
        Matrix& weights = denoiser.apply(inputs, pass);
        weighByExp(weights.data(), beliefs.data(), weights.values().size());
        return weights;
    }

    /// The network is always told the label, so Bayes' rule finds it from the other columns.
    std::vector<double> labelShares(const Denoiser& denoiser, const Evidence& evidence,
                                    std::size_t label) const {
        std::vector<double> shares = sharesGiven(m_variables, evidence, label);
        std::vector<std::uint16_t> classes(shares.size());
        std::iota(classes.begin(), classes.end(), 0);
        Matrix beliefs = blankBeliefs(classes);
        Matrix inputs(beliefs.rows(), size());
        Network::Pass pass;
        for (std::size_t j = 0; j < evidence.size(); ++j) {
            if (j == label || evidence[j].empty())
                continue;
            Matrix& weights = predict(denoiser, beliefs, inputs, pass);
            for (std::size_t c = 0; c < shares.size(); ++c) {
                const std::span<float> own = part(weights.row(c), j);
                shares[c] *= std::inner_product(own.begin(), own.end(), evidence[j].begin(), 0.0) /
                             std::accumulate(own.begin(), own.end(), 0.0) /
                             std::ranges::max(evidence[j]);
            }
            inform(beliefs, evidence, j);
        }
        return shares;
    }

    Matrix firstBeliefs(const Denoiser& denoiser, const Evidence& evidence, std::size_t count,
                        Random& random) const {
        Matrix beliefs = blankBeliefs(
            m_label ? dealBins(labelShares(denoiser, evidence, *m_label), count, random)
                    : std::vector<std::uint16_t>(count));
        for (std::size_t j = 0; j < evidence.size(); ++j) {
            if (j != m_label && !evidence[j].empty())
                inform(beliefs, evidence, j);
        }
        return beliefs;
    }

    Architecture m_shape;
    std::vector<Variable> m_variables;
    std::optional<std::size_t> m_label;
    std::vector<std::size_t> m_starts{0};
    std::vector<float> m_shares;
};

} // namespace

double normalQuantile(double share) {
    const double tail = std::clamp(std::min(share, 1 - share), 1e-7, 0.5);
    return std::copysign(normalTailInverse(tail), share - 0.5);
}

Network Architecture::network(std::size_t inputs, std::size_t outputs, float leak) const {
    std::vector<std::size_t> widths(layers + 2, width);
    widths.front() = inputs;
    widths.back() = outputs;
    return Network(widths, {.leak = leak});
}

Denoiser::Denoiser(const Network& network, std::span<const float> parameters) : m_network(network) {
    network.layOut(parameters, m_maps);
    m_maps.backward.clear();
}

Matrix& Denoiser::apply(Rows<const float> inputs, Network::Pass& pass) const {
    m_network.resize(pass, inputs.rows());
    m_network.forward(m_maps, inputs, pass, 0, inputs.rows());
    return pass.outputs.back();
}

std::vector<double> sharesGiven(const std::vector<Variable>& variables, const Evidence& evidence,
                                std::size_t variable) {
    std::vector<double> shares = variables[variable].shares;
    for (std::size_t bin = 0; variable < evidence.size() && bin < evidence[variable].size(); ++bin)
        shares[bin] *= evidence[variable][bin];
    return shares;
}

std::vector<std::uint16_t> dealBins(std::span<const double> shares, std::size_t count,
                                    Random& random) {
    std::vector<std::uint16_t> bins;
    const std::vector<std::size_t> counts = random.apportion(shares, count);
    for (std::size_t bin = 0; bin < counts.size(); ++bin)
        bins.insert(bins.end(), counts[bin], static_cast<std::uint16_t>(bin));
    random.shuffle(bins);
    return bins;
}

void fillRoughNormal(Random& random, std::span<float> values) {
    constexpr std::size_t size = std::size_t{1} << quantileBits;
    constexpr std::size_t each = 64 / quantileBits;
    static const std::array<float, size> quantiles = [] {
        std::array<float, size> table{};
        for (std::size_t i = 0; i < size / 2; ++i) {
            table[i] = static_cast<float>(normalQuantile((static_cast<double>(i) + 0.5) / size));
            table[size - 1 - i] = -table[i];
        }
        return table;
    }();
    std::size_t i = 0;
    for (; i + each <= values.size(); i += each) {
        const std::uint64_t bits = random.next();
        for (std::size_t k = 0; k < each; ++k)
            values[i + k] = quantiles[(bits >> (k * quantileBits)) % size];
    }
    for (; i < values.size(); ++i)
        values[i] = quantiles[random.next() % size];
}

std::unique_ptr<Form> cleanRowForm(const Architecture& architecture,
                                   const std::vector<Variable>& variables,
                                   std::optional<std::size_t> label) {
    return std::make_unique<CleanRow>(architecture, variables, label);
}

} // namespace understudy::diffusion
