#pragma once

#include "app/gui/page.h"
#include "core/workflow/sources/people.h"

class QTabWidget;

namespace understudy {

class ColumnsPanel;
class DeclarationHistory;
class FormulasPanel;
class PreviewPanel;
class RulesPanel;
class ValuesPanel;

/// Check how the data was read, and declare what is public about it.
class DataPage : public Page {
    Q_OBJECT

public:
    explicit DataPage(Session& session);

protected:
    void refresh() override;

private:
    enum Tab { Preview, Columns, Values, Rules, Formulas };

    QWidget* makeUndoButtons();
    void linkPanels();
    void greetData(bool isNew);
    void showSource();
    void inspectData();
    void showStanding(const std::optional<RepeatedPeople>& repeated);

    DeclarationHistory* m_history;
    Job* m_inspecting;
    Notice* m_standing;
    QTabWidget* m_tabs;
    PreviewPanel* m_preview;
    ColumnsPanel* m_columns;
    ValuesPanel* m_values;
    RulesPanel* m_rules;
    FormulasPanel* m_formulas;
    QPushButton* m_markPractice;
    QPushButton* m_markPrivate;
    QPushButton* m_next = nullptr;
    bool m_sourceIsStale = true;
    QString m_askedAbout;
};

} // namespace understudy
