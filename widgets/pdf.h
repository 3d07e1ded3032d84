#pragma once

#include <QString>

namespace understudy {

/// Lays out simple HTML on A4 pages. It needs a QGuiApplication, but may run on any thread.
QByteArray htmlToPdf(const QString& html);

} // namespace understudy
