#pragma once

#include "app/gui/data/shown_table.h"
#include "core/workflow/sources/checklist.h"

#include <QWidget>

namespace understudy {

class ChecklistView;

/// Works out the things to check, of all private tables, and lists them.
class ChecksPanel : public QWidget {
    Q_OBJECT

public:
    explicit ChecksPanel(ShownTable& table);

    /// The list no longer fits the declarations, so its buttons stop working until check() ends.
    void expire();
    /// `inspection` is that of the table on show, if it has one.
    void check(std::optional<Inspection> inspection);
    const std::vector<Check>& checks() const;

signals:
    void checked();
    void mendWanted(const understudy::Check& check, understudy::Mend mend);

private:
    ShownTable& m_table;
    Job* m_checking;
    ChecklistView* m_list;
    QWidget* m_mark;
};

} // namespace understudy
