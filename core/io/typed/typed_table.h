#pragma once

#include "core/io/typed/typed_column.h"

#include <deque>

namespace understudy {

/// A column as a typed file declares it.
struct TypedField {
    QString name;
    ColumnForm form;
};

/// Puts a Dataset together from the columns of a typed file, or of several files that are its
/// parts.
class TypedTableBuilder {
public:
    /// `place` names the table in messages.
    explicit TypedTableBuilder(QString place) : m_place(std::move(place)) {}

    /// Starts a part, and returns a builder for each of its fields. Throws BadInput for names that
    /// are blank or repeat, and for fields that are not those of the earlier parts.
    std::vector<TypedColumnBuilder*> begin(const std::vector<TypedField>& fields);

    /// Makes room for this many more rows. Throws BadInput beyond the limit on cells.
    void reserve(std::size_t rows);
    /// The same check, for a reader that cannot know its rows ahead.
    void checkSize() const;

    /// Gives the rows of the parts so far this cell in a column that the files themselves lack.
    void fill(const QString& name, const QString& cell);

    /// For the data holder.
    void note(const QString& text);

    /// Value labels stay with their columns only if they are stated to be public. Throws BadInput
    /// when there is no record, or the columns differ in length.
    Dataset finish(bool hasPublicLabels);

private:
    void checkCells(std::size_t rows) const;
    void noteForm(TypedColumnBuilder& column);

    QString m_place;
    std::deque<TypedColumnBuilder> m_columns;
    std::size_t m_ownColumns = 0;      ///< The first ones, which the files hold.
    QMap<QString, ColumnForm> m_forms; ///< What covers the cells of all finished parts.
    QStringList m_notes;
};

} // namespace understudy
