#pragma once

#include "core/base/error.h"
#include "core/base/progress.h"

#include <QStringList>

#include <atomic>
#include <future>
#include <mutex>

namespace understudy::python {

/// Work on a thread of its own, which Python's thread watches. While it runs, it is the console of
/// the commands that it calls; see app/cli/console.h.
class Call {
public:
    struct State {
        QString stage;
        double fraction = 0;
        QStringList warnings;
        QStringList holderNotes;
    };

    explicit Call(std::function<void()> work);
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call() = default;

    /// Whether it has ended, after a short wait for that.
    bool wait() const;
    void stop() { m_isStopped = true; }
    State state() const;
    /// What the work threw, if anything. It needs work that has ended.
    std::optional<Error> error() { return m_work.get(); }

    /// The call whose work runs on this thread.
    static Call& current();
    Progress progress();
    void update(const std::function<void(State&)>& change);

private:
    mutable std::mutex m_mutex;
    State m_state;
    std::atomic<bool> m_isStopped = false;
    std::future<std::optional<Error>> m_work;
};

} // namespace understudy::python
