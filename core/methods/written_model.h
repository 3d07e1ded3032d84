#pragma once

#include "core/methods/method.h"

namespace understudy {

/// A model of a table as it is written, from one that was fitted in its modelledDomain(). It is
/// `model` itself where the two domains are the same.
std::shared_ptr<const Model> asWritten(const Domain& written, std::shared_ptr<const Model> model);

/// The model whose domain() and save() gave these. Throws BadInput as Method::load() does.
std::shared_ptr<const Model> loadModel(const Method& method, const Domain& written,
                                       const QCborMap& state);

} // namespace understudy
