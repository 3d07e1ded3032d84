#pragma once

#include "core/base/options.h"
#include "core/data/side_data.h"
#include "core/discovery/discovery.h"
#include "core/methods/model.h"

#include <QtPlugin>

namespace understudy {

struct Continuation;

struct MethodInfo {
    QString name; ///< As typed after --method.
    QString title;
    QString summary; ///< One sentence on when to choose it.
    std::vector<DataKind> kinds;
    std::vector<OptionSpec> options;
    bool resumable = false; ///< It works in rounds, and heeds Fitting::continuation.
    std::vector<Preset> presets;
    /// Across sites, fit() runs at each of them and at the coordinator; see privacy/sites/joint.h.
    /// It needs the option "colluders".
    bool runsJointly = false;
};

/// The public values that a method plans from.
struct Setting {
    Outline outline;
    Declarations declarations;
    Budget budget{1};
    Options options;
    /// What the options in MethodPlan::sideOptions name, by option; one that is left empty has no
    /// entry. plan() is first called without these, and once more with them before the charge.
    std::map<QString, SideData> side;
    std::size_t sites = 1; ///< More only for a FederatedMethod, or one that runs jointly.
};

struct MethodPlan {
    Accounting accounting = Accounting::Gaussian;
    /// Pooled shares are relative to each other; together they get what discovery leaves.
    std::vector<PlanStep> steps;
    /// The Path options that name public data or an earlier result; see Setting::side.
    QStringList sideOptions;
    /// Set when the model draws another kind of record than it was given, such as images' codes.
    std::optional<DataKind> output;
    /// How many times its usual share of the pool discovery may draw on. Raise it where sampled
    /// steps leave the pool small. What discovery does not need still goes to the method.
    double discoveryGain = 1;
    /// The model reads real records and draws none, so formulas, gaps and rules play no part.
    bool predicts = false;
    /// It only counts, and undoes the weights of PrivateRecords::rowsPerWeight in its model.
    bool weighsRows = false;
    /// Where the domain has histories, its model draws people, with Records::people.
    bool keepsHistories = false;
};

/// What to expect of a run, before anything is spent. It rests on the true number of records, so it
/// is for the data holder only and never affects the run.
struct Forecast {
    /// Roughly the error that noise adds, as a fraction of the signal: near 0 is sharp, and from
    /// `mostlyNoise` on the output says little about the data.
    double noise = 0;
    double seconds = 0;
    double megabytes = 0;
    QString summary; ///< A sentence or two in plain words.

    static constexpr double mostlyNoise = 0.5;
};

/// Everything that a method may use while it fits.
struct Fitting {
    Curator& curator;
    const Domain& domain; ///< For a table, its modelledDomain().
    const PrivateRecords& records;
    const Setting& setting;
    Progress progress;
    /// Shows the work so far. It is always callable.
    std::function<void(const View&)> show;
    /// Adds a warning to the run. It is shared, so it must come from noisy and public values.
    std::function<void(const QString&)> warn;
    /// Null where a stopped run must release nothing, as in a search.
    Continuation* continuation = nullptr;
    /// For a table that hangs from another: rows under parents that the parent's model drew.
    const Frame* frame = nullptr;
};

/// A way to make synthetic data. It has no state, and is also the interface of a method plugin.
class Method {
public:
    static constexpr const char* id = "org.understudy.Method/1";

    virtual ~Method() = default;

    virtual MethodInfo info() const = 0;
    /// Throws BadInput for anything that would make fit() fail, since fit() runs after the charge.
    virtual MethodPlan plan(const Setting& setting) const = 0;
    /// `plan` is the whole run's, discovery included.
    virtual Forecast forecast(const Setting& setting, const Plan& plan, double records) const = 0;
    /// Must give a model whatever the noisy answers are, also for no records at all.
    virtual std::unique_ptr<Model> fit(const Fitting& fitting) const = 0;
    /// `state` comes from a file: throws BadInput unless it is whole and fits the domain.
    virtual std::unique_ptr<Model> load(const Domain& domain, const QCborMap& state) const = 0;
};

} // namespace understudy

Q_DECLARE_INTERFACE(understudy::Method, "org.understudy.Method/1")
