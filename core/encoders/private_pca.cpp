#include "core/encoders/private_pca.h"

#include "core/base/error.h"
#include "core/numeric/row_map.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

void projectRows(const Subspace& subspace, const RowMap& map, Rows<const float> vectors,
                 Rows<float> out) {
    Matrix buffer(subspace.axes.empty() ? 0 : vectors.rows(), vectors.cols());
    const Rows<float> centred = subspace.axes.empty() ? out : buffer.view();
    for (std::size_t i = 0; i < vectors.rows(); ++i)
        std::ranges::transform(vectors.row(i), subspace.centre, centred.row(i).begin(),
                               std::minus<>());
    if (!subspace.axes.empty())
        map.apply(centred, out);
}

} // namespace

Matrix Subspace::project(Rows<const float> vectors) const {
    Matrix out(vectors.rows(), dimension());
    projectRows(*this, RowMap(axes), vectors, out);
    return out;
}

PerRecord<float> Subspace::project(Curator& curator, const PerRecord<float>& vectors) const {
    const RowMap map(axes);
    return curator.derive<float>(dimension(), [&](const Block& block, Rows<float> out) {
        projectRows(*this, map, block[vectors], out);
    });
}

Matrix Subspace::restore(Rows<const float> coordinates, Random& random) const {
    Matrix vectors = axes.empty() ? Matrix::copyOf(coordinates) : product(coordinates, axes);
    if (!remainder.empty()) {
        Matrix draws(vectors.rows(), remainder.rows());
        random.fillNormal(draws.values());
        multiply(draws, Transpose::No, remainder, Transpose::No, vectors, 1, 1);
    }
    for (std::size_t i = 0; i < vectors.rows(); ++i)
        std::ranges::transform(vectors.row(i), centre, vectors.row(i).begin(), std::plus<>());
    return vectors;
}

PrincipalAxes privatePca(Curator& curator, Allowance allowance, const PerRecord<float>& vectors,
                         const Group& all, std::size_t dimension, bool frequencies) {
    const std::size_t width = vectors.width();
    expect(dimension > 0 && dimension <= width && width <= widestForPca, "a size that PCA takes");
    std::vector<Group> groups{all};
    const NoisyCovariance measured =
        measureCovariances(curator, std::move(allowance), Covariance::Form::Full, {vectors}, groups)
            .front();
    const Eigensystem system =
        (frequencies ? taperedEigen : cleanedEigen)(measured.values.entries(), measured.noise);

    // Cleaning leaves some noise in the eigenvalues, and dropping the negative ones turns that into
    // variance. The spread says how much there can be in all.
    double positive = 0;
    for (const double value : system.values)
        positive += std::max(0.0, value);
    const double total = groups[0].spread * groups[0].spread;
    const double factor = total / std::max(total, positive);

    const Matrix directions = converted<float>(system.vectors);
    PrincipalAxes result{{all.centre, Matrix::copyOf(directions.view().slice(0, dimension))}};
    Matrix& remainder = result.subspace.remainder;
    for (std::size_t i = 0; i < width; ++i) {
        const double variance = factor * std::max(0.0, system.values[i]);
        if (i < dimension) {
            result.variances.push_back(variance);
        } else if (variance > 0) {
            remainder.append(directions.row(i));
            for (float& value : remainder.row(remainder.rows() - 1))
                value *= static_cast<float>(std::sqrt(variance));
        }
    }
    return result;
}

} // namespace understudy
