#pragma once

#include "core/data/expression/expression.h"

#include <forward_list>
#include <span>
#include <string>

namespace understudy {

/// What evaluating needs for each record. One thread uses one, again and again.
struct Workspace {
    std::vector<Value> inputs;            ///< One for each of Expression::columns().
    std::forward_list<std::string> texts; ///< Those that the last evaluation made.
};

/// The value of an expression, or of a part of one, for the workspace's inputs. It never fails:
/// whatever has no answer, such as a division by zero or a sum of texts, is missing. The result's
/// text lasts until the next call.
Value evaluate(const expression::Node& node, Workspace& workspace);

} // namespace understudy
