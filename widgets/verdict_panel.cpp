#include "widgets/verdict_panel.h"

#include "core/workflow/experiments/evaluation_output.h"
#include "widgets/evaluation_panels.h"
#include "widgets/parts.h"
#include "widgets/plot_view.h"

#include <QBoxLayout>
#include <QCoreApplication>
#include <QLabel>

namespace understudy {
namespace {

struct VerdictTexts {
    Q_DECLARE_TR_FUNCTIONS(understudy::VerdictPanel)
};

QWidget* usesPart(const Fitness& fitness) {
    using enum Notice::Kind;
    auto* list = new QWidget;
    auto* layout = new QVBoxLayout(list);
    layout->setContentsMargins({});
    layout->setSpacing(5);
    const ScoreTable rows = fitnessTable(fitness);
    for (std::size_t index = 0; index < fitness.uses.size(); ++index) {
        const JudgedUse& use = fitness.uses[index];
        auto* notice = new Notice;
        layout->addWidget(notice);
        notice->setObjectName("use-" + use.name);
        notice->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Preferred);
        notice->setMessage(std::array{Success, Information, Warning, Problem}.at(
                               static_cast<std::size_t>(use.status)),
                           VerdictTexts::tr("%1: %2.\n%3")
                               .arg(rows[index + 1][0], use.statusTitle().toLower(), use.reason));
    }
    layout->addStretch(1);
    return scrolling(list);
}

QWidget* changesPart(const Fitness& fitness) {
    auto* card = new Card(VerdictTexts::tr("What to change"));
    for (const QString& change : fitness.changes)
        card->body()->addWidget(plainLabel(change));
    card->body()->addWidget(hintLabel(
        fitness.changes.isEmpty()
            ? VerdictTexts::tr("Nothing. The Export page writes the release.")
            : VerdictTexts::tr("Another run on private data spends more of the budget.")));
    card->body()->addStretch();
    return scrolling(card);
}

} // namespace

Notice::Kind noticeKindOf(Fitness::Grade grade) {
    using enum Notice::Kind;
    return std::array{Success, Warning, Problem}.at(static_cast<std::size_t>(grade));
}

QWidget* verdictPanel(const std::vector<ScoredTable>& tables) {
    const Fitness fitness = judgeFitness(tables);
    auto* panel = new QWidget;
    auto* layout = new QVBoxLayout(panel);
    layout->setContentsMargins(10, 10, 10, 10);
    auto* verdict = new Notice;
    layout->addWidget(verdict);
    verdict->setObjectName("verdict");
    verdict->setMessage(noticeKindOf(fitness.grade), fitness.text);
    verdict->setStyleSheet("QLabel { font-weight: bold; }");

    auto* side = new QVBoxLayout;
    side->addWidget(changesPart(fitness), 1);
    const Evaluation& first = tables.front().scores->showToHolder();
    if (!first.utility.models.empty()) {
        PlotView* plot = holderPlot(VerdictTexts::tr("Utility against guessing"));
        plot->setObjectName("againstGuessing");
        plot->setChart(guessingChart(first));
        side->addWidget(plot, 1);
    }
    auto* columns = new QHBoxLayout;
    columns->addWidget(usesPart(fitness), 5);
    columns->addLayout(side, 3);
    layout->addLayout(columns, 1);
    return panel;
}

} // namespace understudy
