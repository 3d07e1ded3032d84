#include "app/gui/evaluate/linked_order.h"

#include "core/workflow/linked/linked_source.h"
#include "core/workflow/sources/practice_linked.h"

namespace understudy {
namespace {

Source freshPracticeTables(Source practice) {
    std::size_t index = 0;
    for (Dataset& data : makePracticeTables(0, 1)) {
        Source& table = practice.tables.at(index++);
        table = practiceSource(std::move(data), table.name);
    }
    return practice;
}

} // namespace

std::vector<ScoredTable> LinkedScores::named() const {
    std::vector<ScoredTable> all;
    for (const LinkedTable* table : links.privateTables())
        all.push_back({table->name, tables.at(all.size())});
    return all;
}

LinkedScores LinkedOrder::carryOut(const Progress& progress) const {
    Request own{.label = request.label, .testShare = request.testShare, .links = request.links};
    if (run && !run->statement.request.links.empty())
        own.links = run->statement.request.links;
    if (own.links.person != request.links.person)
        own.label.clear();
    checkLinks(own.links);
    QStringList names;
    for (const LinkedTable* table : own.links.privateTables())
        names << table->name;
    const Source made = run ? drawnSource(*run, 0, progress.part(0, 0.1))
                            : openTables(synthetic, names, {}, progress.part(0, 0.1));
    std::optional<Source> others;
    if (testsOnPracticeSample)
        others = freshPracticeTables(real);
    else if (!test.isEmpty())
        others = openTables(test, names, real.readOptions, progress.part(0.1, 0.15));
    // The mark of practice data holds for the tables that are linked now, and not for others.
    Source compared = withLinks(real, own.links);
    if (compared.identity.fingerprint != real.identity.fingerprint &&
        !isPracticeLocation(real.location))
        compared.practice = Ledger().account(compared.identity).practice;
    const auto evaluated =
        evaluateLinked(compared, own, made, others, Ledger(), {}, progress.part(0.15, 1));
    LinkedScores scores{own.links};
    for (const TableEvaluation& table : evaluated.showToHolder())
        scores.tables.push_back(std::make_shared<const HolderOnly<Evaluation>>(table.evaluation));
    return scores;
}

} // namespace understudy
