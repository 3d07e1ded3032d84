#pragma once

#include "core/evaluate/fitness.h"
#include "core/workflow/run/run.h"
#include "widgets/notice.h"

namespace understudy {

class Job;
class JobRunner;

/// Reminds the holder of what Evaluate said of a run, or that it was never asked. None of it is
/// exported.
class VerdictNotice : public Notice {
    Q_OBJECT

public:
    explicit VerdictNotice(JobRunner& jobs);

    void showRun(const Run& run);
    /// The verdict on that run if it was found unfit; else empty.
    const QString& objection() const { return m_objection; }

signals:
    void evaluationRequested();

private:
    Job* m_reading;
    QString m_objection;
};

} // namespace understudy
