#include "core/workflow/sweep.h"

#include "core/methods/registry.h"
#include "core/methods/train/train_method.h"
#include "core/workflow/embedding.h"
#include "core/workflow/inspect.h"
#include "core/workflow/sampling.h"
#include "core/workflow/train.h"

#include <algorithm>
#include <cmath>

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

Sweep::Sweep(Source source, SweepRequest request, std::shared_ptr<const Dataset> test)
    : m_source(std::move(source)), m_request(std::move(request)), m_test(std::move(test)) {
    std::vector<double>& epsilons = m_request.epsilons;
    for (const double epsilon : epsilons)
        (void)Budget(epsilon);
    std::ranges::sort(epsilons);
    epsilons.erase(std::unique(epsilons.begin(), epsilons.end()), epsilons.end());
    const Budget& whole = m_request.base.budget;
    if (!m_source.practice)
        whole.requireFitForPrivateData();

    if (m_request.base.sites.split == Sites::Split::Files)
        throw badInput(phrase("A sweep cannot take one file for each site."),
                       phrase("Make single runs, or split one data set into sites."));

    const std::vector<Request> requests = planCurves();
    const int repeats = m_request.repeats.value_or(m_source.practice ? freeRepeats : 1);
    const std::size_t runs = requests.size() * epsilons.size() * std::max(repeats, 0);
    if (runs == 0 || runs > mostRuns)
        throw badInput(
            phrase("The sweep has %1 runs.", runs),
            phrase("Choose values of ε, methods and repeats that make 1 to %1.", mostRuns));
    for (int repeat = 0; repeat < repeats; ++repeat) {
        for (const double epsilon : epsilons) {
            for (std::size_t curve = 0; curve < requests.size(); ++curve) {
                // The δ that runs set aside for thresholds adds up, so they share the sweep's.
                Request one = requests[curve];
                one.budget = Budget(epsilon, whole.delta() / runs);
                if (one.seed)
                    *one.seed += m_plans.size();
                m_planned.push_back({{curve, epsilon, repeat}, prepare(m_source, one)});
                auto& [point, prepared] = m_planned.back();
                point.epsilon += inheritedCost(prepared.sideInputs).epsilon;
                joinSideInputs(m_sideInputs, prepared.sideInputs);
                m_plans.push_back(prepared.plan);
            }
        }
    }
    m_results.planned = runs;
    m_results.inherited = inheritedCost(m_sideInputs);
    m_results.estimate = m_source.practice;
    m_results.cost = composedCost(m_plans, whole.delta());
}

std::vector<Request> Sweep::planCurves() {
    m_request.values.removeDuplicates();
    if (!m_request.option.isEmpty() && m_request.values.isEmpty())
        throw badInput(phrase("The option %1 has no values to try.", m_request.option),
                       phrase("List some, separated by commas."));
    std::vector<Request> requests;
    for (const MethodInfo& method : methodsOf(m_request, m_source.data->kind)) {
        Request request = m_request.base;
        request.method = method.name;
        if (method.name == trainMethodName)
            request = trainingRequest(request, request.options);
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
    const auto shares = static_cast<double>(m_planned.size() + 1);
    const auto stage = [&](std::size_t slot, double from, double to) {
        return progress.part((slot + from) / shares, (slot + to) / shares);
    };
    if (!m_results.reference) {
        start(ledger, stage(0, 0, 1));
        if (changed)
            changed(m_results);
    }
    while (!m_results.isComplete()) {
        const std::size_t index = m_results.points.size();
        SweepPoint& point = m_planned[index].point;
        progress.checkpoint();
        if (!point.run && point.problem.isEmpty())
            fit(index, stage(index + 1, 0, 0.7));
        if (point.run)
            score(point, ledger, stage(index + 1, 0.7, 1));
        if (point.run && isTrained(*point.run))
            point.trained = std::exchange(point.run, {});
        m_results.points.push_back(point);
        if (changed)
            changed(m_results);
    }
}

/// Everything that could refuse the data comes before the charge, and nothing is shown before it.
void Sweep::start(const Ledger& ledger, const Progress& progress) {
    const Request& base = m_request.base;
    (void)preflight(m_source, m_planned.front().prepared.request, progress.part(0, 0.1));
    refuseTestAsSideInput(m_source, m_sideInputs, m_test.get(), progress.part(0.1, 0.1));
    SideReader reader(m_source, ledger);
    for (Planned& planned : m_planned)
        readSideInputs(planned.prepared, reader, progress.part(0.1, 0.1));
    if (!m_source.practice) {
        const Account account = ledger.account(m_source.identity);
        if (!account.affords(costTo(account)))
            charge(ledger); // It throws the ledger's refusal, unless the cap was just raised.
    }
    QStringList encoders;
    for (const Planned& planned : m_planned)
        encoders << encoderOf(planned.prepared.setting.options);
    encodeAhead(m_source, encoders, progress.part(0.1, 0.1));
    m_evaluator = std::make_unique<Evaluator>(m_source, base, m_test, progress.part(0.1, 0.2));
    if (m_request.methods.contains(trainMethodName))
        m_evaluator->requireTestFitForTraining(base);
    auto reference = std::make_shared<const HolderOnly<Evaluation>>(m_evaluator->evaluate(
        m_evaluator->real(), ledger, m_request.evaluation, progress.part(0.2, 1)));
    progress.checkpoint();
    if (!m_source.practice)
        charge(ledger);
    m_results.reference = std::move(reference);
}

void Sweep::charge(const Ledger& ledger) {
    if (m_receipt)
        return;
    m_receipt = std::make_unique<Receipt>(ledger.charge(m_source.identity,
                                                        phrase("Sweep of %1 runs", m_plans.size()),
                                                        m_plans, m_request.base.budget.delta()));
}

void Sweep::fit(std::size_t index, const Progress& progress) {
    auto& [point, prepared] = m_planned[index];
    try {
        if (!m_receipt) {
            point.run =
                runCleared(m_source, prepared,
                           Clearance::forPractice(prepared.plan, prepared.request.seed), progress);
            return;
        }
        point.problem =
            phrase("It was cancelled part of the way, and its share of the budget is spent.");
        Run run = runCleared(m_source, prepared, std::move(m_receipt->clearances[index]), progress);
        stateAccount(run.statement, m_receipt->account);
        run.statement.holderLooked = true;
        run.statement.guarantee = m_results.cost;
        run.statement.origin =
            phrase("This is one of a sweep of %1 runs, with ε = %2 for itself. The guarantee is "
                   "that of the whole sweep.",
                   m_results.planned, point.epsilon);
        stateSideInputs(run.statement, m_sideInputs);
        point.run = std::move(run);
        point.problem.clear();
    } catch (...) {
        point.problem = problemUnlessCancelled();
    }
}

void Sweep::score(SweepPoint& point, const Ledger& ledger, const Progress& progress) const {
    try {
        if (isTrained(point.run.value())) {
            point.evaluation = std::make_shared<const HolderOnly<Evaluation>>(
                m_evaluator->evaluateTrained(point.run.value(), ledger, progress));
            return;
        }
        const Dataset synthetic =
            m_evaluator->sample(point.run.value(), m_results.points.size(), progress.part(0, 0.2));
        // Repeats aim at other records, so that their mean is steadier than any one of them.
        EvaluationOptions options = m_request.evaluation;
        options.seed += point.repeat;
        point.evaluation = std::make_shared<const HolderOnly<Evaluation>>(
            m_evaluator->evaluate(synthetic, ledger, options, progress.part(0.2, 1)));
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
