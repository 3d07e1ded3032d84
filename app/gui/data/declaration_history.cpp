#include "app/gui/data/declaration_history.h"

#include "core/data/rules/schema_expressions.h"
#include "core/data/schema_json.h"
#include "core/workflow/run/prepare.h"
#include "widgets/link_edits.h"
#include "widgets/schema_edits.h"

namespace understudy {
namespace {

class Step : public QUndoCommand {
public:
    Step(const QString& title, ShownTable& table, Request after)
        : QUndoCommand(title),
          m_table(table),
          m_tableName(table.name()),
          m_before(table.session().request()),
          m_after(std::move(after)) {}

    void undo() override { apply(m_before); }
    void redo() override { apply(m_after); }

private:
    /// The budget and the method stay as they are now.
    void apply(const Request& declared) {
        Request request = m_table.session().request();
        request.links = declared.links;
        request.schema = declared.schema;
        request.label = declared.label;
        request.unit = declared.unit;
        request.order = declared.order;
        request.rowsAreUnit = declared.rowsAreUnit;
        m_table.session().setRequest(request);
        m_table.choose(m_tableName);
    }

    ShownTable& m_table;
    QString m_tableName; ///< It is shown again, so that no step is undone out of sight.
    Request m_before;
    Request m_after;
};

/// The fault of a schema whose rules or expressions do not fit the data's columns.
std::optional<Error> misfitOf(const Schema& schema, const ShownTable& table) {
    try {
        Outline outline = table.source()->data->outline();
        outline.columns = table.readableColumns();
        checkExpressions(schema, outline.columns);
        outline.columns = withFormulaColumns(outline.columns, schema);
        // Asking for a column that is not there throws, and says which there are.
        for (const Rule& rule : schema.rules)
            std::ranges::for_each(rule.columns, [&](const QString& name) { outline.column(name); });
        return {};
    } catch (const Error& error) {
        return error;
    }
}

/// Why no run would start with the links and their schemas, whatever the records hold.
std::optional<Error> misfitOf(const Links& links, const Source& source) {
    try {
        (void)prepare(withoutPrivateRecords(source, links), {.links = links});
        return {};
    } catch (const Error& error) {
        return error;
    }
}

/// What is at fault already must stay open to repair, step by step.
template <class Declared, class Data>
void refuseNewMisfit(const Declared& before, const Declared& after, const Data& data) {
    if (const std::optional<Error> misfit = misfitOf(after, data);
        misfit && !misfitOf(before, data))
        throw Error(*misfit);
}

} // namespace

DeclarationHistory::DeclarationHistory(ShownTable& table, QObject* parent)
    : QUndoStack(parent), m_table(table) {
    connect(&table.session(), &Session::opened, this, &QUndoStack::clear);
}

bool DeclarationHistory::record(const QString& title, const std::function<Request()>& declare) {
    try {
        Request request = declare();
        if (request != m_table.session().request())
            push(new Step(title, m_table, std::move(request)));
        return true;
    } catch (...) {
        emit refused(currentError().message());
        return false;
    }
}

bool DeclarationHistory::change(const QString& title, const std::function<void(Request&)>& edit) {
    return record(title, [&] {
        const Session& session = m_table.session();
        Request own = m_table.request();
        edit(own);
        checkSchema(own.schema);
        if (m_table.source() != nullptr)
            refuseNewMisfit(m_table.request().schema, own.schema, m_table);
        Request request = m_table.merged(own);
        if (session.isLinked())
            refuseNewMisfit(session.request().links, request.links, *session.source());
        return request;
    });
}

bool DeclarationHistory::changeLinks(const QString& title,
                                     const std::function<void(Links&)>& edit) {
    const Session& session = m_table.session();
    return session.isLinked() && record(title, [&] {
               Request request = session.request();
               edit(request.links);
               fitLinks(request.links, *session.source());
               refuseNewMisfit(session.request().links, request.links, *session.source());
               return request;
           });
}

void DeclarationHistory::replaceLinks(const QString& title, const Links& links) {
    record(title, [&] {
        Request request = m_table.session().request();
        request.links = links;
        fitLinks(request.links, *m_table.session().source());
        return request;
    });
}

} // namespace understudy
