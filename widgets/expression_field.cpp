#include "widgets/expression_field.h"

#include "core/data/expression/expression.h"

#include <QAbstractItemView>
#include <QCompleter>
#include <QScrollBar>
#include <QStandardItemModel>

namespace understudy {
namespace {

constexpr int bareNameRole = Qt::UserRole;
constexpr int insertedTextRole = Qt::UserRole + 1;

bool isPartOfName(QChar c) {
    return c.isLetterOrNumber() || c.isMark() || c == '_' || c == '.';
}

} // namespace

ExpressionField::ExpressionField(QWidget* parent)
    : QPlainTextEdit(parent),
      m_names(new QStandardItemModel(this)),
      m_completer(new QCompleter(m_names, this)) {
    setTabChangesFocus(true);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    m_completer->setWidget(this);
    m_completer->setCompletionRole(bareNameRole);
    m_completer->setCaseSensitivity(Qt::CaseInsensitive);
    connect(m_completer, qOverload<const QModelIndex&>(&QCompleter::activated), this,
            &ExpressionField::complete);
    setColumns({});
}

QSize ExpressionField::sizeHint() const {
    return {120, 2 * fontMetrics().lineSpacing() + 2 * frameWidth() + 12};
}

void ExpressionField::setColumns(const QStringList& columns) {
    m_names->clear();
    const auto add = [this](const QString& shown, const QString& name, const QString& inserted) {
        auto* item = new QStandardItem(shown);
        item->setData(name, bareNameRole);
        item->setData(inserted, insertedTextRole);
        m_names->appendRow(item);
    };
    for (const QString& column : columns)
        add(column.simplified(), column, nameInExpression(column));
    for (const FunctionHelp& function : expressionFunctions())
        add(function.usage, function.name, function.name + '(');
}

void ExpressionField::markFault(std::optional<qsizetype> position) {
    const QString text = toPlainText();
    if (!position || text.isEmpty())
        return setExtraSelections({});
    qsizetype start = std::min(*position, text.size() - 1);
    while (start > 0 && text[start].isSpace())
        --start;
    qsizetype end = start + 1;
    while (end < text.size() && isPartOfName(text[start]) && isPartOfName(text[end]))
        ++end;
    QTextEdit::ExtraSelection mark{QTextCursor(document())};
    mark.cursor.setPosition(static_cast<int>(start));
    mark.cursor.setPosition(static_cast<int>(end), QTextCursor::KeepAnchor);
    mark.format.setUnderlineStyle(QTextCharFormat::WaveUnderline);
    mark.format.setUnderlineColor(QColor(0xd5, 0x30, 0x30));
    mark.format.setBackground(QColor(0xd5, 0x30, 0x30, 50));
    setExtraSelections({mark});
}

std::optional<int> ExpressionField::startOfName() const {
    const QString before = toPlainText().left(textCursor().position());
    QChar quote;
    int start = 0;
    for (int place = 0; place < before.size(); ++place) {
        const QChar c = before[place];
        if (quote.isNull() && QStringView(u"\"'`").contains(c)) {
            quote = c;
            start = place;
        } else if (quote.isNull() ? !isPartOfName(c) : c == quote) {
            quote = {};
            start = place + 1;
        }
    }
    return quote.isNull() || quote == '`' ? std::optional(start) : std::nullopt;
}

void ExpressionField::offerCompletions(bool evenForNothing) {
    QAbstractItemView* popup = m_completer->popup();
    const std::optional<int> start = startOfName();
    const QString typed =
        start ? toPlainText().mid(*start, textCursor().position() - *start) : QString();
    m_completer->setCompletionPrefix(typed.startsWith('`') ? typed.mid(1) : typed);
    const QModelIndex first = m_completer->completionModel()->index(0, 0);
    const bool isWhole =
        m_completer->completionCount() == 1 && first.data(insertedTextRole) == typed;
    if (!start || !first.isValid() || isWhole || (typed.isEmpty() && !evenForNothing))
        return popup->hide();
    QRect place = cursorRect();
    place.setWidth(std::clamp(
        popup->sizeHintForColumn(0) + popup->verticalScrollBar()->sizeHint().width(), 160, 480));
    m_completer->complete(place);
    const QModelIndexList exact =
        first.model()->match(first, insertedTextRole, typed, 1, Qt::MatchExactly);
    popup->setCurrentIndex(exact.value(0, first));
}

void ExpressionField::complete(const QModelIndex& index) {
    QTextCursor cursor = textCursor();
    cursor.setPosition(startOfName().value_or(cursor.position()), QTextCursor::KeepAnchor);
    cursor.insertText(index.data(insertedTextRole).toString());
    setTextCursor(cursor);
}

bool ExpressionField::focusNextPrevChild(bool next) {
    return !m_completer->popup()->isVisible() && QPlainTextEdit::focusNextPrevChild(next);
}

void ExpressionField::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    const bool isEnter = key == Qt::Key_Return || key == Qt::Key_Enter;
    const bool isOffering = m_completer->popup()->isVisible();
    // The completer acts on the keys that its widget ignores.
    if (isOffering && (isEnter || key == Qt::Key_Tab || key == Qt::Key_Escape))
        return event->ignore();
    if (isEnter && !event->modifiers().testFlag(Qt::ShiftModifier))
        return emit submitted();
    if (key == Qt::Key_Space && event->modifiers().testFlag(Qt::ControlModifier))
        return offerCompletions(true);
    QPlainTextEdit::keyPressEvent(event);
    if (isOffering || (!event->text().isEmpty() && event->text().front().isPrint()))
        offerCompletions(false);
}

} // namespace understudy
