#pragma once

// What a run found for the analyses that its holder named. All of it may be shared.

#include <QStringList>

#include <optional>
#include <vector>

class QJsonArray;
class QJsonValue;

namespace understudy {

struct Coefficient {
    /// The multiple of a standard error that gives a 95% interval.
    static constexpr double reach = 1.959964;

    static constexpr auto intercept = "(Intercept)";

    QString name;
    double estimate = 0;
    double se = 0;    ///< Of sampling and noise together.
    double noise = 0; ///< The standard error that privacy alone adds.

    double low() const { return estimate - reach * se; }
    double high() const { return estimate + reach * se; }
};

struct Estimates {
    enum class Status {
        Fitted,
        Swamped, ///< The noise is so large that the terms say next to nothing.
        Lost,    ///< The run kept too little of its columns, so it has no terms.
    };

    QString formula;
    Status status = Status::Fitted;
    std::vector<Coefficient> terms;
    bool shapesRows = false; ///< The same formula on the synthetic rows returns these estimates.
    QStringList notes;       ///< Sentences, such as which level is the reference.
};

/// The sum of a table's survey weights.
struct WeightTotal {
    double total = 0;
    double noise = 0; ///< Its standard error from privacy.
    double bound = 0; ///< No unit's weights counted for more than this in it.
};

struct AnalysisResults {
    std::vector<Estimates> estimates;
    std::optional<WeightTotal> weights;
};

QJsonArray coefficientsToJson(const std::vector<Coefficient>& terms);
QJsonArray estimatesToJson(const std::vector<Estimates>& estimates);
std::vector<Estimates> estimatesFromJson(const QJsonArray& json);
/// Null for none.
QJsonValue weightTotalToJson(const std::optional<WeightTotal>& weights);
std::optional<WeightTotal> weightTotalFromJson(const QJsonValue& json);

} // namespace understudy
