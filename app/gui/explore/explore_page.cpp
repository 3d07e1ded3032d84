#include "app/gui/explore/explore_page.h"

#include "app/gui/explore/scene_view.h"
#include "app/gui/shell/run_command.h"
#include "app/gui/shell/run_list.h"
#include "core/methods/registry.h"
#include "core/privacy/accounting/interpretation.h"
#include "core/workflow/run/synthesize.h"
#include "widgets/budget_editor.h"
#include "widgets/notice.h"

#include <QHBoxLayout>
#include <QHideEvent>
#include <QLabel>
#include <QPushButton>

#include <cmath>

namespace understudy {

ExplorePage::ExplorePage(Session& session)
    : Page(session, "explore", tr("Explore"),
           tr("See what the run learned. Looking spends no budget."), Needs::AnyRun),
      m_drawing(addJob(JobRunner::Lane::Quick)),
      m_heading(headingLabel({}, 1.15)),
      m_summary(hintLabel()),
      m_scene(new SceneView(session)),
      m_slider(new EpsilonSlider),
      m_epsilon(new QLabel),
      m_optionSlider(new QSlider(Qt::Horizontal)),
      m_optionValue(new QLabel),
      m_keep(new QPushButton(tr("&Keep this run"))),
      m_copy(new QPushButton(tr("&Copy as command line"))),
      m_copyPython(namedButton(tr("Copy as P&ython"), "copyPython")) {
    m_heading->setObjectName("heading");
    m_heading->setWordWrap(true);
    m_liveRow = makeLiveRow();
    auto* right = new QVBoxLayout;
    right->setSpacing(4);
    right->addWidget(m_heading);
    right->addWidget(m_summary);
    right->addWidget(m_scene, 1);
    right->addWidget(m_liveRow);
    right->addStretch();
    auto* columns = new QHBoxLayout;
    columns->setSpacing(14);
    columns->addWidget(new RunList(session));
    columns->addLayout(right, 1);
    body()->addLayout(columns);
    addToHeader(m_copy);
    addToHeader(m_copyPython);
    addNextButton(tr("&Export…"), "export");

    refreshOn({&Session::currentRunChanged, &Session::sourceChanged});
    connect(m_scene, &SceneView::failed, notice(), &Notice::setError);
    connect(m_scene, &SceneView::holderLooked, this,
            [this] { attempt([this] { this->session().noteHolderLooked(); }); });
    connect(m_copy, &QPushButton::clicked, this, [this] { copyRunCommand(Language::Shell); });
    connect(m_copyPython, &QPushButton::clicked, this,
            [this] { copyRunCommand(Language::Python); });
    for (const auto change : {&Session::currentRunChanged, &Session::sourceChanged}) {
        connect(&session, change, this, [this] {
            m_drawing->discard();
            m_trial.reset();
        });
    }
}

QWidget* ExplorePage::makeLiveRow() {
    m_slider->setObjectName("liveEpsilon");
    m_keep->setObjectName("keep");
    m_epsilon->setMinimumWidth(fontMetrics().horizontalAdvance("ε = 0.0125"));
    connect(m_slider, &QSlider::valueChanged, this, &ExplorePage::trySliders);
    m_optionSlider->setObjectName("liveOption");
    m_optionSlider->setPageStep(1);
    m_optionValue->setTextFormat(Qt::PlainText);
    connect(m_optionSlider, &QSlider::valueChanged, this, [this](int stop) {
        m_triedValue = QString::number(m_option->stops[stop]);
        m_optionValue->setText(tr("%1 = %2").arg(m_option->name, *m_triedValue));
        trySliders();
    });
    connect(m_keep, &QPushButton::clicked, this, &ExplorePage::keepTrial);
    auto* row = new QWidget;
    auto* layout = new QHBoxLayout(row);
    layout->setContentsMargins(0, 6, 0, 0);
    layout->setSpacing(10);
    layout->addWidget(new QLabel(tr("Drag to try another ε")));
    layout->addWidget(m_slider, 2);
    layout->addWidget(m_epsilon);
    layout->addWidget(m_optionSlider, 1);
    layout->addWidget(m_optionValue);
    layout->addWidget(m_keep);
    return row;
}

void ExplorePage::refresh() {
    notice()->clear();
    const RunEntry* entry = session().currentRun();
    const bool ofOpenData = entry && session().isOfOpenData(*entry);
    m_copy->setVisible(ofOpenData);
    m_copyPython->setVisible(ofOpenData);
    m_liveRow->setVisible(ofOpenData && !session().isPrivate());
    m_scene->setVisible(entry != nullptr);
    m_keep->setEnabled(false);
    if (!entry) {
        m_heading->setText(tr("No run is chosen"));
        return m_summary->setText(
            tr("These runs are of other data. Choose one, or generate anew."));
    }
    showSummary(entry->run);
    m_slider->setEpsilon(entry->run.statement.request.budget.epsilon());
    offerOption(entry->run.statement.request);
    const bool keepView = entry->run.model == m_shown;
    m_scene->setEnabled(keepView);
    m_drawing->start(
        {},
        [run = entry->run, source = ofOpenData ? std::optional(*session().source()) : std::nullopt](
            const JobContext& job) { return makeScene(run, source, job.progress); },
        [this, keepView](Scene scene) {
            m_shown = scene.run.model;
            m_scene->setScene(std::move(scene), keepView);
            m_scene->setEnabled(true);
        });
}

void ExplorePage::hideEvent(QHideEvent* event) {
    // The other pages then work on what the user last saw here.
    if (!event->spontaneous())
        QMetaObject::invokeMethod(this, &ExplorePage::keepTrial, Qt::QueuedConnection);
    Page::hideEvent(event);
}

void ExplorePage::showSummary(const Run& run) {
    const Statement& statement = run.statement;
    const RunEntry* entry = session().currentRun();
    m_heading->setText(
        entry && entry->run.model == run.model
            ? tr("Run %1: %2").arg(QString::number(session().currentRunIndex() + 1), runTitle(run))
            : tr("A trial: %1").arg(runTitle(run)));
    m_epsilon->setText(tr("ε = %1").arg(spentText(statement.request.budget.epsilon())));
    QStringList parts{
        statement.dataName, runTime(statement),
        (statement.request.links.empty() ? tr("about %1 records") : tr("about %1 people"))
            .arg(countText(std::llround(run.model->domain().records))),
        guaranteeText(statement)};
    parts.removeAll(QString());
    m_summary->setText(
        (parts.join(QStringLiteral("  ·  ")) + '\n' + observersText(statement)).trimmed());
}

void ExplorePage::offerOption(const Request& request) {
    m_option.reset();
    m_triedValue.reset();
    for (const Method* method : allMethods()) {
        for (const OptionSpec& spec : method->info().options) {
            if (method->info().name == request.method && !spec.stops.empty() && !m_option)
                m_option = spec;
        }
    }
    m_optionSlider->setVisible(m_option.has_value());
    m_optionValue->setVisible(m_option.has_value());
    if (!m_option)
        return;
    const auto given = request.options.find(m_option->name);
    const QString value = given == request.options.end() ? m_option->defaultValue : given->second;
    const std::vector<double>& stops = m_option->stops;
    const QSignalBlocker quiet(m_optionSlider);
    m_optionSlider->setAccessibleName(m_option->title);
    m_optionSlider->setToolTip(plainToolTip(m_option->help));
    m_optionSlider->setMaximum(static_cast<int>(stops.size()) - 1);
    m_optionSlider->setValue(static_cast<int>(
        std::lower_bound(stops.begin(), stops.end(), value.toDouble()) - stops.begin()));
    m_optionValue->setText(tr("%1 = %2").arg(m_option->name, value));
    m_optionValue->setMinimumWidth(fontMetrics().horizontalAdvance(m_option->name + " = 0.000"));
}

void ExplorePage::trySliders() {
    const RunEntry* entry = session().currentRun();
    if (!entry || !session().isOfOpenData(*entry) || session().isPrivate())
        return;
    Request request = entry->run.statement.request;
    request.budget = Budget(m_slider->epsilon(), request.budget.delta());
    if (m_triedValue)
        request.options[m_option->name] = *m_triedValue;
    // One seed gives the same noise at every ε, so that only its scale changes.
    request.seed = request.seed.value_or(1);
    m_epsilon->setText(tr("ε = %1 …").arg(spentText(request.budget.epsilon())));
    m_drawing->start(
        {},
        [source = *session().source(), request](const JobContext& job) {
            const Run run = runForPractice(source, request, job.progress);
            return makeScene(run, source, job.progress);
        },
        [this](Scene scene) {
            notice()->clear();
            showSummary(scene.run);
            m_trial = scene.run;
            m_shown = scene.run.model;
            m_keep->setEnabled(true);
            m_scene->setScene(std::move(scene), m_scene->isEnabled());
            m_scene->setEnabled(true);
        });
}

void ExplorePage::keepTrial() {
    if (auto trial = std::exchange(m_trial, std::nullopt))
        session().addRun({std::move(*trial), session().state().location});
}

void ExplorePage::copyRunCommand(Language language) {
    attempt([&] {
        const Run& run = m_trial ? *m_trial : session().currentRun()->run;
        notice()->setMessage(Notice::Kind::Success,
                             copyCommand(*session().source(), run.statement.request, language));
    });
}

} // namespace understudy
