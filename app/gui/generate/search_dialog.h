#pragma once

#include "app/gui/shell/session.h"
#include "core/workflow/experiments/tune.h"

#include <QDialog>

class QComboBox;
class QLineEdit;

namespace understudy {

class Notice;
class PlotView;

/// Takes a grid of the method's options, and shows what searching it within the request's ε leaves
/// for each trial. It spends nothing itself.
class SearchDialog : public QDialog {
    Q_OBJECT

public:
    /// It deletes itself when it closes.
    SearchDialog(Session& session, QWidget* parent);

signals:
    void searchWanted(const understudy::TunePlan& plan);

private:
    QWidget* makeGrid();
    void price();
    void showPrice(const TunePlan& plan);

    Source m_source;
    Request m_request;
    Job* m_pricing;
    std::optional<TunePlan> m_plan;
    std::vector<std::pair<QString, QLineEdit*>> m_axes;
    QComboBox* m_law;
    Notice* m_summary;
    PlotView* m_plot;
    QPushButton* m_search;
};

} // namespace understudy
