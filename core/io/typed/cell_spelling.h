#pragma once

// The texts that typed cells have in a Dataset. Each depends on its own value alone.

#include <cstdint>
#include <string>

namespace understudy {

/// The shortest text that reads back as the same number; empty for NaN.
std::string spellReal(double value);
std::string spellReal(float value);

/// Each in ISO 8601. `fraction` counts units of the `scale`th decimal of a second.
std::string spellDate(std::int64_t days);
/// Seconds of 0 are left out, and so is midnight, so that a run can find how fine the times are.
std::string spellDateTime(std::int64_t seconds, std::int64_t fraction, int scale);
std::string spellTime(std::int64_t ticks, int scale);
/// As "-31:05:09.5".
std::string spellDuration(std::int64_t ticks, int scale);

} // namespace understudy
