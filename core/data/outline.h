#pragma once

#include "core/data/dialect.h"
#include "core/data/picture.h"

#include <QStringList>

namespace understudy {

enum class DataKind { Table, Images, Vectors };

/// "table", "images" or "vectors", as files and JSON output spell it.
QString kindName(DataKind kind);

/// What is public about a data set before anything is paid for. It has no row count.
struct Outline {
    DataKind kind = DataKind::Table;
    QStringList columns;
    QString labelColumn; ///< For images and vectors that came with classes.
    Dialect dialect;
    std::optional<ImageShape> shape; ///< Empty when the images' size is still to be found.
    std::size_t dimension = 0;       ///< Of vectors.

    /// The index of the column with this name. Throws BadInput, listing the names, if none has it.
    std::size_t column(const QString& name) const;
};

} // namespace understudy
