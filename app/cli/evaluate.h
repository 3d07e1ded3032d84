#pragma once

#include "app/cli/command.h"
#include "core/data/dataset.h"

#include <memory>

namespace understudy::cli {

/// --test, for the commands that score against real records.
Flag testFlag();
/// The records that it names; null when it was not given.
std::shared_ptr<const Dataset> testOf(const Arguments& arguments);

} // namespace understudy::cli
