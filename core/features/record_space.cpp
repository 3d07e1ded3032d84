#include "core/features/record_space.h"

#include "core/base/dispatch.h"
#include "core/base/packing.h"
#include "core/encoders/codes.h"
#include "core/features/classes.h"

#include <QCborMap>

#include <algorithm>

namespace understudy {
namespace {

UNDERSTUDY_VECTORISED void toBytes(std::span<const float> intensities, std::uint8_t* out) {
    for (std::size_t i = 0; i < intensities.size(); ++i)
        out[i] = static_cast<std::uint8_t>(
            static_cast<int>(std::min(255.0F, std::max(0.0F, intensities[i] * 255 + 0.5F))));
}

} // namespace

RecordSpace::RecordSpace(const Domain& domain)
    : m_kind(domain.kind),
      m_values(domain.kind == DataKind::Table    ? domain.columns.size()
               : domain.kind == DataKind::Images ? domain.shape.values()
                                                 : domain.dimension) {
    if (m_kind == DataKind::Table)
        m_rows = RowEncoding(domain, classColumn(domain));
}

RecordSpace::RecordSpace(const Domain& domain, std::vector<double> centre, double radius)
    : RecordSpace(domain) {
    m_centre = std::move(centre);
    m_radius = radius;
}

RecordSpace::RecordSpace(const Domain& domain, const QString& encoder, std::size_t width)
    : RecordSpace(domain) {
    m_encoder = encoder;
    if (m_kind != DataKind::Images)
        return;
    m_codec = findEncoder(encoder).open(domain.shape, width);
    m_codeWidth = m_codec->width();
}

RecordSpace RecordSpace::load(const Domain& domain, const QCborMap& state) {
    RecordSpace space(domain);
    if (domain.kind == DataKind::Vectors) {
        space.m_centre = unpack<double>(state["centre"]);
        space.m_radius = state["radius"].toDouble();
        requireSound(space.m_centre.size() == domain.dimension && space.m_radius > 0 &&
                     std::isfinite(space.m_radius));
    } else if (domain.kind == DataKind::Images) {
        const qint64 width = state["width"].toInteger();
        requireSound(width > 0 && width <= 1 << 20);
        space.m_encoder = state["encoder"].toString();
        space.m_codeWidth = width;
    }
    return space;
}

QCborMap RecordSpace::save() const {
    if (m_kind == DataKind::Vectors)
        return {{"centre", pack<double>(m_centre)}, {"radius", m_radius}};
    if (m_kind == DataKind::Images)
        return {{"encoder", m_encoder}, {"width", static_cast<qint64>(m_codeWidth)}};
    return {};
}

std::optional<RecordSpace> RecordSpace::opened(const Domain& domain) const {
    if (m_kind != DataKind::Images || m_codec)
        return *this;
    try {
        RecordSpace space(domain, m_encoder, m_codeWidth);
        return space.width() == width() ? std::optional(std::move(space)) : std::nullopt;
    } catch (const Error&) {
        return {};
    }
}

std::size_t RecordSpace::width() const {
    // A table of nothing but its label has one code, which is always 0.
    return m_kind == DataKind::Table    ? std::max<std::size_t>(1, m_rows.width())
           : m_kind == DataKind::Images ? m_codeWidth
                                        : m_values;
}

bool RecordSpace::allNumbers() const {
    return std::ranges::all_of(m_rows.fields(), &RowEncoding::Field::numeric);
}

void RecordSpace::encodeVectors(Rows<const float> vectors, Rows<float> codes) const {
    constexpr double farthest = 1e6;
    for (std::size_t i = 0; i < vectors.rows(); ++i) {
        for (std::size_t j = 0; j < m_values; ++j)
            codes(i, j) = static_cast<float>(
                std::clamp((vectors(i, j) - m_centre[j]) / m_radius, -farthest, farthest));
    }
}

Matrix RecordSpace::encode(const Records& records) const {
    if (m_kind == DataKind::Table) {
        if (records.columns.size() != m_values)
            return {0, width()};
        return m_rows.width() > 0 ? m_rows.encode(records) : Matrix(records.size, 1);
    }
    if ((m_kind == DataKind::Images ? records.pixels.cols() : records.features.cols()) != m_values)
        return {0, width()};
    if (m_kind == DataKind::Vectors && m_centre.empty())
        return records.features;
    Matrix codes(records.size, width());
    if (m_kind == DataKind::Vectors)
        encodeVectors(records.features, codes);
    else
        m_codec->encode(records.pixels, codes);
    return codes;
}

PerRecord<float> RecordSpace::encode(Curator& curator, const PrivateRecords& records) const {
    if (m_kind == DataKind::Images)
        return encodePrivately(curator, *m_codec, records.pixels);
    if (m_kind == DataKind::Vectors && m_centre.empty())
        return records.features;
    return curator.derive<float>(width(), [&](const Block& block, Rows<float> out) {
        if (m_kind == DataKind::Table)
            m_rows.encode(block, records.columns, out);
        else
            encodeVectors(block[records.features], out);
    });
}

RecordSpace::BlockCodes RecordSpace::encodeByBlock(Curator& curator,
                                                   const PrivateRecords& records) const {
    if (m_kind != DataKind::Table)
        return [codes = encode(curator, records)](const Block& block, Matrix&) {
            return block[codes];
        };
    return [this, columns = records.columns](const Block& block, Matrix& buffer) {
        buffer = Matrix(block.size(), width());
        m_rows.encode(block, columns, buffer);
        return Rows<const float>(buffer.view());
    };
}

Records RecordSpace::decode(const Domain& output, Matrix codes, const std::vector<int>& classes,
                            const Progress& progress) const {
    Records records{.size = codes.rows()};
    if (output.kind == DataKind::Table) {
        records = m_rows.decode(m_rows.width() > 0 ? codes : Matrix(codes.rows(), 0));
        if (const auto label = classColumn(output)) {
            for (const int index : classes)
                records.columns[*label].push_back(
                    index < output.columns[*label].values.size() ? index : std::nan(""));
        }
        return records;
    }
    if (!output.classes.empty())
        records.labels = classes;
    if (output.kind == DataKind::Vectors) {
        records.features = std::move(codes);
        return records;
    }
    records.pixels = Grid<std::uint8_t>(records.size, output.shape.values());
    decodeAll(*m_codec, codes, output.shape, progress,
              [&](std::size_t i, std::span<const float> image) {
                  toBytes(image, records.pixels.row(i).data());
              });
    return records;
}

std::optional<Plane> RecordSpace::ownPlane(const Domain& domain) const {
    if (width() != 2 || m_kind == DataKind::Images)
        return {};
    if (m_kind == DataKind::Vectors)
        return Plane::ofOwnAxes({phrase("First value"), m_centre.at(0), m_radius},
                                {phrase("Second value"), m_centre.at(1), m_radius});
    if (m_rows.fields().size() != 2 || !allNumbers())
        return {};
    const auto axisOf = [&](const RowEncoding::Field& field) {
        return NamedAxis{domain.columns[field.column].name, field.min, field.max - field.min};
    };
    return Plane::ofOwnAxes(axisOf(m_rows.fields()[0]), axisOf(m_rows.fields()[1]));
}

} // namespace understudy
