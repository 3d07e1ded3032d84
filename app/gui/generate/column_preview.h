#pragma once

#include "app/gui/shell/session.h"
#include "core/workflow/run/column_forecast.h"

#include <QWidget>

class QLabel;

namespace understudy {

class HolderColumns;

/// What the session's ε would do to each column. It counts the records in the background, and from
/// then on follows ε at once.
class ColumnPreview : public QWidget {
    Q_OBJECT

public:
    explicit ColumnPreview(Session& session);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void follow();
    void draw();

    Session& m_session;
    Job* m_counting;
    HolderColumns* m_columns;
    QLabel* m_caption;
    std::optional<Request> m_counted; ///< What the count is of, without its budget and test share.
    std::optional<ColumnForecast> m_forecast;
};

} // namespace understudy
