#include "core/methods/registry.h"

#include "core/base/error.h"
#include "core/base/plugins.h"
#include "core/methods/diffusion/diffusion.h"
#include "core/methods/evolution/evolution.h"
#include "core/methods/marginals/marginal_methods.h"
#include "core/methods/mixing/mixing.h"
#include "core/methods/mixture/mixture.h"
#include "core/methods/redraw/redraw.h"
#include "core/methods/train/train_method.h"

#include <algorithm>

namespace understudy {

std::vector<const Method*> allMethods() {
    std::vector<const Method*> methods{&aimMethod(),       &mstMethod(),    &mixtureMethod(),
                                       &evolutionMethod(), &mixingMethod(), &diffusionMethod(),
                                       &redrawMethod()};
    for (const Method* method : loadPlugins<Method>())
        methods.push_back(method);
    return methods;
}

std::vector<const Method*> methodsAndTraining() {
    std::vector<const Method*> methods = allMethods();
    methods.push_back(&trainMethod());
    return methods;
}

const Method& findMethod(const QString& name) {
    QStringList names;
    for (const Method* method : methodsAndTraining()) {
        names << method->info().name;
        if (names.last() == name)
            return *method;
    }
    throw badInput(phrase("There is no method \"%1\".", name),
                   phrase("Choose one of: %1.", names.join(", ")));
}

const Method& recommendedMethod(DataKind kind) {
    for (const Method* method : allMethods()) {
        if (supports(*method, kind))
            return *method;
    }
    throwBug("a method for every kind of data");
}

const Method& bestMethod(DataKind kind) {
    return kind == DataKind::Images ? redrawMethod() : recommendedMethod(kind);
}

bool supports(const Method& method, DataKind kind) {
    const std::vector<DataKind> kinds = method.info().kinds;
    return std::find(kinds.begin(), kinds.end(), kind) != kinds.end();
}

} // namespace understudy
