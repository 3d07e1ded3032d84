#pragma once

#include "core/base/options.h"
#include "core/data/dataset.h"
#include "core/data/links.h"

namespace understudy {

/// Public data to try things on. openSource() opens it as "practice:" and its name.
struct PracticeSet {
    QString name;
    QString title;
    QString summary;
    Schema schema; ///< Declares everything, so that a run pays for no discovery but the count.
    QString label;
    QString method;       ///< The one that the window starts with; empty for the recommended one.
    QString person;       ///< The column that tells people apart, where they have several rows.
    QString order;        ///< The column that orders those rows.
    Links links;          ///< Of a set of linked tables, with their schemas.
    OptionValues options; ///< Of `method`.
};

/// Four clusters in the plane, a clinic's table, patients' visits in one table and in linked ones,
/// drawn digits, and Fashion-MNIST where installed.
std::vector<PracticeSet> practiceSets();

/// The same records every time. `records` of 0 gives the set's usual size, and another `variant` an
/// independent sample. Of linked tables it gives the people's. Throws BadInput for an unknown name.
Dataset makePracticeData(const QString& name, std::size_t records = 0, unsigned variant = 0);

} // namespace understudy
