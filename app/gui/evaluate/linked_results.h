#pragma once

#include "app/gui/evaluate/linked_order.h"

#include <QTabWidget>

class QComboBox;
class QLabel;

namespace understudy {

class LinksSummary;
class SideBySide;

/// The evaluation of linked tables: the verdict, their links, and the usual tabs for the chosen
/// table.
class LinkedResults : public QTabWidget {
    Q_OBJECT

public:
    explicit LinkedResults(QWidget* parent = nullptr);
    ~LinkedResults() override;

    /// Earlier scores stay on offer under "Side by side".
    void add(const QString& title, LinkedScores scores);
    /// Forgets all scores, and hides.
    void forget();

private:
    void showTable(int index);
    void removeTablePanels();

    /// With their titles, the newest last. The panels point into that one.
    std::vector<std::pair<QString, LinkedScores>> m_all;
    QLabel* m_caption;
    QComboBox* m_table;
    LinksSummary* m_summary;
    SideBySide* m_sideBySide;
};

} // namespace understudy
