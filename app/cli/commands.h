#pragma once

#include "app/cli/command.h"

namespace understudy::cli {

Command synthesizeCommand();
Command resumeCommand();
Command sampleCommand();
Command askCommand();
Command inspectCommand();
Command schemaCommand();
Command evaluateCommand();
Command sweepCommand();
Command tuneCommand();
Command trainCommand();
Command applyCommand();
Command auditCommand();
Command accountCommand();
Command ledgerCommand();
Command methodsCommand();
Command lessonsCommand();
Command learnCommand();
std::vector<Command> studyCommands();
Command encodersCommand();
Command embedCommand();

} // namespace understudy::cli
