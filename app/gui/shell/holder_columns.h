#pragma once

#include "widgets/contrast_view.h"

namespace understudy {

class Session;

/// Shows columns of the open data. Before private ones come into view, the ledger records that the
/// holder looked; if it cannot, they stay covered.
class HolderColumns : public ContrastView {
    Q_OBJECT

public:
    explicit HolderColumns(Session& session);

    /// `areReal` unless they are made of synthetic records alone.
    void present(std::vector<ColumnContrast> columns, bool areReal);
    /// Forgets them, and shows `message`.
    void withdraw(const QString& message = {});

protected:
    void showEvent(QShowEvent* event) override;

private:
    void reveal(bool isAskedFor);

    Session& m_session;
    std::optional<std::vector<ColumnContrast>> m_waiting; ///< Presented, and not on show yet.
    bool m_arePrivate = false;
};

} // namespace understudy
