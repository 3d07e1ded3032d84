#pragma once

// What an export lacks of the real records, or is likely to. All of it is for the holder only.

#include "core/workflow/sources/inspect.h"

namespace understudy {

struct Loss {
    enum class Kind {
        Values, ///< Categories or classes that are too rare to keep.
        Tail,   ///< Numbers or dates beyond the bounds.
        Column, ///< All that the column holds.
    };

    QString column;
    Kind kind = Kind::Values;
    std::vector<Tally> values; ///< The most frequent first; only the first few of very many.
    double share = 0;          ///< Of the records.
    bool isExpected = false;   ///< By a forecast, and not of a finished run.
    /// More likely than not, a class of the label that 1% of the records hold is among the values.
    bool losesClass = false;

    QString sentence() const;
    /// Which declaration would prevent it.
    QString remedy() const;
};

/// What a finished run lost, the worst first. `request` is the run's.
HolderOnly<std::vector<Loss>> lossesOf(const Source& source, const Domain& domain,
                                       const Request& request = {});

/// What a run will probably lose, the worst first. It rehearses discovery on the records a few
/// times with noise of its own, and lists what any rehearsal lost. Nothing that it finds changes a
/// run.
HolderOnly<std::vector<Loss>> expectedLosses(const Source& source, const Request& request,
                                             const Progress& progress = {});

/// A sentence for each loss of some weight, and one for the rest.
QStringList describeLosses(const std::vector<Loss>& losses);

} // namespace understudy
