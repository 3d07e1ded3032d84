#pragma once

#include "core/data/outline.h"
#include "core/data/schema.h"

#include <memory>

namespace understudy {

/// The distance of one column from another, which is modelled in its place.
struct Gap {
    QString since;
    double min = 0; ///< In the column's own units, or in days.
    double max = 0;
    bool inDays = false; ///< A date-time then has a time of day of its own.

    bool operator==(const Gap&) const = default;
};

/// A table column with every fact settled, by the schema or by private discovery.
struct Column {
    QString name;
    ColumnType type = ColumnType::Category;
    QStringList values; ///< Of a category. With none, the column is exported empty.
    double min = 0;     ///< Of a number or a time of any kind, in ColumnSpec's units.
    double max = 0;
    bool nullable = true;
    QString missingMarker;
    QString pattern;          ///< A DatePattern, or the text around a number, as in "$#" and "#%".
    int decimals = 0;         ///< As written. Those of an Integer are zeros; see resolution().
    QStringList otherMissing; ///< More texts that are read as missing.
    double step = 0; ///< Its numbers are multiples of this; 0 when the decimals say it all.
    QString other;   ///< The last of the values, if it stands for all that are not listed.
    char separator =
        0; ///< Between the items of a list, which is read as the nearest of the values.

    /// The UTC offsets that a date-time is written with, in minutes, the commonest first.
    std::vector<int> offsets;

    /// All rows of one person have the same cell, or the same id. It needs Domain::hasHistories.
    bool perPerson = false;
    /// It is a column of the parent table, and is given for each row. The parent's row then plays
    /// the person's part, so it is `perPerson` too.
    bool inherited = false;

    // How it is modelled, where that is not as it is written; see layout/table_layout.h.
    QString formula;
    QString lookedUpFrom; ///< The column that decides it, by a rule of allowed combinations.
    std::optional<Gap> gap;
    bool splitsClock = false; ///< A date-time is modelled as a day and a time of day.
    unsigned dayKinds = 0;    ///< A bit for each DayKind that occurs; 0 when all days are alike.
    /// Set in a modelled domain if a rule reads it: the numbers that must start a bin, or the
    /// categories that need one of their own. Missing cells then need one too.
    std::optional<std::vector<double>> edges;

    /// The file's codes for a missing cell, where several occur. See missingOfKind().
    QStringList missingKinds;

    static constexpr auto usualOther = "(other)";

    bool isOther(double cell) const { return !other.isEmpty() && cell == values.size() - 1.0; }
    /// Makes `text` stand for every value that is not listed.
    void addOther(const QString& text) {
        other = text;
        values.removeAll(other);
        values << other;
    }

    bool isNumeric() const { return isNumberType(type) || isTemporal(type); }
    /// Whether a method has anything to learn about it.
    bool isModelled() const {
        return isNumeric() || (type == ColumnType::Category && !values.isEmpty());
    }
    bool operator==(const Column&) const = default;
};

/// A class of images or vectors.
struct ClassLabel {
    QString name;
    std::optional<qint64> value; ///< Set when the label came in as an integer, which it keeps.

    /// The text that stands for this class in a Dataset's label column: the name alone, unless the
    /// value says something that the name does not.
    QString key() const;
    static ClassLabel fromKey(const QString& key);
    bool operator==(const ClassLabel&) const = default;
};

/// The space that records live in. Everything here is public or noisy.
struct Domain {
    DataKind kind = DataKind::Table;
    /// The noisy number of records, at least 1. It is also the default size of an export.
    double records = 1;

    std::vector<Column> columns;      ///< A table's columns in the file's order, dropped ones too.
    std::optional<std::size_t> label; ///< The index of a table's label column.
    bool hasHistories = false;        ///< Records come as people, each with their rows in order.
    std::optional<std::size_t> order; ///< The modelled column that rises along those rows, if any.
    std::vector<Rule> rules;
    Dialect dialect;
    /// Set in a domain that modelledDomain() made: the one that is exported.
    std::shared_ptr<const Domain> written;

    std::vector<ClassLabel> classes; ///< Of images or vectors; empty when they have no labels.
    ImageShape shape;
    std::size_t dimension = 0; ///< Of vectors.
    /// For vectors that are codes of images of `shape`: the Encoder's name and fingerprint.
    QString encoder;
    QString encoderFingerprint;

    bool operator==(const Domain&) const = default;
};

} // namespace understudy
