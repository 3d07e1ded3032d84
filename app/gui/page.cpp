#include "app/gui/page.h"

#include "widgets/notice.h"
#include "widgets/parts.h"

#include <QLabel>
#include <QPushButton>
#include <QStackedLayout>
#include <QVBoxLayout>

namespace understudy {

Page::Page(Session& session, const QString& id, const QString& title, const QString& purpose,
           Needs needs)
    : m_session(session),
      m_needs(needs),
      m_title(headingLabel(title, 1.6)),
      m_notice(new Notice),
      m_actions(new QWidget),
      m_states(new QStackedLayout) {
    setObjectName(id);
    setAccessibleName(title);
    auto* titles = new QVBoxLayout;
    titles->setSpacing(2);
    titles->addWidget(m_title);
    titles->addWidget(hintLabel(purpose));
    (new QHBoxLayout(m_actions))->setContentsMargins({});
    auto* header = new QHBoxLayout;
    header->addLayout(titles, 1);
    header->addWidget(m_actions);

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(20, 14, 20, 14);
    layout->setSpacing(10);
    layout->addLayout(header);
    layout->addWidget(m_notice);
    layout->addLayout(m_states, 1);

    auto* content = new QWidget;
    m_body = new QVBoxLayout(content);
    m_body->setContentsMargins({});
    m_body->setSpacing(10);
    m_states->addWidget(content);
    m_states->addWidget(makeEmptyState());
    if (needs == Needs::OneTable)
        m_states->addWidget(makeLinkedState());
    // Queued, so that one change of the session is seen whole, however many signals it sends.
    for (const auto change : {&Session::sourceChanged, &Session::currentRunChanged})
        connect(&session, change, this, &Page::catchUp, Qt::QueuedConnection);
}

QString Page::title() const {
    return m_title->text();
}

QWidget* Page::makeEmptyState() {
    const bool wantsRun = m_needs == Needs::Run || m_needs == Needs::AnyRun;
    QLabel* text = hintLabel(wantsRun ? tr("There is no synthetic data to show yet.")
                                      : tr("No data is open yet."));
    text->setAlignment(Qt::AlignCenter);
    auto* button = new QPushButton(wantsRun ? tr("Generate some") : tr("Open data"));
    connect(button, &QPushButton::clicked, this, [this] {
        emit pageRequested(m_session.source()      ? "generate"
                           : m_session.openError() ? "data"
                                                   : "start");
    });
    auto* state = new QWidget;
    auto* layout = new QVBoxLayout(state);
    layout->addStretch(2);
    layout->addWidget(text);
    layout->addWidget(button, 0, Qt::AlignHCenter);
    layout->addStretch(3);
    return state;
}

QWidget* Page::makeLinkedState() {
    QLabel* text = hintLabel(
        tr("This page takes one table, and the open data is linked tables.\nGenerate makes those, "
           "one ε at a time. To work here, open one table by itself, with its person column."));
    text->setObjectName("takesOneTable");
    text->setAlignment(Qt::AlignCenter);
    return text;
}

void Page::addToHeader(QWidget* widget) {
    m_actions->layout()->addWidget(widget);
}

QPushButton* Page::addNextButton(const QString& text, const QString& page) {
    QPushButton* button = primaryButton(text);
    button->setObjectName("next");
    connect(button, &QPushButton::clicked, this, [this, page] { emit pageRequested(page); });
    addToHeader(button);
    return button;
}

Job* Page::addJob(JobRunner::Lane lane) {
    auto* job = new Job(m_session.jobs(), lane, this);
    connect(job, &Job::failed, m_notice, &Notice::setError);
    return job;
}

bool Page::attempt(const std::function<void()>& action) {
    try {
        action();
        return true;
    } catch (...) {
        m_notice->setError(currentError());
        return false;
    }
}

bool Page::refusesLinks(const QString& subject) {
    if (m_session.isLinked())
        m_notice->setMessage(Notice::Kind::Information,
                             tr("%1 takes one table, and the open data is linked tables. Open one "
                                "of them by itself, with its person column.")
                                 .arg(subject));
    return m_session.isLinked();
}

void Page::invalidate() {
    m_stale = true;
    QMetaObject::invokeMethod(this, &Page::catchUp, Qt::QueuedConnection);
}

void Page::refreshOn(std::initializer_list<void (Session::*)()> changes) {
    for (const auto change : changes)
        connect(&m_session, change, this, &Page::invalidate);
}

void Page::showEvent(QShowEvent* event) {
    QWidget::showEvent(event);
    catchUp();
}

bool Page::hasNeeds() const {
    switch (m_needs) {
    case Needs::Location:
        return !m_session.state().location.isEmpty();
    case Needs::Data:
        return m_session.source() != nullptr;
    case Needs::OneTable:
        return m_session.source() != nullptr && !m_session.isLinked();
    case Needs::AnyRun:
        return !m_session.runs().empty();
    case Needs::Run:
        return m_session.currentRun() != nullptr;
    case Needs::Nothing:
        break;
    }
    return true;
}

void Page::catchUp() {
    const bool ready = hasNeeds();
    m_states->setCurrentIndex(ready                                                ? 0
                              : m_needs == Needs::OneTable && m_session.isLinked() ? 2
                                                                                   : 1);
    m_actions->setVisible(ready);
    if (ready && isVisible() && std::exchange(m_stale, false))
        attempt([this] { refresh(); });
}

} // namespace understudy
