#include "app/gui/evaluate/score_keeper.h"

#include "core/workflow/experiments/kept_scores.h"

#include <algorithm>

namespace understudy {

ScoreKeeper::ScoreKeeper(Session& session, QObject* parent)
    : QObject(parent),
      m_session(session),
      m_recalling(new Job(session.jobs(), JobRunner::Lane::Quick, this)) {
    connect(m_recalling, &Job::failed, this, &ScoreKeeper::failed);
    connect(&session, &Session::sourceChanged, this, [this] {
        m_recalling->discard();
        m_hasRecalled = false;
    });
}

void ScoreKeeper::keep(const Run& run, const std::vector<ScoredTable>& tables) {
    m_recalling->discard();
    const auto isThis = [&](const RunEntry& entry) {
        return entry.run.model == run.model && m_session.isOfOpenData(entry);
    };
    try {
        if (std::ranges::any_of(m_session.runs(), isThis))
            keepEvaluation(run, tables, Ledger());
    } catch (const Error& error) {
        emit failed(
            failure(tr("These scores will be gone when Understudy closes. %1").arg(error.cause()),
                    error.remedy()));
    }
}

void ScoreKeeper::recall() {
    if (std::exchange(m_hasRecalled, true))
        return;
    std::vector<Recalled> wanted;
    for (int index = 0; index < std::ssize(m_session.runs()); ++index) {
        const RunEntry& entry = m_session.runs()[index];
        if (m_session.isOfOpenData(entry))
            wanted.push_back({entry.run, numberedTitle(index, entry.run)});
    }
    if (const RunEntry* current = m_session.currentRun())
        std::stable_partition(wanted.begin(), wanted.end(), [&](const Recalled& one) {
            return one.run.model != current->run.model;
        });
    m_recalling->start(
        tr("Reading kept scores"),
        [wanted](const JobContext&) {
            std::pair<std::vector<Recalled>, std::optional<Error>> found;
            for (Recalled one : wanted) {
                try {
                    one.tables = keptEvaluation(one.run, Ledger());
                } catch (const Error& error) {
                    found.second = error; // One damaged file must not hide the others.
                }
                if (!one.tables.empty())
                    found.first.push_back(std::move(one));
            }
            return found;
        },
        [this](const auto& found) {
            for (const Recalled& one : found.first)
                emit recalled(one);
            if (found.second)
                emit failed(*found.second);
        });
}

QString numberedTitle(int index, const Run& run) {
    const QString& method = run.statement.request.method;
    return ScoreKeeper::tr("Run %1: %2")
        .arg(index + 1)
        .arg(runTitle(run).replace(methodTitle(method), method));
}

} // namespace understudy
