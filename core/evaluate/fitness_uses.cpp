// The limits by which each use of synthetic data is judged.

#include "core/base/phrase.h"
#include "core/evaluate/fitness.h"
#include "core/evaluate/gain.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

using Standing = JudgedUse::Status;

/// With fewer records on a side, chance hides almost any fault.
constexpr std::size_t fewestToJudge = 100;
/// Errors beyond chance, as shares of the records.
constexpr double noticeableError = 0.05;
constexpr double damagingError = 0.2;

QString someOf(const QStringList& names) {
    constexpr qsizetype mostNamed = 4;
    const QString named = names.mid(0, mostNamed).join(", ");
    return names.size() > mostNamed ? phrase("%1 and %2 more", named, names.size() - mostNamed)
                                    : named;
}

QString inQuotes(const QString& name) {
    return '"' + name + '"';
}

QStringList allInQuotes(QStringList names) {
    std::ranges::transform(names, names.begin(), inQuotes);
    return names;
}

QString wholePercent(double share) {
    return QString::number(std::round(100 * std::clamp(share, 0.0, 1.0))) + '%';
}

std::vector<Finding> findingsOf(const Evaluation& evaluation,
                                std::initializer_list<Finding::Kind> kinds) {
    std::vector<Finding> some;
    std::ranges::copy_if(evaluation.findings, std::back_inserter(some), [&](const Finding& one) {
        return std::ranges::count(kinds, one.kind) > 0;
    });
    return some;
}

Standing standingOf(const ColumnFidelity& column, const Evaluation& evaluation) {
    using enum Finding::Kind;
    const bool isTable = evaluation.kind == DataKind::Table;
    const double error = 1 - column.score.value_or(1) - column.chance;
    Standing standing = error > damagingError     ? Standing::NotFit
                        : error > noticeableError ? Standing::Partly
                                                  : Standing::Fit;
    for (const Finding& finding : findingsOf(evaluation, {LostGroup, Constant, InventedValues})) {
        if (isTable && finding.column != column.name)
            continue;
        // However few its records are, a class that is gone cannot be predicted.
        const bool losesClass =
            finding.kind != InventedValues && (!isTable || column.name == evaluation.utility.label);
        standing = std::max(standing, losesClass ? Standing::NotFit : Standing::Partly);
    }
    return standing;
}

JudgedUse judgeCounts(const Evaluation& evaluation) {
    const bool isTable = evaluation.kind == DataKind::Table;
    JudgedUse use{"counts", isTable ? phrase("counts of single columns") : phrase("class sizes")};
    QStringList damaged;
    QStringList off;
    for (const ColumnFidelity& column : evaluation.fidelity.columns) {
        const Standing standing = standingOf(column, evaluation);
        if (standing != Standing::Fit)
            (standing == Standing::NotFit ? damaged : off) << inQuotes(column.name);
        use.status = std::max(use.status, standing);
    }
    QStringList sentences;
    if (!damaged.isEmpty())
        sentences << phrase("Far from the real records: %1.", someOf(damaged));
    if (!off.isEmpty())
        sentences << phrase("Somewhat off, or with values lost or invented: %1.", someOf(off));
    if (use.status != Standing::Fit)
        use.change = isTable ? phrase("Declare the values or bounds of %1, group rare values, drop "
                                      "what the recipient does not need, or raise ε.",
                                      someOf(damaged.isEmpty() ? off : damaged))
                             : phrase("Declare the classes, join rare ones, or raise ε.");
    if (!evaluation.absentColumns.isEmpty()) {
        use.status = std::max(use.status, Standing::Partly);
        sentences << phrase("Absent: %1.", someOf(allInQuotes(evaluation.absentColumns)));
    }
    if (sentences.isEmpty())
        sentences << (isTable ? phrase("Every column matches the real one to within %1 of the "
                                       "records, beyond chance.",
                                       wholePercent(noticeableError))
                              : phrase("The classes are as common as the real ones."));
    use.reason = sentences.join(' ');
    return use;
}

/// Whether the synthetic pair tells another story than the real one, beyond the errors of its two
/// columns.
bool isMisleading(const PairFidelity& pair, const std::map<QString, double>& columnErrors) {
    const double weakening = pair.realLink - pair.syntheticLink;
    const double error =
        1 - pair.score - pair.chance - columnErrors.at(pair.first) - columnErrors.at(pair.second);
    return weakening > std::max(0.1, pair.realLink / 2) || weakening < -0.2 ||
           error > damagingError || pair.correlationScore.value_or(1) < 0.75;
}

JudgedUse judgeLinks(const Evaluation& evaluation) {
    constexpr double weakestLink = 0.15; // In Cramér's V.
    JudgedUse use{"links", phrase("links between columns")};
    std::map<QString, double> columnErrors;
    for (const ColumnFidelity& column : evaluation.fidelity.columns)
        columnErrors[column.name] = 1 - column.score.value_or(1);
    std::vector<PairFidelity> pairs = evaluation.fidelity.pairs;
    std::ranges::stable_sort(pairs, std::greater(), &PairFidelity::realLink);
    QStringList misleading;
    double strength = 0;
    double spoilt = 0;
    for (const PairFidelity& pair : pairs) {
        const bool misleads = isMisleading(pair, columnErrors);
        if (misleads)
            misleading << phrase("%1 × %2", pair.first, pair.second);
        // Squares are shares of variance, so that many faint links do not outweigh a strong one.
        const double link = std::max(pair.realLink, pair.syntheticLink);
        strength += link >= weakestLink ? link * link : 0;
        spoilt += link >= weakestLink && misleads ? link * link : 0;
    }
    const double lost = strength > 0 ? spoilt / strength : 0;
    const auto broken =
        findingsOf(evaluation, {Finding::Kind::BrokenOrder, Finding::Kind::ImpossiblePair});
    use.status = lost > 0.6                      ? Standing::NotFit
                 : lost > 0.1 || !broken.empty() ? Standing::Partly
                                                 : Standing::Fit;
    QStringList sentences{strength > 0 ? phrase("Weighed by their strength, %1 of the links hold.",
                                                wholePercent(1 - lost))
                                       : phrase("The real columns are hardly linked.")};
    if (!misleading.isEmpty())
        sentences << phrase("Lost or changed: %1.", someOf(misleading));
    if (!broken.empty())
        sentences << broken.front().text;
    use.reason = sentences.join(' ');
    if (use.status != Standing::Fit)
        use.change =
            lost > 0.1
                ? phrase("Drop the columns that the recipient does not need, name the analyses "
                         "that matter, or raise ε, so that more links are measured.")
                : phrase("State a rule for \"%1\", so that no row breaks it.",
                         broken.front().column);
    return use;
}

JudgedUse judgePrediction(const Evaluation& evaluation) {
    constexpr double leastGain = 0.02;
    const Utility& utility = evaluation.utility;
    JudgedUse use{"prediction",
                  evaluation.kind != DataKind::Table ? phrase("training a classifier")
                  : utility.label.isEmpty()          ? phrase("prediction")
                                                     : phrase("predicting \"%1\"", utility.label),
                  Standing::Unknown, utility.reason};
    const std::optional<GainOverGuessing> gain = gainOverGuessing(evaluation);
    use.decisive = gain && gain->real - gain->guessing >= leastGain;
    if (!gain) {
        if (use.reason.isEmpty())
            use.reason = phrase("The models could not be compared.");
        return use;
    }
    const auto text = [](double score) { return QString::number(score, 'f', 3); };
    use.reason =
        phrase("%1 is %2, against %3 for guessing and %4 for the real records.", gain->measure,
               text(gain->synthetic), text(gain->guessing), text(gain->real));
    if (!use.decisive) {
        use.reason += ' ' + phrase("Even the real records hardly beat guessing.");
        return use;
    }
    const double kept = (gain->synthetic - gain->guessing) / (gain->real - gain->guessing);
    use.reason += ' ' + phrase("It keeps %1 of the gain over guessing.", wholePercent(kept));
    use.status = kept >= 0.85 ? Standing::Fit : kept >= 0.5 ? Standing::Partly : Standing::NotFit;
    if (use.status != Standing::Fit)
        use.change = evaluation.kind == DataKind::Table
                         ? phrase("Keep \"%1\" as the label, drop the columns that do not bear on "
                                  "it, or raise ε.",
                                  utility.label)
                         : phrase("Use smaller images or a pretrained encoder, or raise ε.");
    return use;
}

/// Whether a group's predictions lose a tenth against those from real records, beyond chance.
bool isLeftBehind(const Subgroup& group, bool regression) {
    constexpr std::size_t fewestRecords = 30;
    if (!group.real || group.records < fewestRecords)
        return false;
    if (regression)
        return group.synthetic - 3 * group.gapError > 1.25 * *group.real;
    if (group.auc && group.realAuc)
        return group.realAuc->value - group.auc->value >
               std::max(0.1, 3 * std::hypot(group.auc->error, group.realAuc->error));
    return *group.real - group.synthetic > std::max(0.1, 3.5 * group.gapError);
}

JudgedUse judgeGroups(const Evaluation& evaluation) {
    const Utility& utility = evaluation.utility;
    JudgedUse use{.name = "groups", .title = phrase("predicting within groups"), .decisive = false};
    QStringList behind;
    for (const Subgroup& group : utility.subgroups) {
        if (isLeftBehind(group, utility.regression))
            behind << phrase("%1: %2", group.column, group.value);
    }
    if (behind.isEmpty()) {
        use.reason = phrase(
            "No group of 30 or more test records loses clearly. Smaller ones cannot be tested.");
        return use;
    }
    use.status = Standing::Partly;
    use.reason =
        phrase("Predictions are clearly worse than from the real records for %1.", someOf(behind));
    use.change = phrase("Tell the recipient which groups lose, or raise ε.");
    return use;
}

JudgedUse judgeHistories(const Evaluation& evaluation, const Histories& histories) {
    JudgedUse use{"histories", phrase("following people over their rows")};
    QStringList sentences;
    for (const Finding& finding : histories.findings) {
        const bool isGrave = finding.kind == Finding::Kind::LostHistories || finding.share > 0.5;
        use.status = std::max(use.status, isGrave ? Standing::NotFit : Standing::Partly);
        if (sentences.size() < 2)
            sentences << finding.text;
    }
    if (histories.sizes.synthetic > damagingError) {
        use.status = std::max(use.status, histories.sizes.synthetic > 0.5 ? Standing::NotFit
                                                                          : Standing::Partly);
        sentences << phrase("The number of rows is wrong for %1 of the people.",
                            wholePercent(histories.sizes.synthetic));
    }
    if (const auto& lag = histories.lag;
        lag && lag->synthetic > std::max(damagingError, lag->shuffled / 2)) {
        use.status = std::max(use.status, Standing::Partly);
        sentences << phrase("Each row follows the one before only loosely.");
    }
    use.reason =
        sentences.isEmpty()
            ? phrase("People have as many rows as real ones, and their rows hang together.")
            : sentences.join(' ');
    if (use.status != Standing::Fit)
        use.change = evaluation.orphans
                         ? phrase("Name each table's order, drop columns, or raise ε.")
                         : phrase("Name the order of each person's rows, use the recommended "
                                  "method, and drop columns or raise ε.");
    return use;
}

JudgedUse judgeJoins(double orphans) {
    JudgedUse use{"joins", phrase("joining the tables"), Standing::Fit,
                  phrase("Every key is sound.")};
    if (orphans > 0) {
        use.status = orphans > noticeableError ? Standing::NotFit : Standing::Partly;
        use.reason = phrase("%1 of the rows have no parent, or repeat a key.", percentOf(orphans));
        use.change = phrase("Generate all the tables together, so that their keys join.");
    }
    return use;
}

JudgedUse judgeLikeness(const Evaluation& evaluation, bool decisive) {
    JudgedUse use{
        .name = "likeness", .title = phrase("looking at single records"), .decisive = decisive};
    const Geometry& geometry = evaluation.geometry;
    const double score = evaluation.fidelityScore().value.value_or(0);
    use.status = score >= 0.6 ? Standing::Fit : score >= 0.2 ? Standing::Partly : Standing::NotFit;
    use.reason = phrase("%1 of them lie among real ones, and they cover %2 of the real variety.",
                        wholePercent(geometry.precision.value_or(0)),
                        wholePercent(geometry.recall.value_or(0)));
    if (use.status != Standing::Fit)
        use.change = phrase("Use smaller images or a pretrained encoder, or raise ε.");
    return use;
}

JudgedUse judgeSharing(const Evaluation& evaluation) {
    using enum Attack::Verdict;
    JudgedUse use{"sharing", phrase("sharing")};
    const std::vector<Attack>& attacks = evaluation.risk.attacks;
    const auto first = [&](Attack::Verdict verdict) {
        const auto found = std::ranges::find_if(attacks, [&](const Attack& attack) {
            // Where no synthetic row stands out, there is nobody to single out by it.
            const bool isMoot = attack.name == "singling-out" && attack.trials.empty();
            return attack.verdict() == verdict && !isMoot;
        });
        return found == attacks.end() ? nullptr : &*found;
    };
    if (!evaluation.copiedColumns.isEmpty()) {
        use.status = Standing::NotFit;
        use.reason = phrase("It repeats real names, addresses or text in %1.",
                            someOf(allInQuotes(evaluation.copiedColumns)));
        use.change =
            phrase("Remove %1 from the file.", someOf(allInQuotes(evaluation.copiedColumns)));
    } else if (const Attack* leak = first(Leak)) {
        use.status = Standing::NotFit;
        use.reason =
            phrase("%1 succeeds more often against the records that were used than against others.",
                   leak->title);
        use.change =
            phrase("Generate with a smaller ε, and check that the unit of privacy is the person.");
    } else if (evaluation.testRecords == 0) {
        use.status = Standing::Unknown;
        use.reason =
            phrase("No attack had a control. %1 of the synthetic records equal a real one.",
                   percentOf(evaluation.risk.copies));
        use.change =
            phrase("Set a test share aside in the next run, so that the attacks have a control.");
    } else if (const Attack* skipped = first(NotRun)) {
        use.status = evaluation.risk.highest() ? Standing::Partly : Standing::Unknown;
        use.reason = phrase("%1 could not run. %2", skipped->title, skipped->reason);
    } else if (const Attack* unsure = first(Inconclusive)) {
        use.status = Standing::Partly;
        use.reason =
            phrase("No attack found a leak. %1 had too little to go on to rule out a risk of %2.",
                   unsure->title, wholePercent(unsure->risk().value_or(Estimate()).high()));
    } else {
        use.reason = phrase("No attack did clearly better against the records that were used than "
                            "against others. Only ε bounds stronger attacks.");
    }
    return use;
}

} // namespace

std::vector<JudgedUse> judgeUses(const Evaluation& evaluation) {
    std::vector<JudgedUse> uses;
    if (!evaluation.fidelity.columns.empty())
        uses.push_back(judgeCounts(evaluation));
    if (!evaluation.fidelity.pairs.empty())
        uses.push_back(judgeLinks(evaluation));
    if (evaluation.orphans)
        uses.push_back(judgeJoins(*evaluation.orphans));
    if (evaluation.histories)
        uses.push_back(judgeHistories(evaluation, *evaluation.histories));
    const JudgedUse prediction = judgePrediction(evaluation);
    uses.push_back(prediction);
    if (prediction.status == Standing::Fit || prediction.status == Standing::Partly)
        uses.push_back(judgeGroups(evaluation));
    if (evaluation.kind != DataKind::Table)
        uses.push_back(judgeLikeness(evaluation, !prediction.decisive));
    for (JudgedUse& use : uses) {
        if (use.status == Standing::Fit &&
            std::min(evaluation.realRecords, evaluation.syntheticRecords) < fewestToJudge) {
            use.status = Standing::Unknown;
            use.reason =
                phrase("It takes %1 real and as many synthetic records to tell.", fewestToJudge);
        }
    }
    uses.push_back(judgeSharing(evaluation));
    return uses;
}

} // namespace understudy
