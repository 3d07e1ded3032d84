#include "app/gui/evaluate/evaluate_page.h"

#include "app/gui/evaluate/analyses_tab.h"
#include "app/gui/evaluate/linked_results.h"
#include "app/gui/generate/analyses_panel.h"
#include "app/gui/generate/train_dialog.h"
#include "core/workflow/evaluation.h"
#include "core/workflow/experiments/evaluation_document.h"
#include "core/workflow/sources/test_share.h"
#include "widgets/notice.h"
#include "widgets/parts.h"
#include "widgets/pdf.h"
#include "widgets/side_by_side.h"
#include "widgets/verdict_panel.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QFileDialog>
#include <QLabel>
#include <QMenu>
#include <QPushButton>
#include <QTabWidget>

namespace understudy {
namespace {

/// What an item of the two lists stands for. Its value is under valueRole.
enum class Choice { None, Run, File, Share, PracticeSample, Browse, BrowseFolder };

constexpr int valueRole = Qt::UserRole + 1;

void offer(QComboBox& box, const QString& title, Choice choice, const QVariant& value = {}) {
    box.addItem(title, static_cast<int>(choice));
    box.setItemData(box.count() - 1, value, valueRole);
}

void offerFiles(QComboBox& box, const QStringList& files, const Source& source) {
    for (const QString& file : files)
        offer(box, QFileInfo(file).fileName(), Choice::File, file);
    offer(box, EvaluatePage::tr("Choose a file…"), Choice::Browse);
    if (source.data->kind == DataKind::Images || !source.tables.empty())
        offer(box, EvaluatePage::tr("Choose a folder…"), Choice::BrowseFolder);
}

Choice choiceOf(const QComboBox& box) {
    return static_cast<Choice>(box.currentData().toInt());
}

} // namespace

/// Everything that one evaluation needs, as values that the background can own.
struct EvaluatePage::Order {
    Source real;
    Request request;
    std::optional<Run> run;
    QString syntheticFile;
    Choice test = Choice::None;
    QString testName; ///< A file, or a practice set.

    bool hasSynthetic() const { return run || !syntheticFile.isEmpty(); }

    std::shared_ptr<const Dataset> testData(const Progress& progress) const {
        if (test == Choice::PracticeSample)
            return std::make_shared<const Dataset>(makePracticeData(testName, 0, 1));
        return test == Choice::File ? read(testName, progress) : nullptr;
    }

    std::shared_ptr<const Dataset> read(const QString& file, const Progress& progress) const {
        return openSource(file, {.imageShape = real.readOptions.imageShape}, progress).data;
    }

    std::shared_ptr<const Dataset> syntheticData(const Evaluator& evaluator,
                                                 const Progress& progress) const {
        return run ? std::make_shared<const Dataset>(evaluator.sample(*run, 0, progress))
                   : read(syntheticFile, progress);
    }

    HolderOnly<AnalysisComparison> compare(const QString& formula, const Progress& progress) const {
        const Evaluator evaluator(real, request, {}, progress.part(0, 0.2));
        const auto all =
            evaluator.compareAnalyses(*syntheticData(evaluator, progress.part(0.2, 0.6)), {formula},
                                      request.weight, Ledger(), progress.part(0.6, 1));
        return HolderOnly(all.showToHolder().front());
    }

    SharedEvaluation operator()(const JobContext& job) const {
        const Progress& progress = job.progress;
        const Evaluator evaluator(real, request, testData(progress.part(0, 0.05)),
                                  progress.part(0.05, 0.1));
        return std::make_shared<const HolderOnly<Evaluation>>(
            run ? evaluator.evaluate(*run, Ledger(), {}, progress.part(0.1, 1))
                : evaluator.evaluate(*read(syntheticFile, progress.part(0.1, 0.2)), Ledger(), {},
                                     progress.part(0.2, 1)));
    }
};

void offerLabels(QComboBox& box, const Source& source, const Request& request) {
    const QString before = box.currentData().toString();
    const bool isTable = source.data->kind == DataKind::Table;
    box.clear();
    box.addItem(isTable ? EvaluatePage::tr("Nothing") : EvaluatePage::tr("The class"),
                request.label);
    box.setEnabled(isTable);
    if (!isTable)
        return;
    box.setItemData(0, QString());
    for (const TextColumn& column : source.data->columns)
        box.addItem(column.name, column.name);
    box.setCurrentIndex(std::max(0, box.findData(before.isEmpty() ? request.label : before)));
}

EvaluatePage::EvaluatePage(Session& session)
    : Page(session, "evaluate", tr("Evaluate"),
           tr("Is it good enough, and is it safe? Compare synthetic records with the real ones."),
           Needs::Data),
      m_evaluating(addJob()),
      m_keeper(new ScoreKeeper(session, this)),
      m_save(namedButton(tr("Save &as"), "saveEvaluation")),
      m_synthetic(new QComboBox),
      m_test(new QComboBox),
      m_label(new QComboBox),
      m_evaluate(primaryButton(tr("E&valuate"))),
      m_waiting(hintLabel(tr("Evaluating spends no budget, but its results are not private. The "
                             "privacy report will say that you have looked."))),
      m_caption(new QLabel),
      m_tabs(new QTabWidget),
      m_sideBySide(new SideBySide),
      m_linked(new LinkedResults) {
    auto* train = new QPushButton(tr("Train on the &real data…"));
    train->setObjectName("offerTraining");
    connect(train, &QPushButton::clicked, this, &EvaluatePage::offerTraining);
    addToHeader(holderOnlyMark());
    addToHeader(train);
    addToHeader(m_save);
    m_save->setMenu(makeSaveMenu());
    m_save->setEnabled(false);
    m_waiting->setAlignment(Qt::AlignCenter);
    m_caption->setTextFormat(Qt::PlainText);
    m_caption->setProperty("hint", true);
    m_tabs->setObjectName("results");
    m_tabs->setCornerWidget(m_caption);
    m_tabs->addTab(m_sideBySide, tr("Side by side"));
    body()->addLayout(makeChoices());
    body()->addWidget(m_waiting, 1);
    body()->addWidget(m_tabs, 1);
    body()->addWidget(m_linked, 1);
    m_tabs->hide();

    refreshOn({&Session::sourceChanged, &Session::requestChanged, &Session::runsChanged,
               &Session::currentRunChanged});
    connect(&session, &Session::sourceChanged, this, &EvaluatePage::forget);
    connect(&session, &Session::currentRunChanged, this, [this] { m_followsCurrentRun = true; });
    connect(m_evaluating, &Job::runningChanged, m_evaluate, &QWidget::setDisabled);
    connect(m_keeper, &ScoreKeeper::recalled, this, &EvaluatePage::showKept);
    connect(m_keeper, &ScoreKeeper::failed, notice(), &Notice::setError);
}

EvaluatePage::~EvaluatePage() {
    removePanels();
}

QLayout* EvaluatePage::makeChoices() {
    auto* layout = new QHBoxLayout;
    const auto add = [&](const QString& title, const char* name, QComboBox* box, int stretch) {
        auto* label = new QLabel(title);
        label->setBuddy(box);
        box->setObjectName(name);
        box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        layout->addWidget(label);
        layout->addWidget(box, stretch);
        layout->addSpacing(8);
    };
    add(tr("&Synthetic"), "synthetic", m_synthetic, 5);
    add(tr("Test re&cords"), "test", m_test, 3);
    add(tr("&Predict"), "label", m_label, 2);
    m_evaluate->setObjectName("evaluate");
    layout->addWidget(m_evaluate);
    connect(m_synthetic, &QComboBox::activated, this, [this] {
        m_followsCurrentRun = false;
        browse(m_synthetic);
        offerTests();
    });
    connect(m_test, &QComboBox::activated, this, [this] { browse(m_test); });
    connect(m_evaluate, &QPushButton::clicked, this, &EvaluatePage::evaluate);
    return layout;
}

QMenu* EvaluatePage::makeSaveMenu() {
    auto* menu = new QMenu(this);
    const auto add = [&](const QString& title, const QString& extension) {
        menu->addAction(title, this, [this, extension] {
            const QString path = askWhereToSave(
                this, tr("Save the evaluation, for the data holder only"), extension);
            if (!path.isEmpty())
                saveShown(path);
        });
    };
    add(tr("A &web page (.html)…"), "html");
    add(tr("A &document (.pdf)…"), "pdf");
    return menu;
}

void EvaluatePage::saveShown(const QString& path) {
    if (m_shown.empty())
        return;
    attempt([&] {
        checkEvaluationFile(path, session().source()->files() + m_syntheticFiles + m_testFiles);
        saveEvaluation(path, evaluationHtml(m_shownTitle, m_shown), htmlToPdf);
        notice()->setMessage(Notice::Kind::Success,
                             tr("Saved %1. It is for you alone: do not share it.")
                                 .arg(QDir::toNativeSeparators(path)));
    });
}

void EvaluatePage::refresh() {
    m_keeper->recall();
    offerSynthetic();
    offerTests();
    Request request = session().request();
    if (const RunEntry* entry = chosenRun(); entry != nullptr && request.label.isEmpty())
        request.label = entry->run.statement.request.label;
    offerLabels(*m_label, *session().source(), request);
}

void EvaluatePage::offerSynthetic() {
    const QVariant before =
        m_followsCurrentRun ? session().currentRunIndex() : m_synthetic->currentData(valueRole);
    m_synthetic->clear();
    for (int index = static_cast<int>(session().runs().size()) - 1; index >= 0; --index) {
        const RunEntry& entry = session().runs()[index];
        if (session().isOfOpenData(entry) || entry.location.isEmpty())
            offer(*m_synthetic, numberedTitle(index, entry.run), Choice::Run, index);
    }
    offerFiles(*m_synthetic, m_syntheticFiles, *session().source());
    m_synthetic->setCurrentIndex(std::max(0, m_synthetic->findData(before, valueRole)));
}

void EvaluatePage::offerTests() {
    const QString file =
        choiceOf(*m_test) == Choice::File ? m_test->currentData(valueRole).toString() : QString();
    const RunEntry* entry = chosenRun();
    const double share = entry != nullptr ? entry->run.statement.request.testShare : 0;
    m_test->clear();
    if (share > 0)
        offer(*m_test, tr("The %1% that was set aside").arg(100 * share), Choice::Share, share);
    if (const auto set = practiceSetOf(*session().source()))
        offer(*m_test, tr("A fresh practice sample"), Choice::PracticeSample, set->name);
    offer(*m_test, tr("None"), Choice::None);
    // Never the default: if the file's maker saw these records, a leak would not show.
    if (entry == nullptr) {
        offer(*m_test,
              tr("%1%, if Understudy set it aside for this file").arg(100 * usualTestShare),
              Choice::Share, usualTestShare);
    }
    offerFiles(*m_test, m_testFiles, *session().source());
    if (!file.isEmpty())
        m_test->setCurrentIndex(std::max(0, m_test->findData(file, valueRole)));
}

const RunEntry* EvaluatePage::chosenRun() const {
    const auto index = static_cast<std::size_t>(m_synthetic->currentData(valueRole).toInt());
    const bool isRun = choiceOf(*m_synthetic) == Choice::Run && index < session().runs().size();
    return isRun ? &session().runs()[index] : nullptr;
}

void EvaluatePage::browse(QComboBox* box) {
    const Choice choice = choiceOf(*box);
    if (choice != Choice::Browse && choice != Choice::BrowseFolder)
        return;
    const QString title = box == m_test ? tr("Real test records") : tr("Synthetic records");
    const QString path = choice == Choice::Browse ? QFileDialog::getOpenFileName(this, title)
                                                  : QFileDialog::getExistingDirectory(this, title);
    if (path.isEmpty())
        box->setCurrentIndex(0);
    else if (box == m_test)
        chooseTestFile(path);
    else
        chooseSyntheticFile(path);
}

void EvaluatePage::chooseSyntheticFile(const QString& path) {
    if (!m_syntheticFiles.contains(path))
        m_syntheticFiles << path;
    m_followsCurrentRun = false;
    offerSynthetic();
    m_synthetic->setCurrentIndex(m_synthetic->findData(path, valueRole));
    offerTests();
}

void EvaluatePage::chooseTestFile(const QString& path) {
    if (!m_testFiles.contains(path))
        m_testFiles << path;
    offerTests();
    m_test->setCurrentIndex(m_test->findData(path, valueRole));
}

EvaluatePage::Order EvaluatePage::chosenOrder() const {
    Order order{*session().source(), session().request()};
    if (const RunEntry* entry = chosenRun()) {
        order.run = entry->run;
        order.request.budget =
            Budget(entry->run.statement.request.budget.epsilon(), order.request.budget.delta());
        order.request.unit = entry->run.statement.request.unit;
        order.request.order = entry->run.statement.request.order;
        order.request.testShare = entry->run.statement.request.testShare;
        order.request.analyses = entry->run.statement.request.analyses + order.request.analyses;
        order.request.weight = entry->run.statement.request.weight;
    } else if (choiceOf(*m_synthetic) == Choice::File) {
        order.syntheticFile = m_synthetic->currentData(valueRole).toString();
        order.request.testShare = choiceOf(*m_test) == Choice::Share ? usualTestShare : 0;
    }
    order.request.label = m_label->currentData().toString();
    order.test = choiceOf(*m_test);
    order.testName = m_test->currentData(valueRole).toString();
    return order;
}

void EvaluatePage::offerTraining() {
    if (refusesLinks(tr("Training")))
        return;
    const Order order = chosenOrder();
    TrainDialog::Context context{
        order.request, [order](const Progress& progress) { return order.testData(progress); },
        m_synthetic->currentText()};
    if (order.hasSynthetic())
        context.evaluateSynthetic = order;
    else if (order.test == Choice::None)
        context.request.testShare = usualTestShare;
    (new TrainDialog(session(), this))->offer(std::move(context));
}

void EvaluatePage::evaluate() {
    browse(m_synthetic);
    const Order order = chosenOrder();
    if (!order.hasSynthetic())
        return;
    notice()->clear();
    if (session().isLinked())
        return evaluateTables(order);
    m_evaluating->start(
        tr("Evaluating"), order,
        [this, order, title = m_synthetic->currentText()](const SharedEvaluation& result) {
            showEvaluation(title, result);
            addAnalysesTab(order);
            if (order.run)
                m_keeper->keep(*order.run, m_shown);
        });
}

void EvaluatePage::evaluateTables(const Order& order) {
    const LinkedOrder linked{.real = order.real,
                             .request = order.request,
                             .run = order.run,
                             .synthetic = order.syntheticFile,
                             .test = order.test == Choice::File ? order.testName : QString(),
                             .testsOnPracticeSample = order.test == Choice::PracticeSample};
    m_evaluating->start(
        tr("Evaluating"), [linked](const JobContext& job) { return linked.carryOut(job.progress); },
        [this, run = order.run, title = m_synthetic->currentText()](const LinkedScores& scores) {
            showTables(title, scores);
            if (run)
                m_keeper->keep(*run, m_shown);
        });
}

void EvaluatePage::showKept(const ScoreKeeper::Recalled& kept) {
    const QString title = tr("%1 (kept)").arg(kept.title);
    if (session().isLinked()) {
        LinkedScores scores{kept.run.statement.request.links};
        for (const ScoredTable& table : kept.tables)
            scores.tables.push_back(table.scores);
        return showTables(title, scores);
    }
    showEvaluation(title, kept.tables.front().scores);
    if (const RunEntry* entry = chosenRun(); entry != nullptr && entry->run.model == kept.run.model)
        addAnalysesTab(chosenOrder());
}

void EvaluatePage::showTables(const QString& title, const LinkedScores& scores) {
    m_linked->add(title, scores);
    noteShown(title, scores.named());
}

void EvaluatePage::noteShown(const QString& title, std::vector<ScoredTable> tables) {
    m_shown = std::move(tables);
    m_shownTitle = title;
    m_waiting->hide();
    m_save->setEnabled(true);
    notice()->clear();
    if (m_shown.front().scores->showToHolder().testRecords == 0)
        warnOfNoTest();
}

void EvaluatePage::showEvaluation(const QString& title, const SharedEvaluation& evaluation) {
    removePanels();
    noteShown(title, {{{}, evaluation}});
    const Evaluation& scores = evaluation->showToHolder();
    const auto add = [this](QWidget* panel, const QString& name) {
        m_tabs->insertTab(m_tabs->count() - 1, panel, name);
    };
    add(verdictPanel(m_shown), tr("Verdict"));
    add(summaryPanel(scores), tr("Summary"));
    if (!scores.galleries.real.pixels.empty())
        add(imagesPanel(scores.galleries), tr("Images"));
    if (!scores.fidelity.columns.empty())
        add(columnsPanel(scores.fidelity),
            scores.kind == DataKind::Table ? tr("Columns") : tr("Classes"));
    if (!scores.fidelity.pairs.empty())
        add(pairsPanel(scores.fidelity), tr("Pairs"));
    if (scores.histories)
        add(historiesPanel(*scores.histories), tr("Histories"));
    add(utilityPanel(scores.utility), tr("Utility"));
    add(riskPanel(scores.risk), tr("Risk"));
    m_sideBySide->add(title, evaluation);
    m_caption->setText(fontMetrics().elidedText(title, Qt::ElideMiddle, 440));
    m_tabs->setCurrentIndex(0);
    m_tabs->show();
}

void EvaluatePage::warnOfNoTest() {
    notice()->setMessage(Notice::Kind::Warning,
                         tr("Without test records that the synthesiser never saw, no attack has a "
                            "control, so the risk is not known."));
    notice()->addButton(tr("Set %1% aside for the next run").arg(100 * usualTestShare), [this] {
        Request request = session().request();
        request.testShare = usualTestShare;
        session().setRequest(request);
        emit pageRequested("generate");
    });
}

void EvaluatePage::addAnalysesTab(const Order& order) {
    if (order.real.data->kind != DataKind::Table || !order.request.links.empty())
        return;
    AnalysesTab::Subject subject{.columns = analysableColumns(session()),
                                 .formulas = order.request.analyses + m_addedAnalyses,
                                 .compare = std::bind_front(&Order::compare, order)};
    subject.formulas.removeDuplicates();
    if (order.run)
        subject.released = order.run->statement.analyses.estimates;
    auto* tab = new AnalysesTab(session().jobs(), std::move(subject));
    connect(tab, &AnalysesTab::formulaAdded, this,
            [this](const QString& formula) { m_addedAnalyses << formula; });
    m_tabs->insertTab(m_tabs->count() - 1, tab, tr("Analyses"));
}

void EvaluatePage::removePanels() {
    while (m_tabs->count() > 1)
        delete m_tabs->widget(0);
}

void EvaluatePage::forget() {
    m_evaluating->discard();
    removePanels();
    m_shown.clear();
    m_save->setEnabled(false);
    m_sideBySide->clear();
    m_linked->forget();
    m_syntheticFiles.clear();
    m_testFiles.clear();
    m_addedAnalyses.clear();
    m_label->clear();
    m_tabs->hide();
    m_waiting->show();
    notice()->clear();
}

} // namespace understudy
