#include "core/workflow/release/dictionary.h"

#include "core/base/phrase.h"
#include "core/data/cells.h"
#include "core/data/schema_json.h"
#include "core/io/tables/csv.h"
#include "core/workflow/linked/fresh_keys.h"
#include "core/workflow/release/support.h"

#include <algorithm>

namespace understudy {
namespace {

QString noteOnColumn(const Column& column, const Domain& domain) {
    if (column.type == ColumnType::Identifier)
        return phrase("Made-up ids, which have nothing to do with the real ones.");
    if (!column.isModelled())
        return phrase("Always empty.");
    QStringList sentences;
    if (!column.formula.isEmpty())
        sentences << phrase("Worked out as %1.", column.formula);
    if (!column.other.isEmpty())
        sentences << phrase("\"%1\" stands for all values that are not listed.", column.other);
    if (column.perPerson && domain.hasHistories)
        sentences << phrase("The same in all rows of one person.");
    return sentences.join(' ');
}

QString originOf(const Column& column, const ColumnSpec& spec) {
    if (!column.isModelled() || !column.formula.isEmpty())
        return {};
    if (spec.takenFromData)
        return phrase("copied from the real records");
    if (spec.values || !spec.groups.empty() || (spec.min && spec.max))
        return phrase("declared");
    return spec.min || spec.max ? phrase("partly declared") : phrase("found with noise");
}

/// `model` has the columns as they were modelled, and `written` as they are exported.
std::vector<DictionaryEntry> entriesOfTable(const Domain& written, const Domain& model,
                                            const Schema& schema, const CountNoise& noise) {
    std::vector<DictionaryEntry> entries;
    for (std::size_t index = 0; index < written.columns.size(); ++index) {
        const Column& column = written.columns[index];
        if (column.type == ColumnType::Drop)
            continue;
        const Column& noted = column.isModelled() ? model.columns[index] : column;
        DictionaryEntry entry{.table = noise.table,
                              .column = column.name,
                              .type = typeName(column.type),
                              .values = column.isModelled() ? column.values : QStringList(),
                              .pattern = column.pattern,
                              .origin = originOf(noted, schema.specOf(column.name)),
                              .note = noteOnColumn(noted, model)};
        const ColumnForm form = written.dialect.forms.value(column.name);
        entry.label = form.label;
        for (const auto& [value, label] : form.valueLabels)
            entry.valueLabels << value + " = " + label;
        if (column.isNumeric() && noted.formula.isEmpty()) {
            const CellCodec codec(column, written.dialect);
            entry.least = codec.format(column.min);
            entry.most = codec.format(column.max);
        }
        if (column.nullable && column.isModelled())
            entry.missing = column.missingMarker;
        if (const auto found = noise.columns.find(column.name); found != noise.columns.end())
            entry.noise = found->second;
        entries.push_back(std::move(entry));
    }
    return entries;
}

std::vector<DictionaryEntry> entriesOfLinked(const LinkedModel& model,
                                             const std::vector<CountNoise>& noise) {
    const Links& links = model.links();
    std::vector<DictionaryEntry> entries;
    for (std::size_t index = 0; index < model.tables().size(); ++index) {
        const LinkedTable& table = links.table(model.tables()[index].name);
        const Domain& domain = model.tables()[index].model->domain();
        const Domain written = exportedDomain(links, table, domain);
        const auto keys = foreignKeysOf(links, table, written);
        for (DictionaryEntry& entry : entriesOfTable(written, domain, table.schema, noise[index])) {
            const auto key =
                std::ranges::find(keys, entry.column, &NamedStream::ForeignKey::column);
            if (key != keys.end())
                entry.note =
                    (entry.note + ' ' +
                     phrase("Joins \"%1\" of the table \"%2\".", key->tableColumn, key->table))
                        .trimmed();
            entries.push_back(std::move(entry));
        }
    }
    if (model.tables().size() == links.tables.size())
        return entries;
    // A model shows its public tables only among those that it draws.
    Random random(0);
    for (const DrawnTable& table : model.drawTables(1, {Selection()}, random)) {
        if (!links.table(table.name).isPublic)
            continue;
        for (const Column& column : table.domain.columns)
            entries.push_back(
                {.table = table.name,
                 .column = column.name,
                 .type = typeName(ColumnType::Text),
                 .origin = phrase("declared"),
                 .note = phrase("Real, and copied from a table that was declared public.")});
    }
    return entries;
}

std::vector<DictionaryEntry> entriesOfArrays(const Domain& domain) {
    std::vector<DictionaryEntry> entries;
    if (domain.kind == DataKind::Images)
        entries.push_back(
            {.column = "images",
             .type = "image",
             .least = "0",
             .most = "255",
             .pattern = domain.shape.toText(),
             .note = phrase("Each is %1 in height, width and channels.", domain.shape.toText())});
    else
        entries.push_back({.column = "features",
                           .type = "vector",
                           .pattern = QString::number(domain.dimension),
                           .note = domain.encoder.isEmpty()
                                       ? phrase("%1 numbers each.", domain.dimension)
                                       : phrase("%1 numbers each: the code of an image by %2.",
                                                domain.dimension, domain.encoder)});
    if (domain.classes.empty())
        return entries;
    entries.push_back({.column = "labels",
                       .type = typeName(ColumnType::Category),
                       .note = phrase("The class of each.")});
    for (const ClassLabel& label : domain.classes)
        entries.back().values << label.name;
    return entries;
}

QString describeRange(const DictionaryEntry& entry) {
    constexpr qsizetype mostListed = 8;
    if (!entry.least.isEmpty())
        return phrase("%1 to %2", entry.least, entry.most);
    const QStringList& values = entry.valueLabels.isEmpty() ? entry.values : entry.valueLabels;
    const QString listed = values.mid(0, mostListed).join(", ");
    return values.size() > mostListed ? phrase("%1 and %2 more", listed, values.size() - mostListed)
                                      : listed;
}

} // namespace

std::vector<DictionaryEntry> dataDictionary(const Run& run) {
    const Domain& domain = run.model->domain();
    if (domain.kind != DataKind::Table)
        return entriesOfArrays(domain);
    if (const auto* linked = dynamic_cast<const LinkedModel*>(run.model.get()))
        return entriesOfLinked(*linked, countNoise(run));
    return entriesOfTable(domain, domain, run.statement.request.schema, countNoise(run).front());
}

QByteArray dictionaryCsv(const std::vector<DictionaryEntry>& entries) {
    // Without the byte order mark, a spreadsheet guesses another encoding.
    std::string text = "\xEF\xBB\xBF"
                       "table,column,type,values,minimum,maximum,pattern,can_be_missing,missing_as,"
                       "origin,count_noise,note,label,value_labels\n";
    for (const DictionaryEntry& entry : entries) {
        for (const QString& cell :
             QStringList{entry.table, entry.column, entry.type, entry.values.join(" | "),
                         entry.least, entry.most, entry.pattern, entry.missing ? "yes" : "no",
                         entry.missing.value_or(QString()), entry.origin,
                         entry.noise ? QString::number(*entry.noise, 'f', 1) : QString(),
                         entry.note, entry.label, entry.valueLabels.join(" | ")}) {
            appendCsvCell(cell.toStdString(), ',', text);
            text += ',';
        }
        text.back() = '\n';
    }
    return QByteArray::fromStdString(text);
}

std::vector<QStringList> dictionaryTable(const std::vector<DictionaryEntry>& entries) {
    std::vector<QStringList> rows{{phrase("Column"), phrase("Type"), phrase("Holds")}};
    for (const DictionaryEntry& entry : entries) {
        QStringList parts{describeRange(entry), entry.note};
        if (entry.missing)
            parts.front() +=
                parts.front().isEmpty() ? phrase("Can be missing") : phrase(", or missing");
        parts.prepend(entry.label);
        parts.removeAll(QString());
        rows.push_back({entry.table.isEmpty() ? entry.column : entry.table + '.' + entry.column,
                        entry.type, parts.join('\n')});
    }
    return rows;
}

} // namespace understudy
