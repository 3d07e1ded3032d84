#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace understudy {

/// A list of small whole numbers, each in as few bytes as the largest needs: 1, 2 or 4.
class Codes {
public:
    class Iterator {
    public:
        using value_type = std::uint32_t;
        using difference_type = std::ptrdiff_t;

        Iterator() = default;
        Iterator(const Codes* codes, std::size_t index) : m_codes(codes), m_index(index) {}

        std::uint32_t operator*() const { return (*m_codes)[m_index]; }
        Iterator& operator++() {
            ++m_index;
            return *this;
        }
        Iterator operator++(int) { return {m_codes, m_index++}; }
        bool operator==(const Iterator&) const = default;

    private:
        const Codes* m_codes = nullptr;
        std::size_t m_index = 0;
    };

    Codes() = default;
    explicit Codes(std::span<const std::uint32_t> codes) { append(codes); }

    std::size_t size() const { return m_bytes.size() + m_shorts.size() + m_words.size(); }
    bool empty() const { return size() == 0; }
    std::uint32_t operator[](std::size_t index) const {
        return m_width == 1 ? m_bytes[index] : m_width == 2 ? m_shorts[index] : m_words[index];
    }
    Iterator begin() const { return {this, 0}; }
    Iterator end() const { return {this, size()}; }
    /// Calls `use` with a span of the codes in their own width, which makes a loop over them fast.
    template <class Use>
    void visit(const Use& use) const {
        if (m_width == 1)
            use(std::span(m_bytes));
        else if (m_width == 2)
            use(std::span(m_shorts));
        else
            use(std::span(m_words));
    }
    std::vector<std::uint32_t> toVector() const;

    void reserve(std::size_t size);
    // NOLINTNEXTLINE(readability-identifier-naming): as the standard's containers name it.
    void push_back(std::uint32_t code) {
        if (m_width < 4 && code >> 8 * m_width != 0)
            widenFor(code);
        if (m_width == 1)
            m_bytes.push_back(static_cast<std::uint8_t>(code));
        else if (m_width == 2)
            m_shorts.push_back(static_cast<std::uint16_t>(code));
        else
            m_words.push_back(code);
    }
    void append(std::span<const std::uint32_t> codes);

    bool operator==(const Codes&) const = default;

private:
    void widenFor(std::uint32_t code);

    int m_width = 1; ///< Only the vector of this width holds anything.
    std::vector<std::uint8_t> m_bytes;
    std::vector<std::uint16_t> m_shorts;
    std::vector<std::uint32_t> m_words;
};

} // namespace understudy
