#pragma once

#include "core/numeric/linalg.h"

#include <functional>

namespace understudy {

/// A covariance matrix, or only its diagonal. A noisy one may have negative eigenvalues.
class Covariance {
public:
    enum class Form { Full, Diagonal };

    Covariance() = default;
    explicit Covariance(MatrixD full) : m_entries(std::move(full)) {}
    /// Of values that are independent, as far as is known.
    Covariance(Form form, std::span<const double> variances);

    Form form() const { return m_form; }
    std::size_t width() const { return m_entries.cols(); }
    /// The matrix, or the variances as one row.
    const MatrixD& entries() const { return m_entries; }
    Rows<double> entries() { return m_entries; }
    double trace() const;
    /// How far noise of this size on each entry moves an eigenvalue.
    double eigenvalueNoise(double entryNoise) const;
    /// A diagonal covariance keeps the axes as they are: its values are in their order, and it has
    /// no vectors.
    Eigensystem principalAxes() const;

    Covariance& operator*=(double factor);
    /// Σ += factor · other, which has the same form.
    void add(const Covariance& other, double factor = 1);
    /// Σ += factor · XᵀX.
    void addGram(Rows<const float> rows, double factor = 1);
    /// Σ = D·Σ·D, with these on D's diagonal.
    void scaleAxes(std::span<const float> scales);

private:
    Form m_form = Form::Full;
    MatrixD m_entries;
};

/// A matrix F that takes standard normal rows z to rows z·F of covariance FᵀF. It may be diagonal.
class CovarianceRoot {
public:
    CovarianceRoot() = default;
    /// Without any axis yet.
    explicit CovarianceRoot(Covariance::Form form) : m_form(form) {}
    /// Λ^½·Vᵀ, with no variance below `floor`.
    CovarianceRoot(const Covariance& covariance, double floor);
    /// V·f(Λ)·Vᵀ, which stretches each principal axis and turns none.
    static CovarianceRoot stretching(const Covariance& covariance,
                                     const std::function<double(double)>& f);
    /// Files hold a diagonal as a single row. Throws BadInput for any other that is not square.
    static CovarianceRoot fromStored(Matrix stored);
    std::span<const float> stored() const { return m_entries.values(); }

    std::size_t width() const { return m_entries.cols(); }
    Covariance covariance() const;
    /// uᵀ·Σ·v: the covariance between the positions along two directions.
    double covariance(std::span<const float> u, std::span<const float> v) const;
    Matrix apply(Rows<const float> rows) const;

    /// Adds independent axes with these standard deviations.
    void extend(std::span<const float> deviations);
    /// F = F·axes, for a full one.
    void rotate(const Matrix& axes) { m_entries = product(m_entries, axes); }
    /// Undoes Covariance::scaleAxes().
    void unscaleAxes(std::span<const float> scales);

private:
    CovarianceRoot(Covariance::Form form, Matrix entries)
        : m_form(form), m_entries(std::move(entries)) {}

    Covariance::Form m_form = Covariance::Form::Full;
    Matrix m_entries;
};

} // namespace understudy
