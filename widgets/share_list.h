#pragma once

#include <QWidget>

#include <vector>

namespace understudy {

/// The steps of a run, each with a bar for its share of the budget.
class ShareList : public QWidget {
public:
    explicit ShareList(QWidget* parent = nullptr);

    /// Names, with fractions of the whole.
    void setShares(std::vector<std::pair<QString, double>> shares);
    void clear();

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    int lineHeight() const;

    std::vector<std::pair<QString, double>> m_shares;
};

} // namespace understudy
