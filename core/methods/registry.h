#pragma once

#include "core/methods/method.h"

namespace understudy {

/// The built-in methods, the usual choices first, and then those of plugins.
std::vector<const Method*> allMethods();

/// Those, and private training, which makes a classifier in place of records.
std::vector<const Method*> methodsAndTraining();

/// One of methodsAndTraining(). Throws BadInput, listing the names, when none has this one.
const Method& findMethod(const QString& name);

/// The first method that takes this kind of data. It needs seconds.
const Method& recommendedMethod(DataKind kind);

/// The one that gives the best data, although it may need minutes.
const Method& bestMethod(DataKind kind);

bool supports(const Method& method, DataKind kind);

} // namespace understudy
