#pragma once

// A table with one strict link, on which every method is tried.

#include "core/workflow/run/request.h"

namespace understudy::testing {

/// Visits of 400 people, in which weight follows ward.
QByteArray wardVisits(int rows = 1200);
Schema wardSchema();

/// How far the weights that `request` synthesizes from those lie from their ward's mean, on average
/// over three seeds. The real rows have 2.4, and rows whose columns are independent about 14.
double weightError(Request request);

} // namespace understudy::testing
