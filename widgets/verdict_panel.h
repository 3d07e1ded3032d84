#pragma once

#include "core/evaluate/fitness.h"
#include "widgets/notice.h"

namespace understudy {

/// The tab that answers whether data is good enough and safe. The first table has the label.
QWidget* verdictPanel(const std::vector<ScoredTable>& tables);

Notice::Kind noticeKindOf(Fitness::Grade grade);

} // namespace understudy
