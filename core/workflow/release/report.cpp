// What the privacy report says. report_html.cpp lays it out.

#include "core/workflow/release/report.h"

#include "core/base/phrase.h"
#include "core/data/schema_json.h"
#include "core/discovery/row_limit.h"
#include "core/privacy/accounting/interpretation.h"
#include "core/privacy/ledger/plan_json.h"
#include "core/workflow/release/hazards.h"
#include "core/workflow/release/public_facts.h"
#include "core/workflow/release/support.h"
#include "core/workflow/run/run_json.h"
#include "core/workflow/sources/side_inputs.h"

#include <QDateTime>
#include <QJsonArray>

#include <algorithm>

namespace understudy {
namespace {

ModelWording wordingOf(const Run& run) {
    if (!run.statement.request.estimatesOnly)
        return run.model->wording();
    return {.subject = phrase("This set of estimates"),
            .title = phrase("Estimates from %1"),
            .productType = "Summary statistics",
            .postProcessing = phrase("A small model of the columns guided each fit, which took "
                                     "Newton steps on noisy sums of clipped scores.")};
}

QString neighbours(const Statement& statement) {
    const Unit& unit = statement.guarantee.unit;
    if (!unit.isPerson()) {
        const QString rule =
            phrase("Two data sets are neighbours when one has a record that the other lacks. A "
                   "person with several records is protected less than ε says.");
        return statement.request.rowsAreUnit
                   ? phrase("The data holder stated that rows are the unit.") + ' ' + rule
                   : rule;
    }
    if (const Links& links = statement.request.links; !links.empty())
        return phrase(
            "Two data sets are neighbours when one has a person's rows in the table \"%1\", and "
            "all "
            "the rows that hang from them, and the other lacks them. People are told apart "
            "by the column \"%2\", and no row without one was used.",
            links.person, links.table(links.person).key);
    const QString rule =
        phrase("Two data sets are neighbours when one has all the records of a person whom the "
               "other lacks. People are told apart by the column \"%1\".",
               unit.personColumn) +
        ' ' +
        (statement.rowsWeighed
             ? phrase("Each person's records were weighed so that together they moved no answer "
                      "further than %1 record(s) could, and none without an id was used.",
                      unit.maxRows)
             : phrase("At most %1 of each person's records were used, chosen at "
                      "random, and none without an id.",
                      unit.maxRows));
    return std::ranges::count(statement.steps, rowLimitStep().name, &StepCost::name) > 0
               ? rule + ' ' + phrase("That limit came from a noisy count.")
               : rule;
}

bool hasSampledStep(const Statement& statement) {
    return std::ranges::any_of(statement.steps, &StepCost::sampled);
}

QString sitesOrigin(const Sites& sites) {
    if (sites.split != Sites::Split::Files)
        return phrase("One data set was cut into these sites, with each unit of privacy at one of "
                      "them by a draw of its own. They ran on the data holder's computer, which is "
                      "trusted with all the records.");
    return sites.differentPeople
               ? phrase("The data holders declared that nobody has records at two sites. For "
                        "someone who does, the guarantee is weaker than stated.")
               : phrase("The sites were not declared to hold different people, so each spent only "
                        "a part of the budget.");
}

QString actors(const Statement& statement) {
    const SitesStatement& sites = statement.sites;
    if (sites.names.isEmpty())
        return phrase(
            "The data holder and their computer are trusted with the real records. Nobody "
            "who gets the synthetic data, the model or this report needs to be.");
    const QString joint =
        phrase("The guarantee holds against the aggregator together with up to %1 of the sites, "
               "provided that the others add their share of the noise.",
               sites.colluders);
    const QString trust =
        sites.trust == "independent"
            ? phrase("Each message is private by itself, whoever colludes.")
        : sites.trust == "cape"
            ? phrase("Part of each message's noise cancels in their sum.") + ' ' + joint
            : phrase("Masks hide everything but the sum of the messages.") + ' ' + joint;
    return phrase("The records lay at %1 sites (%2), which sent an aggregator only noisy messages. "
                  "The trust model is \"%3\". %4 %5",
                  sites.names.size(), sites.names.join(", "), sites.trust, trust,
                  sitesOrigin(statement.request.sites));
}

QString composition(const Statement& statement) {
    const QString rule =
        statement.accounting == Accounting::Gaussian
            ? phrase("The Gaussian steps compose exactly, as μ² = Σ μᵢ², and each share is of μ².")
            : phrase("The steps compose under zero-concentrated differential privacy, as ρ = Σ ρᵢ, "
                     "and each share is of ρ. Rényi accounting turns ρ into ε.");
    const QString sampled =
        hasSampledStep(statement)
            ? phrase(
                  "A sampled step is apart from that: its rounds of Poisson sampling compose by "
                  "their privacy loss distribution, and its share is of ε and δ, which add to the "
                  "rest.") +
                  ' '
            : QString();
    return rule + ' ' + sampled +
           phrase(
               "A step's ε is what it would cost alone, so the steps' sum is more than the whole.");
}

QString tuning(const Statement& statement) {
    QStringList sentences{phrase("Every fact that is not listed as public was measured with noise "
                                 "and paid for, the number of records included.")};
    if (!statement.origin.isEmpty())
        sentences << statement.origin;
    if (ledgersAreAtSites(statement))
        return sentences.join(' ') + ' ' +
               phrase("Each site keeps its own ledger, so this report knows nothing of their other "
                      "runs, whose ε add to this one. A setting that was chosen by a look at real "
                      "records lies outside the guarantee.");
    sentences << (statement.holderLooked
                      ? phrase("By the time of this report, the data holder had "
                               "looked at comparisons with the real records. A setting or a result "
                               "that was chosen by them lies outside the guarantee.")
                      : phrase("When it was last read, the ledger held no comparison "
                               "of a result with the real records. A choice made by such a "
                               "comparison would lie outside the guarantee."));
    return sentences.join(' ');
}

QString mechanisms(const Statement& statement) {
    QString text =
        phrase("Understudy %1, method %2. Each record's influence is clipped, statistics "
               "are summed in integers, and they get exact discrete Gaussian noise.",
               statement.version, statement.request.method);
    if (hasSampledStep(statement))
        text += ' ' + phrase("Sampled steps draw their noise in floating point instead, and round "
                             "their result to a coarser grid.");
    if (statement.accounting == Accounting::Concentrated)
        text += ' ' + phrase("Choices use an exactly sampled exponential mechanism.");
    return text + ' ' +
           (statement.request.seed
                ? phrase("The noise came from a seed, so anyone can reproduce and remove it.")
                : phrase("The noise came from libsodium's ChaCha20, with a key from the operating "
                         "system that was never stored."));
}

QStringList notCovered(const Statement& statement) {
    QStringList limits{
        phrase("What is listed as public."),
        phrase("What is true of many people. The data is meant to show patterns, and those can "
               "apply to anyone, whether or not they are in it."),
        phrase("Other releases about the same people that this ledger does not know of. Their ε "
               "add to this one."),
        phrase("Whatever the data holder saw or did with the real records, and anyone who can read "
               "the holder's computer or time its work.")};
    if (ledgersAreAtSites(statement))
        limits << phrase("Whether a site needed more than its scheduled time to answer, which the "
                         "coordinator could see.");
    if (!statement.request.unit.isPerson())
        limits << phrase("People or households with several records, beyond one record each.");
    if (statement.onceMarkedPractice)
        limits << phrase("This data was once marked as public. Anything made from it then is in no "
                         "total.");
    if (!statement.thirdPartyPlugins.isEmpty())
        limits << phrase("Faults of third-party plugins, which ran with full rights: %1.",
                         statement.thirdPartyPlugins.join(", "));
    return limits;
}

QJsonValue measuredLinksToJson(const Run& run) {
    const auto links = supportedLinks(*run.model);
    if (!links || run.statement.request.estimatesOnly)
        return {};
    QJsonArray json;
    for (const SupportedLink& link : *links)
        json << QJsonObject{{"columns", QJsonArray::fromStringList(link.columns)},
                            {"cells", static_cast<qint64>(link.cells)},
                            {"noise", link.noise},
                            {"mean_count", link.meanCount},
                            {"sharpness", link.sharpnessName()}};
    return json;
}

/// A record of OpenDP's deployment registry, whose schema allows no other fields.
QJsonObject deployment(const Run& run, const ReleaseParties& parties) {
    const Statement& statement = run.statement;
    const ModelWording wording = wordingOf(run);
    const Guarantee& cost = statement.guarantee;
    const QString name = statement.dataName.isEmpty() ? phrase("private data") : statement.dataName;
    QJsonObject curator{{"data_curator_name", parties.holder}};
    if (!parties.holderType.isEmpty())
        curator["data_curator_type"] = parties.holderType;
    return {
        {"basic", QJsonObject{{"name", wording.title.arg(name)},
                              {"data_curators", QJsonArray{curator}},
                              {"description", promiseOf(run)},
                              {"intended_use", parties.use},
                              {"data_product_type", wording.productType},
                              {"data_product_region", ""},
                              {"publication_date",
                               QDateTime::currentDateTimeUtc().date().toString(Qt::ISODate)}}},
        {"dp_variant", QJsonObject{{"variant_name", "Approximate DP"},
                                   {"data_domain", kindName(run.model->domain().kind)},
                                   {"unprotected_quantities", publicFacts(run).join(' ')}}},
        {"privacy_loss", QJsonObject{{"privacy_unit", cost.unit.noun()},
                                     {"privacy_unit_details", neighbours(statement)},
                                     {"privacy_parameters", spendingToJson(cost)},
                                     {"privacy_parameters_details", cost.attackerSentence()}}},
        {"deployment_model",
         QJsonObject{{"model_name", statement.sites.names.isEmpty() ? "Central" : "Federated"},
                     {"actors", actors(statement)},
                     {"release_type", "One release"},
                     {"data_source_type", "Static"},
                     {"access_type", "Non-interactive"}}},
        {"implementation",
         QJsonObject{{"preprocessing_and_hyperparameter_tuning", tuning(statement)},
                     {"mechanisms", (mechanisms(statement) + ' ' + wording.mechanism).trimmed()},
                     {"composition", composition(statement)},
                     {"post_processing", wording.postProcessing}}},
        {"administrative", QJsonObject{{"status", "Draft"},
                                       {"registry_authors", QJsonArray{parties.holder}},
                                       {"tier", 2}}}};
}

QJsonArray filesToJson(const std::vector<ListedFile>& files) {
    QJsonArray json;
    for (const ListedFile& file : files)
        json << QJsonObject{{"name", file.name},
                            {"bytes", file.bytes},
                            {"sha256", file.sha256},
                            {"files", static_cast<qint64>(file.files)}};
    return json;
}

QJsonArray hazardsToJson(const Run& run) {
    QJsonArray json;
    for (const Hazard& hazard : hazardsOf(run))
        json << QJsonObject{{"name", hazard.name},
                            {"question", hazard.question},
                            {"answer", hazard.answer},
                            {"needs_attention", hazard.needsAttention}};
    return json;
}

} // namespace

bool ledgersAreAtSites(const Statement& statement) {
    const Sites& sites = statement.request.sites;
    return !statement.practice && sites.split == Sites::Split::Files && sites.files.isEmpty();
}

QString provisoOf(const Statement& statement) {
    QStringList copied;
    for (const ColumnSpec& spec : statement.request.schema.columns) {
        if (spec.takenFromData)
            copied << '"' + spec.name + '"';
    }
    for (const LinkedTable& table : statement.request.links.tables) {
        for (const ColumnSpec& spec : table.schema.columns) {
            if (spec.takenFromData)
                copied << '"' + table.name + '.' + spec.name + '"';
        }
    }
    if (copied.isEmpty() || statement.practice)
        return {};
    return phrase(
        "The guarantee rests on facts that were copied from the real records: the bounds, "
        "categories, groups or rules of %1. The data holder stated that they are public.",
        copied.join(", "));
}

QString promiseOf(const Run& run) {
    const Statement& statement = run.statement;
    const Guarantee& cost = statement.guarantee;
    const QString amount = phrase("ε = %1, δ = %2", spentText(cost.epsilon), spentText(cost.delta));
    if (statement.practice)
        return phrase("Not a private release. The data was treated as public practice data, and "
                      "nothing was charged. What follows describes a run at %1, for each %2.",
                      amount, cost.unit.noun());
    return (phrase("%1 is differentially private for each %2, with %3.", wordingOf(run).subject,
                   cost.unit.noun(), amount) +
            ' ' + provisoOf(statement))
        .trimmed();
}

QJsonValue totalToJson(const Statement& statement) {
    if (statement.practice || !statement.totalIsCurrent)
        return {};
    QJsonObject total = spendingToJson(statement.total);
    total["unit"] = statement.total.unit.isPerson() ? "person" : "record";
    return total;
}

QString describeTotal(const Statement& statement) {
    if (statement.practice)
        return {};
    if (ledgersAreAtSites(statement))
        return phrase("Each site has charged its own ledger.");
    if (statement.totalIsCurrent && statement.totalIsCap)
        return phrase(
            "The guarantee of all runs on this data together is its cap, %1, which a Rényi filter "
            "enforces. The sum of their ε is larger, and no smaller figure holds for them.",
            statement.total.text());
    if (statement.totalIsCurrent)
        return phrase("All runs on this data so far add up to %1.", statement.total.text());
    return phrase(
        "What all runs on this data add up to is unknown, since the ledger on this computer cannot "
        "be matched with this run. It is at least ε = %1.",
        spentText(std::max(statement.total.epsilon, statement.guarantee.epsilon)));
}

QJsonObject reportJson(const Run& whole, const Handover& handover) {
    const Run run{whole.model, shareable(whole.statement)};
    const Statement& statement = run.statement;
    return {{"format", "understudy-report/2"},
            {"private", !statement.practice},
            {"epsilon", statement.guarantee.epsilon},
            {"delta", statement.guarantee.delta},
            {"unit", unitToJson(statement.guarantee.unit)},
            {"proviso", provisoOf(statement)},
            {"holder", handover.parties.holder},
            {"recipient", handover.parties.recipient},
            {"intended_use", handover.parties.use},
            {"files", filesToJson(handover.files)},
            {"run_id", statement.runId},
            {"time", statement.time},
            {"method", statement.request.method},
            {"options", optionsToJson(statement.request.options)},
            {"label", statement.request.label},
            {"schema", schemaToJson(statement.request.schema)},
            {"links",
             statement.request.links.empty() ? QJsonValue() : linksToJson(statement.request.links)},
            {"analyses", estimatesToJson(statement.analyses.estimates)},
            {"measured_links", measuredLinksToJson(run)},
            {"weight", statement.request.weight},
            {"weights", weightTotalToJson(statement.analyses.weights)},
            {"subject", wordingOf(run).subject},
            {"accounting", accountingName(statement.accounting)},
            {"steps", stepsToJson(statement.steps)},
            {"side_inputs", sideInputsToJson(statement.sideInputs)},
            {"sites", sitesToJson(statement.sites)},
            {"observers", observersToJson(statement.sites)},
            {"total", totalToJson(statement)},
            {"cap", capToJson(statement.cap)},
            {"total_rule", statement.totalIsCap ? "renyi" : "sum"},
            {"holder_looked", statement.holderLooked},
            {"third_party_plugins", QJsonArray::fromStringList(statement.thirdPartyPlugins)},
            {"public", QJsonArray::fromStringList(publicFacts(run))},
            {"not_covered", QJsonArray::fromStringList(notCovered(statement))},
            {"unsuitable_uses", QJsonArray::fromStringList(wordingOf(run).unsuitableUses)},
            {"warnings", QJsonArray::fromStringList(statement.warnings)},
            {"hazards", hazardsToJson(run)},
            {"deployment", deployment(run, handover.parties)}};
}

QJsonObject registryRecord(const QJsonObject& report) {
    const QString id = report["run_id"].toString();
    return {{"url_slug", id.isEmpty() ? "understudy" : "understudy-" + id},
            {"deployment", report["deployment"]}};
}

} // namespace understudy
