#pragma once

#include "core/discovery/column_budget.h"
#include "core/numeric/noisy_value.h"

#include <map>

namespace understudy {

struct FoundCategories {
    QStringList values; ///< Numbers in their order, and then the rest in that of their letters.
    std::map<QString, NoisyValue>
        counts;      ///< Of those, and under "" of the missing cells if they stand out.
    double kept = 0; ///< The noisy number of records that hold one of the values.
    NoisyValue rest; ///< The records with any other value.
    double lost = 0; ///< The same if they stand out from the noise, and else 0.
    double threshold = 0;

    bool hasMissing() const { return counts.contains({}); }
};

/// What the categories of each of `columns` columns are worth, as a rule.
NoiseTarget categoriesTarget(double records, std::size_t columns);
/// The same for the classes of a label, of which none should be lost.
NoiseTarget classesTarget(double records);
/// About how many records a value needs to be found, in one of `columns` open columns or in the
/// label, whose values have these `shares` of the records. For forecasts.
double likelyThreshold(const Plan& plan, double records, std::size_t columns, bool isLabel,
                       std::span<const double> shares);
/// The chance that a run publishes any value that only one unit holds, whatever its δ.
constexpr double chanceOfAnyUniqueValue = 1e-4;

/// Finds the values that many of a column's records share. The budget must come from a Threshold
/// step.
class CategorySearch {
public:
    /// Gives the key that a trimmed text counts for: "" for a missing cell.
    using Key = std::function<std::string(std::string_view)>;

    /// `records` is their noisy number. Without a `key`, each text is its own, except `markers`.
    CategorySearch(std::size_t column, std::vector<std::string> markers, NoisyValue records,
                   ColumnBudget& budget, Key key = {});

    /// One selection of keys, among the records that earlier ones left unexplained.
    void look(double share);
    /// Looks, and with `persist` again and harder if that leaves many records out. Then it counts
    /// the public candidates, and the rest.
    void search(const NoiseTarget& target, bool persist);
    const FoundCategories& found() const { return m_found; }

private:
    std::string keyOf(std::string_view text) const;
    void keep(const QString& value, NoisyValue count);
    void countCandidates(double share);

    std::size_t m_column;
    std::vector<std::string> m_markers;
    double m_records;
    ColumnBudget& m_budget;
    Key m_key;
    std::map<std::string, int, std::less<>>
        m_cells; ///< Of the next count: -1 for a key that is found.
    FoundCategories m_found;
};

/// Whether what was found in the column of this name points to people, and so must not be
/// published. It is judged from the values that passed, which costs nothing more.
bool pointsToPeople(const QString& column, const FoundCategories& found);

void sortCategories(QStringList& values);

} // namespace understudy
