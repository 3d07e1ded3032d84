#pragma once

// Whom the guarantee of linked tables is about, which the holder confirms before a private run.

#include "core/data/links.h"

class QWidget;

namespace understudy {

class Session;

/// Such as: One person is a row of "patients", told apart by "patient", with all that hangs from
/// it.
QString describePerson(const Links& links);

/// Shows that and the links, and confirms them in the session if the holder agrees.
void askToConfirmPerson(Session& session, QWidget* parent);

} // namespace understudy
