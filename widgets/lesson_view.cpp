#include "widgets/lesson_view.h"

#include "widgets/parts.h"
#include "widgets/plot_view.h"

#include <QGridLayout>
#include <QLabel>
#include <QPushButton>
#include <QScrollArea>
#include <QScrollBar>
#include <QSlider>

#include <algorithm>

namespace understudy {

void plotObservation(PlotView& view, const Observation& observation, std::size_t chart) {
    PlotExtras extras;
    for (const Series& series : observation.charts[chart].series)
        extras.fineDots |= series.style == Series::Style::Points && series.x.size() > 60;
    for (const Cluster& cluster : chart == 0 ? observation.clusters : std::vector<Cluster>())
        extras.marks.push_back({cluster.x, cluster.y, cluster.xx, cluster.xy, cluster.yy, 1,
                                LessonView::tr("A fitted cluster")});
    view.setChart(observation.charts[chart], std::move(extras));
}

LessonView::LessonView(QWidget* parent)
    : QWidget(parent),
      m_title(headingLabel({}, 1.2)),
      m_text(plainLabel()),
      m_question(plainLabel()),
      m_reveal(namedButton(tr("Show the &answer"), "reveal")),
      m_answer(plainLabel()),
      m_finding(plainLabel()),
      m_prompt(plainLabel()),
      m_score(hintLabel()),
      m_reseed(new QPushButton(tr("&New noise"))),
      m_sliders(new QGridLayout),
      m_plotRow(new QHBoxLayout) {
    m_finding->setObjectName("finding");
    m_reseed->setObjectName("reseed");
    m_finding->setAlignment(Qt::AlignTop);
    m_sliders->setColumnStretch(1, 1);
    connect(m_reseed, &QPushButton::clicked, this, [this] {
        ++m_lesson.seed;
        emit changed();
    });

    auto* controls = new QHBoxLayout;
    controls->setSpacing(16);
    controls->addLayout(m_sliders, 1);
    controls->addWidget(m_reseed);
    auto* bench = new Card;
    bench->body()->addLayout(m_plotRow, 1);
    bench->body()->addWidget(m_finding);
    bench->body()->addLayout(controls);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(14);
    layout->addWidget(makeWords(), 3);
    layout->addWidget(bench, 7);
}

QWidget* LessonView::makeWords() {
    m_title->setObjectName("lessonTitle");
    m_title->setWordWrap(true);
    m_text->setObjectName("lessonText");
    auto* question = new Card(tr("Try this"));
    question->body()->addWidget(m_question);
    m_game = makeGame();
    question->body()->addWidget(m_game);
    m_answer->setObjectName("answer");
    m_reveal->setCheckable(true);
    question->body()->addWidget(m_reveal, 0, Qt::AlignLeft);
    question->body()->addWidget(m_answer);
    auto* words = new QWidget;
    auto* layout = new QVBoxLayout(words);
    layout->setContentsMargins(0, 0, 4, 0);
    layout->setSpacing(10);
    layout->addWidget(m_title);
    layout->addWidget(m_text);
    layout->addWidget(question);
    layout->addStretch();
    QWidget* area = scrolling(words);
    area->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Expanding);
    connect(m_reveal, &QPushButton::toggled, this, &LessonView::showObservation);
    // The answer lies below the rest, so the words scroll to it as they grow.
    QScrollBar* bar = static_cast<QScrollArea*>(area)->verticalScrollBar();
    connect(bar, &QScrollBar::rangeChanged, this, [this, bar](int, int end) {
        if (m_reveal->isChecked())
            bar->setValue(end);
    });
    return area;
}

QWidget* LessonView::makeGame() {
    m_prompt->setObjectName("prompt");
    m_score->setObjectName("score");
    auto* game = new QWidget;
    auto* grid = new QGridLayout(game);
    grid->setContentsMargins(0, 6, 0, 0);
    grid->addWidget(m_prompt, 0, 0, 1, 2);
    for (const bool yes : {true, false}) {
        auto* button = new QPushButton(yes ? tr("&Yes") : tr("N&o"));
        button->setObjectName(yes ? "yes" : "no");
        connect(button, &QPushButton::clicked, this, [this, yes] { guess(yes); });
        grid->addWidget(button, 1, yes ? 0 : 1);
    }
    grid->addWidget(m_score, 2, 0, 1, 2);
    return game;
}

void LessonView::setLesson(Lesson lesson) {
    m_lesson = std::move(lesson);
    m_title->setText(m_lesson.title);
    m_text->setText(m_lesson.paragraphs.join("\n\n"));
    m_question->setText(m_lesson.question);
    m_question->parentWidget()->setVisible(!m_lesson.question.isEmpty());
    m_reveal->setChecked(false);
    m_reveal->setVisible(!m_lesson.answer.isEmpty());
    while (const QLayoutItem* item = m_sliders->takeAt(0)) {
        delete item->widget();
        delete item;
    }
    const Experiment experiment = findExperiment(m_lesson.experiment);
    for (const QString& name : m_lesson.sliders)
        addSlider(*std::ranges::find(experiment.parameters, name, &OptionSpec::name));
    m_reseed->setVisible(experiment.random);
    for (PlotView* plot : m_plots)
        plot->clear();
    setObservation({});
    emit changed();
}

void LessonView::addSlider(const OptionSpec& parameter) {
    // A lesson may start between two stops.
    const double start = m_lesson.settings[parameter.name].toDouble();
    std::vector<double> stops = parameter.stops;
    auto place = std::ranges::lower_bound(stops, start);
    if (place == stops.end() || *place != start)
        place = stops.insert(place, start);

    auto* slider = new QSlider(Qt::Horizontal);
    slider->setObjectName(parameter.name);
    slider->setAccessibleName(parameter.title);
    slider->setMaximum(static_cast<int>(stops.size()) - 1);
    slider->setPageStep(1);
    slider->setValue(static_cast<int>(place - stops.begin()));
    auto* value = new QLabel(stopText(parameter, start));
    int widest = 0;
    for (const double stop : stops)
        widest =
            std::max(widest, value->fontMetrics().horizontalAdvance(stopText(parameter, stop)));
    value->setMinimumWidth(widest + 4);
    const int row = m_sliders->count() / 3;
    m_sliders->addWidget(new QLabel(parameter.title), row, 0);
    m_sliders->addWidget(slider, row, 1);
    m_sliders->addWidget(value, row, 2);
    connect(slider, &QSlider::valueChanged, this, [this, parameter, stops, value](int stop) {
        m_lesson.settings[parameter.name] = QString::number(stops[stop], 'g', 10);
        value->setText(stopText(parameter, stops[stop]));
        emit changed();
    });
}

void LessonView::setObservation(Observation observation) {
    m_observation = std::move(observation);
    m_played = m_right = 0;
    showObservation();
    showGame();
}

void LessonView::showObservation() {
    const bool isRevealed = m_reveal->isChecked();
    const bool holdsBack =
        m_observation.lastChartAnswers && !m_lesson.answer.isEmpty() && !isRevealed;
    const std::size_t charts = m_observation.charts.size() - (holdsBack ? 1 : 0);
    while (m_plots.size() < std::max<std::size_t>(1, charts)) {
        m_plots.push_back(new PlotView);
        m_plots.back()->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
        m_plotRow->addWidget(m_plots.back(), 1);
    }
    for (std::size_t index = 0; index < m_plots.size(); ++index) {
        m_plots[index]->setVisible(index == 0 || index < charts);
        if (index < charts)
            plotObservation(*m_plots[index], m_observation, index);
    }
    // Room for two lines, so that the plots hold still as the sentence changes.
    m_finding->setMinimumHeight(2 * m_finding->fontMetrics().lineSpacing());
    m_finding->setText(m_observation.finding);
    m_reveal->setText(isRevealed ? tr("Hide the &answer") : tr("Show the &answer"));
    m_answer->setText(isRevealed ? (m_lesson.answer + "\n\n" + m_observation.answer).trimmed()
                                 : QString());
    m_answer->setVisible(isRevealed);
}

void LessonView::guess(bool yes) {
    const std::vector<Guess>& guesses = m_observation.guesses;
    const bool right = guesses[m_played++ % guesses.size()].truth == yes;
    m_right += right ? 1 : 0;
    showGame((right ? tr("Right: %1 of %2 so far.") : tr("Wrong: %1 of %2 right so far."))
                 .arg(m_right)
                 .arg(m_played));
}

void LessonView::showGame(const QString& verdict) {
    m_game->setVisible(!m_observation.guesses.empty());
    if (!m_observation.guesses.empty())
        m_prompt->setText(m_observation.guesses[m_played % m_observation.guesses.size()].prompt);
    m_score->setText(verdict);
}

} // namespace understudy
