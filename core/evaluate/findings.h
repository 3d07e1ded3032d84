#pragma once

#include "core/evaluate/comparison.h"

namespace understudy {

/// Something plainly wrong with the synthetic records, which an average would hide.
struct Finding {
    enum class Kind {
        LostGroup,
        Constant,
        InventedValues,
        BrokenOrder,
        ImpossiblePair,
        LostHistories,
        ChangingConstant,
        Backwards,
    };

    Kind kind = Kind::LostGroup;
    QString column;
    double share = 0; ///< Of the real records for what is lost, else of the synthetic ones.
    QString text;

    /// As the JSON has it: "lost_group", "constant" and so on.
    QString kindName() const;
};

/// A share as findings word it, such as "12.5%".
QString percentOf(double share);

/// The worst first.
std::vector<Finding> findFaults(const Comparison& comparison);

} // namespace understudy
