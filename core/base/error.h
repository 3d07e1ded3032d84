#pragma once

#include "core/base/phrase.h"

#include <exception>

namespace understudy {

/// The one way to fail. `cause` names what is at fault and `remedy` what to do; both are sentences.
class Error : public std::exception {
public:
    /// The values are the command line's exit statuses.
    enum class Kind { Failure = 1, BadInput = 2, OverBudget = 3, Cancelled = 130 };

    Error(Kind kind, QString cause, QString remedy = {});

    Kind kind() const { return m_kind; }
    const QString& cause() const { return m_cause; }
    const QString& remedy() const { return m_remedy; }
    /// The cause, then the remedy.
    QString message() const;
    const char* what() const noexcept override { return m_what.constData(); }

private:
    Kind m_kind;
    QString m_cause;
    QString m_remedy;
    QByteArray m_what;
};

Error badInput(QString cause, QString remedy);
Error failure(QString cause, QString remedy);

/// The exception being handled, as an Error. Call it inside a catch block.
Error currentError();

[[noreturn]] void throwBug(const char* expectation);

/// Guards against our own bugs. It throws in every build, so that no unsaved work is lost.
inline void expect(bool holds, const char* expectation) {
    if (!holds)
        throwBug(expectation);
}

} // namespace understudy
