#include "app/gui/shell/cap_dialog.h"

#include "app/gui/shell/person_question.h"
#include "app/gui/shell/session.h"
#include "app/gui/shell/unit_box.h"
#include "core/privacy/accounting/interpretation.h"
#include "core/workflow/sources/people.h"
#include "widgets/budget_editor.h"
#include "widgets/notice.h"
#include "widgets/parts.h"

#include <QDialogButtonBox>
#include <QLabel>
#include <QPushButton>
#include <QVBoxLayout>

namespace understudy {

void CapDialog::ask(Session& session, QWidget* parent) {
    if (session.source())
        (new CapDialog(session, parent))->open();
}

CapDialog::CapDialog(Session& session, QWidget* parent)
    : QDialog(parent),
      m_session(session),
      m_unit(new UnitBox),
      m_sign(new Notice),
      m_cap(new BudgetEditor),
      m_rule(new QComboBox),
      m_notice(new Notice) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(tr("Whom to protect, and how much"));
    m_cap->setBudget(session.account().cap.value_or(session.account().capFor(3)));
    m_unit->setObjectName("unit");
    m_unit->setAccessibleName(tr("Person column"));
    m_unit->offerColumns(session.source()->data->outline().columns);
    m_unit->showUnit(session.isLinked() ? Request{.unit = session.unit()} : session.request());
    m_sign->setObjectName("sign");

    auto* buttons = new QDialogButtonBox;
    QPushButton* set = primaryButton(tr("&Set the cap"));
    set->setObjectName("setCap");
    buttons->addButton(set, QDialogButtonBox::AcceptRole);
    buttons->addButton(tr("&Not now"), QDialogButtonBox::RejectRole);
    QPushButton* isPublic =
        buttons->addButton(tr("This data is &public…"), QDialogButtonBox::ResetRole);

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(20, 18, 20, 16);
    layout->setSpacing(12);
    const bool isLinked = session.isLinked();
    layout->addWidget(headingLabel(
        isLinked ? tr("Whom ε protects") : tr("Which column tells people apart?"), 1.3));
    layout->addWidget(plainLabel(isLinked ? describePerson(session.request().links)
                                          : tr("If a person can have several rows or images, "
                                               "choose the column that says whose they are. "
                                               "Otherwise the promise covers single rows, and such "
                                               "a person can be recognised.")));
    layout->addWidget(m_unit);
    m_unit->setHidden(isLinked);
    layout->addWidget(m_sign);
    layout->addSpacing(6);
    layout->addWidget(headingLabel(tr("How much may this data spend in all?"), 1.3));
    layout->addWidget(plainLabel(
        tr("Every run on \"%1\" spends some privacy, and the amounts add up. Understudy remembers "
           "them, and refuses a run that would pass the cap. Each change of the cap is recorded.")
            .arg(fontMetrics().elidedText(session.source()->name, Qt::ElideMiddle, 400))));
    layout->addWidget(m_cap);
    m_rule->setObjectName("capRule");
    m_rule->setAccessibleName(tr("How runs add up"));
    m_rule->addItem(tr("Add up each run's ε. I can change the cap later."));
    // A filter cannot begin after a run.
    if (session.account().summed.epsilon == 0 || session.account().filter)
        m_rule->addItem(tr("Fit in more small runs (Rényi). The first run fixes the cap."));
    m_rule->setCurrentIndex(session.account().filter ? 1 : 0);
    m_rule->setToolTip(tr("Under a cap of 3, the first allows three runs at ε = 1, and the second "
                          "eight. Both promise the same."));
    layout->addWidget(m_rule);
    m_rule->setVisible(m_rule->count() > 1);
    layout->addWidget(m_notice);
    layout->addStretch();
    layout->addWidget(buttons);
    set->setDefault(true);
    constexpr int width = 560;
    resize(width, layout->totalHeightForWidth(width));

    const auto showState = [this, set] {
        m_cap->setUnit({m_unit->currentData().toString()});
        set->setEnabled(m_unit->isAnswered() && m_cap->budget().has_value());
    };
    connect(m_cap, &BudgetEditor::edited, this,
            [this, set] { set->setEnabled(m_unit->isAnswered() && m_cap->budget().has_value()); });
    connect(m_unit, &QComboBox::currentIndexChanged, this, showState);
    connect(m_unit, &QComboBox::activated, this, &CapDialog::storeUnit);
    showState();
    if (!isLinked)
        suggestUnit();
    connect(buttons, &QDialogButtonBox::accepted, this, &CapDialog::setCap);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    // The question is about the data that was open when it was asked.
    connect(&session, &Session::sourceChanged, this, &QDialog::reject, Qt::QueuedConnection);
    connect(isPublic, &QPushButton::clicked, this, [this] {
        try {
            askToMarkPractice(m_session, this);
        } catch (...) {
            m_notice->setError(currentError());
        }
    });
}

void CapDialog::suggestUnit() {
    (new Job(m_session.jobs(), JobRunner::Lane::Quick, this))
        ->start(
            {},
            [data = m_session.source()->data](const JobContext& job) {
                return findRepeatedPeople(*data, job.progress).showToHolder();
            },
            [this](const std::optional<RepeatedPeople>& repeated) {
                const QString& charged = m_session.account().personColumn;
                const QString likely = charged.isEmpty() && repeated ? repeated->column : charged;
                if (!m_unit->isAnswered() && !likely.isEmpty())
                    m_unit->setCurrentIndex(m_unit->findData(likely));
                if (repeated)
                    m_sign->setMessage(Notice::Kind::Warning, repeated->sign);
                resize(width(), layout()->totalHeightForWidth(width()));
            });
}

void CapDialog::storeUnit() {
    if (m_session.isLinked())
        return;
    Request request = m_session.request();
    m_unit->applyTo(request);
    m_session.setRequest(request);
}

void CapDialog::setCap() {
    const auto cap = m_cap->budget();
    if (!cap || !m_session.source())
        return;
    try {
        storeUnit();
        Ledger().setCap(m_session.source()->identity, *cap,
                        static_cast<CapRule>(m_rule->currentIndex()));
        m_session.refreshAccount();
        accept();
    } catch (...) {
        m_notice->setError(currentError());
    }
}

bool askToMarkPractice(Session& session, QWidget* parent) {
    if (!session.source())
        return false;
    const Source source = *session.source();
    QString detail =
        CapDialog::tr("Do this only if anyone may see every record. Runs will be free, "
                      "and their output will be marked as not private.");
    if (const double spent = session.account().spent.epsilon; spent > 0)
        detail += "\n\n" + CapDialog::tr("This data was treated as private before, and has spent "
                                         "ε = %1. That history stays, and this step is recorded.")
                               .arg(spentText(spent));
    if (!confirm(parent, CapDialog::tr("Mark \"%1\" as practice data?").arg(source.name), detail,
                 CapDialog::tr("It is public")))
        return false;
    Ledger().markPractice(source.identity);
    session.refreshAccount();
    return true;
}

} // namespace understudy
