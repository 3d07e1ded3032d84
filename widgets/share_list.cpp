#include "widgets/share_list.h"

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

void ShareList::setShares(std::vector<std::pair<QString, double>> shares) {
    m_shares = std::move(shares);
    QStringList spoken;
    for (const auto& [name, share] : m_shares)
        spoken << name + ' ' + percentText(share);
    setAccessibleDescription(spoken.join(", "));
    setFixedHeight(lineHeight() * static_cast<int>(m_shares.size()));
    update();
}

void ShareList::clear() {
    m_shares.clear();
    update();
}

int ShareList::lineHeight() const {
    return fontMetrics().height() + 6;
}

void ShareList::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const int nameWidth = width() / 2;
    const int figureWidth = fontMetrics().horizontalAdvance("  100%");
    QRect line(0, 0, width(), lineHeight());
    for (const auto& [name, share] : m_shares) {
        painter.setPen(palette().color(QPalette::Text));
        painter.drawText(line, Qt::AlignVCenter,
                         fontMetrics().elidedText(name, Qt::ElideRight, nameWidth - 8));
        painter.drawText(line, Qt::AlignVCenter | Qt::AlignRight, percentText(share));
        QRectF bar(nameWidth, line.center().y() - 3, width() - nameWidth - figureWidth, 8);
        painter.setPen(Qt::NoPen);
        painter.setBrush(palette().window());
        painter.drawRoundedRect(bar, 3, 3);
        bar.setWidth(std::max(2.0, bar.width() * share));
        painter.setBrush(seriesColour(0, palette()));
        painter.drawRoundedRect(bar, 3, 3);
        line.translate(0, lineHeight());
    }
}

} // namespace understudy
