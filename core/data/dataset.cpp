#include "core/data/dataset.h"

#include <unordered_map>

namespace understudy {

TextColumn TextColumn::fromCells(QString name, const std::vector<std::string>& cells) {
    TextColumn column{.name = std::move(name)};
    std::unordered_map<std::string_view, std::uint32_t> known;
    column.codes.reserve(cells.size());
    for (const std::string& cell : cells) {
        const auto [entry, isNew] = known.try_emplace(cell);
        if (isNew)
            entry->second = column.addText(cell);
        column.codes.push_back(entry->second);
    }
    return column;
}

std::uint32_t TextColumn::addText(std::string_view text) {
    pool += text;
    ends.push_back(pool.size());
    return static_cast<std::uint32_t>(ends.size() - 1);
}

Outline Dataset::outline() const {
    Outline result{kind, {}, labelColumn, dialect, shape, features.cols()};
    for (const TextColumn& column : columns)
        result.columns << column.name;
    return result;
}

const TextColumn* Dataset::columnNamed(const QString& name) const {
    const auto found = std::ranges::find(columns, name, &TextColumn::name);
    return found == columns.end() ? nullptr : &*found;
}

Dataset Dataset::select(std::span<const std::size_t> records) const {
    Dataset result{.kind = kind,
                   .size = records.size(),
                   .labelColumn = labelColumn,
                   .personColumn = personColumn,
                   .parentColumn = parentColumn,
                   .dialect = dialect,
                   .shape = shape,
                   .encoder = encoder,
                   .encoderFingerprint = encoderFingerprint,
                   .encodedShape = encodedShape};
    for (const TextColumn& column : columns) {
        TextColumn& kept =
            result.columns.emplace_back(TextColumn{.name = column.name, .derived = column.derived});
        constexpr std::uint32_t unused = ~std::uint32_t{0};
        std::vector<std::uint32_t> recoded(column.distinct(), unused);
        kept.codes.reserve(records.size());
        for (const std::size_t record : records) {
            std::uint32_t& code = recoded[column.codes[record]];
            if (code == unused)
                code = kept.addText(column.cell(record));
            kept.codes.push_back(code);
        }
    }
    if (kind == DataKind::Vectors) {
        result.features = features.select(records);
    } else if (kind == DataKind::Images && shape) {
        result.pixels = pixels.select(records);
    } else if (kind == DataKind::Images) {
        for (const std::size_t record : records)
            result.pictures.push_back(pictures[record]);
    }
    return result;
}

} // namespace understudy
