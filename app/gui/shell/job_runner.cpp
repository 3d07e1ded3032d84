#include "app/gui/shell/job_runner.h"

#include <QElapsedTimer>
#include <QPointer>
#include <QThreadPool>

#include <atomic>
#include <optional>

namespace understudy {

struct JobRunner::Task {
    quint64 number = 0;
    QString title;
    Lane lane = Lane::Long;
    QPointer<Job> job;
    std::atomic<bool> stop = false;

    /// The job, unless it is gone or has moved on.
    Job* listener() const { return job && job->m_number == number ? job.data() : nullptr; }
};

JobRunner::JobRunner(QObject* parent)
    : QObject(parent), m_long(new QThreadPool(this)), m_quick(new QThreadPool(this)) {
    for (QThreadPool* pool : {m_long, m_quick}) {
        pool->setMaxThreadCount(1);
        // A thread that stays keeps its OpenMP team.
        pool->setExpiryTimeout(-1);
    }
}

JobRunner::~JobRunner() {
    for (const auto& [number, task] : m_tasks)
        task->stop = true;
    m_long->waitForDone();
    m_quick->waitForDone();
}

QString JobRunner::activity() const {
    for (const auto& [number, task] : m_tasks) {
        if (task->lane == Lane::Long)
            return task->title;
    }
    return {};
}

void JobRunner::cancelLongWork() {
    for (const auto& [number, task] : m_tasks) {
        if (task->lane == Lane::Long)
            task->stop = true;
    }
}

void JobRunner::stop(quint64 number) {
    if (const auto found = m_tasks.find(number); found != m_tasks.end())
        found->second->stop = true;
}

JobContext JobRunner::contextFor(const std::shared_ptr<Task>& task) {
    JobContext context;
    context.post = [this, task](std::function<void()> action) {
        const auto deliver = [task, action = std::move(action)] {
            if (Job* job = task->listener())
                job->deliver(action);
        };
        QMetaObject::invokeMethod(this, deliver, Qt::QueuedConnection);
    };
    context.progress.stopRequested = [task] { return task->stop.load(); };
    context.progress.onReport = [this, task, post = context.post,
                                 last = std::make_shared<std::pair<QElapsedTimer, QString>>()](
                                    const QString& stage, double fraction) {
        auto& [since, lastStage] = *last;
        if (since.isValid() && stage == lastStage && !since.hasExpired(30))
            return;
        since.start();
        lastStage = stage;
        post([this, task, stage, fraction] {
            if (task->lane == Lane::Long)
                emit progressed(stage, fraction);
            emit task->job->progressed(stage, fraction);
        });
    };
    return context;
}

quint64 JobRunner::submit(Job& job, const QString& title, Work work) {
    auto task = std::make_shared<Task>();
    task->number = ++m_lastNumber;
    task->title = title;
    task->lane = job.m_lane;
    task->job = &job;
    m_tasks[task->number] = task;
    QThreadPool* pool = task->lane == Lane::Long ? m_long : m_quick;
    pool->start([this, task, work = std::move(work), context = contextFor(task)] {
        std::function<void()> done;
        std::optional<Error> error;
        try {
            context.progress.checkpoint();
            done = work(context);
        } catch (...) {
            error = currentError();
        }
        QMetaObject::invokeMethod(
            this, [this, task, done, error] { finish(*task, done, error ? &*error : nullptr); },
            Qt::QueuedConnection);
    });
    if (task->lane == Lane::Long)
        emit activityChanged(activity());
    return task->number;
}

void JobRunner::finish(const Task& task, const std::function<void()>& done, const Error* error) {
    m_tasks.erase(task.number);
    if (task.lane == Lane::Long)
        emit activityChanged(activity());
    Job* job = task.listener();
    if (!job)
        return;
    job->setNumber(0);
    if (error)
        emit job->failed(*error);
    else
        job->deliver(done);
}

Job::Job(JobRunner& runner, JobRunner::Lane lane, QObject* parent)
    : QObject(parent), m_runner(&runner), m_lane(lane) {
    connect(&runner, &QObject::destroyed, this, [this] { m_runner = nullptr; });
}

Job::~Job() {
    cancel();
}

void Job::cancel() {
    if (m_runner)
        m_runner->stop(m_number);
}

void Job::discard() {
    cancel();
    setNumber(0);
}

void Job::submit(const QString& title, JobRunner::Work work) {
    cancel();
    if (m_runner)
        setNumber(m_runner->submit(*this, title, std::move(work)));
}

void Job::setNumber(quint64 number) {
    const bool wasRunning = isRunning();
    m_number = number;
    if (wasRunning != isRunning())
        emit runningChanged(isRunning());
}

void Job::deliver(const std::function<void()>& action) {
    try {
        action();
    } catch (...) {
        emit failed(currentError());
    }
}

} // namespace understudy
