#include "core/data/cells.h"

#include "core/data/dates.h"
#include "core/data/durations.h"
#include "core/data/spelling.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>
#include <unordered_map>

namespace understudy {
namespace {

constexpr double missing = std::numeric_limits<double>::quiet_NaN();

constexpr std::uint64_t kindBits = 0xff;

constexpr double largestFixed = 1e30;

DurationPattern durationPatternOf(const Column& column) {
    return DurationPattern::fromText(column.pattern).value_or(DurationPattern::usual());
}

/// Appends a number of at least 0. Counting in steps of the last decimal is several times quicker
/// than the general routine, and exact while the count fits a double.
void appendFixed(double size, int decimals, double scale, char mark, std::string& out) {
    std::array<char, 64> buffer{};
    char* const begin = buffer.data();
    const double steps = std::round(size * scale);
    if (steps >= 1e15) {
        char* end =
            std::to_chars(begin, begin + buffer.size(), size, std::chars_format::fixed, decimals)
                .ptr;
        std::replace(begin, end, '.', mark);
        out.append(begin, end);
        return;
    }
    char* const end = begin + buffer.size();
    char* first = end;
    auto rest = static_cast<std::uint64_t>(steps);
    for (int place = 0; rest > 0 || place <= decimals; ++place, rest /= 10) {
        if (place == decimals && place > 0)
            *--first = mark;
        *--first = static_cast<char>('0' + rest % 10);
    }
    out.append(first, end);
}

} // namespace

struct CellCodec::Details {
    ColumnType type = ColumnType::Category;
    std::vector<std::string> markers; ///< The first is exported.
    std::vector<std::string> kinds;   ///< See Column::missingKinds.
    std::vector<std::string> values;
    std::unordered_map<std::string_view, double> indices; ///< Its keys lie in `values`.
    DatePattern dates;
    DurationPattern durations;
    int usualOffset = 0;
    char decimalMark = '.';
    int decimals = 0;
    double scale = 1;
    std::string prefix;
    std::string suffix;
    double other = missing;
    bool isScientific = false;
    char separator = 0;
    std::vector<std::string_view> items; ///< Of lists; they lie in `values`.
    std::vector<std::uint64_t> itemsOfValue;

    std::uint64_t itemsOf(std::string_view text) const {
        std::uint64_t set = 0;
        for (const std::string_view item : listItems(text, separator)) {
            if (const auto place = std::ranges::find(items, item) - items.begin();
                place < std::min<qsizetype>(mostListItems, std::ssize(items)))
                set |= std::uint64_t{1} << place;
        }
        return set;
    }

    /// Each text starts its search elsewhere, so that ties favour no value.
    double nearestList(std::string_view text) const {
        const std::uint64_t own = itemsOf(text);
        const auto distance = [&](std::size_t value) {
            return std::popcount(own ^ itemsOfValue[value]);
        };
        std::size_t best = qChecksum(QByteArrayView(text)) % values.size();
        for (std::size_t start = best, offset = 1; offset < values.size(); ++offset) {
            if (const std::size_t value = (start + offset) % values.size();
                distance(value) < distance(best))
                best = value;
        }
        return static_cast<double>(best);
    }

    double parseCategory(std::string_view text) const {
        if (const auto found = indices.find(text); found != indices.end())
            return found->second;
        if (separator != 0 && !values.empty())
            return nearestList(text);
        // Programs write the code 1 as "1.0" once its column has a missing cell.
        const std::size_t mark = text.find(decimalMark);
        if (mark == std::string::npos || text.find_first_not_of('0', mark + 1) != std::string::npos)
            return other;
        const auto found = indices.find(text.substr(0, mark));
        return found == indices.end() ? other : found->second;
    }

    double parseNumber(std::string_view text) const {
        if (!prefix.empty() && text.starts_with(trimmed(prefix)))
            text.remove_prefix(trimmed(prefix).size());
        if (!suffix.empty() && text.ends_with(trimmed(suffix)))
            text.remove_suffix(trimmed(suffix).size());
        const std::optional<SpeltNumber> number = readNumber(text, decimalMark);
        if (!number)
            return missing;
        return type == ColumnType::Integer ? std::round(number->value) : number->value;
    }

    void formatNumber(double cell, std::string& out) const {
        cell = std::clamp(type == ColumnType::Integer ? std::round(cell) : cell, -largestNumber,
                          largestNumber);
        out += prefix;
        if (isScientific || std::abs(cell) > largestFixed) {
            out += QByteArray::number(cell, 'g', 10).replace('.', decimalMark).toStdString();
        } else {
            out += std::round(cell * scale) < 0 ? "-" : "";
            appendFixed(std::abs(cell), decimals, scale, decimalMark, out);
        }
        out += suffix;
    }
};

CellCodec::CellCodec(const Column& column, const Dialect& dialect) {
    const auto details = std::make_shared<Details>();
    details->type = column.type;
    details->markers.push_back(column.missingMarker.toStdString());
    for (const QString& marker : column.otherMissing)
        details->markers.push_back(marker.toStdString());
    for (const QString& kind : column.missingKinds)
        details->kinds.push_back(kind.toStdString());
    for (const QString& value : column.values)
        details->values.push_back(value.toStdString());
    details->indices.reserve(details->values.size());
    for (std::size_t i = 0; i < details->values.size(); ++i)
        details->indices.try_emplace(trimmed(details->values[i]), static_cast<double>(i));
    details->other = column.other.isEmpty() ? missing : column.values.size() - 1.0;
    details->isScientific = isScientific(column);
    details->separator = column.separator;
    for (std::size_t i = 0; column.separator != 0 && i < details->values.size(); ++i) {
        for (const std::string_view item : listItems(details->values[i], column.separator)) {
            if (std::ranges::count(details->items, item) == 0)
                details->items.push_back(item);
        }
        details->itemsOfValue.push_back(details->itemsOf(details->values[i]));
    }
    details->dates = datePatternOf(column);
    if (column.type == ColumnType::Duration)
        details->durations = durationPatternOf(column);
    details->usualOffset = column.offsets.empty() ? 0 : column.offsets.front();
    details->decimalMark = dialect.decimalMark;
    details->decimals = std::clamp(column.decimals, 0, mostDecimals);
    details->scale = std::pow(10.0, details->decimals);
    if (const qsizetype place = column.pattern.indexOf('#'); place >= 0) {
        details->prefix = column.pattern.left(place).toStdString();
        details->suffix = column.pattern.mid(place + 1).toStdString();
    }
    m_details = details;
}

double CellCodec::parse(std::string_view text) const {
    const Details& details = *m_details;
    text = trimmed(text);
    if (const auto kind = std::ranges::find(details.kinds, text); kind != details.kinds.end())
        return missingOfKind(kind - details.kinds.begin());
    if (text.empty() || std::ranges::find(details.markers, text) != details.markers.end())
        return missing;
    switch (details.type) {
    case ColumnType::Category:
        return details.parseCategory(text);
    case ColumnType::Integer:
    case ColumnType::Real:
        return details.parseNumber(text);
    case ColumnType::Date:
        return details.dates.startOfPeriod(
            std::floor(details.dates.parse(text).value_or(missing) / secondsInDay));
    case ColumnType::DateTime:
    case ColumnType::Time:
        return details.dates.parse(text).value_or(missing);
    case ColumnType::Duration:
        return details.durations.parse(text).value_or(missing);
    default:
        return missing;
    }
}

std::optional<int> CellCodec::offsetOf(std::string_view text) const {
    if (!hasDay(m_details->type) && m_details->type != ColumnType::Time)
        return {};
    return m_details->dates.read(text).value_or(DatePattern::Moment()).offset;
}

void CellCodec::format(double cell, std::string& out, std::optional<int> offset) const {
    const Details& details = *m_details;
    if (isNumberType(details.type) && !std::isnan(cell))
        details.formatNumber(cell, out);
    else if (details.type == ColumnType::Duration && !std::isnan(cell))
        details.durations.format(cell, out);
    else if (isTemporal(details.type) && !std::isnan(cell))
        details.dates.format(details.type == ColumnType::Date ? std::round(cell) * secondsInDay
                                                              : cell,
                             out, offset.value_or(details.usualOffset));
    else if (cell >= 0 && cell < static_cast<double>(details.values.size()))
        out += details.values[static_cast<std::size_t>(cell)];
    else if (const std::size_t kind = kindOfMissing(cell).value_or(SIZE_MAX);
             kind < details.kinds.size())
        out += details.kinds[kind];
    else
        out += details.markers.front();
}

QString CellCodec::format(double cell, std::optional<int> offset) const {
    std::string text;
    format(cell, text, offset);
    return QString::fromStdString(text);
}

double missingOfKind(std::size_t kind) {
    return std::bit_cast<double>(std::bit_cast<std::uint64_t>(missing) | ((kind + 1) & kindBits));
}

std::optional<std::size_t> kindOfMissing(double cell) {
    const std::uint64_t payload = std::bit_cast<std::uint64_t>(cell) & kindBits;
    return std::isnan(cell) && payload > 0 ? std::optional(payload - 1) : std::nullopt;
}

DatePattern datePatternOf(const Column& column) {
    if (column.type == ColumnType::Time)
        return DatePattern::clockFromText(column.pattern).value_or(DatePattern::isoClock());
    return DatePattern::fromText(column.pattern)
        .value_or(DatePattern::iso(column.type == ColumnType::DateTime));
}

bool hasOffsets(const Column& column) {
    return (hasDay(column.type) || column.type == ColumnType::Time) &&
           datePatternOf(column).hasOffset();
}

bool isScientific(const Column& column) {
    return column.type == ColumnType::Real && column.step > 0 &&
           (column.step < 1e-12 || column.step >= 1e10);
}

double resolution(const Column& column) {
    if (column.step > 0)
        return column.step;
    if (column.type == ColumnType::Real)
        return 1 / std::pow(10.0, std::clamp(column.decimals, 0, mostDecimals));
    if (column.type == ColumnType::Duration)
        return durationPatternOf(column).resolution();
    if (column.type != ColumnType::DateTime && column.type != ColumnType::Time)
        return 1;
    const DatePattern pattern = datePatternOf(column);
    if (pattern.hasSeconds())
        return 1 / std::pow(10.0, std::min(pattern.fractionDigits(), finestFraction));
    if (column.type == ColumnType::Time && !pattern.hasMinutes())
        return 3600;
    return pattern.hasTime() ? 60 : secondsInDay;
}

} // namespace understudy
