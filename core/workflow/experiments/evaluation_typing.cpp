#include "core/workflow/experiments/evaluation_typing.h"

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/data/cells.h"
#include "core/data/spelling.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

namespace understudy {
namespace {

bool meansMissing(const Column& column, std::string_view text) {
    const auto usual = usualMissingMarkers();
    if (column.isNumeric() && std::ranges::find(usual, trimmed(text)) != usual.end())
        return true;
    const QString cell = fromUtf8(trimmed(text));
    return cell.isEmpty() || cell == column.missingMarker || column.otherMissing.contains(cell);
}

/// Keeps 44 of a double's 53 bits, so that 0.4 − 0.1 equals 0.3. Whole numbers stay as they are.
double withoutRoundingError(double value) {
    int exponent = 0;
    const double mantissa = std::frexp(value, &exponent);
    return value == std::floor(value)
               ? value
               : std::ldexp(std::round(std::ldexp(mantissa, 44)), exponent - 44);
}

struct Cells {
    std::vector<double> values;
    std::size_t strangers = 0; ///< Cells with a category that was new, or a text that is no number.
};

/// Reads one side's cells, and adds the categories that are new to `column`.
Cells readCells(Column& column, const TextColumn& text, const Dialect& dialect) {
    Column reading = column;
    // Rounding would hide that another tool wrote fractions into a column of whole numbers.
    if (reading.type == ColumnType::Integer)
        reading.type = ColumnType::Real;
    const CellCodec codec(reading, dialect);
    std::vector<double> parsed(text.distinct());
    std::vector<bool> strange(text.distinct());
    for (std::size_t code = 0; code < parsed.size(); ++code) {
        parsed[code] = codec.parse(text.text(code));
        if (reading.type == ColumnType::Real)
            parsed[code] = withoutRoundingError(parsed[code]);
        strange[code] = std::isnan(parsed[code]) && !meansMissing(column, text.text(code));
        if (strange[code] && !column.isNumeric()) {
            parsed[code] = static_cast<double>(column.values.size());
            column.values << fromUtf8(trimmed(text.text(code)));
        }
    }
    Cells cells;
    cells.values.reserve(text.codes.size());
    for (const std::uint32_t code : text.codes) {
        cells.values.push_back(parsed[code]);
        cells.strangers +=
            strange[code] && (column.isNumeric() || text.text(code) != Column::usualOther) ? 1 : 0;
    }
    return cells;
}

/// What there is to say of one column.
struct Remark {
    QString note;
    bool isAbsent = false;
    bool copiesWords = false;
};

/// Identifiers and free text get no score, but a real one in the synthetic data is a leak.
Remark remarkOnCopiedText(const Column& column, const TextColumn& real,
                          const TextColumn& synthetic) {
    std::unordered_map<std::string_view, std::size_t> holders;
    for (const std::uint32_t code : real.codes)
        ++holders[real.text(code)];
    Remark remark;
    std::size_t copied = 0;
    for (const std::uint32_t code : synthetic.codes) {
        const std::string_view text = synthetic.text(code);
        const auto found = holders.find(text);
        if (found == holders.end() || meansMissing(column, text))
            continue;
        ++copied;
        // A made-up id can meet a real one by chance, and a stock phrase is nobody's own.
        constexpr std::size_t mostOwners = 5;
        remark.copiesWords |= found->second <= mostOwners &&
                              text.find_first_of(" @") != std::string_view::npos &&
                              std::ranges::any_of(text, [](unsigned char c) { return c >= 'A'; });
    }
    if (copied > 0)
        remark.note =
            phrase("%1 synthetic cells of \"%2\" repeat a real identifier or text. No risk score "
                   "covers that column.",
                   copied, column.name);
    return remark;
}

/// Fills in column `c` on all sides.
Remark typeColumn(const Sides& sides, std::size_t c, Comparison& comparison) {
    Column& column = comparison.domain.columns[c];
    const TextColumn& real = sides.real.columns[c];
    const TextColumn* synthetic = sides.synthetic.columnNamed(column.name);
    if (synthetic == nullptr) {
        if (std::exchange(column.type, ColumnType::Drop) == ColumnType::Drop)
            return {};
        return {phrase("The synthetic data lacks the column \"%1\".", column.name), true};
    }
    if (column.type == ColumnType::Drop)
        column.type = ColumnType::Text;
    if (column.type == ColumnType::Identifier || column.type == ColumnType::Text)
        return remarkOnCopiedText(column, real, *synthetic);

    comparison.real.columns[c] = readCells(column, real, sides.real.dialect).values;
    if (sides.test.size > 0) {
        const TextColumn* test = sides.test.columnNamed(column.name);
        if (test == nullptr)
            throw badInput(phrase("The test data lacks the column \"%1\".", column.name),
                           phrase("Give test records with the real data's columns."));
        comparison.test.columns[c] = readCells(column, *test, sides.test.dialect).values;
    }
    Cells cells = readCells(column, *synthetic, sides.synthetic.dialect);
    comparison.synthetic.columns[c] = std::move(cells.values);
    column.nullable = true;
    if (cells.strangers == 0)
        return {};
    return {column.isNumeric()
                ? phrase("%1 synthetic cells of \"%2\" cannot be read, and count as missing.",
                         cells.strangers, column.name)
                : phrase("%1 synthetic cells of \"%2\" hold categories that no real record has.",
                         cells.strangers, column.name)};
}

void typeTables(const Sides& sides, const QString& label, Typed& typed) {
    Comparison& comparison = typed.comparison;
    const std::size_t count = comparison.domain.columns.size();
    for (Records* records : {&comparison.real, &comparison.synthetic, &comparison.test})
        records->columns.resize(count);
    std::vector<Remark> remarks(count);
    parallelFor(count, [&](std::size_t c, int) { remarks[c] = typeColumn(sides, c, comparison); });
    for (std::size_t c = 0; c < count; ++c) {
        typed.notes << remarks[c].note;
        if (remarks[c].isAbsent)
            typed.absentColumns << comparison.domain.columns[c].name;
        if (remarks[c].copiesWords)
            typed.copiedColumns << comparison.domain.columns[c].name;
    }
    typed.notes.removeAll(QString());
    for (const TextColumn& column : sides.synthetic.columns) {
        if (sides.real.columnNamed(column.name) == nullptr)
            typed.notes << phrase("The real data has no column \"%1\", so it is ignored.",
                                  column.name);
    }
    if (comparedColumns(comparison.domain).empty())
        throw badInput(phrase("The real and the synthetic data share no column of categories, "
                              "numbers or dates."),
                       phrase("Give the columns the same names in both files."));
    if (!label.isEmpty())
        comparison.domain.label = sides.real.outline().column(label);
}

Matrix featuresOf(const Dataset& data, std::size_t dimension) {
    constexpr float largest = 1e15F; // Squared distances must fit a float.
    if (data.size > 0 && data.features.cols() != dimension)
        throw badInput(phrase("The real vectors have %1 entries, and the others %2.", dimension,
                              data.features.cols()),
                       phrase("Compare vectors of one length."));
    Matrix features = data.features;
    for (float& value : features.values())
        value = std::isfinite(value) ? std::clamp(value, -largest, largest) : 0;
    return features;
}

void typeWholeRecords(const Sides& sides, const QString& label, Typed& typed) {
    Domain& domain = typed.comparison.domain;
    if (domain.kind == DataKind::Images) {
        const ImageShape real = shapeOf(sides.real);
        const ImageShape synthetic = shapeOf(sides.synthetic);
        domain.shape = std::ranges::min(real, synthetic, {}, &ImageShape::values);
        if (real != synthetic)
            typed.notes << phrase("The images differ in size, and are compared at %1.",
                                  domain.shape.toText());
    }
    domain.dimension = sides.real.features.cols();
    const auto fill = [&](const Dataset& data, Records& records) {
        if (domain.kind == DataKind::Images)
            records.pixels = pixelsOf(data, domain.shape);
        else
            records.features = featuresOf(data, domain.dimension);
        records.labels = labelsOf(data, label, domain.classes);
    };
    fill(sides.real, typed.comparison.real);
    fill(sides.test, typed.comparison.test);
    const std::size_t realClasses = domain.classes.size();
    fill(sides.synthetic, typed.comparison.synthetic);
    if (realClasses > 0 && domain.classes.size() > realClasses)
        typed.notes << phrase("%1 synthetic classes match no real one.",
                              domain.classes.size() - realClasses);
}

} // namespace

ImageShape shapeOf(const Dataset& data) {
    constexpr double longestSide = 128;
    if (data.shape)
        return *data.shape;
    std::vector<ImageShape> shapes(data.pictures.size());
    std::ranges::transform(data.pictures, shapes.begin(), &Picture::shape);
    std::ranges::sort(shapes, {}, &ImageShape::values);
    const ImageShape middle = shapes[shapes.size() / 2];
    const double scale = std::min(1.0, longestSide / std::max(middle.height, middle.width));
    const auto scaled = [scale](int side) { return std::max(1, static_cast<int>(side * scale)); };
    return {scaled(middle.height), scaled(middle.width), middle.channels};
}

Grid<std::uint8_t> pixelsOf(const Dataset& data, ImageShape shape) {
    if (data.shape == shape)
        return data.pixels;
    Grid<std::uint8_t> pixels(data.size, shape.values());
    parallelFor(data.size, [&](std::size_t i, int) {
        if (data.shape) {
            const auto row = data.pixels.row(i);
            fitPicture({*data.shape, {row.begin(), row.end()}}, shape, pixels.row(i));
        } else {
            fitPicture(data.pictures[i], shape, pixels.row(i));
        }
    });
    return pixels;
}

std::vector<int> labelsOf(const Dataset& data, const QString& label,
                          std::vector<ClassLabel>& classes) {
    const TextColumn* column = data.columnNamed(label);
    column = column != nullptr ? column : data.columnNamed(data.labelColumn);
    if (column == nullptr)
        return {};
    const auto isBareNumber = [](const ClassLabel& c) { return c.value && c.key() == c.name; };
    std::vector<ClassLabel> own;
    own.reserve(column->distinct());
    for (std::size_t code = 0; code < column->distinct(); ++code)
        own.push_back(ClassLabel::fromKey(fromUtf8(column->text(code))));
    std::vector<std::size_t> order(own.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {},
                      [&](std::size_t k) { return std::pair(own[k].value, own[k].name); });
    std::vector<int> indices(own.size());
    for (const std::size_t code : order) {
        const ClassLabel& wanted = own[code];
        const auto found = std::ranges::find_if(classes, [&](const ClassLabel& known) {
            return known.name == wanted.name ||
                   (known.value == wanted.value && (isBareNumber(known) || isBareNumber(wanted)));
        });
        indices[code] = static_cast<int>(found - classes.begin());
        if (found == classes.end())
            classes.push_back(wanted);
    }
    std::vector<int> labels(data.size);
    std::ranges::transform(column->codes, labels.begin(), [&](auto code) { return indices[code]; });
    return labels;
}

Typed typeAlike(const Sides& sides, std::vector<Column> columns, const QString& label) {
    const DataKind kind = sides.real.kind;
    for (const Dataset* other : {&sides.synthetic, &sides.test}) {
        if (other->size > 0 && other->kind != kind)
            throw badInput(phrase("The data is of two kinds: %1 and %2.", kindName(kind),
                                  kindName(other->kind)),
                           phrase("Compare a table with a table, and images with images."));
    }
    if (sides.synthetic.size == 0)
        throw badInput(phrase("The synthetic data has no records."), phrase("Draw some first."));
    Typed typed{{{.kind = kind, .columns = std::move(columns)},
                 {.size = sides.real.size},
                 {.size = sides.synthetic.size},
                 {.size = sides.test.size}}};
    if (kind == DataKind::Table)
        typeTables(sides, label, typed);
    else
        typeWholeRecords(sides, label, typed);
    return typed;
}

} // namespace understudy
