#include "widgets/parts.h"

#include <QCoreApplication>
#include <QFileDialog>
#include <QHeaderView>
#include <QLabel>
#include <QMessageBox>
#include <QPushButton>
#include <QScrollArea>
#include <QTableView>
#include <QVBoxLayout>

namespace understudy {

QLabel* plainLabel(const QString& text) {
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    label->setWordWrap(true);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label->setFocusPolicy(Qt::NoFocus);
    // A long name without spaces must not widen the window.
    label->setMinimumWidth(1);
    return label;
}

QLabel* hintLabel(const QString& text) {
    QLabel* label = plainLabel(text);
    label->setProperty("hint", true);
    return label;
}

QLabel* headingLabel(const QString& text, double scale) {
    QLabel* label = plainLabel(text);
    label->setWordWrap(false);
    QFont font = label->font();
    font.setPointSizeF(font.pointSizeF() * scale);
    font.setWeight(QFont::DemiBold);
    label->setFont(font);
    return label;
}

QString plainToolTip(const QString& text) {
    constexpr int longest = 1000;
    if (text.isEmpty())
        return {};
    const QString shown = text.size() > longest ? text.left(longest) + u'…' : text;
    return QStringLiteral("<p style='white-space:%1'>%2</p>")
        .arg(text.size() > 100 ? "pre-wrap" : "pre", shown.toHtmlEscaped());
}

QString plainCaption(const QString& text) {
    return QString(text).replace('&', "&&");
}

QString countText(std::size_t count) {
    const QLocale locale = QLocale().language() == QLocale::C ? QLocale::English : QLocale();
    return locale.toString(static_cast<qulonglong>(count));
}

QString shareText(std::size_t part, std::size_t whole) {
    const std::size_t perMille = whole == 0 ? 0 : 1000 * part / whole;
    return QLocale().toString(static_cast<double>(perMille) / 10) + '%';
}

QPushButton* namedButton(const QString& text, const char* name) {
    auto* button = new QPushButton(text);
    button->setObjectName(name);
    button->setAutoDefault(false);
    return button;
}

QLayout* buttonRow(std::initializer_list<QPushButton*> buttons) {
    auto* row = new QHBoxLayout;
    row->addStretch();
    for (QPushButton* button : buttons)
        row->addWidget(button);
    return row;
}

QPushButton* primaryButton(const QString& text) {
    auto* button = new QPushButton(text);
    button->setProperty("primary", true);
    return button;
}

QTableView* tableView(QAbstractItemModel* model, const QString& name) {
    auto* view = new QTableView;
    view->setModel(model);
    view->setAccessibleName(name);
    view->setAlternatingRowColors(true);
    view->setShowGrid(false);
    view->setWordWrap(false);
    view->setTabKeyNavigation(false);
    view->setSelectionBehavior(QAbstractItemView::SelectRows);
    view->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
    view->verticalHeader()->hide();
    view->verticalHeader()->setDefaultSectionSize(view->fontMetrics().height() + 10);
    view->horizontalHeader()->setHighlightSections(false);
    view->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
    view->horizontalHeader()->setTextElideMode(Qt::ElideMiddle);
    view->horizontalHeader()->setResizeContentsPrecision(30);
    view->horizontalHeader()->setMaximumSectionSize(420);
    return view;
}

QWidget* scrolling(QWidget* content) {
    auto* area = new QScrollArea;
    area->setWidget(content);
    area->setWidgetResizable(true);
    area->setFrameShape(QFrame::NoFrame);
    area->setFocusPolicy(Qt::NoFocus);
    return area;
}

QWidget* holderOnlyMark() {
    auto* mark = new QLabel(QCoreApplication::translate("understudy", "Data holder only"));
    mark->setObjectName("holderOnly");
    mark->setStyleSheet("QLabel#holderOnly { background: rgba(230, 159, 0, 50); padding: 1px 8px;"
                        "border: 1px solid rgba(230, 159, 0, 170); border-radius: 8px; }");
    mark->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
    mark->setToolTip(plainToolTip(QCoreApplication::translate(
        "understudy", "This comes from the real records without noise. It is never exported. "
                      "Do not share it, not even as a screenshot.")));
    return mark;
}

bool confirm(QWidget* parent, const QString& question, const QString& detail, const QString& action,
             const QString& listing) {
    QMessageBox box(QMessageBox::Question, QCoreApplication::applicationName(), {},
                    QMessageBox::Cancel, parent);
    box.setTextFormat(Qt::PlainText);
    // Informative text is always read as markup, so the detail joins the main text.
    box.setText(question + "\n\n" + detail);
    const QAbstractButton* agree = box.addButton(action, QMessageBox::AcceptRole);
    box.setDefaultButton(QMessageBox::Cancel);
    if (!listing.isEmpty()) {
        // A message box shows its details only after a click on the button that it adds for them.
        box.setDetailedText(listing);
        for (QAbstractButton* button : box.buttons()) {
            if (box.buttonRole(button) == QMessageBox::ActionRole) {
                button->click();
                button->hide();
            }
        }
    }
    box.exec();
    return box.clickedButton() == agree;
}

QString askWhereToSave(QWidget* parent, const QString& title, const QString& extension,
                       const QString& start) {
    QFileDialog dialog(parent, title, start, "*." + extension);
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix(extension);
    return dialog.exec() == QDialog::Accepted ? dialog.selectedFiles().value(0) : QString();
}

Card::Card(const QString& title, QWidget* parent) : QFrame(parent), m_body(new QVBoxLayout(this)) {
    setProperty("card", true);
    setAccessibleName(title);
    m_body->setContentsMargins(14, 12, 14, 12);
    m_body->setSpacing(8);
    if (!title.isEmpty())
        m_body->addWidget(headingLabel(title));
}

} // namespace understudy
