#include "core/evaluate/histories.h"

#include "core/base/phrase.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy {
namespace {

/// A column that changes in no more than this share of the people with several rows is constant,
/// and one that falls in no more of them rises.
constexpr double slipsAllowed = 0.02;
/// With fewer people who have several rows, a column may be constant or rising by chance.
constexpr std::size_t fewestHistories = 30;

using RowPairs = std::vector<std::pair<std::size_t, std::size_t>>;

/// One way in which rows hang together.
struct Linkage {
    const Records* records = nullptr;
    People people;
    RowPairs steps; ///< Each row that has a next one, with that.
    /// Each row, after the one that holds its person's constant cells.
    RowPairs members;
    std::vector<Binning::Codes> codes; ///< For each of the domain's columns that is scored.
};

/// Person i has the rows that `people` gives them, and the constant cells that `owners` does.
Linkage linkageOf(const Records& records, People people, const People& owners) {
    Linkage linkage{&records, std::move(people)};
    linkage.codes.resize(records.columns.size());
    for (std::size_t i = 0; i < owners.histories.size(); ++i) {
        const People::History& rows = linkage.people.histories[i];
        for (std::size_t k = 0; k < rows.size(); ++k) {
            linkage.members.emplace_back(owners.histories[i].front(), rows[k]);
            if (k > 0)
                linkage.steps.emplace_back(rows[k - 1], rows[k]);
        }
    }
    return linkage;
}

/// The real rows dealt out at random, each person getting as many as before.
Linkage shuffledLinkage(const Comparison& comparison, Random& random) {
    const std::vector<std::size_t> dealt = random.permutation(comparison.real.size);
    People people = comparison.realPeople;
    for (People::History& rows : people.histories) {
        for (std::size_t& row : rows)
            row = dealt[row];
    }
    people.sort();
    return linkageOf(comparison.real, std::move(people), comparison.realPeople);
}

/// A side without any share is as far from the other as can be.
double distanceOfShares(const std::vector<double>& real, const std::vector<double>& other) {
    double common = 0;
    for (std::size_t cell = 0; cell < real.size(); ++cell)
        common += std::min(real[cell], other[cell]);
    return std::max(0.0, 1 - common);
}

/// The distance between two linkages' tables of column `a` in the first row of each pair against
/// column `b` in the second.
double linkedError(const Linkage& real, const Linkage& other, RowPairs Linkage::*pairs,
                   std::size_t a, std::size_t b) {
    constexpr std::size_t side = 128;
    const auto shares = [&](const Linkage& linkage) {
        std::vector<double> table(side * side);
        const double each = 1.0 / std::max<std::size_t>((linkage.*pairs).size(), 1);
        for (const auto& [first, second] : linkage.*pairs)
            table[linkage.codes[a][first] * side + linkage.codes[b][second]] += each;
        return table;
    };
    return distanceOfShares(shares(real), shares(other));
}

std::optional<double> stepCorrelation(const Linkage& linkage, std::size_t column,
                                      const Extent& extent) {
    const std::vector<double> cells = extent.positions(linkage.records->columns[column]);
    double count = 0, meanX = 0, meanY = 0, xx = 0, yy = 0, xy = 0;
    for (const auto& [before, after] : linkage.steps) {
        const double x = cells[before];
        const double y = cells[after];
        if (std::isnan(x) || std::isnan(y))
            continue;
        const double dx = x - meanX;
        const double dy = y - meanY;
        ++count;
        meanX += dx / count;
        meanY += dy / count;
        xx += dx * (x - meanX);
        yy += dy * (y - meanY);
        xy += dx * (y - meanY);
    }
    return xx * yy > 0 ? std::optional(xy / std::sqrt(xx * yy)) : std::nullopt;
}

/// The number of people in whom any of these columns changes.
double peopleWhoChange(const Linkage& linkage, std::span<const std::size_t> columns) {
    const auto changes = [&](const People::History& rows) {
        return std::ranges::any_of(columns, [&](std::size_t column) {
            const std::vector<double>& cells = linkage.records->columns[column];
            const double first = cells[rows.front()];
            return std::ranges::any_of(rows, [&](std::size_t row) {
                return cells[row] != first && !(std::isnan(cells[row]) && std::isnan(first));
            });
        });
    };
    return static_cast<double>(std::ranges::count_if(linkage.people.histories, changes));
}

/// The share of the people with several rows in whom a number falls. The column that orders the
/// rows can only do so `inFile`, where they stand as they were written.
double fallingShare(const Linkage& linkage, std::size_t column, bool inFile) {
    const std::vector<double>& cells = linkage.records->columns[column];
    const auto falls = [&](People::History rows) {
        std::erase_if(rows, [&](std::size_t row) { return std::isnan(cells[row]); });
        if (inFile)
            std::ranges::sort(rows);
        return !std::ranges::is_sorted(rows, {}, [&](std::size_t row) { return cells[row]; });
    };
    return static_cast<double>(std::ranges::count_if(linkage.people.histories, falls)) /
           std::max<std::size_t>(linkage.people.withSeveralRows(), 1);
}

class HistoryScorer {
public:
    HistoryScorer(const Comparison& comparison, Random& random)
        : m_comparison(comparison),
          m_real(linkageOf(comparison.real, comparison.realPeople, comparison.realPeople)),
          m_synthetic(linkageOf(comparison.synthetic, comparison.syntheticPeople,
                                comparison.syntheticPeople)),
          m_shuffled(shuffledLinkage(comparison, random)),
          m_reshuffled(shuffledLinkage(comparison, random)),
          m_several(comparison.realPeople.withSeveralRows()),
          m_result{comparison.person, comparison.order, m_real.people.histories.size(),
                   m_synthetic.people.histories.size()} {}

    Histories score(const Progress& progress) {
        sortColumns();
        scoreSizes();
        scoreConstants();
        scoreCross(progress);
        scoreSteps(progress);
        findBackwards();
        if (m_several < fewestHistories)
            m_result.findings.clear();
        std::ranges::stable_sort(m_result.findings, {}, [](const Finding& finding) {
            return std::pair(finding.kind, -finding.share);
        });
        return m_result;
    }

private:
    const Column& column(std::size_t index) const { return m_comparison.domain.columns[index]; }

    void sortColumns() {
        for (const std::size_t c : comparedColumns(m_comparison.domain)) {
            if (column(c).name == m_comparison.person)
                continue;
            const Binning binning(column(c), m_comparison.real.columns[c], 10, 100);
            for (Linkage* linkage : {&m_real, &m_synthetic, &m_shuffled, &m_reshuffled})
                linkage->codes[c] = binning.codes(linkage->records->columns[c]);
            const bool constant = peopleWhoChange(m_real, {&c, 1}) <= slipsAllowed * m_several;
            (constant ? m_constant : m_varying).push_back(c);
        }
    }

    void scoreSizes() {
        std::vector<std::size_t> sizes;
        sizes.reserve(m_result.realPeople);
        for (const People::History& rows : m_real.people.histories)
            sizes.push_back(rows.size());
        std::ranges::sort(sizes);
        const std::size_t top = std::max<std::size_t>(sizes[(sizes.size() - 1) * 95 / 100], 2);
        const auto bars = [top](const QString& name, const People& people) {
            Series series{name, Series::Style::Bars, std::vector<double>(top),
                          std::vector<double>(top)};
            std::iota(series.x.begin(), series.x.end(), 0);
            for (const People::History& rows : people.histories)
                series.y[std::min(rows.size(), top) - 1] += 1.0 / people.histories.size();
            return series;
        };
        Chart& chart = m_result.sizeChart;
        chart.xTitle = phrase("Rows for each person");
        chart.yTitle = phrase("Share of people");
        chart.series.push_back(bars(phrase("Real"), m_real.people));
        chart.series.push_back(bars(phrase("Synthetic"), m_synthetic.people));
        for (std::size_t size = 1; size <= top; ++size)
            chart.categories << QString::number(size) + (size == top ? "+" : "");
        m_result.sizes.synthetic = distanceOfShares(chart.series[0].y, chart.series[1].y);
    }

    HistoryError changingShares(std::span<const std::size_t> columns) const {
        return {peopleWhoChange(m_synthetic, columns) / m_result.syntheticPeople,
                peopleWhoChange(m_shuffled, columns) / m_result.realPeople};
    }

    void scoreConstants() {
        if (!m_constant.empty())
            m_result.varying = changingShares(m_constant);
        for (const std::size_t c : m_constant) {
            const HistoryError shares = changingShares({&c, 1});
            m_result.constantColumns.push_back({column(c).name, shares});
            if (shares.synthetic > peopleWhoChange(m_real, {&c, 1}) / m_several + slipsAllowed) {
                m_result.findings.push_back(
                    {Finding::Kind::ChangingConstant, column(c).name, shares.synthetic,
                     phrase("\"%1\" is constant within real people, but changes within %2 of the "
                            "synthetic ones.",
                            column(c).name, percentOf(shares.synthetic))});
            }
        }
        std::ranges::stable_sort(m_result.constantColumns, std::greater(),
                                 [](const ConstantColumn& c) { return c.varying.synthetic; });
    }

    void scoreCross(const Progress& progress) {
        constexpr std::size_t mostColumns = 60;
        const std::span constant(m_constant.data(), std::min(m_constant.size(), mostColumns));
        const std::span varying(m_varying.data(), std::min(m_varying.size(), mostColumns));
        const std::size_t pairs = constant.size() * varying.size();
        if (pairs == 0)
            return;
        HistoryError& mean = m_result.cross.emplace();
        for (const std::size_t a : constant) {
            for (const std::size_t b : varying) {
                progress.checkpoint();
                mean.synthetic += linkedError(m_real, m_synthetic, &Linkage::members, a, b) / pairs;
                mean.shuffled += linkedError(m_real, m_shuffled, &Linkage::members, a, b) / pairs;
            }
        }
    }

    void scoreSteps(const Progress& progress) {
        HistoryError mean;
        double byChance = 0;
        for (const std::size_t c : m_varying) {
            progress.checkpoint();
            VaryingColumn scores{column(c).name,
                                 {linkedError(m_real, m_synthetic, &Linkage::steps, c, c),
                                  linkedError(m_real, m_shuffled, &Linkage::steps, c, c)}};
            if (column(c).isNumeric()) {
                const Extent extent(m_comparison.real.columns[c]);
                scores.realCorrelation = stepCorrelation(m_real, c, extent);
                scores.syntheticCorrelation = stepCorrelation(m_synthetic, c, extent);
            }
            mean.synthetic += scores.lag.synthetic / m_varying.size();
            mean.shuffled += scores.lag.shuffled / m_varying.size();
            byChance +=
                linkedError(m_reshuffled, m_shuffled, &Linkage::steps, c, c) / m_varying.size();
            m_result.varyingColumns.push_back(std::move(scores));
        }
        if (!m_varying.empty())
            m_result.lag = mean;
        std::ranges::stable_sort(m_result.varyingColumns, std::greater(),
                                 [](const VaryingColumn& c) { return c.lag.synthetic; });
        findLoss(mean, byChance);
    }

    /// `byChance` is the error between two shuffles, which sampling alone causes.
    void findLoss(const HistoryError& lag, double byChance) {
        const double real = static_cast<double>(m_several) / m_result.realPeople;
        const double synthetic =
            static_cast<double>(m_synthetic.people.withSeveralRows()) / m_result.syntheticPeople;
        const double toKeep = lag.shuffled - byChance;
        QString text;
        if (synthetic < real / 4) {
            text = phrase("Histories are lost: %1 of the real people have several rows, and %2 of "
                          "the synthetic ones.",
                          percentOf(real), percentOf(synthetic));
        } else if (toKeep >= 0.05 && lag.synthetic - byChance >= 0.75 * toKeep) {
            text = phrase("Histories are lost: each row against the one before has an error of %1, "
                          "and rows that are dealt to people at random have %2.",
                          QString::number(lag.synthetic, 'f', 2),
                          QString::number(lag.shuffled, 'f', 2));
        }
        if (!text.isEmpty())
            m_result.findings.push_back(
                {Finding::Kind::LostHistories, m_comparison.person, real, text});
    }

    void findBackwards() {
        for (const std::size_t c : m_varying) {
            if (!column(c).isNumeric())
                continue;
            const bool inFile = column(c).name == m_comparison.order;
            const double real = fallingShare(m_real, c, inFile);
            const double synthetic = fallingShare(m_synthetic, c, inFile);
            if (real <= slipsAllowed && synthetic > real + slipsAllowed) {
                m_result.findings.push_back(
                    {Finding::Kind::Backwards, column(c).name, synthetic,
                     phrase("\"%1\" rises within real people, but runs backwards within %2 of the "
                            "synthetic ones who have several rows.",
                            column(c).name, percentOf(synthetic))});
            }
        }
    }

    const Comparison& m_comparison;
    Linkage m_real;
    Linkage m_synthetic;
    Linkage m_shuffled;
    Linkage m_reshuffled;
    std::size_t m_several; ///< The real people with several rows.
    Histories m_result;
    std::vector<std::size_t> m_constant;
    std::vector<std::size_t> m_varying;
};

} // namespace

std::optional<Histories> measureHistories(const Comparison& comparison, Random& random,
                                          const Progress& progress) {
    if (comparison.realPeople.withSeveralRows() == 0)
        return {};
    return HistoryScorer(comparison, random).score(progress);
}

} // namespace understudy
