#pragma once

#include "app/gui/shell/session.h"

#include <QWidget>

class QComboBox;
class QDoubleSpinBox;
class QPushButton;
class QSpinBox;

namespace understudy {

class Notice;
class PlotView;

/// Runs the membership game against a method, and plots its bound beside the claim.
class AuditPanel : public QWidget {
    Q_OBJECT

public:
    explicit AuditPanel(Session& session);

private:
    QLayout* makeChoices();
    void start();

    Job* m_job;
    QComboBox* m_method;
    QDoubleSpinBox* m_epsilon;
    QComboBox* m_fault;
    QSpinBox* m_games;
    QPushButton* m_run;
    Notice* m_verdict;
    PlotView* m_bound;
    PlotView* m_evidence;
};

} // namespace understudy
