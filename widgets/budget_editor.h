#pragma once

#include "core/privacy/plan.h"

#include <QSlider>

#include <optional>

class QLabel;
class QLineEdit;

namespace understudy {

/// A slider over ε from 0.01 to 100 on a log scale, which stops at round values.
class EpsilonSlider : public QSlider {
public:
    explicit EpsilonSlider(QWidget* parent = nullptr);

    double epsilon() const;
    /// Moves to the nearest stop, without a signal.
    void setEpsilon(double epsilon);
};

/// Edits ε and δ, and says in plain words what they mean.
class BudgetEditor : public QWidget {
    Q_OBJECT

public:
    explicit BudgetEditor(QWidget* parent = nullptr);

    /// Empty while the fields hold no valid budget; the editor then says why.
    std::optional<Budget> budget() const { return m_budget; }
    /// It does not emit edited().
    void setBudget(const Budget& budget);
    /// Whom its sentence on the attacker is about.
    void setUnit(const Unit& unit);

signals:
    void edited();

private:
    void readFields();

    std::optional<Budget> m_budget;
    Unit m_unit;
    QLineEdit* m_epsilon;
    QLineEdit* m_delta;
    EpsilonSlider* m_slider;
    QLabel* m_meaning;
    QLabel* m_deltaMeaning;
};

} // namespace understudy
