#include "core/numeric/row_map.h"

#include "core/base/dispatch.h"
#include "core/base/error.h"

#include <algorithm>
#include <cstring>

namespace understudy {
namespace {

// A tile of 6 rows by 16 outputs fills twelve of AVX2's sixteen registers.
constexpr std::size_t tileRows = 6;
constexpr std::size_t panelWidth = 16;
constexpr std::size_t rowsInCache = 16 * tileRows;
using Lanes = float __attribute__((vector_size(32), aligned(4), may_alias));

/// `panel` holds the biases of 16 outputs, then their weights input by input.
UNDERSTUDY_VECTORISED void applyTile(const float* const* rows, std::size_t inputs,
                                     const float* panel, float* tile) {
    const auto* weights = reinterpret_cast<const Lanes*>(panel);
    Lanes low[tileRows];
    Lanes high[tileRows];
    for (std::size_t r = 0; r < tileRows; ++r) {
        low[r] = weights[0];
        high[r] = weights[1];
    }
    for (std::size_t k = 0; k < inputs; ++k) {
        weights += 2;
        for (std::size_t r = 0; r < tileRows; ++r) {
            low[r] += rows[r][k] * weights[0];
            high[r] += rows[r][k] * weights[1];
        }
    }
    auto* out = reinterpret_cast<Lanes*>(tile);
    for (std::size_t r = 0; r < tileRows; ++r) {
        out[2 * r] = low[r];
        out[2 * r + 1] = high[r];
    }
}

} // namespace

RowMap::RowMap(Rows<const float> weights, std::span<const float> bias)
    : m_inputs(weights.cols()),
      m_outputs(weights.rows()),
      m_panels((m_outputs + panelWidth - 1) / panelWidth * panelWidth * (m_inputs + 1)) {
    expect(bias.empty() || bias.size() == m_outputs, "one bias for each output");
    for (std::size_t j = 0; j < m_outputs; ++j) {
        float* lane = &m_panels[j / panelWidth * panelWidth * (m_inputs + 1) + j % panelWidth];
        lane[0] = bias.empty() ? 0 : bias[j];
        for (std::size_t k = 0; k < m_inputs; ++k)
            lane[(k + 1) * panelWidth] = weights(j, k);
    }
}

void RowMap::apply(Rows<const float> in, Rows<float> out) const {
    expect(in.cols() == m_inputs && out.cols() == m_outputs && in.rows() == out.rows(),
           "rows that fit the map");
    float tile[tileRows * panelWidth];
    const float* rows[tileRows];
    for (std::size_t begin = 0; begin < in.rows(); begin += rowsInCache) {
        const std::size_t end = std::min(in.rows(), begin + rowsInCache);
        for (std::size_t j = 0; j < m_outputs; j += panelWidth) {
            const std::size_t width = std::min(panelWidth, m_outputs - j);
            for (std::size_t i = begin; i < end; i += tileRows) {
                // A short tile repeats its last row, so that every row takes the same path.
                for (std::size_t r = 0; r < tileRows; ++r)
                    rows[r] = in.row(std::min(i + r, end - 1)).data();
                applyTile(rows, m_inputs, &m_panels[j * (m_inputs + 1)], tile);
                for (std::size_t r = 0; r < std::min(tileRows, end - i); ++r)
                    std::memcpy(&out(i + r, j), tile + r * panelWidth, width * sizeof(float));
            }
        }
    }
}

Matrix RowMap::apply(Rows<const float> in) const {
    Matrix out(in.rows(), m_outputs);
    apply(in, out);
    return out;
}

} // namespace understudy
