#include "app/gui/generate/encoder_dialog.h"

#include "app/gui/shell/job_runner.h"
#include "app/gui/shell/session.h"
#include "core/encoders/pretrained/catalogue.h"
#include "core/encoders/pretrained/code_cache.h"
#include "widgets/notice.h"
#include "widgets/parts.h"

#include <QDialogButtonBox>
#include <QFileDialog>
#include <QHeaderView>
#include <QLabel>
#include <QProgressBar>
#include <QPushButton>
#include <QTreeWidget>
#include <QVBoxLayout>

namespace understudy {
namespace {

using State = EncoderListing::State;

constexpr int stateRole = Qt::UserRole;
constexpr int summaryRole = Qt::UserRole + 1;

} // namespace

EncoderDialog::EncoderDialog(Session& session, QWidget* parent)
    : QDialog(parent),
      m_session(session),
      m_job(new Job(session.jobs(), JobRunner::Lane::Long, this)),
      m_list(new QTreeWidget),
      m_summary(plainLabel()),
      m_fetch(namedButton(tr("&Fetch"), "fetchEncoder")),
      m_add(namedButton(tr("&Add a folder…"), "addEncoder")),
      m_remove(namedButton(tr("&Remove"), "removeEncoder")),
      m_clear(namedButton(tr("C&lear the cache"), "clearCache")),
      m_stop(namedButton(tr("&Stop"), "stopFetching")),
      m_progress(new QProgressBar),
      m_cache(hintLabel()),
      m_notice(new Notice) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(tr("Image encoders"));
    m_list->setAccessibleName(windowTitle());
    m_list->setHeaderLabels({tr("Encoder"), tr("State"), tr("Back to images")});
    m_list->setRootIsDecorated(false);
    m_list->header()->setSectionResizeMode(QHeaderView::Stretch);
    m_progress->setAccessibleName(tr("Progress"));
    auto* close = new QDialogButtonBox(QDialogButtonBox::Close);

    auto* actions = new QHBoxLayout;
    for (QWidget* part : std::initializer_list<QWidget*>{m_fetch, m_add, m_remove})
        actions->addWidget(part);
    actions->addWidget(m_progress, 100);
    actions->addWidget(m_stop);
    actions->addStretch(1);
    auto* cache = new QHBoxLayout;
    cache->addWidget(m_cache, 1);
    cache->addWidget(m_clear);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(20, 18, 20, 16);
    layout->setSpacing(10);
    layout->addWidget(headingLabel(windowTitle(), 1.3));
    layout->addWidget(plainLabel(
        tr("An encoder turns an image into a vector. Choose one among a method's options on the "
           "Generate page. Fetching downloads a model from %1, and sends none of your data.")
            .arg(hubAddress())));
    layout->addWidget(m_list, 1);
    layout->addWidget(m_summary);
    layout->addLayout(actions);
    layout->addWidget(m_notice);
    layout->addLayout(cache);
    layout->addWidget(close);
    resize(700, 520);

    connect(close, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(m_list, &QTreeWidget::currentItemChanged, this, &EncoderDialog::showState);
    connect(m_fetch, &QPushButton::clicked, this, &EncoderDialog::fetch);
    connect(m_remove, &QPushButton::clicked, this, &EncoderDialog::remove);
    connect(m_stop, &QPushButton::clicked, m_job, &Job::cancel);
    connect(m_add, &QPushButton::clicked, this, [this] {
        addFolder(QFileDialog::getExistingDirectory(this, tr("A folder with an encoder.json")));
    });
    connect(m_clear, &QPushButton::clicked, this, [this] {
        change(tr("Clearing the cache"), [](const Progress&) {
            clearCodeCache();
            return tr("The cache was cleared.");
        });
    });
    connect(m_job, &Job::runningChanged, this, &EncoderDialog::showState);
    connect(m_job, &Job::failed, m_notice, &Notice::setError);
    connect(m_job, &Job::progressed, this, [this](const QString& stage, double fraction) {
        m_progress->setFormat(stage + " %p%");
        m_progress->setValue(qRound(100 * fraction));
    });
    refill();
}

QString EncoderDialog::chosenName() const {
    return m_list->currentItem() != nullptr ? m_list->currentItem()->text(0) : QString();
}

void EncoderDialog::change(const QString& title,
                           const std::function<QString(const Progress&)>& work) {
    m_notice->clear();
    m_progress->reset();
    m_job->start(
        title, [work](const JobContext& job) { return work(job.progress); },
        [this](const QString& done) {
            m_notice->setMessage(Notice::Kind::Success, done);
            refill();
            // The forms that offer encoders are built again.
            emit m_session.requestChanged();
        });
}

void EncoderDialog::fetch() {
    change(tr("Fetching an encoder"), [name = chosenName()](const Progress& progress) {
        fetchEncoder(catalogueEntry(name), progress);
        return tr("%1 is ready.").arg(name);
    });
}

void EncoderDialog::addFolder(const QString& folder) {
    if (!folder.isEmpty())
        change(tr("Adding an encoder"),
               [folder](const Progress&) { return tr("%1 is ready.").arg(addEncoder(folder)); });
}

void EncoderDialog::remove() {
    const QString name = chosenName();
    if (!confirm(this, tr("Remove %1?").arg(name),
                 tr("A saved model that decodes with it cannot be opened until it is back."),
                 tr("Remove it")))
        return;
    change(tr("Removing an encoder"), [name](const Progress&) {
        removeEncoder(name);
        return tr("%1 was removed.").arg(name);
    });
}

void EncoderDialog::refill() {
    const QString chosen = chosenName();
    m_list->clear();
    for (const EncoderListing& one : listEncoders()) {
        auto* item = new QTreeWidgetItem(
            m_list, {one.info.name, one.status(),
                     one.info.decodes ? tr("by its decoder") : tr("through a public pool")});
        item->setData(0, stateRole, static_cast<int>(one.state));
        item->setData(0, summaryRole, one.info.summary);
        if (one.info.name == chosen || m_list->currentItem() == nullptr)
            m_list->setCurrentItem(item);
    }
    try {
        m_cache->setText(describeRuntime() + ' ' + describeCodeCache());
    } catch (...) {
        m_notice->setError(currentError());
    }
}

void EncoderDialog::showState() {
    const QTreeWidgetItem* item = m_list->currentItem();
    const auto is = [item](State state) {
        return item != nullptr && item->data(0, stateRole).toInt() == static_cast<int>(state);
    };
    const bool busy = m_job->isRunning();
    m_summary->setText(item != nullptr ? item->data(0, summaryRole).toString() : QString());
    m_fetch->setEnabled(!busy && is(State::Fetchable));
    m_remove->setEnabled(!busy && is(State::Installed));
    m_add->setEnabled(!busy);
    m_clear->setEnabled(!busy);
    m_progress->setVisible(busy);
    m_stop->setVisible(busy);
}

} // namespace understudy
