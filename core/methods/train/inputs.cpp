#include "core/methods/train/inputs.h"

#include "core/base/dispatch.h"
#include "core/base/phrase.h"
#include "core/data/cells.h"
#include "core/encoders/codes.h"

#include <algorithm>
#include <cmath>

namespace understudy::training {
namespace {

constexpr std::size_t tents = 17;
constexpr std::size_t codeWidth = 1024;
constexpr int longestSide = 32;
constexpr std::size_t mostLevels = 12;

UNDERSTUDY_VECTORISED void shiftAndScale(const float* values, std::span<const float> centre,
                                         float scale, float* out) {
    for (std::size_t j = 0; j < centre.size(); ++j)
        out[j] = (values[j] - centre[j]) * scale;
}

} // namespace

Features::Features(const Domain& domain, const QString& encoder)
    : m_kind(domain.kind), m_shape(domain.shape), m_width(domain.dimension) {
    if (m_kind == DataKind::Table) {
        m_rows = RowEncoding(domain, domain.label);
        const auto numbers =
            std::ranges::count(m_rows.fields(), true, &RowEncoding::Field::numeric);
        m_width = m_rows.width() + numbers * (tents + 1);
    } else if (m_kind == DataKind::Images && encoder.isEmpty()) {
        const ImageShape small = shrunkTo(m_shape, longestSide);
        m_picture =
            Volume{static_cast<std::size_t>(small.height), static_cast<std::size_t>(small.width),
                   static_cast<std::size_t>(small.channels)};
        m_width = m_picture->values();
    } else if (m_kind == DataKind::Images) {
        m_codec = findEncoder(encoder).open(m_shape, encoder == "scattering" ? codeWidth : 0);
        m_width = m_codec->width();
    }
}

std::optional<double> Features::usualLength() const {
    if (m_kind == DataKind::Vectors)
        return std::nullopt;
    return m_codec     ? m_codec->usualLength()
           : m_picture ? 0.3 * std::sqrt(static_cast<double>(m_width))
                       : 0.7 * std::sqrt(static_cast<double>(m_rows.fields().size()));
}

void Features::expand(Rows<const float> rows, Rows<float> out) const {
    for (std::size_t i = 0; i < rows.rows(); ++i) {
        float* more = std::ranges::copy(rows.row(i), out.row(i).data()).out;
        for (const RowEncoding::Field& field : m_rows.fields()) {
            if (!field.numeric)
                continue;
            if (!field.nullable || rows(i, field.offset + 1) == 0) {
                const float place = std::clamp(rows(i, field.offset), 0.0F, 1.0F) * (tents - 1);
                const std::size_t below = std::min(static_cast<std::size_t>(place), tents - 2);
                const float part = place - static_cast<float>(below);
                if (place == 0) {
                    more[tents] = RowEncoding::hot;
                } else {
                    more[below] = (1 - part) * RowEncoding::hot;
                    more[below + 1] = part * RowEncoding::hot;
                }
            }
            more += tents + 1;
        }
    }
}

void Features::encode(Rows<const std::uint8_t> images, Rows<float> out) const {
    for (std::size_t i = 0; i < images.rows(); ++i)
        centredPicture(images.row(i), m_shape, shrunkTo(m_shape, longestSide), out.row(i));
}

Matrix Features::of(const Records& records, const Progress& progress) const {
    if (m_kind == DataKind::Vectors)
        return records.features;
    if (m_codec)
        return encodeAll(*m_codec, records.pixels, progress);
    Matrix features(records.size, m_width);
    if (m_kind == DataKind::Table)
        expand(m_rows.encode(records), features);
    else
        encode(records.pixels, features);
    return features;
}

PerRecord<float> Features::of(Curator& curator, const PrivateRecords& records) const {
    if (m_kind == DataKind::Vectors)
        return records.features;
    if (m_codec)
        return encodePrivately(curator, *m_codec, records.pixels);
    return curator.derive<float>(m_width, [&](const Block& block, Rows<float> out) {
        if (m_kind == DataKind::Images) {
            encode(block[records.pixels], out);
            return;
        }
        Matrix rows(block.size(), m_rows.width());
        m_rows.encode(block, records.columns, rows);
        expand(rows, out);
    });
}

void Scaling::apply(Rows<const float> features, Rows<float> inputs) const {
    for (std::size_t i = 0; i < features.rows(); ++i)
        shiftAndScale(features.row(i).data(), centre, scale, inputs.row(i).data());
}

Target::Target(const Domain& domain) : m_column(domain.label) {
    for (const ClassLabel& label : domain.classes)
        m_names << label.name;
    if (!m_column)
        return;
    const Column& column = domain.columns[*m_column];
    m_names = column.values;
    if (!column.isNumeric())
        return;
    const double values = std::round((column.max - column.min) / resolution(column)) + 1;
    m_regression = !(values <= mostLevels);
    const std::size_t count = m_regression ? mostLevels : static_cast<std::size_t>(values);
    for (std::size_t k = 0; k < count; ++k) {
        const double part = static_cast<double>(k) / std::max(1.0, static_cast<double>(count) - 1);
        m_levels.push_back(std::lerp(column.min, column.max, part));
        m_names << readable(m_levels.back());
    }
}

float Target::placeOf(double cell) const {
    if (std::isnan(cell))
        return -1;
    if (m_levels.size() < 2)
        return m_levels.empty() ? static_cast<float>(cell) : 0;
    const double part =
        (cell / 2 - m_levels.front() / 2) / (m_levels.back() / 2 - m_levels.front() / 2);
    return static_cast<float>(std::clamp(part, 0.0, 1.0) * static_cast<double>(outputs() - 1));
}

std::vector<float> Target::places(const Records& records) const {
    std::vector<float> result(records.size);
    for (std::size_t i = 0; i < records.size; ++i)
        result[i] = placeOf(m_column ? records.columns[*m_column][i] : records.labels[i]);
    return result;
}

PerRecord<float> Target::places(Curator& curator, const PrivateRecords& records) const {
    return curator.derive<float>(1, [&](const Block& block, Rows<float> out) {
        for (std::size_t i = 0; i < block.size(); ++i)
            out(i) =
                placeOf(m_column ? block[records.columns[*m_column]](i) : block[records.labels](i));
    });
}

void Target::loss(Rows<const float> outputs, Rows<const float> places, Rows<float> deltas) {
    for (std::size_t i = 0; i < outputs.rows(); ++i) {
        if (!(places(i) >= 0 && places(i) <= static_cast<float>(outputs.cols() - 1)))
            continue;
        std::ranges::copy(outputs.row(i), deltas.row(i).begin());
        softmax(deltas.row(i));
        const auto below = static_cast<std::size_t>(places(i));
        const float part = places(i) - static_cast<float>(below);
        deltas(i, below) -= 1 - part;
        if (part > 0)
            deltas(i, below + 1) -= part;
    }
}

} // namespace understudy::training
