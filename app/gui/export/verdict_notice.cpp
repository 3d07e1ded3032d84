#include "app/gui/export/verdict_notice.h"

#include "app/gui/shell/job_runner.h"
#include "core/workflow/experiments/kept_scores.h"
#include "widgets/verdict_panel.h"

namespace understudy {

VerdictNotice::VerdictNotice(JobRunner& jobs)
    : m_reading(new Job(jobs, JobRunner::Lane::Quick, this)) {
    setObjectName("keptVerdict");
    connect(m_reading, &Job::failed, this, &Notice::setError);
}

void VerdictNotice::showRun(const Run& run) {
    clear();
    m_objection.clear();
    m_reading->start(
        tr("Reading kept scores"),
        [run](const JobContext&) { return keptEvaluation(run, Ledger()); },
        [this, isPractice = run.statement.practice](const std::vector<ScoredTable>& tables) {
            if (tables.empty() && isPractice)
                return;
            if (tables.empty()) {
                setMessage(Kind::Information,
                           tr("This run has no verdict yet on what it is fit for."));
                addButton(tr("E&valuate it"), [this] { emit evaluationRequested(); });
                return;
            }
            const Fitness fitness = judgeFitness(tables);
            setMessage(noticeKindOf(fitness.grade), tr("Data holder only: %1").arg(fitness.text));
            if (fitness.grade == Fitness::Grade::Unfit)
                m_objection = fitness.text;
        });
}

} // namespace understudy
