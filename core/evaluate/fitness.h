#pragma once

// The verdict on an evaluation: what the synthetic data is fit for, what it is not, and what to
// change. It rests on the real records, so it is for the data holder only.

#include "core/evaluate/evaluate.h"

namespace understudy {

/// One thing that a recipient might do with the data.
struct JudgedUse {
    /// From the best to the worst.
    enum class Status { Fit, Unknown, Partly, NotFit };

    QString name;  ///< Fixed, such as "counts".
    QString title; ///< It follows "fit for".
    Status status = Status::Fit;
    QString reason;
    QString change;       ///< What would mend it; empty when nothing is to be done.
    bool decisive = true; ///< Data that is not fit for it is not fit to release.

    /// "fit", "unknown", "partly" or "not-fit".
    QString statusName() const;
    QString statusTitle() const;
};

struct Fitness {
    enum class Grade {
        Fit,     ///< For every use that could be tested, and no attack found a leak.
        Limited, ///< Some use is only partly served, or the risk is not known.
        Unfit,   ///< It is damaged, or it leaks.
    };

    Grade grade = Grade::Fit;
    QString text; ///< The whole verdict, in two or three sentences.
    std::vector<JudgedUse> uses;
    QStringList changes; ///< The most pressing first.

    /// "fit", "limited" or "unfit".
    QString gradeName() const;
};

Fitness judgeFitness(const Evaluation& evaluation);
/// Of linked tables, each use is as good as it is in the worst table.
Fitness judgeFitness(const std::vector<ScoredTable>& tables);

/// Each use that the evaluation bears on, by the limits that docs/evaluate.md lists.
std::vector<JudgedUse> judgeUses(const Evaluation& evaluation);

} // namespace understudy
