#pragma once

#include "core/data/spelling.h"

#include <string>
#include <string_view>

namespace understudy {

enum class Coding { Ascii, Utf8, Other };

Coding codingOf(std::string_view bytes);

/// `bytes` in UTF-8: as they are if that is valid, and otherwise read as Windows-1252.
std::string asUtf8(std::string_view bytes);

/// A cell as tables hold it: in composed UTF-8 with plain spaces and digits, without padding, and
/// without the apostrophe that guards a formula. The result depends on this cell alone.
std::string cleanCell(std::string_view bytes);

/// Whether a spreadsheet would run `text` as a formula, so that a CSV file must put an apostrophe
/// before it. Text that already looks guarded needs one more, so that cleanCell() restores it.
bool needsFormulaGuard(std::string_view text);

/// Whether `c` can separate the cells of a row.
constexpr bool isSeparator(char c) {
    return c == '\t' || (c >= ' ' && c <= '~' && c != '"' && !isDigit(c) && !isLetter(c));
}

} // namespace understudy
