#include "widgets/expression_editor.h"

#include "widgets/expression_field.h"
#include "widgets/parts.h"
#include "widgets/theme.h"

#include <QGridLayout>
#include <QLabel>
#include <QMenu>
#include <QPushButton>

namespace understudy {

ExpressionEditor::ExpressionEditor(Kind kind, const QString& name, const QString& title,
                                   const QString& example)
    : m_kind(kind),
      m_types([](const QString&) { return std::nullopt; }),
      m_field(new ExpressionField),
      m_note(plainLabel()),
      m_mark(holderOnlyMark()) {
    m_field->setObjectName(name);
    m_field->setAccessibleName(title);
    m_field->setPlaceholderText(tr("Such as: %1").arg(example));
    m_note->setObjectName(name + "Note");
    m_note->setAlignment(Qt::AlignTop);
    setFocusProxy(m_field);
    auto* insert = new QPushButton(tr("Insert"));
    insert->setToolTip(tr("A column, a sign or a function. Ctrl+Space lists them as you type."));
    auto* menu = new QMenu(insert);
    insert->setMenu(menu);
    connect(menu, &QMenu::aboutToShow, this, [this, menu] { fillMenu(menu); });

    auto* under = new QHBoxLayout;
    under->addWidget(m_note, 1);
    under->addWidget(m_mark, 0, Qt::AlignTop);
    auto* layout = new QGridLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_field, 0, 0);
    layout->addWidget(insert, 0, 1, Qt::AlignTop);
    layout->addLayout(under, 1, 0, 1, 2);
    m_mark->hide();
    connect(m_field, &QPlainTextEdit::textChanged, this, &ExpressionEditor::check);
    connect(m_field, &ExpressionField::submitted, this, [this] {
        if (m_isValid)
            emit submitted();
    });
}

void ExpressionEditor::setColumns(const QStringList& columns, Expression::Types types) {
    if (std::exchange(m_columns, columns) != columns)
        m_field->setColumns(columns);
    m_types = std::move(types);
    check();
}

QString ExpressionEditor::text() const {
    return m_field->toPlainText().trimmed();
}

void ExpressionEditor::setText(const QString& text) {
    if (text != this->text())
        m_field->setPlainText(text);
}

void ExpressionEditor::showNote(const QString& note, bool isHolderOnly) {
    m_note->setText(note);
    m_note->setStyleSheet({});
    m_mark->setVisible(isHolderOnly);
}

void ExpressionEditor::showFault(const QString& fault) {
    showNote(fault);
    m_note->setStyleSheet(isDark(palette()) ? "color: #ff8f85" : "color: #b3261e");
}

void ExpressionEditor::check() {
    m_isValid = false;
    m_field->markFault({});
    showNote({});
    try {
        if (!text().isEmpty()) {
            const Expression expression(m_field->toPlainText());
            if (m_kind == Kind::Condition)
                expression.checkCondition(m_types);
            else
                expression.check(m_types);
            m_isValid = true;
        }
    } catch (const ExpressionError& error) {
        m_field->markFault(error.position());
        showFault(error.message());
    } catch (const Error& error) {
        showFault(error.message());
    }
    emit changed();
}

void ExpressionEditor::fillMenu(QMenu* menu) {
    qDeleteAll(menu->findChildren<QMenu*>(Qt::FindDirectChildrenOnly));
    const auto add = [this](QMenu* to, const QString& shown, const QString& inserted) {
        to->addAction(plainCaption(shown), this, [this, inserted] {
            m_field->insertPlainText(inserted);
            m_field->setFocus();
        });
    };
    QMenu* columns = menu->addMenu(tr("Column"));
    for (const QString& column : m_columns)
        add(columns, column.simplified(), nameInExpression(column));
    QMenu* signs = menu->addMenu(tr("Sign"));
    for (const QString& sign : QString("== != < <= > >= + - * / ^ and or not").split(' '))
        add(signs, sign, ' ' + sign + ' ');
    add(signs, QStringLiteral("in (a, b, …)"), QStringLiteral(" in ("));
    QMenu* functions = menu->addMenu(tr("Function"));
    for (const FunctionHelp& function : expressionFunctions())
        add(functions, function.usage, function.name + '(');
}

} // namespace understudy
