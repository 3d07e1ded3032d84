// Words the verdict. fitness_uses.cpp judges each use.

#include "core/evaluate/fitness.h"

#include "core/base/names.h"

#include <algorithm>

namespace understudy {
namespace {

using UseStatus = JudgedUse::Status;

const QString sharingName = QStringLiteral("sharing");

QString listOfUses(const std::vector<JudgedUse>& uses, UseStatus status) {
    QStringList titles;
    for (const JudgedUse& use : uses) {
        if (use.status == status && use.name != sharingName)
            titles << use.title;
    }
    if (titles.size() < 2)
        return titles.value(0);
    const QString last = titles.takeLast();
    return phrase("%1 and %2", titles.join(", "), last);
}

Fitness::Grade gradeOf(const std::vector<JudgedUse>& uses) {
    auto grade = Fitness::Grade::Fit;
    for (const JudgedUse& use : uses) {
        if (use.status == UseStatus::NotFit && use.decisive)
            return Fitness::Grade::Unfit;
        if (use.status >= (use.decisive ? UseStatus::Unknown : UseStatus::Partly))
            grade = Fitness::Grade::Limited;
    }
    return grade;
}

QString describeUses(const std::vector<JudgedUse>& uses, bool isDamaged) {
    const QString fit = listOfUses(uses, UseStatus::Fit);
    const QString partly = listOfUses(uses, UseStatus::Partly);
    const QString unfit = listOfUses(uses, UseStatus::NotFit);
    if (isDamaged)
        return phrase("Do not release this as it is: it gives wrong answers for %1.", unfit);
    QStringList clauses;
    if (!fit.isEmpty())
        clauses << phrase("fit for %1", fit);
    if (!partly.isEmpty())
        clauses << phrase("only partly fit for %1", partly);
    if (clauses.isEmpty())
        clauses << phrase("not known to be fit for anything");
    clauses << (unfit.isEmpty() ? phrase("not fit for significance tests")
                                : phrase("not fit for %1, or for significance tests", unfit));
    return phrase("This data is %1.", clauses.join("; "));
}

Fitness fitnessOf(std::vector<JudgedUse> uses) {
    Fitness fitness{.grade = gradeOf(uses)};
    std::vector<JudgedUse> worstFirst = uses;
    std::ranges::stable_sort(worstFirst, std::greater(), [](const JudgedUse& use) {
        return std::pair(use.status, use.status == UseStatus::NotFit && use.name == sharingName);
    });
    for (const JudgedUse& use : worstFirst)
        fitness.changes << use.change;
    fitness.changes.removeAll(QString());
    fitness.changes.removeDuplicates();

    const UseStatus sharing = std::ranges::find(uses, sharingName, &JudgedUse::name)->status;
    QStringList sentences;
    if (sharing == UseStatus::NotFit)
        sentences << phrase("Do not release this: it gives away facts about the real records.");
    else
        sentences << describeUses(uses, fitness.grade == Fitness::Grade::Unfit)
                  << (sharing == UseStatus::Fit ? phrase("No attack found a leak.")
                      : sharing == UseStatus::Partly
                          ? phrase("No attack found a leak, but not all could rule one out.")
                          : phrase("Whether it leaks is not known."));
    if (fitness.grade != Fitness::Grade::Fit)
        sentences << fitness.changes.value(0);
    fitness.text = sentences.join(' ').trimmed();
    fitness.uses = std::move(uses);
    return fitness;
}

struct UseInTable {
    QString table;
    JudgedUse use;
};

/// Its reason names the tables that are that bad, unless all have the same one.
JudgedUse worstOf(const std::vector<UseInTable>& all) {
    JudgedUse worst = std::ranges::max_element(all, {}, [](const UseInTable& one) {
                          return one.use.status;
                      })->use;
    if (std::ranges::all_of(all,
                            [&](const UseInTable& one) { return one.use.reason == worst.reason; }))
        return worst;
    QStringList reasons;
    for (const auto& [table, use] : all) {
        if (use.status == worst.status)
            reasons << phrase("Table \"%1\": %2", table, use.reason);
    }
    worst.reason = reasons.join('\n');
    return worst;
}

} // namespace

QString JudgedUse::statusName() const {
    return enumName(QStringList{"fit", "unknown", "partly", "not-fit"}, status);
}

QString JudgedUse::statusTitle() const {
    return enumName(
        QStringList{phrase("Fit"), phrase("Not known"), phrase("Partly fit"), phrase("Not fit")},
        status);
}

QString Fitness::gradeName() const {
    return enumName(QStringList{"fit", "limited", "unfit"}, grade);
}

Fitness judgeFitness(const Evaluation& evaluation) {
    return fitnessOf(judgeUses(evaluation));
}

Fitness judgeFitness(const std::vector<ScoredTable>& tables) {
    expect(!tables.empty(), "a table to judge");
    if (tables.front().name.isEmpty())
        return judgeFitness(tables.front().scores->showToHolder());
    std::vector<std::vector<UseInTable>> byName;
    for (const ScoredTable& table : tables) {
        for (const JudgedUse& use : judgeUses(table.scores->showToHolder())) {
            // Only the people's table has a label.
            if (use.name == "prediction" && &table != tables.data())
                continue;
            const auto known = std::ranges::find(
                byName, use.name, [](const auto& some) { return some.front().use.name; });
            (known == byName.end() ? byName.emplace_back() : *known).push_back({table.name, use});
        }
    }
    std::vector<JudgedUse> worst;
    std::ranges::transform(byName, std::back_inserter(worst), worstOf);
    std::ranges::stable_sort(worst, {},
                             [](const JudgedUse& use) { return use.name == sharingName; });
    return fitnessOf(std::move(worst));
}

} // namespace understudy
