#include "core/data/codes.h"

#include <algorithm>

namespace understudy {
namespace {

template <class Narrow, class Wide>
void moveCodes(std::vector<Narrow>& from, std::vector<Wide>& to) {
    to.reserve(std::max(to.capacity(), from.capacity()));
    to.insert(to.end(), from.begin(), from.end());
    from = std::vector<Narrow>();
}

} // namespace

std::vector<std::uint32_t> Codes::toVector() const {
    std::vector<std::uint32_t> all;
    visit([&](auto codes) { all.assign(codes.begin(), codes.end()); });
    return all;
}

void Codes::reserve(std::size_t size) {
    if (m_width == 1)
        m_bytes.reserve(size);
    else if (m_width == 2)
        m_shorts.reserve(size);
    else
        m_words.reserve(size);
}

void Codes::append(std::span<const std::uint32_t> codes) {
    std::uint32_t bits = 0;
    for (const std::uint32_t code : codes)
        bits |= code;
    widenFor(bits);
    if (m_width == 1)
        m_bytes.insert(m_bytes.end(), codes.begin(), codes.end());
    else if (m_width == 2)
        m_shorts.insert(m_shorts.end(), codes.begin(), codes.end());
    else
        m_words.insert(m_words.end(), codes.begin(), codes.end());
}

void Codes::widenFor(std::uint32_t code) {
    if (m_width == 1 && code > UINT8_MAX) {
        moveCodes(m_bytes, m_shorts);
        m_width = 2;
    }
    if (m_width == 2 && code > UINT16_MAX) {
        moveCodes(m_shorts, m_words);
        m_width = 4;
    }
}

} // namespace understudy
