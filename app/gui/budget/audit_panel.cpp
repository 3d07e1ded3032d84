#include "app/gui/budget/audit_panel.h"

#include "core/methods/registry.h"
#include "core/workflow/experiments/audit.h"
#include "widgets/notice.h"
#include "widgets/parts.h"
#include "widgets/plot_view.h"

#include <QComboBox>
#include <QDoubleSpinBox>
#include <QHBoxLayout>
#include <QLabel>
#include <QPushButton>

namespace understudy {

AuditPanel::AuditPanel(Session& session)
    : m_job(new Job(session.jobs(), JobRunner::Lane::Long, this)),
      m_method(new QComboBox),
      m_epsilon(new QDoubleSpinBox),
      m_fault(new QComboBox),
      m_games(new QSpinBox),
      m_run(primaryButton(tr("&Run the audit"))),
      m_verdict(new Notice),
      m_bound(new PlotView),
      m_evidence(new PlotView) {
    m_run->setObjectName("runAudit");
    m_verdict->setObjectName("auditVerdict");
    m_bound->clear(tr("The lower bound on ε appears here, beside the claim."));
    m_evidence->clear(tr("What the attacker saw appears here."));
    auto* plots = new QHBoxLayout;
    plots->addWidget(m_bound, 1);
    plots->addWidget(m_evidence, 1);
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(plainLabel(tr(
        "Is the ε true? A coin puts one unusual person in a small made-up table or leaves them "
        "out, "
        "the method runs, and an attacker guesses which. Guessing too well would prove the claim "
        "false. Your data plays no part, and nothing is charged.")));
    layout->addLayout(makeChoices());
    layout->addWidget(m_verdict);
    layout->addLayout(plots, 1);

    connect(m_run, &QPushButton::clicked, this, &AuditPanel::start);
    connect(m_job, &Job::runningChanged, m_run, &QWidget::setDisabled);
    connect(m_job, &Job::failed, m_verdict, &Notice::setError);
}

QLayout* AuditPanel::makeChoices() {
    for (const Method* method : allMethods()) {
        if (const MethodInfo info = method->info(); supports(*method, DataKind::Table))
            m_method->addItem(info.title, info.name);
    }
    m_method->setCurrentIndex(m_method->findData("mixture"));
    m_epsilon->setRange(0.1, 20);
    m_epsilon->setDecimals(1);
    m_epsilon->setValue(2);
    m_fault->setObjectName("fault");
    m_fault->addItems({tr("None"), tr("A quarter of the noise"), tr("Bounds read from the data")});
    m_games->setObjectName("games");
    m_games->setRange(AuditRequest::fewestGames, AuditRequest::mostGames);
    m_games->setSingleStep(1000);
    m_games->setValue(static_cast<int>(AuditRequest().games));

    auto* row = new QHBoxLayout;
    const auto add = [row](const QString& caption, QWidget* editor) {
        auto* label = new QLabel(caption);
        label->setBuddy(editor);
        row->addWidget(label);
        row->addWidget(editor);
        row->addSpacing(8);
    };
    add(tr("&Method"), m_method);
    add(tr("C&laimed ε"), m_epsilon);
    add(tr("&Planted fault"), m_fault);
    add(tr("&Games"), m_games);
    row->addStretch();
    row->addWidget(m_run);
    return row;
}

void AuditPanel::start() {
    const AuditRequest request{.method = m_method->currentData().toString(),
                               .budget = Budget(m_epsilon->value()),
                               .games = static_cast<std::size_t>(m_games->value()),
                               .fault = static_cast<Fault>(m_fault->currentIndex())};
    m_verdict->clear();
    m_job->start(
        tr("Auditing"), [request](const JobContext& job) { return audit(request, job.progress); },
        [this, claim = request.budget.epsilon()](const Audit& result) {
            m_verdict->setMessage(result.lowerBound > claim ? Notice::Kind::Problem
                                                            : Notice::Kind::Success,
                                  result.verdict);
            m_bound->setChart(result.bound);
            m_evidence->setChart(result.evidence);
        });
}

} // namespace understudy
