#include "widgets/coefficient_plot.h"

#include "core/base/phrase.h"
#include "core/workflow/experiments/analysis_output.h"
#include "widgets/parts.h"
#include "widgets/theme.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

#include <algorithm>

namespace understudy {
namespace {

/// A shape for each fit, so that colour is not all that tells them apart.
void paintEstimateMark(QPainter& painter, QPointF centre, std::size_t fit, double radius) {
    const QPointF across(radius, 0);
    const QPointF down(0, radius);
    if (fit == 0)
        painter.drawEllipse(centre, radius, radius);
    else if (fit == 1)
        painter.drawRect(QRectF(centre - 0.85 * (across + down), centre + 0.85 * (across + down)));
    else
        painter.drawPolygon(
            QPolygonF{centre - across, centre - down, centre + across, centre + down});
}

} // namespace

CoefficientPlot::CoefficientPlot(QWidget* parent) : QWidget(parent) {
    setAccessibleName(tr("Coefficients with their 95% intervals"));
}

void CoefficientPlot::setFits(std::vector<Fit> fits) {
    m_fits = std::move(fits);
    const auto terms = static_cast<int>(m_fits.empty() ? 0 : m_fits.front().terms.size());
    setMinimumHeight(legendHeight() + terms * termHeight());
    update();
}

int CoefficientPlot::legendHeight() const {
    return 2 * fontMetrics().height();
}

int CoefficientPlot::termHeight() const {
    return fontMetrics().height() * (2 * static_cast<int>(m_fits.size()) + 4) / 3;
}

std::vector<const Coefficient*> CoefficientPlot::coefficientsOf(std::size_t term) const {
    std::vector<const Coefficient*> found;
    for (const Fit& fit : m_fits) {
        const auto own =
            std::ranges::find(fit.terms, m_fits.front().terms[term].name, &Coefficient::name);
        found.push_back(own == fit.terms.end() ? nullptr : &*own);
    }
    return found;
}

void CoefficientPlot::paintEvent(QPaintEvent* /*event*/) {
    if (m_fits.empty())
        return;
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.fillRect(rect(), palette().base());
    paintLegend(painter);
    int namesWidth = 0;
    for (const Coefficient& term : m_fits.front().terms)
        namesWidth = std::max(namesWidth, fontMetrics().horizontalAdvance(term.name) + 2);
    for (std::size_t term = 0; term < m_fits.front().terms.size(); ++term)
        paintTerm(painter, term, std::min(namesWidth, width() / 3));
}

void CoefficientPlot::paintLegend(QPainter& painter) const {
    const int line = fontMetrics().height();
    int left = line;
    for (std::size_t fit = 0; fit < m_fits.size(); ++fit) {
        const QColor colour = seriesColour(static_cast<int>(fit), palette());
        painter.setPen(colour);
        painter.setBrush(colour);
        paintEstimateMark(painter, QPointF(left, line), fit, line / 4.0);
        painter.setPen(palette().color(QPalette::Text));
        painter.drawText(QRect(left + line / 2, 0, width(), 2 * line), Qt::AlignVCenter,
                         m_fits[fit].name);
        left += fontMetrics().horizontalAdvance(m_fits[fit].name) + 2 * line;
    }
}

void CoefficientPlot::paintTerm(QPainter& painter, std::size_t term, int namesWidth) const {
    const int line = fontMetrics().height();
    const QRect row(0, legendHeight() + static_cast<int>(term) * termHeight(), width(),
                    termHeight());
    const QColor text = palette().color(QPalette::Text);
    const QColor quiet = blend(palette().color(QPalette::Base), text, 0.6);
    if (term % 2 == 0)
        painter.fillRect(row, blend(palette().color(QPalette::Base), text, 0.04));
    painter.setPen(text);
    painter.drawText(
        row.adjusted(line / 2, 0, 0, 0), Qt::AlignVCenter,
        fontMetrics().elidedText(m_fits.front().terms[term].name, Qt::ElideMiddle, namesWidth));

    const std::vector<const Coefficient*> coefficients = coefficientsOf(term);
    double least = HUGE_VAL;
    double most = -HUGE_VAL;
    for (const Coefficient* one : coefficients) {
        least = one == nullptr ? least : std::min(least, one->low());
        most = one == nullptr ? most : std::max(most, one->high());
    }
    // Each end of the axis has its value beside it.
    const int endWidth = fontMetrics().horizontalAdvance("-0.0008888") + line / 2;
    const QRect axis = row.adjusted(namesWidth + line + endWidth, 0, -endWidth, 0);
    const auto xOf = [&](double value) {
        return axis.left() + axis.width() * (most > least ? (value - least) / (most - least) : 0.5);
    };
    painter.setPen(quiet);
    painter.drawText(QRect(0, row.top(), axis.left() - line / 2, row.height()),
                     Qt::AlignVCenter | Qt::AlignRight, readable(least));
    painter.drawText(row.adjusted(axis.right() + line / 2, 0, 0, 0), Qt::AlignVCenter,
                     readable(most));
    if (least < 0 && most > 0) {
        painter.setPen(QPen(quiet, 1, Qt::DashLine));
        painter.drawLine(QPointF(xOf(0), row.top()), QPointF(xOf(0), row.bottom()));
    }
    for (std::size_t fit = 0; fit < coefficients.size(); ++fit) {
        const Coefficient* one = coefficients[fit];
        if (one == nullptr)
            continue;
        const double y = row.top() + row.height() * (fit + 1.0) / (coefficients.size() + 1.0);
        const QColor colour = seriesColour(static_cast<int>(fit), palette());
        painter.setPen(QPen(colour, line / 8.0));
        painter.setBrush(colour);
        painter.drawLine(QPointF(xOf(one->low()), y), QPointF(xOf(one->high()), y));
        paintEstimateMark(painter, {xOf(one->estimate), y}, fit, line / 5.0);
    }
}

bool CoefficientPlot::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip || m_fits.empty())
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const int below = help->pos().y() - legendHeight();
    const auto term = static_cast<std::size_t>(below / termHeight());
    QStringList lines;
    if (below >= 0 && term < m_fits.front().terms.size()) {
        lines << m_fits.front().terms[term].name;
        const std::vector<const Coefficient*> coefficients = coefficientsOf(term);
        for (std::size_t fit = 0; fit < m_fits.size(); ++fit) {
            if (const Coefficient* one = coefficients[fit])
                lines << tr("%1: %2 (%3)")
                             .arg(m_fits[fit].name, readable(one->estimate), intervalText(*one));
        }
    }
    QToolTip::showText(help->globalPos(),
                       lines.isEmpty() ? QString() : plainToolTip(lines.join('\n')), this);
    return true;
}

} // namespace understudy
