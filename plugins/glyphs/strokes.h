#pragma once

#include "core/base/progress.h"

#include <QStringList>

#include <cstdint>
#include <string>
#include <vector>

namespace understudy::glyphs {

/// A character in one font, as the discs along its middle line. Drawing them with their own radii
/// gives the printed shape, and with one radius a pen's stroke.
struct Strokes {
    /// Three bytes for each disc: x, y and the radius, where the longer side spans about 255.
    std::vector<std::uint8_t> discs;
};

/// The font files in a folder and below it that can be read, in a fixed order; at most `most`.
QStringList fontsIn(const QString& folder, qsizetype most);

/// For each character, its strokes in every font that has it: Hershey's pen fonts, and then those
/// in `folder`, or the installed ones if it is empty.
std::vector<std::vector<Strokes>> strokesOf(const std::u32string& characters, const QString& folder,
                                            const Progress& progress);

} // namespace understudy::glyphs
