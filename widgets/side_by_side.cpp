#include "widgets/side_by_side.h"

#include "widgets/gallery.h"
#include "widgets/plot_view.h"
#include "widgets/score_view.h"

#include <QComboBox>
#include <QGridLayout>

#include <algorithm>

namespace understudy {
namespace {

enum class Subject { Images, Projection, Associations, Column };

constexpr int columnRole = Qt::UserRole + 1;

/// The measures of both, with a dash where one lacks a measure of the other.
ScoreTable joined(const ScoreTable& left, const ScoreTable& right, const QStringList& titles) {
    const QString dash = QStringLiteral("–");
    ScoreTable table{QStringList{left.front().front()} + titles};
    for (const QStringList& row : std::span(left).subspan(1))
        table.push_back({row[0], row[1], dash});
    for (const QStringList& row : std::span(right).subspan(1)) {
        const auto same =
            std::ranges::find(table, row[0], [](const QStringList& r) { return r[0]; });
        if (same == table.end())
            table.push_back({row[0], dash, row[1]});
        else
            (*same)[2] = row[1];
    }
    return table;
}

} // namespace

SideBySide::SideBySide(QWidget* parent)
    : QWidget(parent), m_view(new QComboBox), m_scores(new ScoreView(tr("Scores side by side"))) {
    auto* layout = new QGridLayout(this);
    for (const int index : {0, 1}) {
        Side& side = m_sides[index];
        side = {new QComboBox, holderPlot(tr("Plot")), new Gallery};
        side.choice->setAccessibleName(index == 0 ? tr("Left run") : tr("Right run"));
        side.choice->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        layout->addWidget(side.choice, 0, index);
        layout->addWidget(side.plot, 1, index);
        layout->addWidget(side.gallery, 1, index);
        layout->setColumnStretch(index, 1);
        side.gallery->hide();
        connect(side.choice, &QComboBox::activated, this, [this] {
            m_chosen = true;
            draw();
        });
    }
    m_view->setAccessibleName(tr("What to show"));
    m_view->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    layout->addWidget(m_view, 2, 0, 1, 2);
    layout->addWidget(m_scores, 3, 0, 1, 2);
    layout->setRowStretch(1, 3);
    layout->setRowStretch(3, 2);
    connect(m_view, &QComboBox::activated, this, &SideBySide::draw);
}

void SideBySide::add(const QString& title, SharedEvaluation evaluation) {
    if (m_evaluations.empty())
        offerViews(evaluation->showToHolder());
    m_evaluations.push_back(std::move(evaluation));
    for (const Side& side : m_sides)
        side.choice->addItem(title);
    if (!m_chosen)
        m_sides[1].choice->setCurrentIndex(m_sides[1].choice->count() - 1);
    if (isVisible())
        draw();
}

void SideBySide::clear() {
    m_evaluations.clear();
    m_chosen = false;
    m_view->clear();
    m_scores->setTable({});
    for (const Side& side : m_sides) {
        side.choice->clear();
        side.plot->clear();
        side.gallery->setItems({});
    }
}

void SideBySide::showEvent(QShowEvent* event) {
    QWidget::showEvent(event);
    draw();
}

void SideBySide::offerViews(const Evaluation& evaluation) {
    const auto offer = [this](const QString& title, Subject subject) {
        m_view->addItem(title, static_cast<int>(subject));
    };
    if (!evaluation.galleries.synthetic.pixels.empty())
        offer(tr("Images"), Subject::Images);
    offer(tr("Real and synthetic in one plane"), Subject::Projection);
    if (!evaluation.fidelity.pairs.empty())
        offer(tr("Associations"), Subject::Associations);
    for (const ColumnFidelity& column : evaluation.fidelity.columns) {
        offer(tr("Histogram of %1").arg(column.name), Subject::Column);
        m_view->setItemData(m_view->count() - 1, column.name, columnRole);
    }
}

void SideBySide::draw() {
    if (m_evaluations.empty())
        return;
    std::vector<ScoreTable> tables;
    QStringList titles;
    for (const Side& side : m_sides) {
        const Evaluation& evaluation = m_evaluations[side.choice->currentIndex()]->showToHolder();
        drawSide(side, evaluation);
        tables.push_back(overviewTable(evaluation));
        titles << side.choice->currentText();
    }
    m_scores->setTable(joined(tables[0], tables[1], titles));
}

void SideBySide::drawSide(const Side& side, const Evaluation& evaluation) {
    const auto subject = static_cast<Subject>(m_view->currentData().toInt());
    side.gallery->setVisible(subject == Subject::Images);
    side.plot->setVisible(subject != Subject::Images);
    const std::vector<ColumnFidelity>& columns = evaluation.fidelity.columns;
    const auto column = std::ranges::find(columns, m_view->currentData(columnRole).toString(),
                                          &ColumnFidelity::name);
    if (subject == Subject::Images)
        showStrip(*side.gallery, evaluation.galleries.synthetic, evaluation.galleries.shape);
    else if (subject == Subject::Projection)
        side.plot->setChart(evaluation.geometry.projection, {.fineDots = true});
    else if (subject == Subject::Associations)
        side.plot->setHeatMap(evaluation.fidelity.syntheticAssociations);
    else if (column != columns.end() && column->score)
        side.plot->setChart(column->histogram);
    else
        side.plot->clear(scoreText({}));
}

} // namespace understudy
