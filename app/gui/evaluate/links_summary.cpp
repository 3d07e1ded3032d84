#include "app/gui/evaluate/links_summary.h"

#include "core/workflow/linked/join.h"
#include "widgets/link_edits.h"
#include "widgets/parts.h"
#include "widgets/plot_view.h"
#include "widgets/score_view.h"

#include <QBoxLayout>
#include <QLabel>

#include <algorithm>

namespace understudy {
namespace {

const QString notMeasured = QStringLiteral("–");

QString errorText(const std::optional<HistoryError>& error) {
    return error ? LinksSummary::tr("%1 (%2)").arg(scoreText(error->synthetic),
                                                   scoreText(error->shuffled))
                 : notMeasured;
}

/// The parent's column that counts a table's rows, in which parents without any count too.
const ColumnFidelity* countsOf(const LinkedScores& scores, const LinkedTable& table) {
    const std::vector<const LinkedTable*> tables = scores.links.privateTables();
    const auto parent = std::ranges::find(tables, table.parent, &LinkedTable::name);
    if (parent == tables.end())
        return nullptr;
    const Fidelity& fidelity = scores.tables[parent - tables.begin()]->showToHolder().fidelity;
    const auto found =
        std::ranges::find(fidelity.columns, childCountName(table.name), &ColumnFidelity::name);
    return found != fidelity.columns.end() && found->score ? &*found : nullptr;
}

/// The pairs of one of a table's own columns and one of an ancestor's.
Fidelity pairsWithParent(const Links& links, const QString& table, const Fidelity& fidelity) {
    const auto isInherited = [&](const QString& column) {
        return std::ranges::any_of(links.tables, [&](const LinkedTable& above) {
            return column.startsWith(inheritedName(above.name, {})) &&
                   liesBelow(links, table, above.name);
        });
    };
    Fidelity across;
    std::ranges::copy_if(fidelity.pairs, std::back_inserter(across.pairs),
                         [&](const PairFidelity& pair) {
                             return isInherited(pair.first) != isInherited(pair.second);
                         });
    return across;
}

/// In a table with one row for a person, the attack on rows is that on people. Further down the
/// engine's "people" are the parent's rows, which the text says.
QString attackText(const Links& links, const LinkedTable& table, const Risk& risk) {
    auto attack = std::ranges::find(risk.attacks, "person-membership", &Attack::name);
    if (attack == risk.attacks.end())
        attack = std::ranges::find(risk.attacks, "membership", &Attack::name);
    if (attack == risk.attacks.end())
        return notMeasured;
    const QString verdict = verdictTitle(attack->verdict());
    return table.parent.isEmpty() || table.parent == links.person
               ? verdict
               : LinksSummary::tr("%1, on rows of %2").arg(verdict, table.parent);
}

ScoreTable tableOfLinks(const LinkedScores& scores) {
    ScoreTable rows{{LinksSummary::tr("Table"), LinksSummary::tr("Rows for each parent"),
                     LinksSummary::tr("Parent against child"),
                     LinksSummary::tr("Each row against the one before"),
                     LinksSummary::tr("Attack on whole people")}};
    for (const LinkedTable* table : scores.links.privateTables()) {
        const Evaluation& evaluation = scores.tables[rows.size() - 1]->showToHolder();
        const std::optional<Histories>& histories = evaluation.histories;
        const ColumnFidelity* counts = countsOf(scores, *table);
        const std::optional<double> across =
            pairsWithParent(scores.links, table->name, evaluation.fidelity).pairScore();
        rows.push_back({table->name,
                        counts != nullptr ? scoreText(1 - counts->score.value_or(0)) : notMeasured,
                        histories && histories->cross ? errorText(histories->cross)
                        : across                      ? scoreText(1 - *across)
                                                      : notMeasured,
                        errorText(histories ? histories->lag : std::nullopt),
                        attackText(scores.links, *table, evaluation.risk)});
    }
    return rows;
}

} // namespace

LinksSummary::LinksSummary(QWidget* parent)
    : QWidget(parent),
      m_tables(new ScoreView(tr("Links of each table"))),
      m_sizes(holderPlot(tr("Rows for each parent"))),
      m_pairs(new ScoreView(tr("Parent against child"), 1)),
      m_lags(new ScoreView(tr("Each row against the one before"), 1)) {
    m_tables->setObjectName("linkScores");
    m_pairs->setObjectName("parentPairs");
    m_lags->setObjectName("lags");
    auto* lists = new QVBoxLayout;
    lists->addWidget(m_pairs, 1);
    lists->addWidget(m_lags, 1);
    auto* details = new QHBoxLayout;
    details->addLayout(lists, 3);
    details->addWidget(m_sizes, 2);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(10, 10, 10, 10);
    layout->addWidget(hintLabel(
        tr("Errors are best at 0, and scores at 1. In brackets is the error of the real rows "
           "when they are dealt to parents at random.")));
    layout->addWidget(m_tables);
    layout->addLayout(details, 1);
    connect(m_tables, &ScoreView::rowChosen, this, &LinksSummary::tableChosen);
}

void LinksSummary::setScores(LinkedScores scores) {
    constexpr int mostLinesHigh = 11;
    m_scores = std::move(scores);
    const QSignalBlocker quiet(m_tables);
    m_tables->setTable(tableOfLinks(m_scores));
    m_tables->fitHeight();
    m_tables->setFixedHeight(std::min(m_tables->height(), mostLinesHigh * fontMetrics().height()));
}

void LinksSummary::showTable(std::size_t index) {
    const LinkedTable& table = *m_scores.links.privateTables().at(index);
    const Evaluation& evaluation = m_scores.tables[index]->showToHolder();
    const QSignalBlocker quiet(m_tables);
    m_tables->selectRow(static_cast<int>(index));
    ScoreTable pairs = pairTable(pairsWithParent(m_scores.links, table.name, evaluation.fidelity));
    pairs.front().front() = tr("Parent against child");
    m_pairs->setTable(pairs);
    m_pairs->setVisible(!table.parent.isEmpty());
    m_lags->setTable(evaluation.histories ? lagTable(*evaluation.histories) : ScoreTable());
    m_lags->setVisible(evaluation.histories.has_value());
    if (const ColumnFidelity* counts = countsOf(m_scores, table)) {
        Chart chart = counts->histogram;
        chart.title.clear();
        chart.xTitle = tr("Rows of %1 for each row of %2").arg(table.name, table.parent);
        m_sizes->setChart(chart);
    } else {
        m_sizes->clear(table.parent.isEmpty()
                           ? tr("The people's table hangs from no other. Choose one that does.")
                           : tr("The numbers of rows for each parent cannot be compared."));
    }
}

} // namespace understudy
