#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace understudy {

/// Consecutive rows of a text file or a sheet, cut into fields but not yet cleaned.
struct RowBlock {
    struct Field {
        std::uint32_t begin = 0;
        std::uint32_t size = 0;
    };
    struct Row {
        std::size_t line = 0; ///< Where it starts, counted from 1.
        std::uint32_t first = 0;
        std::uint32_t count = 0;
        bool quoted = false;     ///< Some field was in quotes.
        bool unfinished = false; ///< The file ended here, without a line end.
    };

    std::string text;
    std::vector<Field> fields;
    std::vector<Row> rows;

    /// Empty beyond the row's last field.
    std::string_view cell(const Row& row, std::size_t index) const {
        if (index >= row.count)
            return std::string_view(text).substr(0, 0);
        const Field field = fields[row.first + index];
        return {text.data() + field.begin, field.size};
    }
    void append(std::size_t line, std::span<const std::string> cells) {
        rows.push_back({line, static_cast<std::uint32_t>(fields.size()),
                        static_cast<std::uint32_t>(cells.size())});
        for (const std::string& cell : cells) {
            fields.push_back(
                {static_cast<std::uint32_t>(text.size()), static_cast<std::uint32_t>(cell.size())});
            text += cell;
        }
    }
    void clear() {
        text.clear();
        fields.clear();
        rows.clear();
    }
};

} // namespace understudy
