#pragma once

#include "app/gui/shell/session.h"

#include <QUndoStack>

namespace understudy {

/// Changes to what the holder declares (the schema, the label and the unit), with undo.
class DeclarationHistory : public QUndoStack {
    Q_OBJECT

public:
    DeclarationHistory(Session& session, QObject* parent);

    /// Lets `edit` change a copy of the session's request, as one step named `title`. If it throws,
    /// or the schema then contradicts itself or names a column that is not there, nothing changes
    /// and refused() says why.
    bool change(const QString& title, const std::function<void(Request&)>& edit);

signals:
    void refused(const QString& message);

private:
    Session& m_session;
};

} // namespace understudy
