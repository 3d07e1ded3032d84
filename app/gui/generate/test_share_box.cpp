#include "app/gui/generate/test_share_box.h"

#include "app/gui/shell/session.h"
#include "core/workflow/sources/test_share.h"
#include "widgets/parts.h"

#include <QCheckBox>
#include <QHBoxLayout>
#include <QLabel>
#include <QSpinBox>

#include <algorithm>

namespace understudy {

TestShareBox::TestShareBox(Session& session)
    : m_session(session),
      m_on(new QCheckBox(tr("Se&t aside"))),
      m_percent(new QSpinBox),
      m_subject(new QLabel),
      m_cost(hintLabel()) {
    m_on->setObjectName("testShare");
    m_on->setAccessibleName(tr("Set records aside to test on"));
    m_percent->setObjectName("testPercent");
    m_percent->setAccessibleName(tr("Share to test on"));
    m_percent->setRange(1, 50);
    m_percent->setSingleStep(5);
    m_percent->setSuffix("%");
    m_percent->setKeyboardTracking(false);
    m_percent->setValue(qRound(100 * suggestedTestShare({})));
    auto* row = new QHBoxLayout;
    row->setSpacing(6);
    row->addWidget(m_on);
    row->addWidget(m_percent);
    row->addWidget(m_subject, 1);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(2);
    layout->addLayout(row);
    layout->addWidget(m_cost);
    connect(m_on, &QCheckBox::clicked, this, &TestShareBox::store);
    connect(m_percent, &QSpinBox::valueChanged, this, &TestShareBox::store);
}

void TestShareBox::suggest() {
    const QString& location = m_session.state().location;
    Request request = m_session.request();
    std::optional<double>& suggested = m_suggested.try_emplace(location, 0).first->second;
    const bool wasUsed = std::ranges::any_of(m_session.runs(), [&](const RunEntry& entry) {
        return m_session.isOfOpenData(entry) &&
               entry.run.statement.request.testShare == request.testShare;
    });
    if (wasUsed || suggested != request.testShare)
        suggested.reset();
    // A built-in set can make fresh test records.
    if (!suggested || isPracticeLocation(location))
        return;
    suggested = request.testShare = suggestedTestShare(request);
    m_session.setRequest(request);
}

void TestShareBox::refresh() {
    suggest();
    const double share = m_session.request().testShare;
    const QSignalBlocker quiet(m_percent);
    m_on->setChecked(share > 0);
    m_percent->setEnabled(share > 0);
    if (share > 0)
        m_percent->setValue(qRound(100 * share));
    m_subject->setText(m_session.isLinked() || m_session.request().unit.isPerson()
                           ? tr("of the people to test on")
                           : tr("of the records to test on"));
    m_cost->setText(share > 0
                        ? tr("Evaluate needs them to measure risk. The noise weighs %1% more.")
                              .arg(qRound(100 * share / (1 - share)))
                    : isPracticeLocation(m_session.state().location)
                        ? tr("A practice set needs none: Evaluate draws fresh test records.")
                        : tr("Without test records, Evaluate cannot tell the run's risk."));
}

void TestShareBox::store() {
    m_suggested[m_session.state().location].reset();
    Request request = m_session.request();
    request.testShare = m_on->isChecked() ? m_percent->value() / 100.0 : 0;
    m_session.setRequest(request);
}

} // namespace understudy
