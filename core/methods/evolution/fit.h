#pragma once

#include "core/methods/evolution/settings.h"
#include "core/methods/method.h"

namespace understudy::evolution {

std::vector<PlanStep> planSteps(const Setting& setting, const EvolutionOptions& choices);

/// The share of the plan's pool that the votes get.
double voteShare(const Plan& plan);

std::unique_ptr<Model> evolve(const Fitting& fitting);

} // namespace understudy::evolution
