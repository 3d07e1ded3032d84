#include "core/workflow/sources/suggestions/searches.h"

#include <bit>
#include <cmath>

namespace understudy::suggestions {
namespace {

// The search grows with the third and the fourth power of the number of columns.
constexpr std::size_t mostForTwoTerms = 120;
constexpr std::size_t mostForThreeTerms = 36;

struct Term {
    const Field* field = nullptr;
    double sign = 1;
};

/// Days add to a date, and durations to a time or to each other.
bool typesAddUp(std::initializer_list<Term> terms, const Field& total) {
    const ColumnType type = total.column->type;
    int starts = 0;
    for (const Term& term : terms) {
        const ColumnType own = term.field->column->type;
        if (own == type && isTemporal(type) && type != ColumnType::Duration)
            starts += term.sign > 0 ? 1 : 2;
        else if (total.isNumber() || type == ColumnType::Date ? !term.field->isNumber()
                                                              : own != ColumnType::Duration)
            return false;
    }
    return starts == (total.isNumber() || type == ColumnType::Duration ? 0 : 1);
}

class SumSearch {
public:
    SumSearch(const Sample& sample, Found& found) : m_sample(sample), m_found(found) {}

    void run() {
        for (const Field& field : m_sample.fields()) {
            m_sample.checkpoint();
            const auto isTwin = [&](const Field* earlier) { return offer({{earlier}}, field); };
            if (field.column->isNumeric() && field.values.size() > 1 &&
                std::ranges::none_of(m_fields, isTwin))
                m_fields.push_back(&field);
        }
        const std::size_t count = std::min(m_fields.size(), mostForTwoTerms);
        for (const bool threeTerms : {false, true}) {
            for (std::size_t a = 0; a < count; ++a) {
                m_sample.checkpoint();
                for (std::size_t b = a + 1; b < count; ++b) {
                    if (threeTerms)
                        tryThirdTerms(a, b);
                    for (std::size_t total = 0; total < count && !threeTerms; ++total)
                        offer({{m_fields[a]}, {m_fields[b]}}, *m_fields[total]);
                }
            }
        }
    }

private:
    void tryThirdTerms(std::size_t a, std::size_t b) {
        const std::size_t count = std::min(m_fields.size(), mostForThreeTerms);
        for (std::size_t c = 0; c < count && b < count; ++c) {
            for (std::size_t total = 0; total < count; ++total) {
                if (c > b)
                    offer({{m_fields[a]}, {m_fields[b]}, {m_fields[c]}}, *m_fields[total]);
                // Of the four ways to write a + b = c + d, one is tried.
                if (c > a && c != b && total > c && total > b)
                    offer({{m_fields[a]}, {m_fields[b]}, {m_fields[c], -1}}, *m_fields[total]);
                else if (c > a && total > c && total < b)
                    offer({{m_fields[c]}, {m_fields[total]}, {m_fields[a], -1}}, *m_fields[b]);
            }
        }
    }

    bool addsUp(std::initializer_list<Term> terms, const Field& total) const {
        // 1 where the row obeys, 0 where it does not, and NaN where a cell is missing.
        const auto verdict = [&](std::size_t row) {
            double rest = total.cells[row];
            double size = std::abs(rest);
            for (const Term& term : terms) {
                rest -= term.sign * term.field->cells[row];
                size += std::abs(term.field->cells[row]);
            }
            return std::isnan(rest) ? rest : std::abs(rest) <= 1e-13 * size ? 1 : 0;
        };
        double decided = 0;
        double breaks = 0;
        for (std::size_t word = 0; word < total.filled.size(); ++word) {
            std::uint64_t rows = total.filled[word];
            for (const Term& term : terms)
                rows &= term.field->filled[word];
            for (; rows != 0; rows &= rows - 1) {
                ++decided;
                breaks += verdict(64 * word + std::countr_zero(rows)) == 0 ? 1 : 0;
                if (breaks > 5 + 5 * tolerance * decided)
                    return false;
            }
        }
        // A term that is nearly always 0 fits any sum, so each must prove itself where it is not.
        const auto provesItself = [&](const Term& term) {
            const auto counts = [&](std::size_t row) {
                return term.field->cells[row] != 0 && verdict(row) == 1;
            };
            double rows = 0;
            for (std::size_t row = 0; row < m_sample.size(); ++row)
                rows += counts(row) ? 1 : 0;
            return breaks * 5 <= rows && m_sample.supports(counts);
        };
        return decided >= fewestSupporters && breaks <= tolerance * decided &&
               std::ranges::all_of(terms, provesItself);
    }

    bool offer(std::initializer_list<Term> terms, const Field& total) {
        if (m_totals.size() >= mostForTwoTerms ||
            std::ranges::count(terms, &total, &Term::field) > 0 ||
            std::ranges::count(m_totals, &total) > 0 || !typesAddUp(terms, total) ||
            !addsUp(terms, total) || total.isNearlyConstant())
            return false;
        QString sum;
        QString words;
        for (const Term& term : terms) {
            const QString sign = sum.isEmpty() ? "" : term.sign > 0 ? " + " : " - ";
            sum += sign + term.field->term();
            words += sign + term.field->name();
        }
        // Two sums with a term in common combine into further ones, which say nothing new.
        std::vector<const Field*> fields{&total};
        std::ranges::transform(terms, std::back_inserter(fields), &Term::field);
        if (terms.size() > 2 && std::ranges::all_of(fields, [&](const Field* one) {
                return areLinked(m_found, {one});
            }))
            return false;
        m_totals.push_back(&total);
        m_found.push_back({SuggestedRule::Pattern::Sum, ruleThat(sum + " == " + total.term()),
                           phrase("%1 equals %2", total.name(), words)});
        return true;
    }

    const Sample& m_sample;
    Found& m_found;
    std::vector<const Field*> m_fields; ///< Without those that equal an earlier one.
    std::vector<const Field*> m_totals;
};

} // namespace

void findSums(const Sample& sample, Found& found) {
    SumSearch(sample, found).run();
}

} // namespace understudy::suggestions
