#include "app/gui/generate/column_preview.h"

#include "app/gui/shell/holder_columns.h"
#include "widgets/parts.h"

#include <QLabel>
#include <QVBoxLayout>

namespace understudy {

ColumnPreview::ColumnPreview(Session& session)
    : m_session(session),
      m_counting(new Job(session.jobs(), JobRunner::Lane::Quick, this)),
      m_columns(new HolderColumns(session)),
      m_caption(hintLabel()) {
    m_columns->setObjectName("preview");
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 8, 0, 0);
    layout->addWidget(m_columns, 1);
    layout->addWidget(m_caption);
    connect(&session, &Session::requestChanged, this, &ColumnPreview::follow);
    connect(&session, &Session::sourceChanged, this, [this] {
        m_counting->discard();
        m_counted.reset();
        m_forecast.reset();
        QMetaObject::invokeMethod(this, &ColumnPreview::follow, Qt::QueuedConnection);
    });
    connect(m_counting, &Job::failed, this, [this] {
        m_columns->withdraw(tr("There is no picture until the run can be planned."));
    });
}

void ColumnPreview::showEvent(QShowEvent* event) {
    QWidget::showEvent(event);
    follow();
}

void ColumnPreview::follow() {
    if (m_session.source() == nullptr)
        return;
    const Request& request = m_session.request();
    Request counted = request;
    counted.budget = Budget(1);
    counted.testShare = 0;
    counted.seed.reset();
    if (m_counted == counted)
        return draw();
    m_counting->discard();
    m_counted.reset();
    m_forecast.reset();
    m_caption->clear();
    // Until then it is not known which tables are private, and so whose account a look belongs in.
    if (m_session.isLinked() && m_session.isPrivate() && !m_session.isPersonConfirmed())
        return m_columns->withdraw(tr("The picture appears once you confirm who the person is."));
    m_columns->withdraw(tr("Counting the records…"));
    if (!isVisible())
        return;
    m_counted = counted;
    m_counting->start(
        {},
        [source = *m_session.source(), request](const JobContext& job) {
            return ColumnForecast(source, request, {{}, job.progress.stopRequested});
        },
        [this](ColumnForecast forecast) {
            m_forecast = std::move(forecast);
            draw();
        });
}

void ColumnPreview::draw() {
    if (!m_forecast || !isVisible())
        return;
    const Request& request = m_session.request();
    try {
        const auto columns = m_forecast->at(request.budget, request.testShare);
        if (columns.showToHolder().empty())
            return m_columns->withdraw(tr("No column is left to draw."));
        m_columns->present(columns.showToHolder(), true);
    } catch (...) {
        return m_columns->withdraw(currentError().message());
    }
    QString caption = tr("A sketch, for AIM. Links between columns suffer more.");
    if (m_session.isPrivate())
        caption += ' ' + tr("The report notes your look.");
    m_caption->setText(caption);
}

} // namespace understudy
