#include "app/gui/evaluate/analyses_tab.h"

#include "app/gui/shell/job_runner.h"
#include "core/workflow/experiments/analysis_output.h"
#include "widgets/analysis_dialog.h"
#include "widgets/coefficient_plot.h"
#include "widgets/evaluation_panels.h"
#include "widgets/notice.h"
#include "widgets/parts.h"
#include "widgets/plot_view.h"
#include "widgets/score_view.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>

namespace understudy {

AnalysesTab::AnalysesTab(JobRunner& jobs, Subject subject)
    : m_subject(std::move(subject)),
      m_comparing(new Job(jobs, JobRunner::Lane::Long, this)),
      m_formulas(new QComboBox),
      m_fault(new Notice),
      m_verdict(hintLabel(tr("Would a recipient reach the real conclusion? Add an analysis to see "
                             "its coefficients on both sides. That spends nothing."))),
      m_results(new QWidget),
      m_plot(new CoefficientPlot),
      m_table(new ScoreView(tr("Coefficients"))),
      m_groups(new QComboBox),
      m_curves(holderPlot(tr("Survival curves"))) {
    m_formulas->setObjectName("comparedAnalysis");
    m_formulas->setAccessibleName(tr("Analysis"));
    m_formulas->addItems(m_subject.formulas);
    m_formulas->setPlaceholderText(tr("No analysis yet"));
    m_fault->setObjectName("analysisFault");
    m_verdict->setObjectName("analysisVerdict");
    m_groups->setObjectName("survivalGroups");
    m_groups->setAccessibleName(tr("Groups"));
    m_curves->setObjectName("survival");
    for (QComboBox* box : {m_formulas, m_groups})
        box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    QPushButton* add = namedButton(tr("&Add an analysis…"), "compareAnalysis");

    auto* choice = new QHBoxLayout;
    choice->addWidget(m_formulas, 1);
    choice->addWidget(add);
    auto* figures = new QVBoxLayout;
    figures->addWidget(m_groups);
    figures->addWidget(m_curves, 5);
    figures->addWidget(m_table, 2);
    auto* sides = new QHBoxLayout(m_results);
    sides->setContentsMargins({});
    sides->addWidget(scrolling(m_plot), 4);
    sides->addLayout(figures, 5);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(10, 10, 10, 10);
    layout->addLayout(choice);
    layout->addWidget(m_fault);
    layout->addWidget(m_verdict);
    layout->addWidget(m_results, 1);
    layout->addStretch();

    connect(add, &QPushButton::clicked, this, &AnalysesTab::offerFormula);
    connect(m_formulas, &QComboBox::currentIndexChanged, this, &AnalysesTab::compareChosen);
    connect(m_groups, &QComboBox::currentIndexChanged, this, [this](int index) {
        if (index >= 0)
            m_curves->setChart(m_survival[index]);
    });
    connect(m_comparing, &Job::failed, m_fault, &Notice::setError);
    compareChosen();
}

void AnalysesTab::offerFormula() {
    auto* dialog = new AnalysisDialog(m_subject.columns, this);
    connect(dialog, &AnalysisDialog::chosen, this, [this](const QString& formula) {
        if (m_formulas->findText(formula) < 0) {
            m_formulas->addItem(formula);
            emit formulaAdded(formula);
        }
        m_formulas->setCurrentText(formula);
    });
    dialog->open();
}

void AnalysesTab::compareChosen() {
    m_results->hide();
    m_formulas->setEnabled(m_formulas->count() > 0);
    if (m_formulas->count() == 0)
        return;
    m_fault->clear();
    m_verdict->clear();
    m_comparing->start(
        tr("Fitting the analysis"),
        [compare = m_subject.compare, formula = m_formulas->currentText()](const JobContext& job) {
            return compare(formula, job.progress);
        },
        [this](const HolderOnly<AnalysisComparison>& result) {
            showComparison(result.showToHolder());
        });
}

void AnalysesTab::showComparison(const AnalysisComparison& comparison) {
    std::vector<CoefficientPlot::Fit> fits{{tr("Real")}, {tr("Synthetic")}};
    for (const AnalysisComparison::Term& term : comparison.terms) {
        fits[0].terms.push_back(term.real);
        if (term.synthetic)
            fits[1].terms.push_back(*term.synthetic);
    }
    const auto released =
        std::ranges::find(m_subject.released, comparison.formula, &Estimates::formula);
    if (released != m_subject.released.end() && !released->terms.empty())
        fits.push_back({tr("In the report, with the noise"), released->terms});
    m_plot->setFits(std::move(fits));
    m_table->setTable(comparisonTable(comparison));
    m_verdict->setText(describeComparison(comparison));

    m_groups->clear();
    m_survival = comparison.survival;
    for (const Chart& chart : m_survival)
        m_groups->addItem(chart.title);
    m_groups->setVisible(m_survival.size() > 1);
    m_curves->setVisible(!m_survival.empty());
    m_results->show();
}

} // namespace understudy
