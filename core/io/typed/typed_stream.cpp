#include "core/io/typed/typed_stream.h"

#include "core/base/parallel.h"
#include "core/base/phrase.h"
#include "core/data/cells.h"
#include "core/data/id_pattern.h"
#include "core/io/typed/cell_spelling.h"

namespace understudy {
namespace {

constexpr double largestExactInteger = 0x1p53;

/// A category or a missing marker, as its field stores it.
struct Constant {
    std::uint8_t state = TypedCells::missing;
    std::int64_t integer = 0;
    double real = 0;
};

std::optional<Constant> constantOf(const QString& text, Storage storage, char decimalMark) {
    bool fits = false;
    Constant value{TypedCells::present};
    if (storage == Storage::Integer) {
        value.integer = text.toLongLong(&fits);
        value.real = static_cast<double>(value.integer);
    } else if (storage == Storage::Real || storage == Storage::Decimal) {
        value.real = QString(text).replace(decimalMark, '.').toDouble(&fits);
        fits = fits && std::isfinite(value.real);
    } else if (storage == Storage::Boolean) {
        value.integer = text == "true" ? 1 : 0;
        fits = text == "true" || text == "false";
    }
    return fits ? std::optional(value) : std::nullopt;
}

/// Numbers, where they would be spelt the same again: "007" stays text.
Storage storageOfValues(const QStringList& values) {
    const auto all = [&](const auto& isPlain) { return std::ranges::all_of(values, isPlain); };
    if (all([](const QString& text) { return QString::number(text.toLongLong()) == text; }))
        return Storage::Integer;
    return all([](const QString& text) { return spellReal(text.toDouble()) == text.toStdString(); })
               ? Storage::Real
               : Storage::Text;
}

Storage storageOfCategory(const Column& column, const ColumnForm& form, char decimalMark) {
    if (form.storage == Storage::Unknown)
        return storageOfValues(column.values);
    // Where a column may hold any type, "(other)" need not be lost.
    const bool dropsOther = !column.other.isEmpty() && form.isEnforced;
    const bool fits = std::ranges::all_of(
        column.values.first(column.values.size() - (dropsOther ? 1 : 0)), [&](const QString& text) {
            return constantOf(text, form.storage, decimalMark).has_value();
        });
    return fits ? form.storage : Storage::Text;
}

Storage storageOfTime(const Column& column, Storage declared, TypedAbilities abilities) {
    const bool isDuration = column.type == ColumnType::Duration || declared == Storage::Duration;
    if (!(isDuration ? abilities.durations : abilities.dates) || hasOffsets(column))
        return Storage::Text;
    if (!hasDay(column.type))
        return isDuration ? Storage::Duration : Storage::Time;
    return column.type == ColumnType::Date && declared != Storage::DateTime ? Storage::Date
                                                                            : Storage::DateTime;
}

Storage storageOf(const Column& column, const ColumnForm& form, char decimalMark,
                  TypedAbilities abilities) {
    if (form.storage == Storage::Text)
        return Storage::Text;
    if (column.type == ColumnType::Identifier)
        return form.holdsNumbers() && column.pattern.isEmpty() ? form.storage : Storage::Text;
    if (!column.isModelled())
        return form.holdsNumbers() || form.storage == Storage::Boolean ||
                       (form.storage != Storage::Unknown && abilities.dates && abilities.durations)
                   ? form.storage
                   : Storage::Text;
    if (column.type == ColumnType::Category)
        return storageOfCategory(column, form, decimalMark);
    // Such as 20200131, or a year.
    if (isTemporal(column.type) && form.holdsNumbers())
        return constantOf(CellCodec(column, {}).format(column.max), form.storage, '.')
                   ? form.storage
                   : Storage::Text;
    if (isTemporal(column.type))
        return storageOfTime(column, form.storage, abilities);
    if (!column.pattern.isEmpty())
        return Storage::Text;
    const bool isWhole = column.type == ColumnType::Integer &&
                         std::max(-column.min, column.max) < largestExactInteger * 1000;
    if (form.storage == Storage::Real || form.storage == Storage::Decimal)
        return form.storage;
    return isWhole ? Storage::Integer : Storage::Real;
}

std::pair<double, double> rangeOf(const ColumnForm& form) {
    if (form.storage == Storage::Decimal && form.digits > 0) {
        const double most = std::pow(10.0, form.digits - form.scale) *
                            (1 - std::pow(10.0, -std::min(form.digits, 15)));
        return {-most, most};
    }
    if (form.storage != Storage::Integer) {
        const double most = form.bits == 32 ? std::numeric_limits<float>::max() : HUGE_VAL;
        return {-most, most};
    }
    const double span = std::ldexp(1.0, std::min(form.bits - (form.isUnsigned ? 0 : 1), 63));
    return {form.isUnsigned ? 0 : -span, std::floor(std::nextafter(span, 0))};
}

} // namespace

/// Turns one column of Records into TypedCells.
class TypedStream::Converter {
public:
    Converter(const SyntheticStream& stream, std::size_t index, TypedAbilities abilities,
              QStringList& warnings)
        : m_column(stream.domain.columns[index]),
          m_index(index),
          m_mark(stream.domain.dialect.decimalMark),
          m_codec(m_column, stream.domain.dialect),
          m_ids(m_column),
          m_declared(stream.domain.dialect.forms.value(m_column.name)),
          m_field{{m_column.name, m_declared}},
          m_clock(abilities.zones ? m_declared.timeZone : QString()) {
        settleStorage(storageOf(m_column, m_declared, m_mark, abilities));
        if (m_column.type == ColumnType::Category && !abilities.longIntegers &&
            form().holdsNumbers() && std::ranges::any_of(m_column.values, [](const QString& text) {
                return std::abs(text.toDouble()) > largestExactInteger;
            }))
            settleStorage(Storage::Text);
        if (!abilities.zones)
            form().timeZone.clear();
        if (m_column.type == ColumnType::Identifier)
            measureIds(stream.size);
        else if (m_column.type == ColumnType::Category)
            listCategories(warnings);
        else if (m_column.isNumeric())
            measureNumbers();
        listMissing();
        if (std::exchange(form().isOrdered, false))
            warnings << phrase("The categories of \"%1\" are written without their order, which "
                               "the file keeps with its private values.",
                               m_column.name);
    }

    const WrittenField& field() const { return m_field; }

    void convert(const Records& records, std::size_t first, TypedCells& out) {
        const Storage storage = form().storage;
        const bool isReal = storage == Storage::Real || storage == Storage::Decimal;
        const bool isText = storage == Storage::Text && m_field.levels.empty();
        out.states.assign(records.size, TypedCells::present);
        out.integers.assign(isReal || isText ? 0 : records.size, 0);
        out.reals.assign(isReal ? records.size : 0, 0);
        out.texts.assign(isText ? records.size : 0, {});
        if (m_column.type == ColumnType::Identifier)
            return makeIds(records, first, out);
        if (!m_column.isModelled())
            return out.states.assign(records.size, TypedCells::missing);
        const std::vector<double>& cells = records.columns[m_index];
        for (std::size_t row = 0; row < records.size; ++row) {
            if (std::isnan(cells[row]))
                putMissing(cells[row], row, out);
            else if (m_column.type == ColumnType::Category)
                put(m_categories[static_cast<std::size_t>(cells[row])], row, out);
            else if (isText)
                m_codec.format(cells[row], out.texts[row], records.offsetOf(m_index, row));
            else if (form().holdsNumbers())
                putNumber(numberOf(cells[row]), row, out);
            else
                out.integers[row] = ticksOf(cells[row]);
        }
    }

private:
    ColumnForm& form() { return m_field.form; }

    void settleStorage(Storage storage) {
        if (storage != form().storage)
            form() = {.storage = storage, .label = m_declared.label};
        const bool isTimed = storage == Storage::DateTime || storage == Storage::Time ||
                             storage == Storage::Duration;
        constexpr double beyondNanoseconds = 9e9;
        const double seconds = std::max(-m_column.min, m_column.max) *
                               (m_column.type == ColumnType::Date ? secondsInDay : 1);
        if (isTimed &&
            (storage != m_declared.storage || (form().scale > 6 && seconds > beyondNanoseconds)))
            form().scale = 6;
    }

    /// For cells that no noise has moved, and that must stay as they are.
    void widenFor(double least, double most) {
        m_field.least = least;
        m_field.most = most;
        const auto [low, high] = rangeOf(form());
        constexpr double largestExactFloat = 0x1p24;
        const bool isCoarse = form().storage == Storage::Real && form().bits == 32 &&
                              m_column.type == ColumnType::Identifier && most > largestExactFloat;
        if (least >= low && most <= high && !isCoarse)
            return;
        form().storage = form().storage == Storage::Integer ? Storage::Integer : Storage::Real;
        form().bits = 64;
        form().isUnsigned = false;
        form().native = form().display = QString();
    }

    void measureIds(std::size_t rows) {
        form().valueLabels.clear();
        form().factorBits = 0;
        m_field.longestText = m_ids(rows).size();
        if (form().holdsNumbers())
            widenFor(1, static_cast<double>(rows));
    }

    void listCategories(QStringList& warnings) {
        double least = 0;
        double most = 0;
        for (const QString& value : m_column.values) {
            m_categories.push_back(
                form().storage == Storage::Text
                    ? level(value)
                    : constantOf(value, form().storage, m_mark).value_or(Constant()));
            least = std::min(least, m_categories.back().real);
            most = std::max(most, m_categories.back().real);
        }
        widenFor(least, most);
        if (!m_categories.empty() && m_categories.back().state != TypedCells::present)
            warnings << phrase("\"%1\" holds numbers, so its values that are too rare to keep are "
                               "written as missing.",
                               m_column.name);
    }

    /// Noisy bounds may lie beyond what the declared type, and so the real column, can hold.
    void measureNumbers() {
        if (form().storage == Storage::Text) {
            // The bounds need not be the longest, as with the names of months.
            constexpr std::size_t margin = 16;
            m_field.longestText = margin + std::max(m_codec.format(m_column.min).toUtf8().size(),
                                                    m_codec.format(m_column.max).toUtf8().size());
        } else if (!m_column.formula.isEmpty() && form().holdsNumbers()) {
            widenFor(-largestExactInteger, largestExactInteger);
        } else if (form().holdsNumbers()) {
            const auto [low, high] = rangeOf(form());
            const bool isDate = isTemporal(m_column.type);
            m_field.mayBeClamped = true;
            m_field.least = isDate ? low : std::clamp(m_column.min, low, high);
            m_field.most = isDate ? high : std::clamp(m_column.max, low, high);
        }
        m_range = rangeOf(form());
    }

    /// A marker that is none of the file's codes was a cell like any other there, and stays one.
    void listMissing() {
        const QStringList kinds = QStringList{m_column.missingMarker} + m_column.missingKinds;
        for (const QString& marker : kinds) {
            const qsizetype code = form().missingCodes.indexOf(marker);
            Constant& cell = m_missing.emplace_back();
            if (marker.isEmpty() || !m_column.isModelled() || form().storage != m_declared.storage)
                continue;
            if (code >= 0)
                cell.state = static_cast<std::uint8_t>(TypedCells::firstCode + code);
            else if (form().storage != Storage::Text)
                cell = constantOf(marker, form().storage, m_mark).value_or(cell);
            else
                cell = m_column.isNumeric() ? Constant{TypedCells::present} : level(marker);
            m_field.usesMissingCodes |= code >= 0 && m_column.nullable;
            m_field.least = std::min(m_field.least, cell.real);
            m_field.most = std::max(m_field.most, cell.real);
            m_field.longestText = std::max(m_field.longestText, marker.toStdString().size());
        }
    }

    Constant level(const QString& text) {
        m_field.levels.push_back(text.toStdString());
        m_field.longestText = std::max(m_field.longestText, m_field.levels.back().size());
        return {TypedCells::present, std::ssize(m_field.levels) - 1};
    }

    static void put(const Constant& cell, std::size_t row, TypedCells& out) {
        out.states[row] = cell.state;
        if (!out.reals.empty())
            out.reals[row] = cell.real;
        else if (!out.integers.empty())
            out.integers[row] = cell.integer;
    }

    void putMissing(double cell, std::size_t row, TypedCells& out) const {
        const std::size_t kind = kindOfMissing(cell).value_or(m_missing.size()) + 1;
        put(m_missing[kind < m_missing.size() ? kind : 0], row, out);
        if (!out.texts.empty())
            m_codec.format(cell, out.texts[row]);
    }

    void putNumber(double number, std::size_t row, TypedCells& out) const {
        number = std::clamp(number, m_range.first, m_range.second);
        if (out.reals.empty())
            out.integers[row] = std::llround(number);
        else
            out.reals[row] = number;
    }

    /// As a text file would show it.
    double numberOf(double cell) const {
        if (m_column.type == ColumnType::Integer)
            return std::round(cell);
        if (m_column.type == ColumnType::Real && !isScientific(m_column))
            return std::round(cell * m_decimalScale) / m_decimalScale;
        return m_codec.format(cell).replace(m_mark, '.').toDouble();
    }

    std::int64_t ticksOf(double cell) {
        if (form().storage == Storage::Date)
            return std::llround(m_isPeriod ? m_dates.startOfPeriod(cell) : cell);
        const double exact = m_column.type == ColumnType::Date ? cell * secondsInDay : cell;
        auto seconds = static_cast<std::int64_t>(std::floor(exact));
        const int digits = std::min(form().scale, finestFraction);
        const std::int64_t fraction = std::llround((exact - static_cast<double>(seconds)) *
                                                   static_cast<double>(ticksInSecond(digits)));
        if (form().storage == Storage::DateTime)
            seconds = m_clock.momentOf(seconds);
        return seconds * ticksInSecond(form().scale) +
               fraction * ticksInSecond(form().scale - digits);
    }

    void makeIds(const Records& records, std::size_t first, TypedCells& out) const {
        const bool byPerson = m_column.perPerson && !records.people.empty();
        for (std::size_t row = 0; row < records.size; ++row) {
            const auto number = 1 + (byPerson ? records.people[row] : first + row);
            if (out.texts.empty())
                put({TypedCells::present, static_cast<std::int64_t>(number),
                     static_cast<double>(number)},
                    row, out);
            else
                out.texts[row] = m_ids(records, row, first);
        }
    }

    Column m_column;
    std::size_t m_index;
    char m_mark;
    CellCodec m_codec;
    FreshIds m_ids;
    ColumnForm m_declared;
    WrittenField m_field;
    ZoneClock m_clock;
    DatePattern m_dates = hasDay(m_column.type) ? datePatternOf(m_column) : DatePattern::iso(false);
    bool m_isPeriod = m_dates.monthsInPeriod() > 0;
    double m_decimalScale = std::pow(10.0, m_column.decimals);
    std::pair<double, double> m_range;
    std::vector<Constant> m_categories;
    std::vector<Constant> m_missing; ///< For the usual marker, and then for each kind.
};

TypedStream::TypedStream(SyntheticStream stream, TypedAbilities abilities)
    : m_stream(std::move(stream)) {
    for (std::size_t index = 0; index < m_stream.domain.columns.size(); ++index) {
        if (m_stream.domain.columns[index].type == ColumnType::Drop)
            continue;
        m_converters.push_back(std::make_unique<Converter>(m_stream, index, abilities, m_warnings));
        m_fields.push_back(m_converters.back()->field());
    }
}

TypedStream::~TypedStream() = default;

void TypedStream::forEachBatch(
    const Progress& progress,
    const std::function<void(std::vector<TypedCells>&, std::size_t)>& use) {
    std::vector<TypedCells> cells(m_fields.size());
    m_stream.forEachBatch(progress, [&](const Records& records, std::size_t first) {
        parallelFor(cells.size(), [&](std::size_t index, int) {
            m_converters[index]->convert(records, first, cells[index]);
        });
        use(cells, records.size);
    });
}

} // namespace understudy
