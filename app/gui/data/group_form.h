#pragma once

#include <QWidget>

class QComboBox;
class QLineEdit;
class QPushButton;

namespace understudy {

class ExpressionEditor;

/// Says what goes into a group, and what the group is called.
class GroupForm : public QWidget {
    Q_OBJECT

public:
    GroupForm();

    ExpressionEditor& editor() const { return *m_condition; }
    /// What was typed, or else a name that follows from the prefix or the range. It may be empty.
    QString name() const;
    /// Whether the group is of the selected values, and so has no condition.
    bool takesSelection() const;
    /// Throws BadInput when a field is wrong.
    QString condition(const QString& column) const;
    void clear();

signals:
    void submitted();

private:
    enum Way { Selected, Prefix, Range, Condition };

    void fit();

    QComboBox* m_way;
    QLineEdit* m_name;
    QLineEdit* m_prefix;
    QLineEdit* m_low;
    QLineEdit* m_high;
    ExpressionEditor* m_condition;
    QPushButton* m_add;
};

} // namespace understudy
