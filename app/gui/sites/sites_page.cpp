#include "app/gui/sites/sites_page.h"

#include "app/gui/sites/coordinator_panel.h"
#include "app/gui/sites/owner_panel.h"
#include "core/io/files.h"
#include "widgets/notice.h"
#include "widgets/parts.h"

#include <QFileDialog>
#include <QHBoxLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QTabWidget>

namespace understudy {

SitesPage::SitesPage(Session& session)
    : Page(session, "sites", tr("Sites"),
           tr("Make one synthetic data set from records that stay on several machines."),
           Needs::Nothing),
      m_preparing(addJob()),
      m_setup(new Notice),
      m_linked(new Notice),
      m_identity(plainLabel()),
      m_name(new QLineEdit),
      m_makeIdentity(new QPushButton(tr("Make my &identity"))),
      m_saveCard(new QPushButton(tr("Save m&y card…"))),
      m_roles(new QTabWidget),
      m_owner(new OwnerPanel(session, *notice())),
      m_coordinator(new CoordinatorPanel(session, *notice())) {
    m_setup->setObjectName("setup");
    m_roles->setObjectName("roles");
    m_roles->addTab(m_owner, tr("Join as a site"));
    m_roles->addTab(m_coordinator, tr("Coordinate"));
    m_linked->setObjectName("takesOneTable");
    body()->addWidget(m_linked);
    body()->addWidget(m_setup);
    body()->addWidget(makeIdentityRow());
    body()->addWidget(m_roles, 1);

    auto* open = new QPushButton(tr("&Open a study…"));
    addToHeader(open);
    connect(open, &QPushButton::clicked, this, [this] {
        const QString path = QFileDialog::getOpenFileName(
            this, tr("Open a study"), {}, tr("Studies (*.%1);;All files (*)").arg(studyExtension));
        if (!path.isEmpty())
            openStudy(path);
    });
    refreshOn({&Session::sourceChanged, &Session::requestChanged, &Session::accountChanged});
    connect(m_preparing, &Job::runningChanged, this, &SitesPage::invalidate);
    connect(m_coordinator, &CoordinatorPanel::published, this, &SitesPage::openStudy);
    connect(m_coordinator, &CoordinatorPanel::pageRequested, this, &Page::pageRequested);
    connect(m_owner, &OwnerPanel::pageRequested, this, &Page::pageRequested);
}

QWidget* SitesPage::makeIdentityRow() {
    m_identity->setObjectName("identity");
    m_name->setObjectName("name");
    m_name->setAccessibleName(tr("Your name in studies"));
    m_name->setPlaceholderText(tr("such as North Hospital"));
    m_makeIdentity->setObjectName("makeIdentity");
    m_saveCard->setToolTip(tr("Your name and public keys, for a coordinator to list you."));
    connect(m_name, &QLineEdit::returnPressed, m_makeIdentity, &QPushButton::click);
    connect(m_makeIdentity, &QPushButton::clicked, this, &SitesPage::makeIdentity);
    connect(m_saveCard, &QPushButton::clicked, this, &SitesPage::saveCard);
    auto* row = new QWidget;
    auto* layout = new QHBoxLayout(row);
    layout->setContentsMargins({});
    layout->addWidget(m_identity, 2);
    layout->addWidget(m_name, 1);
    layout->addWidget(m_makeIdentity);
    layout->addWidget(m_saveCard);
    return row;
}

void SitesPage::showEvent(QShowEvent* event) {
    // The command line may have set Flower up, or made the identity.
    invalidate();
    Page::showEvent(event);
}

void SitesPage::refresh() {
    const bool setUpAlready = flowerIsSetUp();
    const bool known = Keyring::exists();
    if (setUpAlready) {
        m_setup->clear();
    } else {
        m_setup->setMessage(Notice::Kind::Warning,
                            tr("Sites connect through Flower, which is not set up here. Setting it "
                               "up needs Python 3.11 or later, and downloads Flower with pip. "
                               "Nothing else in Understudy needs it."));
        m_setup->addButton(tr("Set up Flower"), [this] { setUp(); })
            ->setEnabled(!m_preparing->isRunning());
    }
    m_linked->setMessage(Notice::Kind::Information,
                         session().isLinked()
                             ? tr("A study takes one table from each site, and the open data is "
                                  "linked tables. To write or join one, open one table by itself.")
                             : QString());
    m_name->setVisible(!known);
    m_makeIdentity->setVisible(!known);
    m_makeIdentity->setEnabled(setUpAlready && !m_preparing->isRunning());
    m_saveCard->setVisible(known);
    m_identity->setText(known ? QString()
                              : tr("The others in a study will know you by a name and its keys."));
    m_owner->refresh();
    m_coordinator->refresh();
    if (known) {
        const IdentityCard card = Keyring::open().card();
        m_identity->setText(
            tr("You are %1, with the fingerprint %2").arg(card.name, card.fingerprint()));
    }
}

void SitesPage::setUp() {
    notice()->clear();
    m_preparing->start(
        tr("Setting up Flower"),
        [](const JobContext& job) {
            setUpFlower(job.progress);
            return true;
        },
        [this](bool) { notice()->setMessage(Notice::Kind::Success, tr("Flower is set up.")); });
}

void SitesPage::makeIdentity() {
    notice()->clear();
    m_preparing->start(
        tr("Making keys"),
        [name = m_name->text()](const JobContext& job) {
            checkName(name);
            return Keyring::create(name, makeTransportKeys(job.progress));
        },
        [this](const Keyring&) { invalidate(); });
}

void SitesPage::saveCard() {
    attempt([this] {
        const Keyring keyring = Keyring::open();
        const QString path = QFileDialog::getSaveFileName(this, tr("Save my card"),
                                                          QStringLiteral("site.") + cardExtension);
        if (path.isEmpty())
            return;
        checkWritable(path, filesToKeep(session(), keyring));
        writeFile(path, keyring.card().toBytes());
        notice()->setMessage(Notice::Kind::Success,
                             tr("Send %1 to the coordinator, and tell each other site your "
                                "fingerprint yourself.")
                                 .arg(path));
    });
}

void SitesPage::openStudy(const QString& path) {
    emit pageRequested(objectName());
    attempt([&] {
        if (m_owner->isBusy() || m_coordinator->isBusy())
            throw badInput(tr("A study is running."), tr("Wait for it, or stop it."));
        const Invitation invitation = loadInvitation(path);
        const bool mine = Keyring::exists() && Keyring::open().card() == invitation.coordinator;
        m_owner->setStudy(invitation);
        if (mine)
            m_coordinator->setStudy(invitation, path);
        m_roles->setCurrentIndex(mine ? 1 : 0);
        notice()->clear();
    });
}

} // namespace understudy
