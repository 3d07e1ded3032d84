#pragma once

#include "app/gui/data/shown_table.h"
#include "core/workflow/sources/inspect.h"

#include <QWidget>

class QCheckBox;
class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;
class QPlainTextEdit;
class QPushButton;
class QSpinBox;

namespace understudy {

class RecordsView;

/// Shows the data as it was read, beside the ways to read it differently.
class PreviewPanel : public QWidget {
    Q_OBJECT

public:
    explicit PreviewPanel(ShownTable& table);

    /// Shows the table, or only its raw text and the options when it failed to open.
    void refresh();
    /// Says how the records that a run uses differ from those on show.
    void showPreparation(const Inspection& inspection);

private:
    /// What can be learned of a file without reading it as data.
    struct Peek {
        QStringList lines;
        QStringList sheets;
        bool holdsTables = false; ///< It is a folder of tables, or of the parts of one.
    };

    QWidget* makeOptions();
    QWidget* makeLabelsRow();
    QWidget* makeShapeRow();
    void showOptions(const Peek& peek);
    ReadOptions chosenOptions() const;
    void readAgain();

    ShownTable& m_table;
    Session& m_session;
    Job* m_peeking;
    RecordsView* m_records;
    QPlainTextEdit* m_text;
    QCheckBox* m_showText;
    QWidget* m_mark;
    QWidget* m_options = nullptr;
    QFormLayout* m_form;
    QComboBox* m_separator;
    QComboBox* m_decimalMark;
    QComboBox* m_encoding;
    QSpinBox* m_headerLine;
    QComboBox* m_sheet;
    QLineEdit* m_query;
    QPushButton* m_linkSheets;
    QCheckBox* m_publicLabels;
    QLineEdit* m_labelsFile;
    QSpinBox* m_width;
    QSpinBox* m_height;
    QComboBox* m_colours;
    QLabel* m_notes;
    QLabel* m_preparation;
};

/// The reader's messages name flags of the command line. This names the panel's fields instead.
QString withFieldNames(QString message);

} // namespace understudy
