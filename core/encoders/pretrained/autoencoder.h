#pragma once

#include <QByteArray>

namespace understudy {

struct AutoencoderModels {
    QByteArray encoder;
    QByteArray decoder;
};

/// Writes Stable Diffusion's autoencoder (Rombach and others, 2022) as two ONNX models, from
/// weights in the safetensors form that its makers publish. Images are `side`×`side`, channels
/// first, from −1 to 1. A code is the mean of the latent distribution. Each normalisation is over
/// one of `groups` groups of channels. Equal arguments give equal bytes. Throws BadInput for other
/// weights.
AutoencoderModels autoencoderToOnnx(const QByteArray& safetensors, int groups, int side);

} // namespace understudy
