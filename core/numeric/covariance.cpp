#include "core/numeric/covariance.h"

#include "core/base/packing.h"
#include "core/numeric/eigen.h"

#include <algorithm>

namespace understudy {

using enum Covariance::Form;

Covariance::Covariance(Form form, std::span<const double> variances)
    : m_form(form), m_entries(form == Full ? variances.size() : 1, variances.size()) {
    for (std::size_t j = 0; j < width(); ++j)
        m_entries(form == Full ? j : 0, j) = variances[j];
}

double Covariance::trace() const {
    return m_form == Full ? asMatrix(m_entries).trace() : asVector(m_entries.values()).sum();
}

double Covariance::eigenvalueNoise(double entryNoise) const {
    return entryNoise * (m_form == Full ? std::sqrt(static_cast<double>(width())) : 1);
}

Eigensystem Covariance::principalAxes() const {
    return m_form == Full ? symmetricEigen(m_entries)
                          : Eigensystem{{m_entries.values().begin(), m_entries.values().end()}};
}

Covariance& Covariance::operator*=(double factor) {
    asVector(m_entries.values()) *= factor;
    return *this;
}

void Covariance::add(const Covariance& other, double factor) {
    asVector(m_entries.values()) += factor * asVector(other.m_entries.values());
}

void Covariance::addGram(Rows<const float> rows, double factor) {
    Matrix gram(1, width());
    if (m_form == Full)
        gram = product(rows, rows, Transpose::Yes);
    for (std::size_t i = 0; m_form == Diagonal && i < rows.rows(); ++i)
        asVector(gram.values()) += asVector(rows.row(i)).cwiseAbs2();
    asVector(m_entries.values()) += factor * asVector(gram.values()).cast<double>();
}

void Covariance::scaleAxes(std::span<const float> scales) {
    const Eigen::VectorXd d = asVector(scales).cast<double>();
    if (m_form == Full)
        asMatrix(m_entries) = d.asDiagonal() * asMatrix(m_entries) * d.asDiagonal();
    else
        asVector(m_entries.values()).array() *= d.array().square();
}

CovarianceRoot::CovarianceRoot(const Covariance& covariance, double floor)
    : m_form(covariance.form()) {
    Eigensystem axes = covariance.principalAxes();
    asVector(axes.values) = asVector(axes.values).cwiseMax(floor).cwiseSqrt();
    if (m_form == Full)
        asMatrix(axes.vectors) = asVector(axes.values).asDiagonal() * asMatrix(axes.vectors);
    m_entries = converted<float>(m_form == Full ? axes.vectors
                                                : MatrixD::adopt(axes.values, axes.values.size()));
}

CovarianceRoot CovarianceRoot::stretching(const Covariance& covariance,
                                          const std::function<double(double)>& f) {
    Eigensystem axes = covariance.principalAxes();
    std::ranges::transform(axes.values, axes.values.begin(), f);
    const Covariance::Form form = covariance.form();
    return {form, converted<float>(form == Full ? axes.matrix()
                                                : MatrixD::adopt(axes.values, axes.values.size()))};
}

CovarianceRoot CovarianceRoot::fromStored(Matrix stored) {
    const bool isSquare = stored.rows() == stored.cols();
    requireSound(isSquare || stored.rows() == 1);
    return {isSquare ? Full : Diagonal, std::move(stored)};
}

Covariance CovarianceRoot::covariance() const {
    Covariance square(m_form, std::vector<double>(width()));
    square.addGram(m_entries);
    return square;
}

double CovarianceRoot::covariance(std::span<const float> u, std::span<const float> v) const {
    double sum = 0;
    for (std::size_t i = 0; i < width(); ++i)
        sum += m_form == Full ? dot(m_entries.row(i), u) * dot(m_entries.row(i), v)
                              : std::pow(m_entries(0, i), 2) * u[i] * v[i];
    return sum;
}

Matrix CovarianceRoot::apply(Rows<const float> rows) const {
    if (m_form == Full)
        return product(rows, m_entries);
    Matrix result(rows.rows(), width());
    asMatrix(result) = asMatrix(rows) * asVector(m_entries.values()).asDiagonal();
    return result;
}

void CovarianceRoot::extend(std::span<const float> deviations) {
    const std::size_t wider = width() + deviations.size();
    Matrix extended(m_form == Full ? wider : 1, wider);
    for (std::size_t i = 0; i < m_entries.rows(); ++i)
        std::ranges::copy(m_entries.row(i), extended.row(i).begin());
    for (std::size_t j = width(); j < wider; ++j)
        extended(m_form == Full ? j : 0, j) = deviations[j - width()];
    m_entries = std::move(extended);
}

void CovarianceRoot::unscaleAxes(std::span<const float> scales) {
    for (std::size_t i = 0; i < m_entries.rows(); ++i)
        asVector(m_entries.row(i)).array() /= asVector(scales).array();
}

} // namespace understudy
