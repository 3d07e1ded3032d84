#pragma once

#include "core/base/progress.h"
#include "core/methods/model.h"

namespace understudy {

/// Reads conditions of the form COLUMN=VALUE; for images and vectors, the column is "label". Throws
/// BadInput for a column or value that the domain lacks.
Selection parseSelection(const Domain& domain, const QStringList& conditions);

/// Draws exactly `count` records that meet the selection and obey the domain's rules. It reads no
/// private data and costs nothing. Throws BadInput when the model hardly ever draws such a record.
Records drawRecords(const Model& model, std::size_t count, const Selection& selection,
                    Random& random, const Progress& progress = {});

} // namespace understudy
