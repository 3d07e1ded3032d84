#include "core/base/error.h"
#include "plugins/onnx/download.h"
#include "plugins/onnx/runtime.h"

#include <QObject>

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
        return onnx::download(QUrl(url), size, progress);
    }
};

} // namespace understudy

#include "onnx.moc"
