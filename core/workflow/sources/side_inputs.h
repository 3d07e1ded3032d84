#pragma once

// What a run reads beside its private data. An option names it: a file or folder that the holder
// declares public, "practice:NAME", or the model file of an earlier result.

#include "core/data/side_data.h"
#include "core/workflow/run/run.h"
#include "core/workflow/sources/source.h"

namespace understudy {

/// Checks what can be checked without reading records, which is quick. Throws BadInput for a path
/// that is missing or leads to the private data, and for an earlier result whose guarantee cannot
/// be added to that of a run with this unit.
SideInput checkSideInput(const Source& source, const Unit& unit, const QString& option,
                         const QString& location);

/// Reads inputs that checkSideInput() passed, each location once. Use it before the charge.
class SideReader {
public:
    /// `test` holds more of the private records, and may be null.
    SideReader(Source source, Ledger ledger, std::shared_ptr<const Dataset> test = {})
        : m_source(std::move(source)), m_ledger(std::move(ledger)), m_test(std::move(test)) {}

    /// Throws BadInput for records that are private or do not fit the source's outline. A table is
    /// filtered and grouped by `schema`.
    SideData read(const SideInput& input, const Schema& schema, const Progress& progress = {});

private:
    Source m_source;
    Ledger m_ledger;
    std::shared_ptr<const Dataset> m_test;
    std::map<QString, SideData> m_known;
};

/// Remembers a synthetic file or folder that was written, so that it never passes as public data.
void noteExport(const QString& path);
/// By that memory, or by a report beside it, which tells of an export from another computer too.
bool wasExported(const QString& path);

/// Adds those of `more` that `inputs` lacks.
void joinSideInputs(std::vector<SideInput>& inputs, const std::vector<SideInput>& more);

/// The sum of the guarantees of the earlier results among `inputs`, each counted once.
Spending inheritedCost(const std::vector<SideInput>& inputs);

/// A sentence on that sum; empty when there is none.
QString describeInherited(Spending inherited);

/// Lists the inputs in a statement, and adds what they inherit to its guarantee and its origin.
void stateSideInputs(Statement& statement, const std::vector<SideInput>& inputs);

/// The files that these options name, which no output may replace.
QStringList optionFiles(const OptionValues& options);

/// A statement as it is shared. Public files keep their names but not their folders, and private
/// ones neither.
Statement shareable(Statement statement);

} // namespace understudy
