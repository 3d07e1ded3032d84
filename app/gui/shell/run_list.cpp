#include "app/gui/shell/run_list.h"

#include "app/gui/shell/session.h"

#include <QDateTime>
#include <QHBoxLayout>
#include <QInputDialog>
#include <QLabel>
#include <QListWidget>
#include <QPushButton>

namespace understudy {

QString runTime(const Statement& statement) {
    const QDateTime time = QDateTime::fromString(statement.time, Qt::ISODate).toLocalTime();
    if (time.isValid())
        return QLocale().toString(time, time.date() == QDate::currentDate() ? "HH:mm:ss"
                                                                            : "d MMM yy, HH:mm");
    return statement.request.seed ? RunList::tr("seed %1").arg(*statement.request.seed) : QString();
}

RunList::RunList(Session& session)
    : Card(tr("Runs")), m_session(session), m_list(new QListWidget), m_total(hintLabel()) {
    m_list->setObjectName("runs");
    m_list->setAccessibleName(tr("Runs"));
    m_list->setFrameShape(QFrame::NoFrame);
    m_list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_list->setWordWrap(true);
    m_list->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
    auto* note = new QPushButton(tr("&Note…"));
    auto* remove = new QPushButton(tr("Re&move"));
    auto* buttons = new QHBoxLayout;
    buttons->addWidget(note);
    buttons->addWidget(remove);
    body()->setContentsMargins(10, 12, 10, 10);
    body()->addWidget(m_list, 1);
    body()->addWidget(m_total);
    body()->addLayout(buttons);
    setFixedWidth(fontMetrics().horizontalAdvance('x') * 29);

    connect(note, &QPushButton::clicked, this, &RunList::editNote);
    connect(remove, &QPushButton::clicked, this, &RunList::removeRun);
    connect(m_list, &QListWidget::currentRowChanged, this, [this](int row) {
        if (row >= 0)
            m_session.setCurrentRun(m_list->count() - 1 - row);
    });
    connect(&session, &Session::runsChanged, this, &RunList::showRuns);
    connect(&session, &Session::sourceChanged, this, &RunList::showRuns);
    connect(&session, &Session::currentRunChanged, this, [this] {
        const QSignalBlocker quiet(m_list);
        m_list->setCurrentRow(m_list->count() - 1 - m_session.currentRunIndex());
    });
}

void RunList::showRuns() {
    const QSignalBlocker quiet(m_list);
    m_list->clear();
    int charged = 0;
    for (const RunEntry& entry : m_session.runs()) {
        const Statement& statement = entry.run.statement;
        QStringList heading{tr("Run %1").arg(m_list->count() + 1), runTime(statement)};
        heading.removeAll(QString());
        QStringList lines{heading.join(QStringLiteral("  ·  ")),
                          runTitle(entry.run).replace(", ε", "\nε"), statement.dataName,
                          entry.note};
        lines.removeAll(QString());
        const QString whole = lines.join('\n');
        // A file's name has no spaces to wrap at.
        if (!statement.dataName.isEmpty())
            lines[2] = fontMetrics().elidedText(statement.dataName, Qt::ElideMiddle, width() - 56);
        m_list->insertItem(0, lines.join('\n'));
        m_list->item(0)->setToolTip(plainToolTip(whole));
        charged += m_session.isOfOpenData(entry) && !entry.run.statement.practice;
    }
    m_list->setCurrentRow(m_list->count() - 1 - m_session.currentRunIndex());
    m_total->setVisible(charged > 1);
    m_total->setText(
        tr("This data has spent %1 in all, whichever run you keep. Picking one by "
           "its likeness to the real data lies outside the guarantee.")
            .arg(Guarantee{m_session.account().spent, m_session.account().unit()}.shortText()));
}

void RunList::editNote() {
    const int index = m_session.currentRunIndex();
    if (!m_session.currentRun())
        return;
    bool agreed = false;
    const QString note =
        QInputDialog::getText(this, tr("Note"), tr("A note on this run:"), QLineEdit::Normal,
                              m_session.currentRun()->note, &agreed);
    if (agreed)
        m_session.setRunNote(index, note.simplified());
}

void RunList::removeRun() {
    const int index = m_session.currentRunIndex();
    const RunEntry* entry = m_session.currentRun();
    if (entry && (entry->saved || entry->run.statement.practice ||
                  confirm(this, tr("Remove this run, which was never exported?"),
                          tr("The budget that it spent stays spent."), tr("Remove"))))
        m_session.removeRun(index);
}

} // namespace understudy
