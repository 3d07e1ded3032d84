#pragma once

#include "core/workflow/run/run.h"

#include <QJsonObject>

namespace understudy {

// How requests and statements are stored in model and project files.

/// Each of these is null for a run at one site.
QJsonValue sitesToJson(const SitesStatement& sites);
QJsonValue observersToJson(const SitesStatement& sites);

QJsonObject requestToJson(const Request& request);
Request requestFromJson(const QJsonObject& json);

QJsonObject statementToJson(const Statement& whole);
Statement statementFromJson(const QJsonObject& json);

QJsonObject optionsToJson(const OptionValues& options);
QJsonArray stepsToJson(const std::vector<StepCost>& steps);
std::vector<StepCost> stepsFromJson(const QJsonArray& json);
QJsonArray sideInputsToJson(const std::vector<SideInput>& inputs);
QJsonObject spendingToJson(Spending spending);
/// Null when there is no cap.
QJsonValue capToJson(const std::optional<Budget>& cap);

} // namespace understudy
