#include "core/workflow/release/hazards.h"

#include "core/base/phrase.h"
#include "core/privacy/accounting/interpretation.h"
#include "core/workflow/release/report.h"
#include "core/workflow/release/support.h"

namespace understudy {
namespace {

Hazard epsilonHazard(const Statement& statement) {
    const double epsilon = statement.guarantee.epsilon;
    const QString answer =
        epsilon <= 1    ? phrase("ε = %1 is a conservative choice.", spentText(epsilon))
        : epsilon <= 10 ? phrase("ε = %1 is above the conservative choice of 1. Weigh it against "
                                 "how sensitive the records are, and who will get the release.",
                                 spentText(epsilon))
                        : phrase("ε = %1 is so large that the guarantee may mean little. Protect "
                                 "the release as you would the real records.",
                                 spentText(epsilon));
    return {"epsilon", phrase("Is ε too large?"), answer, epsilon > 1};
}

Hazard deltaHazard(const Run& run) {
    const double delta = run.statement.guarantee.delta;
    double records = 0;
    for (const CountNoise& table : countNoise(run))
        records = std::max(records, table.records);
    const bool isLarge = delta * records >= 1;
    return {"delta", phrase("Is δ too large?"),
            isLarge
                ? phrase("δ = %1 is not below one over the noisy number of records, so by itself "
                         "it does not rule out that some record is exposed.",
                         spentText(delta))
                : phrase("δ = %1 is below one over the noisy number of records. It allows for the "
                         "tails of the noise, and for a rare value that passes a threshold.",
                         spentText(delta)),
            isLarge};
}

Hazard unitHazard(const Statement& statement) {
    const Unit& unit = statement.guarantee.unit;
    return {"unit", phrase("Are people protected, or only their records?"),
            unit.isPerson()
                ? phrase("Each person is protected with all their records, as told apart by "
                         "\"%1\". Someone with two ids, or a whole family, is protected less.",
                         unit.personColumn)
                : phrase("Single records are protected. Someone who has several is protected less "
                         "than ε says, so check that nobody does."),
            !unit.isPerson()};
}

Hazard releasesHazard(const Statement& statement) {
    const QString question = phrase("Do other releases add to it?");
    if (statement.practice)
        return {"composition", question, phrase("No ledger counts runs on practice data.")};
    const bool isMore = !statement.totalIsCurrent ||
                        roundedUp(statement.total.epsilon) > roundedUp(statement.guarantee.epsilon);
    return {"composition", question,
            describeTotal(statement) + ' ' +
                phrase("The total is what holds against someone who gets every release."),
            isMore};
}

Hazard choicesHazard(const Statement& statement) {
    QStringList sentences;
    if (statement.holderLooked)
        sentences << phrase("The data holder compared results with the real records. Whatever they "
                            "chose by that lies outside the guarantee.");
    if (!provisoOf(statement).isEmpty())
        sentences << phrase("Some facts were copied from the real records, and the data holder "
                            "stated that they are public.");
    if (statement.onceMarkedPractice)
        sentences << phrase(
            "The data was once marked as public, and what was made of it then is in no total.");
    const QString answer = sentences.join(' ');
    return {"choices", phrase("Was anything taken from the records without noise?"),
            !answer.isEmpty()
                ? answer
                : phrase("This report knows of nothing. Types, bounds, categories and the number "
                         "of records were declared, or measured with noise and paid for."),
            !answer.isEmpty()};
}

Hazard groupsHazard(const Run& run) {
    const QString question = phrase("Are small groups treated worse?");
    const CountNoise noise = countNoise(run).front();
    const QString size = aboutCount(noise.smallestGroup());
    const QString limit =
        noise.columns.empty() || run.statement.request.estimatesOnly
            ? phrase("Groups of fewer than %1 records are badly distorted, and larger ones can be.",
                     size)
            : phrase("A group of fewer than about %1 records can be off by a fifth or more.", size);
    return {"small-groups", question,
            phrase("Small groups lose most, since they get as much noise as large ones. %1 Rare "
                   "values may be merged or gone, and a small group takes on the patterns of the "
                   "majority. Do not base decisions about a minority on this release alone.",
                   limit),
            true};
}

Hazard trustHazard(const Statement& statement) {
    return {"trust", phrase("Who must be trusted?"),
            statement.sites.names.isEmpty()
                ? phrase("The data holder, who has the real records. The recipient need not be, "
                         "and cannot ask anything more of the records.")
                : phrase("Each site, with its own records. \"How it was made\" says who may work "
                         "together without harm.")};
}

Hazard softwareHazard(const Statement& statement) {
    QString answer = phrase("The noise is made by Understudy itself; \"How it was made\" says how, "
                            "and where floating point is used. Nothing hides how long a run takes, "
                            "so nobody else should have watched it.");
    if (!statement.thirdPartyPlugins.isEmpty())
        answer = phrase("Third-party plugins ran with full rights: %1.",
                        statement.thirdPartyPlugins.join(", ")) +
                 ' ' + answer;
    return {"implementation", phrase("Could the software leak?"), answer,
            !statement.thirdPartyPlugins.isEmpty()};
}

} // namespace

std::vector<Hazard> hazardsOf(const Run& run) {
    const Statement& statement = run.statement;
    return {
        epsilonHazard(statement),
        deltaHazard(run),
        unitHazard(statement),
        releasesHazard(statement),
        choicesHazard(statement),
        groupsHazard(run),
        Hazard{
            "bias", phrase("Does the processing bias the results?"),
            phrase("Yes. Clipping pulls extremes in, counts are kept from falling below zero, and "
                   "weak links fade. Any bias in how the real records were gathered remains.")},
        Hazard{"uncertainty", phrase("Could it be taken for exact?"),
               phrase("It has errors from noise and from modelling, which ordinary statistical "
                      "software does not know of. Pass it on only with its documents.")},
        trustHazard(statement),
        softwareHazard(statement),
        Hazard{"security", phrase("Are the real records safe?"),
               phrase("The guarantee does not protect them from a breach, or justify gathering "
                      "more. Access control and deletion remain the data holder's duty.")}};
}

} // namespace understudy
