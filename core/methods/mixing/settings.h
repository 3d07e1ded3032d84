#pragma once

// What the sites and the aggregator each work out for themselves, from public and noisy values.

#include "core/data/row_encoding.h"
#include "core/encoders/encoder.h"
#include "core/methods/method.h"
#include "core/privacy/sites/mixer.h"

namespace understudy::mixing {

std::vector<OptionSpec> optionSpecs();

/// The options, typed. Throws BadInput for those that do not fit the setting.
struct Choices {
    explicit Choices(const Setting& setting);

    std::optional<double> order; ///< l
    bool orderAtEachSite;
    TrustModel trust;
    std::optional<int> mixes;
    double clip;
    bool scale;
    bool restore;
    QString encoder;
    std::optional<int> dimension;
};

QString sizesStep();
QString meansStep();
QString variancesStep();
QString mixesStep();
std::vector<PlanStep> planSteps(const Setting& setting);
/// The fraction of ε and δ that the mixes get.
double mixesShare(const Plan& plan);

/// How records become vectors and back. It is public.
class Space {
public:
    /// `width` is the most values that an image's code may have.
    Space(const Domain& domain, const QString& encoder, std::size_t width);
    Space(const Domain& domain, const Choices& choices);

    /// That of the output. Images become vectors with an encoder that cannot decode.
    const Domain& domain() const { return m_domain; }
    /// At least 1.
    std::size_t width() const { return m_width; }
    /// One empty name when there are no classes.
    const QStringList& classes() const { return m_classes; }
    const QString& encoder() const { return m_encoder; }
    /// Of a table, whose class column is left out.
    const std::vector<RowEncoding::Field>& fields() const { return m_rows.fields(); }
    /// A point among the vectors, and a rough distance from it; 0 when that is unknown.
    std::vector<float> centre() const;
    double spread() const;

    PerRecord<float> encode(Curator& curator, const PrivateRecords& records) const;
    Records decode(Matrix vectors, const std::vector<int>& classes,
                   const Progress& progress = {}) const;
    bool decodesSlowly() const;

private:
    Domain m_domain;
    QStringList m_classes;
    QString m_encoder;
    std::shared_ptr<const ImageCodec> m_codec;
    RowEncoding m_rows;
    std::size_t m_width = 1;
};

/// Standardises a vector x of class k as (x − centres[k]) / units, which is then clipped to 1.
struct Frame {
    MatrixD centres;
    std::vector<double> units;
};

struct Design {
    MixDesign mix;
    double order = 0;
    /// For each class, the covariance of a mix before noise, over that of a record.
    std::vector<double> narrowing;
};

/// `sizes` has each site's noisy size of each class.
Design designMixes(const Choices& choices, const Plan& plan, const MatrixD& sizes, double records,
                   std::size_t width);
/// The l that a class of this size gets by default.
double usualOrder(const Choices& choices, const Plan& plan, double classSize);
/// The most values that an image's code may have.
std::size_t codeWidth(const Choices& choices, ImageShape shape);

/// The most mixes that one message holds.
std::size_t mixesPerMessage(std::size_t width);

/// Numbers from a message or a file. Throws BadInput unless there are as many, all of a sane size.
MatrixD unpackGrid(const QCborValue& value, std::size_t rows, std::size_t cols);
std::vector<double> unpackRow(const QCborValue& value, std::size_t size);

} // namespace understudy::mixing
