#include "core/methods/marginals/history_chain.h"

#include "core/base/parallel.h"
#include "core/base/phrase.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace understudy::marginals {
namespace {

/// The first number of each class of the rows before or after a row.
constexpr std::array<std::size_t, 7> placeClasses{0, 1, 2, 3, 5, 8, 16};

QStringList placeNames() {
    return {"0", "1", "2", "3–4", "5–7", "8–15", "16+"};
}

/// Draws one step's variable for a run of people.
class StepDrawer {
public:
    StepDrawer(const ChainStep& step, Population& population, ChainStep::Expected* expected)
        : m_step(step),
          m_population(population),
          m_expected(expected),
          m_size(step.factors.size()),
          m_chances(m_size),
          m_rows(step.links.size()) {}

    void drawPerson(std::size_t person, Random& random) {
        std::uint16_t* own = m_population.bins[m_step.variable].data();
        const std::size_t first = m_population.starts[person];
        const std::size_t rows = m_population.rowsOf(person);
        const double weight = m_population.weightOf(person);
        if (m_step.perPerson) {
            std::fill_n(own + first, rows, drawRow(first, true, weight * rows, random));
            return;
        }
        for (std::size_t row = first; row < first + rows; ++row)
            own[row] = drawRow(row, row == first, weight, random);
    }

private:
    static constexpr std::size_t noRow = SIZE_MAX;

    std::uint16_t drawRow(std::size_t row, bool isFirst, double weight, Random& random) {
        std::ranges::copy(m_step.factors, m_chances.begin());
        for (std::size_t k = 0; k < m_rows.size(); ++k) {
            const ChainStep::Link& link = m_step.links[k];
            const bool isLag = link.parent == m_step.variable;
            m_rows[k] = isLag && isFirst
                            ? noRow
                            : m_size * m_population.bins[link.parent][row - (isLag ? 1 : 0)];
            for (std::size_t bin = 0; bin < m_size && m_rows[k] != noRow; ++bin)
                m_chances[bin] *= link.factors[m_rows[k] + bin];
        }
        const double total = std::reduce(m_chances.begin(), m_chances.end());
        if (m_expected != nullptr && total > 0) {
            add(m_expected->own.data(), weight / total);
            for (std::size_t k = 0; k < m_rows.size(); ++k) {
                if (m_rows[k] != noRow)
                    add(&m_expected->links[k][m_rows[k]], weight / total);
            }
        }
        double mark = random.uniform() * total;
        std::size_t bin = 0;
        for (; bin + 1 < m_size && mark >= m_chances[bin]; ++bin)
            mark -= m_chances[bin];
        return static_cast<std::uint16_t>(bin);
    }

    void add(double* counts, double scale) const {
        for (std::size_t bin = 0; bin < m_size; ++bin)
            counts[bin] += scale * m_chances[bin];
    }

    const ChainStep& m_step;
    Population& m_population;
    ChainStep::Expected* m_expected;
    std::size_t m_size;
    std::vector<double> m_chances;
    std::vector<std::size_t> m_rows; ///< Where each link's row of factors starts.
};

} // namespace

Domain withPlaceColumns(Domain domain, int mostRows) {
    domain.columns.push_back({.name = phrase("(rows of the person)"),
                              .type = ColumnType::Integer,
                              .min = 1,
                              .max = static_cast<double>(mostRows),
                              .nullable = false,
                              .perPerson = true});
    for (const QString& name : {phrase("(rows before)"), phrase("(rows after)")})
        domain.columns.push_back({.name = name, .values = placeNames(), .nullable = false});
    return domain;
}

double placeCell(int variable, std::size_t row, std::size_t rows) {
    if (variable == RowCount)
        return static_cast<double>(rows);
    const std::size_t count = variable == RowsBefore ? row : rows - 1 - row;
    return static_cast<double>(std::ranges::upper_bound(placeClasses, count) -
                               placeClasses.begin() - 1);
}

Population Population::draw(const std::vector<Bins>& bins, int limit, std::size_t rows,
                            Random& random) {
    Population population{.limit = limit};
    const Bins& sizes = bins[bins.size() - PlaceVariables + RowCount];
    constexpr std::size_t batch = 2048;
    while (population.rows() < rows) {
        std::vector<std::uint16_t> drawn;
        const std::vector<std::size_t> shares = random.apportion(sizes.counts(), batch);
        for (std::size_t bin = 0; bin < shares.size(); ++bin)
            drawn.insert(drawn.end(), shares[bin], bin);
        random.shuffle(drawn);
        // A person was counted for as many rows as they weigh.
        for (const double size : sizes.decode(drawn, random)) {
            if (population.rows() < rows && random.uniform() * std::min<double>(size, limit) < 1)
                population.starts.push_back(population.rows() + static_cast<std::size_t>(size));
        }
    }
    population.addPlaces(bins);
    return population;
}

Population Population::of(const Frame& frame, int limit) {
    Population population{.limit = limit};
    const std::vector<std::size_t>& parents = frame.rows.people;
    for (std::size_t row = 0; row < parents.size(); ++row) {
        if (row + 1 < parents.size() && parents[row + 1] == parents[row])
            continue;
        population.starts.push_back(row + 1);
        population.rowsOfUnits.push_back(frame.rowsOfUnit[row]);
    }
    return population;
}

void Population::addPlaces(const std::vector<Bins>& allBins) {
    bins.assign(allBins.size(), std::vector<std::uint16_t>(rows()));
    const std::size_t first = allBins.size() - PlaceVariables;
    for (std::size_t person = 0; person < people(); ++person) {
        for (std::size_t row = 0; row < rowsOf(person); ++row) {
            for (int place = 0; place < PlaceVariables; ++place)
                bins[first + place][starts[person] + row] =
                    allBins[first + place].binOf(placeCell(place, row, rowsOf(person)));
        }
    }
}

ChainStep::Expected ChainStep::draw(Population& population, std::uint64_t seed,
                                    bool withExpected) const {
    // A fixed number of runs gives one result on any number of threads.
    constexpr std::size_t runs = 8;
    Expected none{std::vector<double>(withExpected ? factors.size() : 0)};
    for (const Link& link : links)
        none.links.emplace_back(withExpected ? link.factors.size() : 0);
    std::vector<Expected> byRun(runs, none);
    parallelFor(runs, [&](std::size_t run, int) {
        Random random(seed + run);
        StepDrawer drawer(*this, population, withExpected ? &byRun[run] : nullptr);
        for (std::size_t person = population.people() * run / runs;
             person < population.people() * (run + 1) / runs; ++person)
            drawer.drawPerson(person, random);
    });
    Expected all = std::move(none);
    for (const Expected& part : byRun) {
        std::ranges::transform(all.own, part.own, all.own.begin(), std::plus());
        for (std::size_t k = 0; k < links.size(); ++k)
            std::ranges::transform(all.links[k], part.links[k], all.links[k].begin(), std::plus());
    }
    return all;
}

} // namespace understudy::marginals
