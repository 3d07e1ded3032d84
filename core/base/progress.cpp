#include "core/base/progress.h"

#include "core/base/error.h"

namespace understudy {

void Progress::checkpoint() const {
    if (stopRequested && stopRequested())
        throw Error(Error::Kind::Cancelled, phrase("Cancelled."));
}

void Progress::report(const QString& stage, double fraction) const {
    checkpoint();
    if (onReport)
        onReport(stage, fraction);
}

Progress Progress::part(double from, double to) const {
    Progress result = *this;
    if (onReport) {
        result.onReport = [whole = onReport, from, to](const QString& stage, double fraction) {
            whole(stage, from + (to - from) * fraction);
        };
    }
    return result;
}

} // namespace understudy
