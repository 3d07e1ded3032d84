#pragma once

// What the holder should settle before spending, ranked, with like findings merged.

#include "core/workflow/sources/losses.h"

namespace understudy {

/// A way to settle a Check.
enum class Mend {
    // These change the declarations of all of the check's columns.
    SetPerson,
    RowsAreUnit,
    ConfirmPerson,
    DeclareTypes, ///< As proposeSchema() guesses them.
    DeclareIdentifiers,
    TakeFromData, ///< Through copyFacts(), and the holder's statement that those are public.
    Drop,
    // These lead to the place where the holder settles it, for the first column.
    Group,
    ShowValues,
    EditType,
    EditBounds,
    EditMissing,
    EditPattern,
    EditOther,
    EditRowLimit,
    ShowRules,
    ShowFormulas,
    ShowReading,
    ShowTables,
};

/// The text of its button.
QString mendTitle(Mend mend);

struct Check {
    enum class Weight { StopsRun, HarmsResult, Minor };

    Weight weight = Weight::Minor;
    QString headline;
    QString advice;
    std::vector<Mend> mends; ///< At least one, the best first.
    QString table;           ///< Empty unless tables are linked.
    QStringList columns;     ///< The worst first.
    QStringList details;     ///< A sentence for each finding that was merged into it.
    double harm = 0; ///< The shares of the records that it touches, summed over its columns.
};

/// One check for each kind of concern or loss, the weightiest first.
///
/// Which columns are declared is public. So a loss that touches only a few records gets no mend
/// that changes the declarations by itself.
HolderOnly<std::vector<Check>> checksOf(const Inspection& inspection,
                                        const std::vector<Loss>& losses);

/// The weightiest first, and then the most harmful.
void rankChecks(std::vector<Check>& checks);

} // namespace understudy
