#pragma once

#include "core/workflow/sources/checklist.h"

#include <QScrollArea>

namespace understudy {

/// The first few checks, each with the buttons that mend it, and the rest behind one more.
class ChecklistView : public QScrollArea {
    Q_OBJECT

public:
    explicit ChecklistView(QWidget* parent = nullptr);

    /// They are ranked already.
    void setChecks(std::vector<Check> checks);
    const std::vector<Check>& checks() const { return m_checks; }
    /// Shows `message` in their place.
    void clear(const QString& message);

signals:
    void mendWanted(const understudy::Check& check, understudy::Mend mend);

private:
    void rebuild();
    QWidget* makeRow(const Check& check, int number);

    std::vector<Check> m_checks;
    QString m_message;
    bool m_showsAll = false;
};

} // namespace understudy
