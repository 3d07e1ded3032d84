#pragma once

#include "core/methods/diffusion/diffusion_model.h"
#include "core/workflow/release/sampling.h"
#include "core/workflow/run/synthesize.h"
#include "tests/support/support.h"

namespace understudy::testing {

/// Three wards of 50, 30 and 20%. Each has its own shift, and its own 20 years of age.
inline QByteArray patients(int rows, std::uint64_t seed = 1) {
    Random random(seed);
    QByteArray csv = "ward,shift,age\n";
    for (int i = 0; i < rows; ++i) {
        const auto ward = static_cast<int>(random.pick(std::array{0.5, 0.3, 0.2}));
        csv += QByteArrayList{"east,day,", "north,late,", "west,night,"}[ward] +
               QByteArray::number(20 + 20 * ward + random.below(20)) + '\n';
    }
    return csv;
}

inline Request requestFor(double epsilon, OptionValues options = {}, std::size_t sites = 1) {
    const auto category = [](const QString& name, const QStringList& values) {
        return ColumnSpec{
            .name = name, .type = ColumnType::Category, .values = values, .nullable = false};
    };
    options.emplace("width", "16");
    options.emplace("rounds", "10");
    return {.budget = Budget(epsilon),
            .method = "diffusion",
            .options = std::move(options),
            .schema = {{category("ward", {"east", "north", "west"}),
                        category("shift", {"day", "late", "night"}),
                        {.name = "age",
                         .type = ColumnType::Integer,
                         .min = 20,
                         .max = 79,
                         .nullable = false}}},
            .label = "ward",
            .sites = {.count = sites}};
}

inline Source opened(const Scratch& scratch, bool practice, const QString& name = "a.csv",
                     std::uint64_t seed = 1) {
    Source source = openSource(scratch.write(name, patients(3000, seed)), {.headerLine = 1});
    source.practice = practice;
    return source;
}

inline const diffusion::DiffusionModel& modelOf(const Run& run) {
    return dynamic_cast<const diffusion::DiffusionModel&>(*run.model);
}

/// The share of rows whose shift and age fit their ward: 1 in the data, and 0.16 without links.
inline double consistency(const Records& rows) {
    double fitting = 0;
    for (std::size_t i = 0; i < rows.size; ++i) {
        const double ward = rows.columns[0][i];
        fitting += rows.columns[1][i] == ward && std::floor(rows.columns[2][i] / 20) == ward + 1;
    }
    return fitting / static_cast<double>(rows.size);
}

inline double consistency(const Run& run, const QStringList& where = {}) {
    Random random(1);
    return consistency(
        drawRecords(*run.model, 1000, parseSelection(run.model->domain(), where), random));
}

} // namespace understudy::testing
