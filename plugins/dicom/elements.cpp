#include "plugins/dicom/elements.h"

#include "core/io/formats.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace understudy {
namespace {

using namespace std::string_view_literals;

constexpr std::uint32_t undefinedLength = 0xffffffff;
constexpr std::uint32_t imageGroup = 0x0028;
constexpr std::uint32_t itemGroup = 0xfffe;
constexpr std::uint32_t transferSyntaxTag = 0x0002'0010;
constexpr std::uint32_t patientIdTag = 0x0010'0020;
constexpr std::uint32_t pixelDataTag = 0x7fe0'0010;
constexpr std::uint32_t itemEndTag = 0xfffe'e00d;
constexpr std::uint32_t sequenceEndTag = 0xfffe'e0dd;
/// The sequences of the modality's look-up table, and of that for brightness.
constexpr std::array<std::uint32_t, 2> tableTags{0x0028'3000, 0x0028'3010};
/// Those in which a file of several frames keeps its scale and its window.
constexpr std::array<std::uint32_t, 4> frameGroupTags{0x5200'9229, 0x5200'9230, 0x0028'9132,
                                                      0x0028'9145};

std::string unpadded(std::string_view text) {
    return std::string(text.substr(0, text.find_last_not_of(" \0"sv) + 1));
}

bool isCapital(char c) {
    return c >= 'A' && c <= 'Z';
}

} // namespace

DicomElements::DicomElements(std::string_view file) : m_rest(file) {
    readMetaGroup();
    if (m_syntax == "1.2.840.10008.1.2.1.99")
        throw badInput(phrase("It is deflated as a whole."), phrase("Export it uncompressed."));
    m_isBigEndian = m_syntax == "1.2.840.10008.1.2.2";
    // Some files state the wrong kind, so look at whether the first element names its type.
    const bool isExplicit = m_rest.size() > 5 && isCapital(m_rest[4]) && isCapital(m_rest[5]);
    while (!m_rest.empty()) {
        const Element element = nextElement(isExplicit);
        if (element.tag == pixelDataTag) {
            m_hasSwappedPairs = m_isBigEndian && element.type == "OW" && word(BitsAllocated) == 8;
            if (element.length == undefinedLength)
                readFragments();
            else
                m_pixels = take(element.length);
            return;
        }
        readValue(element, isExplicit, 0, 0);
    }
    throw badInput(phrase("It is cut off, or is a DICOM file without an image."),
                   phrase("Export it again."));
}

std::string_view DicomElements::take(std::size_t size) {
    if (size > m_rest.size())
        throw damagedPicture();
    return std::exchange(m_rest, m_rest.substr(size)).substr(0, size);
}

DicomElements::Element DicomElements::nextElement(bool isExplicit) {
    const std::uint32_t group = unsignedOf(take(2));
    const std::uint32_t tag = group << 16 | unsignedOf(take(2));
    if (!isExplicit || group == itemGroup)
        return {tag, unsignedOf(take(4))};
    const std::string_view type = take(2);
    const std::uint32_t shortLength = unsignedOf(take(2));
    const bool isLong = type[0] == 'O' || type == "SQ" || type == "SV" ||
                        (type[0] == 'U' && "CNRTV"sv.find(type[1]) != std::string_view::npos);
    return {tag, isLong ? unsignedOf(take(4)) : shortLength, type};
}

void DicomElements::readMetaGroup() {
    constexpr std::size_t preamble = 128;
    if (m_rest.size() > preamble && m_rest.substr(preamble).starts_with("DICM"))
        take(preamble + 4);
    while (m_rest.starts_with("\2\0"sv)) {
        const Element element = nextElement(true);
        const std::string_view value = take(element.length);
        if (element.tag == transferSyntaxTag)
            m_syntax = unpadded(value);
    }
}

/// `table` is the number of the look-up table's sequence that the element lies in, or 0.
void DicomElements::readValue(const Element& element, bool isExplicit, std::uint32_t table,
                              int depth) {
    const bool namesTypes = isExplicit && element.type != "UN";
    std::string_view value = m_rest;
    if (element.length == undefinedLength)
        skipNested(namesTypes, 0);
    else
        take(element.length);
    value.remove_suffix(m_rest.size());
    if (std::ranges::count(tableTags, element.tag) > 0)
        readFirstItem(value, namesTypes, element.tag & 0xffff, depth + 1);
    else if (std::ranges::count(frameGroupTags, element.tag) > 0)
        readFirstItem(value, namesTypes, 0, depth + 1);
    else if (element.tag >> 16 == imageGroup)
        m_values.try_emplace(table << 16 | (element.tag & 0xffff), value);
    else if (element.tag == patientIdTag && depth == 0)
        m_patientId = unpadded(value);
}

void DicomElements::readFirstItem(std::string_view sequence, bool isExplicit, std::uint32_t table,
                                  int depth) {
    constexpr int deepest = 4;
    const std::string_view after = std::exchange(m_rest, sequence);
    const Element item = sequence.empty() ? Element{sequenceEndTag} : nextElement(false);
    if (item.length != undefinedLength)
        m_rest = take(item.length);
    while (item.tag != sequenceEndTag && depth <= deepest && !m_rest.empty()) {
        const Element element = nextElement(isExplicit);
        if (element.tag == itemEndTag)
            break;
        readValue(element, isExplicit, table, depth);
    }
    m_rest = after;
}

/// Skips a sequence or an item that a mark ends, and not a length.
void DicomElements::skipNested(bool isExplicit, int depth) {
    constexpr int deepest = 64;
    if (depth > deepest)
        throw damagedPicture();
    for (;;) {
        const Element element = nextElement(isExplicit);
        if (element.tag == itemEndTag || element.tag == sequenceEndTag)
            return;
        if (element.length == undefinedLength)
            skipNested(isExplicit && element.type != "UN", depth + 1);
        else
            take(element.length);
    }
}

void DicomElements::readFragments() {
    take(nextElement(false).length); // The table of frames.
    for (Element item = nextElement(false); item.tag != sequenceEndTag; item = nextElement(false))
        m_fragments.push_back(take(item.length));
}

std::vector<std::string> DicomElements::compressedFrames(std::size_t frames) const {
    std::vector<std::string> all;
    for (const std::string_view piece : m_fragments) {
        // A frame in several pieces starts with the mark of JPEG or of JPEG 2000.
        const bool starts =
            piece.starts_with("\xff\xd8\xff") || piece.starts_with("\xff\x4f\xff\x51");
        if (all.empty() || m_fragments.size() == frames || (frames > 1 && starts))
            all.emplace_back();
        all.back() += piece;
    }
    if (all.size() != frames)
        throw damagedPicture();
    return all;
}

std::uint32_t DicomElements::unsignedOf(std::string_view bytes) const {
    std::uint32_t value = 0;
    for (std::size_t index = 0; index < bytes.size(); ++index)
        value = value << 8 |
                static_cast<std::uint8_t>(bytes[m_isBigEndian ? index : bytes.size() - 1 - index]);
    return value;
}

std::string_view DicomElements::bytes(Tag tag) const {
    const auto found = m_values.find(tag);
    return found == m_values.end() ? std::string_view() : found->second;
}

std::string DicomElements::text(Tag tag) const {
    return unpadded(bytes(tag));
}

std::uint32_t DicomElements::word(Tag tag, std::size_t index) const {
    const std::string_view all = bytes(tag);
    return 2 * index + 2 <= all.size() ? unsignedOf(all.substr(2 * index, 2)) : 0;
}

double DicomElements::number(Tag tag, double fallback) const {
    bool isNumber = false;
    const double value =
        QByteArray::fromStdString(text(tag)).split('\\').first().toDouble(&isNumber);
    return isNumber && std::isfinite(value) ? value : fallback;
}

} // namespace understudy
