#pragma once

#include "app/gui/shell/session.h"
#include "core/workflow/sources/code_list.h"

#include <QDialog>

class QCheckBox;
class QComboBox;
class QLabel;
class QPlainTextEdit;
class QPushButton;

namespace understudy {

class RecordsView;

/// Takes a code list that is typed, pasted or loaded, and shows how it was read.
class CodeListDialog : public QDialog {
    Q_OBJECT

public:
    /// It starts with the values that `spec` declares.
    CodeListDialog(Session& session, const ColumnSpec& spec, QWidget* parent);

    void load(const QString& path);
    /// Once it is accepted.
    void applyTo(ColumnSpec& spec) const;

private:
    QLayout* makeInput();
    QLayout* makeResult();
    void browse();
    void read();
    void showList(CodeList list);
    void showProblem(const QString& problem);
    void summarise();

    Session& m_session;
    Job* m_reading;
    QString m_path; ///< Empty while the list is the text.
    std::optional<bool> m_statedNames;
    std::shared_ptr<const Dataset> m_list;
    QPlainTextEdit* m_text;
    QCheckBox* m_hasNames;
    QCheckBox* m_wholeLines;
    RecordsView* m_preview;
    QComboBox* m_codes;
    QComboBox* m_groups;
    QLabel* m_summary;
    QPushButton* m_use;
};

} // namespace understudy
