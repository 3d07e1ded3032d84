#include "core/base/error.h"

#include <new>

namespace understudy {

Error::Error(Kind kind, QString cause, QString remedy)
    : m_kind(kind),
      m_cause(std::move(cause)),
      m_remedy(std::move(remedy)),
      m_what(message().toUtf8()) {}

QString Error::message() const {
    return m_remedy.isEmpty() ? m_cause : m_cause + ' ' + m_remedy;
}

Error badInput(QString cause, QString remedy) {
    return {Error::Kind::BadInput, std::move(cause), std::move(remedy)};
}

Error failure(QString cause, QString remedy) {
    return {Error::Kind::Failure, std::move(cause), std::move(remedy)};
}

Error currentError() {
    try {
        throw;
    } catch (const Error& error) {
        return error;
    } catch (const std::bad_alloc&) {
        return failure(phrase("The computer ran out of memory."),
                       phrase("Close other programs, or use fewer columns or smaller images."));
    } catch (const std::exception& error) {
        return failure(phrase("Internal error: %1.", error.what()), phrase("Please report it."));
    } catch (...) {
        return failure(phrase("Internal error of an unknown kind."), phrase("Please report it."));
    }
}

void throwBug(const char* expectation) {
    throw failure(phrase("Internal error: expected %1.", expectation), phrase("Please report it."));
}

} // namespace understudy
