#include "core/methods/marginals/workload.h"

#include "core/data/rules/rules.h"
#include "core/features/bins.h"
#include "core/methods/marginals/marginal_model.h"

#include <algorithm>

namespace understudy::marginals {
namespace {

// The largest weight is the sensitivity of every choice, so larger ones would blur all the others.
constexpr double labelWeight = 3;
constexpr double importantWeight = 2;
constexpr double tiedWeight = 3;

} // namespace

Workload::Workload(const Domain& domain, QStringList important) {
    important << sizeColumn(1).name;
    QStringList names;
    for (const std::size_t column : modelledColumns(domain)) {
        if (column == domain.label)
            m_label = static_cast<int>(names.size());
        names << domain.columns[column].name;
        const std::vector<Column>& written = (domain.written ? *domain.written : domain).columns;
        const bool isImportant =
            important.contains(names.last()) ||
            (column < written.size() && important.contains(written[column].name));
        m_weights.push_back(column == domain.label ? labelWeight
                            : isImportant          ? importantWeight
                                                   : 1);
    }
    for (const Rule& rule : domain.rules) {
        graphical::Scope tied;
        for (const QString& name : columnsOf(rule)) {
            if (names.contains(name))
                tied = graphical::with(std::move(tied), static_cast<int>(names.indexOf(name)));
        }
        m_tied.push_back(std::move(tied));
    }
}

double Workload::weight(const graphical::Scope& scope) const {
    double weight = 1;
    for (const int variable : scope)
        weight = std::max(weight, m_weights[variable]);
    const auto ties = [&](const graphical::Scope& tied) { return graphical::holds(tied, scope); };
    return scope.size() > 1 && std::ranges::any_of(m_tied, ties) ? std::max(weight, tiedWeight)
                                                                 : weight;
}

graphical::Scope Workload::favoured() const {
    graphical::Scope variables;
    for (int variable = 0; variable < std::ssize(m_weights); ++variable) {
        const auto ties = [&](const auto& tied) { return graphical::holds(tied, variable); };
        if (m_weights[variable] > 1 || std::ranges::any_of(m_tied, ties))
            variables.push_back(variable);
    }
    return variables;
}

} // namespace understudy::marginals
