#pragma once

#include "core/io/formats.h"

namespace understudy {

/// Days from Excel's day 0 to 1970-01-01. It holds from 1900-03-01, as Excel has a 1900-02-29.
constexpr double excelDaysTo1970 = 25569;
constexpr double firstTrueExcelDay = 61;

std::unique_ptr<Workbook> openXlsx(const QString& path);

/// Writes numbers and dates as such, and all text as strings, never as formulas. Rows beyond a
/// sheet's limit continue on further sheets. Returns warnings.
QStringList writeXlsx(const QString& path, const std::vector<NamedStream>& tables,
                      const Progress& progress);

} // namespace understudy
