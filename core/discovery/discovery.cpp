#include "core/discovery/discovery.h"

#include "core/base/error.h"
#include "core/discovery/categories.h"
#include "core/discovery/column_budget.h"
#include "core/discovery/layout.h"
#include "core/discovery/row_limit.h"
#include "core/discovery/stages.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

constexpr double countShare = 0.005;

constexpr auto countStep = stepKey("Number of records");

QString votesStep(DataKind kind) {
    return kind == DataKind::Table ? stepKey("Types and formats") : stepKey("Image size");
}
constexpr auto boundsStep = stepKey("Bounds");
constexpr auto historiesStep = stepKey("Constant columns");
constexpr double historiesShare = 0.04;
constexpr auto layoutStep = stepKey("Calendars and gaps");

QString categoriesStep(DataKind kind) {
    return kind == DataKind::Table ? stepKey("Categories") : stepKey("Class names");
}

struct Shares {
    double votes = 0;
    double bounds = 0;
    double categories = 0;
    double layout = 0;
};

/// The plan cannot know how many records there are, so it reserves what a small table needs. A
/// larger one gives most of that back.
Shares tableShares(const std::vector<Question>& questions) {
    Shares open;
    for (const Question& question : questions) {
        const double either = question.mayNeedBounds() && question.mayNeedCategories() ? 0.5 : 1;
        const bool isTyped = question.spec.type || question.form.storage == Storage::Integer;
        open.votes += question.needsVote() ? (isTyped ? 0.3 : 1) : 0;
        open.bounds += question.mayNeedBounds() ? either : 0;
        open.categories += question.mayNeedCategories() ? either : 0;
    }
    const double each = std::min(0.06, 0.38 / std::max(open.bounds + open.categories, 1.0));
    const bool labelIsOpen = std::ranges::any_of(questions, [](const Question& question) {
        return question.label && question.mayNeedCategories();
    });
    return {std::min(0.02 * open.votes, 0.1), each * open.bounds,
            each * open.categories + (labelIsOpen ? labelShare : 0), layoutShare(questions)};
}

Shares sharesOf(const Outline& outline, const Declarations& declarations) {
    const std::vector<Question> questions = questionsOf(outline, declarations);
    if (outline.kind == DataKind::Table)
        return tableShares(questions);
    const std::optional<std::size_t> classes = classColumn(outline, declarations);
    return {.votes = outline.kind == DataKind::Images && !outline.shape ? 0.06 : 0,
            .categories = classes && !questions[*classes].spec.values ? labelShare : 0};
}

NoisyCounts countRecords(Curator& curator) {
    Allowance allowance = curator.claim(countStep);
    const auto everyone = [](const Block&, std::span<int> cells) { std::ranges::fill(cells, 0); };
    const auto sharp = [](const NoisyCounts& count) { return count.values[0] > 50 * count.noise; };
    NoisyCounts count =
        ColumnBudget(curator, allowance, 1).count(1, everyone, countShare, 1, sharp);
    curator.giveBack(std::move(allowance));
    return count;
}

} // namespace

std::vector<PlanStep> planDiscovery(const Outline& outline, const Declarations& declarations,
                                    const Unit& unit) {
    const Shares shares = sharesOf(outline, declarations);
    // The search for bounds and categories steers by the count, which then has to be sharper.
    const bool searches = shares.bounds + shares.categories > 0;
    std::vector<PlanStep> steps{
        {countStep, searches ? 4 * countShare : countShare},
        {votesStep(outline.kind), shares.votes},
        {boundsStep, shares.bounds},
        {categoriesStep(outline.kind), shares.categories, PlanStep::Kind::Threshold},
        {layoutStep, declarations.keepsColumnsWhole ? 0 : shares.layout}};
    if (declarations.keepsHistories)
        steps.push_back({historiesStep, historiesShare});
    if (unit.hasOpenLimit())
        steps.insert(steps.begin(), rowLimitStep());
    std::erase_if(steps, [](const PlanStep& step) { return step.share == 0; });
    return steps;
}

Discovered discover(Curator& curator, const Declarations& declarations, const Progress& progress,
                    std::size_t sites) {
    Discovered result = discoverDomain(curator, declarations, progress, sites);
    if (result.domain.kind == DataKind::Table)
        result.records.columns =
            encodeTable(curator, result.domain, progress.part(0.75, 1)).columns;
    else
        result.records = encodeImagesOrVectors(curator, declarations, result.domain);
    return result;
}

Discovered discoverDomain(Curator& curator, const Declarations& declarations,
                          const Progress& progress, std::size_t sites) {
    const Outline& outline = curator.outline();
    PrivateRecords records;
    if (curator.plan().unit().hasOpenLimit() && declarations.weighsRows)
        weighPeople(curator, records);
    else if (curator.plan().unit().hasOpenLimit())
        curator.limitRows(chooseRowLimit(countPeopleByRows(curator), curator.plan(), outline));
    DiscoveryFunds funds{curator.claim(votesStep(outline.kind)), curator.claim(boundsStep),
                         curator.claim(categoriesStep(outline.kind)), curator.claim(layoutStep),
                         curator.claim(historiesStep)};
    progress.report(phrase("Counting the records"), 0);
    const NoisyCounts count = countRecords(curator);
    funds.records = {std::max(1.0, count.values[0]), count.noise * count.noise};
    // A value that one unit holds passes with a chance of δ, and every record may hold one.
    const double mostRecords = std::max(1.0, count.values[0]) + 4 * count.noise;
    funds.categories.limitDelta(chanceOfAnyUniqueValue /
                                (mostRecords * static_cast<double>(sites)));
    Discovered result{.domain{.kind = outline.kind,
                              .records = std::max(1.0, std::round(count.values[0])),
                              .dialect = outline.dialect},
                      .records = std::move(records)};
    if (outline.kind == DataKind::Table)
        discoverTable(curator, declarations, funds, result, progress);
    else
        discoverImagesOrVectors(curator, declarations, funds, result);
    for (Allowance* unspent :
         {&funds.votes, &funds.bounds, &funds.categories, &funds.layout, &funds.histories})
        curator.giveBack(std::move(*unspent));
    return result;
}

} // namespace understudy
