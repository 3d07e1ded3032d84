#pragma once

#include "app/gui/data/table_look.h"
#include "app/gui/shell/session.h"

namespace understudy {

/// The table that the Data page's panels work on: the open data, or the chosen one of linked
/// tables.
class ShownTable : public QObject {
    Q_OBJECT

public:
    ShownTable(Session& session, QObject* parent);

    Session& session() const { return m_session; }
    JobRunner& jobs() const { return m_session.jobs(); }
    bool isPrivate() const { return m_session.isPrivate(); }

    /// Empty unless the tables are linked.
    const QString& name() const { return m_name; }
    void choose(const QString& name);

    /// As it was read; null while no data is open.
    const Source* source() const;
    /// The session's, with this table's schema and order in place of the links.
    const Request& request() const { return m_request; }
    /// The session's request with the declarations of `own`, which is an edited request().
    Request merged(const Request& own) const;

    /// Whether it has a schema: it is neither public nor left out, and the links are sound.
    bool isDeclarable() const { return m_isDeclarable; }
    /// Whether a label may be among its columns.
    bool takesLabel() const;
    /// Its own columns, and then those of its ancestors that its expressions and rules may read.
    QStringList readableColumns() const;

    /// For a job that looks at its records. It needs a table that isDeclarable().
    TableLook look() const;

signals:
    /// It is another table, or has another place among the links.
    void sourceChanged();

private:
    void follow(bool isOtherSource);

    Session& m_session;
    QString m_name;
    Request m_request;
    Links m_surroundings; ///< The links without this table's schema.
    QStringList m_inherited;
    bool m_isDeclarable = false;
};

} // namespace understudy
