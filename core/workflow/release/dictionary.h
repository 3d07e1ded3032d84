#pragma once

// What each exported column holds, from the model's noisy and public values.

#include "core/workflow/run/run.h"

namespace understudy {

struct DictionaryEntry {
    QString table; ///< Empty unless tables are linked.
    QString column;
    QString type;
    QStringList values;
    QString least; ///< As the data spells it.
    QString most;
    QString pattern;
    std::optional<QString> missing; ///< How a missing cell is written; empty if none can be.
    QString origin;                 ///< Of the values or bounds.
    std::optional<double> noise;    ///< The standard deviation on a count of one of its values.
    QString note;
    QString label;           ///< What the real file says that it holds.
    QStringList valueLabels; ///< Each as "1 = Male".
};

/// In the order of the data's columns. Images and vectors have their array and their class.
std::vector<DictionaryEntry> dataDictionary(const Run& run);

/// In UTF-8. No cell can run as a spreadsheet's formula.
QByteArray dictionaryCsv(const std::vector<DictionaryEntry>& entries);
/// A shorter form for a page. The first row holds the headings.
std::vector<QStringList> dictionaryTable(const std::vector<DictionaryEntry>& entries);

} // namespace understudy
