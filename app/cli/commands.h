#pragma once

#include "app/cli/command.h"

namespace understudy::cli {

Command synthesizeCommand();
Command sampleCommand();
Command accountCommand();
Command ledgerCommand();
Command methodsCommand();

} // namespace understudy::cli
