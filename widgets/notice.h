#pragma once

#include <QFrame>

#include <functional>

class QHBoxLayout;
class QLabel;
class QPushButton;

namespace understudy {

class Error;

/// A message in the flow of a page. It is hidden while it has no text, and never reads markup.
class Notice : public QFrame {
    Q_OBJECT

public:
    enum class Kind { Information, Success, Warning, Problem };

    explicit Notice(QWidget* parent = nullptr);

    /// Replaces the message and removes its buttons.
    void setMessage(Kind kind, const QString& text);
    /// The cause and the remedy. A cancellation is shown as information.
    void setError(const Error& error);
    /// Adds a button that lasts as long as the message.
    QPushButton* addButton(const QString& text, const std::function<void()>& action);
    void clear();
    QString text() const;

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    Kind m_kind = Kind::Information;
    QLabel* m_label;
    QHBoxLayout* m_buttons;
};

} // namespace understudy
