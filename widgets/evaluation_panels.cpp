#include "widgets/evaluation_panels.h"

#include "widgets/gallery.h"
#include "widgets/notice.h"
#include "widgets/parts.h"
#include "widgets/plot_view.h"
#include "widgets/score_view.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QCoreApplication>
#include <QLabel>

#include <algorithm>

namespace understudy {
namespace {

struct Panels {
    Q_DECLARE_TR_FUNCTIONS(understudy::EvaluationPanels)
};

using Stretched = std::initializer_list<std::pair<QWidget*, int>>;

QWidget* box(QBoxLayout::Direction direction, Stretched parts) {
    auto* widget = new QWidget;
    auto* layout = new QBoxLayout(direction, widget);
    layout->setContentsMargins({});
    layout->setSpacing(8);
    for (const auto& [part, stretch] : parts)
        layout->addWidget(part, stretch);
    return widget;
}

QWidget* row(Stretched parts) {
    return box(QBoxLayout::LeftToRight, parts);
}

QWidget* stack(Stretched parts) {
    return box(QBoxLayout::TopToBottom, parts);
}

QWidget* panel(Stretched parts) {
    QWidget* widget = stack(parts);
    widget->layout()->setContentsMargins(10, 10, 10, 10);
    return widget;
}

ScoreView* scoreView(const QString& name, const ScoreTable& table, int barColumn = -1) {
    auto* view = new ScoreView(name, barColumn);
    view->setTable(table);
    return view;
}

PlotView* heatMapView(const QString& name, const HeatMap& map) {
    PlotView* plot = holderPlot(name);
    plot->setHeatMap(map);
    return plot;
}

QWidget* scoreCard(const QString& title, const QString& figure, const QString& meaning) {
    auto* card = new Card(title);
    card->body()->setSpacing(2);
    card->body()->addWidget(headingLabel(figure, 1.7));
    card->body()->addWidget(hintLabel(meaning));
    card->body()->addStretch();
    return card;
}

QWidget* fidelityCard(const Evaluation& evaluation) {
    const Headline score = evaluation.fidelityScore();
    QString meaning = Panels::tr("%1; 1 is a perfect match.").arg(score.title);
    if (evaluation.kind == DataKind::Table)
        meaning +=
            ' ' + Panels::tr("The worst column is %1.").arg(evaluation.fidelity.columns[0].name);
    return scoreCard(Panels::tr("Fidelity"), scoreText(score.value), meaning);
}

QWidget* utilityCard(const Evaluation& evaluation) {
    const Headline score = evaluation.utilityScore();
    return scoreCard(Panels::tr("Utility"), scoreText(score.value),
                     evaluation.utility.models.empty()
                         ? evaluation.utility.reason
                         : Panels::tr("%1 after training on synthetic records, against %2 after "
                                      "training on real ones and %3 by guessing.")
                               .arg(score.title, scoreText(evaluation.utilityScore(true).value),
                                    scoreText(evaluation.guessingScore().value)));
}

QWidget* riskCard(const Risk& risk) {
    using Verdict = Attack::Verdict;
    // The gravest verdict speaks for all, so that one attack that did not run is never hidden.
    for (const Verdict verdict : {Verdict::Leak, Verdict::NotRun, Verdict::Inconclusive}) {
        const auto attack = std::ranges::find(risk.attacks, verdict, &Attack::verdict);
        if (attack != risk.attacks.end()) {
            const QString detail = attack->risk() ? riskText(attack->risk()) : attack->reason;
            return scoreCard(Panels::tr("Risk"),
                             verdict == Verdict::NotRun ? Panels::tr("Not known")
                                                        : verdictTitle(verdict),
                             Panels::tr("%1: %2").arg(attack->title, detail));
        }
    }
    return scoreCard(Panels::tr("Risk"), verdictTitle(Verdict::NoClearLeak),
                     Panels::tr("The highest risk is %1. Only ε bounds stronger attacks.")
                         .arg(riskText(risk.highest())));
}

QWidget* galleryColumn(const QString& title, const ImageStrip& strip, ImageShape shape) {
    auto* gallery = new Gallery;
    gallery->setAccessibleName(title);
    showStrip(*gallery, strip, shape);
    return stack({{headingLabel(title, 1), 0}, {gallery, 1}});
}

QWidget* subgroupsPart(const Utility& utility) {
    auto* column = new QComboBox;
    column->setAccessibleName(Panels::tr("Subgroups"));
    column->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    column->addItem(Panels::tr("The subgroups that lose most"));
    for (const Subgroup& group : utility.subgroups) {
        if (column->findData(group.column) < 0)
            column->addItem(Panels::tr("By %1").arg(group.column), group.column);
    }
    ScoreView* groups = scoreView(Panels::tr("Results by subgroup"), subgroupTable(utility));
    QObject::connect(column, &QComboBox::currentIndexChanged, groups, [=, &utility] {
        groups->setTable(subgroupTable(utility, column->currentData().toString()));
    });
    return stack({{column, 0}, {groups, 1}});
}

QWidget* confusionPart(const Utility& utility) {
    auto* side = new QComboBox;
    side->setAccessibleName(Panels::tr("Confusion matrix"));
    side->addItems({Panels::tr("Confusion, trained on synthetic records"),
                    Panels::tr("Confusion, trained on real records")});
    PlotView* plot = heatMapView(Panels::tr("Confusion matrix"), utility.confusion);
    QObject::connect(side, &QComboBox::currentIndexChanged, plot, [plot, &utility](int index) {
        plot->setHeatMap(index == 0 ? utility.confusion : utility.realConfusion);
    });
    return stack({{side, 0}, {plot, 1}});
}

Chart successChart(const Attack& attack) {
    constexpr std::size_t mostBars = 20;
    Chart chart{.xTitle = Panels::tr("Form of the attack"),
                .yTitle = Panels::tr("Success"),
                .series = {{Panels::tr("Against records that were used"), Series::Style::Bars},
                           {Panels::tr("Against the control"), Series::Style::Bars}}};
    for (const Trial& trial :
         std::span(attack.trials).first(std::min(attack.trials.size(), mostBars))) {
        const auto add = [&](Series& series, double rate) {
            series.x.push_back(static_cast<double>(chart.categories.size()));
            series.y.push_back(rate);
        };
        add(chart.series[0], trial.attackRate);
        if (trial.controlRate)
            add(chart.series[1], *trial.controlRate);
        chart.categories << trial.title;
    }
    return chart;
}

} // namespace

PlotView* holderPlot(const QString& name) {
    auto* plot = new PlotView;
    plot->setAccessibleName(name);
    plot->setHolderOnly(true);
    return plot;
}

void showStrip(Gallery& gallery, const ImageStrip& strip, ImageShape shape) {
    GalleryItems items{
        static_cast<int>(strip.pixels.rows()),
        [pixels = strip.pixels, shape](int i) { return toImage(pixels.row(i), shape); }};
    if (!strip.captions.isEmpty())
        items.caption = [captions = strip.captions](int i) { return captions[i]; };
    gallery.setItems(std::move(items));
}

QWidget* summaryPanel(const Evaluation& evaluation) {
    constexpr qsizetype mostNotes = 3;
    PlotView* projection = holderPlot(Panels::tr("Projection"));
    projection->setChart(evaluation.geometry.projection, {.fineDots = true});
    auto* notes = new Notice;
    auto* findings = new Notice;
    findings->setObjectName("findings");
    QWidget* widget = panel(
        {{findings, 0},
         {row({{fidelityCard(evaluation), 1},
               {utilityCard(evaluation), 1},
               {riskCard(evaluation.risk), 1}}),
          0},
         {notes, 0},
         {row({{scoreView(Panels::tr("Overview"), overviewTable(evaluation)), 2}, {projection, 3}}),
          1}});
    QStringList faults;
    for (const Finding& finding : evaluation.findings)
        faults << finding.text;
    if (!faults.isEmpty()) {
        const QString more = faults.size() > mostNotes
                                 ? '\n' + Panels::tr("Point here to see all %1.").arg(faults.size())
                                 : QString();
        findings->setMessage(Notice::Kind::Warning, faults.mid(0, mostNotes).join('\n') + more);
        findings->setToolTip(plainToolTip(faults.join('\n')));
    }
    if (!evaluation.notes.isEmpty()) {
        notes->setMessage(Notice::Kind::Warning,
                          evaluation.notes.mid(0, mostNotes).join(' ') +
                              (evaluation.notes.size() > mostNotes ? " …" : ""));
        notes->setToolTip(plainToolTip(evaluation.notes.join('\n')));
    }
    return widget;
}

QWidget* columnsPanel(const Fidelity& fidelity) {
    ScoreView* columns = scoreView(Panels::tr("Columns"), columnTable(fidelity), 1);
    PlotView* histogram = holderPlot(Panels::tr("Histogram"));
    QObject::connect(columns, &ScoreView::rowChosen, histogram, [histogram, &fidelity](int index) {
        const ColumnFidelity& column = fidelity.columns[index];
        if (column.score)
            histogram->setChart(column.histogram);
        else
            histogram->clear(column.reason);
    });
    columns->selectRow(0);
    return panel(
        {{hintLabel(Panels::tr("Worst first. A score of 1 is a perfect match. The Wasserstein "
                               "distance is a share of the real range.")),
          0},
         {row({{columns, 1}, {histogram, 1}}), 1}});
}

QWidget* pairsPanel(const Fidelity& fidelity) {
    return panel(
        {{row({{heatMapView(Panels::tr("Real associations"), fidelity.realAssociations), 1},
               {heatMapView(Panels::tr("Synthetic associations"), fidelity.syntheticAssociations),
                1}}),
          5},
         {scoreView(Panels::tr("Pairs"), pairTable(fidelity), 1), 2}});
}

QWidget* historiesPanel(const Histories& histories) {
    ScoreView* errors = scoreView(Panels::tr("Histories"), historyTable(histories), 1);
    errors->fitHeight();
    PlotView* sizes = holderPlot(Panels::tr("Rows for each person"));
    sizes->setChart(histories.sizeChart);
    ScoreView* varying = scoreView(Panels::tr("Varying columns"), lagTable(histories), 1);
    ScoreView* constant = scoreView(Panels::tr("Constant columns"), constantTable(histories), 1);
    return panel(
        {{hintLabel(describeHistories(histories)), 0},
         {row({{stack({{errors, 0}, {varying, 1}}), 6}, {stack({{sizes, 2}, {constant, 1}}), 5}}),
          1}});
}

QWidget* imagesPanel(const Galleries& galleries) {
    return panel(
        {{row({{galleryColumn(Panels::tr("Real"), galleries.real, galleries.shape), 1},
               {galleryColumn(Panels::tr("Synthetic"), galleries.synthetic, galleries.shape), 1}}),
          3},
         {galleryColumn(Panels::tr("The closest calls: each synthetic image, then its nearest real "
                                   "one with their distance"),
                        galleries.nearest, galleries.shape),
          2}});
}

QWidget* utilityPanel(const Utility& utility) {
    QLabel* description = hintLabel(describeUtility(utility));
    if (utility.models.empty())
        return panel({{description, 0}, {new QWidget, 1}});
    ScoreView* models = scoreView(Panels::tr("Models"), modelTable(utility));
    models->fitHeight();
    QWidget* scores = stack({{models, 0}, {subgroupsPart(utility), 1}});
    return panel(
        {{description, 0},
         {utility.regression ? scores : row({{scores, 2}, {confusionPart(utility), 1}}), 1}});
}

QWidget* riskPanel(const Risk& risk) {
    ScoreView* attacks = scoreView(Panels::tr("Attacks"), attackTable(risk), 2);
    attacks->fitHeight();
    QLabel* question = plainLabel();
    auto* trials = new ScoreView(Panels::tr("Forms of the attack"), 2);
    PlotView* plot = holderPlot(Panels::tr("Success rates"));
    QObject::connect(attacks, &ScoreView::rowChosen, trials, [=, &risk](int index) {
        const Attack& attack = risk.attacks[index];
        question->setText(attack.question + ' ' + attack.reason);
        trials->setTable(trialTable(attack));
        if (attack.trials.empty())
            plot->clear(attack.reason);
        else
            plot->setChart(successChart(attack));
    });
    attacks->selectRow(0);
    return panel(
        {{hintLabel(Panels::tr("Each attack also runs against a control: real records that "
                               "the synthesiser never saw. A risk of 0 is no better than "
                               "that, and 1 is certain success.")),
          0},
         {attacks, 0},
         {question, 0},
         {row({{trials, 6}, {plot, 5}}), 1}});
}

} // namespace understudy
