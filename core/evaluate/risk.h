#pragma once

#include "core/base/progress.h"
#include "core/evaluate/comparison.h"
#include "core/evaluate/statistics.h"

namespace understudy {

/// One way of mounting an attack, such as against one secret column.
struct Trial {
    QString name; ///< Fixed, such as "one-column", or a column's name.
    QString title;
    std::size_t guesses = 0;
    double attackRate = 0;             ///< Its success against records that the synthesiser saw.
    std::optional<double> controlRate; ///< Its success against those that it never saw.
    /// 0 when the two rates are the same, and 1 when the attack never fails. Empty without a
    /// control, or when the control itself hardly ever fails.
    std::optional<Estimate> risk;
};

struct Attack {
    enum class Verdict { NotRun, Inconclusive, NoClearLeak, Leak };

    QString name; ///< Such as "singling-out".
    QString title;
    QString question; ///< What the attacker tries, in plain words.
    std::vector<Trial> trials;
    QString reason; ///< Why no trial has a risk, if none has.

    /// The trial that stands for the attack: the one whose risk is highest after allowing for
    /// chance, so that the luckiest of many is not taken for a leak. Null when it could not run.
    const Trial* strongest() const;
    /// That trial's. Its interval allows for the choice, so it leaves out 0 only for a leak.
    std::optional<Estimate> risk() const;
    Verdict verdict() const;
};

/// What the synthetic records give away about the real ones.
struct Risk {
    /// Singling out, linkability, attribute inference and membership inference. Images and vectors
    /// have no columns to attack, and get the last only. A table in which people have several
    /// rows also gets membership inference on whole people.
    std::vector<Attack> attacks;
    double copies = 0; ///< The share of synthetic records that equal a real one.

    /// The highest risk of the attacks that ran; empty when none did.
    std::optional<Estimate> highest() const;
    bool allRan() const;
};

/// A few words for people, and a fixed name such as "not-run".
QString verdictTitle(Attack::Verdict verdict);
QString verdictName(Attack::Verdict verdict);

Risk measureRisk(const Comparison& comparison, const EvaluationOptions& options, Random& random,
                 const Progress& progress = {});

} // namespace understudy
