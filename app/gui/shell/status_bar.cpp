#include "app/gui/shell/status_bar.h"

#include "app/gui/shell/session.h"
#include "core/privacy/accounting/interpretation.h"
#include "widgets/parts.h"

#include <QLabel>
#include <QProgressBar>
#include <QPushButton>

namespace understudy {
namespace {

QString sizeText(const Source& source) {
    const Dataset& data = *source.data;
    const QString count = countText(data.size);
    if (!source.tables.empty())
        return StatusBar::tr("%1 tables, %2 people").arg(countText(source.tables.size()), count);
    if (data.kind == DataKind::Table)
        return StatusBar::tr("%1 rows, %2 columns").arg(count, countText(data.columns.size()));
    return (data.kind == DataKind::Images ? StatusBar::tr("%1 images")
                                          : StatusBar::tr("%1 vectors"))
        .arg(count);
}

} // namespace

StatusBar::StatusBar(Session& session)
    : m_session(session),
      m_data(plainLabel()),
      m_activity(hintLabel()),
      m_progress(new QProgressBar),
      m_cancel(new QPushButton(tr("Cancel"))),
      m_budget(plainLabel()) {
    for (QLabel* label : {m_data, m_activity, m_budget}) {
        label->setWordWrap(false);
        label->setContentsMargins(8, 0, 8, 0);
    }
    m_data->setObjectName("dataStatus");
    m_budget->setObjectName("budgetStatus");
    m_progress->setFixedSize(140, 8);
    m_progress->setTextVisible(false);
    m_progress->setAccessibleName(tr("Progress"));
    m_data->setMinimumHeight(m_cancel->sizeHint().height());
    setSizeGripEnabled(false);
    addPermanentWidget(m_data, 1);
    for (QWidget* widget :
         std::initializer_list<QWidget*>{m_activity, m_progress, m_cancel, m_budget})
        addPermanentWidget(widget);

    JobRunner* jobs = &session.jobs();
    connect(&session, &Session::sourceChanged, this, &StatusBar::showSession);
    connect(&session, &Session::accountChanged, this, &StatusBar::showSession);
    connect(m_cancel, &QPushButton::clicked, jobs, &JobRunner::cancelLongWork);
    connect(jobs, &JobRunner::activityChanged, this, &StatusBar::showActivity);
    connect(jobs, &JobRunner::progressed, this, [this](const QString& stage, double fraction) {
        m_activity->setText(stage);
        m_progress->setRange(0, 100);
        m_progress->setValue(qRound(fraction * 100));
    });
    showSession();
    showActivity({});
}

void StatusBar::showSession() {
    const Source* source = m_session.source();
    m_data->setText(source ? QStringLiteral("%1  ·  %2")
                                 .arg(fontMetrics().elidedText(source->name, Qt::ElideMiddle, 300),
                                      sizeText(*source))
                           : tr("No data is open"));
    m_budget->setText(source ? budgetText() : QString());
    m_budget->setToolTip(plainToolTip(m_session.ledgerProblem()));
}

QString StatusBar::budgetText() const {
    const Account& account = m_session.account();
    if (!m_session.ledgerProblem().isEmpty())
        return tr("The ledger cannot be read");
    if (!m_session.isPrivate())
        return tr("Practice data: nothing is charged");
    const QString amount = spentText(account.spent.epsilon);
    const QString spent =
        account.spent.epsilon > 0 ? tr("%1 per %2").arg(amount, account.unit().noun()) : amount;
    if (account.filter && account.cap && account.summed.epsilon > 0)
        return tr("Runs stay within ε = %1 per %2. %3")
            .arg(readable(account.cap->epsilon()), account.unit().noun(), account.describeRoom());
    const auto left = account.left();
    if (!left || !account.cap)
        return tr("Private  ·  ε spent %1  ·  no cap").arg(spent);
    return tr("Private  ·  ε spent %1  ·  %2 left of %3")
        .arg(spent, leftText(left->epsilon), readable(account.cap->epsilon()));
}

void StatusBar::showActivity(const QString& title) {
    m_activity->setText(title);
    m_progress->setRange(0, 0);
    for (QWidget* widget : std::initializer_list<QWidget*>{m_activity, m_progress, m_cancel})
        widget->setVisible(!title.isEmpty());
}

} // namespace understudy
