#include "app/gui/data/declaration_history.h"

#include "core/data/rules/schema_expressions.h"
#include "core/data/schema_json.h"
#include "widgets/schema_edits.h"

namespace understudy {
namespace {

class Step : public QUndoCommand {
public:
    Step(const QString& title, Session& session, Request after)
        : QUndoCommand(title),
          m_session(session),
          m_before(session.request()),
          m_after(std::move(after)) {}

    void undo() override { apply(m_before); }
    void redo() override { apply(m_after); }

private:
    /// The budget and the method stay as they are now.
    void apply(const Request& declared) {
        Request request = m_session.request();
        request.schema = declared.schema;
        request.label = declared.label;
        request.unit = declared.unit;
        request.order = declared.order;
        request.rowsAreUnit = declared.rowsAreUnit;
        m_session.setRequest(request);
    }

    Session& m_session;
    Request m_before;
    Request m_after;
};

/// The fault of a schema whose rules or expressions do not fit the data's columns.
std::optional<Error> misfitOf(const Schema& schema, const Source& source) {
    try {
        Outline outline = source.data->outline();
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

} // namespace

DeclarationHistory::DeclarationHistory(Session& session, QObject* parent)
    : QUndoStack(parent), m_session(session) {
    connect(&session, &Session::opened, this, &QUndoStack::clear);
}

bool DeclarationHistory::change(const QString& title, const std::function<void(Request&)>& edit) {
    Request request = m_session.request();
    try {
        edit(request);
        checkSchema(request.schema);
        // A schema that is at fault already must stay open to repair, step by step.
        if (const Source* source = m_session.source();
            source && !misfitOf(m_session.request().schema, *source)) {
            if (const std::optional<Error> misfit = misfitOf(request.schema, *source))
                throw Error(*misfit);
        }
    } catch (...) {
        emit refused(currentError().message());
        return false;
    }
    if (request != m_session.request())
        push(new Step(title, m_session, std::move(request)));
    return true;
}

} // namespace understudy
