#pragma once

#include "core/base/error.h"
#include "core/base/progress.h"

#include <QObject>

#include <map>
#include <memory>

class QThreadPool;

namespace understudy {

class Job;

/// What work in the background may use to talk to the window.
struct JobContext {
    Progress progress;
    /// Runs a function on the window's thread, unless the job is stale by then.
    std::function<void(std::function<void()>)> post;
};

/// Runs all of the window's work in the background. Pages use it through Job.
class JobRunner : public QObject {
    Q_OBJECT

public:
    /// Each lane runs one piece of work at a time, in order.
    enum class Lane {
        Long,  ///< What the user asked for. The status bar shows it and can cancel it.
        Quick, ///< What a view needs, such as a preview. It never waits for long work.
    };

    explicit JobRunner(QObject* parent = nullptr);
    /// Stops all work and waits for it.
    ~JobRunner() override;

    /// The title of the long work in hand; empty when there is none.
    QString activity() const;
    bool isIdle() const { return m_tasks.empty(); }
    void cancelLongWork();

signals:
    void activityChanged(const QString& title);
    /// Of long work.
    void progressed(const QString& stage, double fraction);

private:
    friend class Job;
    struct Task;
    /// Does the work, and returns what is then to be done on the window's thread.
    using Work = std::function<std::function<void()>(const JobContext&)>;

    quint64 submit(Job& job, const QString& title, Work work);
    JobContext contextFor(const std::shared_ptr<Task>& task);
    void stop(quint64 number);
    void finish(const Task& task, const std::function<void()>& done, const Error* error);

    QThreadPool* m_long;
    QThreadPool* m_quick;
    std::map<quint64, std::shared_ptr<Task>> m_tasks;
    quint64 m_lastNumber = 0;
};

/// A place for one piece of work at a time, where the latest wins: starting again, discarding or
/// destroying the Job stops the earlier work and drops whatever it still reports.
class Job : public QObject {
    Q_OBJECT

public:
    Job(JobRunner& runner, JobRunner::Lane lane, QObject* parent);
    ~Job() override;

    /// Runs `work(const JobContext&)` in the background, and then `done(result)` on the window's
    /// thread. `work` must own its inputs and touch no widget. Whatever either throws comes out as
    /// failed().
    template <class Work, class Done>
    void start(const QString& title, Work work, Done done) {
        submit(title, [work = std::move(work), done = std::move(done)](const JobContext& context) {
            auto result = std::make_shared<decltype(work(context))>(work(context));
            return std::function<void()>([result, done] { done(std::move(*result)); });
        });
    }

    /// Asks the work to stop, which ends in failed(). Work that finishes anyway is still
    /// delivered, since it may have been paid for.
    void cancel();
    /// Stops the work and hears no more of it.
    void discard();
    bool isRunning() const { return m_number != 0; }

signals:
    void runningChanged(bool running);
    void progressed(const QString& stage, double fraction);
    void failed(const understudy::Error& error);

private:
    friend class JobRunner;

    void submit(const QString& title, JobRunner::Work work);
    void setNumber(quint64 number);
    void deliver(const std::function<void()>& action);

    JobRunner* m_runner; ///< Null once the runner is gone.
    JobRunner::Lane m_lane;
    quint64 m_number = 0;
};

} // namespace understudy
