#include "app/gui/sites/owner_panel.h"

#include "app/gui/shell/cost_notice.h"
#include "core/privacy/accounting/interpretation.h"
#include "widgets/notice.h"
#include "widgets/parts.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

#include <algorithm>

namespace understudy {

QStringList filesToKeep(const Session& session, const Keyring& keyring) {
    const QStringList own{keyring.folder(), Ledger().file()};
    return session.source() != nullptr ? own + session.source()->files() : own;
}

OwnerPanel::OwnerPanel(Session& session, Notice& notice)
    : m_session(session),
      m_notice(notice),
      m_checking(new Job(session.jobs(), JobRunner::Lane::Quick, this)),
      m_joining(new Job(session.jobs(), JobRunner::Lane::Long, this)),
      m_content(new QWidget),
      m_terms(new QFormLayout),
      m_people(plainLabel()),
      m_speaker(new QComboBox),
      m_heard(new QLineEdit),
      m_confirm(new QPushButton(tr("Confir&m"))),
      m_findings(new Notice),
      m_approve(new QCheckBox(tr("I have read this study, and I &approve it"))),
      m_cost(new Notice),
      m_leave(new QPushButton(tr("&Leave"))),
      m_join(primaryButton({})) {
    QLabel* empty = hintLabel(tr("Save your card and send it to the coordinator.\nThen open the "
                                 "study file that they send back."));
    empty->setAlignment(Qt::AlignCenter);
    m_empty = empty;
    m_findings->setObjectName("findings");
    m_approve->setObjectName("approve");
    m_cost->setObjectName("siteCost");
    m_join->setObjectName("join");
    m_leave->setObjectName("leave");
    m_terms->setHorizontalSpacing(14);
    auto* terms = new Card(tr("What the study asks of you"));
    terms->setObjectName("terms");
    terms->body()->addLayout(m_terms);
    terms->body()->addStretch();
    auto* columns = new QHBoxLayout;
    columns->addWidget(scrolling(terms), 3);
    columns->addWidget(makePeopleCard(), 2);
    auto* footer = new QHBoxLayout;
    footer->addWidget(m_cost, 1);
    footer->addWidget(m_approve);
    footer->addWidget(m_leave);
    footer->addWidget(m_join);
    auto* content = new QVBoxLayout(m_content);
    content->setContentsMargins({});
    content->addLayout(columns, 1);
    content->addLayout(footer);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 8, 0, 0);
    layout->addWidget(m_empty);
    layout->addWidget(m_content);
    m_content->hide();

    connect(m_approve, &QCheckBox::clicked, this, &OwnerPanel::refresh);
    connect(m_join, &QPushButton::clicked, this, &OwnerPanel::join);
    connect(m_leave, &QPushButton::clicked, m_joining, &Job::cancel);
    connect(m_joining, &Job::failed, &notice, &Notice::setError);
    connect(m_joining, &Job::runningChanged, this, [this] {
        // An approval is for one run.
        m_approve->setChecked(false);
        m_stage = tr("Checking the data");
        m_session.refreshAccount();
        refresh();
    });
    connect(m_joining, &Job::progressed, this, [this](const QString& stage) {
        m_stage = stage;
        showCost(false);
    });
    connect(&session, &Session::sourceChanged, this, &OwnerPanel::checkData);
    connect(&session, &Session::requestChanged, this, &OwnerPanel::checkData);
    connect(m_checking, &Job::failed, m_findings, &Notice::setError);
    connect(m_checking, &Job::failed, this, &OwnerPanel::refresh);
}

QWidget* OwnerPanel::makePeopleCard() {
    m_people->setObjectName("people");
    m_speaker->setAccessibleName(tr("Whose fingerprint it is"));
    m_heard->setObjectName("heard");
    m_heard->setAccessibleName(tr("The fingerprint that they told you"));
    m_heard->setPlaceholderText(m_heard->accessibleName());
    m_confirm->setObjectName("confirm");
    connect(m_heard, &QLineEdit::returnPressed, m_confirm, &QPushButton::click);
    connect(m_confirm, &QPushButton::clicked, this, &OwnerPanel::confirmTyped);
    auto* entry = new QHBoxLayout;
    entry->addWidget(m_heard, 1);
    entry->addWidget(m_confirm);
    auto* card = new Card(tr("Who takes part"));
    card->body()->addWidget(m_people);
    card->body()->addSpacing(6);
    card->body()->addWidget(m_speaker);
    card->body()->addLayout(entry);
    card->body()->addWidget(
        hintLabel(tr("Ask each of them for their fingerprint yourself, such as by telephone. A "
                     "coordinator who posed as the other sites could take their share of the noise "
                     "off your messages.")));
    card->body()->addStretch();
    card->body()->addWidget(m_findings);
    return scrolling(card);
}

void OwnerPanel::setStudy(const Invitation& invitation) {
    const std::vector<Term> terms = termsOf(invitation);
    while (m_terms->rowCount() > 0)
        m_terms->removeRow(0);
    for (const Term& term : terms) {
        QLabel* name = hintLabel(term.name);
        name->setWordWrap(false);
        m_terms->addRow(name, plainLabel(term.text));
    }
    m_invitation = invitation;
    m_plan = planStudy(invitation.study).plan;
    m_empty->hide();
    m_content->show();
    checkData();
    refresh();
}

void OwnerPanel::checkData() {
    m_approve->setChecked(false);
    m_fits = false;
    m_findings->clear();
    m_checking->discard();
    if (!m_invitation || m_session.source() == nullptr || m_session.isLinked())
        return;
    m_checking->start(
        {},
        [source = *m_session.source(), study = m_invitation->study,
         rowsAreUnit = m_session.request().rowsAreUnit](const JobContext& job) {
            return checkRecords(applicationOfSite(source, study, 0, rowsAreUnit), job.progress);
        },
        [this](const HolderOnly<QStringList>& found) {
            m_fits = true;
            if (const QStringList& notes = found.showToHolder(); !notes.isEmpty())
                m_findings->setMessage(Notice::Kind::Warning,
                                       tr("Data holder only: %1").arg(notes.join(' ')));
            refresh();
        });
}

void OwnerPanel::confirmTyped() {
    try {
        if (m_invitation)
            Keyring::open().confirm(*m_invitation, m_speaker->currentText(), m_heard->text());
        m_heard->clear();
        m_notice.clear();
    } catch (...) {
        m_notice.setError(currentError());
    }
    refresh();
}

void OwnerPanel::refresh() {
    if (!m_invitation)
        return;
    const Invitation& invitation = *m_invitation;
    std::vector<IdentityCard> everyone = invitation.sites;
    everyone.insert(everyone.begin(), invitation.coordinator);
    std::vector<IdentityCard> strangers = everyone;
    std::optional<IdentityCard> own;
    try {
        if (Keyring::exists()) {
            const Keyring keyring = Keyring::open();
            strangers = keyring.strangersIn(invitation);
            own = keyring.card();
        }
    } catch (...) {
        m_notice.setError(currentError());
    }
    QStringList lines;
    for (const IdentityCard& card : everyone) {
        const QString name = lines.isEmpty() ? tr("%1, the coordinator").arg(card.name) : card.name;
        // An unconfirmed fingerprint is not shown, or it would be copied from here.
        lines << (card == own                               ? tr("✓ %1: you").arg(name)
                  : std::ranges::count(strangers, card) > 0 ? tr("○ %1: not confirmed").arg(name)
                                                            : tr("✓ %1: confirmed").arg(name));
    }
    m_people->setText(lines.join('\n'));
    const QString speaker = m_speaker->currentText();
    m_speaker->clear();
    for (const IdentityCard& card : strangers)
        m_speaker->addItem(card.name);
    m_speaker->setCurrentText(speaker);
    m_speaker->setEnabled(!strangers.empty());
    m_heard->setEnabled(!strangers.empty());
    m_confirm->setEnabled(!strangers.empty());

    const bool listed = own && std::ranges::count(invitation.sites, *own) > 0;
    const bool allowed = listed && showCost(!strangers.empty());
    if (!listed)
        m_cost->setMessage(
            Notice::Kind::Warning,
            tr("You are not a site of this study. Send your card to its coordinator."));
    m_approve->setEnabled(allowed);
    m_leave->setVisible(isBusy());
    m_join->setEnabled(allowed && m_approve->isChecked());
    m_join->setText(
        m_session.isPrivate()
            ? tr("Spend ε = %1 and &join").arg(spentText(invitation.study.budget.epsilon()))
            : tr("&Join"));
}

bool OwnerPanel::hasBegun() const {
    return m_invitation && m_session.ledgerProblem().isEmpty() &&
           Ledger().releasedShare(m_session.source()->identity,
                                  digestOf(m_invitation->study.toBytes()).toHex());
}

bool OwnerPanel::showCost(bool hasStrangers) {
    if (!m_plan)
        return false;
    const auto say = [this](Notice::Kind kind, const QString& text) {
        m_cost->setMessage(kind, text);
    };
    if (isBusy()) {
        say(Notice::Kind::Information, m_stage + ". " + tr("Leaving gives nothing back."));
    } else if (m_session.source() == nullptr || m_session.isLinked()) {
        say(Notice::Kind::Warning, m_session.isLinked() ? tr("Open this site's data as one table.")
                                                        : tr("Open this site's data."));
        m_cost->addButton(tr("Open data"), [this] { emit pageRequested("start"); });
    } else if (!m_fits) {
        say(Notice::Kind::Warning, m_checking->isRunning()
                                       ? tr("Checking the data.")
                                       : tr("The open data does not fit this study."));
    } else if (hasStrangers) {
        say(Notice::Kind::Warning, tr("Confirm everyone's fingerprint first."));
    } else if (!flowerIsSetUp()) {
        say(Notice::Kind::Warning, tr("Set up Flower first."));
    } else if (!m_session.isPrivate()) {
        say(Notice::Kind::Information, tr("This is practice data, so nothing is charged."));
        return true;
    } else if (hasBegun()) {
        say(Notice::Kind::Information,
            tr("You have paid for this study. If its coordinator resumes it, joining costs nothing "
               "more. If they start afresh, it costs ε = %1 again.")
                .arg(spentText(m_plan->budget().epsilon())));
        return true;
    } else {
        return stateCost(*m_cost, m_session, *m_plan);
    }
    return false;
}

void OwnerPanel::join() {
    if (!m_invitation || m_session.source() == nullptr || m_session.isLinked())
        return;
    m_notice.clear();
    m_joining->start(
        tr("Taking part"),
        [source = *m_session.source(), invitation = *m_invitation,
         rowsAreUnit = m_session.request().rowsAreUnit](const JobContext& job) {
            const Keyring keyring = Keyring::open();
            Participation participation(source, invitation, invitation.fingerprint, keyring,
                                        Ledger(), job.progress, rowsAreUnit);
            return attendStudy(participation, invitation, keyring, {}, job.progress);
        },
        [this](const Contribution& given) {
            m_notice.setMessage(
                Notice::Kind::Success,
                tr("The run is over. This site spent %1, and sent %2 messages of %3 together.")
                    .arg(given.charged.text(), countText(given.answers),
                         locale().formattedDataSize(static_cast<qint64>(given.bytes))));
            m_notice.addButton(tr("See the budget"), [this] { emit pageRequested("budget"); });
        });
}

} // namespace understudy
