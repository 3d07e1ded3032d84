#pragma once

#include <QByteArray>

namespace understudy {

/// Writes DINOv2 (Oquab and others, 2023) as an ONNX model, from weights in the safetensors form
/// that its makers publish. The model takes a batch of `side`×`side` images, channels first, and
/// gives each one's class token. Equal arguments give equal bytes. Throws BadInput for other
/// weights.
QByteArray dinov2ToOnnx(const QByteArray& safetensors, int heads, int side);

} // namespace understudy
