#pragma once

#include "core/encoders/encoder.h"

namespace understudy {

// The cache holds codes of private images, so it is private data itself. It lies in homeFolder(),
// for its owner only, and nothing but the time that encoding takes depends on what it holds.

/// Keeps the codes that `codec` makes on disk, each under a hash of its image, and as soon as it is
/// made. Codecs with equal `identity` must give equal codes. It never fails: what cannot be read or
/// is damaged is encoded again, and what cannot be written is not kept.
std::unique_ptr<ImageCodec> withCodeCache(std::unique_ptr<ImageCodec> codec,
                                          const QByteArray& identity);

QString codeCacheFolder();
qint64 codeCacheBytes();
/// Throws when a file cannot be removed.
void clearCodeCache();

} // namespace understudy
