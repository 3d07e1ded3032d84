#pragma once

#include <QWidget>

#include <vector>

namespace understudy {

/// The steps of a run, each with a bar for its share of the budget.
class ShareList : public QWidget {
public:
    explicit ShareList(QWidget* parent = nullptr);

    /// Names, with fractions of the whole. `spent` has a second fraction for each, or is empty.
    void setShares(std::vector<std::pair<QString, double>> shares, std::vector<double> spent = {});
    void clear();

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    int lineHeight() const;

    std::vector<std::pair<QString, double>> m_shares;
    std::vector<double> m_spent;
};

} // namespace understudy
