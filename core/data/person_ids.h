#pragma once

#include "core/data/dataset.h"

namespace understudy {

/// What is left of an id without its spelling, so that "17", "017" and "17.0" agree, and so do
/// "P17" and "p17". It is empty for a placeholder such as "NA", which is nobody's id.
std::string personKey(std::string_view id);

/// A column of ids with one text for each person, and the empty text for records without an id.
///
/// A person's text is the first of their own spellings in byte order, so it depends on nobody
/// else's records, and is the cell itself where there is only one spelling.
TextColumn personIds(const TextColumn& cells);

/// The number of records that hold each of a column's distinct texts.
std::vector<std::size_t> countTexts(const TextColumn& text);

} // namespace understudy
