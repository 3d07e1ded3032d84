#pragma once

#include "core/data/row_encoding.h"
#include "core/discovery/discovery.h"
#include "core/encoders/encoder.h"
#include "core/numeric/network.h"

namespace understudy::training {

/// Turns records into vectors, each from that record and the domain alone.
///
/// A table's number also gets a tent-shaped feature at each of some even steps between its bounds,
/// and one for lying at the lower bound, so that a linear model can bend.
class Features {
public:
    /// `encoder` is for images. Without one, they stay pictures of at most 32 pixels a side.
    Features(const Domain& domain, const QString& encoder);

    std::size_t width() const { return m_width; }
    /// Set when the vectors are pictures.
    const std::optional<Volume>& picture() const { return m_picture; }
    /// A rough guess at a vector's length; empty when the data came as vectors.
    std::optional<double> usualLength() const;

    Matrix of(const Records& records, const Progress& progress = {}) const;
    PerRecord<float> of(Curator& curator, const PrivateRecords& records) const;

private:
    void expand(Rows<const float> rows, Rows<float> out) const;
    void encode(Rows<const std::uint8_t> images, Rows<float> out) const;

    DataKind m_kind;
    ImageShape m_shape;
    RowEncoding m_rows;
    std::shared_ptr<const ImageCodec> m_codec;
    std::optional<Volume> m_picture;
    std::size_t m_width = 0;
};

/// Makes a network's inputs of features: (x − centre) · scale.
struct Scaling {
    std::vector<float> centre;
    float scale = 1;

    void apply(Rows<const float> features, Rows<float> inputs) const;
};

/// What is predicted. A number is learned as a choice among levels between its bounds, so one loss
/// serves all: a cell between two levels belongs to both in part.
class Target {
public:
    /// It has no outputs when the domain has nothing to predict.
    explicit Target(const Domain& domain);

    std::size_t outputs() const { return static_cast<std::size_t>(m_names.size()); }
    const QStringList& names() const { return m_names; }
    /// The number that each output stands for; empty for classes.
    const std::vector<double>& levels() const { return m_levels; }
    /// Whether the label can lie between levels, so that a prediction is their weighted mean.
    bool isRegression() const { return m_regression; }

    /// Each record's place among the outputs, or -1 when it has no label.
    std::vector<float> places(const Records& records) const;
    PerRecord<float> places(Curator& curator, const PrivateRecords& records) const;

    /// The LossFunction of cross-entropy, with a place as each record's side value.
    static void loss(Rows<const float> outputs, Rows<const float> places, Rows<float> deltas);

private:
    float placeOf(double cell) const;

    std::optional<std::size_t> m_column;
    QStringList m_names;
    std::vector<double> m_levels;
    bool m_regression = false;
};

} // namespace understudy::training
