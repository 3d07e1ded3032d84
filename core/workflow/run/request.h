#pragma once

#include "core/base/options.h"
#include "core/data/links.h"
#include "core/discovery/discovery.h"
#include "core/privacy/plan.h"

#include <cstdint>

namespace understudy {

/// The sites of a run, and where their records come from; see sites.h.
struct Sites {
    /// All but Files cut one data set into sites, with each person at one of them.
    enum class Split { Even, Skewed, Column, Files };

    /// For Column, 1 stands for a site for each declared value. For Files it follows from them.
    std::size_t count = 1;
    Split split = Split::Even;
    QString column;
    QStringList files; ///< Those of the second and later sites.
    /// The holder declares that nobody has records in two of the files.
    bool differentPeople = false;

    bool holdDifferentPeople() const { return split != Split::Files || differentPeople; }
    bool operator==(const Sites&) const = default;
};

/// What the user asks of a run. All of it is public.
struct Request {
    Budget budget{1};
    QString method; ///< Empty for the recommended one.
    OptionValues options;
    Schema schema;
    QString label;
    Unit unit;
    std::optional<std::uint64_t> seed; ///< Accepted with practice data only.
    /// The share of people that the run never sees, to evaluate it on; see test_share.h.
    double testShare = 0;
    Sites sites;
    /// The holder states that rows are the unit, even if the records show that people repeat.
    bool rowsAreUnit = false;
    /// The holder chose δ, so that it stays even when it is the usual one; see withDefaults(). It
    /// is not stored.
    bool deltaIsChosen = false;

    /// The holder wants a private run although its forecast speaks against it. It is not stored.
    bool force = false;

    QString order; ///< The column that orders a person's rows; empty for the file's order.
    /// For linked tables. They state the unit and each table's schema and order.
    Links links;

    QStringList analyses;       ///< Each as "FAMILY: FORMULA"; see core/analyses/formula.h.
    QString weight;             ///< The column of survey weights; empty for none.
    bool estimatesOnly = false; ///< It wants no rows; see askRequest().

    Declarations declarations() const {
        return {.schema = schema, .label = label, .person = unit.personColumn, .order = order};
    }
    bool operator==(const Request&) const = default;
};

} // namespace understudy
