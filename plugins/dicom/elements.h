#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace understudy {

/// The parts of a DICOM file that describe its pixels, and its patient's id. They point into the
/// file's bytes.
///
/// GDCM's own reader aborts the process on a cut-off file, so the elements are found here, and GDCM
/// gets only the compressed pixels.
class DicomElements {
public:
    /// The elements of group 0028, by their number in it. Those of a look-up table have its
    /// sequence's number before their own.
    enum Tag : std::uint32_t {
        SamplesPerPixel = 0x0002,
        Colours = 0x0004,
        Planar = 0x0006,
        Frames = 0x0008,
        Height = 0x0010,
        Width = 0x0011,
        BitsAllocated = 0x0100,
        BitsStored = 0x0101,
        Signed = 0x0103,
        Padding = 0x0120,
        PaddingLimit = 0x0121,
        WindowCentre = 0x1050,
        WindowWidth = 0x1051,
        Intercept = 0x1052,
        Slope = 0x1053,
        WindowFunction = 0x1056,
        PaletteDescriptor = 0x1101,
        RedPalette = 0x1201,
        GreenPalette = 0x1202,
        BluePalette = 0x1203,
        ModalityDescriptor = 0x3000'3002,
        ModalityData = 0x3000'3006,
        BrightnessDescriptor = 0x3010'3002,
        BrightnessData = 0x3010'3006
    };

    /// Throws BadInput when the file is cut off or holds no image.
    explicit DicomElements(std::string_view file);

    /// Empty when the file lacks the element.
    std::string_view bytes(Tag tag) const;
    std::string text(Tag tag) const;
    /// One of an element's 16-bit values; 0 when it is missing.
    std::uint32_t word(Tag tag, std::size_t index = 0) const;
    /// The first number of a numeric string.
    double number(Tag tag, double fallback) const;
    /// An unsigned number in the file's byte order.
    std::uint32_t unsignedOf(std::string_view bytes) const;

    const std::string& patientId() const { return m_patientId; }
    const std::string& transferSyntax() const { return m_syntax; }
    /// The pixels as they are stored, unless they are compressed.
    std::string_view plainPixels() const { return m_pixels; }
    /// Whether 8-bit pixels were stored as big-endian words, so that each pair is reversed.
    bool hasSwappedPairs() const { return m_hasSwappedPairs; }
    bool isCompressed() const { return !m_fragments.empty(); }
    /// The compressed form of each of so many frames. Throws BadInput if there are not as many.
    std::vector<std::string> compressedFrames(std::size_t frames) const;

private:
    struct Element {
        std::uint32_t tag = 0;
        std::uint32_t length = 0;
        std::string_view type; ///< Empty in files that leave it implicit.
    };

    std::string_view take(std::size_t size);
    Element nextElement(bool isExplicit);
    void readMetaGroup();
    void readValue(const Element& element, bool isExplicit, std::uint32_t table, int depth);
    void readFirstItem(std::string_view sequence, bool isExplicit, std::uint32_t table, int depth);
    void skipNested(bool isExplicit, int depth);
    void readFragments();

    std::string_view m_rest;
    std::string m_syntax;
    std::string m_patientId;
    bool m_isBigEndian = false;
    bool m_hasSwappedPairs = false;
    std::map<std::uint32_t, std::string_view> m_values;
    std::string_view m_pixels;
    std::vector<std::string_view> m_fragments;
};

} // namespace understudy
