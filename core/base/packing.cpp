#include "core/base/packing.h"

namespace understudy {

void requireSound(bool sound) {
    if (!sound)
        throw badInput(phrase("The file is damaged."), phrase("Use another copy of it."));
}

} // namespace understudy
