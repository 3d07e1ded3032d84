#pragma once

#include "app/gui/page.h"
#include "core/workflow/sources/checklist.h"

class QComboBox;
class QTabWidget;

namespace understudy {

class ChecksPanel;
class ColumnsPanel;
class DeclarationHistory;
class FormulasPanel;
class LinksPanel;
class PreviewPanel;
class RulesPanel;
class ShownTable;
class ValuesPanel;

/// Check how the data was read, and declare what is public about it.
class DataPage : public Page {
    Q_OBJECT

public:
    explicit DataPage(Session& session);

    /// Turns to the things to check.
    void showChecks();

protected:
    void refresh() override;

private:
    QWidget* makeCorner();
    void showTab(QWidget* panel, bool isVisible);
    void linkPanels();
    void greetData(bool isNew);
    void askForCap();
    void showSource();
    void showTables();
    void offerLabels();
    void inspectData();
    void showStanding(const std::optional<RepeatedPeople>& repeated);
    void askWhoThePersonIs();
    void countChecks();
    void mend(const Check& check, Mend mend);
    void setPerson(const QString& column);
    void makeRowsTheUnit();

    ShownTable* m_table;
    DeclarationHistory* m_history;
    Job* m_inspecting;
    Notice* m_standing;
    Notice* m_labels;
    Notice* m_worst;
    QTabWidget* m_tabs;
    QWidget* m_tableRow;
    QComboBox* m_tableChoice;
    LinksPanel* m_links;
    PreviewPanel* m_preview;
    ColumnsPanel* m_columns;
    ValuesPanel* m_values;
    RulesPanel* m_rules;
    FormulasPanel* m_formulas;
    ChecksPanel* m_checks;
    QPushButton* m_markPractice;
    QPushButton* m_markPrivate;
    QPushButton* m_next = nullptr;
    bool m_sourceIsStale = true;
    QString m_askedAbout;
};

} // namespace understudy
