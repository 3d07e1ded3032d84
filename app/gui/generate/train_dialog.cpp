#include "app/gui/generate/train_dialog.h"

#include "app/gui/shell/cost_notice.h"
#include "core/privacy/accounting/interpretation.h"
#include "core/training/illustrations.h"
#include "core/workflow/release/export.h"
#include "core/workflow/run/model_file.h"
#include "widgets/budget_editor.h"
#include "widgets/notice.h"
#include "widgets/option_form.h"
#include "widgets/parts.h"
#include "widgets/plot_view.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QFileDialog>
#include <QLabel>
#include <QProgressBar>
#include <QPushButton>
#include <QTabBar>
#include <QTabWidget>

namespace understudy {
namespace {

struct Result {
    Trained trained;
    SharedEvaluation synthetic;
    ///< Where a paid model was put.
};

QWidget* stacked(std::initializer_list<QWidget*> parts, Qt::Orientation way = Qt::Vertical) {
    auto* page = new QWidget;
    auto* layout = new QBoxLayout(
        way == Qt::Vertical ? QBoxLayout::TopToBottom : QBoxLayout::LeftToRight, page);
    layout->setContentsMargins(0, 8, 0, 0);
    for (QWidget* part : parts) {
        const bool isButton = qobject_cast<QAbstractButton*>(part) != nullptr;
        layout->addWidget(part, qobject_cast<PlotView*>(part) != nullptr ? 1 : 0,
                          isButton ? Qt::AlignLeft : Qt::Alignment());
    }
    return page;
}

/// One bar for each way to learn from the real data.
Chart scoreChart(const Evaluation& trained, double epsilon, const Evaluation* synthetic,
                 const QString& title) {
    Chart chart{.yTitle = trained.utilityScore().title};
    const auto add = [&chart](const QString& name, const Headline& score) {
        if (!score.value)
            return;
        chart.series.push_back({name,
                                Series::Style::Bars,
                                {static_cast<double>(chart.series.size())},
                                {*score.value}});
        chart.categories << QString::number(*score.value, 'f', 3);
    };
    add(TrainDialog::tr("Private training, ε = %1").arg(spentText(epsilon)),
        trained.utilityScore());
    if (synthetic != nullptr) {
        chart.title = TrainDialog::tr("Beside training on %1").arg(title);
        add(TrainDialog::tr("Synthetic data"), synthetic->utilityScore());
        add(TrainDialog::tr("No privacy"), synthetic->utilityScore(true));
    }
    return chart;
}

} // namespace

TrainDialog::TrainDialog(Session& session, QWidget* parent)
    : QDialog(parent),
      m_session(session),
      m_job(new Job(session.jobs(), JobRunner::Lane::Long, this)),
      m_budget(new BudgetEditor),
      m_options(new OptionForm),
      m_forecast(plainLabel()),
      m_cost(new Notice),
      m_notice(new Notice),
      m_tabs(new QTabWidget),
      m_scores(holderPlot(tr("Scores"))),
      m_description(hintLabel()),
      m_spectrum(new PlotView),
      m_drift(new QPushButton(tr("Show how it &drifts during training"))),
      m_mixing(new PlotView),
      m_inverse(new QCheckBox(tr("Show the &inverse: how later steps take earlier noise back"))),
      m_progress(new QProgressBar),
      m_train(primaryButton({})),
      m_stop(new QPushButton(tr("Cancel"))),
      m_save(new QPushButton(tr("&Save the model…"))),
      m_apply(new QPushButton(tr("&Apply to a file…"))) {
    setWindowTitle(tr("Private training on the real data"));
    m_form = makeForm();
    auto* columns = new QHBoxLayout;
    columns->setSpacing(14);
    columns->addWidget(m_form, 4);
    columns->addWidget(makeResults(), 6);
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(m_notice);
    layout->addLayout(columns, 1);
    layout->addWidget(m_cost);
    layout->addLayout(makeButtons());
    resize(1100, 620);
    setAttribute(Qt::WA_DeleteOnClose);

    connect(m_job, &Job::failed, m_notice, &Notice::setError);
    connect(m_job, &Job::runningChanged, this, &TrainDialog::showState);
    connect(m_job, &Job::progressed, this, [this](const QString& stage, double fraction) {
        m_progress->setFormat(stage);
        m_progress->setValue(qRound(100 * fraction));
    });
}

QWidget* TrainDialog::makeForm() {
    m_options->setOptions(trainingOptions(), {});
    connect(m_budget, &BudgetEditor::edited, this, &TrainDialog::showState);
    connect(m_options, &OptionForm::edited, this, &TrainDialog::showState);
    connect(&m_session, &Session::accountChanged, this, &TrainDialog::showState);
    auto* card = new Card;
    card->body()->addWidget(m_budget);
    card->body()->addWidget(m_forecast);
    if (m_session.isPrivate())
        card->body()->addWidget(holderOnlyMark(), 0, Qt::AlignLeft);
    card->body()->addWidget(headingLabel(tr("Options")));
    card->body()->addWidget(m_options);
    card->body()->addStretch();
    return scrolling(card);
}

QWidget* TrainDialog::makeResults() {
    m_scores->setObjectName("scores");
    m_spectrum->setObjectName("spectrum");
    m_drift->setObjectName("drift");
    m_mixing->setObjectName("mixing");
    const BowlPaths bowl = bowlPaths({});
    auto* paths = new PlotView;
    auto* excess = new PlotView;
    paths->setChart(bowl.paths);
    excess->setChart(bowl.excess);
    m_tabs->addTab(stacked({m_scores, m_description}), tr("Result"));
    m_tabs->addTab(stacked({m_spectrum, m_drift}), tr("Spectrum"));
    m_tabs->addTab(stacked({m_mixing, m_inverse}), tr("Mixing matrix"));
    m_tabs->addTab(stacked({paths, excess}, Qt::Horizontal), tr("The three noises"));
    connect(m_drift, &QPushButton::clicked, this, &TrainDialog::measureDrift);
    connect(m_inverse, &QCheckBox::toggled, this, &TrainDialog::showMixing);
    return m_tabs;
}

QLayout* TrainDialog::makeButtons() {
    m_train->setObjectName("train");
    m_progress->setAccessibleName(tr("Progress"));
    auto* close = new QPushButton(tr("Close"));
    auto* row = new QHBoxLayout;
    row->addWidget(m_train);
    row->addWidget(m_progress, 3);
    row->addWidget(m_stop);
    row->addStretch(1);
    for (QPushButton* button : {m_save, m_apply, close})
        row->addWidget(button);
    // Enter in a field must not spend.
    for (QPushButton* button : {m_train, m_stop, m_save, m_apply, m_drift, close})
        button->setAutoDefault(false);
    connect(m_train, &QPushButton::clicked, this, &TrainDialog::start);
    connect(m_stop, &QPushButton::clicked, m_job, &Job::cancel);
    connect(m_save, &QPushButton::clicked, this, &TrainDialog::askAndSave);
    connect(m_apply, &QPushButton::clicked, this, &TrainDialog::askAndApply);
    connect(close, &QPushButton::clicked, this, &TrainDialog::reject);
    return row;
}

void TrainDialog::offer(Context context) {
    m_budget->setBudget(context.request.budget);
    m_budget->setUnit(context.request.unit);
    m_context = std::move(context);
    m_scores->clear(tr("Would a model that is trained privately on the real data beat one that is "
                       "trained on the synthetic data? Both scores appear here."));
    m_spectrum->clear(tr("Curvature noise is fitted to a spectrum, which appears here."));
    showMixing();
    showState();
    open();
}

void TrainDialog::showSaved(const Run& run) {
    m_form->hide();
    m_train->hide();
    m_tabs->tabBar()->hide();
    m_scores->hide();
    showRun(run);
    resize(620, 200);
    open();
}

std::optional<Request> TrainDialog::checkedRequest() {
    if (!m_context || !m_budget->budget() || m_session.source() == nullptr)
        return {};
    Request request = trainingRequest(m_context->request, m_options->values());
    request.budget = *m_budget->budget();
    try {
        const Prepared prepared =
            prepare(*m_session.source(), withDefaults(*m_session.source(), request, Ledger()));
        const Forecast expected = forecast(*m_session.source(), prepared).showToHolder();
        m_forecast->setText(expected.summary);
        m_mostlyNoise = expected.noise >= Forecast::mostlyNoise;
        return stateCost(*m_cost, m_session, prepared.plan) ? std::optional(request) : std::nullopt;
    } catch (const Error& error) {
        m_cost->setError(error);
        return {};
    }
}

void TrainDialog::showState() {
    const bool busy = m_job->isRunning();
    const std::optional<Request> request = busy ? std::nullopt : checkedRequest();
    const double epsilon = m_budget->budget().value_or(Budget(1)).epsilon();
    m_train->setText(m_session.isPrivate() ? tr("Spend ε = %1 and &train").arg(spentText(epsilon))
                                           : tr("&Train"));
    m_train->setEnabled(request.has_value());
    m_form->setEnabled(!busy);
    m_progress->setVisible(busy);
    m_stop->setVisible(busy);
    m_save->setEnabled(m_run && !busy);
    m_apply->setEnabled(m_run && !busy);
    m_drift->setVisible(m_run && m_context && !m_session.isPrivate());
    m_drift->setEnabled(!busy);
}

void TrainDialog::start() {
    m_notice->clear();
    std::optional<Request> request = checkedRequest();
    if (!request || (m_session.isPrivate() && m_mostlyNoise &&
                     !confirm(this, tr("The model will be mostly noise. Spend the budget anyway?"),
                              m_forecast->text(), tr("Spend it"))))
        return;
    request->force = m_mostlyNoise;
    m_job->start(
        tr("Training"),
        [source = *m_session.source(), request = *request,
         context = *m_context](const JobContext& job) {
            // The comparison comes first, so that nothing can fail between paying and showing.
            SharedEvaluation synthetic;
            if (context.evaluateSynthetic)
                synthetic = context.evaluateSynthetic({job.progress.part(0.02, 0.3), job.post});
            Result result{train(source, request, Ledger(),
                                context.readTest(job.progress.part(0.3, 0.35)),
                                job.progress.part(0.35, 1)),
                          synthetic};

            return result;
        },
        [this](const Result& result) {
            showTrained(result.trained, result.synthetic);
            QStringList notes = result.trained.run.statement.warnings;
            const bool warned = !notes.isEmpty();
            m_notice->setMessage(
                warned ? Notice::Kind::Warning : Notice::Kind::Success,
                (notes << describeKeptModel(result.trained.run)).join('\n').trimmed());
        });
}

void TrainDialog::showTrained(const Trained& trained, const SharedEvaluation& synthetic) {
    const Evaluation& scores = trained.evaluation.showToHolder();
    m_scores->setChart(scoreChart(scores, trained.run.statement.guarantee.epsilon,
                                  synthetic ? &synthetic->showToHolder() : nullptr,
                                  m_context->syntheticTitle));
    showRun(trained.run);
    if (!scores.utility.heldOut)
        m_description->setText(m_description->text() + ' ' +
                               tr("There were no test records, so the scores are too good."));
    m_tabs->setCurrentIndex(0);
}

void TrainDialog::showRun(const Run& run) {
    m_run = run;
    m_description->setText(
        tr("%1 %2.").arg(run.model->wording().mechanism, guaranteeText(run.statement)));
    if (const std::optional<Chart> spectrum = trainingSpectrum(run))
        m_spectrum->setChart(*spectrum);
    else
        m_spectrum->clear(tr("Only curvature noise is fitted to a spectrum."));
    showMixing();
    showState();
}

void TrainDialog::showMixing() {
    const std::optional<HeatMap> map =
        m_run ? trainingMixing(*m_run, m_inverse->isChecked()) : std::nullopt;
    m_inverse->setVisible(map.has_value());
    if (map)
        m_mixing->setHeatMap(*map);
    else
        m_mixing->clear(tr("The matrix that mixes the steps' noise appears here after training."));
}

void TrainDialog::measureDrift() {
    m_job->start(
        tr("Measuring the spectrum"),
        [source = *m_session.source(), run = *m_run](const JobContext& job) {
            return spectrumDrift(source, run, job.progress);
        },
        [this](Chart chart) { m_spectrum->setChart(std::move(chart)); });
}

void TrainDialog::askAndSave() {
    const QString path = askWhereToSave(this, tr("Save the trained model"), modelExtension);
    if (!path.isEmpty())
        saveTo(path);
}

void TrainDialog::saveTo(const QString& path) {
    const ExportRequest request{.modelFile = path,
                                .reportFile = defaultReportFile(path),
                                .inputs = m_session.source() ? m_session.source()->files()
                                                             : QStringList()};
    m_job->start(
        tr("Saving"),
        [run = *m_run, request](const JobContext&) { return exportRun(run, request); },
        [this](const Exported& exported) {
            m_notice->setMessage(Notice::Kind::Success,
                                 tr("Wrote %1.").arg(exported.files.join(tr(" and "))));
        });
}

void TrainDialog::askAndApply() {
    const QString title = tr("The records to predict for");
    const bool fromFolder =
        m_run->model->domain().kind == DataKind::Images &&
        confirm(this, tr("Are the images in a folder?"),
                tr("Cancel to choose one NumPy or IDX file instead."), tr("Choose a folder"));
    const QString data = fromFolder ? QFileDialog::getExistingDirectory(this, title)
                                    : QFileDialog::getOpenFileName(this, title);
    const QString out =
        data.isEmpty() ? QString() : askWhereToSave(this, tr("Save the predictions"), "csv");
    if (!out.isEmpty())
        applyTo(data, out);
}

void TrainDialog::applyTo(const QString& dataPath, const QString& outPath) {
    m_job->start(
        tr("Predicting"),
        [run = *m_run, dataPath, outPath,
         open = m_session.source() ? m_session.source()->files()
                                   : QStringList()](const JobContext& job) {
            const Source source = openSource(dataPath, {}, job.progress.part(0, 0.3));
            applyTrained(run, source.data, outPath, source.files() + open,
                         job.progress.part(0.3, 1));
            return source.data->size;
        },
        [this, outPath](std::size_t records) {
            m_notice->setMessage(
                Notice::Kind::Success,
                tr("Wrote %1 predictions to %2. They tell of those records without "
                   "noise, so guard them as you do the records.")
                    .arg(countText(records), outPath));
        });
}

void TrainDialog::reject() {
    if (m_job->isRunning() && m_session.isPrivate() &&
        !confirm(this, tr("Close while work goes on?"),
                 tr("Its result will be lost, and the budget that it spent stays spent."),
                 tr("Close")))
        return;
    m_job->discard();
    QDialog::reject();
}

} // namespace understudy
