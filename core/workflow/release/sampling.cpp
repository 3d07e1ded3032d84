#include "core/workflow/release/sampling.h"

#include "core/base/error.h"
#include "core/data/cells.h"
#include "core/data/rules/rule_book.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

constexpr std::size_t largestRetry = 50'000;
/// Drawing gives up when fewer than one record in this many is acceptable.
constexpr std::size_t patience = 5'000;

/// Clears the mark of each record that misses the selection.
void unmarkUnselected(const Domain& domain, const Records& records, const Selection& selection,
                      std::vector<char>& marks) {
    const auto keepIf = [&](const auto& test) {
        for (std::size_t row = 0; row < records.size; ++row)
            marks[row] = marks[row] != 0 && test(row) ? 1 : 0;
    };
    for (const Condition& condition : selection.conditions) {
        const Column& column = domain.columns[condition.column];
        const double tolerance = column.isNumeric() ? resolution(column) / 2 : 0;
        keepIf([&](std::size_t row) {
            const double cell = records.columns[condition.column][row];
            return std::isnan(condition.cell) ? std::isnan(cell)
                                              : std::abs(cell - condition.cell) <= tolerance;
        });
    }
    Workspace workspace;
    for (const QString& text : selection.expressions) {
        const BoundExpression condition(Expression(text), domain.columns,
                                        domain.dialect.decimalMark);
        keepIf([&](std::size_t row) { return condition.at(records, row, workspace).isTrue(); });
    }
    if (selection.label && !records.labels.empty())
        keepIf([&](std::size_t row) { return records.labels[row] == selection.label; });
    if (selection.cluster && !records.clusters.empty())
        keepIf([&](std::size_t row) { return records.clusters[row] == selection.cluster; });
}

} // namespace

struct RecordDrawer::State {
    const Model& model;
    std::vector<Selection> selections;
    RuleBook rules;
    std::size_t drawnBefore = 0;
    std::size_t peopleBefore = 0;

    /// Numbers the people of a batch on from those of earlier ones.
    Records numbered(Records records) {
        std::optional<std::size_t> last;
        for (std::size_t& person : records.people) {
            peopleBefore += std::exchange(last, person) != person ? 1 : 0;
            person = peopleBefore - 1;
        }
        return records;
    }

    /// Up to `most` of the records that meet the selection and, once mended, the rules.
    std::vector<std::size_t> acceptable(Records& records, const Selection& selection,
                                        std::size_t most, Random& random) const {
        std::vector<char> marks = rules.repair(records, random);
        unmarkUnselected(model.domain(), records, selection, marks);
        std::vector<std::size_t> kept;
        for (std::size_t row = 0; row < records.size && kept.size() < most; ++row) {
            if (marks[row] != 0)
                kept.push_back(row);
        }
        return kept;
    }

    Records draw(std::size_t count, const Selection& selection, Random& random,
                 const Progress& progress) {
        Records result;
        result.columns.resize(model.domain().columns.size());
        const auto share = [count](std::size_t done) {
            return std::min(1.0, static_cast<double>(done) / static_cast<double>(count));
        };
        for (std::size_t drawn = 0; result.size < count;) {
            progress.checkpoint();
            if (drawn > patience * (result.size + 20))
                throw badInput(phrase("The model hardly ever draws a record that meets the "
                                      "conditions and the rules."),
                               phrase("Drop a condition, or loosen a rule."));
            const std::size_t missing = count - result.size;
            const std::size_t expected = missing * (drawn + 1) / (result.size + 1) * 11 / 10 + 16;
            const std::size_t wanted =
                drawn == result.size ? missing : std::min(expected, largestRetry);
            const std::size_t batch = std::min(wanted, model.largestDraw().value_or(wanted));
            Records records =
                model.sampleWith(progress.part(share(result.size), share(result.size + batch)),
                                 batch, selection, random);
            expect(records.size == batch, "as many records as the model was asked for");
            drawn += batch;
            const std::vector<std::size_t> kept = acceptable(records, selection, missing, random);
            if (kept.size() == count && batch == count)
                return numbered(std::move(records));
            if (result.size == 0)
                result = numbered(records.select(kept));
            else
                result.append(numbered(records.select(kept)));
        }
        return result;
    }
};

RecordDrawer::RecordDrawer(const Model& model, std::vector<Selection> selections)
    : m_state(
          std::make_unique<State>(State{model, std::move(selections), RuleBook(model.domain())})) {}

RecordDrawer::~RecordDrawer() = default;

Records RecordDrawer::draw(std::size_t count, Random& random, const Progress& progress) {
    const std::vector<Selection>& selections = m_state->selections;
    const std::size_t ways = selections.size();
    if (ways == 1)
        return m_state->draw(count, selections.front(), random, progress);
    // The selections take turns, across all draws.
    const std::size_t first = std::exchange(m_state->drawnBefore, m_state->drawnBefore + count);
    Records all;
    for (std::size_t turn = 0; turn < std::min(count, ways); ++turn) {
        const auto share = [&](std::size_t turns) { return static_cast<double>(turns) / ways; };
        all.append(m_state->draw((count - turn + ways - 1) / ways,
                                 selections[(first + turn) % ways], random,
                                 progress.part(share(turn), share(turn + 1))));
    }
    return all.people.empty() ? all.select(random.permutation(count)) : all;
}

Records drawRecords(const Model& model, std::size_t count, const Selection& selection,
                    Random& random, const Progress& progress) {
    return RecordDrawer(model, {selection}).draw(count, random, progress);
}

} // namespace understudy
