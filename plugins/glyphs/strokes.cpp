#include "plugins/glyphs/strokes.h"

#include "core/base/parallel.h"

#include <QDirIterator>

#include <fontconfig/fontconfig.h>
#include <ft2build.h>
#include <opencv2/imgproc.hpp>
#include FT_FREETYPE_H

#include <algorithm>
#include <array>
#include <map>
#include <memory>

namespace understudy::glyphs {
namespace {

constexpr int side = 64;
constexpr int margin = 2;
/// Characters times fonts. Each takes about a millisecond, and half a kilobyte in the model.
constexpr std::size_t mostGlyphs = 2400;

/// An open font file. FreeType's objects must stay on one thread, so each has its own library.
class OpenFace {
public:
    explicit OpenFace(const QString& file) {
        if (FT_Init_FreeType(&m_library) != 0 ||
            FT_New_Face(m_library, QFile::encodeName(file).constData(), 0, &m_face) != 0 ||
            !FT_IS_SCALABLE(m_face) || FT_Set_Pixel_Sizes(m_face, 0, 2 * side) != 0)
            m_face = nullptr;
    }
    OpenFace(const OpenFace&) = delete;
    OpenFace& operator=(const OpenFace&) = delete;
    ~OpenFace() { FT_Done_FreeType(m_library); }

    bool isOpen() const { return m_face != nullptr; }

    /// Empty when the font lacks the character.
    cv::Mat draw(char32_t character) {
        const FT_UInt index = isOpen() ? FT_Get_Char_Index(m_face, character) : 0;
        if (index == 0 ||
            FT_Load_Glyph(m_face, index, FT_LOAD_RENDER | FT_LOAD_NO_HINTING | FT_LOAD_NO_BITMAP) !=
                0)
            return {};
        const FT_Bitmap& bitmap = m_face->glyph->bitmap;
        if (bitmap.pixel_mode != FT_PIXEL_MODE_GRAY || bitmap.pitch <= 0 || bitmap.rows == 0)
            return {};
        return cv::Mat(static_cast<int>(bitmap.rows), static_cast<int>(bitmap.width), CV_8U,
                       bitmap.buffer, bitmap.pitch)
            .clone();
    }

private:
    FT_Library m_library = nullptr;
    FT_Face m_face = nullptr;
};

cv::Mat drawHershey(int font, char32_t character) {
    if (character <= ' ' || character > '~')
        return {};
    cv::Mat image = cv::Mat::zeros(4 * side, 4 * side, CV_8U);
    cv::putText(image, std::string(1, static_cast<char>(character)), {side / 2, 11 * side / 4},
                font, 5, 255, 11);
    return image;
}

/// Peels a shape down to lines one pixel wide, by Guo and Hall's rule. The border must be empty.
void thin(cv::Mat& shape) {
    std::vector<cv::Point> inked;
    cv::findNonZero(shape, inked);
    for (int pass = 0, idle = 0; idle < 2; ++pass) {
        std::vector<cv::Point> peeled;
        std::erase_if(inked, [&](const cv::Point& p) {
            const auto at = [&](int dx, int dy) {
                return shape.at<uchar>(p.y + dy, p.x + dx) != 0;
            };
            // Clockwise from above.
            const std::array n{at(0, -1), at(1, -1), at(1, 0),  at(1, 1),
                               at(0, 1),  at(-1, 1), at(-1, 0), at(-1, -1)};
            int parts = 0;
            int before = 0;
            int after = 0;
            for (std::size_t k = 0; k < 8; k += 2) {
                parts += !n[k] && (n[k + 1] || n[(k + 2) % 8]) ? 1 : 0;
                before += n[(k + 7) % 8] || n[k] ? 1 : 0;
                after += n[k] || n[k + 1] ? 1 : 0;
            }
            const std::size_t turn = pass % 2 == 0 ? 4 : 0;
            const bool sheltered = (n[turn] || n[turn + 1] || !n[turn + 3]) && n[turn + 2];
            const int around = std::min(before, after);
            const bool peels = parts == 1 && around >= 2 && around <= 3 && !sheltered;
            if (peels)
                peeled.push_back(p);
            return peels;
        });
        for (const cv::Point& p : peeled)
            shape.at<uchar>(p) = 0;
        idle = peeled.empty() ? idle + 1 : 0;
    }
}

Strokes trace(const cv::Mat& image) {
    const cv::Rect box = image.empty() ? cv::Rect() : cv::boundingRect(image > 127);
    if (box.empty())
        return {};
    const double scale = (side - 2.0 * margin) / std::max(box.width, box.height);
    const cv::Size size(std::max(1, cvRound(box.width * scale)),
                        std::max(1, cvRound(box.height * scale)));
    cv::Mat shape = cv::Mat::zeros(side, side, CV_8U);
    cv::resize(image(box), shape(cv::Rect({margin, margin}, size)), size, 0, 0, cv::INTER_AREA);
    // A low bar keeps hairlines.
    shape = shape > 80;
    cv::Mat depth;
    cv::distanceTransform(shape, depth, cv::DIST_L2, cv::DIST_MASK_5);
    thin(shape);
    std::vector<cv::Point> line;
    cv::findNonZero(shape, line);
    constexpr int unit = 256 / side;
    Strokes strokes;
    for (const cv::Point& p : line)
        strokes.discs.insert(strokes.discs.end(),
                             {cv::saturate_cast<uchar>(unit * p.x),
                              cv::saturate_cast<uchar>(unit * p.y),
                              cv::saturate_cast<uchar>(unit * (depth.at<float>(p) - 0.5F))});
    return strokes;
}

/// The installed fonts with any of these characters: one of each family first, then a second, and
/// so on, so that a cut list stays varied.
QStringList installedFonts(const std::u32string& characters) {
    const std::unique_ptr<FcPattern, decltype(&FcPatternDestroy)> any(FcPatternCreate(),
                                                                      FcPatternDestroy);
    const std::unique_ptr<FcObjectSet, decltype(&FcObjectSetDestroy)> wanted(
        FcObjectSetBuild(FC_FILE, FC_FAMILY, FC_CHARSET, nullptr), FcObjectSetDestroy);
    const std::unique_ptr<FcFontSet, decltype(&FcFontSetDestroy)> fonts(
        FcFontList(nullptr, any.get(), wanted.get()), FcFontSetDestroy);
    std::map<QString, QString> familyOf;
    for (int i = 0; fonts && i < fonts->nfont; ++i) {
        FcChar8* file = nullptr;
        FcChar8* family = nullptr;
        FcCharSet* covered = nullptr;
        if (FcPatternGetString(fonts->fonts[i], FC_FILE, 0, &file) == FcResultMatch &&
            FcPatternGetString(fonts->fonts[i], FC_FAMILY, 0, &family) == FcResultMatch &&
            FcPatternGetCharSet(fonts->fonts[i], FC_CHARSET, 0, &covered) == FcResultMatch &&
            std::ranges::any_of(characters,
                                [&](char32_t c) { return FcCharSetHasChar(covered, c); }))
            familyOf[QFile::decodeName(reinterpret_cast<const char*>(file))] =
                reinterpret_cast<const char*>(family);
    }
    std::map<QString, int> seen;
    std::multimap<int, QString> byTurn;
    for (const auto& [file, family] : familyOf)
        byTurn.emplace(seen[family]++, file);
    QStringList files;
    for (const auto& entry : byTurn)
        files << entry.second;
    return files;
}

} // namespace

QStringList fontsIn(const QString& folder, qsizetype most) {
    QStringList files;
    for (QDirIterator walk(folder, {"*.ttf", "*.otf", "*.ttc"}, QDir::Files,
                           QDirIterator::Subdirectories);
         walk.hasNext();)
        files << walk.next();
    files.sort();
    // Neighbours in the list are mostly styles of one family, so a long one is taken in strides.
    const qsizetype stride = std::max<qsizetype>(1, files.size() / most);
    QStringList readable;
    for (qsizetype first = 0; first < stride; ++first) {
        for (qsizetype i = first; i < files.size() && readable.size() < most; i += stride) {
            if (OpenFace(files[i]).isOpen())
                readable << files[i];
        }
    }
    return readable;
}

std::vector<std::vector<Strokes>> strokesOf(const std::u32string& characters, const QString& folder,
                                            const Progress& progress) {
    constexpr std::array pens{cv::FONT_HERSHEY_SIMPLEX, cv::FONT_HERSHEY_COMPLEX,
                              cv::FONT_HERSHEY_SCRIPT_SIMPLEX, cv::FONT_HERSHEY_SCRIPT_COMPLEX};
    const auto most =
        static_cast<qsizetype>(std::max<std::size_t>(4, mostGlyphs / characters.size()));
    const QStringList files =
        folder.isEmpty() ? installedFonts(characters).mid(0, most) : fontsIn(folder, most);
    std::vector<std::vector<Strokes>> all(characters.size(),
                                          std::vector<Strokes>(pens.size() + files.size()));
    parallelFor(all.front().size(), [&](std::size_t index, int) {
        const bool isPen = index < pens.size();
        OpenFace font(isPen ? QString() : files[static_cast<qsizetype>(index - pens.size())]);
        for (std::size_t c = 0; c < characters.size(); ++c) {
            progress.checkpoint();
            all[c][index] =
                trace(isPen ? drawHershey(pens[index], characters[c]) : font.draw(characters[c]));
        }
    });
    for (std::vector<Strokes>& fonts : all)
        std::erase_if(fonts, [](const Strokes& strokes) { return strokes.discs.empty(); });
    return all;
}

} // namespace understudy::glyphs
