#include "core/discovery/time_votes.h"

#include "core/data/cells.h"
#include "core/data/dates.h"
#include "core/data/durations.h"
#include "core/data/spelling.h"

#include <QRegularExpression>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace understudy {
namespace {

/// Votes on several traits of a spelling at once, with a cell for each combination.
class TraitVote {
public:
    using Traits = std::vector<int>;

    /// `traitsOf` gives a value below each of `sizes`, or none to abstain.
    TraitVote(const Poll& poll, Traits sizes,
              const std::function<Traits(std::string_view)>& traitsOf)
        : m_sizes(std::move(sizes)) {
        const auto ballot = [&](std::string_view text) {
            const Traits traits = traitsOf(text);
            int cell = traits.empty() ? -1 : 0;
            for (std::size_t trait = traits.size(); trait-- > 0;)
                cell = cell * m_sizes[trait] + traits[trait];
            return cell;
        };
        const NoisyCounts counts = poll(
            std::reduce(m_sizes.begin(), m_sizes.end(), 1, std::multiplies()), ballot, hasWinner);
        // Among thousands of empty cells, some would pass the usual threshold.
        constexpr double clearAmongMany = 4.8;
        for (int cell = 0; cell < std::ssize(counts.values); ++cell) {
            if (counts.values[cell] > clearAmongMany * counts.noise)
                m_clear.emplace_back(cell, counts.values[cell]);
        }
    }

    bool isEmpty() const { return m_clear.empty(); }

    /// The records with each value of a trait.
    std::vector<double> tally(std::size_t trait) const {
        const int stride =
            std::reduce(m_sizes.data(), m_sizes.data() + trait, 1, std::multiplies());
        std::vector<double> counts(m_sizes[trait]);
        for (const auto& [cell, count] : m_clear)
            counts[cell / stride % m_sizes[trait]] += count;
        return counts;
    }

    /// Of the values from `first` on; `first` if none of them occurs.
    int commonest(std::size_t trait, int first = 0) const {
        const std::vector<double> counts = tally(trait);
        return static_cast<int>(std::max_element(counts.begin() + first, counts.end()) -
                                counts.begin());
    }

    /// Whether one record in a hundred has this value.
    bool occurs(std::size_t trait, std::size_t value) const {
        const std::vector<double> counts = tally(trait);
        return counts[value] > std::reduce(counts.begin(), counts.end()) / 100;
    }

    /// The largest value that one record in twenty reaches.
    int largest(std::size_t trait) const {
        const std::vector<double> counts = tally(trait);
        const double all = std::reduce(counts.begin(), counts.end());
        int value = m_sizes[trait] - 1;
        for (double above = counts[value]; value > 0 && above <= all / 20;)
            above += counts[--value];
        return value;
    }

    Padding padding(std::size_t trait) const {
        const std::vector<double> counts = tally(trait);
        const double bare = counts[static_cast<int>(Padding::Bare)];
        const double padded = counts[static_cast<int>(Padding::Padded)];
        return bare > padded ? Padding::Bare : padded > 0 ? Padding::Padded : Padding::Either;
    }

private:
    Traits m_sizes;
    std::vector<std::pair<int, double>> m_clear;
};

constexpr int paddings = 3;

/// Returns the pattern of a clock, or with `endOnly` of what follows its seconds. None when the
/// noise hides it.
std::optional<QString>
voteOnClock(const Poll& poll, bool endOnly,
            const std::function<std::optional<ClockSpelling>(std::string_view)>& spellingOf) {
    enum Trait : std::size_t { Digits, Pad, Comma, Half, Zone };
    const auto zones = zoneLayouts();
    const TraitVote vote(poll,
                         {toNanoseconds + 1, paddings, 2, static_cast<int>(halfLayouts().size()),
                          static_cast<int>(zones.size())},
                         [&](std::string_view text) -> TraitVote::Traits {
                             const std::optional<ClockSpelling> clock = spellingOf(text);
                             if (!clock)
                                 return {};
                             return {clock->precision, static_cast<int>(clock->padding),
                                     clock->hasComma ? 1 : 0, clock->half, clock->zone};
                         });
    if (vote.isEmpty())
        return {};
    // A few cells with an offset among those with "Z" make it one of several offsets.
    const int firstOffset = static_cast<int>(std::ranges::find(zones, "x") - zones.begin());
    const bool hasOffsets = vote.largest(Zone) >= firstOffset;
    const ClockSpelling clock{vote.largest(Digits), vote.padding(Pad), vote.largest(Comma) > 0,
                              vote.commonest(Half),
                              vote.commonest(Zone, hasOffsets ? firstOffset : 0)};
    QString pattern = endOnly ? clock.patternOfEnd() : clock.pattern();
    const bool hasZ = vote.occurs(Zone, std::ranges::find(zones, "'Z'") - zones.begin());
    return hasZ ? pattern.replace('x', 'X') : pattern;
}

QString voteOnTimeOfDay(const Poll& poll) {
    const auto spellingOf = [](std::string_view text) {
        const std::optional<SpeltTime> time = readTimeOfDay(text);
        return time ? std::optional(time->spelling) : std::nullopt;
    };
    return voteOnClock(poll, false, spellingOf).value_or(DatePattern::isoClock().toText());
}

/// Two fields are minutes and seconds, unless the holder has declared a duration and no first field
/// passes 23: those cells would have been read as hours and minutes without the declaration.
QString voteOnDuration(const Poll& poll, bool isDeclared) {
    enum Trait : std::size_t { Layout, Digits, Pad, Days, Long };
    const TraitVote vote(
        poll, {durationLayouts, toNanoseconds + 1, paddings, 2, 2},
        [](std::string_view text) -> TraitVote::Traits {
            const std::optional<SpeltDuration> one = readDuration(text, TwoFields::MinutesSeconds);
            if (!one)
                return {};
            const bool isLong =
                one->layout == DurationLayout::ShortClock && std::abs(one->seconds) >= 24 * 60;
            return {static_cast<int>(one->layout), one->precision, static_cast<int>(one->padding),
                    one->hasDays ? 1 : 0, isLong ? 1 : 0};
        });
    if (vote.isEmpty())
        return SpeltDuration().pattern();
    const auto occurs = [&](DurationLayout layout) {
        return vote.occurs(Layout, static_cast<std::size_t>(layout));
    };
    SpeltDuration spelt{.layout = static_cast<DurationLayout>(vote.commonest(Layout)),
                        .precision = vote.largest(Digits),
                        .padding = vote.padding(Pad),
                        .hasDays = vote.occurs(Days, 1)};
    // A lone unit, as in "2h", does not show how several are joined.
    if (spelt.layout >= DurationLayout::Letters)
        spelt.layout = static_cast<DurationLayout>(vote.largest(Layout));
    if (spelt.layout > DurationLayout::ShortClock || !occurs(DurationLayout::ShortClock))
        return spelt.pattern();
    if (occurs(DurationLayout::Clock)) {
        spelt.layout = DurationLayout::ShortClock;
        spelt.padding = Padding::Padded;
        return "[H:]" + spelt.pattern();
    }
    if (isDeclared && !vote.occurs(Long, 1) && spelt.precision == toSeconds) {
        spelt.layout = DurationLayout::Clock;
        spelt.precision = toMinutes;
    }
    return spelt.pattern();
}

/// The records whose month is named as this language and form name it.
double supportOf(const NoisyCounts& words, int language, MonthForm form) {
    double support = 0;
    for (int month = 1; month <= 12; ++month) {
        std::string_view name = monthName(language, form, month);
        if (const std::optional<MonthWord> word = takeMonthWord(name))
            support += words.values[word->index];
    }
    return support;
}

/// Puts the language and the form of most month names into `pattern`. Many names belong to several
/// languages, so the names are counted and not the languages.
void voteOnLanguage(const Poll& poll, QString& pattern) {
    static const QRegularExpression name("M{3,4}");
    const auto ballot = [](std::string_view text) {
        const std::optional<SpeltDate> date = readDate(text);
        return date && date->monthWord ? date->monthWord->index : -1;
    };
    const NoisyCounts words = poll(monthWordCount(), ballot, hasWinner);
    double most = 0;
    int language = 0;
    int form = 0;
    for (int each = 0; each < monthForms * std::ssize(monthLanguages()); ++each) {
        const double support =
            supportOf(words, each / monthForms, static_cast<MonthForm>(each % monthForms));
        if (support > most)
            std::tie(most, language, form) =
                std::tuple(support, each / monthForms, each % monthForms);
    }
    constexpr std::array letters{"MMM", "MMMM", "LLL", "LLLL"};
    pattern.replace(name, letters.at(form));
    if (language > 0)
        pattern.prepend('[' + fromUtf8(monthLanguages()[language].code) + ']');
}

/// Counts the offsets in use on Earth, which are quarters of an hour from -12:00 to +14:00.
std::vector<int> voteOnOffsets(const Column& column, const Poll& poll) {
    constexpr int quarter = 15;
    constexpr int lowest = -12 * 60;
    constexpr int highest = 14 * 60;
    const CellCodec codec(column, {});
    const auto ballot = [&](std::string_view text) {
        const int offset = codec.offsetOf(text).value_or(lowest - 1);
        return offset >= lowest && offset <= highest && offset % quarter == 0
                   ? (offset - lowest) / quarter
                   : -1;
    };
    const NoisyCounts counts = poll((highest - lowest) / quarter + 1, ballot, hasWinner);
    std::vector<int> offsets;
    for (int cell = 0; cell < std::ssize(counts.values); ++cell) {
        if (counts.values[cell] > 4.3 * counts.noise)
            offsets.push_back(lowest + quarter * cell);
    }
    std::ranges::stable_sort(offsets, std::greater(), [&](int offset) {
        return counts.values[(offset - lowest) / quarter];
    });
    return offsets.empty() ? std::vector{0} : offsets;
}

/// Each layout has two cells: for dates that fit it alone, and for those that its twin fits too.
int voteOnLayout(const Poll& poll, Verdict& verdict) {
    const auto ballot = [](std::string_view text) {
        const std::optional<SpeltDate> date = readDate(text);
        return date ? 2 * date->layout + (date->monthFirst ? 1 : 0) : -1;
    };
    const auto dayFirstOf = [](const NoisyCounts& counts) {
        const int layout = commonest(counts) / 2;
        return hasMonthFirstTwin(layout - 1) ? layout - 1 : layout;
    };
    const auto sure = [&](const NoisyCounts& counts) {
        const std::size_t cell = 2 * static_cast<std::size_t>(dayFirstOf(counts));
        return !hasMonthFirstTwin(dayFirstOf(counts)) ||
               std::abs(counts.values[cell] - counts.values[cell + 2]) > clearly * counts.noise;
    };
    const NoisyCounts counts = poll(2 * dateLayouts().size(), ballot, [&](const NoisyCounts& so) {
        return hasWinner(so) && sure(so);
    });
    const int winner = commonest(counts);
    if (clearCount(counts, winner) == 0)
        return 0;
    const int dayFirst = dayFirstOf(counts);
    if (!hasMonthFirstTwin(dayFirst))
        return dayFirst;
    const std::size_t cell = 2 * static_cast<std::size_t>(dayFirst);
    verdict.orderUnsure = !sure(counts);
    verdict.orderMixed = clearCount(counts, cell) > 0 && clearCount(counts, cell + 2) > 0;
    return dayFirst + (counts.values[cell + 2] > counts.values[cell] ? 1 : 0);
}

/// What follows the day, and how the day is padded, from one histogram.
struct DateForm {
    enum Flag { Bare = 1, Timed = 2, Unusual = 4, Flags = 8 };

    explicit DateForm(const Poll& poll) {
        const auto ballot = [](std::string_view text) {
            const std::optional<SpeltDate> date = readDate(text);
            if (!date)
                return -1;
            return Flags * date->clock + (date->padding == Padding::Bare ? Bare : 0) +
                   (std::fmod(date->seconds, secondsInDay) != 0 ? Timed : 0) +
                   (date->clockSpelling.isUnusual() ? Unusual : 0);
        };
        const NoisyCounts counts = poll(Flags * clockLayouts().size(), ballot, hasWinner);
        for (std::size_t cell = 0; cell < counts.values.size(); ++cell) {
            const double count = clearCount(counts, cell);
            clocks.values[cell / Flags] += count;
            all += count;
            bare += (cell & Bare) != 0 ? count : 0;
            timed += (cell & Timed) != 0 ? count : 0;
            unusual += (cell & Unusual) != 0 ? count : 0;
        }
    }

    NoisyCounts clocks{std::vector<double>(clockLayouts().size())};
    double all = 0;
    double bare = 0;
    double timed = 0; ///< Those that do not show midnight.
    double unusual = 0;
};

std::optional<ClockSpelling> clockOfDate(std::string_view text) {
    const std::optional<SpeltDate> date = readDate(text);
    return date && (date->clock > 0 || kindOfLayout(date->layout) == LayoutKind::Stamp)
               ? std::optional(date->clockSpelling)
               : std::nullopt;
}

QString voteOnDate(const ColumnSpec& spec, const Poll& poll, Verdict& verdict) {
    ColumnType& type = verdict.column.type;
    const int layout = voteOnLayout(poll, verdict);
    DateForm form(poll);
    const bool isDay = kindOfLayout(layout) == LayoutKind::Day;
    if (!spec.type && form.timed > form.all / 4 && kindOfLayout(layout) != LayoutKind::Period)
        type = ColumnType::DateTime;
    if (type == ColumnType::DateTime) {
        form.clocks.values[0] = 0;
        form.clocks.values[2] += 0.5; // With no clock in sight, seconds lose nothing.
    }
    // Beside a month's name only the day can be bare, which three in ten are.
    const bool isNamed = dateLayouts()[layout].find("MMM") != std::string::npos;
    const Padding padding =
        form.bare > form.all / (isNamed ? 10 : 4) ? Padding::Bare : Padding::Padded;
    const int clock = isDay ? commonest(form.clocks) : 0;
    const bool hasClock = clock > 0 || kindOfLayout(layout) == LayoutKind::Stamp;
    const std::optional<QString> own = hasClock && form.unusual > form.all / 20
                                           ? voteOnClock(poll, !isDay, clockOfDate)
                                           : std::nullopt;
    if (!own)
        return patternOf(layout, padding, clock);
    const char* const joint = !isDay ? "" : clockLayouts()[clock].starts_with(' ') ? " " : "'T'";
    return patternOf(layout, padding, 0) + joint + *own;
}

QString voteOnPattern(const ColumnSpec& spec, const DateSigns& signs, const Poll& poll,
                      Verdict& verdict) {
    if (verdict.column.type == ColumnType::Time)
        return voteOnTimeOfDay(poll);
    if (verdict.column.type == ColumnType::Duration)
        return voteOnDuration(poll, spec.type.has_value());
    if (!signs.sixDigits.isEmpty())
        return signs.sixDigits;
    QString pattern = voteOnDate(spec, poll, verdict);
    if (signs.hasOtherLanguage && pattern.contains("MMM"))
        voteOnLanguage(poll, pattern);
    return pattern;
}

bool isSixDigits(std::string_view text) {
    return text.size() == 6 && std::ranges::all_of(text, isDigit);
}

int lastTwoDigits(std::string_view text) {
    return 10 * (text[4] - '0') + (text[5] - '0');
}

} // namespace

bool isSixDigitDay(std::string_view text) {
    static const std::optional<DatePattern> pattern = DatePattern::fromText("yyMMdd");
    return isSixDigits(text) && pattern && pattern->parse(text);
}

bool isSixDigitMonth(std::string_view text) {
    return isSixDigits(text) && (text.starts_with("19") || text.starts_with("20")) &&
           lastTwoDigits(text) >= 1 && lastTwoDigits(text) <= 12;
}

bool confirmSixDigits(const QString& pattern, bool mustSpread, const Poll& poll) {
    constexpr int parts = 4;
    const bool hasDays = pattern.contains('d');
    const auto ballot = [&](std::string_view text) {
        text = trimmed(text);
        if (hasDays ? isSixDigitDay(text) : isSixDigitMonth(text))
            return (lastTwoDigits(text) - 1) / (hasDays ? 8 : 3);
        return readNumber(text, '.') && text.size() >= 4 ? parts : -1;
    };
    const auto validOf = [](const NoisyCounts& so) {
        return std::reduce(so.values.begin(), so.values.begin() + parts);
    };
    const NoisyCounts counts =
        poll(parts + 1, ballot, [&](const NoisyCounts& so) { return so.noise < validOf(so) / 50; });
    const double valid = validOf(counts);
    const double fewest = *std::min_element(counts.values.begin(), counts.values.begin() + parts);
    return counts.values[parts] < std::max(valid / 50, 3 * counts.noise) &&
           (!mustSpread || fewest > std::max(valid / 10, 2.5 * counts.noise));
}

bool confirmMonthNames(const Poll& poll) {
    // Cell 0 is for dates that leave no doubt.
    const auto ballot = [](std::string_view text) {
        const std::optional<SpeltDate> date = readDate(text);
        if (!date || !date->monthWord)
            return -1;
        return std::ranges::count_if(text, isDigit) > 2 ? 0 : date->monthWord->month;
    };
    const NoisyCounts counts = poll(13, ballot, {});
    const int fullest = commonest(counts);
    return fullest == 0 ||
           counts.values[fullest] < std::reduce(counts.values.begin(), counts.values.end()) / 2;
}

bool confirmDurations(const Poll& poll) {
    const auto ballot = [](std::string_view text) {
        if (markerIndex(trimmed(text), {}) >= 0)
            return -1;
        return readDuration(text, TwoFields::MinutesSeconds) ? 1 : 0;
    };
    const NoisyCounts counts = poll(2, ballot, hasWinner);
    return clearCount(counts, 1) > 9 * clearCount(counts, 0);
}

void settleTime(const ColumnSpec& spec, const DateSigns& signs, const Poll& poll,
                Verdict& verdict) {
    Column& column = verdict.column;
    if (column.pattern.isEmpty())
        column.pattern = voteOnPattern(spec, signs, poll, verdict);
    else if (!spec.type && column.type == ColumnType::Date && datePatternOf(column).hasTime())
        column.type = ColumnType::DateTime;
    if (hasOffsets(column))
        column.offsets = voteOnOffsets(column, poll);
}

} // namespace understudy
