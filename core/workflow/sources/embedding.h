#pragma once

// Images as the codes of an encoder, outside a run. All of this is for the data holder only.

#include "core/base/options.h"
#include "core/data/domain.h"
#include "core/workflow/sources/source.h"

namespace understudy {

/// The shape that a run is all but sure to bring the images to.
std::optional<ImageShape> likelyShape(const Dataset& data);

/// The encoder that a method's options name; empty when they have none.
QString encoderOf(const Options& options);

/// Fills the cache of a pretrained encoder with the codes that a run on `source` will need. Call it
/// before the charge, where cancelling is free and loses no work. It does nothing for other
/// encoders, nor for images of mixed sizes, whose common size only the run will find.
void encodeAhead(const Source& source, const QStringList& encoders, const Progress& progress);
/// `images` as vectors in the space of `like`, whose vectors name their encoder. Throws BadInput
/// when that encoder is missing or is another one of the same name.
Dataset encodedLike(const Dataset& images, const Dataset& like, const Progress& progress);

struct EmbedRequest {
    QString encoder;
    /// An export of vectors or a model file, whose encoder, image size and width are taken instead.
    QString like;
    /// Writes the images that the codes decode to, for scoring decoded synthetic images on.
    bool decode = false;
    QString pool; ///< Public images: each code decodes to the nearest one.
    QString file;
};

/// Writes a code for each image, in order, to a file that only its owner can read. The ledger puts
/// the file under the source's budget. Returns the space that the codes are in.
Domain embed(const Source& source, const EmbedRequest& request, const Ledger& ledger,
             const Progress& progress = {});

} // namespace understudy
