#include "plugins/onnx/download.h"

#include "core/base/error.h"

#include <QDeadlineTimer>
#include <QEventLoop>
#include <QNetworkAccessManager>
#include <QNetworkReply>
#include <QRegularExpression>
#include <QTimer>

#include <algorithm>
#include <memory>

namespace understudy::onnx {
namespace {

constexpr int patienceMs = 30'000;
constexpr int pollMs = 50;
/// Tries that bring no new bytes. The wait doubles after each, unless the server names one.
constexpr int mostIdleTries = 4;
constexpr int firstWaitMs = 250;
constexpr int longestWaitSeconds = 60;
constexpr int mostRedirects = 10;

int statusOf(const QNetworkReply& reply) {
    return reply.attribute(QNetworkRequest::HttpStatusCodeAttribute).toInt();
}

class Download {
public:
    Download(QUrl url, qint64 size, const Progress& progress)
        : m_url(std::move(url)), m_size(size), m_progress(progress) {
        QObject::connect(&m_timer, &QTimer::timeout, &m_loop, &QEventLoop::quit);
        m_timer.start(pollMs);
    }

    QByteArray run() {
        qsizetype most = 0;
        for (int idle = 1;; ++idle) {
            const std::unique_ptr<QNetworkReply> reply = follow();
            if (m_bytes.size() >= m_size || reply->error() == QNetworkReply::NoError)
                return std::move(m_bytes);
            const int status = statusOf(*reply);
            const bool mayPass = status == 429 || status == 503 || status / 100 == 2 ||
                                 (status == 0 && !m_bytes.isEmpty());
            idle = m_bytes.size() > most ? 0 : idle;
            most = std::max(most, m_bytes.size());
            if (!mayPass || idle == mostIdleTries)
                throw failureOf(*reply);
            const int asked = std::min(reply->rawHeader("Retry-After").toInt(), longestWaitSeconds);
            for (const QDeadlineTimer wait(asked > 0 ? 1000 * asked : firstWaitMs << idle);
                 !wait.hasExpired();)
                poll();
        }
    }

private:
    /// Progress may throw, so it is called from here and never from a slot.
    void poll() {
        m_progress.report(phrase("Downloading"),
                          static_cast<double>(m_bytes.size()) / static_cast<double>(m_size));
        m_loop.exec();
    }

    /// Qt would hand the token on to wherever a redirect leads.
    std::unique_ptr<QNetworkReply> follow() {
        QUrl url = m_url;
        for (int redirects = 0; redirects <= mostRedirects; ++redirects) {
            std::unique_ptr<QNetworkReply> reply = get(url);
            const QUrl next = reply->attribute(QNetworkRequest::RedirectionTargetAttribute).toUrl();
            if (next.isEmpty())
                return reply;
            url = url.resolved(next);
            if (url.scheme() != "https" && url.scheme() != m_url.scheme())
                break;
        }
        throw failure(
            phrase("Cannot download %1: it redirects without end, or to an unsafe address.",
                   m_url.toString(QUrl::RemoveUserInfo)),
            phrase("HF_ENDPOINT can name a mirror."));
    }

    std::unique_ptr<QNetworkReply> get(const QUrl& url) {
        QNetworkRequest request(url);
        request.setTransferTimeout(patienceMs);
        request.setAttribute(QNetworkRequest::RedirectPolicyAttribute,
                             QNetworkRequest::ManualRedirectPolicy);
        const QUrl::FormattingOptions server = QUrl::RemovePath | QUrl::RemoveQuery;
        if (const QByteArray token = qgetenv("HF_TOKEN").trimmed();
            !token.isEmpty() && url.adjusted(server) == m_url.adjusted(server))
            request.setRawHeader("Authorization", "Bearer " + token);
        if (!m_bytes.isEmpty())
            request.setRawHeader("Range", "bytes=" + QByteArray::number(m_bytes.size()) + '-');
        std::unique_ptr<QNetworkReply> reply(m_manager.get(request));
        bool hasBegun = false;
        do {
            poll();
            const int status = statusOf(*reply);
            if (status >= 300 || !reply->isOpen() || reply->bytesAvailable() == 0)
                continue;
            // A server that cannot resume sends it all again.
            if (!std::exchange(hasBegun, true) && status != 206)
                m_bytes.clear();
            m_bytes += reply->readAll();
        } while (!reply->isFinished() && m_bytes.size() <= m_size);
        return reply;
    }

    Error failureOf(const QNetworkReply& reply) const {
        const int status = statusOf(reply);
        // Qt may quote a password.
        QString reason = reply.errorString().remove(QRegularExpression(R"((?<=://)\S*@)"));
        if (status >= 400)
            reason = phrase("the server answered with status %1", status);
        else if (reply.error() == QNetworkReply::OperationCanceledError)
            reason = phrase("the server stopped answering");
        else if (!m_bytes.isEmpty())
            reason = phrase("the connection was cut after %1 of %2 bytes", m_bytes.size(), m_size);
        return failure(
            phrase("Cannot download %1: %2.", m_url.toString(QUrl::RemoveUserInfo), reason),
            status == 401 || status == 403 || status == 429
                ? phrase("Set HF_TOKEN to a valid access token, or try again later.")
                : phrase("Check the connection and try again. HF_ENDPOINT can name a mirror."));
    }

    QUrl m_url;
    qint64 m_size;
    const Progress& m_progress;
    QNetworkAccessManager m_manager;
    QEventLoop m_loop;
    QTimer m_timer;
    QByteArray m_bytes;
};

} // namespace

QByteArray download(const QUrl& url, qint64 size, const Progress& progress) {
    return Download(url, size, progress).run();
}

} // namespace understudy::onnx
