#include "core/io/tables/row_kinds.h"

#include "core/io/text.h"

#include <algorithm>

namespace understudy {
namespace {

bool isUnit(std::string_view text) {
    constexpr std::size_t longest = 12;
    if (text.size() > longest || isDigit(text[0]))
        return false;
    const bool isBracketed = (text.starts_with('[') && text.ends_with(']')) ||
                             (text.starts_with('(') && text.ends_with(')'));
    if (isBracketed)
        return std::ranges::none_of(text, isDigit);
    return isOneOf(text, " % $ € £ °c °f bpm cm days kg kg/m2 km lbs mg/dl mmhg mmol/l years ");
}

} // namespace

bool isBlank(std::string_view rawCell) {
    if (rawCell.empty())
        return true;
    const unsigned char first = rawCell[0];
    return (first <= ' ' || first >= 0x80) && cleanCell(rawCell).empty();
}

bool isBlankFrom(const RowBlock& block, const RowBlock::Row& row, std::size_t field) {
    while (field < row.count && isBlank(block.cell(row, field)))
        ++field;
    return field >= row.count;
}

bool isRemark(const RowBlock& block, const RowBlock::Row& row) {
    if (!isBlankFrom(block, row, 1))
        return false;
    const std::string_view text = block.cell(row, 0);
    const auto spaces = std::ranges::count(text, ' ');
    if (row.count == 1)
        return text.starts_with('#') || text.starts_with("```") || spaces > 0;
    // Spreadsheets pad such lines with separators. A padded one must look more like prose.
    return row.count > 2 && (spaces > 3 || text.find(": ") != std::string_view::npos);
}

bool isTotals(const RowBlock& block, const RowBlock::Row& row) {
    if (!isOneOf(block.cell(row, 0), " total total: totals grand_total sum summe gesamt "))
        return false;
    for (std::size_t field = 1; field < row.count; ++field) {
        if (const std::string_view cell = block.cell(row, field);
            !cell.empty() && !readNumber(cell, '.'))
            return false;
    }
    return true;
}

bool isUnits(const RowBlock& block, const RowBlock::Row& row) {
    std::size_t dashes = 0;
    for (std::size_t field = 0; field < row.count; ++field) {
        const std::string_view cell = block.cell(row, field);
        if (cell == "-")
            ++dashes;
        else if (!cell.empty() && !isUnit(cell))
            return false;
    }
    return dashes < row.count; // A dash in every cell may be a record of negative tests.
}

} // namespace understudy
