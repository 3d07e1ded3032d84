#include "core/workflow/sources/suggestions/conditions.h"
#include "core/workflow/sources/suggestions/searches.h"

#include <array>
#include <cmath>

namespace understudy::suggestions {
namespace {

constexpr std::size_t mostSkipsOfColumn = 2;

/// A condition under which a column is missing.
struct Skip {
    Condition condition;
    bool isExact = false; ///< The column is filled wherever the condition is false.
    double explained = 0; ///< Missing cells where it is true.
    double breaks = 0;
};

class SkipSearch {
public:
    SkipSearch(const Sample& sample, const Field& target)
        : m_sample(sample),
          m_target(target),
          m_missingAreFewer(2 * target.missing() < sample.size()) {
        for (std::size_t row = 0; row < sample.size(); ++row) {
            if (isMissing(row))
                m_unexplained.push_back(row);
            if (isMissing(row) == m_missingAreFewer)
                m_fewer.push_back(row);
        }
    }

    void tryColumn(const Binning& binning) {
        std::vector<double> missing(binning.counts.size());
        for (const std::size_t row : m_fewer) {
            if (binning.bins[row] >= 0)
                ++missing[binning.bins[row]];
        }
        if (!m_missingAreFewer)
            std::ranges::transform(binning.counts, missing, missing.begin(), std::minus());
        for (const Condition& condition : conditionsFor(binning, missing))
            judge(condition, missing);
    }

    /// Adds the few conditions that explain the most, where each explains cells that the others
    /// leave.
    void addBest(Found& found) {
        std::ranges::stable_sort(m_skips, std::greater(), [&](const Skip& skip) {
            const Binning& binning = *skip.condition.binning;
            const bool isWhole = skip.explained >= (1 - tolerance) * m_target.missing();
            // A value is a cause, where another missing cell is more often a second effect.
            return std::tuple(isWhole ? HUGE_VAL : skip.explained, skip.isExact,
                              binning.kind != Binning::Kind::Missing, -skip.breaks,
                              -std::ssize(binning.field->values),
                              skip.condition.text.contains(" == "), -skip.condition.text.size());
        });
        std::size_t added = 0;
        for (const Skip& skip : m_skips) {
            const auto holds = [&](std::size_t row) { return skip.condition.holds(row); };
            if (2.0 * std::ranges::count_if(m_unexplained, holds) < skip.explained ||
                !isSupported(skip))
                continue;
            std::erase_if(m_unexplained, holds);
            found.push_back(ruleOf(skip));
            if (++added == mostSkipsOfColumn)
                return;
        }
    }

private:
    bool isMissing(std::size_t row) const { return std::isnan(m_target.cells[row]); }

    void judge(const Condition& condition, const std::vector<double>& missing) {
        const Binning& binning = *condition.binning;
        // Rows and missing cells, where the condition is false and where it is true.
        std::array<double, 2> rows{};
        std::array<double, 2> empty{};
        for (std::size_t bin = 0; bin < missing.size(); ++bin) {
            rows[condition.holdsIn[bin] != 0 ? 1 : 0] += binning.counts[bin];
            empty[condition.holdsIn[bin] != 0 ? 1 : 0] += missing[bin];
        }
        const double filled = rows[1] - empty[1];
        const double filledByChance = rows[1] * (1 - (empty[0] + empty[1]) / (rows[0] + rows[1]));
        if (!(filledByChance >= std::max<double>(fewestSupporters, contrast * filled)) ||
            filled > tolerance * rows[1])
            return;
        const bool isExact = filled + empty[0] <= tolerance * std::min(rows[0], rows[1]);
        // Of two columns that are missing together, the later one follows the earlier.
        if (isExact && binning.kind == Binning::Kind::Missing && binning.field > &m_target)
            return;
        m_skips.push_back({condition, isExact, empty[1], filled + (isExact ? empty[0] : 0)});
    }

    bool isSupported(const Skip& skip) const {
        const Condition& condition = skip.condition;
        return m_sample.supports([&](std::size_t row) {
            return condition.holds(row) && isMissing(row);
        }) && m_sample.supports([&](std::size_t row) {
            return condition.fails(row) && !isMissing(row);
        });
    }

    SuggestedRule ruleOf(const Skip& skip) const {
        const QString& condition = skip.condition.text;
        const Binning& binning = *skip.condition.binning;
        const QString enclosed =
            condition.startsWith("missing(") ? condition : '(' + condition + ')';
        const Field& cause = *binning.field;
        const QString words = binning.kind != Binning::Kind::Missing ? condition
                              : skip.condition.holdsIn[1] != 0
                                  ? phrase("%1 is missing", cause.name())
                                  : phrase("%1 is filled", cause.name());
        SuggestedRule suggested{
            SuggestedRule::Pattern::Skip,
            ruleThat(QString(skip.isExact ? "%1 == missing(%2)" : "not %1 or missing(%2)")
                         .arg(enclosed, m_target.term())),
            skip.isExact ? phrase("%1 is missing exactly when %2", m_target.name(), words)
                         : phrase("%1 is missing whenever %2", m_target.name(), words)};
        if (binning.kind == Binning::Kind::Values && !cause.isNumber() &&
            !asGrouped(cause.spec).values)
            suggested.copied.push_back({.name = cause.name(), .takenFromData = true});
        return suggested;
    }

    const Sample& m_sample;
    const Field& m_target;
    bool m_missingAreFewer;
    std::vector<std::size_t> m_fewer; ///< The missing or the filled rows, whichever are fewer.
    std::vector<std::size_t> m_unexplained; ///< Rows with a missing cell that no added rule covers.
    std::vector<Skip> m_skips;
};

} // namespace

void findSkips(const Sample& sample, Found& found) {
    const auto isSkipped = [&](const Field& field) {
        return std::min(field.missing(), sample.size() - field.missing()) >= fewestSupporters;
    };
    if (std::ranges::none_of(sample.fields(), isSkipped))
        return;
    std::vector<Binning> binnings;
    for (const Field& field : sample.fields()) {
        sample.checkpoint();
        std::ranges::move(binningsOf(sample, field), std::back_inserter(binnings));
    }
    for (const Field& target : sample.fields()) {
        sample.checkpoint();
        if (!isSkipped(target))
            continue;
        SkipSearch search(sample, target);
        for (const Binning& binning : binnings) {
            if (binning.field != &target)
                search.tryColumn(binning);
        }
        search.addBest(found);
    }
}

} // namespace understudy::suggestions
