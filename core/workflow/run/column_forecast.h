#pragma once

#include "core/workflow/run/request.h"
#include "core/workflow/sources/column_contrast.h"
#include "core/workflow/sources/source.h"

namespace understudy {

/// What a run would do to each column of a table, or of linked tables, at any ε. It counts the real
/// records once, so that at() is quick enough to follow a slider.
///
/// It takes the run for one that counts each column, as AIM does. It drops the open categories that
/// discovery is likely to miss, and adds noise of the size that is left on such counts. The noise
/// is seeded and hides nothing, so all of it is for the holder only. Nothing here changes a run.
class ColumnForecast {
public:
    /// It reads every record, so keep it off the GUI thread. Throws as prepare() does.
    ColumnForecast(const Source& source, const Request& request, const Progress& progress = {});

    /// The columns keep one order, that of their gaps at the request's own budget.
    HolderOnly<std::vector<ColumnContrast>> at(const Budget& budget, double testShare) const;

private:
    struct Counted;
    std::shared_ptr<const Counted> m_counted;
};

} // namespace understudy
