#include "core/workflow/sources/code_list.h"

#include "core/base/error.h"
#include "core/data/spelling.h"
#include "core/io/files.h"
#include "core/io/read.h"

#include <QHash>
#include <QSet>
#include <QTemporaryDir>

namespace understudy {
namespace {

CodeList readListAs(const QString& path, const CodeListForm& form, ReadOptions options,
                    const Progress& progress) {
    if (form.wholeLines)
        options.separator = '\t';
    if (form.hasNames != false) {
        try {
            return {readDataset(path, options, progress), true};
        } catch (const Error& error) {
            // The reader refuses a first line that may be data.
            if (error.kind() != Error::Kind::BadInput)
                throw;
        }
    }
    const bool hasNames = form.hasNames.value_or(false);
    options.headerLine = hasNames ? 1 : 0;
    return {readDataset(path, options, progress), hasNames};
}

} // namespace

CodeList readCodeList(const QString& path, const CodeListForm& form, const Progress& progress) {
    CodeList list = readListAs(path, form, {}, progress);
    if (list.table.kind != DataKind::Table)
        throw badInput(phrase("\"%1\" holds no table.", path),
                       phrase("Choose a file with a column of codes."));
    return list;
}

CodeList codeListFromText(const QString& text, const CodeListForm& form) {
    const QTemporaryDir folder;
    const QString path = folder.filePath("list.csv");
    writeFile(path, text.toUtf8() + '\n');
    // Spreadsheets put tabs between the cells that are copied from them.
    return readListAs(path, form,
                      {.separator = text.contains('\t') ? std::optional('\t') : std::nullopt,
                       .encoding = "UTF-8"},
                      {});
}

void applyCodeList(ColumnSpec& spec, const Dataset& list, std::size_t codes,
                   std::optional<std::size_t> groups) {
    const QStringList markers = spec.missing.value_or(QStringList());
    QSet<QString> seen(markers.begin(), markers.end());
    QStringList values;
    std::vector<ValueGroup> grouped;
    QHash<QString, std::size_t> places;
    for (std::size_t row = 0; row < list.size; ++row) {
        const QString code = fromUtf8(trimmed(list.columns.at(codes).cell(row)));
        const QString name = groups ? fromUtf8(trimmed(list.columns.at(*groups).cell(row))) : code;
        if (code.isEmpty() || name.isEmpty() || seen.contains(code))
            continue;
        seen.insert(values.emplace_back(code));
        if (groups && !places.contains(name)) {
            places.insert(name, grouped.size());
            grouped.push_back({name});
        }
        if (groups)
            grouped[places.value(name)].values << code;
    }
    if (values.isEmpty())
        throw badInput(phrase("The list has no codes."), phrase("Choose another of its columns."));
    if (groups)
        spec.groups = std::move(grouped);
    spec.values = groups ? std::nullopt : std::optional(values);
    spec.keepsUngrouped = !groups && !spec.groups.empty();
}

} // namespace understudy
