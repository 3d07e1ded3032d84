#pragma once

// Scores of how distorted an image looks, with no original to compare it to. Lower is better. Both
// read an image's brightness, and first enlarge one that is under 32 pixels on a side.

#include "core/base/progress.h"
#include "core/data/picture.h"
#include "core/numeric/matrix.h"

namespace understudy {

/// PIQE (Venkatanath and others, 2015), from 0 to 100. It counts the blocks of 16×16 pixels that
/// are noisy or have a flat edge among those that have any detail. A flat image scores 100.
double piqe(std::span<const std::uint8_t> image, ImageShape shape);

/// NIQE (Mittal, Soundararajan and Bovik, 2013): the distance between Gaussians fitted to 36
/// statistics of an image's patches, and of the sharp patches of good images.
///
/// The published patches of 96 pixels do not fit small images. Here a patch is at most half of the
/// shorter side, and such smaller ones overlap by half. The good images have the same size as the
/// scored ones.
class Niqe {
public:
    Niqe(Rows<const std::uint8_t> goodImages, ImageShape shape, const Progress& progress = {});

    double operator()(std::span<const std::uint8_t> image) const;

private:
    ImageShape m_shape;
    std::vector<double> m_mean;
    MatrixD m_covariance;
};

} // namespace understudy
