#pragma once

#include "core/io/read.h"

namespace understudy {

/// Reads the table of labels for images or vectors. The options for text and sheets apply to it.
Dataset readLabelsTable(const QString& path, const ReadOptions& options);

/// Whether a column has one of the usual names for classes.
bool namesItsLabels(const Dataset& table);

/// Renames the column of classes to "label" and sets `labelColumn`. That is the column with one of
/// the usual names, or else the only one. Throws BadInput when several could be meant.
void chooseLabelColumn(Dataset& table, const QString& path);

} // namespace understudy
