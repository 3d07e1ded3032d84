#include "core/workflow/sources/people.h"

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/data/dates.h"
#include "core/data/person_ids.h"
#include "core/data/spelling.h"
#include "core/discovery/questions.h"
#include "core/discovery/row_limit.h"
#include "core/io/tables/column_builder.h"
#include "core/workflow/run/command_line.h"
#include "core/workflow/sources/dependent_columns.h"

#include <QRegularExpression>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <unordered_set>
#include <utility>

namespace understudy {
namespace {

/// A value that fewer records hold is not typical of its column.
constexpr std::size_t fewestTypical = 10;

/// The strongest first.
enum class Sign { PersonId, Detail, FolderName, OtherId, FrequentValue, Key, None };

/// How a column's values recur, leaving out the commonest placeholders.
struct Recurrence {
    explicit Recurrence(const TextColumn& column) : counts(countTexts(column)) {
        for (std::size_t code = 0; code < counts.size(); ++code) {
            if ((counts[code] > most || column.text(code).empty()) &&
                personKey(column.text(code)).empty())
                counts[code] = 0;
            filled += counts[code];
            distinct += counts[code] > 0 ? 1 : 0;
            once += counts[code] == 1 ? 1 : 0;
            twice += counts[code] == 2 ? 1 : 0;
            if (counts[code] > most) {
                most = counts[code];
                commonest = column.text(code);
            }
        }
    }

    std::vector<std::size_t> counts;
    std::size_t filled = 0;
    std::size_t distinct = 0;
    std::size_t once = 0;
    std::size_t twice = 0;
    std::size_t most = 0;
    std::string_view commonest;
};

/// Up to 200 of the frequent values if those fill most of the column, and else of any values.
QStringList typicalValues(const TextColumn& column, const Recurrence& seen) {
    constexpr std::size_t mostValues = 200;
    std::size_t inFrequent = 0;
    for (const std::size_t count : seen.counts)
        inFrequent += count >= fewestTypical ? count : 0;
    const std::size_t fewest = 2 * inFrequent >= seen.filled ? fewestTypical : 1;
    QStringList values;
    for (std::size_t code = 0;
         code < seen.counts.size() && std::cmp_less(values.size(), mostValues); ++code) {
        if (seen.counts[code] >= fewest && !personKey(column.text(code)).empty())
            values << ClassLabel::fromKey(fromUtf8(trimmed(column.text(code)))).name;
    }
    return seen.filled >= fewestTypical ? values : QStringList();
}

template <class Test>
bool mostly(const QStringList& values, Test test) {
    return 10 * std::ranges::count_if(values, test) >= 7 * values.size() && !values.isEmpty();
}

bool hasDigit(const QString& text) {
    return std::ranges::any_of(text, [](QChar c) { return c.isDigit(); });
}

PersonalDetail detailOf(const QString& name, const QStringList& values) {
    const auto isPhone = [&](const QString& value) {
        const double number = value.toDouble();
        return number == std::floor(number) && spansPhoneNumbers(name, number, number);
    };
    const auto asLong = [&](const QString& value) { return value.size() == values.front().size(); };
    return mostly(values, isPhone) && mostly(values, asLong) ? PersonalDetail::Phone
                                                             : personalDetailOf(name, values);
}

/// As folders are named that each hold one person's images: "Ana_Lee_4100037", "sub-01", "P017".
/// Not WordNet's "n01440764", nor a class's small number.
bool arePeoplesFolders(QStringList names) {
    static const QRegularExpression id(
        R"(^(?!n\d{8}$).*[1-9]\d{3}|^(?:p|s|pt|id|case|pat|patient|person|participant|sub|subj|subject|user)[ _-]?(?:id)?[ _-]?\d)",
        QRegularExpression::CaseInsensitiveOption);
    if (mostly(names, [](const QString& name) { return name.contains(id); }))
        return true;
    for (QString& name : names)
        name = name.remove(QRegularExpression(R"(\d)"))
                   .replace('_', ' ')
                   .replace('-', ' ')
                   .simplified();
    return personalDetailOf({}, names) != PersonalDetail::None;
}

/// Nearly all values occur once, and one far more often than chance collisions would make it.
bool hasFrequentValue(const QString& name, const Recurrence& seen) {
    constexpr std::size_t fewestUnique = 100;
    if (seen.once < fewestUnique || 10 * seen.once < 9 * seen.distinct ||
        2 * seen.once < seen.filled || seen.most < 3 || namedLikeThing(name) ||
        readDate(seen.commonest) || isSpeltAsTime(seen.commonest) ||
        std::ranges::count(seen.commonest, ' ') >= 4)
        return false;
    // Amounts heap on round numbers and on codes for no answer, and have many chance collisions.
    if (const std::optional<SpeltNumber> number = readNumber(seen.commonest, '.');
        number && !number->code &&
        (number->value != std::floor(number->value) || number->value < 2 || number->pattern != 0 ||
         std::fmod(number->value + 2, 50) <= 2 || 100 * seen.twice > seen.once))
        return false;
    // By the Poisson law whose mean explains the values that occur twice.
    const auto once = static_cast<double>(seen.once);
    const auto most = static_cast<double>(seen.most);
    const double mean = 2 * static_cast<double>(seen.twice + 1) / once;
    return std::log(once) + (most - 1) * std::log(mean) - std::lgamma(most + 1) < std::log(1e-3);
}

/// Birth orders under "child_no", or heights and ages under "father".
bool describeRelatives(const QString& name, const QStringList& values) {
    const double highest = namedLikeIdentifier(name) ? 12 : 220;
    const auto within = [&](double lowest) {
        return [=](const QString& value) {
            return value.toDouble() >= lowest && value.toDouble() <= highest;
        };
    };
    return std::ranges::all_of(values, within(namedLikeIdentifier(name) ? 1 : 12));
}

struct ColumnSign {
    Sign sign = Sign::None;
    QString column;
    QString seen;               ///< Completes "People seem to repeat in COLUMN: …".
    std::size_t most = 0;       ///< The records of the commonest value.
    bool provesOneEach = false; ///< It is a person's id that never repeats.
};

ColumnSign examine(const Dataset& data, const TextColumn& cells) {
    const QString& name = cells.name;
    const bool isId = namedLikeIdentifier(name) || namedLikePerson(name);
    const TextColumn ids = isId ? personIds(cells) : TextColumn();
    const TextColumn& column = isId ? ids : cells;
    const Recurrence seen(column);
    if (seen.most < 2)
        return {.provesOneEach = namedLikePeoplesOwnId(name) && 2 * seen.filled > data.size};
    const auto found = [&](Sign sign, const QString& what) {
        return ColumnSign{sign, name, phrase("%1, and one occurs %2 times", what, seen.most),
                          seen.most};
    };
    const QStringList values = typicalValues(column, seen);
    if (namedLikeRelative(name) && describeRelatives(name, values))
        return {};
    if (namedLikePersonId(name))
        return found(Sign::PersonId, phrase("it is named like a person's id"));
    constexpr std::size_t fewestSubfolders = 8;
    if (cells.derived && name == TextColumn::fileOfFrame)
        return found(Sign::FolderName, phrase("some files hold several frames"));
    if (cells.derived)
        return arePeoplesFolders(values) || seen.distinct >= fewestSubfolders
                   ? found(Sign::FolderName,
                           phrase("the images' folders or file names sort them into groups"))
                   : ColumnSign();
    // Many people share a first name, a surname or a home.
    const PersonalDetail detail = detailOf(name, values);
    const bool isShared =
        detail == PersonalDetail::Address || namedLikePartOfName(name) ||
        (!namedLikePerson(name) && !namedLikePersonName(name) && mostly(values, isGivenName));
    if (detail != PersonalDetail::None && !isShared)
        return found(Sign::Detail, phrase("it holds %1", describeDetail(detail)));
    constexpr std::size_t fewestOfRole = 20;
    if (namedLikePerson(name) &&
        (seen.distinct >= fewestOfRole || (seen.distinct > 4 && mostly(values, hasDigit))))
        return found(Sign::PersonId, phrase("it is named like a person"));
    constexpr std::size_t fewestOfId = 30;
    if (namedLikeIdentifier(name) && !namedLikeThing(name) && seen.distinct >= fewestOfId)
        return found(Sign::OtherId, phrase("it is named like an id"));
    if (hasFrequentValue(name, seen))
        return found(Sign::FrequentValue, phrase("nearly all its values are unique"));
    if (const QStringList traits = traitsKeyedBy(data, cells, seen.counts); !traits.isEmpty())
        return found(Sign::Key, phrase("records that agree in it also agree in \"%1\"",
                                       traits.mid(0, 3).join("\", \"")));
    return {};
}

/// Many people share a first name or a surname, but not both and their traits as well.
ColumnSign examineFullNames(const Dataset& data) {
    std::vector<const TextColumn*> parts;
    for (const TextColumn& column : data.columns) {
        if (namedLikePartOfName(column.name))
            parts.push_back(&column);
    }
    if (parts.size() < 2)
        return {};
    ColumnBuilder builder({});
    for (std::size_t record = 0; record < data.size; ++record)
        builder.add(std::string(parts.front()->cell(record))
                        .append(" ")
                        .append(parts.back()->cell(record)));
    const Recurrence seen(builder.column());
    QStringList traits = traitsKeyedBy(data, builder.column(), seen.counts);
    traits.removeIf(namedLikePartOfName);
    // Namesakes agree in their sex too.
    traits.removeIf([](const QString& name) {
        return isOneOf(name.toStdString(), " sex gender female male ");
    });
    if (traits.isEmpty())
        return {};
    return {Sign::Key, parts.back()->name,
            phrase("records that agree in it and in \"%1\" also agree in \"%2\"",
                   parts.front()->name, traits.front()),
            seen.most};
}

void refusePersonalLabel(const Dataset& data, const Request& request) {
    const Declarations declarations = request.declarations();
    const std::vector<Question> questions = questionsOf(data.outline(), declarations);
    const auto label = std::ranges::find_if(questions, &Question::label);
    if (label == questions.end() || label->spec.values)
        return;
    const TextColumn& column = data.columns[label - questions.begin()];
    if (data.kind == DataKind::Table) {
        if (const PersonalDetail detail = personalDetailIn(column);
            detail != PersonalDetail::None && !label->hasStatedType())
            throw badInput(
                phrase("The label \"%1\" holds %2, which would be published.", column.name,
                       describeDetail(detail)),
                phrase("Choose another label, or declare its type in a schema if that is wrong."));
        return;
    }
    QStringList names;
    for (std::size_t code = 0; code < std::min<std::size_t>(column.distinct(), 1000); ++code)
        names << ClassLabel::fromKey(fromUtf8(column.text(code))).name;
    if (arePeoplesFolders(names))
        throw badInput(
            phrase("The classes in \"%1\", such as \"%2\", look like people, whose names and "
                   "typical images would be published.",
                   column.name, names.front()),
            phrase("If each is a person, give --person %1, or give --labels a table of classes and "
                   "people. If they are public classes, declare them as the values of \"%2\" in a "
                   "schema.",
                   shellQuoted(column.name), column.name));
}

/// Unlike a visit's number, or any column that hardly repeats and so leaves rows as the unit.
bool mayNamePeople(const TextColumn& column) {
    const Recurrence seen(personIds(column));
    return namedLikePeoplesOwnId(column.name) ||
           (!namedLikeOccasion(column.name) && 10 * seen.once < 9 * seen.filled);
}

/// The format's own person column must cover the images, or the run would leave many out unasked.
void requireIdsOfFormat(const Dataset& data) {
    const Recurrence seen(personIds(*data.columnNamed(data.personColumn)));
    if (10 * seen.filled < 9 * data.size || (seen.distinct == 1 && data.size > 1))
        throw badInput(
            phrase("\"%1\" does not tell these images' people apart: %2 of the %3 have "
                   "one, with %4 different values.",
                   data.personColumn, seen.filled, data.size, seen.distinct),
            phrase("Give --labels a table with each image's person and name that column with "
                   "--person, or give --unit record if each image is of another person."));
}

} // namespace

bool namedLikePeoplesOwnId(const QString& name) {
    return namedLikePersonId(name) && !wordsOf(name).join("").startsWith("id");
}

PersonalDetail personalDetailIn(const TextColumn& column) {
    return detailOf(column.name, typicalValues(column, Recurrence(column)));
}

HolderOnly<std::optional<RepeatedPeople>> findRepeatedPeople(const Dataset& data,
                                                             const Progress& progress) {
    std::vector<ColumnSign> findings(data.columns.size() + 1);
    parallelFor(data.columns.size(), [&](std::size_t index, int) {
        progress.checkpoint();
        if (data.columns[index].name != data.labelColumn)
            findings[index] = examine(data, data.columns[index]);
    });
    findings.back() = examineFullNames(data);
    findings.emplace_back();
    // Where each row has a person's id of its own, a name that recurs a few times is a namesake's.
    if (std::ranges::any_of(findings, &ColumnSign::provesOneEach))
        std::erase_if(findings, [](const ColumnSign& f) {
            return f.sign > Sign::PersonId && f.sign < Sign::None && f.most < fewestTypical;
        });
    const ColumnSign& strongest = *std::ranges::min_element(findings, {}, &ColumnSign::sign);
    using Result = std::optional<RepeatedPeople>;
    if (strongest.sign == Sign::None)
        return HolderOnly(Result());
    return HolderOnly(
        Result({strongest.column,
                phrase("People seem to repeat in \"%1\": %2.", strongest.column, strongest.seen),
                strongest.sign <= Sign::Detail}));
}

void requirePeopleProtected(const Dataset& data, const Request& request, const Progress& progress) {
    refusePersonalLabel(data, request);
    const QString& person = request.unit.personColumn;
    if (!person.isEmpty() && person == data.personColumn)
        requireIdsOfFormat(data);
    if (request.rowsAreUnit || (!person.isEmpty() && mayNamePeople(*data.columnNamed(person))))
        return;
    const std::optional<RepeatedPeople> repeated =
        findRepeatedPeople(data, progress).showToHolder();
    if (!repeated || (!person.isEmpty() && (!repeated->isPlain || repeated->column == person)))
        return;
    throw badInput(
        repeated->sign + ' ' +
            (person.isEmpty()
                 ? phrase("A guarantee for single records would not protect them.")
                 : phrase("A guarantee for each \"%1\" would not protect them.", person)),
        phrase("Give --person %1, or whichever column tells people apart. If rows really are the "
               "unit, state that with --unit record. Nothing was spent.",
               shellQuoted(repeated->column)));
}

bool sharePeople(const Dataset& first, const Dataset& second, const QString& personColumn) {
    const TextColumn ids = personIds(*first.columnNamed(personColumn));
    std::unordered_set<std::string> known;
    for (std::size_t code = 0; code < ids.distinct(); ++code)
        known.insert(personKey(ids.text(code)));
    known.erase(std::string());
    const TextColumn& others = *second.columnNamed(personColumn);
    return std::ranges::any_of(
        std::views::iota(std::size_t{0}, others.distinct()),
        [&](std::size_t code) { return known.contains(personKey(others.text(code))); });
}

Plan withLikelyRowLimit(const Dataset& data, const Plan& plan, bool weighsRows) {
    if (!plan.unit().hasOpenLimit())
        return plan;
    return withLikelyRowLimit(peopleByRows(data, plan.unit().personColumn), data.outline(), plan,
                              weighsRows);
}

std::map<std::size_t, std::size_t> peopleByRows(const Dataset& data, const QString& personColumn) {
    std::map<std::size_t, std::size_t> people;
    for (const std::size_t rows : Recurrence(personIds(*data.columnNamed(personColumn))).counts)
        ++people[rows];
    people.erase(0);
    return people;
}

Plan withLikelyRowLimit(const std::map<std::size_t, std::size_t>& peopleByRows,
                        const Outline& outline, const Plan& plan, bool weighsRows) {
    if (!plan.unit().hasOpenLimit())
        return plan;
    const std::span<const int> ends = rowLimitCandidates();
    NoisyCounts people{std::vector<double>(ends.size()), plan.countNoise(rowLimitStep().share)};
    for (const auto& [rows, count] : peopleByRows)
        people.values[std::lower_bound(ends.begin(), ends.end() - 1, static_cast<int>(rows)) -
                      ends.begin()] += static_cast<double>(count);
    return plan.withRowLimit(chooseRowLimit(people, plan, outline, weighsRows));
}

} // namespace understudy
