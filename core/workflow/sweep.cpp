#include "core/workflow/sweep.h"

#include "core/methods/registry.h"
#include "core/methods/train/train_method.h"
#include "core/privacy/accounting/interpretation.h"
#include "core/workflow/experiments/kept_scores.h"
#include "core/workflow/linked/linked_plan.h"
#include "core/workflow/release/sampling.h"
#include "core/workflow/run/train.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy {
namespace {

constexpr int freeRepeats = 3;

bool hasOption(const MethodInfo& method, const QString& name) {
    return std::ranges::find(method.options, name, &OptionSpec::name) != method.options.end();
}

std::vector<MethodInfo> methodsOf(const SweepRequest& request, DataKind kind) {
    QStringList names =
        request.methods.isEmpty() ? QStringList{request.base.method} : request.methods;
    names.removeDuplicates();
    std::vector<MethodInfo> methods;
    for (const QString& name : names)
        methods.push_back((name.isEmpty() ? recommendedMethod(kind) : findMethod(name)).info());
    OptionValues named = request.base.options;
    if (!request.option.isEmpty())
        named[request.option];
    for (const auto& option : named) {
        if (std::ranges::none_of(methods,
                                 [&](const auto& m) { return hasOption(m, option.first); }))
            throw badInput(phrase("No method of the sweep has the option \"%1\".", option.first),
                           phrase("`understudy-cli methods` lists the options."));
    }
    return methods;
}

/// What a failure says, unless it is a cancellation, which is thrown on. Call it in a catch block.
QString problemUnlessCancelled() {
    const Error error = currentError();
    if (error.kind() == Error::Kind::Cancelled)
        throw Error(error);
    return error.message();
}

} // namespace

Sweep::Sweep(Source source, SweepRequest request, std::shared_ptr<const Dataset> test,
             const Ledger& ledger)
    : m_request(std::move(request)),
      m_application{.source = std::move(source), .test = std::move(test)} {
    const Source& data = m_application.source;
    std::vector<double>& epsilons = m_request.epsilons;
    for (const double epsilon : epsilons)
        (void)Budget(epsilon);
    std::ranges::sort(epsilons);
    epsilons.erase(std::unique(epsilons.begin(), epsilons.end()), epsilons.end());
    // The sweep costs at least its largest ε, which is so a safe guide to its share of the cap's δ.
    Budget& whole = m_request.base.budget;
    whole = Budget(epsilons.empty() ? 1 : epsilons.back(), whole.delta());
    m_request.base = withDefaults(data, m_request.base, ledger);
    if (!data.practice)
        whole.requireFitForPrivateData();

    if (m_request.base.sites.split == Sites::Split::Files)
        throw badInput(phrase("A sweep cannot take one file for each site."),
                       phrase("Make single runs, or split one data set into sites."));

    const std::vector<Request> requests = planCurves();
    const int repeats = m_request.repeats.value_or(data.practice ? freeRepeats : 1);
    const std::size_t runs = requests.size() * epsilons.size() * std::max(repeats, 0);
    if (runs == 0 || runs > mostRuns)
        throw badInput(
            phrase("The sweep has %1 runs.", runs),
            phrase("Choose values of ε, methods and repeats that make 1 to %1.", mostRuns));
    Bill& bill = m_application.bill = {
        .data = data.identity, .title = phrase("Sweep of %1 runs", runs), .total = whole};
    for (int repeat = 0; repeat < repeats; ++repeat) {
        for (const double epsilon : epsilons) {
            for (std::size_t curve = 0; curve < requests.size(); ++curve) {
                // The δ that runs set aside for thresholds adds up, so they share the sweep's.
                Request one = requests[curve];
                one.budget = Budget(epsilon, whole.delta() / runs);
                if (one.seed)
                    *one.seed += m_points.size();
                requireOneTable(one);
                const Prepared& prepared = m_application.runs.emplace_back(prepare(data, one));
                const Spending inherited = inheritedCost(prepared.sideInputs);
                m_points.push_back(
                    {curve, Guarantee::of(prepared.plan).buildingOn(inherited).epsilon, repeat});
                joinSideInputs(m_sideInputs, prepared.sideInputs);
                bill.plans.push_back(prepared.plan);
            }
        }
    }
    m_results.planned = runs;
    m_results.inherited = inheritedCost(m_sideInputs);
    m_results.estimate = data.practice;
    m_results.cost = bill.guarantee();
}

std::vector<Request> Sweep::planCurves() {
    m_request.values.removeDuplicates();
    if (!m_request.option.isEmpty() && m_request.values.isEmpty())
        throw badInput(phrase("The option %1 has no values to try.", m_request.option),
                       phrase("List some, separated by commas."));
    std::vector<Request> requests;
    for (const MethodInfo& method : methodsOf(m_request, m_application.source.data->kind)) {
        Request request = m_request.base;
        request.method = method.name;
        if (method.name == trainMethodName)
            request.sites = {};
        std::erase_if(request.options, [&](const auto& o) { return !hasOption(method, o.first); });
        if (!hasOption(method, m_request.option)) {
            requests.push_back(request);
            m_results.curves.push_back({method.name});
            continue;
        }
        for (const QString& value : m_request.values) {
            request.options[m_request.option] = value;
            requests.push_back(request);
            m_results.curves.push_back({method.name, m_request.option + '=' + value});
        }
    }
    return requests;
}

void Sweep::run(const Ledger& ledger, const Progress& progress,
                const std::function<void(const SweepResults&)>& changed) {
    if (!m_results.reference) {
        start(ledger, progress.part(0, 1 / static_cast<double>(m_points.size() + 1)));
        if (changed)
            changed(m_results);
    } else if (!isPaid()) {
        m_receipts = m_admission->charge(); // A practice run that was cut short starts again.
    }
    m_admission->whileSpending([&] { runPoints(ledger, progress, changed); });
}

void Sweep::runPoints(const Ledger& ledger, const Progress& progress,
                      const std::function<void(const SweepResults&)>& changed) {
    const auto shares = static_cast<double>(m_points.size() + 1);
    const auto stage = [&](std::size_t slot, double from, double to) {
        return progress.part((slot + from) / shares, (slot + to) / shares);
    };
    while (!m_results.isComplete()) {
        const std::size_t index = m_results.points.size();
        SweepPoint& point = m_points[index];
        progress.checkpoint();
        if (!point.run && point.problem.isEmpty())
            fit(index, stage(index + 1, 0, 0.7));
        if (point.run)
            score(point, ledger, stage(index + 1, 0.7, 1));
        if (point.run && isTrained(*point.run))
            point.trained = std::exchange(point.run, {});
        m_results.points.push_back(point);
        keep(ledger);
        if (changed)
            changed(m_results);
    }
}

void Sweep::keep(const Ledger& ledger) {
    try {
        if (isPaid())
            keepSweep(m_results, m_application.source.identity, ledger);
    } catch (const Error& error) {
        // The runs that are left are paid for, so a full disk must not end them.
        m_results.notKept =
            phrase("These scores will be gone when Understudy closes. %1", error.cause());
    }
}

/// Everything that could refuse the data comes before the charge, and nothing is shown before it.
void Sweep::start(const Ledger& ledger, const Progress& progress) {
    const Request& base = m_request.base;
    m_admission = admit({m_application}, ledger, progress.part(0, 0.1));
    m_evaluator = std::make_unique<Evaluator>(m_application.source, base, m_application.test,
                                              progress.part(0.1, 0.2));
    if (m_request.methods.contains(trainMethodName))
        m_evaluator->requireTestFitForTraining(base);
    auto reference = std::make_shared<const HolderOnly<Evaluation>>(m_evaluator->evaluate(
        m_evaluator->real(), ledger, m_request.evaluation, progress.part(0.2, 1)));
    progress.checkpoint();
    m_receipts = m_admission->charge();
    m_results.reference = std::move(reference);
}

void Sweep::fit(std::size_t index, const Progress& progress) {
    SweepPoint& point = m_points[index];
    const Application& admitted = m_admission->applications().front();
    try {
        if (isPaid())
            point.problem =
                phrase("It was cancelled part of the way, and its share of the budget is spent.");
        Run run = runCleared(admitted.source, admitted.runs[index],
                             std::move(m_receipts.front().clearances[index]), progress);
        if (isPaid()) {
            run.statement.guarantee = {m_results.cost, run.statement.guarantee.unit};
            run.statement.origin = phrase(
                "This is one of a sweep of %1 runs, with ε = %2 for itself. The guarantee is "
                "that of the whole sweep.",
                m_results.planned, spentText(point.epsilon));
            stateSideInputs(run.statement, m_sideInputs);
        }
        m_admission->deliver(run, index + 1);
        point.run = std::move(run);
        point.problem.clear();
    } catch (...) {
        point.problem = problemUnlessCancelled();
    }
}

void Sweep::score(SweepPoint& point, const Ledger& ledger, const Progress& progress) const {
    try {
        const Run& run = point.run.value();
        point.evaluation = std::make_shared<const HolderOnly<Evaluation>>(
            isTrained(run) ? m_evaluator->evaluateTrained(run, ledger, progress)
                           : m_evaluator->evaluate(run, ledger, m_request.evaluation, progress));
    } catch (...) {
        point.problem = problemUnlessCancelled();
    }
}

Source rehearsalSource(const Run& earlier, const Progress& progress) {
    constexpr double mostRecords = 2e6;
    const Domain& domain = earlier.model->domain();
    // The earlier run saw only what its test share left, and a rehearsal should be of full size.
    const double records = domain.records / (1 - earlier.statement.request.testShare);
    const auto count = static_cast<std::size_t>(std::clamp(std::round(records), 1.0, mostRecords));
    Random random(0);
    return practiceSource(
        datasetOf(domain, drawRecords(*earlier.model, count, {}, random, progress)),
        phrase("Synthetic %1", earlier.statement.dataName));
}

Request rehearsalRequest(Request request, const Source& rehearsal) {
    if (rehearsal.data->kind == DataKind::Table)
        return request;
    // Images and vectors come out with their class and nothing else.
    request.unit = {};
    request.label.clear();
    std::erase_if(request.schema.columns,
                  [&](const ColumnSpec& spec) { return spec.name != rehearsal.data->labelColumn; });
    return request;
}

std::vector<double> usualEpsilons(const Account& account) {
    const std::vector<std::vector<double>> ladders{
        {0.1, 0.3, 1, 3}, {0.1, 0.3, 1}, {0.03, 0.1, 0.3}, {0.01, 0.03, 0.1}};
    // Runs that are planned together cost no more than their sum.
    const std::optional<Spending> left = account.left();
    const auto fitting = std::ranges::find_if(ladders, [&](const std::vector<double>& ladder) {
        return !left || std::reduce(ladder.begin(), ladder.end()) <= left->epsilon + 1e-9;
    });
    return fitting == ladders.end() ? ladders.back() : *fitting;
}

std::vector<double> parseEpsilons(const QString& list) {
    std::vector<double> epsilons;
    for (const QString& text : list.split(',')) {
        bool isNumber = false;
        const double epsilon = text.toDouble(&isNumber);
        if (!isNumber)
            throw badInput(phrase("\"%1\" is not a value of ε.", text.trimmed()),
                           phrase("List numbers with commas between them, such as 0.1,1,10."));
        epsilons.push_back(Budget(epsilon).epsilon());
    }
    return epsilons;
}

} // namespace understudy
