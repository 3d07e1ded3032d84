#include "core/workflow/linked/linked_fit.h"

#include "core/data/layout/table_layout.h"
#include "core/data/rules/rules.h"
#include "core/discovery/child_counts.h"
#include "core/discovery/stages.h"
#include "core/methods/written_model.h"
#include "core/workflow/linked/join.h"
#include "core/workflow/linked/linked_model.h"
#include "core/workflow/linked/linked_source.h"
#include "core/workflow/sources/test_share.h"

#include <algorithm>

namespace understudy {
namespace {

/// A table is fitted under this many drawn people, or under so many as have this many rows in it.
constexpr std::size_t framePeople = 30'000;
constexpr std::size_t mostFrameRows = 60'000;

/// The people's table, with all the joined tables linked to it.
std::shared_ptr<const Dataset> guardedTables(const Source& source, const Prepared& prepared) {
    const Request& request = prepared.request;
    const Links& links = request.links;
    const Source kept = withPeople(source, links, *keptData(source, request));
    auto all = std::make_shared<Dataset>();
    all->columns = {TextColumn{.name = prepared.plan.unit().personColumn}};
    for (const JoinedTable& joined : joinTables(kept, links))
        all->linked.push_back(joined.data);
    return all;
}

class LinkedFit {
public:
    LinkedFit(const Prepared& prepared, Curator& curator, const ViewCallback& show)
        : m_prepared(prepared),
          m_links(prepared.request.links),
          m_order(m_links.privateTables()),
          m_curator(curator),
          m_show(show) {}

    void fitTable(std::size_t index, const Progress& progress) {
        const LinkedTable& table = *m_order[index];
        const Prepared& run = m_prepared.tables[index];
        const std::unique_ptr<Curator> curator =
            m_curator.openTable(index, m_curator.claim(m_prepared.plan.steps()[index].name),
                                run.plan.unit().maxRows, run.plan.steps());
        const std::size_t parent =
            std::ranges::find(m_tables, table.parent, &LinkedModel::Table::name) - m_tables.begin();
        Setting setting = run.setting;
        if (std::optional<std::vector<Column>>& inherited = setting.declarations.inherited) {
            const Domain& above = m_tables[parent].model->domain();
            for (Column& column : *inherited) {
                column = asInherited(above, table.parent, column.name);
                for (QString& value : column.values)
                    value = QString::fromStdString(
                        respelt(value.toStdString(), above.dialect, setting.outline.dialect));
            }
        }
        const Discovered found =
            discoverJoined(table, *curator, setting.declarations, progress.part(0, 0.15));
        const auto warn = [&](const QString& text) {
            m_warnings << phrase("Table \"%1\": %2", table.name, text);
        };
        std::ranges::for_each(found.warnings, warn);

        const std::optional<Frame> frame =
            index == 0 ? std::nullopt : std::optional(frameToFit(table, found.domain, parent));
        const Domain modelled = modelledDomain(found.domain);
        const std::shared_ptr<const Model> model =
            asWritten(found.domain, run.method->fit({*curator, modelled, found.records, setting,
                                                     progress.part(0.15, 1), m_show, warn, nullptr,
                                                     frame ? &*frame : nullptr}));
        m_tables.push_back({table.name, model, curator->plan().unit().maxRows});
        Random& random = m_curator.random();
        if (m_links.childrenOf(table.name).empty())
            m_rows.emplace_back();
        else if (frame)
            m_rows.push_back(completeFrame(*model, *frame, m_rows[parent], random));
        else
            m_rows.push_back(drawPeople(*model, random));
    }

    const QStringList& warnings() const { return m_warnings; }
    const std::vector<LinkedModel::Table>& tables() const { return m_tables; }

private:
    Discovered discoverJoined(const LinkedTable& table, Curator& curator,
                              const Declarations& declarations, const Progress& progress) const {
        const std::vector<const LinkedTable*> children = m_links.childrenOf(table.name);
        std::vector<Allowance> forCounts =
            curator.claim(childCountsStep(0).name).split(children.size());
        Discovered found = discoverDomain(curator, declarations, progress, m_order.size());
        for (std::size_t child = 0; child < children.size(); ++child) {
            const std::size_t index =
                curator.outline().column(childCountName(children[child]->name));
            boundChildCounts(curator, std::move(forCounts[child]), index,
                             found.domain.columns[index]);
        }
        found.records.columns = encodeTable(curator, found.domain, progress.part(0.75, 1)).columns;
        return found;
    }

    /// Rows that a rule would stop are near enough to fit on, and drawing them cannot fail.
    static TableRows drawPeople(const Model& model, Random& random) {
        return TableRows::ofPeople(model.sample(framePeople, {}, random));
    }

    Frame frameToFit(const LinkedTable& table, const Domain& domain, std::size_t parent) {
        const Domain& above = m_tables[parent].model->domain();
        TableRows& parents = m_rows[parent];
        // Where the noise left no children, or no parents, there must still be a model.
        if (parents.records.size == 0) {
            parents = TableRows::ofPeople({.size = 1});
            for (const Column& column : above.columns)
                parents.records.columns.emplace_back(column.isModelled() ? 1 : 0, column.min);
        }
        std::vector<double>& counts =
            parents.records.columns[indexOf(above.columns, childCountName(table.name))];
        if (std::ranges::max(counts) == 0)
            std::ranges::fill(counts, 1);
        std::size_t first = 0;
        return frameUnder(table, domain.columns, above, parents, first, mostFrameRows);
    }

    const Prepared& m_prepared;
    const Links& m_links;
    std::vector<const LinkedTable*> m_order;
    Curator& m_curator;
    const ViewCallback& m_show;
    std::vector<LinkedModel::Table> m_tables;
    std::vector<TableRows> m_rows; ///< A draw of each table that has children.
    QStringList m_warnings;
};

} // namespace

Run runLinked(const Source& given, const Prepared& prepared, Clearance clearance,
              const Progress& progress, const ViewCallback& show) {
    const Links& links = prepared.request.links;
    const Source source = withLinks(given, links);
    Curator curator(guardedTables(source, prepared), std::move(clearance), progress);
    Run run{.statement = beginStatement(source, prepared, curator.plan())};
    const ViewCallback shown = show ? show : ViewCallback([](const View&) {});
    LinkedFit fit(prepared, curator, shown);
    const auto count = static_cast<double>(prepared.tables.size());
    for (std::size_t index = 0; index < prepared.tables.size(); ++index)
        fit.fitTable(index, progress.part(index / count, (index + 1) / count));
    std::vector<LinkedModel::PublicTable> copies;
    for (const LinkedTable& table : links.tables) {
        if (table.isPublic)
            copies.push_back(
                LinkedModel::PublicTable::copyOf(table.name, *tableOf(source, table.name).data));
    }
    run.model = std::make_shared<const LinkedModel>(links, fit.tables(), std::move(copies));
    run.statement.warnings << fit.warnings();
    run.statement.steps = stepCosts(curator);
    return run;
}

} // namespace understudy
