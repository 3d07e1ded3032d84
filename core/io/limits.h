#pragma once

#include <cstddef>

/// What the readers refuse. Each lies well above real use, and docs/files.md lists them.
namespace understudy::limits {

constexpr std::size_t megabyte = std::size_t{1} << 20;
constexpr std::size_t gigabyte = std::size_t{1} << 30;

constexpr std::size_t fileBytes = 16 * gigabyte; ///< After decompression.
constexpr std::size_t columns = 20'000;
constexpr std::size_t cells = 2'000'000'000;
constexpr std::size_t cellBytes = megabyte;
constexpr std::size_t rowBytes = 16 * megabyte;
constexpr std::size_t picturePixels = 100'000'000;
constexpr std::size_t pictureFileBytes = gigabyte;
constexpr std::size_t pictureFiles = 5'000'000;
constexpr std::size_t recordValues = 16 * megabyte; ///< Of one image or vector in an array.

/// Compressed data may grow to `freeExpansion` bytes, or to `expansion` times its size.
constexpr std::size_t freeExpansion = 256 * megabyte;
constexpr std::size_t expansion = 500;

} // namespace understudy::limits
