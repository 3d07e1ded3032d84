#include "core/discovery/histories.h"

#include "core/base/phrase.h"
#include "core/data/cells.h"
#include "core/data/expression/value.h"
#include "core/data/rules/rules.h"
#include "core/data/spelling.h"
#include "core/discovery/column_budget.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

/// A column that changes in no more than this share of the people with several rows is constant.
/// Such changes are mostly slips.
constexpr double slipShare = 0.02;

enum Change { Same, Changes };

/// Numbers that are equal where a column's cells are, and that rise as they do.
PerRecord<double> comparableCells(Curator& curator, const Domain& domain, std::size_t index) {
    const Column& column = domain.columns[index];
    const CellCodec codec(column, domain.dialect);
    return curator.deriveFromText<double>(index, [&](std::string_view text) {
        if (column.isModelled())
            return codec.parse(text);
        return readValue(text, domain.dialect.decimalMark).number;
    });
}

/// Counts the people with several rows, by whether the column changes among them.
NoisyCounts countChanges(const Domain& domain, std::size_t index, ColumnBudget& budget) {
    Curator& curator = budget.curator();
    const PerRecord<double> cells =
        domain.columns[index].isModelled()
            ? comparableCells(curator, domain, index)
            : curator.deriveFromText<double>(index, [](std::string_view text) {
                  return static_cast<double>(std::hash<std::string_view>()(trimmed(text)));
              });
    const PerRecord<int> verdicts =
        curator.deriveByPerson<int>(1, [&](const Block& rows, Rows<int> out) {
            const std::span<const double> own = rows[cells].values();
            const bool isSame = std::ranges::all_of(own, [&](double cell) {
                return cell == own[0] || (std::isnan(cell) && std::isnan(own[0]));
            });
            std::ranges::fill(out.values(), own.size() < 2 ? -1 : isSame ? Same : Changes);
        });
    const auto byVerdict = [&](const Block& block, std::span<int> out) {
        std::ranges::copy(block[verdicts].values(), out.begin());
    };
    const auto isSettled = [](const NoisyCounts& so) {
        const double slips = slipShare * (so.values[Same] + so.values[Changes]);
        return so.values[Changes] > slips + 4 * so.noise || so.noise < slips / 2;
    };
    const NoiseTarget target{budget.left() / 5, domain.records / 1000};
    budget.borrow(1);
    return budget.count(2, byVerdict, target.share(curator.plan()), 1, isSettled);
}

/// The share of the records without the commonest value, as far as discovery has counted them.
double uncommonShare(const Discovered& result, std::size_t index) {
    const auto counted = result.records.counted.find(index);
    if (counted == result.records.counted.end())
        return 1;
    double all = 0;
    double most = 0;
    for (const NoisyValue& value : counted->second) {
        all += std::max(0.0, value.count);
        most = std::max(most, value.count);
    }
    return all > 0 ? 1 - most / all : 1;
}

/// A rare event, such as a death, changes a column in few people, but in most of those who have it.
bool isConstant(const NoisyCounts& counts, double several, double uncommon) {
    const double slips = std::clamp(3 * counts.noise, slipShare * several, several / 4);
    return uncommon == 0 || counts.values[Changes] < std::min(slips, 0.6 * uncommon * several);
}

} // namespace

void discoverHistories(Curator& curator, const Declarations& declarations, Allowance& allowance,
                       Discovered& result) {
    Domain& domain = result.domain;
    const std::size_t person = indexOf(domain.columns, declarations.person);
    const std::size_t order = declarations.order.isEmpty()
                                  ? domain.columns.size()
                                  : indexOf(domain.columns, declarations.order);
    if (order < domain.columns.size())
        curator.orderRows(comparableCells(curator, domain, order));
    std::vector<std::size_t> columns;
    for (std::size_t index = 0; index < domain.columns.size(); ++index) {
        const Column& column = domain.columns[index];
        if (index != person && !column.inherited &&
            (column.isModelled() || column.type == ColumnType::Identifier))
            columns.push_back(index);
    }
    std::vector<NoisyCounts> counts;
    NoisyValue several{0, HUGE_VAL};
    for (std::size_t done = 0; done < columns.size(); ++done) {
        ColumnBudget budget(curator, allowance, columns.size() - done);
        const NoisyCounts& own = counts.emplace_back(countChanges(domain, columns[done], budget));
        const NoisyValue sum{own.values[Same] + own.values[Changes], 2 * own.noise * own.noise};
        several = done == 0 ? sum : several.combined(sum);
    }
    const bool haveSeveral = !counts.empty() && several.standsOut(4);
    domain.hasHistories = haveSeveral || declarations.inherited;
    if (!domain.hasHistories) {
        result.warnings << phrase(
            "Too few people show several rows at this ε, so each synthetic row is a "
            "person of its own.");
        return;
    }
    domain.columns[person].perPerson = true;
    if (order < domain.columns.size() && domain.columns[order].isModelled())
        domain.order = order;
    QStringList found;
    for (std::size_t i = 0; i < columns.size(); ++i) {
        Column& column = domain.columns[columns[i]];
        const std::optional<bool> declared = declarations.schema.specOf(column.name).perPerson;
        column.perPerson =
            columns[i] != order &&
            declared.value_or(haveSeveral && isConstant(counts[i], several.count,
                                                        uncommonShare(result, columns[i])));
        if (column.perPerson && !declared)
            found << '"' + column.name + '"';
    }
    if (!found.isEmpty())
        result.warnings << phrase(
            "Taken to be the same in all rows of a person: %1. Declare \"per_person\" "
            "false for one that can change.",
            found.join(", "));
}

} // namespace understudy
