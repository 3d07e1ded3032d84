#include "widgets/share_list.h"

#include "widgets/text_fit.h"
#include "widgets/theme.h"

#include <QPainter>

namespace understudy {
namespace {

QString percentText(double share) {
    return QString::number(share * 100, 'f', share < 0.095 ? 1 : 0) + '%';
}

} // namespace

ShareList::ShareList(QWidget* parent) : QWidget(parent) {
    setAccessibleName(tr("How the budget is split"));
}

void ShareList::setShares(std::vector<std::pair<QString, double>> shares,
                          std::vector<double> spent) {
    m_shares = std::move(shares);
    m_spent = std::move(spent);
    if (m_spent.size() != m_shares.size())
        m_spent.clear();
    QStringList spoken;
    for (std::size_t step = 0; step < m_shares.size(); ++step) {
        spoken << m_shares[step].first + ' ' + percentText(m_shares[step].second);
        if (!m_spent.empty())
            spoken.last() += tr(" (spent %1)").arg(percentText(m_spent[step]));
    }
    setAccessibleDescription(spoken.join(", "));
    setFixedHeight(lineHeight() * static_cast<int>(m_shares.size() + (m_spent.empty() ? 0 : 1)));
    update();
}

void ShareList::clear() {
    setShares({});
}

int ShareList::lineHeight() const {
    return fontMetrics().height() + 6;
}

void ShareList::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    int nameWidth = 0;
    for (const auto& [name, share] : m_shares)
        nameWidth = std::max(nameWidth, fontMetrics().horizontalAdvance(name));
    nameWidth = std::min(nameWidth + 12, width() * 3 / 5);
    const QStringList titles =
        m_spent.empty() ? QStringList{{}} : QStringList{tr("Planned"), tr("Spent")};
    const int sideWidth = (width() - nameWidth) / static_cast<int>(titles.size());
    const int figureWidth = fontMetrics().horizontalAdvance("  100%");
    QRect line(0, 0, width(), lineHeight());
    const auto cellOf = [&](int side) {
        return QRect(nameWidth + side * sideWidth + 8, line.top(), sideWidth - 8, line.height());
    };
    const auto drawShare = [&](int side, double share) {
        const QRect cell = cellOf(side);
        painter.setPen(palette().color(QPalette::Text));
        painter.drawText(cell, Qt::AlignVCenter | Qt::AlignRight, percentText(share));
        QRectF bar(cell.left(), cell.center().y() - 3, cell.width() - figureWidth, 8);
        painter.setPen(Qt::NoPen);
        painter.setBrush(palette().window());
        painter.drawRoundedRect(bar, 3, 3);
        bar.setWidth(std::max(2.0, bar.width() * share));
        painter.setBrush(seriesColour(2 * side, palette()));
        if (share > 0)
            painter.drawRoundedRect(bar, 3, 3);
    };
    if (!m_spent.empty()) {
        painter.setPen(palette().color(QPalette::PlaceholderText));
        for (int side = 0; side < titles.size(); ++side)
            painter.drawText(cellOf(side), Qt::AlignVCenter, titles[side]);
        line.translate(0, lineHeight());
    }
    for (std::size_t step = 0; step < m_shares.size(); ++step) {
        painter.setPen(palette().color(QPalette::Text));
        painter.drawText(line, Qt::AlignVCenter,
                         fittedText(m_shares[step].first, fontMetrics(), nameWidth));
        drawShare(0, m_shares[step].second);
        if (!m_spent.empty())
            drawShare(1, m_spent[step]);
        line.translate(0, lineHeight());
    }
}

} // namespace understudy
