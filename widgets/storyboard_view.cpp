#include "widgets/storyboard_view.h"

#include "widgets/cluster_plot.h"
#include "widgets/parts.h"
#include "widgets/records_view.h"

#include <QCheckBox>
#include <QGridLayout>
#include <QLabel>
#include <QPushButton>
#include <QSlider>
#include <QTimer>

namespace understudy {

StoryboardView::StoryboardView(QWidget* parent)
    : QWidget(parent),
      m_grid(new QGridLayout),
      m_records(new RecordsView(this)),
      m_caption(hintLabel()),
      m_play(new QPushButton(tr("&Play"))),
      m_scrubber(new QSlider(Qt::Horizontal)),
      m_place(new QLabel),
      m_compare(new QCheckBox(tr("Compare with the &real data"))),
      m_clock(new QTimer(this)) {
    m_play->setObjectName("play");
    m_scrubber->setObjectName("scrubber");
    m_compare->setObjectName("compare");
    m_caption->setObjectName("caption");
    m_play->setMinimumWidth(fontMetrics().horizontalAdvance(tr("Pause")) + 30);
    m_scrubber->setPageStep(1);
    // Two lines at least, so that the plots hold still as the captions change.
    m_caption->setMinimumHeight(2 * fontMetrics().lineSpacing());
    m_caption->setAlignment(Qt::AlignTop);
    m_place->setTextFormat(Qt::PlainText);
    m_compare->setToolTip(
        plainToolTip(tr("For the data holder only. The privacy report will say that you looked.")));

    auto* controls = new QHBoxLayout;
    controls->setSpacing(10);
    controls->addWidget(m_play);
    controls->addWidget(m_scrubber, 1);
    controls->addWidget(m_place);
    controls->addWidget(m_compare);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addLayout(m_grid, 1);
    layout->addWidget(m_caption);
    layout->addLayout(controls);

    connect(m_play, &QPushButton::clicked, this, [this] { setPlaying(!m_clock->isActive()); });
    connect(m_scrubber, &QSlider::valueChanged, this, [this] { showSlide(true); });
    connect(m_scrubber, &QSlider::sliderPressed, this, [this] { setPlaying(false); });
    connect(m_compare, &QCheckBox::toggled, this, &StoryboardView::compare);
    connect(m_clock, &QTimer::timeout, this, [this] {
        m_scrubber->setValue(m_scrubber->value() + 1);
        if (m_scrubber->value() == m_scrubber->maximum())
            setPlaying(false);
    });
}

void StoryboardView::setStoryboard(Storyboard board, Domain domain, bool comparable,
                                   bool keepPlace) {
    m_board = std::move(board);
    m_domain = std::move(domain);
    m_comparison.reset();
    const QSignalBlocker quietScrubber(m_scrubber);
    const QSignalBlocker quietBox(m_compare);
    const bool atEnd = m_scrubber->value() == m_scrubber->maximum();
    m_scrubber->setAccessibleName(m_board.stepName);
    m_scrubber->setMaximum(std::max(0, static_cast<int>(m_board.slides.size()) - 1));
    m_compare->setVisible(comparable);
    if (!keepPlace || !comparable)
        m_compare->setChecked(false);
    if (!keepPlace) {
        setPlaying(false);
        for (PlotView* plot : m_plots)
            plot->clear();
        // The first slide sets the axes of a plane, which later ones keep.
        m_scrubber->setValue(0);
        showSlide(false);
    }
    if (!keepPlace || atEnd)
        m_scrubber->setValue(m_scrubber->maximum());
    compare();
}

void StoryboardView::setComparison(RoundsCompared comparison, bool holderOnly) {
    m_comparison = std::move(comparison);
    m_holderOnly = holderOnly;
    showSlide(true);
}

void StoryboardView::hideEvent(QHideEvent* event) {
    setPlaying(false);
    QWidget::hideEvent(event);
}

void StoryboardView::setPlaying(bool playing) {
    m_play->setText(playing ? tr("&Pause") : tr("&Play"));
    if (!playing)
        return m_clock->stop();
    if (m_scrubber->value() == m_scrubber->maximum())
        m_scrubber->setValue(0);
    constexpr int wholePlayMs = 12000;
    m_clock->start(std::clamp(wholePlayMs / (m_scrubber->maximum() + 1), 200, 1500));
}

void StoryboardView::compare() {
    showSlide(true);
    if (m_compare->isChecked() && !m_comparison)
        emit comparisonWanted();
}

void StoryboardView::showSlide(bool keepAxes) {
    if (m_board.slides.empty())
        return arrange(0, false);
    const Slide& slide = m_board.slides[m_scrubber->value()];
    const bool compared = m_compare->isChecked() && m_comparison;
    std::vector<Chart> charts = slide.charts;
    const bool hasPlane = m_board.inPlane && !charts.empty();
    if (compared && hasPlane)
        addRealPoints(charts.front(), m_comparison->realPoints);
    if (compared && m_comparison->error)
        charts.push_back(*m_comparison->error);

    arrange(static_cast<int>(charts.size()), slide.records.size > 0);
    for (std::size_t index = 0; index < charts.size(); ++index) {
        const bool isPlane = hasPlane && index == 0;
        const bool isReal = compared && m_holderOnly && (isPlane || index >= slide.charts.size());
        m_plots[index]->setHolderOnly(isReal);
        m_plots[index]->setSavable(!isReal);
        m_plots[index]->setChart(std::move(charts[index]),
                                 {.fineDots = isPlane, .keepAxes = isPlane && keepAxes});
    }
    if (slide.records.size > 0)
        m_records->setRecords(m_domain, slide.records);
    m_caption->setText(slide.caption);
    m_place->setText(tr("%1 / %2").arg(m_scrubber->value() + 1).arg(m_board.slides.size()));
}

void StoryboardView::arrange(int plots, bool hasRecords) {
    if (m_arranged == std::pair(plots, hasRecords))
        return;
    m_arranged = {plots, hasRecords};
    while (static_cast<int>(m_plots.size()) < plots) {
        m_plots.push_back(new PlotView(this));
        m_plots.back()->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    }
    m_records->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    while (m_grid->count() > 0)
        delete m_grid->takeAt(0);
    for (int index = 0; index < static_cast<int>(m_plots.size()); ++index)
        m_plots[index]->setVisible(index < plots);
    m_records->setVisible(hasRecords);

    // The first part takes the left, and the others share the right.
    std::vector<QWidget*> parts(m_plots.begin(), m_plots.begin() + plots);
    if (hasRecords)
        parts.insert(m_board.inPlane && m_domain.kind != DataKind::Images ? parts.end()
                                                                          : parts.begin(),
                     m_records);
    const int others = std::max(0, static_cast<int>(parts.size()) - 1);
    if (!parts.empty())
        m_grid->addWidget(parts.front(), 0, 0, std::max(1, others), 1);
    for (int index = 0; index < others; ++index)
        m_grid->addWidget(parts[index + 1], index, 1);
    for (int row = 0; row < m_grid->rowCount(); ++row)
        m_grid->setRowStretch(row, row < std::max(1, others) ? 1 : 0);
    m_grid->setColumnStretch(0, 5);
    m_grid->setColumnStretch(1, others > 0 ? 4 : 0);
}

} // namespace understudy
