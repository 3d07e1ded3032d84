#pragma once

#include "core/encoders/pretrained/model_host.h"

namespace understudy::onnx {

// ONNX Runtime, loaded on first use. See ModelHost.

QString runtimeVersion();
std::unique_ptr<LoadedModel> loadModel(const QByteArray& model, const QString& output);

} // namespace understudy::onnx
