#include "core/methods/diffusion/form.h"
#include "core/numeric/neighbours.h"

#include <algorithm>
#include <cmath>

namespace understudy::diffusion {
namespace {

/// FinDiff: a category is a frozen point in the plane and a number is its normal quantile. The
/// network reads the noised row, the time and the label, and predicts the noise.
class FinDiff final : public Form {
public:
    FinDiff(const Architecture& shape, const std::vector<Variable>& variables,
            std::optional<std::size_t> label)
        : m_shape(shape), m_variables(variables), m_label(label), m_times(times, timeWidth) {
        Random random = Random(shape.seed).fork();
        for (std::size_t j = 0; j < variables.size(); ++j) {
            m_codes.push_back(j == label ? Code() : codeOf(variables[j], random));
            m_codes.back().start = m_size;
            m_size += m_codes.back().points.cols();
        }
        double kept = 1;
        for (std::size_t t = 0; t < times; ++t) {
            kept *= 1 - std::lerp(1e-4, 0.02, static_cast<double>(t) / (times - 1));
            m_kept.push_back(kept);
            for (std::size_t k = 0; k < timeWidth; k += 2) {
                const double angle = t * std::pow(1e4, -static_cast<double>(k) / timeWidth);
                m_times(t, k) = static_cast<float>(std::cos(angle));
                m_times(t, k + 1) = static_cast<float>(std::sin(angle));
            }
        }
    }

    Network network() const override {
        const std::size_t classes = m_label ? m_variables[*m_label].shares.size() : 0;
        return m_shape.network(targetWidth() + timeWidth + classes, targetWidth(), 0.4F);
    }
    std::vector<float> firstParameters() const override {
        Random random(m_shape.seed);
        return network().initialParameters(random);
    }
    /// The noise. A table of a label alone still gets a network.
    std::size_t targetWidth() const override { return std::max<std::size_t>(m_size, 1); }

    void corrupt(std::span<const std::uint16_t> bins, Random& random, std::span<float> inputs,
                 std::span<float> target) const override {
        const std::size_t time = random.below(times);
        const auto signal = static_cast<float>(std::sqrt(m_kept[time]));
        const auto noise = static_cast<float>(std::sqrt(1 - m_kept[time]));
        fillRoughNormal(random, target);
        std::ranges::fill(inputs, 0.0F);
        for (std::size_t j = 0; j < bins.size(); ++j) {
            const Code& code = m_codes[j];
            for (std::size_t k = 0; k < code.points.cols(); ++k)
                inputs[code.start + k] =
                    signal * code.points(bins[j], k) + noise * target[code.start + k];
        }
        setContext(time, bins, inputs);
    }

    void lossGradient(std::span<const float> outputs, std::span<const float> target,
                      std::span<float> deltas) const override {
        for (std::size_t k = 0; k < deltas.size(); ++k)
            deltas[k] = 2 * (outputs[k] - target[k]) / static_cast<float>(deltas.size());
    }

    bool heeds(std::size_t variable) const override { return variable == m_label; }

    /// Ancestral sampling, over evenly spaced times.
    void draw(const Denoiser& denoiser, const Evidence& evidence, Random& random,
              Rows<std::uint16_t> rows, std::vector<Glimpse>* glimpses) const override {
        if (m_label) {
            const auto labels =
                dealBins(sharesGiven(m_variables, evidence, *m_label), rows.rows(), random);
            for (std::size_t i = 0; i < rows.rows(); ++i)
                rows(i, *m_label) = labels[i];
        }
        Matrix inputs(rows.rows(), network().inputs());
        for (std::size_t i = 0; i < rows.rows(); ++i)
            fillRoughNormal(random, inputs.row(i).first(m_size));
        Network::Pass pass;
        std::vector<float> fresh(m_size);
        const std::size_t steps = std::min(m_shape.samplingSteps, times);
        for (std::size_t left = steps; left > 0; --left) {
            const std::size_t time = left * times / steps - 1;
            const double kept = m_kept[time];
            const double next = left > 1 ? m_kept[(left - 1) * times / steps - 1] : 1;
            const double beta = 1 - kept / next;
            const auto ofClean = static_cast<float>(std::sqrt(next) * beta / (1 - kept));
            const auto ofNoised = static_cast<float>(std::sqrt(1 - beta) * (1 - next) / (1 - kept));
            const auto ofFresh = static_cast<float>(std::sqrt(beta * (1 - next) / (1 - kept)));
            for (std::size_t i = 0; i < rows.rows(); ++i)
                setContext(time, rows.row(i), inputs.row(i));
            Matrix& outputs = denoiser.apply(inputs, pass);
            for (std::size_t i = 0; i < rows.rows(); ++i) {
                const std::span<float> clean = outputs.row(i);
                toClean(inputs.row(i), kept, clean);
                if (left == 1 || glimpses != nullptr)
                    decode(clean, rows.row(i));
                fillRoughNormal(random, fresh);
                for (std::size_t k = 0; k < m_size; ++k)
                    inputs(i, k) =
                        ofClean * clean[k] + ofNoised * inputs(i, k) + ofFresh * fresh[k];
            }
            if (glimpses != nullptr)
                glimpses->push_back({1 - kept, BinRows::copyOf(rows)});
        }
    }

private:
    static constexpr std::size_t times = 500;
    static constexpr std::size_t timeWidth = 32;

    struct Code {
        std::size_t start = 0;
        Matrix points;            ///< For each bin.
        std::vector<float> edges; ///< Between a number's bins.
        float low = 0;
        float high = 0;
    };

    static Code codeOf(const Variable& variable, Random& random) {
        Code code{.points = Matrix(variable.shares.size(), variable.ordered ? 1 : 2)};
        random.fillNormal(code.points.values());
        double below = 0;
        for (std::size_t bin = 0; variable.ordered && bin < variable.shares.size(); ++bin) {
            if (bin > 0)
                code.edges.push_back(static_cast<float>(normalQuantile(below)));
            code.points(bin) = static_cast<float>(normalQuantile(below + variable.shares[bin] / 2));
            below += variable.shares[bin];
        }
        code.low = std::ranges::min(code.points.values());
        code.high = std::ranges::max(code.points.values());
        return code;
    }

    void setContext(std::size_t time, std::span<const std::uint16_t> bins,
                    std::span<float> inputs) const {
        std::ranges::copy(m_times.row(time), &inputs[targetWidth()]);
        if (m_label)
            inputs[targetWidth() + timeWidth + bins[*m_label]] = 1;
    }

    /// Turns the predicted noise in `values` into the clean row that it implies.
    void toClean(std::span<const float> noised, double kept, std::span<float> values) const {
        const auto noise = static_cast<float>(std::sqrt(1 - kept));
        const auto scale = static_cast<float>(1 / std::sqrt(kept));
        for (const Code& code : m_codes) {
            for (std::size_t k = code.start; k < code.start + code.points.cols(); ++k) {
                const float guess = (noised[k] - noise * values[k]) * scale;
                values[k] = std::min(code.high, std::max(code.low, guess));
            }
        }
    }

    void decode(std::span<const float> clean, std::span<std::uint16_t> bins) const {
        for (std::size_t j = 0; j < bins.size(); ++j) {
            if (j == m_label)
                continue;
            const Code& code = m_codes[j];
            const std::span<const float> point = clean.subspan(code.start, code.points.cols());
            const auto distance = [&](std::size_t bin) {
                return squaredDistance(code.points.row(bin), point);
            };
            std::size_t best = std::ranges::lower_bound(code.edges, point[0]) - code.edges.begin();
            for (std::size_t bin = 1; !m_variables[j].ordered && bin < code.points.rows(); ++bin)
                best = distance(bin) < distance(best) ? bin : best;
            bins[j] = static_cast<std::uint16_t>(best);
        }
    }

    Architecture m_shape;
    std::vector<Variable> m_variables;
    std::optional<std::size_t> m_label;
    std::vector<Code> m_codes;
    std::size_t m_size = 0;
    std::vector<double> m_kept; ///< The signal's share of the variance at each time.
    Matrix m_times;
};

} // namespace

std::unique_ptr<Form> finDiffForm(const Architecture& architecture,
                                  const std::vector<Variable>& variables,
                                  std::optional<std::size_t> label) {
    return std::make_unique<FinDiff>(architecture, variables, label);
}

} // namespace understudy::diffusion
