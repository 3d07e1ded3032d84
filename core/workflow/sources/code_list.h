#pragma once

// A public list of a column's codes, with or without a group for each.

#include "core/base/progress.h"
#include "core/data/dataset.h"
#include "core/data/schema.h"

namespace understudy {

struct CodeListForm {
    /// Whether a line of names comes first. If it is empty, the table reader decides.
    std::optional<bool> hasNames;
    bool wholeLines = false; ///< Commas and semicolons are part of the codes.
};

struct CodeList {
    Dataset table;
    bool hasNames = false;
};

/// Reads any file that holds a table. Throws BadInput as readDataset() does.
CodeList readCodeList(const QString& path, const CodeListForm& form = {},
                      const Progress& progress = {});
/// The same, for text that was typed or pasted.
CodeList codeListFromText(const QString& text, const CodeListForm& form = {});

/// Makes one column of the list the declared values, or with `groups` replaces the column's groups.
/// A code that is listed twice counts where it comes first, and one without a group is left out.
void applyCodeList(ColumnSpec& spec, const Dataset& list, std::size_t codes,
                   std::optional<std::size_t> groups = {});

} // namespace understudy
