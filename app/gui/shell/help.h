#pragma once

#include <QDialog>

class QTextBrowser;

namespace understudy {

/// The manual, from the Markdown pages that are installed with the program.
class ManualDialog : public QDialog {
    Q_OBJECT

public:
    explicit ManualDialog(QWidget* parent);

    /// Shows a page, such as "guide.md", from the heading with this anchor.
    void showPage(const QString& page, const QString& anchor = {});

private:
    QTextBrowser* m_text;
};

} // namespace understudy
