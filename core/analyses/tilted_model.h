#pragma once

#include "core/methods/model.h"

namespace understudy {

class RuleBook;

namespace analyses {

struct Tilt;

/// About `count` of a model's rows as they would be exported: mended by the domain's rules, and
/// without a last person whose rows were cut short.
Records drawWhole(const Model& model, const RuleBook& rules, std::size_t count,
                  const Selection& selection, Random& random, const Progress& progress);

/// A model that draws from `model` under the tilt.
std::shared_ptr<const Model> tilted(std::shared_ptr<const Model> model, Tilt tilt);

} // namespace analyses

/// Loads a model that may be tilted. `load` makes the one beneath from its own state.
std::shared_ptr<const Model>
loadWithTilt(const QCborMap& state,
             const std::function<std::shared_ptr<const Model>(const QCborMap&)>& load);

} // namespace understudy
