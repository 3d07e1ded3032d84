#pragma once

#include "app/gui/data/shown_table.h"
#include "core/workflow/sources/expression_trial.h"
#include "widgets/expression_editor.h"

#include <QTimer>

namespace understudy {

/// The types that an expression of the schema is checked against while it is typed. They follow the
/// declarations, or else `inspection`, which may be empty. With `asInFile` they are those of the
/// records before grouping, and formulas add no columns.
void offerColumnsTo(ExpressionEditor& editor, const ShownTable& table, const Inspection& inspection,
                    bool asInFile);

/// An editor for one of the schema's expressions, which tries it on the real records in the
/// background whenever the typing pauses.
class TrialEditor : public ExpressionEditor {
    Q_OBJECT

public:
    enum class Role { Filter, Rule, Formula };

    TrialEditor(ShownTable& table, Role role);

    void showInspection(const Inspection& inspection);
    /// The column that a formula is for.
    void setTarget(const QString& column);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void schedule();
    void startTrial();
    QString describe(const ExpressionTrial& trial) const;

    ShownTable& m_table;
    Role m_role;
    QString m_target;
    Job* m_trying;
    QTimer m_pause;
};

} // namespace understudy
