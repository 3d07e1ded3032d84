#include "core/training/curvature.h"

#include "core/base/error.h"
#include "core/numeric/linalg.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy {
namespace {

/// Eigenvalues below this fraction of the largest do not count toward the tail's length.
constexpr double tailFloor = 1e-5;

void scale(std::span<float> values, double factor) {
    for (float& value : values)
        value *= static_cast<float>(factor);
}

/// An approximate eigenvalue from Lanczos's method.
struct RitzValue {
    double value = 0;
    double weight = 0;   ///< The share of the starting vector that lies along it.
    double residual = 0; ///< An eigenvalue lies this near.
};

/// Lanczos's method from a random vector, with each vector made orthogonal to all before it.
std::vector<RitzValue> lanczos(const SymmetricProduct& product, std::size_t size,
                               std::size_t iterations, Random& random, const Progress& progress) {
    iterations = std::min(iterations, size);
    Matrix basis(iterations + 1, size);
    for (float& value : basis.row(0))
        value = (random.next() >> 63 != 0 ? 1.0F : -1.0F) / std::sqrt(static_cast<float>(size));
    std::vector<double> diagonal;
    std::vector<double> beside;
    double largest = 0;
    for (std::size_t j = 0; j < iterations; ++j) {
        progress.report(phrase("Measuring the curvature"), static_cast<double>(j) / iterations);
        const Rows<float> next = basis.view().slice(j + 1, j + 2);
        product(basis.row(j), next.values());
        const double along = dot(basis.row(j), next.values());
        if (!std::isfinite(along))
            break;
        const Rows<const float> earlier = basis.view().slice(0, j + 1);
        for (int pass = 0; pass < 2; ++pass)
            multiply(understudy::product(next, earlier, Transpose::No, Transpose::Yes),
                     Transpose::No, earlier, Transpose::No, next, -1, 1);
        diagonal.push_back(along);
        beside.push_back(std::sqrt(dot(next.values(), next.values())));
        largest = std::max({largest, std::abs(along), beside.back()});
        if (!(beside.back() > 1e-5 * largest))
            break;
        scale(next.values(), 1 / beside.back());
    }
    const std::size_t count = diagonal.size();
    MatrixD tridiagonal(count, count);
    for (std::size_t j = 0; j < count; ++j) {
        tridiagonal(j, j) = diagonal[j];
        if (j > 0)
            tridiagonal(j, j - 1) = tridiagonal(j - 1, j) = beside[j - 1];
    }
    const Eigensystem system = symmetricEigen(tridiagonal);
    std::vector<RitzValue> values;
    values.reserve(count);
    for (std::size_t i = 0; i < count; ++i)
        values.push_back({system.values[i], std::pow(system.vectors(i, 0), 2),
                          std::abs(beside.back() * system.vectors(i, count - 1))});
    return values;
}

/// Least squares for log(log μᵢ − log μₚ) = log scale + power · log(log p − log i).
std::optional<TailFit> fitTail(const std::vector<double>& largest, const Spectrum& whole) {
    if (largest.size() < 3)
        return std::nullopt;
    TailFit fit{.floor = std::min(largest.front() * tailFloor, largest.back() / 2)};
    for (std::size_t i = 0; i < whole.values.size(); ++i)
        fit.rank += whole.values[i] > fit.floor ? whole.counts[i] : 0;
    const auto count = static_cast<double>(largest.size());
    fit.rank = std::max(std::round(fit.rank), count + 1);
    double x = 0;
    double y = 0;
    double xx = 0;
    double xy = 0;
    for (std::size_t i = 0; i < largest.size(); ++i) {
        const double across = std::log(std::log(fit.rank / static_cast<double>(i + 1)));
        const double up = std::log(std::log(largest[i] / fit.floor));
        x += across / count;
        y += up / count;
        xx += across * across / count;
        xy += across * up / count;
    }
    fit.power = std::clamp((xy - x * y) / (xx - x * x), 0.05, 20.0);
    fit.scale = std::exp(y - fit.power * x);
    return fit;
}

/// The known eigenvalues, then the fit's in runs of ranks that grow by a tenth.
Spectrum extend(const std::vector<double>& largest, const TailFit& fit) {
    Spectrum spectrum{largest, std::vector<double>(largest.size(), 1)};
    const auto ranks = static_cast<std::size_t>(fit.rank);
    for (std::size_t done = largest.size(); done < ranks;) {
        const std::size_t run = std::min(done / 10 + 1, ranks - done);
        const double middle = static_cast<double>(done) + static_cast<double>(run + 1) / 2;
        spectrum.values.push_back(std::min(fit.at(middle), largest.back()));
        spectrum.counts.push_back(static_cast<double>(run));
        done += run;
    }
    return spectrum;
}

} // namespace

NetworkHessian::NetworkHessian(const Network& network, std::span<const float> parameters,
                               Rows<const float> inputs, Rows<const float> side, LossFunction loss)
    : m_network(network),
      m_parameters(parameters),
      m_inputs(inputs),
      m_side(side),
      m_loss(std::move(loss)),
      m_weights(inputs.rows(), 1 / static_cast<float>(inputs.rows())) {
    expect(inputs.rows() > 0 && side.rows() == inputs.rows(), "rows to measure the curvature on");
    network.forward(parameters, inputs, m_pass);
    m_loss(m_pass.outputs.back(), side, m_pass.deltas.back());
    scale(m_pass.deltas.back().values(), m_weights.front());
    network.backward(parameters, m_pass);
}

void NetworkHessian::weighAsClipped(double radius) {
    const std::vector<Network::Layer>& layers = m_network.layers();
    std::vector<float> formed(size());
    for (std::size_t i = 0; i < m_inputs.rows(); ++i) {
        double square = 0;
        for (std::size_t l = 0; l < layers.size(); ++l) {
            const Rows<const float> in = m_network.layerInputs(l, m_inputs, m_pass, i, i + 1);
            const Rows<const float> deltas =
                layers[l].byPosition(m_pass.deltas[l].view().slice(i, i + 1));
            if (layers[l].isDense()) {
                square +=
                    (dot(in.values(), in.values()) + 1) * dot(deltas.values(), deltas.values());
            } else {
                layers[l].sumGradients(in, deltas, formed);
                const auto own =
                    std::span(formed).subspan(layers[l].offset, layers[l].parameterCount());
                square += dot(own, own);
            }
        }
        const double length = std::sqrt(square) * static_cast<double>(m_inputs.rows());
        const double factor = length > radius ? radius / length : 1;
        m_weights[i] *= static_cast<float>(factor);
        for (Matrix& deltas : m_pass.deltas)
            scale(deltas.row(i), factor);
    }
}

/// The change in the last deltas for a `change` in the outputs. Only the loss's first derivative is
/// given, so this is a central difference of it, with a step of its own for each row.
Matrix NetworkHessian::curveLoss(const Matrix& change) const {
    constexpr double stepLength = 0.02;
    const Matrix& outputs = m_pass.outputs.back();
    std::vector<double> lengths(change.rows());
    for (std::size_t i = 0; i < change.rows(); ++i)
        lengths[i] = std::sqrt(dot(change.row(i), change.row(i))) + 1e-30;
    const auto deltasAt = [&](double step) {
        Matrix moved = outputs;
        for (std::size_t i = 0; i < moved.rows(); ++i) {
            for (std::size_t j = 0; j < moved.cols(); ++j)
                moved(i, j) += static_cast<float>(step * change(i, j) / lengths[i]);
        }
        Matrix deltas(moved.rows(), moved.cols());
        m_loss(moved, m_side, deltas);
        return deltas;
    };
    Matrix result = deltasAt(stepLength);
    std::ranges::transform(result.values(), deltasAt(-stepLength).values(), result.data(),
                           std::minus());
    for (std::size_t i = 0; i < result.rows(); ++i)
        scale(result.row(i), m_weights[i] * lengths[i] / (2 * stepLength));
    return result;
}

// Pearlmutter's method: it carries the derivative along `vector` through both passes.
void NetworkHessian::multiply(std::span<const float> vector, std::span<float> product) const {
    using understudy::multiply;
    constexpr Transpose no = Transpose::No;
    constexpr Transpose yes = Transpose::Yes;
    expect(vector.size() == size() && product.size() == size(), "a value for each parameter");
    const std::vector<Network::Layer>& layers = m_network.layers();
    const Activation& activation = m_network.activation();
    const std::size_t rows = m_inputs.rows();

    // The changes of each layer's inputs, and of its outputs before the activation.
    std::vector<Matrix> ins(layers.size());
    std::vector<Matrix> outs;
    for (std::size_t l = 0; l < layers.size(); ++l) {
        const Network::Layer& layer = layers[l];
        const Rows<float> out =
            layer.byPosition(outs.emplace_back(rows, layer.positions * layer.outputs).view());
        for (std::size_t i = 0; i < out.rows(); ++i)
            std::ranges::copy(layer.bias(vector), out.row(i).begin());
        multiply(m_network.layerInputs(l, m_inputs, m_pass, 0, rows), no, layer.weights(vector),
                 yes, out, 1, 1);
        if (l == 0)
            continue;
        ins[l] = outs[l - 1];
        activation.scaleBySlope(m_pass.outputs[l - 1].values(), ins[l].values());
        if (!layer.isDense()) {
            Matrix patches(rows, layer.positions * layer.inputs);
            layer.gather(ins[l], patches);
            ins[l] = std::move(patches);
        }
        multiply(layer.byPosition(ins[l].view()), no, layer.weights(m_parameters), yes, out, 1, 1);
    }

    Matrix change = curveLoss(outs.back());
    for (std::size_t l = layers.size(); l-- > 0;) {
        const Network::Layer& layer = layers[l];
        const Rows<const float> changed = layer.byPosition(change.view());
        layer.sumGradients(m_network.layerInputs(l, m_inputs, m_pass, 0, rows), changed, product);
        if (l == 0)
            break;
        const Rows<const float> deltas = layer.byPosition(m_pass.deltas[l].view());
        const Rows<float> in = layer.byPosition(ins[l].view());
        multiply(deltas, yes, in, no, layer.weights(product), 1, 1);
        multiply(changed, no, layer.weights(m_parameters), no, in);
        multiply(deltas, no, layer.weights(vector), no, in, 1, 1);
        if (layer.isDense()) {
            change = std::move(ins[l]);
        } else {
            change = Matrix(rows, layer.from.values());
            layer.scatter(ins[l], change);
        }
        const std::span<const float> outputs = m_pass.outputs[l - 1].values();
        activation.scaleBySlope(outputs, change.values());
        // tanh″ = −2 · tanh · tanh′, and ReLU has no curvature.
        for (std::size_t i = 0; activation.kind == Activation::Kind::Tanh && i < outputs.size();
             ++i)
            change.data()[i] -=
                2 * outputs[i] * outs[l - 1].data()[i] * m_pass.deltas[l - 1].data()[i];
    }
}

double TailFit::at(double index) const {
    return floor * std::exp(scale * std::pow(std::max(0.0, std::log(rank / index)), power));
}

SpectrumEstimate estimateSpectrum(const SymmetricProduct& product, std::size_t size,
                                  const SpectrumOptions& options, const Progress& progress) {
    const bool fitted = options.method == SpectrumOptions::Method::TailFit;
    const std::size_t probes = fitted ? 1 : options.probes;
    Random random(options.seed);
    SpectrumEstimate estimate;
    std::vector<RitzValue> all;
    for (std::size_t probe = 0; probe < probes; ++probe) {
        const std::vector<RitzValue> values =
            lanczos(product, size, options.iterations * (fitted ? 3 : 1), random,
                    progress.part(static_cast<double>(probe) / probes, (probe + 1.0) / probes));
        for (std::size_t i = 0; probe == 0 && i < values.size(); ++i) {
            if (!(values[i].value > 0 && values[i].residual < 0.05 * values[i].value))
                break;
            estimate.largest.push_back(values[i].value);
        }
        all.insert(all.end(), values.begin(), values.end());
    }
    std::ranges::sort(all, std::greater(), &RitzValue::value);
    for (const RitzValue& ritz : all) {
        const double count = ritz.weight * static_cast<double>(size) / static_cast<double>(probes);
        if (ritz.value > 0) {
            estimate.spectrum.values.push_back(ritz.value);
            estimate.spectrum.counts.push_back(count);
        } else {
            estimate.negative += count;
        }
    }
    estimate.fit = fitTail(estimate.largest, estimate.spectrum);
    if (fitted && estimate.fit)
        estimate.spectrum = extend(estimate.largest, *estimate.fit);
    return estimate;
}

SpectrumEstimate estimateSpectrum(const NetworkHessian& hessian, const SpectrumOptions& options,
                                  const Progress& progress) {
    return estimateSpectrum(
        [&](std::span<const float> vector, std::span<float> out) { hessian.multiply(vector, out); },
        hessian.size(), options, progress);
}

} // namespace understudy
