#pragma once

#include "app/gui/shell/session.h"
#include "core/evaluate/evaluate.h"

namespace understudy {

/// Keeps the evaluations of runs on the holder's computer, and brings them back when their data is
/// open again; see kept_scores.h.
class ScoreKeeper : public QObject {
    Q_OBJECT

public:
    struct Recalled {
        Run run;
        QString title;
        std::vector<ScoredTable> tables;
    };

    ScoreKeeper(Session& session, QObject* parent);

    /// It does nothing for a run of other data, whose scores would mislead.
    void keep(const Run& run, const std::vector<ScoredTable>& tables);
    /// Once for each opening of data, it ends with recalled() for each run that has kept scores,
    /// the current run last.
    void recall();

signals:
    void recalled(const understudy::ScoreKeeper::Recalled& kept);
    void failed(const understudy::Error& error);

private:
    Session& m_session;
    Job* m_recalling;
    bool m_hasRecalled = false;
};

/// As Evaluate lists the run with this index. It has the method's short name, to fit the list.
QString numberedTitle(int index, const Run& run);

} // namespace understudy
