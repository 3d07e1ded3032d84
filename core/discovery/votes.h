#pragma once

#include "core/discovery/questions.h"
#include "core/numeric/noisy_value.h"

namespace understudy {

/// Says which cell of a histogram a text votes for; -1 abstains. It depends on that text alone.
using Ballot = std::function<int(std::string_view)>;
/// Whether a histogram settles its question.
using Settled = std::function<bool(const NoisyCounts&)>;
/// Counts the ballots of one column's records, and tries harder while the answer is not settled. A
/// run counts through the curator. The holder's inspection counts exactly, and reports no noise.
using Poll = std::function<NoisyCounts(std::size_t cells, const Ballot&, const Settled&)>;

/// In standard deviations of the noise. An empty cell passes this once in 14,000 times.
constexpr double clearly = 3.8;

/// The fullest cell.
int commonest(const NoisyCounts& counts);
/// Whether the fullest cell stands far above the noise.
bool hasWinner(const NoisyCounts& counts);
/// The count of a cell if it stands out from the noise, and else 0.
double clearCount(const NoisyCounts& counts, std::size_t cell);

/// What the cells of a column that holds neither numbers nor dates mostly look like.
enum class TextShape { Words, Codes, Sentences };

struct Verdict {
    enum class Fill { Filled, NearlyEmpty, Unknown };

    Column column; ///< With its type, pattern, decimals and missing cells; the rest as declared.
    Fill fill = Fill::Filled;
    TextShape shape = TextShape::Words;
    bool isSmall = false; ///< Nearly all its numbers are whole, and from 0 to 20.
    char separator = 0;   ///< Set when its cells may be lists.
    double strays = 0;    ///< Cells of a number or date column that are neither that nor missing.
    bool orderUnsure = false; ///< Its dates do not show whether the day or the month comes first.
    bool orderMixed = false;  ///< Some can only be day-first, and some only month-first.
};

/// Settles the open facts of a column that needsVote(). Each follows from shares of the records, so
/// one odd record flips nothing.
Verdict holdVotes(const Question& question, const Dialect& dialect, const Poll& poll);

/// The index of `text` among usualMissingMarkers(), or -1. A declared marker counts as the first.
int markerIndex(std::string_view text, const std::vector<std::string>& declared);
std::vector<std::string> declaredMarkers(const ColumnSpec& spec);

/// The cell for a text that has no value and is no marker. It follows those of markerIndex().
int unreadableCell();
/// The cell of a text that has no value: its markerIndex(), or else unreadableCell().
int missingCellOf(std::string_view text, const std::vector<std::string>& declared);

/// Makes a column of numbers a category with these values. Its missing cells stay as they are.
void makeCategory(Column& column, const QStringList& values = {});

/// Sets the open facts about missing cells from a histogram that starts with markerIndex()'s cells.
void settleMissing(const NoisyCounts& counts, const ColumnSpec& spec, Column& column);

/// The records in those of the first `cells` cells that stand out; unknown if none does.
NoisyValue missingCells(const NoisyCounts& counts, int cells);

} // namespace understudy
