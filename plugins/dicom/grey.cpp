#include "plugins/dicom/grey.h"

#include "core/io/formats.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace understudy {
namespace {

using Tag = DicomElements::Tag;
using Curve = std::function<double(double)>;

double signedWord(std::uint32_t word, bool isSigned) {
    return isSigned ? static_cast<double>(static_cast<std::int16_t>(word)) : word;
}

/// A look-up table. Values beyond its ends get the first or the last entry.
class LookUp {
public:
    LookUp(const DicomElements& file, Tag descriptor, Tag data, bool takesNegatives)
        : m_first(signedWord(file.word(descriptor, 1), takesNegatives)),
          m_top(std::exp2(std::clamp(file.word(descriptor, 2), 1U, 16U)) - 1) {
        const std::size_t stated = file.word(descriptor) == 0 ? 1 << 16 : file.word(descriptor);
        const std::string_view bytes = file.bytes(data);
        if (bytes.size() < stated)
            throw damagedPicture();
        for (std::size_t entry = 0; entry < stated; ++entry)
            m_entries.push_back(bytes.size() < 2 * stated ? static_cast<std::uint8_t>(bytes[entry])
                                                          : file.word(data, entry));
    }

    double operator()(double value) const {
        const auto last = static_cast<double>(m_entries.size() - 1);
        return m_entries[std::lround(std::clamp(value - m_first, 0.0, last))];
    }
    double top() const { return m_top; }

private:
    double m_first;
    double m_top;
    std::vector<std::uint32_t> m_entries;
};

/// From stored values to the modality's own, such as Hounsfield units.
Curve modalityOf(const DicomElements& file) {
    if (!file.bytes(Tag::ModalityData).empty())
        return LookUp(file, Tag::ModalityDescriptor, Tag::ModalityData,
                      file.word(Tag::Signed) == 1);
    const double slope = file.number(Tag::Slope, 1);
    return [slope = slope == 0 ? 1 : slope, intercept = file.number(Tag::Intercept, 0)](
               double value) { return slope * value + intercept; };
}

Curve line(double black, double white) {
    return [black, width = std::max(white - black, 1e-9)](double value) {
        return (value - black) / width;
    };
}

/// From the modality's values to brightness, with black at 0 and white at 1. Empty when the file
/// does not say.
Curve statedBrightness(const DicomElements& file) {
    const double centre = file.number(Tag::WindowCentre, 0);
    const double width = file.number(Tag::WindowWidth, 0);
    const std::string function = file.text(Tag::WindowFunction);
    if (width > 0 && function == "SIGMOID")
        return [=](double value) { return 1 / (1 + std::exp(-4 * (value - centre) / width)); };
    if (width > 0 && function == "LINEAR_EXACT")
        return line(centre - width / 2, centre + width / 2);
    if (width > 1)
        return line(centre - width / 2, centre + width / 2 - 1);
    if (file.bytes(Tag::BrightnessData).empty())
        return {};
    const bool takesNegatives = file.bytes(Tag::ModalityData).empty() &&
                                (file.word(Tag::Signed) == 1 || file.number(Tag::Intercept, 0) < 0);
    return [table = LookUp(file, Tag::BrightnessDescriptor, Tag::BrightnessData, takesNegatives)](
               double value) { return table(value) / table.top(); };
}

/// The stored values that fill the frame around the image, from the first to the second.
std::pair<double, double> paddingOf(const DicomElements& file) {
    if (file.bytes(Tag::Padding).empty())
        return {HUGE_VAL, -HUGE_VAL};
    const bool isSigned = file.word(Tag::Signed) == 1;
    const double value = signedWord(file.word(Tag::Padding), isSigned);
    const double limit = file.bytes(Tag::PaddingLimit).empty()
                             ? value
                             : signedWord(file.word(Tag::PaddingLimit), isSigned);
    return {std::min(value, limit), std::max(value, limit)};
}

} // namespace

std::uint8_t nearestByte(double value) {
    return static_cast<std::uint8_t>(value > 0 ? std::min(value + 0.5, 255.0) : 0);
}

std::vector<std::uint8_t> greyLevels(const DicomElements& file, const DicomSamples& samples) {
    const Curve modality = modalityOf(file);
    const auto isPadding = [range = paddingOf(file)](double value) {
        return value >= range.first && value <= range.second;
    };
    Curve brightness = statedBrightness(file);
    if (!brightness) {
        double black = HUGE_VAL;
        double white = -HUGE_VAL;
        const auto cover = [&](double stored) {
            black = std::min(black, modality(stored));
            white = std::max(white, modality(stored));
        };
        if (samples.bits == 8 && file.word(Tag::Signed) == 0) {
            for (int stored = 0; stored <= UINT8_MAX; ++stored)
                cover(stored);
        }
        for (const float stored : samples.values) {
            if (!isPadding(stored))
                cover(stored);
        }
        brightness = line(black, white);
    }
    const bool isInverted = file.text(Tag::Colours) == "MONOCHROME1";
    std::vector<std::uint8_t> levels(samples.values.size());
    std::ranges::transform(samples.values, levels.begin(), [&](float stored) {
        if (isPadding(stored))
            return std::uint8_t{0};
        const double level = brightness(modality(stored));
        return nearestByte(255 * (isInverted ? 1 - level : level));
    });
    return levels;
}

} // namespace understudy
