#include "app/gui/data/links_panel.h"

#include "app/gui/data/preview_panel.h"
#include "app/gui/data/table_form.h"
#include "core/io/files.h"
#include "core/io/schema_file.h"
#include "core/workflow/linked/linked_source.h"
#include "core/workflow/run/prepare.h"
#include "widgets/link_edits.h"
#include "widgets/notice.h"

#include <QBoxLayout>
#include <QFileDialog>
#include <QLabel>
#include <QMenu>
#include <QPushButton>
#include <QScrollArea>

namespace understudy {
namespace {

QStringList publicTablesOf(const Links& links) {
    QStringList names = links.names();
    names.removeIf([&](const QString& name) { return !links.table(name).isPublic; });
    return names;
}

} // namespace

LinksPanel::LinksPanel(ShownTable& table, DeclarationHistory& history)
    : m_table(table),
      m_session(table.session()),
      m_history(history),
      m_checking(new Job(table.jobs(), JobRunner::Lane::Quick, this)),
      m_proposing(new Job(table.jobs(), JobRunner::Lane::Quick, this)),
      m_refusal(new Notice),
      m_diagram(new TableDiagram),
      m_diagramArea(new QScrollArea),
      m_form(new TableForm(table, history)),
      m_notes(plainLabel()),
      m_mark(holderOnlyMark()) {
    m_refusal->setObjectName("refusal");
    auto* side = new QWidget;
    auto* right = new QVBoxLayout(side);
    right->setContentsMargins({});
    right->addWidget(m_form);
    right->addWidget(makeNotes(), 1);
    QWidget* area = scrolling(side);
    area->setFixedWidth(fontMetrics().averageCharWidth() * 54);
    auto* left = new QVBoxLayout;
    left->addWidget(m_refusal);
    left->addWidget(makeDiagram(), 1);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(0, 10, 0, 0);
    layout->addLayout(left, 1);
    layout->addWidget(area);

    connect(m_form, &TableForm::peopleWanted, this, [this] { propose(m_table.name()); });
    connect(m_checking, &Job::failed, m_refusal, &Notice::setError);
    connect(m_proposing, &Job::failed, this,
            [this](const Error& error) { emit m_history.refused(error.message()); });
    connect(&m_session, &Session::sourceChanged, this, [this] {
        m_checking->discard();
        m_proposing->discard();
        m_checked.reset();
    });
}

QWidget* LinksPanel::makeDiagram() {
    m_diagramArea->setWidget(m_diagram);
    m_diagramArea->setWidgetResizable(true);
    m_diagramArea->setFrameShape(QFrame::NoFrame);
    m_diagramArea->setFocusPolicy(Qt::NoFocus);
    connect(m_diagram, &TableDiagram::tableChosen, &m_table, &ShownTable::choose);
    connect(m_diagram, &TableDiagram::linkDrawn, this, &LinksPanel::drawLink);
    connect(m_diagram, &TableDiagram::linkRemoved, this, &LinksPanel::removeLink);
    auto* under = new QHBoxLayout;
    under->addWidget(makeFileButton());
    under->addWidget(hintLabel(tr("Click a table to work on it. To link it, drag from its column "
                                  "to the table that the column points to.")),
                     1);
    under->addWidget(m_mark);
    auto* card = new Card;
    card->body()->setContentsMargins(8, 4, 8, 8);
    card->body()->addWidget(m_diagramArea, 1);
    card->body()->addLayout(under);
    return card;
}

QWidget* LinksPanel::makeNotes() {
    m_notes->setObjectName("linkNotes");
    auto* card = new Card(tr("Keys, and what is left out"));
    card->body()->addWidget(m_notes);
    card->body()->addStretch();
    return card;
}

QWidget* LinksPanel::makeFileButton() {
    QPushButton* button = namedButton(tr("&Links"), "links");
    auto* menu = new QMenu(button);
    button->setMenu(menu);
    const auto folder = [this] { return QFileInfo(m_session.state().location).path(); };
    menu->addAction(tr("&Load…"), this, [this, folder] {
        load(QFileDialog::getOpenFileName(this, tr("Load links"), folder(),
                                          tr("Links (*.json);;All files (*)")));
    });
    menu->addAction(tr("&Save…"), this, [this, folder] {
        save(askWhereToSave(this, tr("Save the links, with their schemas"), "json", folder()));
    });
    menu->addSeparator();
    menu->addAction(tr("&Propose them anew"), this,
                    [this] { propose(m_session.request().links.person); });
    return button;
}

void LinksPanel::showLinks() {
    if (!m_session.isLinked())
        return;
    if (m_checked != m_session.request().links)
        check();
    m_mark->setVisible(m_session.isPrivate());
    m_form->showLinks();
    showFindings();
    m_diagram->setChosen(m_table.name());
    // The box must not move from under a pointer that is about to drag from it.
    if (!m_diagram->underMouse()) {
        const QPoint heading = m_diagram->positionOf(m_table.name());
        m_diagramArea->ensureVisible(heading.x(), heading.y());
    }
}

void LinksPanel::check() {
    m_checked = m_session.request().links;
    m_findings.reset();
    m_checking->start(
        {},
        [source = *m_session.source(), links = *m_checked](const JobContext&) {
            return examineLinks(source, links, Ledger()).showToHolder();
        },
        [this](const LinkFindings& findings) {
            m_findings = findings;
            if (findings.refusal)
                m_refusal->setError(*findings.refusal);
            else
                m_refusal->clear();
            showFindings();
            emit checked(findings.refusal.has_value());
        });
}

void LinksPanel::showFindings() {
    const Source& source = *m_session.source();
    const Links& links = m_session.request().links;
    const LinkFindings findings = m_findings.value_or(LinkFindings());
    m_diagram->setGraph(
        graphOf(source, links, m_session.proposal(), findings, !m_session.isPersonConfirmed()));
    QStringList notes = findings.notes + describeLeftOut(source, links, m_session.proposal());
    for (const QString& sentence : m_session.unread())
        notes << withFieldNames(sentence);
    if (!m_findings)
        notes.prepend(tr("Looking at the keys…"));
    else if (!findings.refusal && findings.notes.isEmpty())
        notes.prepend(tr("Every row has its parent, and no key repeats."));
    m_notes->setText(notes.join("\n\n"));
}

void LinksPanel::propose(const QString& person) {
    QStringList publicTables = publicTablesOf(m_session.request().links);
    publicTables.removeAll(person);
    m_proposing->start(
        {},
        [source = *m_session.source(), person, publicTables](const JobContext&) {
            return proposeLinks(source, person, publicTables).showToHolder().links;
        },
        [this](const Links& proposed) {
            m_history.replaceLinks(tr("propose links"),
                                   withSchemasOf(proposed, m_session.request().links));
        });
}

void LinksPanel::drawLink(const QString& table, const QString& column, const QString& target) {
    m_history.changeLinks(tr("link two tables"), [&](Links& to) {
        const QStringList publicTables = publicTablesOf(to);
        if (!publicTables.contains(target))
            return hangFrom(to, *m_session.source(), m_session.proposal(), table, target, column);
        if (!to.names().contains(table) || column.isEmpty())
            throw badInput(
                tr("\"%1\" is public, so nothing can hang from it.").arg(target),
                tr("To refer to it, drag from the column of a linked table that holds its keys."));
        entryOf(to, table).references[column] = target;
    });
}

void LinksPanel::removeLink(const TableGraph::Link& link) {
    m_history.changeLinks(tr("remove a link"), [&](Links& to) {
        if (link.isReference)
            entryOf(to, link.table).references.erase(link.column);
        else
            leaveOut(to, link.table);
    });
}

void LinksPanel::load(const QString& path) {
    if (path.isEmpty() || !m_session.isLinked())
        return;
    try {
        const Links links = loadLinks(path);
        const Source source = *m_session.source();
        (void)prepare(withoutPrivateRecords(withLinks(source, links), links), {.links = links});
        QStringList newlyPublic = publicTablesOf(links);
        for (const QString& name : publicTablesOf(m_session.request().links))
            newlyPublic.removeAll(name);
        if (!newlyPublic.isEmpty() && !confirmPublicTables(this, newlyPublic))
            return;
        // Other data may have been opened while the question stood.
        if (m_session.isLinked() && m_session.source()->data == source.data)
            m_history.replaceLinks(tr("load links"), links);
    } catch (...) {
        emit m_history.refused(currentError().message());
    }
}

void LinksPanel::save(const QString& path) {
    if (path.isEmpty() || !m_session.isLinked())
        return;
    try {
        QStringList inputs{Ledger().file()};
        for (const Source& table : m_session.source()->tables)
            inputs << table.files();
        checkWritable(path, inputs);
        saveLinks(m_session.request().links, path);
    } catch (...) {
        emit m_history.refused(currentError().message());
    }
}

} // namespace understudy
