#include "app/gui/tradeoff/sweep_results_view.h"

#include "app/gui/explore/scene.h"
#include "app/gui/shell/job_runner.h"
#include "widgets/parts.h"
#include "widgets/plot_view.h"
#include "widgets/records_view.h"
#include "widgets/score_view.h"
#include "widgets/side_by_side.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QTabBar>

#include <algorithm>

namespace understudy {
namespace {

constexpr std::size_t samplesShown = 200;
constexpr int tableTab = 4;
constexpr int sideBySideTab = 5;
constexpr int referenceItem = -1;

} // namespace

SweepResultsView::SweepResultsView(JobRunner& runner)
    : m_sampling(new Job(runner, JobRunner::Lane::Quick, this)),
      m_tabs(new QTabBar),
      m_stack(new QStackedWidget),
      m_plot(holderPlot(tr("Trade-off curves"))),
      m_table(new ScoreView(tr("The scores of all runs"))),
      m_suggestion(hintLabel()),
      m_point(new QComboBox),
      m_export(new QPushButton(tr("E&xport this run…"))),
      m_samples(new RecordsView),
      m_sideBySide(new SideBySide) {
    // The first four follow SweepView.
    for (const QString& title : {tr("Utility"), tr("Fidelity"), tr("Risk"),
                                 tr("Utility against risk"), tr("All scores"), tr("Side by side")})
        m_tabs->addTab(title);
    m_tabs->setObjectName("views");
    m_tabs->setExpanding(false);
    m_stack->addWidget(makeCurves());
    m_stack->addWidget(m_sideBySide);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_tabs);
    layout->addWidget(m_stack, 1);
    connect(m_tabs, &QTabBar::currentChanged, this, &SweepResultsView::draw);
    clear();
}

QWidget* SweepResultsView::makeCurves() {
    m_plot->setObjectName("curves");
    m_table->setObjectName("allScores");
    m_suggestion->setObjectName("suggestion");
    m_point->setObjectName("point");
    m_point->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_export->setObjectName("exportPoint");
    m_samples->setObjectName("samples");
    auto* label = new QLabel(tr("&Samples of"));
    label->setBuddy(m_point);
    auto* choice = new QHBoxLayout;
    choice->addWidget(label);
    choice->addWidget(m_point, 1);
    choice->addWidget(m_export);
    auto* curves = new QWidget;
    auto* layout = new QVBoxLayout(curves);
    layout->setContentsMargins({});
    layout->addWidget(m_plot, 5);
    layout->addWidget(m_table, 5);
    layout->addWidget(m_suggestion);
    layout->addLayout(choice);
    layout->addWidget(m_samples, 2);
    connect(m_plot, &PlotView::pointClicked, this, &SweepResultsView::pick);
    connect(m_plot, &PlotView::markClicked, this, [this] {
        // The mark covers the chosen point, and a click on it moves on to its next repeat.
        if (const auto place = m_chart.placeOf(m_point->currentData().toUInt()))
            pick(place->first, place->second);
    });
    connect(m_table, &ScoreView::rowChosen, this, [this](int row) {
        m_isPicked = true;
        m_point->setCurrentIndex(
            m_point->findData(row < std::ssize(m_results.points) ? row : referenceItem));
    });
    connect(m_point, &QComboBox::activated, this, [this] { m_isPicked = true; });
    connect(m_point, &QComboBox::currentIndexChanged, this, [this] {
        showSamples();
        draw();
    });
    connect(m_export, &QPushButton::clicked, this, [this] {
        if (const SweepPoint* point = chosenPoint(); point != nullptr)
            emit exportRequested(point->run ? *point->run : point->trained.value());
    });
    return curves;
}

void SweepResultsView::setResults(const SweepResults& results) {
    const std::size_t known = m_results.points.size();
    const bool hadReference = m_results.reference != nullptr;
    m_results = results;
    if (results.reference && !hadReference) {
        m_point->addItem(tr("No privacy: the real records, which cannot be exported"),
                         referenceItem);
        m_sideBySide->add(tr("No privacy"), results.reference);
    }
    for (std::size_t index = known; index < results.points.size(); ++index) {
        const SweepPoint& point = results.points[index];
        const QString title = pointTitle(results, point);
        m_point->addItem(point.problem.isEmpty() ? title : tr("%1: %2").arg(title, point.problem),
                         static_cast<int>(index));
        if (point.evaluation)
            m_sideBySide->add(title, point.evaluation);
    }
    m_table->setTable(sweepTable(results));
    m_suggestion->setText(describeSuggestion(results));
    if (!m_isPicked && !results.points.empty())
        m_point->setCurrentIndex(
            m_point->findData(static_cast<int>(suggestedPoint(results).value_or(0))));
    draw();
}

void SweepResultsView::clear() {
    m_results = {};
    m_isPicked = false;
    m_table->setTable({});
    m_suggestion->clear();
    m_point->clear();
    m_sideBySide->clear();
    showSamples();
    draw();
}

const SweepPoint* SweepResultsView::chosenPoint() const {
    const int index = m_point->count() == 0 ? referenceItem : m_point->currentData().toInt();
    return index >= 0 && index < std::ssize(m_results.points) ? &m_results.points[index] : nullptr;
}

void SweepResultsView::draw() {
    m_stack->setCurrentIndex(m_tabs->currentIndex() == sideBySideTab ? 1 : 0);
    m_plot->setVisible(m_tabs->currentIndex() != tableTab);
    m_table->setVisible(m_tabs->currentIndex() == tableTab);
    if (m_tabs->currentIndex() >= tableTab) {
        const QSignalBlocker quiet(m_table);
        return m_table->selectRow(chosenPoint() != nullptr
                                      ? m_point->currentData().toInt()
                                      : static_cast<int>(m_results.points.size()));
    }
    const auto view = static_cast<SweepView>(m_tabs->currentIndex());
    m_chart = sweepChart(m_results, view);
    if (m_results.points.empty())
        return m_plot->clear(
            tr("Points appear here as their runs finish. Click one to see its samples."));
    const Utility& utility = m_results.reference->showToHolder().utility;
    if (utility.models.empty() && view != SweepView::Fidelity && view != SweepView::Risk)
        return m_plot->clear(tr("There is no utility curve. %1").arg(utility.reason));
    PlotExtras extras;
    if (const auto place = m_chart.placeOf(m_point->currentData().toUInt())) {
        const Series& series = m_chart.chart.series[place->first];
        extras.marks.push_back({.x = series.x[place->second],
                                .y = series.y[place->second],
                                .colour = series.colour,
                                .text = m_point->currentText(),
                                .selected = true});
    }
    m_plot->setChart(m_chart.chart, extras);
}

void SweepResultsView::pick(int series, int point) {
    m_isPicked = true;
    const std::vector<std::size_t>& runs = m_chart.runs.at(series).at(point);
    auto next = std::ranges::upper_bound(runs, m_point->currentData().toUInt());
    if (next == runs.end() || !std::ranges::binary_search(runs, m_point->currentData().toUInt()))
        next = runs.begin();
    m_point->setCurrentIndex(
        m_point->findData(runs.empty() ? referenceItem : static_cast<int>(*next)));
}

void SweepResultsView::showSamples() {
    const SweepPoint* point = chosenPoint();
    m_sampling->discard();
    m_samples->clear();
    m_export->setEnabled(point != nullptr && (point->run || point->trained));
    if (point == nullptr || !point->run)
        return;
    const std::shared_ptr<const Model> model = point->run->model;
    m_sampling->start(
        tr("Drawing samples"),
        [model](const JobContext& job) {
            return drawGlimpse(*model, samplesShown, {}, job.progress);
        },
        [this, model](Records records) {
            m_samples->setRecords(model->domain(), std::move(records));
        });
}

} // namespace understudy
