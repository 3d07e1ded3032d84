#pragma once

// Tables made of described columns, and what discovery finds in them.

#include "core/data/dataset.h"
#include "core/discovery/discovery.h"

#include <QDateTime>
#include <QLocale>

namespace understudy::testing {

using Maker = std::function<QString(int row, Random&)>;

inline Dataset tableFrom(int rows, const std::vector<std::pair<QString, Maker>>& makers) {
    Random random(7);
    Dataset data{.size = static_cast<std::size_t>(rows)};
    for (const auto& [name, make] : makers) {
        std::vector<std::string> cells(rows);
        for (int row = 0; row < rows; ++row)
            cells[row] = make(row, random).toStdString();
        data.columns.push_back(TextColumn::fromCells(name, cells));
    }
    return data;
}

inline Maker cycle(const QString& cells) {
    return [list = cells.split('|')](int row, Random&) { return list[row % list.size()]; };
}

inline Maker uniform(double low, double high, int decimals = 0) {
    return [=](int, Random& random) {
        return QString::number(random.uniform(low, high), 'f', decimals);
    };
}

inline Maker dates(const QString& pattern) {
    return [=](int, Random& random) {
        const QDateTime time(QDate(2015, 1, 1).addDays(static_cast<qint64>(random.below(1461))),
                             QTime(0, 0).addSecs(static_cast<int>(random.below(86400))), Qt::UTC);
        return QLocale::c().toString(time, pattern);
    };
}

/// One record holds `odd`.
inline Maker withStray(const Maker& make, const QString& odd) {
    return [=](int row, Random& random) { return row == 3 ? odd : make(row, random); };
}

struct Setup {
    double epsilon = 1;
    Declarations declarations;
    int maxRows = 1;
    std::uint64_t seed = 1;
    Tap tap;
};

struct Found {
    Domain domain;
    QString warnings;
    double spent = 0;

    const Column& operator[](std::size_t index) const { return domain.columns.at(index); }
};

inline Found find(const Dataset& data, const Setup& setup = {}) {
    const Budget budget(setup.epsilon);
    std::vector<PlanStep> steps = planDiscovery(data.outline(), setup.declarations);
    double left = 1;
    for (const PlanStep& step : steps)
        left -= step.share;
    steps.push_back({"Method", left});
    const Plan plan(budget, {setup.declarations.person, setup.maxRows}, Accounting::Concentrated,
                    steps);
    Curator curator(std::make_shared<Dataset>(data),
                    Clearance::forPractice(plan, setup.seed, setup.tap));
    const Discovered found = discover(curator, setup.declarations);
    return {found.domain, found.warnings.join('\n'), 1 - curator.claim("Method").share()};
}

} // namespace understudy::testing
