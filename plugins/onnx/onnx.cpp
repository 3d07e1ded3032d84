#include "core/base/error.h"
#include "plugins/onnx/runtime.h"

#include <QEventLoop>
#include <QNetworkAccessManager>
#include <QNetworkReply>
#include <QRegularExpression>
#include <QTimer>

namespace understudy {

class OnnxPlugin : public QObject, public ModelHost {
    Q_OBJECT
    Q_PLUGIN_METADATA(IID "org.understudy.ModelHost/1" FILE "onnx.json")
    Q_INTERFACES(understudy::ModelHost)

public:
    QString version() const override { return onnx::runtimeVersion(); }

    std::unique_ptr<LoadedModel> load(const QByteArray& model,
                                      const QString& output) const override {
        return onnx::loadModel(model, output);
    }

    QByteArray download(const QString& url, qint64 size, const Progress& progress) const override {
        constexpr int patienceMs = 30'000;
        constexpr int pollMs = 50;
        QNetworkAccessManager manager;
        QNetworkRequest request{QUrl(url)};
        request.setTransferTimeout(patienceMs);
        const std::unique_ptr<QNetworkReply> reply(manager.get(request));
        QEventLoop loop;
        QTimer timer;
        connect(&timer, &QTimer::timeout, &loop, &QEventLoop::quit);
        timer.start(pollMs);
        QByteArray bytes;
        // Progress may throw, so it is called from here and never from a slot.
        do {
            progress.report(phrase("Downloading"),
                            static_cast<double>(bytes.size()) / static_cast<double>(size));
            loop.exec();
            if (reply->isOpen())
                bytes += reply->readAll();
        } while (!reply->isFinished() && bytes.size() <= size);
        if (reply->error() != QNetworkReply::NoError)
            throw failure(phrase("Cannot download %1: %2.",
                                 request.url().toString(QUrl::RemoveUserInfo), reasonOf(*reply)),
                          phrase("Check the connection and try again. HF_ENDPOINT can name a "
                                 "mirror."));
        return bytes;
    }

private:
    static QString reasonOf(const QNetworkReply& reply) {
        const int status = reply.attribute(QNetworkRequest::HttpStatusCodeAttribute).toInt();
        if (status >= 400)
            return phrase("the server answered with status %1", status);
        return reply.error() == QNetworkReply::OperationCanceledError
                   ? phrase("the server stopped answering")
                   : reply.errorString().remove(
                         QRegularExpression(R"((?<=://)\S*@)")); // Qt may quote a password.
    }
};

} // namespace understudy

#include "onnx.moc"
