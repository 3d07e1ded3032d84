#pragma once

#include "core/data/row_encoding.h"
#include "core/discovery/discovery.h"
#include "core/encoders/encoder.h"

class QCborMap;
#include "core/features/plane.h"

namespace understudy {

/// How records, real or generated, become vectors and back, by a map that is fixed beforehand. It
/// holds only noisy and public values.
class RecordSpace {
public:
    /// For a table, each column but the label spans 1. Vectors stay as they are.
    explicit RecordSpace(const Domain& domain);
    /// For vectors, in radii from a centre.
    RecordSpace(const Domain& domain, std::vector<double> centre, double radius);
    /// For images; any other data ignores the encoder. `width` is the most values that a code may
    /// have.
    RecordSpace(const Domain& domain, const QString& encoder, std::size_t width);

    /// Throws BadInput for a damaged state. Sampling needs no encoder, so none is opened.
    static RecordSpace load(const Domain& domain, const QCborMap& state);
    QCborMap save() const;

    /// A copy that can encode; empty when its encoder is not to be had here.
    std::optional<RecordSpace> opened(const Domain& domain) const;

    std::size_t width() const;
    /// Whether a table has no categories but its label.
    bool allNumbers() const;
    const std::vector<double>& centre() const { return m_centre; }
    double radius() const { return m_radius; }
    /// Of a table, without its class column.
    const RowEncoding& rows() const { return m_rows; }
    const QString& encoder() const { return m_encoder; }
    const ImageCodec* codec() const { return m_codec.get(); }

    /// On the calling thread. Without rows when the records are of another kind or shape.
    Matrix encode(const Records& records) const;
    PerRecord<float> encode(Curator& curator, const PrivateRecords& records) const;
    /// Gives the codes of a curator's Block, in `buffer` unless they are stored.
    using BlockCodes = std::function<Rows<const float>(const Block&, Matrix& buffer)>;
    /// Like encode(), but a table's codes, which can be far wider than its rows, are not kept.
    BlockCodes encodeByBlock(Curator& curator, const PrivateRecords& records) const;

    /// Records of these classes. `output` has vectors in place of images that cannot be decoded.
    Records decode(const Domain& output, Matrix codes, const std::vector<int>& classes,
                   const Progress& progress = {}) const;

    /// Set for data that has just two numbers.
    std::optional<Plane> ownPlane(const Domain& domain) const;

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

} // namespace understudy
