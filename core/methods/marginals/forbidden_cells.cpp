#include "core/methods/marginals/forbidden_cells.h"

#include "core/data/expression/analysis.h"
#include "core/data/rules/bound_rule.h"

#include <algorithm>

namespace understudy::marginals {
namespace {

/// A rule that needs more trial records than this is left to the repair of drawn rows.
constexpr double mostTrials = 2e6;

/// Tries a rule on examples from each combination of its variables' bins.
class RuleTrial {
public:
    RuleTrial(const Rule& rule, const Domain& domain, const std::vector<Bins>& bins)
        : m_rule(rule, domain), m_record{.size = 1} {
        m_record.columns.resize(domain.columns.size());
        const auto& condition = m_rule.condition();
        m_needsAll =
            condition ? equatesNumbers(condition->expression()) : rule.kind == Rule::Kind::Allowed;
        const std::vector<std::size_t> columns = modelledColumns(domain);
        for (int variable = 0; variable < std::ssize(columns); ++variable) {
            if (std::ranges::count(m_rule.columns(), columns[variable]) == 0)
                continue;
            m_scope.push_back(variable);
            Axis& axis = m_axes.emplace_back(Axis{columns[variable]});
            m_record.columns[axis.column].resize(1);
            double examples = 0;
            for (std::size_t bin = 0; bin < bins[variable].size(); ++bin)
                examples +=
                    1 + axis.bins.emplace_back(bins[variable].examples(bin)).cells.size() / 2.0;
            m_trials *= examples;
        }
    }

    const graphical::Scope& scope() const { return m_scope; }
    bool isAffordable() const { return !m_scope.empty() && m_trials <= mostTrials; }

    /// For each cell of the scope, whether no record in it obeys the rule.
    std::vector<bool> forbiddenCells() {
        std::vector<bool> cells;
        addCells(cells);
        return cells;
    }

private:
    struct Axis {
        std::size_t column = 0;
        std::vector<Bins::Examples> bins;
    };

    void addCells(std::vector<bool>& cells) {
        if (m_chosen.size() == m_axes.size()) {
            const auto isKnown = [&](const Bins::Examples* bin) {
                return !bin->cells.empty() && (bin->areAll || !m_needsAll);
            };
            cells.push_back(std::ranges::all_of(m_chosen, isKnown) && !canObey(0));
            return;
        }
        for (const Bins::Examples& bin : m_axes[m_chosen.size()].bins) {
            m_chosen.push_back(&bin);
            addCells(cells);
            m_chosen.pop_back();
        }
    }

    bool canObey(std::size_t axis) {
        if (axis == m_axes.size())
            return m_rule.holds(m_record, 0, m_workspace);
        return std::ranges::any_of(m_chosen[axis]->cells, [&](double cell) {
            m_record.columns[m_axes[axis].column][0] = cell;
            return canObey(axis + 1);
        });
    }

    BoundRule m_rule;
    Records m_record;
    bool m_needsAll = false; ///< A few values of a range could all miss those that obey.
    graphical::Scope m_scope;
    std::vector<Axis> m_axes;
    double m_trials = 1;
    std::vector<const Bins::Examples*> m_chosen;
    Workspace m_workspace;
};

} // namespace

ForbiddenCells forbiddenCells(const Rule& rule, const Domain& domain,
                              const std::vector<Bins>& bins) {
    RuleTrial trial(rule, domain, bins);
    return {trial.scope(), trial.isAffordable() ? trial.forbiddenCells() : std::vector<bool>()};
}

void forbidBrokenRules(const Domain& domain, const std::vector<Bins>& bins, double mostCells,
                       graphical::Estimator& estimator) {
    for (const Rule& rule : domain.rules) {
        RuleTrial trial(rule, domain, bins);
        if (!trial.isAffordable())
            continue;
        std::vector<graphical::Scope> scopes = estimator.field().terms;
        scopes.push_back(trial.scope());
        if (graphical::JunctionTree(estimator.field().tree.sizes(), scopes).cells() > mostCells)
            continue;
        if (const std::vector<bool> cells = trial.forbiddenCells();
            std::ranges::count(cells, true) > 0)
            estimator.forbid(trial.scope(), cells);
    }
}

} // namespace understudy::marginals
