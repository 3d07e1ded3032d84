#pragma once

#include "app/gui/evaluate/score_keeper.h"
#include "app/gui/page.h"
#include "widgets/evaluation_panels.h"

class QComboBox;
class QMenu;
class QTabWidget;

namespace understudy {

class LinkedResults;
class SideBySide;
struct LinkedScores;

/// Compare a run, or any synthetic file, with the real data.
class EvaluatePage : public Page {
    Q_OBJECT

public:
    explicit EvaluatePage(Session& session);
    ~EvaluatePage() override;

    /// Offers a file of synthetic records, or of real test records, and chooses it.
    void chooseSyntheticFile(const QString& path);
    void chooseTestFile(const QString& path);
    /// Saves the evaluation on show as .html or .pdf.
    void saveShown(const QString& path);

protected:
    void refresh() override;

private:
    struct Order;

    QLayout* makeChoices();
    QMenu* makeSaveMenu();
    void offerSynthetic();
    void offerTests();
    const RunEntry* chosenRun() const;
    void browse(QComboBox* box);
    Order chosenOrder() const;
    void evaluate();
    void evaluateTables(const Order& order);
    void offerTraining();
    void showEvaluation(const QString& title, const SharedEvaluation& evaluation);
    void showTables(const QString& title, const LinkedScores& scores);
    void showKept(const ScoreKeeper::Recalled& kept);
    void noteShown(const QString& title, std::vector<ScoredTable> tables);
    void addAnalysesTab(const Order& order);
    void warnOfNoTest();
    void removePanels();
    void forget();

    Job* m_evaluating;
    ScoreKeeper* m_keeper;
    QPushButton* m_save;
    QStringList m_syntheticFiles;
    QStringList m_testFiles;
    QStringList m_addedAnalyses; ///< Those that the holder named on this page.
    bool m_followsCurrentRun = true;
    std::vector<ScoredTable> m_shown; ///< The panels point into it.
    QString m_shownTitle;
    QComboBox* m_synthetic;
    QComboBox* m_test;
    QComboBox* m_label;
    QPushButton* m_evaluate;
    QLabel* m_waiting;
    QLabel* m_caption;
    QTabWidget* m_tabs;
    SideBySide* m_sideBySide;
    LinkedResults* m_linked;
};

/// Fills `box` with the columns that could be predicted, and chooses the request's label.
void offerLabels(QComboBox& box, const Source& source, const Request& request);

} // namespace understudy
