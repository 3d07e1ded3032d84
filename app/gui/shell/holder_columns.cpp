#include "app/gui/shell/holder_columns.h"

#include "app/gui/shell/session.h"

namespace understudy {

HolderColumns::HolderColumns(Session& session) : m_session(session) {
    // A look at these columns must not be noted in the account of other data.
    connect(&session, &Session::sourceChanged, this, [this] { withdraw(); });
    connect(this, &ContrastView::actionClicked, this, [this] { reveal(true); });
}

void HolderColumns::present(std::vector<ColumnContrast> columns, bool areReal) {
    m_waiting = std::move(columns);
    m_arePrivate = areReal && m_session.isPrivate();
    reveal(false);
}

void HolderColumns::withdraw(const QString& message) {
    m_waiting.reset();
    clear(message);
}

void HolderColumns::showEvent(QShowEvent* event) {
    ContrastView::showEvent(event);
    reveal(false);
}

void HolderColumns::reveal(bool isAskedFor) {
    if (!m_waiting || !isVisible())
        return;
    if (m_arePrivate && !m_session.account().holderLooked) {
        if (m_session.asksBeforeLooking() && !isAskedFor)
            return clear(tr("This picture is made from the real records. If you look at it, the "
                            "report will say so, since a choice that you make by it lies outside "
                            "the guarantee."),
                         tr("Show my columns"));
        try {
            m_session.noteHolderLooked();
        } catch (...) {
            return clear(currentError().message());
        }
    }
    // Noting the look reads the account again, and what hears of that may have withdrawn them.
    if (auto columns = std::exchange(m_waiting, std::nullopt))
        setColumns(std::move(*columns), m_arePrivate);
}

} // namespace understudy
