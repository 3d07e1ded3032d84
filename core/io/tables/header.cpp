#include "core/io/tables/header.h"

#include "core/base/error.h"
#include "core/data/personal_details.h"
#include "core/io/text.h"

#include <QSet>

#include <algorithm>
#include <functional>
#include <unordered_map>
#include <unordered_set>

namespace understudy {
namespace {

using Row = TableHead::Row;
using Verdict = TableHead::Verdict;

constexpr std::size_t sampleRows = 200;

/// Digits and hardly a letter: a number, an amount, a date or a time.
bool isFigure(std::string_view text) {
    const std::size_t digit = text.find_first_of("0123456789");
    if (digit == std::string_view::npos || std::ranges::any_of(text.substr(0, digit), isLetter))
        return false;
    constexpr std::size_t longestSign = 4; // As in "-€".
    return digit <= longestSign &&
           std::ranges::count_if(text, isLetter) <= std::ranges::count_if(text, isDigit);
}

/// The runs of letters in `text`, cut also where a capital follows a small letter.
std::vector<std::string_view> wordsOf(std::string_view text) {
    const auto isSmall = [](unsigned char c) { return (c >= 'a' && c <= 'z') || c >= 0x80; };
    std::vector<std::string_view> words;
    for (std::size_t at = 0; at < text.size();) {
        const std::size_t begin = at;
        while (at < text.size() && isLetter(text[at]) && !isSmall(text[at]))
            ++at;
        while (at < text.size() && isSmall(text[at]))
            ++at;
        if (at > begin)
            words.push_back(text.substr(begin, at - begin));
        else
            ++at;
    }
    return words;
}

/// What people write in place of a value.
bool meansMissing(std::string_view text) {
    const auto isExcuse = [](std::string_view word) {
        return isOneOf(word, " declined missing not pending redacted refused unknown withheld ");
    };
    return isOneOf(text, " na n/a #n/a nan null <null> none nil ? - -- . inf tbc tbd no_answer "
                         "no_data no_date no_value ") ||
           std::ranges::any_of(wordsOf(text), isExcuse);
}

bool isUsualName(std::string_view text) {
    return isOneOf(
        text, " address age amount answer area bmi category city class code colour color comment "
              "condition cost count country county date day department description diagnosis "
              "disease dose duration education email ethnicity file filename gender grade group "
              "height id image income index item job key kind label language length level "
              "location month name nationality note notes number occupation outcome path patient "
              "person phone place postcode price product quantity race rate rating region result "
              "salary score sex site size smoker species state status surname target text time "
              "title total town treatment type user value ward weight width year zip "
              "alter datum geschlecht gewicht ort nom sexe ville edad fecha nombre sexo ");
}

/// One small letter, such as "x".
bool isSymbol(std::string_view text) {
    return text.size() == 1 && text[0] >= 'a' && text[0] <= 'z';
}

/// As in "Airport Name" or "birthDate".
bool endsInUsualName(std::string_view text) {
    const std::vector<std::string_view> words = wordsOf(text);
    return !words.empty() && isUsualName(words.back());
}

/// The kinds of character in `text`, with runs joined: "Ann Lee" gives "Aa Aa", "P017" gives "A9".
std::string outlineOf(std::string_view text) {
    std::string outline;
    for (const char c : text) {
        const bool isLower = (c >= 'a' && c <= 'z') || static_cast<unsigned char>(c) >= 0x80;
        const char kind = isDigit(c) ? '9' : isLower ? 'a' : isLetter(c) ? 'A' : c;
        if (outline.empty() || outline.back() != kind)
            outline += kind;
    }
    return outline;
}

/// What one cell says about its row, by comparison with the cells below it.
enum class Sign { None, Figure, Recurs, SameCode, BlendsIn, StandsOut, AboveFigures };

Sign signOf(const Row& top, std::size_t field, std::span<const Row> body) {
    const std::string& cell = top.cells[field];
    const std::string outline = outlineOf(cell);
    std::unordered_map<std::string_view, std::size_t> counts;
    std::size_t filled = 0;
    std::size_t figures = 0;
    std::size_t alike = 0;
    for (const Row& row : body) {
        if (field < row.extent && !row.cells[field].empty() && row.cells != top.cells)
            ++counts[row.cells[field]];
    }
    for (const auto& [text, count] : counts) {
        filled += count;
        figures += isFigure(text) ? count : 0;
        alike += outlineOf(text) == outline ? count : 0;
    }
    if (isFigure(cell))
        return filled == 0 || figures > 0 ? Sign::Figure : Sign::None;
    // One record that happens to hold a column's name must not outweigh the others.
    const std::size_t repeats = counts.contains(cell) ? counts.at(cell) : 0;
    if (repeats > (filled < 10 ? 0 : 1))
        return Sign::Recurs;
    if (meansMissing(cell))
        return Sign::BlendsIn;
    if (2 * figures >= filled && figures > 0)
        return Sign::AboveFigures;
    if (2 * alike > filled && outline.find_first_of("9@") != std::string::npos)
        return Sign::SameCode;
    // Among a few values that all recur, one that never does stands out however it is spelt.
    const bool fewValues = repeats == 0 && 10 * counts.size() <= filled;
    if (2 * alike > filled && !fewValues && !isSymbol(cell) && !endsInUsualName(cell))
        return Sign::BlendsIn;
    if (repeats > 0 && !isUsualName(cell))
        return Sign::None;
    const bool isNewCategory = 4 * counts.size() <= filled;
    return isUsualName(cell) || (filled > 0 && (isNewCategory || 10 * alike <= filled))
               ? Sign::StandsOut
               : Sign::None;
}

/// Whether the row has more signs of names than an odd record is likely to. `signs` are those of
/// the cells that are not empty.
bool isPlainlyNames(const Row& top, std::span<const Sign> signs) {
    std::unordered_set<std::string_view> aboveFigures;
    std::size_t usual = 0;
    std::size_t index = 0;
    for (const std::string& cell : top.cells) {
        const Sign sign = cell.empty() ? Sign::None : signs[index++];
        if (sign == Sign::AboveFigures)
            aboveFigures.insert(cell);
        usual += sign == Sign::StandsOut && isUsualName(cell) ? 1 : 0;
    }
    return aboveFigures.size() >= 3 || std::ranges::count_if(aboveFigures, isSymbol) >= 2 ||
           std::ranges::any_of(aboveFigures, endsInUsualName) ||
           (usual > 0 && !aboveFigures.empty()) || 2 * usual >= signs.size();
}

/// How much speaks for one cell being a name: 0 to 3, or less than 0 if it points to a person.
int evidenceOfName(const std::string& cell, std::size_t field, std::span<const Row> body) {
    constexpr std::size_t mostWords = 4;
    std::unordered_set<std::string_view> values;
    std::size_t filled = 0;
    std::size_t figures = 0;
    std::size_t alike = 0;
    std::size_t people = 0;
    const std::string outline = outlineOf(cell);
    for (const Row& row : body) {
        if (field >= row.extent || row.cells[field].empty() || row.cells[field] == cell)
            continue;
        const std::string& below = row.cells[field];
        const bool isNew = values.insert(below).second;
        ++filled;
        figures += isFigure(below) ? 1 : 0;
        alike += outlineOf(below) == outline ? 1 : 0;
        people += isNew && values.size() <= 20 && !isFigure(below) && looksLikeName(fromUtf8(below))
                      ? 1
                      : 0;
    }
    const QString text = fromUtf8(cell);
    const bool usual =
        wordsOf(cell).size() <= mostWords && (endsInUsualName(cell) || isSymbol(cell));
    if (looksLikeEmail(cell) || looksLikePhone(cell) ||
        (!usual && 2 * figures <= filled &&
         (looksLikeName(text) ||
          (5 * people > std::min<std::size_t>(values.size(), 20) && isShapedLikeName(text)))))
        return -1;
    if (isFigure(cell) || meansMissing(cell))
        return 0;
    // As programs write names, and unlike the cells below: "birth_yr", "glucose".
    const bool speltLikeName =
        alike == 0 && std::ranges::none_of(cell, [](char c) { return c == ' '; }) &&
        (cell.find('_') != std::string::npos || outline == "a" || outline == "aAa");
    const bool standsApart =
        (figures > 0 && 2 * figures >= filled) || (filled >= 10 && 10 * values.size() <= filled);
    return (usual ? 1 : 0) + (standsApart ? 1 : 0) + (speltLikeName ? 1 : 0);
}

/// Standing out is not enough, since a rare name beside a note does that too. Several cells must
/// have positive signs of names, and none may point to a person.
bool isSure(const Row& top, std::span<const Row> body) {
    int cells = 0;
    int supported = 0;
    int evidence = 0;
    for (std::size_t field = 0; field < top.extent; ++field) {
        if (top.cells[field].empty())
            continue;
        const int own = evidenceOfName(top.cells[field], field, body);
        if (own < 0)
            return false;
        ++cells;
        supported += own > 0 ? 1 : 0;
        evidence += own;
    }
    constexpr int plenty = 4;
    return evidence >= std::min(2, cells) && (2 * supported >= cells || supported >= plenty);
}

Verdict judge(const Row& top, std::span<const Row> body) {
    std::vector<Sign> signs;
    for (std::size_t field = 0; field < top.extent; ++field) {
        if (!top.cells[field].empty())
            signs.push_back(signOf(top, field, body));
    }
    const auto count = [&](Sign sign) -> std::size_t { return std::ranges::count(signs, sign); };
    const std::size_t against = count(Sign::Recurs) + count(Sign::SameCode);
    const std::size_t above = count(Sign::AboveFigures);
    // A few names may be figures, such as years, if the others leave no doubt.
    if (count(Sign::Figure) > 0 && (above < 3 * count(Sign::Figure) || against > 0))
        return Verdict::MayBeData;
    if (count(Sign::BlendsIn) > 0 && !isPlainlyNames(top, signs))
        return Verdict::MayBeData;
    if (above > 0 && above + count(Sign::StandsOut) > against)
        return Verdict::SurelyNames;
    return 2 * count(Sign::StandsOut) >= signs.size() + 2 * against && count(Sign::Recurs) == 0
               ? Verdict::LikelyNames
               : Verdict::MayBeData;
}

template <typename Measure>
std::size_t median(std::span<const Row> rows, Measure measure) {
    std::vector<std::size_t> values;
    for (const Row& row : rows)
        values.push_back(std::invoke(measure, row));
    std::ranges::sort(values);
    return values[values.size() / 2];
}

QString unusedName(const QString& name, const QSet<QString>& taken) {
    QString result = name;
    for (int copy = 2; taken.contains(result); ++copy)
        result = name + '_' + QString::number(copy);
    return result;
}

void nameColumns(Header& header) {
    QSet<QString> taken;
    for (const std::string& cell : header.cells)
        taken << QString::fromStdString(cell);
    QSet<QString> seen;
    for (const std::size_t field : header.fields) {
        const QString given = QString::fromStdString(header.cells[field]);
        QString name = given;
        if (given.isEmpty() || seen.contains(given)) {
            const QString stem = given.isEmpty() ? QStringLiteral("column") : given;
            name = unusedName(stem + '_' + QString::number(field + 1), taken);
            taken << name;
            if (!given.isEmpty())
                header.notes << phrase("Line %1, column %2 repeats the name \"%3\", so it is "
                                       "called \"%4\".",
                                       header.line, field + 1, given, name);
            else if (header.line > 0)
                header.notes << phrase("Line %1, column %2 has no name, so it is called \"%3\".",
                                       header.line, field + 1, name);
        }
        seen << given;
        header.names << name;
    }
}

} // namespace

TableHead::TableHead(const RowBlock& block, std::optional<int> statedLine)
    : m_statedLine(statedLine) {
    for (const RowBlock::Row& source : block.rows) {
        if (std::cmp_less(source.line, statedLine.value_or(0)))
            continue;
        Row row{.line = source.line};
        for (std::size_t field = 0; field < source.count; ++field) {
            if (!row.cells.emplace_back(cleanCell(block.cell(source, field))).empty()) {
                ++row.filled;
                row.extent = field + 1;
            }
        }
        if (row.filled > 0)
            m_rows.push_back(std::move(row));
        if (m_rows.size() == sampleRows)
            break;
    }
    if (statedLine)
        m_verdict = Verdict::SurelyNames;
    else if (!m_rows.empty())
        locate();
}

void TableHead::locate() {
    const std::span<const Row> rows = m_rows;
    const std::span<const Row> lowerPart = rows.subspan(rows.size() / 3);
    const std::size_t extent = median(lowerPart, &Row::extent);
    const std::size_t filled = median(lowerPart, &Row::filled);
    const auto isTitle = [&](const Row& row) {
        const bool isComment = row.cells[0].starts_with("# ") && row.cells.size() != extent;
        return isComment || row.cells.size() < extent || 2 * row.filled <= filled ||
               (row.extent < extent && row.filled < filled);
    };
    const auto first = std::ranges::find_if_not(rows, isTitle);
    m_index = first == rows.end() ? 0 : first - rows.begin();
    m_verdict = judge(rows[m_index], body());

    // What was passed over may be the true header, of rows that have more fields than it.
    if (m_index > 0 && m_verdict == Verdict::LikelyNames) {
        const Row& above = rows[m_index - 1];
        if (above.line + 1 == line() && above.cells.size() < width() &&
            above.cells[0].find(' ') == std::string::npos)
            m_verdict = Verdict::MayBeData;
    }
    // A title as wide as the table, set off by an empty row, competes with the row after it.
    if (body().size() > 1 && body()[0].line > line() + 1 &&
        judge(body()[0], body().subspan(1)) == Verdict::SurelyNames)
        m_verdict = Verdict::MayBeData;
}

std::span<const Row> TableHead::body() const {
    return std::span(m_rows).subspan(m_statedLine == 0 ? 0 : m_index + 1);
}

std::size_t TableHead::line() const {
    return m_rows.empty() ? 0 : m_rows[m_index].line;
}

std::size_t TableHead::width() const {
    return m_rows.empty() ? 0 : m_rows[m_index].cells.size();
}

double TableHead::splitShare() const {
    const auto rows = std::span(m_rows).subspan(m_index);
    return std::ranges::count_if(rows, [](const Row& row) { return row.cells.size() > 1; }) /
           std::max<double>(1, rows.size());
}

double TableHead::evenShare() const {
    const auto rows = std::span(m_rows).subspan(m_index);
    const auto fits = [&](const Row& row) {
        return row.cells.size() >= rows[0].extent && row.extent <= width();
    };
    return std::ranges::count_if(rows, fits) / std::max<double>(1, rows.size());
}

std::size_t TableHead::usesOf(std::size_t field) const {
    return std::ranges::count_if(
        body(), [&](const Row& row) { return field < row.extent && !row.cells[field].empty(); });
}

/// A stray cell, such as a remark in the margin, does not count.
bool TableHead::isUsed(std::size_t field) const {
    return usesOf(field) > std::max<std::size_t>(1, body().size() / 10);
}

Header TableHead::header(const QString& path) const {
    const int stated = m_statedLine.value_or(0);
    if (stated > 0 && std::cmp_not_equal(line(), stated))
        throw badInput(phrase("Line %1 of %2 holds no column names.", stated, path),
                       phrase("Check --header-line."));
    if (m_rows.empty())
        throw badInput(phrase("%1 is empty.", path), phrase("Save or copy it again."));
    if (!m_statedLine && m_rows.size() == 1)
        throw badInput(phrase("%1 has a single line, so it has no records under a header.", path),
                       phrase("Save or copy it again."));
    if (m_verdict == Verdict::MayBeData || (!m_statedLine && !isSure(m_rows[m_index], body())))
        throw badInput(
            phrase("Line %1 of %2 may be a record and not the column names, which are made public.",
                   line(), path),
            phrase("Give --header-line %1 if it holds the names, another number if they are "
                   "elsewhere, or --header-line 0 if the table has none.",
                   line()));

    Header header;
    if (m_statedLine == 0) {
        // TableBuilder refuses a record of any other width.
        header.cells.resize(median(m_rows, [](const Row& row) { return row.cells.size(); }));
    } else {
        header.line = line();
        header.cells = m_rows[m_index].cells;
    }
    if (m_index > 0)
        header.notes << phrase("The column names are on line %1; the lines above were skipped.",
                               header.line);
    // The columns are public, so the records may refuse them but never add one.
    const std::size_t columns = header.line == 0 ? header.cells.size() : m_rows[m_index].extent;
    for (std::size_t field = 0; field < header.cells.size(); ++field) {
        // A table may start at B2, or after an index that has no name.
        const bool isMargin = header.line > 0 && header.fields.empty() &&
                              header.cells[field].empty() && 2 * usesOf(field) <= body().size();
        if (field < columns && !isMargin)
            header.fields.push_back(field);
        else if (isUsed(field))
            throw badInput(phrase("Column %1 of %2 has values, but no name on line %3.", field + 1,
                                  path, header.line),
                           phrase("Name the column, or remove it."));
    }
    nameColumns(header);
    return header;
}

} // namespace understudy
