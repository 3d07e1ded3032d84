#include "widgets/theme.h"

#include <QApplication>
#include <QPalette>
#include <QPointer>
#include <QProxyStyle>
#include <QStyleOptionComboBox>
#include <QWidget>

#include <array>

namespace understudy {
namespace {

/// Fusion, except that a closed list shortens a long choice where Fusion would cut through it.
class ElidingStyle : public QProxyStyle {
public:
    ElidingStyle() : QProxyStyle("Fusion") {}

    void drawControl(ControlElement element, const QStyleOption* option, QPainter* painter,
                     const QWidget* widget) const override {
        const auto* box = qstyleoption_cast<const QStyleOptionComboBox*>(option);
        if (element != CE_ComboBoxLabel || box == nullptr)
            return QProxyStyle::drawControl(element, option, painter, widget);
        QStyleOptionComboBox fitted = *box;
        const int icon = box->currentIcon.isNull() ? 0 : box->iconSize.width() + 4;
        const int room =
            subControlRect(CC_ComboBox, box, SC_ComboBoxEditField, widget).width() - icon;
        if (box->fontMetrics.horizontalAdvance(box->currentText) > room)
            fitted.currentText =
                box->fontMetrics.elidedText(box->currentText, Qt::ElideMiddle, room - 2);
        QProxyStyle::drawControl(element, &fitted, painter, widget);
    }
};

QPalette paletteFor(bool dark) {
    const auto pick = [dark](QRgb light, QRgb night) { return QColor(dark ? night : light); };
    const QColor window = pick(0xf4f5f7, 0x1e2126);
    const QColor base = pick(0xffffff, 0x282c33);
    const QColor text = pick(0x1d232b, 0xe4e7eb);
    QPalette palette(pick(0xfafbfc, 0x363b44), window);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText}) {
        palette.setColor(role, text);
        palette.setColor(QPalette::Disabled, role, blend(window, text, 0.42));
    }
    palette.setColor(QPalette::Base, base);
    palette.setColor(QPalette::AlternateBase, blend(base, text, 0.03));
    palette.setColor(QPalette::ToolTipBase, base);
    palette.setColor(QPalette::ToolTipText, text);
    palette.setColor(QPalette::PlaceholderText, pick(0x606a77, 0x9aa3af));
    palette.setColor(QPalette::Mid, pick(0xd8dce2, 0x434953));
    palette.setColor(QPalette::Highlight, pick(0x1668b0, 0x3577b8));
    palette.setColor(QPalette::HighlightedText, Qt::white);
    palette.setColor(QPalette::Link, pick(0x1668b0, 0x7db8f0));
    return palette;
}

QString styleSheetFor(const QPalette& palette) {
    const QColor accent = palette.color(QPalette::Highlight);
    const QColor base = palette.color(QPalette::Base);
    return QStringLiteral(R"(
        QPushButton { background: palette(button); border: 1px solid %5; border-radius: 5px;
            padding: 5px 12px; outline: none; }
        QPushButton:hover, QPushButton:pressed, QPushButton:checked { background: %3; }
        QPushButton:focus { border-color: palette(link); }
        QPushButton:disabled { background: transparent; border-color: palette(mid); }
        QPushButton::menu-indicator { subcontrol-position: right center; right: 2px; }
        QPushButton[primary="true"] { background: %1; color: white; font-weight: 600;
            border: 2px solid %1; border-radius: 5px; padding: 4px 18px; }
        QPushButton[primary="true"]:hover { background: %2; }
        QPushButton[primary="true"]:focus { border-color: palette(text); }
        QPushButton[primary="true"]:disabled { background: palette(mid); color: %4;
            border-color: palette(mid); }
        QCheckBox::indicator:unchecked, QListView::indicator:unchecked { width: 12px;
            height: 12px; border: 1px solid %5; background: palette(base); }
        QLabel[hint="true"] { color: %4; }
        QFrame[card="true"] { background: palette(base); border: 1px solid palette(mid);
            border-radius: 8px; }
        QListWidget#pages { background: palette(base); border: none; padding: 10px 8px;
            border-right: 1px solid palette(mid); outline: none; }
        QListWidget#pages::item { padding: 8px 10px; border-radius: 6px; }
        QListWidget#pages::item:hover { background: palette(window); }
        QListWidget#pages::item:selected { background: %3; color: palette(text); }
        QListWidget#pages::item:selected:focus { background: %1; color: white; }
        QListWidget#runs { outline: none; }
        QListWidget#runs::item { padding: 5px 4px; border-radius: 6px; }
        QListWidget#runs::item:selected { background: %3; color: palette(text); }
        QListWidget#runs::item:selected:focus { background: %1; color: white; }
        QTabWidget::pane { border: none; border-top: 1px solid palette(mid); top: -1px; }
        QTabBar::tab { padding: 7px 14px; color: %4; border-bottom: 2px solid transparent; }
        QTabBar::tab:selected { color: palette(text); border-bottom-color: %1; }
        QTabBar::tab:focus { background: %3; }
        QStatusBar { border-top: 1px solid palette(mid); }
        QStatusBar::item { border: none; }
    )")
        .arg(accent.name(), accent.darker(115).name(), blend(base, accent, 0.2).name(),
             palette.color(QPalette::PlaceholderText).name(),
             blend(base, palette.color(QPalette::Text), 0.28).name());
}

} // namespace

void applyTheme(Theme theme) {
    // Asked once, before our own palette hides the desktop's.
    static const bool desktopIsDark = isDark(QApplication::palette());
    [[maybe_unused]] static const QStyle* const style = [] {
        auto* own = new ElidingStyle;
        QApplication::setStyle(own);
        return own;
    }();
    const QPalette palette =
        paletteFor(theme == Theme::Dark || (theme == Theme::System && desktopIsDark));
    QApplication::setPalette(palette);
    qApp->setStyleSheet(styleSheetFor(palette));
}

double textScale() {
    static const double usualSize = QApplication::font().pointSizeF();
    return QApplication::font().pointSizeF() / usualSize;
}

void setTextScale(double scale) {
    const double change = scale / textScale();
    if (qFuzzyCompare(change, 1))
        return;
    // A style sheet keeps fonts from being inherited, so every widget gets its own.
    std::vector<std::pair<QPointer<QWidget>, QFont>> fonts;
    for (QWidget* widget : QApplication::allWidgets())
        fonts.emplace_back(widget, widget->font());
    const auto scaled = [change](QFont font) {
        font.setPointSizeF(font.pointSizeF() * change);
        return font;
    };
    QApplication::setFont(scaled(QApplication::font()));
    for (const auto& [widget, font] : fonts) {
        if (widget)
            widget->setFont(scaled(font));
    }
}

bool isDark(const QPalette& palette) {
    return palette.color(QPalette::Window).lightness() < 128;
}

QColor seriesColour(int index, const QPalette& palette) {
    // Okabe and Ito's colours, then four of Paul Tol's.
    static constexpr std::array<QRgb, 10> light{0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0xd55e00,
                                                0x56b4e9, 0x332288, 0x999933, 0x882255, 0x44aa99};
    static constexpr std::array<QRgb, 10> dark{0x3d9be0, 0xe69f00, 0x1fbf92, 0xdd8cb9, 0xf07830,
                                               0x99ddff, 0x9a8cf0, 0xf0e442, 0xe0557f, 0xbbcc99};
    if (index < 0)
        return blend(palette.color(QPalette::Base), palette.color(QPalette::Text), 0.4);
    return (isDark(palette) ? dark : light)[index % light.size()];
}

QColor blend(const QColor& base, const QColor& over, double share) {
    const auto mix = [share](int from, int to) { return qRound(from + (to - from) * share); };
    return {mix(base.red(), over.red()), mix(base.green(), over.green()),
            mix(base.blue(), over.blue())};
}

} // namespace understudy
