#pragma once

// Arrow's types and metadata, to and from column forms.

#include "core/io/typed/typed_stream.h"

#include <arrow/type_fwd.h>

namespace understudy {

/// The fields that can be read, and the index of each in `schema`. The others get a note.
std::pair<std::vector<TypedField>, std::vector<int>> readableFields(const arrow::Schema& schema,
                                                                    TypedTableBuilder& table);

std::shared_ptr<arrow::Schema> arrowSchemaOf(const std::vector<WrittenField>& fields);

} // namespace understudy
