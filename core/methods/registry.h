#pragma once

#include "core/methods/method.h"

namespace understudy {

/// The built-in methods, best first, and then those of plugins.
std::vector<const Method*> allMethods();

/// Throws BadInput, listing the names, when no method has this one. It also knows trainMethod().
const Method& findMethod(const QString& name);

/// The first method that takes this kind of data.
const Method& recommendedMethod(DataKind kind);

bool supports(const Method& method, DataKind kind);

} // namespace understudy
