#pragma once

#include "core/data/expression/expression.h"

#include <QWidget>

class QLabel;
class QMenu;

namespace understudy {

class ExpressionField;

/// Edits a formula or a condition. It marks a mistake as it is typed, and says what it is.
class ExpressionEditor : public QWidget {
    Q_OBJECT

public:
    enum class Kind { Condition, Formula };

    /// `name` is the objectName() of the field, and `title` is for screen readers.
    ExpressionEditor(Kind kind, const QString& name, const QString& title, const QString& example);

    /// The columns to offer, and the types to check against.
    void setColumns(const QStringList& columns, Expression::Types types);
    QString text() const;
    void setText(const QString& text);
    /// Whether it holds an expression without a mistake.
    bool isValid() const { return m_isValid; }
    /// Shows a line under the field, until the text changes.
    void showNote(const QString& note, bool isHolderOnly = false);
    void showFault(const QString& fault);

signals:
    /// The text, or whether it is valid, is new.
    void changed();
    /// Enter was pressed while it was valid.
    void submitted();

private:
    void check();
    void fillMenu(QMenu* menu);

    Kind m_kind;
    QStringList m_columns;
    Expression::Types m_types;
    bool m_isValid = false;
    ExpressionField* m_field;
    QLabel* m_note;
    QWidget* m_mark;
};

} // namespace understudy
