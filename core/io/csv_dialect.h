#pragma once

#include "core/io/read.h"

namespace understudy {

/// The separator of the table that `text` starts; `isWhole` says that no more text follows.
/// Throws BadInput when two separators fit equally well.
char detectSeparator(const QString& path, const std::string& text, bool isWhole,
                     std::optional<int> headerLine);

/// The decimal mark that the table's numbers use. A spelling counts only when several records of a
/// column share it, so one odd record changes nothing. Throws BadInput when the only evidence is of
/// the form 1.234, and the separator does not settle it.
char detectDecimalMark(const QString& path, const Dataset& table, char separator);

} // namespace understudy
