#pragma once

// A named analysis, as the holder writes it. docs/analyses.md describes the notation.

#include "core/data/expression/expression.h"

namespace understudy::analyses {

enum class Family { Linear, Logit, Poisson, Cox, Mean };

/// "linear", "logit", "poisson", "cox" and "mean", in the order of Family.
QStringList familyNames();

/// A column, or an expression of one record.
struct Variable {
    QString name; ///< As its terms are called.
    Expression expression;
    bool isCategory = false; ///< It was written as C(…), so even its numbers are levels.
    QString reference;       ///< The level that the others are compared with; empty for the first.
};

struct Formula {
    static constexpr std::size_t mostCoefficients = 60;

    QString text;
    Family family = Family::Linear;
    Variable outcome; ///< For Cox, whether the event happened.
    /// For Cox the time, and for Poisson the offset if there is one.
    std::optional<Variable> exposure;
    std::vector<Variable> predictors;
    /// Each is a product of predictors, by rising index. A mean has one, of all its groups.
    std::vector<std::vector<std::size_t>> terms;

    /// The outcome, the exposure and the predictors.
    std::vector<Variable> variables() const;
    /// Those that it reads, each once.
    QStringList columns() const;
};

/// Reads "FAMILY: OUTCOME ~ TERMS" over these columns. Throws BadInput, quoting the text.
Formula parseFormula(const QString& text, const QStringList& columns);

/// The refusal of an analysis. `fault` is a sentence.
Error unfitAnalysis(const QString& text, const QString& fault, const QString& remedy);

} // namespace understudy::analyses
