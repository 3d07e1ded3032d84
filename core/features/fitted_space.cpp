#include "core/features/fitted_space.h"

#include "core/base/packing.h"
#include "core/encoders/private_moments.h"

#include <QCborMap>

#include <algorithm>
#include <limits>
#include <utility>

namespace understudy {
namespace {

constexpr double largestCode = 1e9;

/// Vectors, divided by their usual length so that single precision can square them.
class VectorSpace final : public FittedSpace {
public:
    VectorSpace(std::size_t width, double unit, Matrix offsets = {})
        : m_width(width), m_unit(unit), m_offsets(std::move(offsets)) {}

    std::size_t width() const override { return m_width; }

    std::vector<NamedAxis> namedAxes() const override {
        if (m_width != 2)
            return {};
        return {{phrase("First value"), 0, m_unit}, {phrase("Second value"), 0, m_unit}};
    }

    void encode(Rows<const float> vectors, Rows<float> codes) const {
        std::ranges::transform(vectors.values(), codes.data(), [&](float value) {
            return static_cast<float>(std::clamp(value / m_unit, -largestCode, largestCode));
        });
    }

    Matrix encode(const Records& records) const override {
        Matrix codes(records.features.cols() == m_width ? records.size : 0, m_width);
        if (!codes.empty())
            encode(records.features, codes);
        return codes;
    }

    void allocate(Records& records) const override {
        records.features = Matrix(records.size, m_width);
    }

    void decode(Rows<const float> codes, int group, std::span<const std::size_t> places, Random&,
                Records& records) const override {
        constexpr double largest = std::numeric_limits<float>::max();
        for (std::size_t i = 0; i < places.size(); ++i) {
            for (std::size_t j = 0; j < m_width; ++j) {
                const float code = codes(i, j) + (m_offsets.empty() ? 0 : m_offsets(group, j));
                records.features(places[i], j) =
                    static_cast<float>(std::clamp(code * m_unit, -largest, largest));
            }
        }
    }

    QCborMap save() const override {
        QCborMap state{{"unit", m_unit}};
        if (!m_offsets.empty())
            state.insert(QStringLiteral("offsets"), pack<float>(m_offsets.values()));
        return state;
    }

private:
    std::size_t m_width;
    double m_unit;
    Matrix m_offsets;
};

} // namespace

Encoded encodeVectors(Curator& curator, Allowance allowance, const PerRecord<float>& vectors) {
    const double unit = measureMagnitude(curator, std::move(allowance), vectors);
    auto space = std::make_unique<VectorSpace>(vectors.width(), unit);
    auto codes = curator.derive<float>(vectors.width(), [&](const Block& block, Rows<float> out) {
        space->encode(block[vectors], out);
    });
    return {std::move(space), std::move(codes), 1, unit};
}

std::unique_ptr<FittedSpace> offsetVectorSpace(double unit, Matrix offsets) {
    const std::size_t width = offsets.cols();
    return std::make_unique<VectorSpace>(width, unit, std::move(offsets));
}

std::unique_ptr<FittedSpace> loadVectorSpace(const Domain& domain, const QCborMap& state) {
    const double unit = state["unit"].toDouble();
    requireSound(unit > 0 && std::isfinite(unit));
    Matrix offsets;
    if (!state["offsets"].isUndefined())
        offsets = unpackMatrix(state["offsets"], domain.dimension);
    requireSound(offsets.empty() || std::cmp_equal(offsets.rows(), classNames(domain).size()));
    return std::make_unique<VectorSpace>(domain.dimension, unit, std::move(offsets));
}

} // namespace understudy
