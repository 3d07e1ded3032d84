#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <vector>

namespace understudy {

/// A view of equally long rows that lie one after another in memory.
template <class T>
class Rows {
public:
    Rows() = default;
    Rows(T* data, std::size_t rows, std::size_t cols) : m_data(data), m_rows(rows), m_cols(cols) {}
    template <class U, class = std::enable_if_t<std::is_same_v<const U, T>>>
    Rows(Rows<U> other) : Rows(other.data(), other.rows(), other.cols()) {}

    std::size_t rows() const { return m_rows; }
    std::size_t cols() const { return m_cols; }
    T* data() const { return m_data; }
    T& operator()(std::size_t row, std::size_t col = 0) const { return m_data[row * m_cols + col]; }
    std::span<T> row(std::size_t index) const { return {m_data + index * m_cols, m_cols}; }
    std::span<T> values() const { return {m_data, m_rows * m_cols}; }
    Rows slice(std::size_t begin, std::size_t end) const {
        return {m_data + begin * m_cols, end - begin, m_cols};
    }

private:
    T* m_data = nullptr;
    std::size_t m_rows = 0;
    std::size_t m_cols = 0;
};

/// A row-major matrix that owns its values. The algebra is in linalg.h and eigen.h.
template <class T>
class Grid {
public:
    Grid() = default;
    Grid(std::size_t rows, std::size_t cols, T fill = {})
        : m_values(rows * cols, fill), m_rows(rows), m_cols(cols) {}
    /// Takes over `values`, whose size is a multiple of `cols`.
    static Grid adopt(std::vector<T> values, std::size_t cols) {
        Grid grid;
        grid.m_rows = cols == 0 ? 0 : values.size() / cols;
        grid.m_cols = cols;
        grid.m_values = std::move(values);
        return grid;
    }
    static Grid copyOf(Rows<const T> rows) {
        return adopt({rows.values().begin(), rows.values().end()}, rows.cols());
    }

    std::size_t rows() const { return m_rows; }
    std::size_t cols() const { return m_cols; }
    bool empty() const { return m_values.empty(); }
    T* data() { return m_values.data(); }
    const T* data() const { return m_values.data(); }
    T& operator()(std::size_t row, std::size_t col = 0) { return m_values[row * m_cols + col]; }
    const T& operator()(std::size_t row, std::size_t col = 0) const {
        return m_values[row * m_cols + col];
    }
    std::span<T> row(std::size_t index) { return view().row(index); }
    std::span<const T> row(std::size_t index) const { return view().row(index); }
    std::span<T> values() { return m_values; }
    std::span<const T> values() const { return m_values; }
    Rows<T> view() { return {data(), m_rows, m_cols}; }
    Rows<const T> view() const { return {data(), m_rows, m_cols}; }
    operator Rows<T>() { return view(); }
    operator Rows<const T>() const { return view(); }

    /// Adds a row. The first row of a matrix without rows sets its width.
    void append(std::span<const T> row) {
        if (m_rows == 0)
            m_cols = row.size();
        m_values.insert(m_values.end(), row.begin(), row.end());
        ++m_rows;
    }
    /// The rows with these indices, in this order.
    Grid select(std::span<const std::size_t> indices) const {
        Grid result(0, m_cols);
        result.m_values.reserve(indices.size() * m_cols);
        for (const std::size_t index : indices)
            result.append(row(index));
        return result;
    }

    bool operator==(const Grid&) const = default;

private:
    std::vector<T> m_values;
    std::size_t m_rows = 0;
    std::size_t m_cols = 0;
};

using Matrix = Grid<float>;
using MatrixD = Grid<double>;

} // namespace understudy
