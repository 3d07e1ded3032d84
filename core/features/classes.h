#pragma once

// The classes that methods model apart: a table's label, or the labels of images and vectors.

#include "core/discovery/discovery.h"

namespace understudy {

/// The table column whose values are the classes, if there is one.
std::optional<std::size_t> classColumn(const Domain& domain);
/// One name for each class, and one empty name when there are none. A label's missing cells are
/// the last class.
QStringList classNames(const Domain& domain);
/// Each record's class, or -1.
PerRecord<int> classesOf(Curator& curator, const Domain& domain, const PrivateRecords& records);

/// The number of classes as declared, or else a usual number; for forecasts.
double likelyClasses(const Outline& outline, const Declarations& declarations);

} // namespace understudy
