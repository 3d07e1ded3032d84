#include "core/workflow/linked/linked_model.h"

#include "core/base/packing.h"
#include "core/data/schema_json.h"
#include "core/methods/marginals/marginal_methods.h"
#include "core/methods/written_model.h"
#include "core/workflow/linked/fresh_keys.h"
#include "core/workflow/linked/join.h"
#include "core/workflow/release/sampling.h"

#include <QCborArray>
#include <QCborMap>

#include <algorithm>
#include <numeric>

namespace understudy {
namespace {

constexpr int linkedVersion = 1;
/// Rows are drawn with their parents' cells beside them, so this many at a time bounds the memory.
constexpr std::size_t rowsInDraw = 200'000;

TableRows drawChildren(const LinkedTable& table, const Model& model, const Domain& parent,
                       const TableRows& parents, bool keepsInherited, Random& random,
                       const Progress& progress) {
    const std::vector<Column>& columns = model.domain().columns;
    TableRows all;
    all.records.columns.resize(columns.size());
    for (std::size_t first = 0; first < parents.records.size;) {
        progress.report(phrase("Drawing \"%1\"", table.name),
                        static_cast<double>(first) / parents.records.size);
        const Frame frame = frameUnder(table, columns, parent, parents, first, rowsInDraw);
        if (frame.rows.size == 0)
            continue;
        TableRows some = completeFrame(model, frame, parents, random);
        for (std::size_t index = 0; index < columns.size() && !keepsInherited; ++index) {
            if (columns[index].inherited)
                some.records.columns[index] = {};
        }
        all.records.append(some.records);
        all.units.insert(all.units.end(), some.units.begin(), some.units.end());
    }
    return all;
}

QCborMap savedPublicTable(const LinkedModel::PublicTable& table) {
    QCborArray columns;
    for (std::size_t index = 0; index < table.domain.columns.size(); ++index) {
        const Column& column = table.domain.columns[index];
        QStringList cells;
        for (std::size_t row = 0; row < table.records.size; ++row) {
            const double cell =
                column.isModelled() ? table.records.columns[index][row] : std::nan("");
            cells << (std::isnan(cell) ? QString() : column.values[static_cast<qsizetype>(cell)]);
        }
        columns << QCborMap{{"name", column.name}, {"cells", QCborArray::fromStringList(cells)}};
    }
    const Domain form{.columns = {{.name = "-"}}, .dialect = table.domain.dialect};
    return {{"name", table.name},
            {"columns", columns},
            {"form", QCborMap::fromJsonObject(domainToJson(form))}};
}

LinkedModel::PublicTable loadedPublicTable(const QCborValue& stored) {
    Dataset data{.dialect = domainFromJson(stored["form"].toMap().toJsonObject()).dialect};
    for (const QCborValue column : stored["columns"].toArray()) {
        std::vector<std::string> cells;
        for (const QCborValue cell : column["cells"].toArray())
            cells.push_back(cell.toString().toStdString());
        requireSound(data.columns.empty() || cells.size() == data.size);
        data.size = cells.size();
        data.columns.push_back(TextColumn::fromCells(column["name"].toString(), cells));
    }
    requireSound(!data.columns.empty());
    return LinkedModel::PublicTable::copyOf(stored["name"].toString(), data);
}

} // namespace

LinkedModel::PublicTable LinkedModel::PublicTable::copyOf(const QString& name,
                                                          const Dataset& data) {
    PublicTable table{
        name,
        {.records = std::max(1.0, static_cast<double>(data.size)), .dialect = data.dialect},
        {.size = data.size}};
    for (const TextColumn& text : data.columns) {
        Column& column = table.domain.columns.emplace_back(Column{.name = text.name});
        std::vector<double> cellOfText;
        for (std::size_t code = 0; code < text.distinct(); ++code) {
            cellOfText.push_back(text.text(code).empty() ? std::nan("") : column.values.size());
            if (!text.text(code).empty())
                column.values << QString::fromUtf8(QByteArrayView(text.text(code)));
        }
        std::vector<double>& cells = table.records.columns.emplace_back();
        for (std::size_t row = 0; row < data.size && column.isModelled(); ++row)
            cells.push_back(cellOfText[text.codes[row]]);
    }
    return table;
}

LinkedModel::LinkedModel(Links links, std::vector<Table> tables,
                         std::vector<PublicTable> publicTables)
    : Model(exportedDomain(links, links.table(links.person), tables.front().model->domain())),
      m_links(std::move(links)),
      m_tables(std::move(tables)),
      m_publicTables(std::move(publicTables)) {}

Records LinkedModel::sample(std::size_t count, const Selection& selection, Random& random) const {
    Records records = drawRecords(*m_tables.front().model, count, selection, random);
    for (std::size_t index = 0; index < records.columns.size(); ++index) {
        if (!domain().columns[index].isModelled())
            records.columns[index] = {};
    }
    records.people.resize(count);
    std::iota(records.people.begin(), records.people.end(), 0);
    return records;
}

std::vector<DrawnTable> LinkedModel::drawTables(std::size_t people,
                                                std::vector<Selection> selections, Random& random,
                                                const Progress& progress) const {
    const auto count = static_cast<double>(m_tables.size());
    std::vector<TableRows> rows;
    rows.push_back(TableRows::ofPeople(RecordDrawer(*m_tables.front().model, std::move(selections))
                                           .draw(people, random, progress.part(0, 1 / count))));
    for (std::size_t index = 1; index < m_tables.size(); ++index) {
        const LinkedTable& table = m_links.table(m_tables[index].name);
        const std::size_t parent =
            std::ranges::find(m_tables, table.parent, &Table::name) - m_tables.begin();
        rows.push_back(drawChildren(table, *m_tables[index].model, m_tables[parent].model->domain(),
                                    rows[parent], !m_links.childrenOf(table.name).empty(), random,
                                    progress.part(index / count, (index + 1) / count)));
    }
    std::vector<DrawnTable> drawn;
    for (std::size_t index = 0; index < m_tables.size(); ++index) {
        const QString& name = m_tables[index].name;
        drawn.push_back(
            {name, exportedDomain(m_links, m_links.table(name), m_tables[index].model->domain()),
             std::move(rows[index].records)});
    }
    addFreshKeys(m_links, drawn);
    for (const PublicTable& table : m_publicTables)
        drawn.push_back({table.name, table.domain, table.records});
    const QStringList names = m_links.names();
    std::ranges::sort(drawn, {},
                      [&](const DrawnTable& table) { return names.indexOf(table.name); });
    return drawn;
}

std::vector<View> LinkedModel::views() const {
    return m_tables.front().model->views();
}

ModelWording LinkedModel::wording() const {
    ModelWording words = Model::wording();
    QStringList limits;
    words.links.emplace();
    for (const Table& table : m_tables) {
        limits << phrase("%1 in \"%2\"", table.limit, table.name);
        const std::vector<Column>& columns = table.model->domain().columns;
        for (MeasuredLink link :
             table.model->wording().links.value_or(std::vector<MeasuredLink>())) {
            for (QString& name : link.columns) {
                const auto column = std::ranges::find(columns, name, &Column::name);
                name = column != columns.end() && column->inherited
                           ? name
                           : inheritedName(table.name, name);
            }
            words.links->push_back(std::move(link));
        }
    }
    words.mechanism = phrase("In each table, a person's rows together moved no answer further than "
                             "this many could: %1.",
                             limits.join(", "));
    words.unsuitableUses << phrase(
        "Links between the rows of two tables that hang from one parent, and patterns across more "
        "than two rows. Each synthetic row follows from its ancestors and the row before it "
        "alone.");
    return words;
}

QCborMap LinkedModel::save() const {
    QCborArray tables;
    for (const Table& table : m_tables)
        tables << QCborMap{
            {"name", table.name},
            {"limit", table.limit},
            {"domain", QCborMap::fromJsonObject(domainToJson(table.model->domain()))},
            {"state", table.model->save()}};
    QCborArray copies;
    for (const PublicTable& table : m_publicTables)
        copies << savedPublicTable(table);
    return {{"linked_version", linkedVersion}, {"tables", tables}, {"public", copies}};
}

std::shared_ptr<const LinkedModel> LinkedModel::load(const Links& links, const QCborMap& state) {
    if (state.value("linked_version").toInteger() > linkedVersion)
        throw badInput(phrase("This model was made by a newer version of Understudy."),
                       phrase("Update Understudy to use it."));
    requireSound(state.value("linked_version") == linkedVersion);
    checkLinks(links);
    const QCborArray stored = state.value("tables").toArray();
    std::vector<Table> tables;
    for (const LinkedTable* table : links.privateTables()) {
        const QCborValue one = stored.at(std::ssize(tables));
        const Domain domain = domainFromJson(one["domain"].toMap().toJsonObject());
        requireSound(one["name"].toString() == table->name &&
                     domain.hasHistories != tables.empty());
        const auto parent = std::ranges::find(tables, table->parent, &Table::name);
        for (const Column& column : domain.columns)
            requireSound(!column.inherited || (parent != tables.end() &&
                                               column == asInherited(parent->model->domain(),
                                                                     table->parent, column.name)));
        tables.push_back({table->name, loadModel(aimMethod(), domain, one["state"].toMap()),
                          static_cast<int>(one["limit"].toInteger())});
    }
    std::vector<PublicTable> copies;
    for (const QCborValue copy : state.value("public").toArray())
        requireSound(links.table(copies.emplace_back(loadedPublicTable(copy)).name).isPublic);
    requireSound(tables.size() + copies.size() == links.tables.size());
    return std::make_shared<const LinkedModel>(links, std::move(tables), std::move(copies));
}

std::vector<NamedStream> streamsOf(const std::vector<DrawnTable>& tables, const Links& links) {
    std::vector<NamedStream> streams;
    for (const DrawnTable& table : tables) {
        const auto next = [&table, done = std::size_t{0}](std::size_t count) mutable {
            std::vector<std::size_t> rows(count);
            std::iota(rows.begin(), rows.end(), std::exchange(done, done + count));
            return table.records.select(rows);
        };
        const LinkedTable& own = links.table(table.name);
        NamedStream& named = streams.emplace_back();
        named.name = table.name;
        named.stream = {table.domain, table.records.size, next};
        named.key = !own.isPublic || links.isReferredTo(own.name) ? own.key : QString();
        named.foreignKeys = foreignKeysOf(links, own, table.domain);
    }
    return streams;
}

} // namespace understudy
