#include "core/workflow/sources/proposals.h"

#include "core/base/phrase.h"
#include "core/data/cells.h"
#include "core/data/column_names.h"
#include "core/data/dates.h"
#include "core/data/schema_json.h"
#include "core/data/spelling.h"
#include "core/discovery/categories.h"
#include "core/discovery/histogram.h"
#include "core/workflow/sources/inspect_column.h"
#include "core/workflow/sources/people.h"
#include "core/workflow/sources/preparation.h"

#include <QDate>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace understudy {
namespace {

/// Whether most units hold values that many share and that point to nobody, whatever the many rows
/// of one unit make the column look like.
bool isMostlyCategories(const TextColumn& text, const Supporters& supporters) {
    std::vector<int> codes(text.distinct());
    std::iota(codes.begin(), codes.end(), 0);
    const std::vector<double> units = supporters.count(text, codes, codes.size());
    QStringList shared;
    double balance = 0;
    for (const int code : codes) {
        const bool isShared = units[code] >= fewestSupporters;
        balance += isShared ? units[code] : -units[code];
        if (isShared)
            shared << fromUtf8(text.text(code));
    }
    return balance > 0 && !namedLikeIdentifier(text.name) &&
           personalDetailOf(text.name, shared) == PersonalDetail::None &&
           std::ranges::none_of(
               shared, [](const QString& value) { return value.toLongLong() > 999'999'999; });
}

/// Fills what `spec` leaves open by a run's own votes, in which a cell with few supporters is
/// empty.
ColumnSpec proposeColumn(ColumnSpec spec, const TextColumn& text, const Question& question,
                         const ColumnProfile& profile, const Dialect& dialect,
                         const Supporters& supporters) {
    const ColumnType seen = profile.column.type;
    const bool isFree = seen == ColumnType::Identifier || seen == ColumnType::Text;
    if ((isFree && (question.spec.type || !isMostlyCategories(text, supporters))) ||
        seen == ColumnType::Drop || (question.spec.type && seen == ColumnType::Category)) {
        spec.type = spec.type.value_or(seen);
        return spec;
    }
    // Whether scattered whole numbers are ids is for the holder to say.
    if (profile.looksLikeIdentifier && !isFree && isNumberType(seen) && !question.spec.type)
        return spec;
    bool supported = false;
    const Poll poll = [&](std::size_t cells, const Ballot& ballot, const Settled&) {
        std::vector<int> cellOfText(text.distinct());
        for (std::size_t code = 0; code < cellOfText.size(); ++code)
            cellOfText[code] = ballot(text.text(code));
        NoisyCounts counts{supporters.count(text, cellOfText, cells)};
        std::ranges::replace_if(
            counts.values, [](double units) { return units < fewestSupporters; }, 0);
        // The first vote starts with the missing markers, which support no type.
        supported =
            supported || std::any_of(counts.values.begin() + std::ssize(usualMissingMarkers()),
                                     counts.values.end(), std::identity());
        return counts;
    };
    const Verdict verdict = holdVotes(question, dialect, poll);
    const Column& column = verdict.column;
    if (!supported)
        return spec;
    // A list is no category, and the run finds that out for itself.
    if (verdict.separator != 0)
        return spec;
    spec.type = seen == ColumnType::Category ? seen : column.type;
    if (spec.type == ColumnType::Category || isScientific(column))
        return spec;
    if (!spec.pattern && !column.pattern.isEmpty() && !verdict.orderUnsure)
        spec.pattern = column.pattern;
    if (!spec.decimals && (column.type == ColumnType::Real || column.decimals > 0))
        spec.decimals = column.decimals;
    return spec;
}

Schema propose(const Dataset& data, const Request& request, const Inspection& inspection,
               const Supporters& supporters) {
    const Outline outline = data.outline();
    const Declarations declarations = request.declarations();
    const std::vector<Question> questions = questionsOf(outline, declarations);
    Schema schema{.rules = request.schema.rules, .keep = request.schema.keep};
    for (const QString& name : outline.columns)
        schema.columns.push_back({name});
    for (ColumnSpec declared : request.schema.columns) {
        if (!declared.formula.isEmpty() && !outline.columns.contains(declared.name)) {
            schema.columns.push_back(declared);
            continue;
        }
        // Only the classes of images can go by another name that no column has.
        const qsizetype named = outline.columns.indexOf(declared.name);
        ColumnSpec& spec =
            schema.columns[named >= 0 ? named : classColumn(outline, declarations).value()];
        declared.name = spec.name;
        spec = declared;
    }
    for (std::size_t j = 0; j < questions.size(); ++j) {
        ColumnSpec& spec = schema.columns[j];
        if (spec.groups.empty() && spec.formula.isEmpty())
            spec = proposeColumn(spec, data.columns[j], questions[j], inspection.columns[j],
                                 data.dialect, supporters);
    }
    return schema;
}

void copyCategories(const TextColumn& text, const Supporters& supporters, CopiedFacts& copied) {
    const std::vector<std::string> markers = declaredMarkers(copied.spec);
    std::map<std::string_view, int> places;
    std::vector<int> cellOfText(text.distinct(), -1);
    for (std::size_t code = 0; code < cellOfText.size(); ++code) {
        if (const std::string_view value = trimmed(text.text(code));
            !value.empty() && std::ranges::count(markers, value) == 0)
            cellOfText[code] = places.try_emplace(value, places.size()).first->second;
    }
    const std::vector<double> units = supporters.count(text, cellOfText, places.size());
    QStringList values;
    for (const auto& [value, place] : places) {
        if (units[place] >= fewestSupporters)
            copied.values.push_back(
                {values.emplace_back(fromUtf8(value)), static_cast<std::size_t>(units[place])});
    }
    copied.leftOut = places.size() - copied.values.size();
    rankTallies(copied.values);
    sortCategories(values);
    if (!values.isEmpty())
        copied.spec.values = values;
    copied.spec.takenFromData = !values.isEmpty();
}

/// To a multiple of 1, 2 or 5 times a power of ten that is at least a tenth of the range. Dates go
/// to whole years, or to whole months if they span less than one. Times and durations go to
/// round values of the clock.
std::pair<double, double> roundedOutward(double low, double high, ColumnType type) {
    if (type == ColumnType::Time || type == ColumnType::Duration) {
        const double step = histogram::roundDuration((high - low) / 10, 1);
        const double most = type == ColumnType::Time ? secondsInDay - 1 : longestDuration;
        return {std::floor(low / step) * step, std::min(most, std::ceil(high / step) * step)};
    }
    if (hasDay(type)) {
        const double day = type == ColumnType::Date ? 1 : secondsInDay;
        const QDate epoch(1970, 1, 1);
        const int months = (high - low) / day > 365 ? 12 : 1;
        const auto start = [&](double value) {
            const QDate date = epoch.addDays(std::llround(std::floor(value / day)));
            return QDate(date.year(), (date.month() - 1) / months * months + 1, 1);
        };
        return {epoch.daysTo(start(low)) * day,
                epoch.daysTo(start(high).addMonths(months)) * day - 1};
    }
    const double tenth = std::max(
        {(high - low) / 10, std::abs(high) * 1e-6, type == ColumnType::Integer ? 1 : 1e-12});
    const double power = std::pow(10, std::floor(std::log10(tenth)));
    const double step = power * (tenth <= power       ? 1
                                 : tenth <= 2 * power ? 2
                                 : tenth <= 5 * power ? 5
                                                      : 10);
    const auto tidy = [](double value) { return QString::number(value, 'g', 12).toDouble(); };
    return {tidy(std::floor(low / step) * step), tidy(std::ceil(high / step) * step)};
}

void copyBounds(const TextColumn& text, const CellCodec& codec, const Supporters& supporters,
                ColumnSpec& spec) {
    std::vector<double> values(text.distinct());
    for (std::size_t code = 0; code < values.size(); ++code)
        values[code] = codec.parse(text.text(code));
    const std::optional<double> high = supporters.reached(text, values);
    std::ranges::transform(values, values.begin(), std::negate());
    const std::optional<double> low = supporters.reached(text, values);
    if (!high || !low)
        return;
    std::tie(spec.min, spec.max) = roundedOutward(-*low, *high, spec.type.value());
    spec.takenFromData = true;
}

QString summaryOf(const CopiedFacts& copied) {
    const ColumnSpec& spec = copied.spec;
    if (!spec.takenFromData)
        return phrase("\"%1\": nothing is copied, since it is not modelled or too few people share "
                      "its values.",
                      spec.name);
    if (!spec.values)
        return phrase("\"%1\": from %2 to %3.", spec.name,
                      boundToText(spec.min.value(), spec.type.value()),
                      boundToText(spec.max.value(), spec.type.value()));
    QStringList values;
    for (const Tally& value : copied.values)
        values << QStringLiteral("%1 (%2)").arg(ClassLabel::fromKey(value.text).name.simplified(),
                                                QString::number(value.count));
    const QString leftOut =
        copied.leftOut == 0
            ? QString()
            : ' ' + phrase("Left out, since fewer than %1 people hold each: %2 more.",
                           fewestSupporters, copied.leftOut);
    return phrase("\"%1\": %2.", spec.name, values.join(", ")) + leftOut;
}

} // namespace

HolderOnly<Schema> proposeSchema(const Source& source, const Request& request,
                                 const Inspection& inspection) {
    const std::shared_ptr<const Dataset> data = preparedData(source.data, request.schema);
    return HolderOnly(propose(*data, request, inspection, {*data, request}));
}

HolderOnly<std::vector<CopiedFacts>> copyFacts(const Source& source, const Request& request,
                                               const Inspection& inspection,
                                               const QStringList& columns) {
    if (columns.isEmpty())
        return {};
    const std::shared_ptr<const Dataset> prepared = preparedData(source.data, request.schema);
    const Dataset& data = *prepared;
    const Supporters supporters(data, request);
    const Schema proposed = propose(data, request, inspection, supporters);
    std::vector<CopiedFacts> all;
    for (const QString& name : columns) {
        const std::size_t j = data.outline().column(name);
        CopiedFacts& copied = all.emplace_back(CopiedFacts{proposed.columns[j]});
        Column reading = declaredColumn(copied.spec);
        ColumnSpec& spec = copied.spec;
        const bool wasMarked = std::exchange(spec.takenFromData, false);
        const bool isPlain = spec.groups.empty() && spec.formula.isEmpty() && !spec.isList;
        if (isPlain ? spec.type == ColumnType::Category
                    : spec.keepsUngrouped && !reading.isNumeric())
            copyCategories(data.columns[j], supporters, copied);
        else if (isPlain && reading.isNumeric()) {
            if (reading.pattern.isEmpty() && reading.type == inspection.columns[j].column.type)
                reading.pattern = inspection.columns[j].column.pattern;
            copyBounds(data.columns[j], CellCodec(reading, data.dialect), supporters, copied.spec);
        }
        copied.summary = summaryOf(copied);
        spec.takenFromData = spec.takenFromData || wasMarked;
    }
    return HolderOnly(std::move(all));
}

} // namespace understudy
