#pragma once

// Each private table with its person, its parent's columns and its numbers of children beside its
// own columns. A person's joined rows follow from that person's rows alone, so neighbouring data
// sets stay neighbours in every table.

#include "core/data/links.h"
#include "core/workflow/sources/source.h"

namespace understudy {

/// The names of the columns that joining adds.
constexpr auto joinedPerson = "(person)";
constexpr auto joinedParent = "(parent)";
QString childCountName(const QString& child);
/// What a table's own column is called in the tables below it: "patients.age".
QString inheritedName(const QString& table, const QString& column);

/// A table's columns that hold keys: its own, its foreign key, those that its children are joined
/// by, and those of its ancestors. They are exported as fresh ids that join.
QStringList keyColumns(const Links& links, const LinkedTable& table, const QStringList& columns);
/// The ancestor whose key a column holds, by a reference or by having the name that the link to
/// that ancestor has; else empty.
QString ancestorReferredTo(const Links& links, const LinkedTable& table, const QString& column);

/// A parent's cell as its child's file would spell it: a number gets that file's decimal mark.
std::string respelt(std::string_view cell, const Dialect& parent, const Dialect& child);

struct JoinedTable {
    QString name;
    std::shared_ptr<const Dataset> data; ///< Its own columns come first, in their order.
    QStringList inherited;

    // The rows that were left out or passed over. For the data holder only.
    std::size_t orphans = 0;  ///< Without a parent, or in the people's table without a key.
    std::size_t repeated = 0; ///< With the key of an earlier row of the same person.
    std::size_t disputed = 0; ///< That name another ancestor than their parent has.
    std::size_t shared = 0;   ///< Whose parents are of several people, which stops a run.
};

/// The private tables of `source`, in the order of Links::privateTables(). Each is filtered and
/// grouped by its schema, and a row that is left out takes all that hangs from it along. Throws
/// BadInput for a column that a table lacks, and never for anything in a record.
std::vector<JoinedTable> joinTables(const Source& source, const Links& links);

/// The same for tables that are filtered and grouped already, such as synthetic ones, or that are
/// only to be counted. Columns that the schemas drop may be missing.
std::vector<JoinedTable> joinPlainTables(const Source& source, const Links& links);

/// `source` with other records in the people's table, such as those that a test share leaves.
Source withPeople(Source source, const Links& links, Dataset people);

} // namespace understudy
