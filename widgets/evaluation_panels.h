#pragma once

#include "core/evaluate/evaluate.h"

#include <QWidget>

namespace understudy {

class Gallery;
class PlotView;

/// One tab of an evaluation. It is made for that evaluation, which must outlive it.
QWidget* summaryPanel(const Evaluation& evaluation);
QWidget* columnsPanel(const Fidelity& fidelity);
QWidget* pairsPanel(const Fidelity& fidelity);
QWidget* historiesPanel(const Histories& histories);
QWidget* imagesPanel(const Galleries& galleries);
QWidget* utilityPanel(const Utility& utility);
QWidget* riskPanel(const Risk& risk);

/// A plot that is stamped as being for the data holder only.
PlotView* holderPlot(const QString& name);

/// Shows a copy of the strip.
void showStrip(Gallery& gallery, const ImageStrip& strip, ImageShape shape);

} // namespace understudy
