#include "core/workflow/sources/suggestions/conditions.h"

#include "core/data/cells.h"

#include <cmath>
#include <numeric>

namespace understudy::suggestions {
namespace {

constexpr double mostThresholds = 200;
constexpr std::size_t mostNumbersAsValues = 30;
constexpr qsizetype mostNamedValues = 5;

void countBins(Binning& binning) {
    binning.counts.resize(binning.literals.size());
    for (const int bin : binning.bins) {
        if (bin >= 0)
            ++binning.counts[bin];
    }
}

double quantileOf(const Field& field, double share) {
    double left = share * static_cast<double>(field.cells.size() - field.missing());
    std::size_t code = 0;
    for (; code + 1 < field.values.size(); ++code) {
        left -= static_cast<double>(field.counts[code]);
        if (left < 0)
            break;
    }
    return field.values[code];
}

int roundnessOf(double multiple) {
    int roundness = 0;
    while (roundness < 20 && std::fmod(multiple, 10) == 0) {
        multiple /= 10;
        roundness += 2;
    }
    return roundness + (std::fmod(multiple, 5) == 0 ? 1 : 0);
}

/// Its edges are multiples of a power of ten, so none is a record's own value by design.
Binning byThresholds(const Field& field) {
    const double low = quantileOf(field, 0.005);
    const double high = quantileOf(field, 0.995);
    const double step = std::pow(10, std::ceil(std::log10(std::max((high - low) / mostThresholds,
                                                                   resolution(*field.column))) -
                                               1e-9));
    const auto multipleOf = [&](double value) { return std::floor(value / step + 1e-9); };
    const double first = multipleOf(low) - 1;
    const int last = static_cast<int>(multipleOf(high) - first) + 1;
    Binning binning{Binning::Kind::Thresholds, &field};
    for (int bin = 0; bin <= last; ++bin) {
        binning.literals << QString::number((first + bin) * step, 'g', 12);
        binning.roundness.push_back(roundnessOf(first + bin));
    }
    for (const double cell : field.cells)
        binning.bins.push_back(std::isnan(cell) ? -1
                                                : static_cast<int>(std::clamp<double>(
                                                      multipleOf(cell) - first, 0, last)));
    return binning;
}

/// Values that cannot be named share bin 0. Of many numbers, only zero can be.
Binning byValues(const Sample& sample, const Field& field) {
    Binning binning{Binning::Kind::Values, &field};
    binning.literals << QString();
    std::vector<int> binOfCode(field.counts.size());
    binOfCode.back() = -1;
    const std::vector<std::size_t> rows =
        sample.supportedRows(field, [](std::size_t) { return true; });
    const bool hasManyNumbers = field.isNumber() && field.values.size() > mostNumbersAsValues;
    for (std::size_t code = 0; code < field.values.size(); ++code) {
        if (rows[code] == 0 || (hasManyNumbers && field.values[code] != 0))
            continue;
        binOfCode[code] = static_cast<int>(binning.literals.size());
        binning.literals << field.literal(code);
    }
    for (const std::uint32_t code : field.codes)
        binning.bins.push_back(binOfCode[code]);
    return binning;
}

Condition thresholdAt(const Binning& binning, std::size_t cut, bool below) {
    Condition condition{&binning, binning.field->term() + (below ? " < " : " >= ") +
                                      binning.literals[static_cast<qsizetype>(cut)]};
    for (std::size_t bin = 0; bin < binning.counts.size(); ++bin)
        condition.holdsIn.push_back((bin < cut) == below ? 1 : 0);
    return condition;
}

/// The cut that parts marked from unmarked rows best, and the furthest one with hardly an unmarked
/// row on its side. Cuts that only a few rows tell apart count as equal, and the roundest wins.
void addThresholds(const Binning& binning, const std::vector<double>& marked, bool below,
                   std::vector<Condition>& conditions) {
    const std::size_t bins = marked.size();
    const double allMarked = std::reduce(marked.begin(), marked.end());
    std::vector<double> unmarkedInside(bins);
    std::vector<double> markedOutside(bins);
    double rows = 0;
    double hits = 0;
    for (std::size_t step = 1; step < bins; ++step) {
        const std::size_t cut = below ? step : bins - step;
        rows += binning.counts[below ? cut - 1 : cut];
        hits += marked[below ? cut - 1 : cut];
        unmarkedInside[cut] = rows - hits;
        markedOutside[cut] = allMarked - hits;
    }
    for (const bool isExact : {true, false}) {
        const auto faults = [&](std::size_t cut) {
            return isExact ? unmarkedInside[cut] + markedOutside[cut]
                   : unmarkedInside[cut] < fewestSupporters ? markedOutside[cut]
                                                            : HUGE_VAL;
        };
        double least = HUGE_VAL;
        for (std::size_t cut = 1; cut < bins; ++cut)
            least = std::min(least, faults(cut));
        const auto rank = [&](std::size_t cut) {
            return std::pair(binning.roundness[cut], -faults(cut));
        };
        std::size_t best = 0;
        for (std::size_t cut = 1; cut < bins; ++cut) {
            if (faults(cut) < least + fewestSupporters && (best == 0 || rank(cut) > rank(best)))
                best = cut;
        }
        if (best > 0)
            conditions.push_back(thresholdAt(binning, best, below));
    }
}

/// "column is one of the named bins", or with `isNegated` that it is none of them.
void addMembership(const Binning& binning, const std::vector<char>& named, bool isNegated,
                   std::vector<Condition>& conditions) {
    Condition condition{&binning};
    QStringList literals;
    for (std::size_t bin = 0; bin < named.size(); ++bin) {
        condition.holdsIn.push_back((named[bin] != 0) != isNegated ? 1 : 0);
        if (named[bin] != 0)
            literals << binning.literals[static_cast<qsizetype>(bin)];
    }
    if (literals.isEmpty() || literals.size() > mostNamedValues)
        return;
    condition.text = QString(literals.size() == 1 ? (isNegated ? "%1 != %2" : "%1 == %2")
                                                  : (isNegated ? "not (%1 in (%2))" : "%1 in (%2)"))
                         .arg(binning.field->term(), literals.join(", "));
    conditions.push_back(std::move(condition));
}

void addValues(const Binning& binning, const std::vector<double>& marked,
               std::vector<Condition>& conditions) {
    const double unmarkedShare = 1 - std::reduce(marked.begin(), marked.end()) /
                                         std::reduce(binning.counts.begin(), binning.counts.end());
    std::vector<char> skipped(marked.size());
    std::vector<char> answered(marked.size());
    for (std::size_t bin = 1; bin < marked.size(); ++bin) {
        const double rows = binning.counts[bin];
        const bool isMarked = rows - marked[bin] <= tolerance * rows;
        // Among many values, a rare one is wholly marked by chance.
        skipped[bin] = isMarked && rows * unmarkedShare >= 5 ? 1 : 0;
        answered[bin] = rows - marked[bin] >= fewestSupporters ? 1 : 0;
    }
    addMembership(binning, skipped, false, conditions);
    addMembership(binning, answered, true, conditions);
}

} // namespace

std::vector<Binning> binningsOf(const Sample& sample, const Field& field) {
    std::vector<Binning> binnings;
    if (field.values.size() > 1 && !isTemporal(field.column->type))
        binnings.push_back(byValues(sample, field));
    if (field.values.size() > 2 && field.isNumber())
        binnings.push_back(byThresholds(field));
    if (field.missing() >= fewestSupporters) {
        Binning& missing = binnings.emplace_back(Binning{Binning::Kind::Missing, &field});
        missing.literals.resize(2);
        for (const double cell : field.cells)
            missing.bins.push_back(std::isnan(cell) ? 1 : 0);
    }
    std::ranges::for_each(binnings, countBins);
    return binnings;
}

std::vector<Condition> conditionsFor(const Binning& binning, const std::vector<double>& marked) {
    std::vector<Condition> conditions;
    if (binning.kind == Binning::Kind::Thresholds) {
        addThresholds(binning, marked, true, conditions);
        addThresholds(binning, marked, false, conditions);
    } else if (binning.kind == Binning::Kind::Values) {
        addValues(binning, marked, conditions);
    } else {
        const QString missing = "missing(" + binning.field->term() + ')';
        conditions.push_back({&binning, missing, {0, 1}});
        conditions.push_back({&binning, "not " + missing, {1, 0}});
    }
    return conditions;
}

} // namespace understudy::suggestions
