#pragma once

#include "core/evaluate/fitness.h"

class QJsonObject;
class QJsonValue;

namespace understudy {

// An evaluation as the command line and the window show it. All of it is for the data holder only.

/// The sentence that marks such output.
QString holderOnlyWarning();

/// A score that could not be had is null, never a number.
QJsonObject evaluationToJson(const Evaluation& evaluation);
QJsonObject fitnessToJson(const Fitness& fitness);
QJsonValue scoreToJson(const std::optional<double>& score);

/// Three decimals, or "not scorable".
QString scoreText(const std::optional<double>& score);
/// Such as "0.012 (0.000 to 0.034)", or a dash.
QString riskText(const std::optional<Estimate>& risk);

/// Rows of cells for people to read. The first row holds the headings.
using ScoreTable = std::vector<QStringList>;

/// Each use, with how it fares and why.
ScoreTable fitnessTable(const Fitness& fitness);
/// Every overall measure with its value. For one kind of data and label, the rows are always the
/// same, so two evaluations can stand side by side.
ScoreTable overviewTable(const Evaluation& evaluation);
/// The part of that which is about fidelity.
ScoreTable fidelityTable(const Evaluation& evaluation);
ScoreTable columnTable(const Fidelity& fidelity);
ScoreTable pairTable(const Fidelity& fidelity);
/// The overall errors of histories, each beside that of shuffled links.
ScoreTable historyTable(const Histories& histories);
ScoreTable lagTable(const Histories& histories);
ScoreTable constantTable(const Histories& histories);
ScoreTable modelTable(const Utility& utility);
/// The groups of one column, or else all that are not tiny, those that lose most first.
ScoreTable subgroupTable(const Utility& utility, const QString& column = {});
ScoreTable attackTable(const Risk& risk);
ScoreTable trialTable(const Attack& attack);

/// The main score of guessing, of the synthetic records and of the real ones, as bars.
Chart guessingChart(const Evaluation& evaluation);

/// Who the people are, and how to read their errors.
QString describeHistories(const Histories& histories);
/// What the models were tested on, or why there are none.
QString describeUtility(const Utility& utility);

} // namespace understudy
