#include "core/io/images/labels.h"

#include "core/base/error.h"
#include "core/io/arrays/array_files.h"

#include <QRegularExpression>

namespace understudy {
namespace {

std::optional<std::size_t> findLabels(const Dataset& table) {
    for (const char* name : {"label", "labels", "class", "class_name", "category", "target",
                             "diagnosis", "dx", "finding", "y"}) {
        for (std::size_t index = 0; index < table.columns.size(); ++index) {
            if (table.columns[index].name.compare(name, Qt::CaseInsensitive) == 0)
                return index;
        }
    }
    return std::nullopt;
}

/// Classes are exported, so a column named like an identifier must never become them by default.
bool namesPeople(const TextColumn& column) {
    static const QRegularExpression words(
        "patient|person|subject|participant|user|customer|client|member|student|employee|"
        "accession|account|identifier|passport|serial|e-?mail|phone|address|birth|"
        "^((first|last|full|given|family|sur|fore)[ _.-]?)?name$|^(case|study|record|visit)$|"
        "(^|[^a-z])(id|[pu]id|[gu]uid|(pat|case|study|record|visit)id|mrn|ssn|nhs|dob)($|[^a-z])|"
        "(^|[^a-z])(key|no|nr|nbr|num|number)[.]?$|#$|(?-i:[a-z](I[dD]|UID|MRN|No|Nr|Number|Key)$)",
        QRegularExpression::CaseInsensitiveOption);
    return column.name.contains(words);
}

} // namespace

Dataset readLabelsTable(const QString& path, const ReadOptions& options) {
    ReadOptions own = options;
    own.labelsFile.clear();
    own.imageShape.reset();
    Dataset table = readDataset(path, own);
    if (table.kind != DataKind::Table)
        throw badInput(phrase("%1 is not a table of labels.", path), phrase("Check --labels."));
    return table;
}

bool namesItsLabels(const Dataset& table) {
    return findLabels(table).has_value();
}

void chooseLabelColumn(Dataset& table, const QString& path) {
    const std::optional<std::size_t> named = findLabels(table);
    TextColumn* labels = named ? &table.columns[*named] : nullptr;
    if (labels == nullptr) {
        QStringList names;
        for (TextColumn& column : table.columns) {
            if (!namesPeople(column)) {
                labels = &column;
                names << column.name;
            }
        }
        if (names.size() > 1)
            throw badInput(phrase("The classes in %1 could be any of these columns: %2.", path,
                                  names.join(", ")),
                           phrase("Name one of them \"label\"."));
    }
    if (labels == nullptr)
        return;
    if (labels->name != labelColumnName())
        table.notes << phrase(
            "The classes come from the column \"%1\" of %2, and their names are published.",
            labels->name, path);
    for (TextColumn& column : table.columns) {
        if (column.name == labelColumnName())
            column.name = labels->name;
    }
    table.labelColumn = labels->name = labelColumnName();
}

} // namespace understudy
