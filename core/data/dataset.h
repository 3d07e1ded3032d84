#pragma once

#include "core/data/codes.h"
#include "core/data/outline.h"
#include "core/numeric/matrix.h"

#include <memory>
#include <string>
#include <string_view>

namespace understudy {

/// A column of text cells. Each distinct text is stored once, so it is also parsed once.
struct TextColumn {
    QString name;
    Codes codes;                   ///< For each record, the index of its text.
    std::string pool;              ///< The distinct texts in UTF-8, end to end.
    std::vector<std::size_t> ends; ///< Where each of them ends in `pool`.
    /// The reader made it from the images' tags or paths. It is no part of a record's content.
    bool derived = false;

    /// The name of the derived column that says which file each frame came from.
    static constexpr auto fileOfFrame = "file";

    static TextColumn fromCells(QString name, const std::vector<std::string>& cells);

    std::size_t distinct() const { return ends.size(); }
    std::string_view text(std::size_t code) const {
        const std::size_t begin = code == 0 ? 0 : ends[code - 1];
        return {pool.data() + begin, ends[code] - begin};
    }
    std::string_view cell(std::size_t record) const { return text(codes[record]); }
    /// Stores a text that the column does not hold yet, and returns its code.
    std::uint32_t addText(std::string_view text);
};

/// Private records, as they were read. A run sees them only through the Curator, and no writer
/// accepts this type. Previews and evaluation read it directly, for the data holder's eyes only.
struct Dataset {
    DataKind kind = DataKind::Table;
    std::size_t size = 0;
    /// A table's columns, or what came with images or vectors: their class, a person's id.
    std::vector<TextColumn> columns;
    /// For images and vectors, the column that holds ClassLabel keys; empty when there is none.
    QString labelColumn;
    /// The column that the file's format gives for people, as DICOM does; empty for other formats.
    QString personColumn;
    /// In a table that hangs from another, the column that tells a person's parent rows apart.
    QString parentColumn;
    Dialect dialect;

    /// Set when the file's format or the user states one size for all images, which then lie in
    /// `pixels`. Otherwise they lie in `pictures`, and a run chooses their size by a noisy vote.
    std::optional<ImageShape> shape;
    Grid<std::uint8_t> pixels;
    std::vector<Picture> pictures;

    Matrix features;
    /// For vectors that say whose codes they are; see Domain.
    QString encoder;
    QString encoderFingerprint;
    ImageShape encodedShape;

    /// How the file was read, and what was skipped. For the data holder only.
    QStringList notes;
    /// By column, the file's value labels that are not stated to be public. For the holder only.
    QMap<QString, ValueLabels> withheldLabels;

    /// For linked tables, all the private ones, each with a `personColumn` of the same ids.
    std::vector<std::shared_ptr<const Dataset>> linked;

    Outline outline() const;
    /// Null when there is none.
    const TextColumn* columnNamed(const QString& name) const;
    /// The records with these indices, in this order, without linked tables.
    Dataset select(std::span<const std::size_t> records) const;
};

} // namespace understudy
