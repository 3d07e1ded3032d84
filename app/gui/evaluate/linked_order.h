#pragma once

#include "core/workflow/linked/linked_evaluation.h"
#include "widgets/evaluation_panels.h"

namespace understudy {

/// An evaluation of each private table, in the order of Links::privateTables().
struct LinkedScores {
    Links links;
    std::vector<SharedEvaluation> tables;

    std::vector<ScoredTable> named() const;
};

/// Everything that one evaluation of linked tables needs, as values that the background can own.
struct LinkedOrder {
    Source real;
    Request request;
    /// It is scored under its own links. Without one, the tables are read from `synthetic`.
    std::optional<Run> run;
    QString synthetic;
    /// Other people's tables. With neither of these, the request's test share is used.
    QString test;
    bool testsOnPracticeSample = false;

    LinkedScores carryOut(const Progress& progress) const;
};

} // namespace understudy
