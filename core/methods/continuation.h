#pragma once

#include "core/methods/model.h"

#include <QCborMap>

#include <functional>

namespace understudy {

/// Lets a method that works in rounds outlast a stop or a crash. A method that is given one answers
/// a stop request with the model of its last whole round, if it has one.
struct Continuation {
    /// When a run is resumed, what `save` was last given. Both come from a file.
    const Model* model = nullptr;
    QCborMap state;
    /// The rounds of the plan's sampled step that earlier segments used or lost, by the ledger.
    std::size_t used = 0;

    /// Stores a checkpoint, and is empty when none is wanted. The state, like the model, holds only
    /// noisy and public values: never noise, its keys or its buffers.
    std::function<void(const Model& model, const QCborMap& state)> save;

    /// Set by the method when it returns early.
    bool stopped = false;
};

} // namespace understudy
