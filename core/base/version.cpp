#include "core/base/version.h"

namespace understudy {

const char* version() {
    return UNDERSTUDY_VERSION;
}

} // namespace understudy
