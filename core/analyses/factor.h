#pragma once

#include "core/analyses/formula.h"
#include "core/data/expression/bound_expression.h"

#include <map>

class QCborValue;

namespace understudy::analyses {

/// A variable of a formula, read from a domain's records as a number or as one of some levels.
/// Several threads may share one.
class Factor {
public:
    struct Level {
        QString name;
        double number = 0; ///< NaN for a text.
        double rows = 0;   ///< How many held it where it was found. It is not stored.
    };

    /// It starts as a number. The domain must have the variable's columns.
    Factor(Variable variable, const Domain& domain);

    const Variable& variable() const { return m_variable; }
    /// Whether some of these records give it a text, other than that for rare values.
    bool holdsTexts(const Records& records) const;
    /// Its values in these records, as statistical software sorts them: numbers by size and texts
    /// by spelling. The value for rare ones comes last.
    std::vector<Level> levelsIn(const Records& records) const;
    bool isOther(const Level& level) const { return !m_other.isEmpty() && level.name == m_other; }

    const std::vector<Level>& levels() const { return m_levels; }
    void setLevels(std::vector<Level> levels);
    QCborValue saveLevels() const;
    void loadLevels(const QCborValue& stored);

    /// The number, or the index of the level. NaN when the record has neither.
    double at(const Records& records, std::size_t row, Workspace& workspace) const;

private:
    QString nameOf(const Value& value) const;

    Variable m_variable;
    BoundExpression m_expression;
    std::optional<Column> m_column; ///< Set when the variable is a column as it stands.
    QString m_other;
    std::vector<Level> m_levels;
    std::map<std::string, double, std::less<>> m_byText;
    std::map<double, double> m_byNumber;
};

} // namespace understudy::analyses
