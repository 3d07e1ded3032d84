#include "core/workflow/sources/embedding.h"

#include "core/base/error.h"
#include "core/discovery/stages.h"
#include "core/encoders/codes.h"
#include "core/io/arrays/array_files.h"
#include "core/io/files.h"
#include "core/io/staging_folder.h"
#include "core/numeric/neighbours.h"
#include "core/workflow/experiments/evaluation_typing.h"
#include "core/workflow/run/model_file.h"
#include "core/workflow/sources/side_inputs.h"

#include <algorithm>
#include <filesystem>
#include <numeric>

namespace understudy {
namespace {

std::vector<std::size_t> indicesFrom(std::size_t first, std::size_t count) {
    std::vector<std::size_t> indices(count);
    std::iota(indices.begin(), indices.end(), first);
    return indices;
}

/// It scales a part of the images at a time, to keep memory small.
Matrix codesOf(const Dataset& images, ImageShape shape, const ImageCodec& codec,
               const Progress& progress) {
    const std::size_t step = std::max<std::size_t>(64, (std::size_t{64} << 20) / shape.values());
    const auto total = static_cast<double>(images.size);
    Matrix codes(images.size, codec.width());
    for (std::size_t first = 0; first < images.size; first += step) {
        const std::size_t count = std::min(step, images.size - first);
        const Matrix part =
            encodeAll(codec, pixelsOf(images.select(indicesFrom(first, count)), shape),
                      progress.part(static_cast<double>(first) / total,
                                    static_cast<double>(first + count) / total));
        std::ranges::copy(part.values(), codes.row(first).begin());
    }
    return codes;
}

Domain spaceOf(const Dataset& vectors) {
    return {.kind = DataKind::Vectors,
            .shape = vectors.encodedShape,
            .dimension = vectors.features.cols(),
            .encoder = vectors.encoder,
            .encoderFingerprint = vectors.encoderFingerprint};
}

Domain spaceFor(const Dataset& images, const EmbedRequest& request) {
    if (request.like.isEmpty()) {
        findEncoder(request.encoder).check();
        Domain space{.shape = likelyShape(images).value_or(shapeOf(images))};
        becomeCodes(space, request.encoder, 0);
        return space;
    }
    Domain space = QFileInfo(request.like).suffix() == modelExtension
                       ? loadRun(request.like).model->domain()
                       : spaceOf(readDataset(request.like));
    if (space.encoder.isEmpty())
        throw badInput(
            phrase("%1 names no encoder.", request.like),
            phrase("Give vectors that Understudy made from images, or name an encoder."));
    return space;
}

Grid<std::uint8_t> decoded(const ImageCodec& codec, const Matrix& codes, ImageShape shape,
                           const Progress& progress) {
    Grid<std::uint8_t> pixels(codes.rows(), shape.values());
    decodeAll(codec, codes, shape, progress, [&](std::size_t i, std::span<const float> image) {
        std::ranges::transform(image, pixels.row(i).begin(), [](float intensity) {
            return static_cast<std::uint8_t>(std::lround(255 * std::clamp(intensity, 0.0F, 1.0F)));
        });
    });
    return pixels;
}

/// The file gets its name last, when only its owner can read it and the ledger knows it.
void writeForOwner(const QString& path, const SyntheticStream& stream, const Source& source,
                   const Ledger& ledger, const Progress& progress) {
    const auto require = [&](bool done) {
        if (!done)
            throw failure(phrase("Cannot write %1 for its owner only.", path),
                          phrase("Choose another folder."));
    };
    const StagingFolder staging(path);
    const QString file = staging.filePath("codes.npz");
    const bool isPrivate = !source.practice && !ledger.account(source.identity).practice;
    writeNpz(file, stream, progress, isPrivate);
    require(QFile::setPermissions(file, QFile::ReadOwner | QFile::WriteOwner));
    // By content alone, since the name may later be used for other people's codes.
    if (isPrivate)
        ledger.join(source.identity,
                    identityOf(std::make_shared<const Dataset>(readDataset(file))));
    std::error_code error;
    std::filesystem::rename(QFileInfo(file).filesystemFilePath(),
                            QFileInfo(path).filesystemFilePath(), error);
    require(!error);
}

} // namespace

std::optional<ImageShape> likelyShape(const Dataset& data) {
    if (data.shape || data.pictures.empty())
        return data.shape;
    std::map<QString, std::size_t> counts;
    for (const Picture& picture : data.pictures) {
        if (2 * ++counts[picture.shape.toText()] > data.size)
            return withinVotedSize(picture.shape);
    }
    return std::nullopt;
}

QString encoderOf(const Options& options) {
    return options.values().contains("encoder") ? options.choice("encoder") : QString();
}

void encodeAhead(const Source& source, const QStringList& encoders, const Progress& progress) {
    const std::optional<ImageShape> shape = likelyShape(*source.data);
    if (!shape)
        return;
    for (const Encoder* encoder : allEncoders()) {
        if (const EncoderInfo info = encoder->info();
            info.pretrained && encoders.contains(info.name))
            (void)codesOf(*source.data, *shape, *encoder->open(*shape), progress);
    }
}

Dataset encodedLike(const Dataset& images, const Dataset& like, const Progress& progress) {
    if (images.kind != DataKind::Images)
        return images;
    const Domain space = spaceOf(like);
    return {.kind = DataKind::Vectors,
            .size = images.size,
            .columns = images.columns,
            .labelColumn = images.labelColumn,
            .features = codesOf(images, space.shape, *codecOf(space), progress)};
}

Domain embed(const Source& source, const EmbedRequest& request, const Ledger& ledger,
             const Progress& progress) {
    const Dataset& images = *source.data;
    if (images.kind != DataKind::Images)
        throw badInput(phrase("%1 holds no images.", source.name),
                       phrase("Give a folder of images, an .npz or an IDX file."));
    if (QFileInfo(request.file).suffix().toLower() != "npz")
        throw badInput(phrase("The name %1 gives no format for codes.", request.file),
                       phrase("End it in .npz."));
    QStringList inputs = source.files() << request.like << request.pool << ledger.file();
    inputs.removeAll({});
    checkWritable(request.file, inputs);
    Domain space = spaceFor(images, request);
    const auto codec = codecOf(space);
    Domain output = space;
    if (request.decode || !request.pool.isEmpty())
        output = {.kind = DataKind::Images, .shape = space.shape};
    Records pool;
    if (!request.pool.isEmpty())
        pool = SideReader(source, ledger)
                   .read(checkSideInput(source, {}, "--pool", request.pool), {})
                   .recordsIn(output, poolLimit(space.shape));
    else if (request.decode && !findEncoder(space.encoder).info().decodes)
        throw badInput(phrase("The encoder %1 has no decoder.", space.encoder),
                       phrase("Give a pool of public images to decode to."));

    const double encoded = request.decode ? 0.3 : 0.8;
    Records records{.size = images.size,
                    .features = codesOf(images, space.shape, *codec, progress.part(0, encoded))};
    output.classes.clear();
    records.labels = labelsOf(images, {}, output.classes);
    if (pool.size > 0) {
        const Neighbours nearest =
            NeighbourSearch(encodeAll(*codec, pool.pixels, progress.part(0.8, 0.9)))
                .search(records.features, 1, progress.part(0.9, 0.95));
        const auto chosen = nearest.indices.values();
        records.pixels = pool.pixels.select(std::vector<std::size_t>(chosen.begin(), chosen.end()));
    } else if (request.decode) {
        records.pixels =
            decoded(*codec, records.features, space.shape, progress.part(encoded, 0.95));
    }
    std::size_t done = 0;
    const auto draw = [&](std::size_t count) {
        return records.select(indicesFrom(std::exchange(done, done + count), count));
    };
    writeForOwner(request.file, {output, records.size, draw}, source, ledger,
                  progress.part(0.95, 1));
    return space;
}

} // namespace understudy
