#pragma once

#include "core/base/chart.h"

namespace understudy::cli {

/// Holds the program's application object, which has no GUI until prepareToDraw().
class Application {
public:
    Application(int& argc, char** argv);
    Application(const Application&) = delete;
    Application& operator=(const Application&) = delete;
    ~Application();
};

/// Replaces that object with one that draws offscreen, so no display is needed.
void prepareToDraw();

/// Writes a .png or .pdf file that is marked as being for the data holder only.
void drawForHolder(const Chart& chart, const QString& path);

/// Lays out simple HTML on pages.
QByteArray drawPdf(const QString& html);

} // namespace understudy::cli
