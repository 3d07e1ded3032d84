#pragma once

#include "core/analyses/estimates.h"

#include <QWidget>

namespace understudy {

/// A forest plot: for each term, the estimates of some fits with their 95% intervals. Terms have
/// units of their own, so each has its own axis, with 0 marked where it is in view.
class CoefficientPlot : public QWidget {
    Q_OBJECT

public:
    struct Fit {
        QString name;
        std::vector<Coefficient> terms;
    };

    explicit CoefficientPlot(QWidget* parent = nullptr);

    /// The first fit gives the terms and their order.
    void setFits(std::vector<Fit> fits);
    const std::vector<Fit>& fits() const { return m_fits; }

protected:
    void paintEvent(QPaintEvent* event) override;
    bool event(QEvent* event) override;

private:
    int legendHeight() const;
    int termHeight() const;
    /// For each fit, its coefficient of this term, or null.
    std::vector<const Coefficient*> coefficientsOf(std::size_t term) const;
    void paintLegend(QPainter& painter) const;
    void paintTerm(QPainter& painter, std::size_t term, int namesWidth) const;

    std::vector<Fit> m_fits;
};

} // namespace understudy
