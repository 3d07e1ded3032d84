#pragma once

#include "core/base/progress.h"
#include "core/evaluate/comparison.h"

namespace understudy {

/// A table's inputs in bins, on which trees grow quickly.
struct BinnedTable {
    struct Feature {
        std::size_t bins = 0;
        bool ordered = false; ///< A number. The bins of a category may be split in any way.
    };

    std::vector<Feature> features;
    Grid<std::uint8_t> codes; ///< A row for each record.
};

enum class TreeModel { Single, Forest, Boosted };

/// Trains on `training` and returns a prediction for each record of `test`. For classes, `targets`
/// is one-hot and the predictions are probabilities; for a number, it has one column.
///
/// OpenCV's trees are not used because its boosting takes two classes only, and neither it nor its
/// single tree gives the probabilities that an AUC needs.
Matrix predictWithTrees(TreeModel model, const BinnedTable& training, const Matrix& targets,
                        const BinnedTable& test, Random& random, const Progress& progress = {});

} // namespace understudy
