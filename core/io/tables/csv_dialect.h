#pragma once

#include "core/io/read.h"

namespace understudy {

/// The separator of the table that `text` starts; `isWhole` says that no more text follows.
/// Throws BadInput when no separator is clearly the best.
char detectSeparator(const QString& path, const std::string& text, bool isWhole,
                     std::optional<int> headerLine);

/// The decimal mark that usually goes with `separator`, unless a twentieth of the records and four
/// numbers in five show the other. Throws BadInput between those cases, so a few records never
/// choose it, and when the only evidence is of the form 1.234 and the separator is no comma.
char detectDecimalMark(const QString& path, const Dataset& table, char separator);

} // namespace understudy
