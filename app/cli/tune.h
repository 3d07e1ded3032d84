#pragma once

#include "app/cli/command.h"
#include "core/workflow/experiments/tune.h"

namespace understudy::cli {

/// What the --grid flags ask for.
std::vector<GridAxis> gridOf(const Arguments& arguments);

/// Adds a search's price, trials and winner to what a command prints.
void addSearch(const TunePlan& plan, const Tuned& tuned, Output& output);

} // namespace understudy::cli
