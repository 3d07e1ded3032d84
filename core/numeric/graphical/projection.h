#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace understudy::graphical {

/// The number of values of each variable.
using Sizes = std::vector<int>;

/// Variables in rising order. In a table over them, the last varies fastest.
using Scope = std::vector<int>;

/// The cells of a table over `scope`. It is a real number because it may be far too many to hold.
double cellsOf(const Sizes& sizes, const Scope& scope);
bool holds(const Scope& whole, const Scope& part);
bool holds(const Scope& whole, int variable);
Scope with(Scope scope, int variable);

/// For each cell of a table over `whole`, its cell in a table over `part`. Here the variables of
/// `part` may come in any order.
std::vector<std::uint32_t> cellsIn(const Sizes& sizes, const Scope& whole,
                                   const std::vector<int>& part);

/// Moves values between a table and one over some of its variables.
///
/// Variables have few values each, too few to fill a vector register. So the last few are fused
/// into long rows, and only one row for each row of the small table is ever gathered or scattered.
class Projection {
public:
    Projection() = default;
    Projection(const Sizes& sizes, const Scope& whole, const Scope& part);

    /// Sets `part` to the marginal of `whole`.
    void sum(std::span<const double> whole, std::span<double> part) const;
    /// Multiplies each cell of `whole` by its cell in `part`.
    void multiply(std::span<const double> part, std::span<double> whole) const;
    /// Adds to each cell of `whole` its cell in `part`.
    void add(std::span<const double> part, std::span<double> whole) const;

private:
    template <class Task>
    void forPartRows(const Task& task) const;
    void spread(std::span<const double> part, std::span<double> whole, bool multiplying) const;

    std::size_t m_partRows = 1;
    std::size_t m_partWidth = 1;
    std::vector<std::uint32_t> m_rows;    ///< The large table's rows, grouped by the small one's.
    std::vector<std::uint32_t> m_targets; ///< For each place in a large row, that in a small one.
    std::vector<std::uint32_t> m_sources; ///< The places in a large row, grouped by target.
};

} // namespace understudy::graphical
