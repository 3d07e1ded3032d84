#pragma once

#include <QString>

namespace understudy {

/// What a run across sites reveals of one unit of privacy to someone, at the run's δ.
struct Observer {
    QString name;
    QString sees; ///< A few words on what they have.
    double epsilon = 0;
    /// False for a figure that is shown for comparison, and is no guarantee.
    bool holds = true;
};

} // namespace understudy
