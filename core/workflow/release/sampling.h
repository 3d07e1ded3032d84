#pragma once

#include "core/base/progress.h"
#include "core/methods/model.h"

namespace understudy {

/// Reads conditions, each COLUMN=VALUE or an expression; for images and vectors, label=CLASS.
/// Throws BadInput for a column or value that the domain lacks.
Selection parseSelection(const Domain& domain, const QStringList& conditions);

/// `selection` with each value of a column in turn, or with each class for "label". Missing cells
/// and the value for rare ones are left out. Throws BadInput unless the column has a few values.
std::vector<Selection> selectionsByValue(const Domain& domain, const Selection& selection,
                                         const QString& column);

/// Draws records that obey the domain's rules, as many for each of some selections as for the
/// others. It reads no private data and costs nothing.
class RecordDrawer {
public:
    RecordDrawer(const Model& model, std::vector<Selection> selections);
    ~RecordDrawer();

    /// Exactly `count` more. Throws BadInput when the model hardly ever draws such a record.
    Records draw(std::size_t count, Random& random, const Progress& progress = {});

private:
    struct State;
    std::unique_ptr<State> m_state;
};

/// One draw for one selection.
Records drawRecords(const Model& model, std::size_t count, const Selection& selection,
                    Random& random, const Progress& progress = {});

} // namespace understudy
