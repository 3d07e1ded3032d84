#pragma once

// Drawing a table's rows under those of its parent.

#include "core/data/links.h"
#include "core/methods/model.h"

namespace understudy {

/// Synthetic rows of one private table, with all the columns that its model has.
struct TableRows {
    Records records;                ///< Below the top, its people are the rows of the parent table.
    std::vector<std::size_t> units; ///< For each row, the row of its person in the top table.

    static TableRows ofPeople(Records records);
};

/// A parent's column as its children have it: plain, and settled.
Column asInherited(const Domain& parent, const QString& parentName, const QString& name);

/// The rows that hang from the parents from `first` on, until there are `mostRows`. It moves
/// `first` past them. `columns` are the child's, of which only the inherited ones need to be
/// settled.
Frame frameUnder(const LinkedTable& child, const std::vector<Column>& columns, const Domain& parent,
                 const TableRows& parents, std::size_t& first, std::size_t mostRows);

/// Draws the frame's own cells. A row that cannot be made to obey the rules is left out.
TableRows completeFrame(const Model& model, const Frame& frame, const TableRows& parents,
                        Random& random);

} // namespace understudy
