#pragma once

#include "app/gui/data/shown_table.h"

#include <QUndoStack>

namespace understudy {

/// Changes to what the holder declares (the schema, the label, the unit and the links), with undo.
class DeclarationHistory : public QUndoStack {
    Q_OBJECT

public:
    DeclarationHistory(ShownTable& table, QObject* parent);

    /// Lets `edit` change a copy of the table's request, as one step named `title`. If it throws,
    /// or the schema then contradicts itself or names a column that is not there, nothing changes
    /// and refused() says why.
    bool change(const QString& title, const std::function<void(Request&)>& edit);
    /// The same for the session's links. Schemas lose what no longer fits them. Links that are
    /// refused already stay open to any change.
    bool changeLinks(const QString& title, const std::function<void(Links&)>& edit);
    /// Takes links as they are, even if the holder has yet to give the people's table its key.
    void replaceLinks(const QString& title, const Links& links);

signals:
    void refused(const QString& message);

private:
    bool record(const QString& title, const std::function<Request()>& declare);

    ShownTable& m_table;
};

} // namespace understudy
