#include "app/gui/evaluate/linked_results.h"

#include "app/gui/evaluate/links_summary.h"
#include "widgets/parts.h"
#include "widgets/side_by_side.h"
#include "widgets/verdict_panel.h"

#include <QComboBox>
#include <QHBoxLayout>
#include <QLabel>

#include <algorithm>

namespace understudy {

LinkedResults::LinkedResults(QWidget* parent)
    : QTabWidget(parent),
      m_caption(hintLabel()),
      m_table(new QComboBox),
      m_summary(new LinksSummary),
      m_sideBySide(new SideBySide) {
    setObjectName("linkedResults");
    m_caption->setWordWrap(false);
    m_table->setObjectName("table");
    m_table->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_table->setMinimumContentsLength(16);
    auto* title = new QLabel(tr("Ta&ble"));
    title->setBuddy(m_table);
    auto* corner = new QWidget;
    auto* layout = new QHBoxLayout(corner);
    layout->setContentsMargins(0, 0, 0, 4);
    layout->addWidget(m_caption);
    layout->addSpacing(12);
    layout->addWidget(title);
    layout->addWidget(m_table);
    setCornerWidget(corner);
    addTab(new QWidget, tr("Verdict"));
    addTab(m_summary, tr("Links"));
    addTab(m_sideBySide, tr("Side by side"));
    hide();
    connect(m_table, &QComboBox::activated, this, &LinkedResults::showTable);
    connect(m_summary, &LinksSummary::tableChosen, this, &LinkedResults::showTable);
}

LinkedResults::~LinkedResults() {
    removeTablePanels();
}

void LinkedResults::add(const QString& title, LinkedScores scores) {
    removeTablePanels();
    const QString before = m_table->currentData().toString();
    m_table->clear();
    for (const LinkedTable* table : scores.links.privateTables())
        m_table->addItem(table->name.simplified(), table->name);
    m_caption->setText(fontMetrics().elidedText(title, Qt::ElideMiddle, 260));
    m_summary->setScores(scores);
    delete widget(0);
    insertTab(0, verdictPanel(scores.named()), tr("Verdict"));
    m_all.emplace_back(title, std::move(scores));
    // At first it is a table that hangs from the people's, since that has links to show.
    const int again = m_table->findData(before);
    showTable(again >= 0 ? again : std::min(1, m_table->count() - 1));
    setCurrentIndex(0);
    show();
}

void LinkedResults::showTable(int index) {
    const QString tabTitle = tabText(currentIndex());
    removeTablePanels();
    m_table->setCurrentIndex(index);
    m_summary->showTable(index);
    const Evaluation& scores = m_all.back().second.tables.at(index)->showToHolder();
    const auto addPanel = [&](QWidget* panel, const QString& name) {
        insertTab(count() - 1, panel, name);
    };
    addPanel(summaryPanel(scores), tr("Summary"));
    addPanel(columnsPanel(scores.fidelity), tr("Columns"));
    if (!scores.fidelity.pairs.empty())
        addPanel(pairsPanel(scores.fidelity), tr("Pairs"));
    if (index == 0)
        addPanel(utilityPanel(scores.utility), tr("Utility"));
    addPanel(riskPanel(scores.risk), tr("Risk"));
    // The verdict is on all the tables, so choosing one leads away from it.
    setCurrentWidget(m_summary);
    for (int tab = 1; tab < count(); ++tab) {
        if (tabText(tab) == tabTitle)
            setCurrentIndex(tab);
    }

    m_sideBySide->clear();
    for (const auto& [title, earlier] : m_all) {
        const std::vector<const LinkedTable*> tables = earlier.links.privateTables();
        const auto same =
            std::ranges::find(tables, m_table->currentData().toString(), &LinkedTable::name);
        if (same != tables.end())
            m_sideBySide->add(title, earlier.tables[same - tables.begin()]);
    }
}

void LinkedResults::removeTablePanels() {
    while (count() > 3)
        delete widget(2);
}

void LinkedResults::forget() {
    removeTablePanels();
    m_sideBySide->clear();
    m_table->clear();
    m_all.clear();
    hide();
}

} // namespace understudy
