#include "core/numeric/row_map.h"

#include "core/base/dispatch.h"
#include "core/base/error.h"
#include "core/base/parallel.h"

#include <algorithm>
#include <cstring>

namespace understudy {
namespace {

// A panel holds the biases of 16 outputs, then their weights input by input. A tile of 6 rows by
// one panel fills twelve of AVX2's sixteen registers, and by four panels 24 of AVX-512's 32.
constexpr std::size_t tileRows = 6;
constexpr std::size_t panelWidth = 16;
constexpr std::size_t mostPanels = 4;
constexpr std::size_t rowsInCache = 24 * tileRows;
constexpr std::size_t valuesPerTask = 1 << 16;

/// Writes `Count` vectors of `Width` outputs for each of the tile's rows.
template <std::size_t Width, std::size_t Count>
[[gnu::always_inline]] inline void applyTile(const float* const* rows, std::size_t inputs,
                                             const float* panel, float* const* outs) {
    // GCC drops the attributes of an alias that depends on a template's parameter.
    typedef float Lanes // NOLINT(modernize-use-using)
        __attribute__((vector_size(Width * sizeof(float)), aligned(4), may_alias));
    const std::size_t apart = Width < panelWidth ? Width : (inputs + 1) * panelWidth;
    Lanes sums[tileRows * Count];
#pragma GCC unroll 24
    for (std::size_t i = 0; i < tileRows * Count; ++i)
        sums[i] = *reinterpret_cast<const Lanes*>(panel + i % Count * apart);
    for (std::size_t k = 0; k < inputs; ++k) {
        panel += panelWidth;
#pragma GCC unroll 24
        for (std::size_t i = 0; i < tileRows * Count; ++i)
            sums[i] +=
                rows[i / Count][k] * *reinterpret_cast<const Lanes*>(panel + i % Count * apart);
    }
#pragma GCC unroll 24
    for (std::size_t i = 0; i < tileRows * Count; ++i)
        *reinterpret_cast<Lanes*>(outs[i / Count] + i % Count * Width) = sums[i];
}

UNDERSTUDY_VECTORISED void applyNarrow(const float* const* rows, std::size_t inputs,
                                       const float* panel, float* const* outs) {
    applyTile<panelWidth / 2, 2>(rows, inputs, panel, outs);
}

UNDERSTUDY_VECTORISED void applyWide(const float* const* rows, std::size_t inputs,
                                     const float* panel, std::size_t panels, float* const* outs) {
    if (panels == mostPanels)
        applyTile<panelWidth, mostPanels>(rows, inputs, panel, outs);
    else if (panels == 2)
        applyTile<panelWidth, 2>(rows, inputs, panel, outs);
    else
        applyTile<panelWidth, 1>(rows, inputs, panel, outs);
}

bool hasWideRegisters() {
#if defined(__x86_64__) && defined(__linux__) && !defined(__clang__)
    return __builtin_cpu_supports("avx512vl") != 0;
#else
    return false;
#endif
}

} // namespace

RowMap::RowMap(Rows<const float> weights, std::span<const float> bias) {
    assign(weights, bias);
}

std::size_t RowMap::resize(std::size_t inputs, std::size_t outputs) {
    const std::size_t panels = (outputs + panelWidth - 1) / panelWidth;
    if (inputs != m_inputs || outputs != m_outputs)
        m_panels.assign(panels * (inputs + 1), {});
    m_inputs = inputs;
    m_outputs = outputs;
    return panels;
}

void RowMap::assign(Rows<const float> weights, std::span<const float> bias) {
    expect(bias.empty() || bias.size() == weights.rows(), "one bias for each output");
    const std::size_t panels = resize(weights.cols(), weights.rows());
    const std::size_t grain = valuesPerTask / (panelWidth * (m_inputs + 1)) + 1;
    parallelRuns(panels, grain, [&](std::size_t begin, std::size_t end, int) {
        for (std::size_t panel = begin; panel < end; ++panel) {
            Line* lines = &m_panels[panel * (m_inputs + 1)];
            const std::size_t first = panel * panelWidth;
            const std::size_t width = std::min(panelWidth, m_outputs - first);
            for (std::size_t j = 0; j < width; ++j)
                lines->values[j] = bias.empty() ? 0 : bias[first + j];
            constexpr std::size_t stretch = 128; // Its lines stay in the first cache.
            for (std::size_t from = 0; from < m_inputs; from += stretch) {
                const std::size_t to = std::min(m_inputs, from + stretch);
                for (std::size_t j = 0; j < width; ++j) {
                    const float* row = weights.row(first + j).data();
#pragma GCC unroll 8
                    for (std::size_t k = from; k < to; ++k)
                        lines[k + 1].values[j] = row[k];
                }
            }
        }
    });
}

void RowMap::assignTransposed(Rows<const float> weights) {
    const std::size_t panels = resize(weights.rows(), weights.cols());
    for (std::size_t panel = 0; panel < panels; ++panel)
        m_panels[panel * (m_inputs + 1)] = {};
    const std::size_t grain = valuesPerTask / (m_outputs + 1) + 1;
    parallelRuns(m_inputs, grain, [&](std::size_t begin, std::size_t end, int) {
        for (std::size_t panel = 0; panel < panels; ++panel) {
            Line* lines = &m_panels[panel * (m_inputs + 1) + 1];
            const std::size_t first = panel * panelWidth;
            for (std::size_t k = begin; k < end; ++k) {
                if (first + panelWidth <= m_outputs)
                    std::memcpy(lines[k].values, &weights(k, first), sizeof(Line));
                else
                    std::copy_n(&weights(k, first), m_outputs - first, lines[k].values);
            }
        }
    });
}

void RowMap::apply(Rows<const float> in, Rows<float> out) const {
    expect(in.cols() == m_inputs && out.cols() == m_outputs && in.rows() == out.rows(),
           "rows that fit the map");
    static const bool wide = hasWideRegisters();
    float spare[tileRows][mostPanels * panelWidth];
    const float* rows[tileRows];
    float* outs[tileRows];
    for (std::size_t begin = 0; begin < in.rows(); begin += rowsInCache) {
        const std::size_t end = std::min(in.rows(), begin + rowsInCache);
        for (std::size_t j = 0, panels = 1; j < m_outputs; j += panels * panelWidth) {
            const std::size_t left = (m_outputs - j + panelWidth - 1) / panelWidth;
            panels = !wide ? 1 : left >= mostPanels ? mostPanels : left >= 2 ? 2 : 1;
            const bool whole = j + panels * panelWidth <= m_outputs;
            const float* panel = m_panels[j / panelWidth * (m_inputs + 1)].values;
            for (std::size_t i = begin; i < end; i += tileRows) {
                // A short tile repeats its last row, so that every row takes the same path.
                for (std::size_t r = 0; r < tileRows; ++r) {
                    rows[r] = in.row(std::min(i + r, end - 1)).data();
                    outs[r] = whole && i + r < end ? &out(i + r, j) : spare[r];
                }
                if (wide)
                    applyWide(rows, m_inputs, panel, panels, outs);
                else
                    applyNarrow(rows, m_inputs, panel, outs);
                for (std::size_t r = 0; !whole && r < std::min(tileRows, end - i); ++r)
                    std::copy_n(spare[r], m_outputs - j, &out(i + r, j));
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
