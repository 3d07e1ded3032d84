#pragma once

#include <QWidget>

#include <vector>

namespace understudy {

class Plan;

/// The steps of a run, each with a bar for its share of the budget.
class ShareList : public QWidget {
public:
    explicit ShareList(QWidget* parent = nullptr);

    void setPlan(const Plan& plan);
    void clear();

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    int lineHeight() const;

    std::vector<std::pair<QString, double>> m_shares;
};

} // namespace understudy
