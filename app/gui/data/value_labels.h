#pragma once

// The question whether a file's value labels are a codebook, and so public.

class QWidget;

namespace understudy {

class Session;

/// In all the open tables.
int columnsWithWithheldLabels(const Session& session);

/// Shows the labels and asks. If the holder agrees, it reads the data again with them.
bool askToPublishLabels(Session& session, QWidget* parent);

} // namespace understudy
