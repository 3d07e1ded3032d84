#include "core/workflow/sources/inspect_column.h"

#include "core/base/error.h"
#include "core/data/cells.h"
#include "core/data/schema_json.h"
#include "core/data/spelling.h"
#include "core/discovery/categories.h"
#include "core/discovery/exact_values.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

constexpr std::size_t mostExamples = 20;
constexpr double histogramBins = 24;

/// Spreadsheets count days from 1900, so these are the years 1927 to 2064 under a date's name, and
/// 2000 to 2035 under any other, where few quantities stay in so narrow a range.
bool holdsDayNumbers(const Column& column) {
    const auto within = [&](double low, double high) {
        return column.min > low && column.max < high;
    };
    return column.type == ColumnType::Integer &&
           (within(36500, 49700) || (within(10000, 60000) && namedLikeDate(column.name)));
}

class Profiler {
public:
    Profiler(const TextColumn& text, const Question& question, const Dialect& dialect)
        : m_text(text),
          m_question(question),
          m_spec(question.spec),
          m_dialect(dialect),
          m_counts(countTexts(text)),
          m_markers(declaredMarkers(m_spec)) {}

    ColumnProfile run() {
        Verdict verdict{declaredColumn(m_spec)};
        if (!m_spec.type || m_spec.isList || verdict.column.isNumeric())
            verdict = vote();
        m_profile.column = verdict.column;
        m_profile.typeDeclared = m_question.hasStatedType();
        m_profile.ambiguousDates = verdict.orderUnsure;
        if (!m_profile.typeDeclared && m_question.mayNeedCategories() && !m_question.label)
            m_profile.detail = personalDetailIn(m_text);
        if (m_profile.detail != PersonalDetail::None)
            m_profile.column = {.name = m_spec.name, .type = ColumnType::Identifier};
        if (holdsCodes()) {
            m_profile.column = {.name = m_spec.name,
                                .missingMarker = m_profile.column.missingMarker};
            m_markers.push_back(m_profile.column.missingMarker.toStdString());
        }
        if (m_profile.column.isNumeric())
            readNumbers();
        else
            readTexts(verdict);
        m_profile.column.nullable =
            m_spec.nullable.value_or(m_profile.missing + m_profile.unreadable > 0);
        rankTallies(m_profile.unreadableCells, mostExamples);
        m_profile.histogram.title = m_spec.name;
        m_profile.histogram.xTitle = m_spec.name;
        m_profile.histogram.yTitle = phrase("Records");
        warn();
        if (verdict.orderMixed)
            note(Concern::Kind::MixedDates,
                 phrase("\"%1\" has both day-first and month-first dates. Those "
                        "that could be either are read as %2.",
                        m_spec.name, m_profile.column.pattern));
        return std::move(m_profile);
    }

private:
    /// A text without its padding, and the records that hold it.
    using Entry = std::pair<std::string_view, std::size_t>;

    Verdict vote() const {
        return holdVotes(m_question, m_dialect,
                         [&](std::size_t cells, const Ballot& ballot, const Settled&) {
                             NoisyCounts counts{std::vector<double>(cells)};
                             for (std::size_t code = 0; code < m_counts.size(); ++code) {
                                 if (const int cell = ballot(m_text.text(code)); cell >= 0)
                                     counts.values[cell] += static_cast<double>(m_counts[code]);
                             }
                             return counts;
                         });
    }

    /// The records that a value needs for a run to find it at a usual ε.
    std::size_t commonCount() const { return std::max<std::size_t>(30, m_text.codes.size() / 200); }

    /// By a run's own rule, on the values that it could find.
    bool holdsCodes() const {
        const Column& column = m_profile.column;
        if ((column.type != ColumnType::Integer && column.type != ColumnType::Real) ||
            !m_question.mayNeedCategories())
            return false;
        const std::size_t records = m_text.codes.size();
        std::map<QString, NoisyValue> common;
        for (std::size_t code = 0; code < m_counts.size(); ++code) {
            if (m_counts[code] >= commonCount())
                common[fromUtf8(m_text.text(code))].count = static_cast<double>(m_counts[code]);
        }
        return CommonNumbers(common, column, m_dialect).areCodes(static_cast<double>(records));
    }

    double filled() const {
        return static_cast<double>(m_text.codes.size() - m_profile.missing - m_profile.unreadable);
    }

    void noteUnreadable(std::string_view text, std::size_t count) {
        m_profile.unreadable += count;
        m_profile.unreadableCells.push_back({fromUtf8(text), count});
        if (m_profile.unreadableCells.size() > 100 * mostExamples)
            rankTallies(m_profile.unreadableCells, mostExamples);
    }

    void readNumbers() {
        Column& column = m_profile.column;
        const CellCodec codec(column, m_dialect);
        std::vector<std::pair<double, std::size_t>> numbers;
        for (std::size_t code = 0; code < m_counts.size(); ++code) {
            const std::string_view text = trimmed(m_text.text(code));
            const std::size_t count = m_counts[code];
            if (count == 0)
                continue;
            if (const double cell = codec.parse(text); !std::isnan(cell))
                numbers.emplace_back(cell, count);
            else if (markerIndex(text, m_markers) >= 0)
                m_profile.missing += count;
            else
                noteUnreadable(text, count);
        }
        if (numbers.empty())
            return;
        std::ranges::sort(numbers);
        column.min = numbers.front().first;
        column.max = numbers.back().first;
        for (std::size_t i = 0; i < numbers.size(); ++i) {
            const auto [cell, count] = numbers[i];
            m_profile.distinct += i == 0 || cell != numbers[i - 1].first ? 1 : 0;
            m_profile.mean += cell * static_cast<double>(count) / filled();
            m_commonest = std::max(m_commonest, count);
            if (cell < m_spec.min.value_or(cell) || cell > m_spec.max.value_or(cell))
                m_profile.outOfBounds += count;
        }
        drawNumbers(numbers, codec);
        if (column.type == ColumnType::Integer || column.type == ColumnType::Real)
            checkDecimalMarks();
        if (column.type != ColumnType::Integer || m_question.ordered)
            return;
        if (areSerial() || spansPhoneNumbers(column.name, column.min, column.max))
            flagIdentifier();
        else
            m_profile.looksLikeIdentifier = numbersAvoidRepeats();
    }

    /// By a run's own rule for row numbers, which has exact counts here.
    bool areSerial() const {
        const auto records = static_cast<double>(m_text.codes.size());
        const double ratio = (m_profile.column.max - m_profile.column.min + 1) / records;
        return records >= 2000 && filled() > 0.99 * records && ratio <= 1.5 &&
               static_cast<double>(m_profile.distinct) > 0.9 * records;
    }

    /// Measurements this close together would often coincide, by the birthday paradox.
    bool numbersAvoidRepeats() const {
        const double range = m_profile.column.max - m_profile.column.min + 1;
        const double repeats = filled() - static_cast<double>(m_profile.distinct);
        const double expected = std::min(filled() * filled() / (2 * range), filled() / 2);
        return expected > 20 && repeats < expected / 20;
    }

    void checkDecimalMarks() {
        std::size_t own = 0;
        std::size_t other = 0;
        std::size_t either = 0;
        const char otherMark = m_dialect.decimalMark == '.' ? ',' : '.';
        if (m_text.pool.find(otherMark) == std::string::npos)
            return;
        for (std::size_t code = 0; code < m_counts.size(); ++code) {
            const std::optional<SpeltNumber> number =
                readNumber(m_text.text(code), m_dialect.decimalMark);
            if (number && number->ambiguous)
                either += number->decimals == 0 ? m_counts[code] : 0;
            else if (number && number->decimals > 0)
                (number->otherMark ? other : own) += m_counts[code];
        }
        m_profile.ambiguousNumbers = either > 0 && other > own && 50 * other > either;
    }

    void drawNumbers(const std::vector<std::pair<double, std::size_t>>& numbers,
                     const CellCodec& codec) {
        const Column& column = m_profile.column;
        const double step = resolution(column);
        const double width =
            step * std::ceil(((column.max - column.min) / step + 1) / histogramBins);
        const bool dates = isTemporal(column.type);
        Series bars{.name = column.name, .style = Series::Style::Bars};
        for (const auto& [cell, count] : numbers) {
            const auto bin = static_cast<std::size_t>((cell - column.min) / width + 1e-9);
            bars.y.resize(bin + 1);
            bars.y[bin] += static_cast<double>(count);
        }
        for (std::size_t bin = 0; bin < bars.y.size(); ++bin) {
            const double start = column.min + static_cast<double>(bin) * width;
            bars.x.push_back(dates ? static_cast<double>(bin) : start + (width - step) / 2);
            if (dates)
                m_profile.histogram.categories << codec.format(start);
        }
        m_profile.histogram.series.push_back(std::move(bars));
    }

    /// The filled cells' texts, the most frequent first.
    std::vector<Entry> rankedTexts() {
        std::vector<Entry> entries;
        bool padded = false;
        for (std::size_t code = 0; code < m_counts.size(); ++code) {
            const std::string_view text = trimmed(m_text.text(code));
            padded = padded || text.size() != m_text.text(code).size();
            if (text.empty() || std::ranges::find(m_markers, text) != m_markers.end())
                m_profile.missing += m_counts[code];
            else if (m_counts[code] > 0)
                entries.emplace_back(text, m_counts[code]);
        }
        if (padded) {
            std::ranges::sort(entries);
            for (std::size_t i = 1; i < entries.size(); ++i) {
                if (entries[i].first == entries[i - 1].first)
                    entries[i].second += std::exchange(entries[i - 1].second, 0);
            }
            std::erase_if(entries, [](const Entry& entry) { return entry.second == 0; });
        }
        std::ranges::stable_sort(entries, std::greater(), &Entry::second);
        return entries;
    }

    /// As in a run, a few common combinations of items do as categories.
    bool areLists(const std::vector<Entry>& entries, char separator) const {
        std::size_t rare = 0;
        for (const Entry& entry : entries)
            rare += entry.second < commonCount() ? entry.second : 0;
        return separator != 0 && m_profile.column.type == ColumnType::Category &&
               (m_spec.isList || rare > m_text.codes.size() / 10);
    }

    void readTexts(const Verdict& verdict) {
        std::vector<Entry> entries = rankedTexts();
        m_profile.distinct = entries.size();
        m_commonest = entries.empty() ? 0 : entries.front().second;
        const bool isList = areLists(entries, verdict.separator);
        if (!isList)
            flagTexts(verdict.shape);
        Column& column = m_profile.column;
        if (column.type != ColumnType::Category)
            entries.resize(std::min(entries.size(), mostExamples));
        const CellCodec declared(column, m_dialect);
        QStringList values;
        for (const auto& [text, count] : entries) {
            values << fromUtf8(text);
            m_profile.values.push_back({values.back(), count});
            if (column.isModelled() && std::isnan(declared.parse(text)))
                noteUnreadable(text, count);
        }
        if (column.type == ColumnType::Category) {
            sortCategories(values);
            column.values = values;
            column.separator = isList ? verdict.separator : '\0';
        }
        Series bars{.name = column.name, .style = Series::Style::Bars};
        for (std::size_t i = 0; i < std::min(entries.size(), mostExamples); ++i) {
            m_profile.histogram.categories << ClassLabel::fromKey(m_profile.values[i].text).name;
            bars.x.push_back(static_cast<double>(i));
            bars.y.push_back(static_cast<double>(entries[i].second));
        }
        m_profile.histogram.series.push_back(std::move(bars));
    }

    void flagTexts(TextShape shape) {
        const auto distinct = static_cast<double>(m_profile.distinct);
        const bool unique = distinct >= 10 && distinct >= 0.9 * filled();
        const bool varied = distinct >= 100 && distinct >= 0.2 * filled();
        const bool spread = distinct >= 100 && static_cast<double>(m_commonest) <= filled() / 50;
        const bool codes = shape == TextShape::Codes && !namedLikeCode(m_spec.name);
        if (m_profile.column.type == ColumnType::Identifier ||
            (namedLikeIdentifier(m_spec.name) && (unique || varied || spread)) ||
            (codes && (unique || (varied && spread)))) {
            flagIdentifier();
        } else if (m_spec.type == ColumnType::Text ||
                   (shape == TextShape::Sentences && (unique || varied)) ||
                   (shape == TextShape::Words && unique && varied)) {
            m_profile.looksLikeFreeText = true;
            retype(ColumnType::Text);
        }
    }

    void flagIdentifier() {
        m_profile.looksLikeIdentifier = true;

        retype(ColumnType::Identifier);
    }

    void retype(ColumnType type) {
        if (!m_spec.type && !m_question.label && m_question.mayNeedCategories())
            m_profile.column = {.name = m_spec.name, .type = type};
    }

    void note(Concern::Kind kind, const QString& sentence, std::size_t records = 0) {
        m_profile.concerns.push_back({kind, sentence, records, m_spec.name});
    }

    void warn() {
        using enum Concern::Kind;
        const Column& column = m_profile.column;
        if (m_profile.detail != PersonalDetail::None)
            note(Identifier,
                 phrase("\"%1\" looks like %2, and gets fresh ids unless you declare its type.",
                        column.name, describeDetail(m_profile.detail)));
        else if (!m_profile.typeDeclared && column.type == ColumnType::Identifier)
            note(Identifier,
                 phrase("\"%1\" looks like an identifier, with %2 distinct values. Declare "
                        "it as one to be sure of fresh ids, or drop it.",
                        column.name, m_profile.distinct));
        else if (!m_spec.type && m_profile.looksLikeIdentifier && column.isNumeric())
            note(PossibleIdentifier,
                 phrase("\"%1\" hardly repeats a value, so it may be an identifier. A run "
                        "models it as numbers, unless you declare it as one or drop it.",
                        column.name));
        if (!m_spec.type && column.type == ColumnType::Text)
            note(FreeText,
                 phrase("\"%1\" looks like free text, with %2 distinct values. Declare it "
                        "as text to export it empty at no cost, or drop it.",
                        column.name, m_profile.distinct));
        if (m_profile.unreadable > 0)
            note(column.isNumeric() ? Misfits : Unlisted,
                 phrase("%1 of the cells of \"%2\" do not fit it as %3, and count as missing: %4.",
                        m_profile.unreadable, column.name,
                        column.isNumeric() ? phrase("type %1", typeName(column.type))
                                           : phrase("declared"),
                        listTallies(m_profile.unreadableCells)),
                 m_profile.unreadable);
        if (!m_spec.type && holdsDayNumbers(column))
            note(
                DayNumbers,
                phrase(
                    "\"%1\" may hold a spreadsheet's day numbers, and is read as integers. To have "
                    "dates, format its cells as dates and save the file again.",
                    column.name));
        if (m_profile.outOfBounds > 0)
            note(OutOfBounds,
                 phrase("%1 of the values of \"%2\" lie beyond its declared bounds, and count "
                        "as the nearest bound.",
                        m_profile.outOfBounds, column.name),
                 m_profile.outOfBounds);
        if (m_profile.missing > 0 && !column.nullable && column.isModelled())
            note(MissingCells,
                 phrase("\"%1\" is declared as never missing, but %2 of its cells are.",
                        column.name, m_profile.missing),
                 m_profile.missing);
        if (m_profile.ambiguousDates)
            note(AmbiguousDates,
                 phrase("The dates of \"%1\" could be day-first or month-first. Declare their "
                        "pattern.",
                        column.name));
        if (m_profile.ambiguousNumbers)
            note(DecimalMarks,
                 phrase("\"%1\" has numbers with another decimal mark than the rest of the "
                        "file, so those with three digits after it have two readings.",
                        column.name));
    }

    const TextColumn& m_text;
    const Question& m_question;
    const ColumnSpec& m_spec;
    const Dialect& m_dialect;
    std::vector<std::size_t> m_counts;
    std::vector<std::string> m_markers;
    std::size_t m_commonest = 0;
    ColumnProfile m_profile;
};

} // namespace

void rankTallies(std::vector<Tally>& tallies, std::size_t most) {
    std::ranges::stable_sort(tallies, std::greater(), &Tally::count);
    tallies.resize(std::min(tallies.size(), most));
}

QString listTallies(const std::vector<Tally>& tallies) {
    constexpr std::size_t mostListed = 5;
    constexpr qsizetype longest = 40;
    QStringList texts;
    for (std::size_t i = 0; i < std::min(tallies.size(), mostListed); ++i) {
        const QString text = tallies[i].text.simplified();
        texts << '"' + (text.size() > longest ? text.left(longest) + "…" : text) + '"';
    }
    return texts.join(", ") + (tallies.size() > mostListed ? ", …" : "");
}

ColumnProfile profileColumn(const TextColumn& text, const Question& question,
                            const Dialect& dialect) {
    return Profiler(text, question, dialect).run();
}

} // namespace understudy
