#include "core/base/dispatch.h"
#include "core/base/parallel.h"
#include "core/base/phrase.h"
#include "core/evaluate/attacks.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <set>
#include <tuple>

namespace understudy {
namespace {

constexpr std::size_t attemptsPerGuess = 200;
constexpr std::size_t everyMatch = std::numeric_limits<std::size_t>::max();
constexpr std::int32_t missing = -1;
constexpr std::int32_t topRank = std::numeric_limits<std::int32_t>::max();

/// The columns of one side, as ranks. Rank 2k + 1 is the k-th distinct synthetic value and the even
/// ranks lie between them, so every condition is a range of whole numbers.
using Ranks = std::vector<std::vector<std::int32_t>>;

struct Range {
    std::size_t column = 0;
    std::int32_t low = 0;
    std::int32_t high = 0;

    bool operator==(const Range&) const = default;
    bool operator<(const Range& other) const {
        return std::tie(column, low, high) < std::tie(other.column, other.low, other.high);
    }
};

/// Up to three conditions; a shorter query repeats one.
using Query = std::array<Range, 3>;

struct RankedTables {
    Ranks real;
    Ranks synthetic;
    Ranks control;
    std::vector<bool> numeric;
    std::vector<std::int32_t> medians;
};

std::vector<std::int32_t> ranksAmong(const std::vector<double>& distinct,
                                     std::span<const double> cells) {
    std::vector<std::int32_t> ranks(cells.size(), missing);
    for (std::size_t i = 0; i < cells.size(); ++i) {
        if (std::isnan(cells[i]))
            continue;
        const auto next = std::ranges::lower_bound(distinct, cells[i]);
        const bool found = next != distinct.end() && *next == cells[i];
        ranks[i] = 2 * static_cast<std::int32_t>(next - distinct.begin()) + (found ? 1 : 0);
    }
    return ranks;
}

RankedTables ranked(const Comparison& comparison) {
    const std::vector<std::size_t> columns = comparedColumns(comparison.domain);
    const Ranks empty(columns.size());
    RankedTables tables{empty, empty, empty, {}, std::vector<std::int32_t>(columns.size())};
    for (const std::size_t c : columns)
        tables.numeric.push_back(comparison.domain.columns[c].isNumeric());
    parallelFor(columns.size(), [&](std::size_t j, int) {
        const std::size_t c = columns[j];
        std::vector<double> values = sortedFilled(comparison.synthetic.columns[c]);
        const double median = values.empty() ? 0 : values[(values.size() - 1) / 2];
        values.erase(std::unique(values.begin(), values.end()), values.end());
        tables.medians[j] = ranksAmong(values, {&median, 1}).front();
        tables.real[j] = ranksAmong(values, comparison.real.columns[c]);
        tables.synthetic[j] = ranksAmong(values, comparison.synthetic.columns[c]);
        if (comparison.test.size > 0)
            tables.control[j] = ranksAmong(values, comparison.test.columns[c]);
    });
    return tables;
}

/// The number of rows that meet the query; counting may stop once it reaches `enough`.
UNDERSTUDY_VECTORISED
std::size_t matches(const Ranks& table, const Query& query, std::size_t enough) {
    constexpr std::size_t stretch = 512;
    const auto [p, q, r] = query;
    const std::int32_t* a = table[p.column].data();
    const std::int32_t* b = table[q.column].data();
    const std::int32_t* c = table[r.column].data();
    const std::size_t rows = table[p.column].size();
    std::size_t count = 0;
    for (std::size_t begin = 0; begin < rows && count < enough; begin += stretch) {
        std::int32_t found = 0;
        for (std::size_t i = begin, end = std::min(rows, begin + stretch); i < end; ++i) {
            found += (a[i] >= p.low) & (a[i] <= p.high) & (b[i] >= q.low) & (b[i] <= q.high) &
                     (c[i] >= r.low) & (c[i] <= r.high);
        }
        count += found;
    }
    return count;
}

/// Queries that single out the same row succeed or fail together, which widens the interval. This
/// is the factor on the variance: how many queries share a successful query's row, on average.
double sharing(const Ranks& table, const std::vector<Query>& queries,
               std::span<const std::size_t> counts) {
    std::map<std::size_t, double> byRow;
    for (std::size_t k = 0; k < counts.size(); ++k) {
        if (counts[k] != 1)
            continue;
        std::size_t row = 0;
        const auto fits = [&](const Range& range) {
            return table[range.column][row] >= range.low && table[range.column][row] <= range.high;
        };
        while (!std::ranges::all_of(queries[k], fits))
            ++row;
        ++byRow[row];
    }
    double successes = 0;
    double squares = 0;
    for (const auto& [row, count] : byRow) {
        successes += count;
        squares += count * count;
    }
    return successes > 0 ? squares / successes : 1;
}

/// Values that occur once, and the extremes of numbers when one row holds them.
std::vector<Query> oneColumnQueries(const RankedTables& tables, std::size_t wanted,
                                    Random& random) {
    std::vector<Range> ranges;
    for (std::size_t j = 0; j < tables.synthetic.size(); ++j) {
        const std::int32_t top = std::ranges::max(tables.synthetic[j]);
        std::vector<std::size_t> counts(top + 2);
        for (const std::int32_t rank : tables.synthetic[j])
            ++counts[rank + 1];
        for (std::int32_t rank = missing; rank <= top; ++rank) {
            if (counts[rank + 1] != 1)
                continue;
            ranges.push_back({j, rank, rank});
            if (tables.numeric[j] && rank == 1)
                ranges.push_back({j, 0, rank});
            if (tables.numeric[j] && rank == top && rank != missing)
                ranges.push_back({j, rank, topRank});
        }
    }
    std::vector<Query> queries;
    for (const std::size_t k : sampleIndices(ranges.size(), wanted, random))
        queries.push_back({ranges[k], ranges[k], ranges[k]});
    return queries;
}

/// Describes a random row by three columns: its categories, and its numbers or more extreme ones.
Query describeRandomRow(const RankedTables& tables, Random& random) {
    const std::size_t row = random.below(tables.synthetic.front().size());
    const auto columns = sampleIndices(tables.synthetic.size(), 3, random);
    Query query;
    for (std::size_t k = 0; k < query.size(); ++k) {
        const std::size_t j = columns[k % columns.size()];
        const std::int32_t rank = tables.synthetic[j][row];
        query[k] = !tables.numeric[j] || rank == missing ? Range{j, rank, rank}
                   : rank > tables.medians[j]            ? Range{j, rank, topRank}
                                                         : Range{j, 0, rank};
    }
    std::sort(query.begin(), query.end());
    return query;
}

std::vector<Query> threeColumnQueries(const RankedTables& tables, std::size_t wanted,
                                      Random& random, const Progress& progress) {
    std::set<Query> queries;
    for (std::size_t attempt = 0; attempt < wanted * attemptsPerGuess && queries.size() < wanted;
         ++attempt) {
        if (attempt % 256 == 0)
            progress.checkpoint();
        const Query query = describeRandomRow(tables, random);
        if (matches(tables.synthetic, query, 2) == 1)
            queries.insert(query);
    }
    return {queries.begin(), queries.end()};
}

/// The chance that `drawn` of `rows` rows, of which `hits` match, include no match.
double chanceOfNone(double rows, std::size_t hits, double drawn) {
    double chance = 1;
    for (std::size_t i = 0; i < hits && chance > 1e-12; ++i)
        chance *= std::max(rows - drawn - i, 0.0) / (rows - i);
    return chance;
}

double chanceOfOne(double rows, std::size_t hits, double drawn) {
    return hits == 0 ? 0 : hits * drawn / rows * chanceOfNone(rows - 1, hits - 1, drawn - 1);
}

/// Estimates whether a query would single out in a control as large as the real table, since that
/// depends on a table's size. A larger control is thinned. A smaller one is filled up with real
/// rows, and the change that it makes is scaled to the whole. When nothing leaks, real and control
/// rows are interchangeable, so both ways have the attack's own rate as their mean.
double controlSuccess(double realRows, std::size_t inReal, double controlRows,
                      std::size_t inControl) {
    if (controlRows >= realRows)
        return chanceOfOne(controlRows, inControl, realRows);
    const double fill = realRows - controlRows;
    const double mixed = inControl == 0   ? chanceOfOne(realRows, inReal, fill)
                         : inControl == 1 ? chanceOfNone(realRows, inReal, fill)
                                          : 0;
    const double real = inReal == 1 ? 1 : 0;
    return real - (real - mixed) * realRows / controlRows;
}

Trial tryQueries(const char* name, const QString& title, const RankedTables& tables,
                 const std::vector<Query>& queries, const Progress& progress) {
    const std::size_t realRows = tables.real.front().size();
    const std::size_t controlRows = tables.control.front().size();
    std::vector<std::size_t> inReal(queries.size());
    std::vector<std::size_t> inControl(controlRows >= fewestGuesses ? queries.size() : 0);
    std::vector<double> attack(inReal.size());
    std::vector<double> control(inControl.size());
    parallelFor(queries.size(), [&](std::size_t k, int) {
        progress.checkpoint();
        inReal[k] = matches(tables.real, queries[k], everyMatch);
        attack[k] = inReal[k] == 1 ? 1 : 0;
        if (control.empty())
            return;
        inControl[k] = matches(tables.control, queries[k], everyMatch);
        control[k] = controlSuccess(realRows, inReal[k], controlRows, inControl[k]);
    });
    Trial trial = scoreTrial(name, title, attack, control);
    if (trial.risk) {
        trial.risk->error *= std::sqrt(std::max(sharing(tables.real, queries, inReal),
                                                sharing(tables.control, queries, inControl)));
    }
    return trial;
}

} // namespace

std::vector<Trial> singleOut(const Comparison& comparison, std::size_t guesses, Random& random,
                             const Progress& progress) {
    const RankedTables tables = ranked(comparison);
    std::vector<Trial> trials;
    const auto attempt = [&](const char* name, const QString& title,
                             const std::vector<Query>& queries) {
        if (queries.size() >= fewestGuesses)
            trials.push_back(tryQueries(name, title, tables, queries, progress));
    };
    attempt("one-column", phrase("By one column"), oneColumnQueries(tables, guesses, random));
    if (tables.synthetic.size() > 1) {
        attempt("three-columns", phrase("By up to three columns"),
                threeColumnQueries(tables, guesses, random, progress));
    }
    return trials;
}

} // namespace understudy
