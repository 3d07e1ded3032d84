#pragma once

#include "app/gui/data/declaration_history.h"
#include "app/gui/data/link_findings.h"

#include <QWidget>

class QLabel;
class QScrollArea;

namespace understudy {

class Notice;
class TableForm;

/// Linked tables as a diagram, beside the chosen table's form and above what is amiss with the
/// keys.
class LinksPanel : public QWidget {
    Q_OBJECT

public:
    LinksPanel(ShownTable& table, DeclarationHistory& history);

    /// Shows the session's links, and checks them in the background if they have changed.
    void showLinks();

    void load(const QString& path);
    void save(const QString& path);

signals:
    /// The links were checked against the records.
    void checked(bool areRefused);

private:
    QWidget* makeDiagram();
    QWidget* makeNotes();
    QWidget* makeFileButton();
    void check();
    void showFindings();
    void propose(const QString& person);
    void drawLink(const QString& table, const QString& column, const QString& target);
    void removeLink(const TableGraph::Link& link);

    ShownTable& m_table;
    Session& m_session;
    DeclarationHistory& m_history;
    Job* m_checking;
    Job* m_proposing;
    Notice* m_refusal;
    TableDiagram* m_diagram;
    QScrollArea* m_diagramArea;
    TableForm* m_form;
    QLabel* m_notes;
    QWidget* m_mark;
    std::optional<Links> m_checked;         ///< What the latest check is of.
    std::optional<LinkFindings> m_findings; ///< Empty while it is being made.
};

} // namespace understudy
