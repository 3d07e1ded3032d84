#pragma once

#include "app/gui/page.h"
#include "core/workflow/release/export.h"

class QCheckBox;
class QComboBox;
class QFormLayout;
class QLineEdit;
class QSpinBox;

namespace understudy {

class ExpressionEditor;
class ReleaseView;
class VerdictNotice;

/// Write the current run as a release folder, or as its data and privacy report alone.
class ExportPage : public Page {
    Q_OBJECT

public:
    explicit ExportPage(Session& session);

protected:
    void refresh() override;
    void showEvent(QShowEvent* event) override;

private:
    QWidget* makeForm();
    QLayout* makeFileRow();
    QLayout* makeConditionRow();
    QLayout* makeSummary();

    bool isRelease() const;
    bool isFolderOfFiles() const;
    QString nameFor(const QString& stem) const;
    void offerFormats(const Domain& domain, bool isLinked);
    void offerConditions(const Domain& domain);
    void offerSelections(const Domain& domain);
    void offerValues();
    void showLinks(const Links& links);
    void browse();
    void followFileName();
    void showFiles();
    ExportRequest chosen() const;
    void write();
    void showExported(const Exported& exported);

    Job* m_writing;
    std::shared_ptr<const Model> m_model;
    QComboBox* m_kind;
    QComboBox* m_format;
    QLineEdit* m_file;
    QPushButton* m_toServer;
    QLineEdit* m_table;
    QSpinBox* m_rows;
    QComboBox* m_column;
    QComboBox* m_value;
    ExpressionEditor* m_where;
    QComboBox* m_balance;
    QLineEdit* m_seed;
    QFormLayout* m_form;
    QComboBox* m_report;
    QCheckBox* m_withModel;
    QCheckBox* m_withClusters;
    QLabel* m_run;
    VerdictNotice* m_verdict;
    ReleaseView* m_view;
    Notice* m_copied;
    QLabel* m_files;
    QPushButton* m_export;
};

} // namespace understudy
