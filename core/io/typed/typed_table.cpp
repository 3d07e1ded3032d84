#include "core/io/typed/typed_table.h"

#include "core/base/error.h"
#include "core/data/column_names.h"
#include "core/data/personal_details.h"
#include "core/data/spelling.h"
#include "core/io/limits.h"
#include "core/io/streams.h"
#include "core/io/text.h"

namespace understudy {
namespace {

/// The form that holds the cells of two parts; empty when there is none.
std::optional<ColumnForm> coveringForm(ColumnForm first, const ColumnForm& second) {
    if (first.storage == Storage::Unknown || second.storage == Storage::Unknown)
        return first.storage == Storage::Unknown ? second : first;
    if (first.storage == second.storage && first.timeZone == second.timeZone) {
        first.bits = std::max(first.bits, second.bits);
        first.scale = std::max(first.scale, second.scale);
        first.digits = std::max(first.digits, second.digits);
        first.isUnsigned = first.isUnsigned && second.isUnsigned;
        return first;
    }
    if (first.holdsNumbers() && second.holdsNumbers())
        return ColumnForm{.storage = Storage::Real, .label = first.label};
    return {};
}

/// Stata's `encode` turns a column of names into value labels, which are then no codebook.
bool labelsNamePeople(const QString& column, const ValueLabels& labels) {
    QStringList texts;
    for (const auto& [value, label] : labels)
        texts << label;
    return namedLikePersonName(column) || namedLikePersonId(column) ||
           personalDetailOf(column, texts) != PersonalDetail::None;
}

} // namespace

void TypedTableBuilder::noteForm(TypedColumnBuilder& column) {
    const auto form = coveringForm(m_forms.value(column.name()), column.form());
    if (!form)
        throw badInput(
            phrase("The parts of %1 differ in the type of \"%2\".", m_place, column.name()),
            phrase("Save them all with the same types."));
    m_forms[column.name()] = *form;
}

std::vector<TypedColumnBuilder*> TypedTableBuilder::begin(const std::vector<TypedField>& fields) {
    if (fields.empty() || fields.size() > limits::columns)
        throw badInput(phrase("%1 has %2 columns that can be read.", m_place, fields.size()),
                       phrase("Give a table of 1 to %1 plain columns.", limits::columns));
    QHash<QString, TypedColumnBuilder*> earlier;
    for (std::size_t index = 0; index < m_ownColumns; ++index) {
        noteForm(m_columns[index]);
        earlier[m_columns[index].name()] = &m_columns[index];
    }
    QSet<QString> seen;
    std::vector<TypedColumnBuilder*> builders;
    for (const TypedField& field : fields) {
        QString name = fromUtf8(cleanCell(field.name.toStdString()));
        if (name.isEmpty())
            name = QStringLiteral("column_%1").arg(builders.size() + 1);
        if (seen.contains(name))
            throw badInput(phrase("%1 has two columns called \"%2\".", m_place, name),
                           phrase("Rename one of them."));
        seen << name;
        if (earlier.isEmpty()) {
            builders.push_back(&m_columns.emplace_back(name, field.form));
        } else if (earlier.contains(name) && fields.size() == m_ownColumns) {
            builders.push_back(earlier[name]);
            builders.back()->declare(field.form);
        } else {
            throw badInput(phrase("The parts of %1 differ in their columns.", m_place),
                           phrase("Keep only the parts of one table in that folder. For linked "
                                  "tables, give --links."));
        }
    }
    m_ownColumns = fields.size();
    return builders;
}

void TypedTableBuilder::checkCells(std::size_t rows) const {
    if (rows > limits::cells / m_columns.size())
        throw badInput(phrase("%1 has more than %2 cells.", m_place, limits::cells),
                       phrase("Use fewer rows or columns."));
}

void TypedTableBuilder::checkSize() const {
    checkCells(m_columns.front().size());
}

void TypedTableBuilder::reserve(std::size_t rows) {
    const std::size_t before = m_columns.front().size();
    checkCells(rows);
    checkCells(before + rows);
    // Room for each further part in turn would copy the cells over and over.
    for (TypedColumnBuilder& column : m_columns)
        column.m_cells.reserve(before == 0 ? rows : 0);
}

void TypedTableBuilder::fill(const QString& name, const QString& cell) {
    const auto found = std::ranges::find(m_columns, name, &TypedColumnBuilder::name);
    TypedColumnBuilder& column =
        found != m_columns.end() ? *found : m_columns.emplace_back(name, ColumnForm());
    const std::string text = cell.toStdString();
    while (column.size() < m_columns.front().size())
        column.addText(text);
}

void TypedTableBuilder::note(const QString& text) {
    if (!m_notes.contains(text))
        m_notes << text;
}

Dataset TypedTableBuilder::finish(bool hasPublicLabels) {
    if (m_columns.empty() || m_columns.front().size() == 0)
        throw badInput(phrase("%1 has no records.", m_place), phrase("Save or copy it again."));
    checkSize();
    Dataset table{.size = m_columns.front().size()};
    for (TypedColumnBuilder& column : m_columns) {
        if (column.size() != table.size)
            throw cutOff(m_place);
        noteForm(column);
        ValueLabels& labels = m_forms[column.name()].valueLabels;
        if (!labels.empty() && labelsNamePeople(column.name(), labels)) {
            note(phrase("The value labels of \"%1\" seem to name people, so they are never used.",
                        column.name()));
            labels.clear();
        } else if (!labels.empty() && !hasPublicLabels) {
            table.withheldLabels[column.name()] = std::exchange(labels, {});
        }
        table.columns.push_back(std::move(column.m_cells.column()));
    }
    if (!table.withheldLabels.isEmpty())
        note(phrase("Columns with value labels, which are left out: %1. If those are a codebook, "
                    "and were not made from the records, state that with --public-labels.",
                    table.withheldLabels.size()));
    table.dialect.forms = m_forms;
    table.notes = m_notes;
    return table;
}

} // namespace understudy
