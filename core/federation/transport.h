#pragma once

#include "core/base/progress.h"

#include <QByteArray>

#include <optional>
#include <vector>

namespace understudy {

/// A message for the site with this place in the roster.
struct Letter {
    std::size_t site = 0;
    QByteArray message;
};

struct Delivery {
    std::optional<QByteArray> reply; ///< Empty when the site has dropped out.
    QString trouble;                 ///< Then a sentence on why, if that is known.
};

/// Carries the aggregator's messages to sites and their replies back. It need not be trusted.
class Transport {
public:
    virtual ~Transport() = default;

    /// Waits until each letter is answered or given up, and returns a delivery for each, in order.
    /// The letters go to different sites, which may work at the same time.
    virtual std::vector<Delivery> exchange(const std::vector<Letter>& letters,
                                           const Progress& progress) = 0;
};

} // namespace understudy
