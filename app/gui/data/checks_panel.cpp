#include "app/gui/data/checks_panel.h"

#include "app/gui/data/data_checks.h"
#include "app/gui/shell/person_question.h"
#include "widgets/checklist_view.h"
#include "widgets/parts.h"

#include <QHBoxLayout>
#include <QLabel>

namespace understudy {

ChecksPanel::ChecksPanel(ShownTable& table)
    : m_table(table),
      m_checking(new Job(table.jobs(), JobRunner::Lane::Quick, this)),
      m_list(new ChecklistView),
      m_mark(holderOnlyMark()) {
    m_list->setObjectName("checks");
    auto* top = new QHBoxLayout;
    top->addWidget(hintLabel(tr("The weightiest come first. Point at one for its details. Undo "
                                "takes back what a button did.")),
                   1);
    top->addWidget(m_mark);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 10, 0, 0);
    layout->addLayout(top);
    layout->addWidget(m_list, 1);
    connect(m_list, &ChecklistView::mendWanted, this, &ChecksPanel::mendWanted);
    connect(&table.session(), &Session::requestChanged, this, &ChecksPanel::expire);
    connect(&table.session(), &Session::sourceChanged, this, [this] {
        expire();
        m_list->clear(tr("Looking at the records…"));
        emit checked();
    });
    connect(m_checking, &Job::failed, this, [this](const Error& error) {
        m_list->clear(error.message());
        emit checked();
    });
}

void ChecksPanel::expire() {
    m_checking->discard();
    m_list->setEnabled(false);
}

void ChecksPanel::check(std::optional<Inspection> inspection) {
    const Session& session = m_table.session();
    m_mark->setVisible(session.isPrivate());
    m_checking->start(
        {},
        [look = m_table.look(), request = session.request(),
         known = std::move(inspection)](const JobContext& job) {
            return checkData(look, request, known, job.progress).showToHolder();
        },
        [this, &session](std::vector<Check> checks) {
            if (session.isLinked() && !session.isPersonConfirmed() && session.unit().isPerson())
                checks.insert(checks.begin(), {Check::Weight::StopsRun,
                                               tr("Whom to protect is only a guess"),
                                               describePerson(session.request().links),
                                               {Mend::ConfirmPerson, Mend::ShowTables}});
            m_list->setChecks(std::move(checks));
            m_list->setEnabled(true);
            emit checked();
        });
}

const std::vector<Check>& ChecksPanel::checks() const {
    return m_list->checks();
}

} // namespace understudy
