#include "core/methods/marginals/history_targets.h"

#include "core/numeric/noisy_value.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace understudy::marginals {
namespace {

constexpr double tinyCount = 1e-9;

/// Scales the rows and the columns in turn, until they have about these sums.
void rake(MatrixD& table, const std::vector<double>& rows, const std::vector<double>& columns) {
    constexpr int rounds = 12;
    for (int round = 0; round < 2 * rounds; ++round) {
        const bool byRow = round % 2 == 1;
        const std::vector<double> sums = byRow ? sumsOfRows(table) : sumsOfColumns(table);
        for (std::size_t i = 0; i < table.rows(); ++i) {
            for (std::size_t j = 0; j < table.cols(); ++j)
                table(i, j) *=
                    byRow ? rows[i] / (sums[i] + tinyCount) : columns[j] / (sums[j] + tinyCount);
        }
    }
}

/// A count that was expected to be `guess`, give or take `spread` times that.
double believed(double count, double variance, double guess, double spread) {
    const NoisyValue both =
        NoisyValue{count, variance}.combined({guess, std::pow(spread * guess, 2)});
    return std::max(both.count, std::min(guess, std::sqrt(variance)) / 10);
}

/// Empirical Bayes: a cell departs from what was expected in proportion to its size, by as much as
/// the cells do on the whole, unless it stands out by itself.
MatrixD shrunkToward(const MatrixD& noisy, double noise, MatrixD expected) {
    const std::span<double> cells = expected.values();
    const double mean = std::reduce(cells.begin(), cells.end()) / static_cast<double>(cells.size());
    const auto scale = [&](double cell) { return cell * (cell + mean) + tinyCount; };
    double excess = 0;
    double scales = 0;
    for (std::size_t cell = 0; cell < cells.size(); ++cell) {
        // Cells too faint to show a departure say little about its size.
        const double weight =
            scale(cells[cell]) / std::pow(0.05 * scale(cells[cell]) + noise * noise, 2);
        excess += weight * (std::pow(noisy.values()[cell] - cells[cell], 2) - noise * noise);
        scales += weight * scale(cells[cell]);
    }
    const double strength = std::clamp(excess / scales, 0.002, 4.0);
    for (std::size_t cell = 0; cell < cells.size(); ++cell) {
        const double gap = noisy.values()[cell] - cells[cell];
        const double variance =
            strength * scale(cells[cell]) + std::max(0.0, gap * gap - 9 * noise * noise);
        cells[cell] = std::max(cells[cell] + gap * variance / (variance + noise * noise),
                               std::min(cells[cell], noise) / 10);
    }
    return expected;
}

void scaleDiagonals(const MatrixD& noisy, double noise, bool isOrdered, MatrixD& table) {
    constexpr int reach = 4;
    const auto bandOf = [&](std::size_t i, std::size_t j) {
        const int step = static_cast<int>(j) - static_cast<int>(i);
        return reach + (isOrdered ? std::clamp(step, -reach, reach) : step == 0 ? 0 : 1);
    };
    std::array<NoisyValue, 2 * reach + 1> seen{};
    std::array<double, 2 * reach + 1> held{};
    for (std::size_t i = 0; i < table.rows(); ++i) {
        for (std::size_t j = 0; j < table.cols(); ++j) {
            // A cell that could hardly hold a record adds noise alone.
            const double weight = table(i, j) / (table(i, j) + noise / 20);
            seen[bandOf(i, j)].count += weight * noisy(i, j);
            seen[bandOf(i, j)].variance += std::pow(weight * noise, 2);
            held[bandOf(i, j)] += weight * table(i, j);
        }
    }
    for (std::size_t i = 0; i < table.rows(); ++i) {
        for (std::size_t j = 0; j < table.cols(); ++j) {
            const int band = bandOf(i, j);
            table(i, j) *= believed(seen[band].count, seen[band].variance, held[band], 2) /
                           (held[band] + tinyCount);
        }
    }
}

} // namespace

std::vector<double> sumsOfRows(const MatrixD& table) {
    std::vector<double> sums;
    sums.reserve(table.rows());
    for (std::size_t i = 0; i < table.rows(); ++i)
        sums.push_back(std::reduce(table.row(i).begin(), table.row(i).end()));
    return sums;
}

std::vector<double> sumsOfColumns(const MatrixD& table) {
    std::vector<double> sums(table.cols());
    for (std::size_t i = 0; i < table.rows(); ++i)
        std::ranges::transform(sums, table.row(i), sums.begin(), std::plus());
    return sums;
}

MatrixD linkTarget(const MatrixD& noisy, double noise, const MatrixD& expected) {
    MatrixD target = shrunkToward(noisy, noise, expected);
    rake(target, sumsOfRows(expected), sumsOfColumns(expected));
    return target;
}

MatrixD lagTarget(const MatrixD& noisy, double noise, MatrixD expected, bool isOrdered) {
    // First rows and last rows are not like the others, so neither margin is the column's own.
    const auto margin = [&](std::vector<double> guesses, const std::vector<double>& sums) {
        for (std::size_t i = 0; i < guesses.size(); ++i)
            guesses[i] = believed(sums[i], noise * noise * static_cast<double>(sums.size()),
                                  guesses[i], 0.2);
        return guesses;
    };
    const std::vector<double> rows = margin(sumsOfRows(expected), sumsOfRows(noisy));
    const std::vector<double> columns = margin(sumsOfColumns(expected), sumsOfColumns(noisy));
    constexpr int rounds = 6;
    for (int round = 0; round < rounds; ++round) {
        scaleDiagonals(noisy, noise, isOrdered, expected);
        rake(expected, rows, columns);
    }
    return shrunkToward(noisy, noise, std::move(expected));
}

} // namespace understudy::marginals
