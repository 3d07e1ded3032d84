// The commands about budgets: `account` works out a cost, `ledger` shows what data has spent, and
// `audit` tests a claimed cost.

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/links.h"
#include "app/cli/shared_flags.h"
#include "core/base/names.h"
#include "core/io/schema_file.h"
#include "core/privacy/accounting/accountant.h"
#include "core/privacy/accounting/interpretation.h"
#include "core/privacy/ledger/plan_json.h"
#include "core/workflow/experiments/audit.h"
#include "core/workflow/linked/linked_source.h"
#include "core/workflow/run/budget_summary.h"
#include "core/workflow/run/kept_models.h"
#include "core/workflow/run/run_json.h"

#include <QJsonArray>

namespace understudy::cli {
namespace {

Output account(const Arguments& arguments) {
    if (arguments.has("noise-multiplier") == arguments.has("epsilon"))
        throw badInput(phrase("Exactly one of --noise-multiplier and --epsilon is needed."),
                       phrase("Give the noise to get its ε, or an ε to get its noise."));
    const double rate = arguments.number("sampling-rate").value_or(1);
    const qint64 steps = arguments.whole("steps", 1, 1'000'000'000).value_or(1);
    const Budget target(arguments.number("epsilon").value_or(1),
                        arguments.number("delta").value_or(Budget::defaultDelta));
    const auto given = arguments.number("noise-multiplier");
    const double noise =
        given ? *given : calibrateNoise(rate, steps, target.epsilon(), target.delta());
    const std::vector events{Event::gaussian(noise, rate, steps)};
    const double renyi = renyiEpsilon(events, target.delta());
    const double epsilon = std::min(renyi, accountEpsilon(events, target.delta()));
    return {{{"epsilon", epsilon},
             {"epsilon_renyi", renyi},
             {"delta", target.delta()},
             {"noise_multiplier", noise},
             {"sampling_rate", rate},
             {"steps", steps}},
            phrase("A noise multiplier of %1 gives ε = %2 at δ = %3 (by Rényi accounting: %4).",
                   QString::number(noise, 'g', 7), spentText(epsilon), target.delta(),
                   spentText(renyi))};
}

std::optional<CapRule> capRuleOf(const Arguments& arguments) {
    const QString name = arguments.text("cap-rule");
    if (!name.isEmpty() && !capRuleNames().contains(name))
        throw badInput(phrase("--cap-rule cannot be \"%1\".", name), phrase("Give sum or renyi."));
    return name.isEmpty() ? std::nullopt
                          : std::optional(enumFromName<CapRule>(capRuleNames(), name));
}

void changeCap(const Arguments& arguments, const Ledger& ledger, const DataIdentity& data) {
    const auto epsilon = arguments.number("set-cap");
    const auto delta = arguments.number("set-cap-delta");
    if (!epsilon && !delta && !arguments.has("cap-rule"))
        return;
    const Account account = ledger.account(data);
    if (!epsilon && !account.cap)
        throw badInput(phrase("The data has no cap whose δ or rule could be changed."),
                       phrase("Give --set-cap too."));
    const Budget usual = account.capFor(epsilon ? *epsilon : account.cap->epsilon());
    ledger.setCap(data, Budget(usual.epsilon(), delta.value_or(usual.delta())),
                  capRuleOf(arguments));
}

Output describe(const Account& account, const Ledger& ledger) {
    QStringList models;
    QJsonArray entries;
    std::vector<QStringList> rows{
        {phrase("Time (UTC)"), phrase("Entry"), "ε", "δ", phrase("Unit")}};
    for (const LedgerEntry& entry : account.entries) {
        QJsonObject json{{"kind", enumName(entryKindNames(), entry.kind)},
                         {"time", entry.time},
                         {"title", entry.title}};
        QStringList row{entry.time, entry.title};
        if (entry.amount.epsilon > 0) {
            json["epsilon"] = entry.amount.epsilon;
            json["delta"] = entry.amount.delta;
            row << spentText(entry.amount.epsilon) << spentText(entry.amount.delta);
        }
        if (!entry.plans.empty()) {
            const Unit& unit = entry.plans.front().unit();
            const QStringList kept = keptModels(entry, ledger);
            json["unit"] = unitToJson(unit);
            json["run_id"] = entry.runId;
            json["models"] = QJsonArray::fromStringList(kept);
            models << kept;
            row << (entry.raised      ? phrase("record, from a run for each person")
                    : unit.isPerson() ? phrase("person (%1)", unit.personColumn)
                                      : phrase("record"));
        }
        entries << json;
        rows.push_back(row);
    }
    const bool perPerson = !account.personColumn.isEmpty();
    const std::optional<Spending> left = account.left();
    QStringList lines{account.entries.empty() ? phrase("The ledger has no entry for this data.")
                                              : aligned(rows),
                      phrase("Spent: %1.", Guarantee{account.spent, account.unit()}.text())};
    if (account.cap && left)
        lines << phrase("Cap: ε = %1 and δ = %2. Left: ε = %3 and δ = %4.", account.cap->epsilon(),
                        account.cap->delta(), leftText(left->epsilon), leftText(left->delta));
    else
        lines << phrase("There is no cap. Set one with --set-cap.");
    if (account.filter)
        lines << phrase("A Rényi filter keeps all runs together within the cap. Their ε sum to %1.",
                        spentText(account.summed.epsilon));
    lines << account.describeRoom();
    lines.removeAll(QString());
    if (account.paths.size() > 1)
        lines << phrase("These files share the budget: %1", account.paths.join(", "));

    if (!models.isEmpty())
        lines << phrase("The models of these runs are kept, the oldest first. `sample` draws from "
                        "them at no cost:")
              << "  " + models.join("\n  ");

    QJsonObject json = spendingToJson(account.spent);
    json["models"] = QJsonArray::fromStringList(models);
    json["unit"] = QJsonObject{{"kind", perPerson ? "person" : "record"}};
    json["cap"] = capToJson(account.cap);
    json["cap_rule"] = account.filter ? "renyi" : "sum";
    json["sum"] = spendingToJson(account.summed);
    json["left"] = left ? QJsonValue(spendingToJson(*left)) : QJsonValue();
    json["practice"] = account.practice;
    json["files"] = QJsonArray::fromStringList(account.paths);
    json["entries"] = entries;
    return {json, lines.join('\n')};
}

std::vector<PlannedRuns> plannedRuns(const Arguments& arguments) {
    std::vector<PlannedRuns> planned;
    for (const QString& list : arguments.texts("what-if")) {
        for (const QString& epsilon : list.split(','))
            planned.push_back({Budget(numberOf("what-if", epsilon))});
    }
    return planned;
}

void addSummary(Output& output, const BudgetSummary& summary, bool planned) {
    const Totals& totals = summary.totals;
    output.json["composition"] =
        QJsonObject{{"basic", totals.basic}, {"advanced", totals.advanced},
                    {"renyi", totals.renyi}, {"pld", totals.lossDistribution},
                    {"delta", totals.delta}, {"within_cap", summary.withinCap}};
    QStringList lines{output.text};
    if (planned)
        lines << phrase("With the planned runs: ε = %1 and δ = %2.",
                        spentText(summary.guarantee.epsilon), spentText(summary.guarantee.delta)) +
                     (summary.withinCap ? QString() : ' ' + phrase("The cap would refuse that."));
    if (totals.basic > 0)
        lines << summary.sentence
              << phrase(
                     "For a plan fixed in advance, at δ = %1: ε = %2 by advanced composition, %3 "
                     "by Rényi and %4 by PLD.",
                     spentText(totals.delta), spentText(totals.advanced), spentText(totals.renyi),
                     spentText(totals.lossDistribution));
    output.text = lines.join('\n');
}

DataIdentity accountHolder(const Arguments& arguments) {
    const QString& location = arguments.operand(0);
    const ReadOptions options = readOptionsOf(arguments);
    if (arguments.has("links"))
        return openLinked(location, loadLinks(arguments.text("links")), options, consoleProgress())
            .identity;
    // Without links, a new entry would bring public tables into the account too.
    const bool onlyReads = !arguments.has("join") && !arguments.has("set-cap") &&
                           !arguments.has("set-cap-delta") && !arguments.has("cap-rule");
    return (onlyReads && namesSeveralTables(arguments)
                ? openTables(location, {}, options, consoleProgress())
                : openSource(location, options, consoleProgress()))
        .identity;
}

Output showLedger(const Arguments& arguments) {
    // Check the cap before reading any data.
    Budget(arguments.number("set-cap").value_or(1),
           arguments.number("set-cap-delta").value_or(Account::defaultCapDelta))
        .requireFitForPrivateData();
    (void)capRuleOf(arguments);
    const std::vector<PlannedRuns> planned = plannedRuns(arguments);
    const Ledger ledger;
    const DataIdentity data = accountHolder(arguments);
    for (const QString& other : arguments.texts("join"))
        ledger.join(data, openSource(other, {}, consoleProgress()).identity);
    changeCap(arguments, ledger, data);
    const Account account = ledger.account(data);
    Output output = describe(account, ledger);
    addSummary(output, summariseBudget(account, planned), !planned.empty());
    return output;
}

Output runAudit(const Arguments& arguments) {
    const Request run = requestOf(arguments);
    AuditRequest request{.method = run.method,
                         .budget = run.budget,
                         .options = run.options,
                         .seed = run.seed,
                         .sites = run.sites.count};
    request.games = arguments.whole("games", AuditRequest::fewestGames, AuditRequest::mostGames)
                        .value_or(request.games);
    if (arguments.has("fault"))
        request.fault = enumFromName<Fault>(faultNames(), arguments.text("fault"));
    const Audit result = audit(request, consoleProgress());
    return {{{"epsilon_lower_bound", result.lowerBound},
             {"epsilon", run.budget.epsilon()},
             {"delta", run.budget.delta()},
             {"method", run.method},
             {"fault", enumName(faultNames(), request.fault)},
             {"games", static_cast<qint64>(request.games)},
             {"right", static_cast<qint64>(result.right)},
             {"wrong", static_cast<qint64>(result.wrong)},
             {"claim_stands", result.lowerBound <= run.budget.epsilon()}},
            result.verdict};
}

} // namespace

Command accountCommand() {
    return {
        "account",
        phrase("Work out the ε of Poisson-sampled Gaussian steps, or the noise for an ε."),
        {},
        {{"noise-multiplier", "Z", phrase("The noise's standard deviation over the sensitivity.")},
         {"epsilon", "E", phrase("Find the least noise that gives this ε.")},
         {"sampling-rate", "Q", phrase("Each record's chance of being in a step; by default 1.")},
         {"steps", "T", phrase("The number of steps; by default 1.")},
         {"delta", "D", phrase("δ; by default 1e-6.")}},
        account};
}

Command auditCommand() {
    return {
        "audit",
        phrase("Attack a method on small tables of its own making, for a lower bound on ε."),
        {},
        {{"method", "M", phrase("The method to test."), Flag::Use::Required},
         {"epsilon", "E", phrase("The ε that it claims."), Flag::Use::Required},
         {"delta", "D", phrase("δ; by default 1e-6.")},
         {"set", "OPTION=VALUE", phrase("An option of the method."), Flag::Use::Repeatable},
         {"sites", "S", phrase("Attack as the aggregator of this many sites, with its colluders.")},
         {"games", "N", phrase("How often to play; by default %1.", AuditRequest().games)},
         {"fault", "NAME", phrase("Plant a fault: quarter-noise or bounds-from-data.")},
         {"seed", "N", phrase("Repeat an audit exactly.")}},
        runAudit};
}

Command ledgerCommand() {
    const Flags own{
        linksFlag(),
        {"set-cap", "E", phrase("Refuse runs that would take the total ε past this.")},
        {"set-cap-delta", "D", phrase("The cap's δ; at first 1e-5.")},
        {"cap-rule", "sum|renyi",
         phrase("How runs add up against a new cap; renyi admits more, but is fixed by the first "
                "run.")},
        {"what-if", "E1,E2", phrase("Also show the totals if runs of these ε followed."),
         Flag::Use::Repeatable},
        {"join", "DATA", phrase("Share the budget, for good, with data about the same people."),
         Flag::Use::Repeatable}};
    return {"ledger",
            phrase("Show what a data set has spent, and set its cap."),
            {"DATA"},
            own + readFlags(),
            showLedger};
}

} // namespace understudy::cli
