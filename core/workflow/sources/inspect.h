#pragma once

#include "core/base/chart.h"
#include "core/data/domain.h"
#include "core/privacy/holder_only.h"
#include "core/workflow/run/request.h"
#include "core/workflow/sources/people.h"
#include "core/workflow/sources/source.h"

namespace understudy {

/// A text, and the number of records that hold it.
struct Tally {
    QString text;
    std::size_t count = 0;
};

/// Something that the holder should know of the records.
struct Concern {
    enum class Kind {
        RepeatedPeople,
        Identifier,
        PossibleIdentifier,
        FreeText,
        Misfits,  ///< Cells that are not of the column's type.
        Unlisted, ///< Cells that are not among its declared values.
        DayNumbers,
        OutOfBounds,
        MissingCells,
        AmbiguousDates,
        MixedDates,
        DecimalMarks,
        Filtered,
        BrokenRule,
        BrokenFormula,
        OverRowLimit,
        WithoutPerson,
    };

    Kind kind = Kind::Misfits;
    QString sentence;
    std::size_t records = 0; ///< Those that it touches, where they were counted.
    QString column;          ///< Empty when it is about no one column.
};

/// One column as the real records show it, read as the schema declares or else as guessed.
struct ColumnProfile {
    /// The type, pattern, decimals and missing marker. The bounds are the true extremes, and the
    /// values of a category are all that occur, sorted. A CellCodec made from it reads the column.
    Column column;
    bool typeDeclared = false;

    std::size_t missing = 0;
    std::size_t distinct = 0;
    std::size_t unreadable = 0;  ///< Cells that are not missing but do not fit, and become missing.
    std::size_t outOfBounds = 0; ///< Cells beyond the declared bounds, which move to the nearest.
    std::vector<Tally> unreadableCells; ///< The most frequent few.
    double mean = 0;                    ///< Of a number or date, in the units of its bounds.

    /// A category's values, the most frequent first; only the first few of identifiers and text.
    std::vector<Tally> values;
    /// One series of bars: 20 or so equal bins for numbers and dates, else the commonest values.
    Chart histogram;

    bool looksLikeIdentifier = false;
    bool looksLikeFreeText = false;
    PersonalDetail detail = PersonalDetail::None; ///< Such a column counts as an identifier.
    bool ambiguousDates = false;                  ///< Every date could be day-first or month-first.
    bool ambiguousNumbers = false; ///< It has both decimal marks, so "1,234" has two readings.

    std::vector<Concern> concerns;
};

struct Inspection {
    std::size_t records = 0; ///< That the filter keeps. All else here is about them, as grouped.
    /// Each of a table's columns, or what came with images or vectors, in the outline's order.
    std::vector<ColumnProfile> columns;
    std::size_t recordsFiltered = 0; ///< Those that it leaves out.
    /// For each of the schema's rules, the real records that break it.
    std::vector<std::size_t> ruleBreaks;

    /// With a person column: the people, and the records that a run leaves out.
    std::size_t people = 0;
    std::size_t recordsOverCap = 0;
    std::size_t recordsWithoutPerson = 0;

    /// Set when no unit is stated, and the records show that people repeat.
    std::optional<RepeatedPeople> repeatedPeople;

    /// Every column's concerns, then those about rules and people.
    std::vector<Concern> concerns;
    QStringList warnings; ///< Their sentences.
};

/// Looks at the real records under the request's schema, label and unit. It spends nothing. It
/// reads every record, so keep it off the GUI thread. Throws BadInput when the request names a
/// column that the data lacks, or its schema contradicts itself.
HolderOnly<Inspection> inspect(const Source& source, const Request& request = {},
                               const Progress& progress = {});

/// Which facts about a column are public and which a run pays for, in words for people: "type",
/// "categories", "minimum", "maximum", "missing cells", "pattern", "decimals".
struct ColumnFacts {
    QStringList declared;
    QStringList open;
};
ColumnFacts factsOf(const ColumnSpec& declared);

/// The plan that a run of this request is likely to have, with its limit on each person's rows. A
/// request whose options are not settled yet gets that of the recommended method.
Plan likelyPlan(const Dataset& data, const Request& request);

/// The part of admit() that reads the cells. Throws BadInput for what only the holder can settle,
/// such as dates that could be day-first or month-first. Returns the inspection's warnings. Nothing
/// that it finds changes the run.
HolderOnly<QStringList> preflight(const Source& source, const Request& request,
                                  const Progress& progress = {});

} // namespace understudy
