#include "core/numeric/graphical/pair_tables.h"

#include "core/base/dispatch.h"
#include "core/base/parallel.h"

#include <algorithm>

namespace understudy::graphical {
namespace {

using Indices = std::vector<std::uint32_t>;

/// Chances below this are dropped, because their products would be slow subnormal numbers.
constexpr double leastChance = 1e-12;

/// For each cell, adds its chance times its row of `from` to its row of `to`, from `column` on.
UNDERSTUDY_VECTORISED
void carry(std::span<const double> chances, const Indices& fromRows, Rows<const float> from,
           const Indices& toRows, Rows<float> to, std::size_t column) {
    for (std::size_t cell = 0; cell < chances.size(); ++cell) {
        if (chances[cell] < leastChance)
            continue;
        const auto chance = static_cast<float>(chances[cell]);
        const float* __restrict source = &from(fromRows[cell]);
        float* __restrict target = &to(toRows[cell], column);
        for (std::size_t i = 0; i < from.cols(); ++i)
            target[i] += chance * source[i];
    }
}

/// Sets `product` to leftᵀ·right.
UNDERSTUDY_VECTORISED
void crossProduct(Rows<const float> left, Rows<const float> right, Rows<float> product) {
    for (std::size_t row = 0; row < left.rows(); ++row) {
        const float* __restrict source = &right(row);
        for (std::size_t column = 0; column < left.cols(); ++column) {
            const float factor = left(row, column);
            if (factor < leastChance)
                continue;
            float* __restrict target = &product(column);
            for (std::size_t i = 0; i < right.cols(); ++i)
                target[i] += factor * source[i];
        }
    }
}

} // namespace

/// What a part of the tree tells of the variables that appear first in it.
struct PairTables::Branch {
    Scope separator;
    std::vector<std::size_t> values; ///< Those variables' values, as indices into m_joint.
    Matrix chances;                  ///< Of each value, given each cell of the separator.
    Indices rows;                    ///< For each cell of the clique above, that of the separator.
};

PairTables::PairTables(const Beliefs& beliefs, const Scope& variables, const Progress& progress)
    : m_sizes(beliefs.tree().sizes()), m_starts(m_sizes.size()) {
    std::size_t width = 0;
    for (const int variable : variables)
        width += m_sizes[variable];
    m_joint = Matrix(width, width);

    const auto& cliques = beliefs.tree().cliques();
    std::vector<std::vector<Branch>> below(cliques.size());
    for (std::size_t index = cliques.size(); index-- > 0;) {
        const JunctionTree::Clique& clique = cliques[index];
        for (const int variable : clique.scope) {
            if (holds(variables, variable) && !holds(clique.separator, variable))
                below[index].push_back(leaf(variable));
        }
        if (below[index].empty())
            continue;
        Branch joined = join(beliefs, index, std::move(below[index]), progress);
        if (clique.parent >= 0)
            below[clique.parent].push_back(std::move(joined));
    }
}

PairTables::Branch PairTables::leaf(int variable) {
    const std::size_t size = m_sizes[variable];
    Branch branch{.separator = {variable}, .chances = Matrix(size, size)};
    m_starts[variable] = m_used;
    for (std::size_t value = 0; value < size; ++value) {
        branch.values.push_back(m_used++);
        branch.chances(value, value) = 1;
    }
    return branch;
}

// Given a clique's cell its branches are independent, so every pair of variables is settled in the
// clique where their branches meet.
PairTables::Branch PairTables::join(const Beliefs& beliefs, std::size_t index,
                                    std::vector<Branch> branches, const Progress& progress) {
    const JunctionTree::Clique& clique = beliefs.tree().cliques()[index];
    const std::span<const double> table = beliefs.clique(index);
    std::ranges::stable_sort(branches, {}, [](const Branch& b) { return b.values.size(); });
    Branch joined{.separator = clique.separator};
    std::vector<std::size_t> starts;
    for (Branch& branch : branches) {
        branch.rows = cellsIn(m_sizes, clique.scope, branch.separator);
        starts.push_back(joined.values.size());
        joined.values.insert(joined.values.end(), branch.values.begin(), branch.values.end());
    }
    const auto gather = [&](std::size_t count, std::span<const double> chances, const Indices& rows,
                            Matrix& to) {
        for (std::size_t i = 0; i < count; ++i) {
            progress.checkpoint();
            carry(chances, branches[i].rows, branches[i].chances, rows, to, starts[i]);
        }
    };
    const auto pairWithEarlier = [&](std::size_t later) {
        const Branch& branch = branches[later];
        Matrix earlier(branch.chances.rows(), starts[later]);
        gather(later, table, branch.rows, earlier);
        Matrix block(branch.values.size(), earlier.cols());
        crossProduct(branch.chances, earlier, block);
        for (std::size_t row = 0; row < block.rows(); ++row) {
            for (std::size_t column = 0; column < block.cols(); ++column)
                m_joint(branch.values[row], joined.values[column]) = block(row, column);
        }
    };
    const auto passUp = [&] {
        const Indices rows = cellsIn(m_sizes, clique.scope, clique.separator);
        std::vector<double> totals(static_cast<std::size_t>(cellsOf(m_sizes, clique.separator)));
        Projection(m_sizes, clique.scope, clique.separator).sum(table, totals);
        std::vector<double> given(table.size());
        for (std::size_t cell = 0; cell < table.size(); ++cell)
            given[cell] = table[cell] > 0 ? table[cell] / totals[rows[cell]] : 0;
        joined.chances = Matrix(totals.size(), joined.values.size());
        gather(branches.size(), given, rows, joined.chances);
    };
    const auto task = [&](std::size_t step, int /*thread*/) {
        if (step > 0)
            pairWithEarlier(branches.size() - step);
        else if (clique.parent >= 0)
            passUp();
    };
    if (table.size() * joined.values.size() >= 1 << 20) {
        parallelFor(branches.size(), task);
    } else {
        for (std::size_t step = 0; step < branches.size(); ++step)
            task(step, 0);
    }
    return joined;
}

std::vector<double> PairTables::table(int first, int second) const {
    std::vector<double> cells;
    cells.reserve(m_sizes[first] * m_sizes[second]);
    for (std::size_t i = m_starts[first]; i < m_starts[first] + m_sizes[first]; ++i) {
        for (std::size_t j = m_starts[second]; j < m_starts[second] + m_sizes[second]; ++j)
            cells.push_back(m_joint(i, j) + m_joint(j, i));
    }
    return cells;
}

} // namespace understudy::graphical
