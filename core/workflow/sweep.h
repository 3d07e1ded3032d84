#pragma once

#include "core/workflow/evaluation.h"
#include "core/workflow/run/admit.h"
#include "core/workflow/run/synthesize.h"

namespace understudy {

/// Runs to compare: every method, with every value of the option, at every ε, several times.
struct SweepRequest {
    /// What the runs share. Its δ is the whole sweep's, and its ε is not used. Each of its options
    /// goes to the methods that have it.
    Request base;
    std::vector<double> epsilons;
    QStringList methods; ///< Empty for the base's method.
    QString option;      ///< An option to vary in the methods that have it; empty for none.
    QStringList values;
    std::optional<int> repeats; ///< By default 1 on private data, and 3 where runs are free.
    EvaluationOptions evaluation{.quick = true};
};

/// One method with one value of the option.
struct SweepCurve {
    QString method;
    QString setting; ///< Such as "clusters=4"; empty when nothing varies.

    QString title() const { return setting.isEmpty() ? method : method + ", " + setting; }
};

struct SweepPoint {
    std::size_t curve = 0;
    double epsilon = 0; ///< Of this run alone, with what it inherits from an earlier result.
    int repeat = 0;     ///< From 0.
    /// Its statement holds the whole sweep's guarantee. Empty when the run failed.
    std::optional<Run> run;
    /// In place of `run` for the method "train", which has no records to show or export.
    std::optional<Run> trained;
    /// Null when the run or its evaluation failed.
    SharedEvaluation evaluation;
    QString problem;
};

/// What a sweep has found so far. Copies are cheap.
struct SweepResults {
    std::vector<SweepCurve> curves;
    std::size_t planned = 0;
    /// The runs were on practice data or an earlier synthetic result. They cost nothing, and only
    /// estimate how runs on private data would do.
    bool estimate = false;
    Guarantee cost;     ///< Of all planned runs together, were they on private data.
    Spending inherited; ///< Of the earlier results that runs build on. It is not charged again.
    /// No privacy: the real records, scored as if they were synthetic. It has no Run, so there is
    /// nothing that could be exported.
    SharedEvaluation reference;
    std::vector<SweepPoint> points;
    QString notKept; ///< Why a paid sweep's scores could not be kept; see kept_scores.h.

    Guarantee guarantee() const { return cost.buildingOn(inherited); }
    bool isComplete() const { return points.size() == planned; }
};

/// Runs that are planned together, charged as one entry, and evaluated one by one. One thread at a
/// time may use it.
class Sweep {
public:
    static constexpr std::size_t mostRuns = 1000;

    /// Plans every run, which is quick, reads no record and spends nothing. Throws BadInput for
    /// anything wrong with any of them. Without `test`, the base's test share is used. The
    /// ledger is only read, for withDefaults().
    Sweep(Source source, SweepRequest request, std::shared_ptr<const Dataset> test = {},
          const Ledger& ledger = {});

    const SweepResults& results() const { return m_results; }
    /// What it would do to this account.
    Quote quote(const Account& account) const { return account.quote(m_application.bill.entry()); }

    /// Whether the ledger was charged, so that run() costs nothing more.
    bool isPaid() const { return m_admission && m_admission->isPaid(); }

    /// Charges the ledger on the first call, and does the runs that are left. It calls `changed`
    /// after each. After a cancellation, call it again to resume; a private run that was cut short
    /// has used up its clearance and stays a gap. A run that fails does not end the sweep.
    void run(const Ledger& ledger, const Progress& progress = {},
             const std::function<void(const SweepResults&)>& changed = {});

private:
    std::vector<Request> planCurves();
    void start(const Ledger& ledger, const Progress& progress);
    void runPoints(const Ledger& ledger, const Progress& progress,
                   const std::function<void(const SweepResults&)>& changed);
    void keep(const Ledger& ledger);
    void fit(std::size_t index, const Progress& progress);
    void score(SweepPoint& point, const Ledger& ledger, const Progress& progress) const;

    SweepRequest m_request;
    Application m_application;
    std::vector<SweepPoint> m_points;    ///< One for each of its runs.
    std::vector<SideInput> m_sideInputs; ///< Those of all runs.
    std::optional<Admission> m_admission;
    std::unique_ptr<Evaluator> m_evaluator;
    std::vector<Receipt> m_receipts;
    SweepResults m_results;
};

/// Public data to rehearse on: records drawn from an earlier result, which costs nothing.
Source rehearsalSource(const Run& earlier, const Progress& progress = {});
/// `request`, without what names columns that such data lacks.
Request rehearsalRequest(Request request, const Source& rehearsal);

/// Values of ε whose sweep of one method fits under the account's cap, if any does.
std::vector<double> usualEpsilons(const Account& account);

/// Reads a list such as "0.1, 1, 10". Throws BadInput for anything else.
std::vector<double> parseEpsilons(const QString& list);

} // namespace understudy
