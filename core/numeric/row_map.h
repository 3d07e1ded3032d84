#pragma once

#include "core/numeric/matrix.h"

namespace understudy {

/// The affine map x ↦ (x·w₀ + b₀, x·w₁ + b₁, ...), applied to many rows at once.
///
/// Every output is summed in the same order wherever its row lies in the batch, which BLAS does not
/// promise. So removing one private record cannot change another's result in the last bit.
class RowMap {
public:
    RowMap() = default;
    /// Row j of `weights` is wⱼ. `bias` is empty or has one value for each.
    explicit RowMap(Rows<const float> weights, std::span<const float> bias = {});

    /// Becomes that map, on all cores, and keeps its memory.
    void assign(Rows<const float> weights, std::span<const float> bias = {});
    /// The same for x ↦ x·weights, where column j of `weights` is wⱼ.
    void assignTransposed(Rows<const float> weights);

    std::size_t inputs() const { return m_inputs; }
    std::size_t outputs() const { return m_outputs; }
    /// Runs on the calling thread; several threads may call it at once.
    void apply(Rows<const float> in, Rows<float> out) const;
    Matrix apply(Rows<const float> in) const;

private:
    /// One value for each of 16 outputs.
    struct alignas(64) Line {
        float values[16];
    };

    /// Sizes the panels, and returns their number.
    std::size_t resize(std::size_t inputs, std::size_t outputs);

    std::size_t m_inputs = 0;
    std::size_t m_outputs = 0;
    std::vector<Line> m_panels;
};

} // namespace understudy
