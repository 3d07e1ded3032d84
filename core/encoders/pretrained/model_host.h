#pragma once

#include "core/base/progress.h"

#include <QtPlugin>

#include <memory>
#include <vector>

namespace understudy {

struct Tensor {
    std::vector<std::int64_t> shape;
    std::vector<float> values; ///< The last axis varies fastest.
};

/// An ONNX model with one input, ready to run.
class LoadedModel {
public:
    virtual ~LoadedModel() = default;

    /// Runs on the calling thread; several threads may call it at once. Throws BadInput.
    virtual Tensor run(const Tensor& input) const = 0;
};

/// What pretrained encoders need of libraries that the engine does not link. It is the interface of
/// the onnx plugin.
class ModelHost {
public:
    static constexpr const char* id = "org.understudy.ModelHost/1";

    virtual ~ModelHost() = default;

    /// The runtime's version. Throws BadInput when it is not installed.
    virtual QString version() const = 0;
    /// With an empty `output`, the model's first is taken. Throws BadInput.
    virtual std::unique_ptr<LoadedModel> load(const QByteArray& model,
                                              const QString& output) const = 0;
    /// Stops as soon as the answer is longer than `size` bytes.
    virtual QByteArray download(const QString& url, qint64 size,
                                const Progress& progress) const = 0;
};

/// Throws BadInput when the plugin or its runtime is missing.
const ModelHost& modelHost();

} // namespace understudy

Q_DECLARE_INTERFACE(understudy::ModelHost, "org.understudy.ModelHost/1")
