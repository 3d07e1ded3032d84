#include "widgets/notice.h"

#include "core/base/error.h"
#include "widgets/parts.h"
#include "widgets/theme.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QPainter>
#include <QPushButton>

#include <array>

namespace understudy {

Notice::Notice(QWidget* parent)
    : QFrame(parent), m_label(plainLabel()), m_buttons(new QHBoxLayout) {
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(38, 7, 8, 7);
    layout->addWidget(m_label, 1);
    layout->addLayout(m_buttons);
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);
    hide();
}

void Notice::setMessage(Kind kind, const QString& text) {
    while (const QLayoutItem* item = m_buttons->takeAt(0)) {
        // The button's own action may be what replaces the message.
        item->widget()->hide();
        item->widget()->deleteLater();
        delete item;
    }
    m_kind = kind;
    m_label->setText(text);
    setAccessibleName(text);
    setVisible(!text.isEmpty());
    update();
}

void Notice::setError(const Error& error) {
    setMessage(error.kind() == Error::Kind::Cancelled ? Kind::Information : Kind::Problem,
               error.message());
}

QPushButton* Notice::addButton(const QString& text, const std::function<void()>& action) {
    auto* button = new QPushButton(text);
    connect(button, &QPushButton::clicked, this, action);
    m_buttons->addWidget(button);
    return button;
}

void Notice::clear() {
    setMessage(Kind::Information, {});
}

QString Notice::text() const {
    return m_label->text();
}

void Notice::paintEvent(QPaintEvent*) {
    // Each kind has a sign as well as a colour.
    static constexpr std::array<std::pair<QRgb, char16_t>, 4> looks{
        {{0x2a7fc9, u'i'}, {0x00936b, u'✓'}, {0xc98600, u'!'}, {0xd0452a, u'×'}}};
    const auto [colour, sign] = looks.at(static_cast<std::size_t>(m_kind));
    const QColor base = palette().color(QPalette::Base);
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(blend(base, colour, 0.45));
    painter.setBrush(blend(base, colour, 0.12));
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6);

    const QRectF badge(11, height() / 2.0 - 9, 18, 18);
    painter.setPen(Qt::NoPen);
    painter.setBrush(QColor(colour));
    painter.drawEllipse(badge);
    QFont bold = font();
    bold.setBold(true);
    painter.setFont(bold);
    painter.setPen(Qt::white);
    painter.drawText(badge, Qt::AlignCenter, QString(QChar(sign)));
}

} // namespace understudy
