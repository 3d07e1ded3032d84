#pragma once

#include "app/gui/data/declaration_history.h"
#include "core/workflow/sources/suggested_rules.h"
#include "widgets/parts.h"

class QTreeWidget;

namespace understudy {

/// Lists rules that nearly all real rows obey, for the holder to adopt. It searches only while it
/// is on show.
class SuggestionsPanel : public Card {
    Q_OBJECT

public:
    SuggestionsPanel(ShownTable& table, DeclarationHistory& history);

    void showRequest();

protected:
    void showEvent(QShowEvent* event) override;

private:
    void search(const Request& request);
    void listSuggestions();
    void adoptSelected();

    ShownTable& m_table;
    DeclarationHistory& m_history;
    Job* m_searching;
    std::optional<Request> m_searched; ///< What the search in hand, or the last one, is of.
    std::vector<SuggestedRule> m_found;
    QTreeWidget* m_list;
    QLabel* m_status;
    QPushButton* m_adopt;
    QWidget* m_mark;
};

} // namespace understudy
