#pragma once

#include <QPlainTextEdit>

class QCompleter;
class QStandardItemModel;

namespace understudy {

/// A few lines to type an expression into. It completes the names of columns and functions.
class ExpressionField : public QPlainTextEdit {
    Q_OBJECT

public:
    explicit ExpressionField(QWidget* parent = nullptr);

    void setColumns(const QStringList& columns);
    /// Underlines the word at this index, or the last one if the text ends too soon.
    void markFault(std::optional<qsizetype> position);
    QCompleter* completer() const { return m_completer; }

    QSize sizeHint() const override;
    QSize minimumSizeHint() const override { return sizeHint(); }

signals:
    /// Enter was pressed. Shift+Enter starts a new line.
    void submitted();

protected:
    void keyPressEvent(QKeyEvent* event) override;
    bool focusNextPrevChild(bool next) override;

private:
    /// Where the name before the cursor starts; empty inside a quoted text.
    std::optional<int> startOfName() const;
    void offerCompletions(bool evenForNothing);
    void complete(const QModelIndex& index);

    QStandardItemModel* m_names;
    QCompleter* m_completer;
};

} // namespace understudy
