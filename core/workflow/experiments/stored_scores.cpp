#include "core/workflow/experiments/stored_scores.h"

#include "core/base/packing.h"

#include <QCborArray>
#include <QCborMap>

#include <algorithm>

namespace understudy {
namespace {

// Each type lists its stored fields once, for both writing and reading. Enumerations are stored by
// their numbers, so a new value goes at the end.

template <class Visit>
void eachField(Series& x, const Visit& visit) {
    visit("name", x.name);
    visit("style", x.style);
    visit("x", x.x);
    visit("y", x.y);
    visit("low", x.low);
    visit("high", x.high);
    visit("colour", x.colour);
}

template <class Visit>
void eachField(Chart& x, const Visit& visit) {
    visit("title", x.title);
    visit("x_title", x.xTitle);
    visit("y_title", x.yTitle);
    visit("log_x", x.logX);
    visit("log_y", x.logY);
    visit("categories", x.categories);
    visit("series", x.series);
}

template <class Visit>
void eachField(HeatMap& x, const Visit& visit) {
    visit("title", x.title);
    visit("x_title", x.xTitle);
    visit("y_title", x.yTitle);
    visit("value_title", x.valueTitle);
    visit("columns", x.columns);
    visit("rows", x.rows);
    visit("values", x.values);
}

template <class Visit>
void eachField(Estimate& x, const Visit& visit) {
    visit("value", x.value);
    visit("error", x.error);
}

template <class Visit>
void eachField(Finding& x, const Visit& visit) {
    visit("kind", x.kind);
    visit("column", x.column);
    visit("share", x.share);
    visit("text", x.text);
}

template <class Visit>
void eachField(ColumnFidelity& x, const Visit& visit) {
    visit("name", x.name);
    visit("numeric", x.numeric);
    visit("score", x.score);
    visit("reason", x.reason);
    visit("wasserstein", x.wasserstein);
    visit("real_missing", x.realMissing);
    visit("synthetic_missing", x.syntheticMissing);
    visit("histogram", x.histogram);
    visit("chance", x.chance);
}

template <class Visit>
void eachField(PairFidelity& x, const Visit& visit) {
    visit("first", x.first);
    visit("second", x.second);
    visit("score", x.score);
    visit("correlation_score", x.correlationScore);
    visit("real_association", x.realAssociation);
    visit("synthetic_association", x.syntheticAssociation);
    visit("real_link", x.realLink);
    visit("synthetic_link", x.syntheticLink);
    visit("chance", x.chance);
}

template <class Visit>
void eachField(Fidelity& x, const Visit& visit) {
    visit("columns", x.columns);
    visit("pairs", x.pairs);
    visit("marginal_errors", x.marginalErrors);
    visit("real_associations", x.realAssociations);
    visit("synthetic_associations", x.syntheticAssociations);
}

template <class Visit>
void eachField(Geometry& x, const Visit& visit) {
    visit("space", x.space);
    visit("wasserstein", x.wasserstein);
    visit("wasserstein_floor", x.wassersteinFloor);
    visit("sliced_wasserstein", x.slicedWasserstein);
    visit("frechet", x.frechet);
    visit("precision", x.precision);
    visit("recall", x.recall);
    visit("projection", x.projection);
}

template <class Visit>
void eachField(TestScores& x, const Visit& visit) {
    visit("accuracy", x.accuracy);
    visit("auc", x.auc);
    visit("r2", x.r2);
    visit("mean_error", x.meanError);
}

template <class Visit>
void eachField(ModelScores& x, const Visit& visit) {
    visit("name", x.name);
    visit("title", x.title);
    visit("synthetic", x.synthetic);
    visit("real", x.real);
}

template <class Visit>
void eachField(Subgroup& x, const Visit& visit) {
    visit("column", x.column);
    visit("value", x.value);
    visit("records", x.records);
    visit("synthetic", x.synthetic);
    visit("real", x.real);
    visit("guessing", x.guessing);
    visit("gap_error", x.gapError);
    visit("auc", x.auc);
    visit("real_auc", x.realAuc);
}

template <class Visit>
void eachField(Utility& x, const Visit& visit) {
    visit("reason", x.reason);
    visit("label", x.label);
    visit("regression", x.regression);
    visit("held_out", x.heldOut);
    visit("test_records", x.testRecords);
    visit("guessing", x.guessing);
    visit("models", x.models);
    visit("confusion", x.confusion);
    visit("real_confusion", x.realConfusion);
    visit("subgroups", x.subgroups);
}

template <class Visit>
void eachField(Trial& x, const Visit& visit) {
    visit("name", x.name);
    visit("title", x.title);
    visit("guesses", x.guesses);
    visit("attack_rate", x.attackRate);
    visit("control_rate", x.controlRate);
    visit("risk", x.risk);
}

template <class Visit>
void eachField(Attack& x, const Visit& visit) {
    visit("name", x.name);
    visit("title", x.title);
    visit("question", x.question);
    visit("trials", x.trials);
    visit("reason", x.reason);
}

template <class Visit>
void eachField(HistoryError& x, const Visit& visit) {
    visit("synthetic", x.synthetic);
    visit("shuffled", x.shuffled);
}

template <class Visit>
void eachField(ConstantColumn& x, const Visit& visit) {
    visit("name", x.name);
    visit("varying", x.varying);
}

template <class Visit>
void eachField(VaryingColumn& x, const Visit& visit) {
    visit("name", x.name);
    visit("lag", x.lag);
    visit("real_correlation", x.realCorrelation);
    visit("synthetic_correlation", x.syntheticCorrelation);
}

template <class Visit>
void eachField(Histories& x, const Visit& visit) {
    visit("person", x.person);
    visit("order", x.order);
    visit("real_people", x.realPeople);
    visit("synthetic_people", x.syntheticPeople);
    visit("sizes", x.sizes);
    visit("varying", x.varying);
    visit("cross", x.cross);
    visit("lag", x.lag);
    visit("constant_columns", x.constantColumns);
    visit("varying_columns", x.varyingColumns);
    visit("size_chart", x.sizeChart);
    visit("findings", x.findings);
}

template <class Visit>
void eachField(Evaluation& x, const Visit& visit) {
    visit("kind", x.kind);
    visit("real_records", x.realRecords);
    visit("synthetic_records", x.syntheticRecords);
    visit("test_records", x.testRecords);
    visit("findings", x.findings);
    visit("fidelity", x.fidelity);
    visit("geometry", x.geometry);
    visit("utility", x.utility);
    visit("risk_attacks", x.risk.attacks);
    visit("risk_copies", x.risk.copies);
    visit("notes", x.notes);
    visit("histories", x.histories);
    visit("absent_columns", x.absentColumns);
    visit("copied_columns", x.copiedColumns);
    visit("orphans", x.orphans);
}

template <class Visit>
void eachField(SweepCurve& x, const Visit& visit) {
    visit("method", x.method);
    visit("setting", x.setting);
}

template <class Visit>
void eachField(SweepPoint& x, const Visit& visit) {
    visit("curve", x.curve);
    visit("epsilon", x.epsilon);
    visit("repeat", x.repeat);
    visit("problem", x.problem);
}

template <class Visit>
void eachField(SweepResults& x, const Visit& visit) {
    visit("curves", x.curves);
    visit("planned", x.planned);
    visit("cost_epsilon", x.cost.epsilon);
    visit("cost_delta", x.cost.delta);
    visit("cost_unit_person_column", x.cost.unit.personColumn);
    visit("cost_unit_max_rows", x.cost.unit.maxRows);
    visit("inherited_epsilon", x.inherited.epsilon);
    visit("inherited_delta", x.inherited.delta);
    visit("points", x.points);
}

template <class T>
concept IsOptional = requires(T x) {
    x.has_value();
};

template <class T>
QCborValue toStored(T& x) {
    if constexpr (std::is_same_v<T, QString> || std::is_same_v<T, double> ||
                  std::is_same_v<T, bool>) {
        return x;
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
        return static_cast<qint64>(x);
    } else if constexpr (IsOptional<T>) {
        return x ? toStored(*x) : QCborValue(nullptr);
    } else if constexpr (std::ranges::range<T>) {
        QCborArray array;
        for (auto& item : x)
            array << toStored(item);
        return array;
    } else {
        QCborMap map;
        eachField(x, [&](const char* name, auto& field) {
            map.insert(QLatin1String(name), toStored(field));
        });
        return map;
    }
}

template <class T>
void fromStored(const QCborValue& stored, T& x) {
    if constexpr (std::is_same_v<T, QString>) {
        x = stored.toString();
    } else if constexpr (std::is_same_v<T, double>) {
        x = stored.toDouble();
    } else if constexpr (std::is_same_v<T, bool>) {
        x = stored.toBool();
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
        x = static_cast<T>(stored.toInteger());
    } else if constexpr (IsOptional<T>) {
        if (!stored.isNull() && !stored.isUndefined())
            fromStored(stored, x.emplace());
    } else if constexpr (std::ranges::range<T>) {
        const QCborArray array = stored.toArray();
        if constexpr (requires { x.resize(0); })
            x.resize(array.size());
        requireSound(std::ssize(x) == array.size());
        for (qsizetype i = 0; i < array.size(); ++i)
            fromStored(array.at(i), x[i]);
    } else {
        eachField(x, [&](const char* name, auto& field) {
            fromStored(stored[QLatin1String(name)], field);
        });
    }
}

} // namespace

QCborValue storedEvaluation(const HolderOnly<Evaluation>& evaluation) {
    Evaluation copy = evaluation.showToHolder();
    return toStored(copy);
}

SharedEvaluation restoredEvaluation(const QCborValue& stored) {
    Evaluation evaluation;
    fromStored(stored, evaluation);
    requireSound(evaluation.realRecords > 0);
    return std::make_shared<const HolderOnly<Evaluation>>(std::move(evaluation));
}

QCborMap storedSweep(const SweepResults& results) {
    SweepResults copy = results;
    return {{"sweep", toStored(copy)}, {"reference", storedEvaluation(*results.reference)}};
}

SweepResults restoredSweep(const QCborMap& stored) {
    SweepResults results{.reference = restoredEvaluation(stored.value("reference"))};
    fromStored(stored.value("sweep"), results);
    requireSound(std::ranges::all_of(results.points, [&](const SweepPoint& point) {
        return point.curve < results.curves.size();
    }));
    return results;
}

} // namespace understudy
