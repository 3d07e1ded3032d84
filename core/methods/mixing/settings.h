#pragma once

// What the sites and the aggregator each work out for themselves, from public and noisy values.

#include "core/features/classes.h"
#include "core/features/record_space.h"
#include "core/methods/method.h"
#include "core/privacy/sites/mixer.h"

namespace understudy::mixing {

std::vector<OptionSpec> optionSpecs();

/// The options, typed. Throws BadInput for those that do not fit the setting.
struct MixingOptions {
    explicit MixingOptions(const Setting& setting);

    std::optional<double> order; ///< l
    bool orderAtEachSite;
    TrustModel trust;
    std::optional<int> mixes;
    double clip;
    bool scale;
    bool restore;
    QString encoder;
    std::optional<int> dimension;
};

constexpr auto sizesStep = stepKey("Class sizes");
constexpr auto meansStep = stepKey("Class means");
constexpr auto variancesStep = stepKey("Variances");
constexpr auto mixesStep = stepKey("Mixes");
std::vector<PlanStep> planSteps(const Setting& setting);

RecordSpace openSpace(const Domain& domain, const MixingOptions& choices);

/// Standardises a vector x of class k as (x − centres[k]) / units, which is then clipped to 1.
struct Frame {
    MatrixD centres;
    std::vector<double> units;
};

struct Design {
    MixDesign mix;
    double order = 0;
    /// For each class, the covariance of a mix before noise, over that of a record.
    std::vector<double> narrowing;
};

/// `sizes` has each site's noisy size of each class.
Design designMixes(const MixingOptions& choices, const Plan& plan, const MatrixD& sizes,
                   double records, std::size_t width);
/// The l that a class of this size gets by default.
double usualOrder(const MixingOptions& choices, const Plan& plan, double classSize);
/// The most values that an image's code may have.
std::size_t codeWidth(const MixingOptions& choices, ImageShape shape);

/// The most mixes that one message holds.
std::size_t mixesPerMessage(std::size_t width);

/// Numbers from a message or a file. Throws BadInput unless there are as many, all of a sane size.
MatrixD unpackGrid(const QCborValue& value, std::size_t rows, std::size_t cols);
std::vector<double> unpackRow(const QCborValue& value, std::size_t size);

} // namespace understudy::mixing
