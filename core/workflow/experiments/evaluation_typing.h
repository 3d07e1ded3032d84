#pragma once

#include "core/data/dataset.h"
#include "core/evaluate/comparison.h"

namespace understudy {

struct Sides {
    const Dataset& real;
    const Dataset& synthetic;
    const Dataset& test; ///< It may have no records.
};

struct Typed {
    Comparison comparison;
    QStringList notes;
    QStringList absentColumns; ///< See Evaluation.
    QStringList copiedColumns;
};

/// The images' stated size, or else their median one, at most 128 pixels long.
ImageShape shapeOf(const Dataset& data);
Grid<std::uint8_t> pixelsOf(const Dataset& data, ImageShape shape);
/// Each record's index among `classes`, which gains those that it lacks; empty without labels.
std::vector<int> labelsOf(const Dataset& data, const QString& label,
                          std::vector<ClassLabel>& classes);

/// Brings three data sets into one domain. `columns` says how to read each column of a real table.
/// Images are scaled to the smaller side's size, and classes are matched by name or else by number.
Typed typeAlike(const Sides& sides, std::vector<Column> columns, const QString& label);

/// Groups each side's rows of a table by `person`, in the order of the column `order` or else of
/// the file. A row without an id, or on a side without the column, is a person of its own.
void findPeople(const Sides& sides, const QString& person, const QString& order,
                Comparison& comparison);

} // namespace understudy
