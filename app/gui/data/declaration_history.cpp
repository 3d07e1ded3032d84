#include "app/gui/data/declaration_history.h"

#include "core/data/schema_json.h"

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
        request.rowsAreUnit = declared.rowsAreUnit;
        m_session.setRequest(request);
    }

    Session& m_session;
    Request m_before;
    Request m_after;
};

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
    } catch (...) {
        emit refused(currentError().message());
        return false;
    }
    if (request != m_session.request())
        push(new Step(title, m_session, std::move(request)));
    return true;
}

} // namespace understudy
