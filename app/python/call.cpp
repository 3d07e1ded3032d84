#include "app/python/call.h"

#include "app/cli/console.h"
#include "app/cli/drawing.h"

namespace understudy::python {
namespace {

thread_local Call* callOfThread = nullptr;

} // namespace

Call::Call(std::function<void()> work)
    : m_work(
          std::async(std::launch::async, [this, work = std::move(work)]() -> std::optional<Error> {
              callOfThread = this;
              try {
                  work();
                  return {};
              } catch (...) {
                  return currentError();
              }
          })) {}

bool Call::wait() const {
    return m_work.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready;
}

Call::State Call::state() const {
    const std::scoped_lock lock(m_mutex);
    return m_state;
}

Call& Call::current() {
    expect(callOfThread != nullptr, "a call on this thread");
    return *callOfThread;
}

void Call::update(const std::function<void(State&)>& change) {
    const std::scoped_lock lock(m_mutex);
    change(m_state);
}

Progress Call::progress() {
    return {[this](const QString& stage, double fraction) {
                update([&](State& state) {
                    state.stage = stage;
                    state.fraction = fraction;
                });
            },
            [this] { return m_isStopped.load(); },
            [this](const QStringList& notes) {
                update([&](State& state) { state.holderNotes << notes; });
            }};
}

} // namespace understudy::python

namespace understudy::cli {

Progress consoleProgress() {
    return python::Call::current().progress();
}

void tell(const QString& message) {
    warn({message});
}

void warn(const QStringList& warnings) {
    python::Call::current().update([&](python::Call::State& state) { state.warnings << warnings; });
}

void tellHolder(const QStringList& notes) {
    consoleProgress().onHolderNotes(notes);
}

QByteArray drawPdf(const QString& /*html*/) {
    throw badInput(phrase("A PDF needs the window or the command line."),
                   phrase("End the name in .html."));
}

} // namespace understudy::cli
