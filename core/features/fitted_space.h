#pragma once

#include "core/data/records.h"
#include "core/discovery/discovery.h"
#include "core/features/classes.h"
#include "core/features/plane.h"
#include "core/numeric/linalg.h"

class QCborMap;

namespace understudy {

class ImageCodec;

/// Draws this many codes of a class from the fitted mixture, or of all classes for -1.
using CodeSource = std::function<Matrix(int group, std::size_t count)>;

/// How one kind of record becomes a code, which is a vector, and back. Unlike a RecordSpace it is
/// fitted to noisy histograms, which give decoded records their shape. It holds only noisy and
/// public values.
class FittedSpace {
public:
    virtual ~FittedSpace() = default;

    virtual std::size_t width() const = 0;
    /// One for each value of the codes, or none.
    virtual std::vector<NamedAxis> namedAxes() const { return {}; }
    /// Empty when the records are of another kind.
    virtual Matrix encode(const Records& records) const = 0;
    /// Adjusts decoding, so that the mixture's draws come out with the noisy histograms' values.
    virtual void calibrate(const CodeSource& /*source*/, Random& /*random*/,
                           const Progress& /*progress*/) {}
    /// Raises ImageChoices::warp to this, before calibrate(). Other records have none.
    virtual void warpAtLeast(double /*share*/) {}
    /// Null unless the records are images.
    virtual const ImageCodec* codec() const { return nullptr; }
    /// Makes room for `records.size` records.
    virtual void allocate(Records& records) const = 0;
    /// Writes codes of one class to these places. Threads may write to different places at once.
    virtual void decode(Rows<const float> codes, int group, std::span<const std::size_t> places,
                        Random& random, Records& records) const = 0;
    virtual QCborMap save() const = 0;
};

struct Encoded {
    std::unique_ptr<FittedSpace> space;
    PerRecord<float> codes;
    double spread = 1; ///< A guess at the length of a code.
    double unit = 1;   ///< The length in the user's terms that is 1 in a code.
};

/// Spends `allowance` on a histogram of each column.
Encoded encodeTable(Curator& curator, Allowance allowance, const Domain& domain,
                    const PrivateRecords& records, const PerRecord<int>& classes);
std::unique_ptr<FittedSpace> loadTableSpace(const Domain& domain, const QCborMap& state);

struct ImageChoices {
    QString encoder;
    std::size_t width = 0; ///< See Encoder::open().
    /// The usual displacement in a decoded image, as a share of its side; empty to choose it.
    std::optional<double> warp;
};

/// Spends `allowance` on a histogram of intensities. The encoder must be one that decodes.
Encoded encodeImages(Curator& curator, Allowance allowance, const Domain& domain,
                     const PerRecord<std::uint8_t>& pixels, const ImageChoices& choices);
std::unique_ptr<FittedSpace> loadImageSpace(const Domain& domain, const QCborMap& state);

/// Spends `allowance` on finding the vectors' scale.
Encoded encodeVectors(Curator& curator, Allowance allowance, const PerRecord<float>& vectors);
/// The space of encodeVectors(), in which decoding first adds a class's row of `offsets`.
std::unique_ptr<FittedSpace> offsetVectorSpace(double unit, Matrix offsets);
std::unique_ptr<FittedSpace> loadVectorSpace(const Domain& domain, const QCborMap& state);

} // namespace understudy
