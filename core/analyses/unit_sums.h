#pragma once

#include "core/analyses/sample.h"
#include "core/data/domain.h"
#include "core/data/records.h"
#include "core/privacy/curator.h"

namespace understudy::analyses {

/// A vector for each unit of privacy, from that unit's rows alone. Block's rules apply.
struct UnitVectors {
    std::size_t width = 0;
    std::function<void(Rows<const float> rows, std::span<double> zeros)> fill;
};

/// Clipped sums over the units of a table, paid for from one budget.
class UnitSums {
public:
    UnitSums(const UnitSums&) = delete;
    UnitSums& operator=(const UnitSums&) = delete;
    virtual ~UnitSums() = default;

    /// Whether a unit may have several rows.
    bool isClustered() const { return m_isClustered; }
    /// The share of the budget that is not spent.
    double left() const { return m_left; }
    /// The standard deviation on each entry of a sum that takes `share`, for a radius of 1.
    double noise(double share) const { return m_noise / std::sqrt(share); }

    std::vector<double> sum(double share, double radius, const UnitVectors& vectors);

protected:
    UnitSums(double noise, bool isClustered) : m_noise(noise), m_isClustered(isClustered) {}

private:
    /// `fraction` is of what is left.
    virtual std::vector<double> add(double fraction, double radius, const UnitVectors& vectors) = 0;

    double m_noise;
    bool m_isClustered;
    double m_left = 1;
};

/// The curator's noisy sums.
class PrivateSums final : public UnitSums {
public:
    PrivateSums(Curator& curator, Allowance allowance, PerRecord<float> rows);

private:
    std::vector<double> add(double fraction, double radius, const UnitVectors& vectors) override;

    Curator& m_curator;
    Allowance m_allowance;
    PerRecord<float> m_rows;
};

/// Exact sums that claim some noise, with which a forecast rehearses a fit.
class RehearsedSums final : public UnitSums {
public:
    /// The sample, which must outlive this, stands for `records` rows.
    RehearsedSums(const Sample& sample, double records, double noise);

private:
    std::vector<double> add(double fraction, double radius, const UnitVectors& vectors) override;

    const Sample& m_sample;
    double m_records;
};

/// The clipped sum over a sample, scaled up to `records` rows.
std::vector<double> exactSum(const Sample& sample, double records, double radius,
                             const UnitVectors& vectors);

/// Fills a row of floats, which starts as zeros, from each record alone.
using RowEncoder = std::function<void(const Records&, Rows<float>)>;

/// The private records as rows of `width`. The encoder gets the cells of `columns` as they are
/// written, within the bounds that the schema declares but not within those that were found.
PerRecord<float> encodePrivately(Curator& curator, const Domain& domain, const Schema& schema,
                                 const std::vector<std::size_t>& columns, std::size_t width,
                                 const RowEncoder& encode);

} // namespace understudy::analyses
