#pragma once

#include "core/data/row_encoding.h"
#include "core/discovery/discovery.h"
#include "core/encoders/encoder.h"
#include "core/methods/evolution/generator.h"

#include <array>

namespace understudy::evolution {

/// Where nearness is judged: how records, real or generated, become codes. It holds only noisy and
/// public values.
class VoteSpace {
public:
    /// For a table: each column but the label spans 1.
    explicit VoteSpace(const Domain& domain);
    /// For vectors, in radii from a centre.
    VoteSpace(const Domain& domain, std::vector<double> centre, double radius);
    /// For images.
    VoteSpace(const Domain& domain, const QString& encoder, std::size_t width);

    /// Throws BadInput for a damaged state. Sampling needs no encoder, so none is opened.
    static VoteSpace load(const Domain& domain, const QCborMap& state);
    QCborMap save() const;

    /// A copy that can encode; empty when its encoder is not to be had here.
    std::optional<VoteSpace> opened(const Domain& domain) const;

    std::size_t width() const;
    /// Whether a table has no categories but its label.
    bool allNumbers() const;
    const std::vector<double>& centre() const { return m_centre; }
    double radius() const { return m_radius; }
    const ImageCodec* codec() const { return m_codec.get(); }

    /// On the calling thread. Without rows when the records are of another kind or shape.
    Matrix encode(const Records& records) const;
    /// The codes of what a breeder renders, on all cores.
    Matrix encode(const Breeder& breeder, Rows<const float> genomes,
                  const Progress& progress) const;

    /// Gives the codes of a curator's Block, in `buffer` unless they are stored.
    using Voters = std::function<Rows<const float>(const Block&, Matrix& buffer)>;
    Voters voters(Curator& curator, const PrivateRecords& records) const;

    /// A value of the codes in the user's terms: offset + scale · value.
    struct Axis {
        QString title;
        double offset = 0;
        double scale = 1;
    };
    /// Set for data that has just two numbers.
    std::optional<std::array<Axis, 2>> ownAxes(const Domain& domain) const;

private:
    void encodeVectors(Rows<const float> vectors, Rows<float> codes) const;

    DataKind m_kind;
    std::size_t m_values; ///< In an image or a vector; of a table, its columns.
    RowEncoding m_rows;
    std::vector<double> m_centre;
    double m_radius = 0;
    QString m_encoder;
    std::size_t m_codeWidth = 0;
    std::shared_ptr<const ImageCodec> m_codec;
};

} // namespace understudy::evolution
