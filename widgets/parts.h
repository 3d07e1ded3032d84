#pragma once

#include <QFrame>

class QAbstractItemModel;
class QLabel;
class QLayout;
class QPushButton;
class QTableView;
class QVBoxLayout;

namespace understudy {

// Small pieces that give all pages one look. Their labels never read text as markup, so they are
// safe for names and cells from a user's file.

/// It wraps, and its text can be selected.
QLabel* plainLabel(const QString& text = {});
/// A plainLabel() in a quieter colour.
QLabel* hintLabel(const QString& text = {});
/// Bold, on one line, at `scale` times the usual size.
QLabel* headingLabel(const QString& text, double scale = 1.1);

/// `text` as a tooltip, which Qt would otherwise read as markup.
QString plainToolTip(const QString& text);
/// `text` for a button, tab or menu, where Qt would otherwise take "&" for a shortcut.
QString plainCaption(const QString& text);
/// A count with separators between its thousands.
QString countText(std::size_t count);
/// A percentage, rounded down so that only the whole is 100%.
QString shareText(std::size_t part, std::size_t whole);

/// The button of a page's main action.
QPushButton* primaryButton(const QString& text);
/// A button with an objectName(), which Enter in a dialog does not press.
QPushButton* namedButton(const QString& text, const char* name);
/// Buttons side by side, at the right.
QLayout* buttonRow(std::initializer_list<QPushButton*> buttons);
/// A view that selects whole rows. `name` is for screen readers.
QTableView* tableView(QAbstractItemModel* model, const QString& name);
/// Puts `content` in a frameless area that scrolls when the window is small.
QWidget* scrolling(QWidget* content);
/// The marker beside anything that was computed from real records without noise.
QWidget* holderOnlyMark();

/// Asks before a step that cannot be undone. `action` is the text of the button that agrees.
/// `listing` may be long, and scrolls.
bool confirm(QWidget* parent, const QString& question, const QString& detail, const QString& action,
             const QString& listing = {});

/// Asks for the name of a file to write, which gets `extension` if it has none. Empty if the user
/// cancels.
QString askWhereToSave(QWidget* parent, const QString& title, const QString& extension,
                       const QString& start = {});

/// A rounded panel with an optional heading.
class Card : public QFrame {
public:
    explicit Card(const QString& title = {}, QWidget* parent = nullptr);

    QVBoxLayout* body() const { return m_body; }

private:
    QVBoxLayout* m_body;
};

} // namespace understudy
