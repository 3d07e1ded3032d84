#pragma once

// A made-up cohort with an outcome for each family of analysis. The benchmark uses it too, so it
// lies wholly in this header.

#include "core/data/dataset.h"
#include "core/numeric/random.h"

#include <cmath>

namespace understudy::testing {

/// With `mostVisits` above 1, each person has 1 to that many rows and an id in "who". Their
/// pressure then has a level of its own, so a person's rows are correlated.
///
/// - pressure is linear in age, sex, bmi and smoker; ill, true of 6%, is logistic in three of them.
/// - calls are overdispersed counts over some years; days and died follow a Weibull hazard.
/// - cost is log-normal, and fell is U-shaped in age, so a straight line fits neither.
/// - weight is a survey weight, larger for the young.
inline Dataset cohort(int people, std::uint64_t seed = 1, int mostVisits = 1) {
    const QStringList names{"who",   "age",   "sex",  "smoker", "bmi",  "pressure", "ill",
                            "years", "calls", "days", "died",   "cost", "fell",     "weight"};
    std::vector<std::vector<std::string>> cells(names.size());
    Random random(seed);
    const auto exponential = [&] { return -std::log(1 - random.uniform()); };
    const auto flag = [&](double odds) { return random.uniform() < 1 / (1 + std::exp(-odds)); };
    for (int person = 0; person < people; ++person) {
        const auto age = static_cast<double>(20 + random.below(60));
        const double old = (age - 50) / 17;
        const double male = flag(0) ? 1 : 0;
        const std::size_t smoker = flag(0.2) ? 0 : 1 + random.below(2);
        const double smokes = smoker == 2 ? 1 : 0;
        const double level = mostVisits > 1 ? 12 * random.normal() : 0;
        for (std::size_t visit = random.below(mostVisits) + 1; visit > 0; --visit) {
            const double bmi = 26 * std::exp(0.04 * old + 0.16 * random.normal());
            const double heavy = (bmi - 26) / 4;
            const double years = 1 + static_cast<double>(random.below(5));
            const double rate = 0.4 * std::exp(0.3 * old + 0.4 * smokes + 0.5 * random.normal());
            double calls = 0;
            double waited = exponential();
            while (waited < rate * years) {
                ++calls;
                waited += exponential();
            }
            const double hazard = std::exp(0.8 * old + 0.3 * male + 0.5 * smokes);
            const double death = 5000 * std::pow(exponential() / hazard, 1 / 1.4);
            const double leaving = random.uniform(1000, 3650);

            auto column = cells.begin();
            const auto text = [&](const char* value) { (column++)->emplace_back(value); };
            const auto number = [&](double value, int decimals = 0) {
                (column++)->push_back(QString::number(value, 'f', decimals).toStdString());
            };
            number(person);
            number(age);
            text(male > 0 ? "male" : "female");
            text(smoker == 0 ? "never" : smoker == 1 ? "former" : "current");
            number(bmi, 1);
            number(125 + 8 * old + 4 * male + 3 * heavy + 2 * smokes + level +
                   10 * random.normal());
            number(flag(-3.3 + 0.8 * old + 0.3 * male + 0.4 * heavy) ? 1 : 0);
            number(years);
            number(calls);
            number(std::ceil(std::min(death, leaving)));
            number(death < leaving ? 1 : 0);
            number(500 * std::exp(0.5 * old + 0.3 * smokes + 0.8 * random.normal()));
            number(flag(-2.5 + 0.9 * old * old + 0.3 * old + 0.3 * heavy * male) ? 1 : 0);
            number(1000 * std::exp(-0.5 * old + 0.4 * random.normal()));
        }
    }
    Dataset data{.size = cells.front().size()};
    for (qsizetype index = mostVisits > 1 ? 0 : 1; index < names.size(); ++index)
        data.columns.push_back(TextColumn::fromCells(names[index], cells[index]));
    return data;
}

} // namespace understudy::testing
