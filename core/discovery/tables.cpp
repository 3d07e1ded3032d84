#include "core/base/phrase.h"
#include "core/data/cells.h"
#include "core/data/dates.h"
#include "core/data/personal_details.h"
#include "core/discovery/bounds.h"
#include "core/discovery/categories.h"
#include "core/discovery/exact_values.h"
#include "core/discovery/histories.h"
#include "core/discovery/layout.h"
#include "core/discovery/lists.h"
#include "core/discovery/small_numbers.h"
#include "core/discovery/stages.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace understudy {
namespace {

QString quoted(const QStringList& names) {
    return '"' + names.join("\", \"") + '"';
}

class TableDiscovery {
public:
    TableDiscovery(Curator& curator, const Declarations& declarations, DiscoveryFunds& funds,
                   Discovered& result, const Progress& progress)
        : m_curator(curator),
          m_declarations(declarations),
          m_funds(funds),
          m_result(result),
          m_records(result.domain.records),
          m_progress(progress),
          m_questions(questionsOf(curator.outline(), declarations)) {
        for (const Question& question : m_questions) {
            m_verdicts.push_back({question.inherited.value_or(
                question.spec.formula.isEmpty() ? declaredColumn(question.spec)
                                                : Column{.name = question.spec.name})});
            if (question.typedByName)
                m_identifiers << question.spec.name;
        }
    }

    void run() {
        voteOnTypes();
        settleLabel();
        shareOutFunds();
        settleBounds();
        settleCategories();
        completeDomain();
        warn();
        if (m_declarations.keepsColumnsWhole)
            return;
        if (m_declarations.keepsHistories)
            discoverHistories(m_curator, m_declarations, m_funds.histories, m_result);
        discoverLayout(m_curator, m_questions, m_funds.layout, m_result);
        m_result.warnings << addFormulasAndRules(m_declarations.schema, m_result.domain);
    }

private:
    std::vector<std::size_t> columnsThat(const std::function<bool(std::size_t)>& test) const {
        std::vector<std::size_t> indices;
        for (std::size_t index = 0; index < m_questions.size(); ++index) {
            if (test(index))
                indices.push_back(index);
        }
        return indices;
    }
    std::vector<std::size_t> openBounds() const {
        return columnsThat([&](std::size_t index) {
            return m_verdicts[index].column.isNumeric() && m_questions[index].mayNeedBounds() &&
                   !m_settled.contains(index);
        });
    }
    std::vector<std::size_t> openCategories() const {
        return columnsThat([&](std::size_t index) {
            const Verdict& verdict = m_verdicts[index];
            return verdict.column.type == ColumnType::Category && verdict.column.values.isEmpty() &&
                   verdict.fill == Verdict::Fill::Filled &&
                   m_questions[index].mayNeedCategories() && !m_settled.contains(index);
        });
    }
    /// Undeclared numbers with so many steps between their bounds that they may be codes, or lie on
    /// a coarser step.
    std::vector<std::size_t> openNumbers() const {
        constexpr double fewestSteps = 30;
        return columnsThat([&](std::size_t index) {
            const Column& column = m_verdicts[index].column;
            return (column.type == ColumnType::Integer || column.type == ColumnType::Real) &&
                   column.step == 0 && m_verdicts[index].fill == Verdict::Fill::Filled &&
                   m_questions[index].mayNeedCategories() &&
                   column.max - column.min > fewestSteps * resolution(column);
        });
    }
    int percent(double records) const {
        return static_cast<int>(std::clamp(std::round(100 * records / m_records), 1.0, 100.0));
    }

    /// Runs `settle` on each column with its fair part of what is left in `source`.
    void forEach(const std::vector<std::size_t>& columns, Allowance& source, const QString& stage,
                 double from, const std::function<void(std::size_t, ColumnBudget&)>& settle) {
        for (std::size_t done = 0; done < columns.size(); ++done) {
            m_progress.report(stage, from + 0.25 * static_cast<double>(done) / columns.size());
            ColumnBudget budget(m_curator, source, columns.size() - done);
            settle(columns[done], budget);
        }
    }

    void voteOnTypes() {
        const auto columns = columnsThat([&](std::size_t i) { return m_questions[i].needsVote(); });
        const NoiseTarget target{std::min(0.002, 0.02 / std::max<double>(columns.size(), 1)),
                                 m_records / 500, m_records / 20};
        const double share = target.share(m_curator.plan());
        const auto vote = [&](std::size_t index, ColumnBudget& budget) {
            const Poll poll = [&](std::size_t cells, const Ballot& ballot, const Settled& settled) {
                return budget.count(index, cells, ballot, share, 0.7, settled);
            };
            m_verdicts[index] = holdVotes(m_questions[index], m_curator.outline().dialect, poll);
        };
        forEach(columns, m_funds.votes, phrase("Voting on types"), 0, vote);
    }

    /// The label takes what it needs before any other column.
    void settleLabel() {
        const std::vector<std::size_t> labels = columnsThat([&](std::size_t i) {
            return m_questions[i].label && m_questions[i].mayNeedCategories();
        });
        if (labels.empty())
            return;
        const std::size_t index = labels.front();
        Verdict& verdict = m_verdicts[index];
        Allowance own =
            m_funds.categories.take(std::min(0.9, 1.3 * labelShare / m_funds.categories.share()));
        {
            ColumnBudget budget(m_curator, own, 1);
            if (verdict.column.isNumeric()) {
                settleNumbers(index, budget, labelShare / 15);
            } else if (verdict.fill != Verdict::Fill::NearlyEmpty) {
                verdict.fill = Verdict::Fill::Filled;
                settleTexts(index, budget, classesTarget(m_records));
            }
        }
        m_funds.categories.merge(std::move(own));
        m_settled.insert(index);
    }

    /// Now that the types are known, each open column gets an equal part of all that is left.
    void shareOutFunds() {
        const auto bounds = static_cast<double>(openBounds().size());
        // Wide numbers get one cheap look for exact values.
        const double categories = m_funds.categories.empty()
                                      ? 0
                                      : static_cast<double>(openCategories().size()) + bounds / 10;
        if (bounds + categories == 0)
            return;
        (bounds > 0 ? m_funds.bounds : m_funds.categories).merge(std::move(m_funds.votes));
        const double all = m_funds.bounds.share() + m_funds.categories.share();
        const double excess = m_funds.bounds.share() - all * bounds / (bounds + categories);
        if (excess > 0)
            m_funds.categories.merge(m_funds.bounds.take(excess / m_funds.bounds.share()));
        else if (excess < 0 && !m_funds.categories.empty())
            m_funds.bounds.merge(m_funds.categories.take(-excess / m_funds.categories.share()));
    }

    void settleBounds() {
        const std::vector<std::size_t> columns = openBounds();
        const double usual = std::min(0.008, 0.12 / std::max<double>(columns.size(), 1));
        forEach(
            columns, m_funds.bounds, phrase("Finding bounds"), 0.25,
            [&](std::size_t index, ColumnBudget& budget) { settleNumbers(index, budget, usual); });
    }

    void settleNumbers(std::size_t index, ColumnBudget& budget, double usual) {
        Verdict& verdict = m_verdicts[index];
        Column& column = verdict.column;
        const Question& question = m_questions[index];
        const BoundsTask task{index, question, m_records, usual};
        if (verdict.isSmall && !question.spec.min && !question.spec.max) {
            if (auto counts = findSmallNumbers(task, budget, column); !counts.empty()) {
                m_result.records.counted[index] = std::move(counts);
                return;
            }
        }
        const BoundsOutcome outcome =
            budget.left() > 1e-9 ? findBounds(task, budget, column) : BoundsOutcome::Hidden;
        if (outcome == BoundsOutcome::Serial)
            makeIdentifier(column, m_identifiers);
        else if (outcome != BoundsOutcome::Found)
            verdict.fill = outcome == BoundsOutcome::Hidden ? Verdict::Fill::Unknown
                                                            : Verdict::Fill::NearlyEmpty;
        else if (!question.spec.type && question.mayNeedCategories() &&
                 column.type == ColumnType::Integer &&
                 spansPhoneNumbers(column.name, column.min, column.max))
            makeIdentifier(column, m_personal);
    }

    void settleCategories() {
        if (m_funds.categories.empty())
            return;
        m_funds.categories.merge(std::move(m_funds.bounds));
        const std::vector<std::size_t> columns = openCategories();
        const std::vector<std::size_t> numbers = openNumbers();
        const NoiseTarget target = categoriesTarget(m_records, columns.size() + 1);
        for (std::size_t done = 0; done < numbers.size(); ++done) {
            ColumnBudget budget(m_curator, m_funds.categories,
                                columns.size() + numbers.size() - done);
            settleExactValues(numbers[done], budget, target);
        }
        forEach(
            columns, m_funds.categories, phrase("Finding categories"), 0.5,
            [&](std::size_t index, ColumnBudget& budget) { settleTexts(index, budget, target); });
    }

    void settleExactValues(std::size_t index, ColumnBudget& budget, const NoiseTarget& target) {
        Column& column = m_verdicts[index].column;
        const double share = std::min(
            NoiseTarget{target.usual / 8, m_records / 400, m_records / 120}.share(m_curator.plan()),
            budget.left() / 3);
        // No value could pass a threshold of a fifth of the records.
        if (m_curator.plan().countNoise(share) > m_records / 30)
            return;
        CategorySearch search(
            index,
            declaredMarkers({.missing = QStringList{column.missingMarker} + column.otherMissing}),
            m_funds.records, budget);
        const auto common = [&] {
            return CommonNumbers(search.found().counts, column, m_curator.outline().dialect);
        };
        search.look(share);
        if (common().mayBeCodes())
            search.search(target, true);
        const double step = common().commonStep() * resolution(column);
        if (common().areCodes(m_records)) {
            makeCategory(column);
            keepValues(index, search.found());
        } else if (step > resolution(column) && budget.left() > 1e-9 &&
                   lieOnStep(index, column, step, m_records, budget)) {
            column.step = step;
            column.min = std::ceil(column.min / step - 1e-9) * step;
            column.max = std::max(column.min, std::ceil(column.max / step - 1e-9) * step);
        }
    }

    void settleTexts(std::size_t index, ColumnBudget& budget, const NoiseTarget& target) {
        const Question& question = m_questions[index];
        const ColumnSpec& spec = question.spec;
        Verdict& verdict = m_verdicts[index];
        CategorySearch search(index, declaredMarkers(spec), m_funds.records, budget);
        if (verdict.separator != 0 && !spec.values)
            search.look(std::min(target.share(m_curator.plan()), budget.left() / 4));
        // A few combinations do as categories.
        if (spec.isList || (verdict.separator != 0 && search.found().lost > m_records / 10)) {
            if (const auto lists = findLists(index, spec, verdict.separator, search.found(),
                                             m_funds.records, budget)) {
                verdict.column.separator = verdict.separator;
                m_lists << spec.name;
                return keepValues(index, *lists);
            }
            if (spec.values)
                return adopt(index, {});
        }
        const bool unpromising =
            !spec.type && !question.label &&
            (namedLikeIdentifier(spec.name) || verdict.shape == TextShape::Sentences);
        search.search(target, !unpromising);
        adopt(index, search.found());
    }

    /// A column in which hardly a value repeats often is an identifier or free text, if its name or
    /// the look of its cells says so too.
    void adopt(std::size_t index, const FoundCategories& found) {
        const Question& question = m_questions[index];
        Column& column = m_verdicts[index].column;
        const TextShape shape = m_verdicts[index].shape;
        const bool scattered =
            !question.spec.type && !question.label && found.lost > 9 * found.kept;
        const bool codes = shape == TextShape::Codes && found.values.isEmpty() &&
                           found.lost > 50 * found.threshold && !namedLikeCode(column.name);
        if (!question.hasStatedType() && pointsToPeople(column.name, found)) {
            makeIdentifier(column, m_personal);
        } else if (scattered && (codes || namedLikeIdentifier(column.name))) {
            makeIdentifier(column, m_identifiers);
        } else if (scattered && shape == TextShape::Sentences) {
            column = {.name = column.name, .type = ColumnType::Text};
            m_texts << column.name;
        } else if (found.values.isEmpty()) {
            column.nullable = true;
            m_valueless << column.name;
        } else {
            keepValues(index, found);
        }
    }

    void keepValues(std::size_t index, const FoundCategories& found) {
        const ColumnSpec& spec = m_questions[index].spec;
        Column& column = m_verdicts[index].column;
        column.values = found.values;
        column.nullable = spec.nullable.value_or(found.hasMissing() || column.nullable);
        if (found.lost > 0) {
            column.addOther(spec.other.value_or(Column::usualOther));
            m_thinned << phrase("\"%1\" (%2%)", column.name, percent(found.lost));
        }
        std::vector<NoisyValue>& counts = m_result.records.counted[index];
        for (const QString& value : column.values + QStringList{QString()})
            counts.push_back(!value.isEmpty() && value == column.other ? found.rest
                             : found.counts.contains(value)            ? found.counts.at(value)
                                                                       : NoisyValue());
    }

    static void makeIdentifier(Column& column, QStringList& toWarnOf) {
        column = {.name = column.name, .type = ColumnType::Identifier, .nullable = false};
        toWarnOf << column.name;
    }

    void completeDomain() {
        Domain& domain = m_result.domain;
        for (std::size_t index = 0; index < m_verdicts.size(); ++index) {
            Column column = m_verdicts[index].column;
            if (m_verdicts[index].fill != Verdict::Fill::Filled) {
                column = {.name = column.name, .missingMarker = column.missingMarker};
                (m_verdicts[index].fill == Verdict::Fill::NearlyEmpty ? m_empty : m_hidden)
                    << column.name;
            } else if (column.type == ColumnType::Date || column.type == ColumnType::DateTime) {
                const DatePattern iso = DatePattern::iso(column.type == ColumnType::DateTime);
                column.pattern = DatePattern::fromText(column.pattern).value_or(iso).toText();
            }
            if (m_questions[index].label && column.isModelled())
                domain.label = index;
            else if (m_questions[index].label)
                m_result.warnings << phrase("The label \"%1\" has no values, so the run went on "
                                            "without a label.",
                                            column.name);
            // Those of a column of ids or free text are likely to be its cells.
            if (!column.isModelled() && domain.dialect.forms.contains(column.name))
                domain.dialect.forms[column.name].valueLabels.clear();
            domain.columns.push_back(column);
        }
    }

    void warn() {
        QStringList& warnings = m_result.warnings;
        const auto about = [&](const QStringList& names, const char* text) {
            if (!names.isEmpty())
                warnings << phrase(text, quoted(names));
        };
        about(m_identifiers, "Taken for identifiers, and exported as fresh ids: %1. Declare a "
                             "type to model such a column.");
        about(m_personal, "Taken for people's names, addresses or phone numbers, and exported as "
                          "fresh ids: %1. Declare a type to model such a column.");
        about(m_texts, "Taken for free text, and exported empty: %1.");
        about(m_empty, "Nearly empty, and exported empty: %1.");
        about(m_valueless, "No value is common enough to keep at this ε, so these are exported "
                           "empty: %1. Declare their values to keep them.");
        about(m_hidden, "The noise hides what these hold at this ε, so they are exported empty: "
                        "%1. Declare each one's type and its bounds or values to keep them.");
        about(m_lists, "Taken for lists, and exported as typical ones: %1. They keep how often "
                       "each common item occurs, and little of its links.");
        if (!m_thinned.isEmpty())
            warnings << phrase(
                "Values too rare to keep at this ε are exported as one other value, in about these "
                "shares of the records: %1. Declare the values to keep them.",
                m_thinned.join(", "));
        for (const Verdict& verdict : m_verdicts) {
            const Column& column = verdict.column;
            if (verdict.strays > 0 && column.isNumeric())
                warnings << phrase(
                    "About %1% of the cells of \"%2\" could not be read as its type, "
                    "and became missing.",
                    percent(verdict.strays), column.name);
            if (verdict.orderUnsure)
                warnings << phrase(
                    "The dates of \"%1\" could be day-first or month-first, and were "
                    "read as %2. Declare their pattern.",
                    column.name, column.pattern);
        }
    }

    Curator& m_curator;
    const Declarations& m_declarations;
    DiscoveryFunds& m_funds;
    Discovered& m_result;
    double m_records;
    const Progress& m_progress;
    std::vector<Question> m_questions;
    std::vector<Verdict> m_verdicts;
    std::set<std::size_t> m_settled; ///< Ahead of the others.

    // The columns to warn of.
    QStringList m_identifiers;
    QStringList m_personal;
    QStringList m_texts;
    QStringList m_empty;
    QStringList m_hidden;
    QStringList m_lists;
    QStringList m_valueless;
    QStringList m_thinned;
};

} // namespace

void discoverTable(Curator& curator, const Declarations& declarations, DiscoveryFunds& funds,
                   Discovered& result, const Progress& progress) {
    TableDiscovery(curator, declarations, funds, result, progress).run();
}

} // namespace understudy
