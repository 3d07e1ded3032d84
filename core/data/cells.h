#pragma once

#include "core/data/dates.h"
#include "core/data/domain.h"

#include <memory>
#include <string>
#include <string_view>

namespace understudy {

/// Turns one column's text into the cells of Records, and back. Its rules are public, and depend on
/// the one cell alone. Several threads may share one.
class CellCodec {
public:
    CellCodec(const Column& column, const Dialect& dialect);

    /// NaN when the text is missing or has no place in the column. Numbers are not clamped.
    double parse(std::string_view text) const;
    /// The offset from UTC that a date-time or time is written with, in minutes.
    std::optional<int> offsetOf(std::string_view text) const;
    /// Appends the text of `cell`, unquoted, in UTF-8: the missing marker for NaN. A pattern with
    /// an offset shows `offset`, or else the column's first.
    void format(double cell, std::string& out, std::optional<int> offset = {}) const;
    QString format(double cell, std::optional<int> offset = {}) const;

private:
    struct Details;
    std::shared_ptr<const Details> m_details;
};

/// A missing cell that stands for one of Column::missingKinds. It is a NaN that carries the index.
double missingOfKind(std::size_t kind);
/// That index; empty for any other cell.
std::optional<std::size_t> kindOfMissing(double cell);

/// The smallest step between two values that a numeric column can export: its own step, or 1 for
/// integers, dates and times with seconds, 0.01 for two decimals, 60 for times without seconds,
/// 0.001 for those with milliseconds.
double resolution(const Column& column);

/// The pattern of a date, a date-time or a time of day: its own, or else ISO 8601.
DatePattern datePatternOf(const Column& column);
/// Whether its pattern writes each cell with an offset from UTC.
bool hasOffsets(const Column& column);

/// Whether its numbers are so small or large that they are written with an exponent.
bool isScientific(const Column& column);

} // namespace understudy
