#pragma once

// Small tables with known links, and a seeded fit of a marginal method to them.

#include "core/methods/marginals/marginal_methods.h"
#include "tests/support/support.h"

#include <algorithm>
#include <numeric>

namespace understudy::testing {

using Cells = std::vector<std::vector<std::string>>;

inline ColumnSpec category(const QString& name, const QStringList& values, bool nullable = false) {
    return {.name = name, .type = ColumnType::Category, .values = values, .nullable = nullable};
}

inline ColumnSpec integer(const QString& name, double min, double max, bool nullable = false) {
    return {
        .name = name, .type = ColumnType::Integer, .min = min, .max = max, .nullable = nullable};
}

struct Trial {
    Declarations declarations;
    Cells rows;
    double epsilon = 3;
    std::uint64_t seed = 1;
    OptionValues options;
    std::map<QString, SideData> side;
    std::function<void(const View&)> show = [](const View&) {};

    Setting setting(const Method& method) const {
        Outline outline;
        for (const ColumnSpec& spec : declarations.schema.columns)
            outline.columns << spec.name;
        return {outline, declarations, Budget(epsilon), Options(method.info().options, options),
                side};
    }

    Plan plan(const Method& method) const {
        const Setting given = setting(method);
        MethodPlan own = method.plan(given);
        for (const PlanStep& step : planDiscovery(given.outline, declarations))
            own.steps.push_back(step);
        return {given.budget, {}, own.accounting, own.steps};
    }

    std::unique_ptr<Model> fit(const Method& method, double* spent = nullptr) const {
        const Setting given = setting(method);
        Curator curator(std::make_shared<Dataset>(tableOf(given.outline.columns, rows)),
                        Clearance::forPractice(plan(method), seed));
        const Discovered found = discover(curator, declarations);
        auto model = method.fit(
            {curator, found.domain, found.records, given, {}, show, [](const QString&) {}});
        const std::vector<double> shares = curator.spent();
        if (spent)
            *spent = std::accumulate(shares.begin(), shares.end(), 0.0);
        return model;
    }
};

/// Children have no wage, pensioners mostly none, and one in fifty people is a pilot, who is paid
/// well.
inline Trial town(int people = 6000) {
    Trial trial;
    trial.declarations.schema.columns = {
        integer("age", 0, 99), category("job", {"none", "clerk", "pilot"}),
        integer("wage", 0, 1e6, true), category("coin", {"heads", "tails"})};
    Random random(1);
    for (int i = 0; i < people; ++i) {
        const std::size_t age = random.below(90);
        const bool works = age >= 18 && random.uniform() < (age < 65 ? 0.9 : 0.1);
        const bool pilot = works && random.uniform() < 0.04;
        const std::size_t wage = (pilot ? 90'000 : 20'000) + random.below(20'000);
        trial.rows.push_back({std::to_string(age),
                              pilot   ? "pilot"
                              : works ? "clerk"
                                      : "none",
                              works ? std::to_string(wage) : "",
                              random.uniform() < 0.5 ? "heads" : "tails"});
    }
    return trial;
}

/// Flags that each copy a common one, with a chance of being flipped.
inline Trial flags(int columns, int records) {
    Trial trial;
    for (int column = 0; column < columns; ++column)
        trial.declarations.schema.columns.push_back(category(QString::number(column), {"n", "y"}));
    Random random(2);
    for (int i = 0; i < records; ++i) {
        const bool common = random.uniform() < 0.5;
        trial.rows.emplace_back();
        for (int column = 0; column < columns; ++column)
            trial.rows.back().emplace_back(common != (random.uniform() < 0.2) ? "y" : "n");
    }
    return trial;
}

inline double shareOf(const Records& records, const std::function<bool(std::size_t)>& test) {
    double count = 0;
    for (std::size_t row = 0; row < records.size; ++row)
        count += test(row) ? 1 : 0;
    return count / static_cast<double>(records.size);
}

inline Records drawn(const Model& model, std::size_t count,
                     const std::vector<Condition>& where = {}) {
    Random random(3);
    return model.sample(count, {.conditions = where}, random);
}

inline LinkGraph graphOf(const Model& model) {
    return std::get<LinkGraph>(model.views().at(0));
}

inline double linksAt(const Model& model, int node) {
    return std::ranges::count_if(graphOf(model).links, [&](const Link& link) {
        return link.nodes.size() > 1 && std::ranges::count(link.nodes, node) > 0;
    });
}

} // namespace understudy::testing
