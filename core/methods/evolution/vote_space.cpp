#include "core/methods/evolution/vote_space.h"

#include "core/base/packing.h"
#include "core/base/parallel.h"
#include "core/features/space.h"

#include <QCborMap>

#include <algorithm>

namespace understudy::evolution {

VoteSpace::VoteSpace(const Domain& domain)
    : m_kind(domain.kind),
      m_values(domain.kind == DataKind::Table    ? domain.columns.size()
               : domain.kind == DataKind::Images ? domain.shape.values()
                                                 : domain.dimension) {
    if (m_kind == DataKind::Table)
        m_rows = RowEncoding(domain, mixture::classColumn(domain));
}

VoteSpace::VoteSpace(const Domain& domain, std::vector<double> centre, double radius)
    : VoteSpace(domain) {
    m_centre = std::move(centre);
    m_radius = radius;
}

VoteSpace::VoteSpace(const Domain& domain, const QString& encoder, std::size_t width)
    : VoteSpace(domain) {
    m_encoder = encoder;
    m_codec = findEncoder(encoder).open(domain.shape, width);
    m_codeWidth = m_codec->width();
}

VoteSpace VoteSpace::load(const Domain& domain, const QCborMap& state) {
    VoteSpace space(domain);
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

QCborMap VoteSpace::save() const {
    if (m_kind == DataKind::Vectors)
        return {{"centre", pack<double>(m_centre)}, {"radius", m_radius}};
    if (m_kind == DataKind::Images)
        return {{"encoder", m_encoder}, {"width", static_cast<qint64>(m_codeWidth)}};
    return {};
}

std::optional<VoteSpace> VoteSpace::opened(const Domain& domain) const {
    if (m_kind != DataKind::Images || m_codec)
        return *this;
    try {
        VoteSpace space(domain, m_encoder, m_codeWidth);
        return space.width() == width() ? std::optional(std::move(space)) : std::nullopt;
    } catch (const Error&) {
        return {};
    }
}

std::size_t VoteSpace::width() const {
    // A table of nothing but its label has one code, which is always 0.
    return m_kind == DataKind::Table    ? std::max<std::size_t>(1, m_rows.width())
           : m_kind == DataKind::Images ? m_codeWidth
                                        : m_values;
}

bool VoteSpace::allNumbers() const {
    return std::ranges::all_of(m_rows.fields(), &RowEncoding::Field::numeric);
}

void VoteSpace::encodeVectors(Rows<const float> vectors, Rows<float> codes) const {
    constexpr double farthest = 1e6;
    for (std::size_t i = 0; i < vectors.rows(); ++i) {
        for (std::size_t j = 0; j < m_values; ++j)
            codes(i, j) = static_cast<float>(
                std::clamp((vectors(i, j) - m_centre[j]) / m_radius, -farthest, farthest));
    }
}

Matrix VoteSpace::encode(const Records& records) const {
    if (m_kind == DataKind::Table) {
        if (records.columns.size() != m_values)
            return {0, width()};
        return m_rows.width() > 0 ? m_rows.encode(records) : Matrix(records.size, 1);
    }
    if ((m_kind == DataKind::Images ? records.pixels.cols() : records.features.cols()) != m_values)
        return {0, width()};
    Matrix codes(records.size, width());
    if (m_kind == DataKind::Vectors)
        encodeVectors(records.features, codes);
    else
        m_codec->encode(records.pixels, codes);
    return codes;
}

Matrix VoteSpace::encode(const Breeder& breeder, Rows<const float> genomes,
                         const Progress& progress) const {
    Matrix codes(genomes.rows(), width());
    const std::size_t batch = m_kind == DataKind::Images ? 32 : 512;
    parallelRuns(genomes.rows(), batch, [&](std::size_t begin, std::size_t end, int) {
        progress.checkpoint();
        const Matrix part = encode(breeder.render(genomes.slice(begin, end)));
        expect(part.rows() == end - begin, "a record for each genome");
        std::ranges::copy(part.values(), codes.row(begin).data());
    });
    return codes;
}

VoteSpace::Voters VoteSpace::voters(Curator& curator, const PrivateRecords& records) const {
    // A table's codes can be far wider than its rows, so they are made anew for each vote.
    if (m_kind == DataKind::Table) {
        return [this, columns = records.columns](const Block& block, Matrix& buffer) {
            buffer = Matrix(block.size(), width());
            m_rows.encode(block, columns, buffer);
            return Rows<const float>(buffer.view());
        };
    }
    const auto codes = curator.derive<float>(width(), [&](const Block& block, Rows<float> out) {
        if (m_kind == DataKind::Images)
            m_codec->encode(block[records.pixels], out);
        else
            encodeVectors(block[records.features], out);
    });
    return [codes](const Block& block, Matrix&) { return block[codes]; };
}

std::optional<std::array<VoteSpace::Axis, 2>> VoteSpace::ownAxes(const Domain& domain) const {
    if (width() != 2 || m_kind == DataKind::Images)
        return {};
    if (m_kind == DataKind::Vectors)
        return {{{{phrase("First value"), m_centre[0], m_radius},
                  {phrase("Second value"), m_centre[1], m_radius}}}};
    if (m_rows.fields().size() != 2 || !allNumbers())
        return {};
    std::array<Axis, 2> axes;
    for (std::size_t j = 0; j < 2; ++j) {
        const RowEncoding::Field& field = m_rows.fields()[j];
        axes[j] = {domain.columns[field.column].name, field.min, field.max - field.min};
    }
    return axes;
}

} // namespace understudy::evolution
