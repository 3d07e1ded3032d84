// A generator for Private Evolution that draws characters. See docs/plugins.md.

#include "core/base/packing.h"
#include "core/methods/evolution/generator.h"
#include "plugins/glyphs/pen.h"

#include <QCborArray>
#include <QCborMap>
#include <QObject>

#include <algorithm>

namespace understudy::glyphs {
namespace {

/// Every gene runs from 0 to 1. The first two choose among options, and the others are amounts.
enum Gene : std::size_t {
    Character,
    Font,
    Size,
    Stretch,
    Stroke,
    Contrast,
    Slant,
    Angle,
    Shift,
    Bends = Shift + 2,
    Ink = Bends + 10,
    Paper = Ink + 3,
    GeneCount = Paper + 3,
};

const QStringList inks{"light", "dark", "any"};

using Alphabet = std::vector<std::vector<Strokes>>;

std::size_t pick(float gene, std::size_t count) {
    return std::min(count - 1, static_cast<std::size_t>(std::clamp(gene, 0.0F, 1.0F) * count));
}

class GlyphBreeder final : public Breeder {
public:
    /// `allowed` lists the characters of each class. A loaded breeder has no such lists, and so
    /// keeps each genome's character.
    GlyphBreeder(ImageShape shape, QString ink, Alphabet alphabet,
                 std::vector<std::vector<std::size_t>> allowed = {})
        : m_shape(shape),
          m_ink(std::move(ink)),
          m_alphabet(std::move(alphabet)),
          m_allowed(std::move(allowed)) {}

    std::size_t width() const override { return m_ink == "any" ? GeneCount : Ink; }

    void draw(int label, Rows<float> genomes, Random& random) const override {
        for (std::size_t i = 0; i < genomes.rows(); ++i) {
            for (std::size_t gene = Font; gene < width(); ++gene) {
                const bool anywhere = gene == Font || gene >= Ink;
                genomes(i, gene) = static_cast<float>(
                    anywhere ? random.uniform() : (random.uniform() + random.uniform()) / 2);
            }
            drawCharacter(label, genomes(i, Character), random);
        }
    }

    void vary(int label, double degree, Rows<float> genomes, Random& random) const override {
        for (std::size_t i = 0; i < genomes.rows(); ++i) {
            if (random.uniform() < degree * degree / 4)
                drawCharacter(label, genomes(i, Character), random);
            if (random.uniform() < 0.6 * degree)
                genomes(i, Font) = static_cast<float>(random.uniform());
            for (float& gene : genomes.row(i).subspan(Size))
                gene =
                    static_cast<float>(std::clamp(gene + 0.2 * degree * random.normal(), 0.0, 1.0));
        }
    }

    Records render(Rows<const float> genomes) const override {
        Records records{.size = genomes.rows(), .pixels = {genomes.rows(), m_shape.values()}};
        for (std::size_t i = 0; i < genomes.rows(); ++i) {
            const auto& fonts = m_alphabet[pick(genomes(i, Character), m_alphabet.size())];
            drawGlyph(fonts[pick(genomes(i, Font), fonts.size())], styleOf(genomes.row(i)), m_shape,
                      records.pixels.row(i));
        }
        return records;
    }

    /// The strokes go into the model, so that it draws alike where other fonts are installed.
    QCborMap save(Rows<float>, double) const override {
        QCborArray alphabet;
        for (const std::vector<Strokes>& fonts : m_alphabet) {
            QCborArray stored;
            for (const Strokes& strokes : fonts)
                stored << pack<std::uint8_t>(strokes.discs);
            alphabet << stored;
        }
        return {{"version", 1}, {"ink", m_ink}, {"alphabet", alphabet}};
    }

private:
    void drawCharacter(int label, float& gene, Random& random) const {
        if (m_allowed.empty())
            return;
        const std::vector<std::size_t>& own = m_allowed[label];
        gene = (own[random.below(own.size())] + 0.5F) / m_alphabet.size();
    }

    Style styleOf(std::span<const float> genome) const {
        const auto between = [&](std::size_t gene, float low, float high) {
            return std::lerp(low, high, std::clamp(genome[gene], 0.0F, 1.0F));
        };
        Style style{between(Size, 0.45F, 1),
                    std::exp(between(Stretch, -0.6F, 0.6F)),
                    between(Stroke, 0.02F, 0.18F),
                    between(Contrast, 0, 1),
                    between(Slant, -0.7F, 0.7F),
                    between(Angle, -0.5F, 0.5F),
                    {between(Shift, -0.1F, 0.1F), between(Shift + 1, -0.1F, 0.1F)}};
        for (std::size_t k = 0; k < style.bends.size(); ++k)
            style.bends[k] = between(Bends + k, -0.15F, 0.15F);
        if (m_ink == "dark")
            std::swap(style.ink, style.paper);
        for (std::size_t c = 0; m_ink == "any" && c < 3; ++c) {
            style.ink[c] = between(Ink + c, 0, 1);
            style.paper[c] = between(Paper + c, 0, 1);
        }
        return style;
    }

    ImageShape m_shape;
    QString m_ink;
    Alphabet m_alphabet;
    std::vector<std::vector<std::size_t>> m_allowed;
};

/// What a class may be drawn as. A name that is not one character says nothing, so it may be any.
std::u32string charactersFor(const QString& name, const Options& options) {
    const std::u32string digits = U"0123456789";
    const std::u32string capitals = U"ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    const std::u32string letters = capitals + U"abcdefghijklmnopqrstuvwxyz";
    const QString& chosen = options.choice("characters");
    if (std::u32string own = name.trimmed().toStdU32String(); chosen == "names" && own.size() == 1)
        return own;
    return chosen == "digits"     ? digits
           : chosen == "capitals" ? capitals
           : chosen == "letters"  ? letters
                                  : digits + letters;
}

} // namespace

class GlyphsPlugin : public QObject, public Generator {
    Q_OBJECT
    Q_PLUGIN_METADATA(IID "org.understudy.Generator/1" FILE "glyphs.json")
    Q_INTERFACES(understudy::Generator)

public:
    GeneratorInfo info() const override {
        using Type = OptionSpec::Type;
        return {
            "glyphs",
            phrase("Characters, drawn in varied font, size, stroke, slant and angle."),
            {DataKind::Images},
            {{"characters",
              phrase("Characters"),
              Type::Choice,
              "names",
              0,
              0,
              {"names", "digits", "capitals", "letters", "all"},
              phrase("Glyphs: each class's own name, or a set that the votes choose from.")},
             {"ink", phrase("Ink"), Type::Choice, inks.front(), 0, 0, inks,
              phrase("Glyphs: white on black, black on white, or colours that evolve.")},
             {"fonts",
              phrase("Fonts"),
              Type::Path,
              {},
              0,
              0,
              {},
              phrase("Glyphs: a folder of font files to use in place of the installed ones.")}}};
    }

    void check(const Options& options) const override {
        const QString& folder = options.path("fonts");
        if (!folder.isEmpty() && fontsIn(folder, 1).isEmpty())
            throw badInput(phrase("%1 is no folder with a font that can be read.", folder),
                           phrase("Give fonts a folder of .ttf or .otf files, or leave it out."));
    }

    std::unique_ptr<Breeder> open(const Habitat& habitat) const override {
        std::u32string characters;
        std::vector<std::vector<std::size_t>> allowed;
        for (const QString& name : habitat.classes) {
            std::vector<std::size_t>& own = allowed.emplace_back();
            for (const char32_t character : charactersFor(name, habitat.options)) {
                if (characters.find(character) == std::u32string::npos)
                    characters += character;
                own.push_back(characters.find(character));
            }
        }
        Alphabet alphabet = strokesOf(characters, habitat.options.path("fonts"), habitat.progress);
        // Names are known only after the charge, so one that no font has must not fail the run.
        for (std::vector<Strokes>& fonts : alphabet) {
            if (fonts.empty())
                fonts = strokesOf(U"?", {}, habitat.progress).front();
        }
        return std::make_unique<GlyphBreeder>(habitat.domain.shape, habitat.options.choice("ink"),
                                              std::move(alphabet), std::move(allowed));
    }

    std::unique_ptr<Breeder> load(const Domain& domain, const QCborMap& state) const override {
        Alphabet alphabet;
        for (const auto& character : state["alphabet"].toArray()) {
            std::vector<Strokes>& fonts = alphabet.emplace_back();
            for (const auto& font : character.toArray()) {
                const std::size_t bytes =
                    fonts.emplace_back(Strokes{unpack<std::uint8_t>(font)}).discs.size();
                requireSound(bytes > 0 && bytes % 3 == 0 && bytes <= 1 << 14);
            }
            requireSound(!fonts.empty());
        }
        const QString ink = state["ink"].toString();
        requireSound(state["version"].toInteger() == 1 && !alphabet.empty() && inks.contains(ink));
        return std::make_unique<GlyphBreeder>(domain.shape, ink, std::move(alphabet));
    }
};

} // namespace understudy::glyphs

#include "glyphs.moc"
