#include "core/data/records.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy {
namespace {

template <class T>
std::vector<T> selected(const std::vector<T>& values, std::span<const std::size_t> indices) {
    std::vector<T> result;
    if (!values.empty()) {
        result.reserve(indices.size());
        for (const std::size_t index : indices)
            result.push_back(values[index]);
    }
    return result;
}

template <class T>
void extend(std::vector<T>& values, const std::vector<T>& more) {
    values.insert(values.end(), more.begin(), more.end());
}

template <class T>
void extend(Grid<T>& grid, const Grid<T>& more) {
    for (std::size_t i = 0; i < more.rows(); ++i)
        grid.append(more.row(i));
}

} // namespace

Records Records::select(std::span<const std::size_t> indices) const {
    Records result{.size = indices.size(),
                   .labels = selected(labels, indices),
                   .clusters = selected(clusters, indices),
                   .people = selected(people, indices)};
    for (const auto& column : columns)
        result.columns.push_back(selected(column, indices));
    for (const auto& [column, minutes] : offsets)
        result.offsets[column] = selected(minutes, indices);
    if (!pixels.empty())
        result.pixels = pixels.select(indices);
    if (!features.empty())
        result.features = features.select(indices);
    return result;
}

Records Records::orderedWithinPeople(std::size_t column) const {
    std::vector<std::size_t> rows(size);
    std::iota(rows.begin(), rows.end(), 0);
    std::ranges::stable_sort(rows, {}, [&](std::size_t row) {
        const double cell = columns[column][row];
        return std::pair(people[row], std::isnan(cell) ? HUGE_VAL : cell);
    });
    return select(rows);
}

void Records::append(const Records& more) {
    size += more.size;
    if (columns.size() < more.columns.size())
        columns.resize(more.columns.size());
    for (std::size_t j = 0; j < more.columns.size(); ++j)
        extend(columns[j], more.columns[j]);
    for (const auto& [column, minutes] : more.offsets)
        extend(offsets[column], minutes);
    extend(pixels, more.pixels);
    extend(features, more.features);
    extend(labels, more.labels);
    extend(clusters, more.clusters);
    extend(people, more.people);
}

} // namespace understudy
