#include "core/data/outline.h"

#include "core/base/error.h"

namespace understudy {

QString kindName(DataKind kind) {
    return kind == DataKind::Table ? "table" : kind == DataKind::Images ? "images" : "vectors";
}

std::size_t Outline::column(const QString& name) const {
    constexpr qsizetype mostListed = 30;
    const qsizetype index = columns.indexOf(name);
    if (index >= 0)
        return static_cast<std::size_t>(index);
    const QString listed =
        columns.mid(0, mostListed).join(", ") + (columns.size() > mostListed ? ", …" : "");
    throw badInput(phrase("The data has no column \"%1\".", name),
                   columns.isEmpty() ? phrase("Give the records a labels file with that column.")
                                     : phrase("Its columns are: %1.", listed));
}

} // namespace understudy
