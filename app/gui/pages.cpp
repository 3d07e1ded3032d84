#include "app/gui/page.h"

namespace understudy {

std::vector<Page*> makePages([[maybe_unused]] Session& session) {
    return {
        // One line for each page.
    };
}

} // namespace understudy
