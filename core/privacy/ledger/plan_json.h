#pragma once

#include "core/privacy/accounting/renyi.h"
#include "core/privacy/plan.h"

class QJsonObject;

namespace understudy {

// The spellings that stored files and JSON output use. Readers throw BadInput for anything else.

QString accountingName(Accounting accounting);
Accounting accountingFromName(const QString& name);
QString trialLawName(TrialLaw law);
TrialLaw trialLawFromName(const QString& name);

QJsonObject unitToJson(const Unit& unit);
Unit unitFromJson(const QJsonObject& json);
QJsonObject planToJson(const Plan& plan);
Plan planFromJson(const QJsonObject& json);

} // namespace understudy
