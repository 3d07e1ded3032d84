#pragma once

// Runs that outlast a stop or a crash. A checkpoint holds noisy and public values only, and grants
// nothing by itself: the ledger counts the run's steps, whichever copy of it is resumed.

#include "core/methods/continuation.h"
#include "core/workflow/run/synthesize.h"

namespace understudy {

struct Outcome {
    Run run;
    bool stopped = false; ///< The model is that of the last whole round before a stop request.
};

/// synthesize(), except that a resumable method answers a stop request with its latest model. With
/// a `checkpointFile`, which needs such a method, the run can be resumed from that file until it
/// ends. The file is then removed.
Outcome synthesizeOrStop(const Source& source, const Request& request, const Ledger& ledger,
                         const QString& checkpointFile = {}, const Progress& progress = {},
                         const ViewCallback& show = {});

/// Goes on from a checkpoint, with the steps that its charge has left, and keeps the file current.
/// Throws BadInput unless `ledger` charged these very records for that run.
Outcome resumeRun(const Source& source, const QString& checkpointFile, const Ledger& ledger,
                  const Progress& progress = {}, const ViewCallback& show = {});

/// The request that a checkpoint was made under.
Request checkpointRequest(const QString& checkpointFile);

/// A fresh name in the user's data folder, for a checkpoint of a run on `source`.
QString newCheckpointFile(const Source& source);
/// The files with such names, newest first.
QStringList checkpointFiles(const Source& source);

/// One stretch of work on a resumable run. synthesize() takes it along in Prepared::segment.
class RunSegment {
public:
    /// The first one.
    RunSegment(QString checkpointFile, const Request& request, bool practice);
    /// A later one. Throws BadInput for a file that is no whole checkpoint.
    explicit RunSegment(QString checkpointFile);

    bool resumes() const { return m_model != nullptr; }
    bool practice() const { return m_practice; }
    const Request& request() const { return m_request; }
    /// For public draws that every segment must repeat.
    std::uint64_t salt() const { return m_salt; }

    /// Names the run in the ledger; empty for one that keeps no checkpoint.
    QByteArray token() const { return m_file.isEmpty() ? QByteArray() : m_token; }

    /// The ledger's count of the rounds that earlier segments took or lost.
    void noteUsedRounds(std::size_t rounds);
    /// What a site discovered in the first segment; empty during that one.
    std::optional<Discovered> rediscover(Curator& curator, const Declarations& declarations,
                                         std::size_t site) const;
    /// Call it when the method is about to fit. `settled` is the request with the δ and the limit
    /// on rows that the run uses, `domains` are the sites' own, `warnings` those of discovery, and
    /// `steps` tells what has been spent.
    Continuation* follow(const Request& settled, std::vector<Domain> domains, QStringList warnings,
                         std::function<std::vector<StepCost>()> steps);

    /// Throws BadInput unless the checkpoint could be of this data.
    void requireFit(const Source& source) const;
    void addEarlierFindings(Statement& statement);
    /// Removes the checkpoint of a run that has ended.
    Outcome finish(Run run);

private:
    void addSteps(const std::vector<StepCost>& steps);
    void save(const Model& model, const QCborMap& state);

    QString m_file;
    QByteArray m_token; ///< Names the run in the ledger.
    std::uint64_t m_salt = 0;
    Request m_request;
    bool m_practice = false;
    std::vector<Domain> m_domains;
    QStringList m_warnings;
    std::vector<StepCost> m_steps;
    std::function<std::vector<StepCost>()> m_stepsNow;
    std::unique_ptr<Model> m_model;
    Continuation m_continuation;
    bool m_saveFailed = false;
};

} // namespace understudy
