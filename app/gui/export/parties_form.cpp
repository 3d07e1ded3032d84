#include "app/gui/export/parties_form.h"

#include "app/gui/shell/session.h"

#include <QComboBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>

namespace understudy {

PartiesForm::PartiesForm(Session& session)
    : Card(tr("Who gives it to whom")),
      m_session(session),
      m_holder(new QLineEdit),
      m_type(new QComboBox),
      m_recipient(new QLineEdit),
      m_use(new QLineEdit) {
    m_holder->setObjectName("holder");
    m_holder->setPlaceholderText(tr("Your organisation"));
    m_recipient->setObjectName("recipient");
    m_recipient->setPlaceholderText(tr("A person, a group, or the public"));
    m_use->setObjectName("use");
    m_use->setPlaceholderText(tr("What they will do with it"));
    m_type->setObjectName("holderType");
    m_type->setAccessibleName(tr("Kind of data holder"));
    m_type->setToolTip(tr("For the entry in OpenDP's deployment registry."));
    m_type->addItem(tr("Kind not stated"), QString());
    for (const QString& type : holderTypes())
        m_type->addItem(type, type);

    auto* holder = new QHBoxLayout;
    holder->addWidget(m_holder, 1);
    holder->addWidget(m_type);
    auto* title = new QLabel(tr("&Data holder"));
    title->setBuddy(m_holder);
    auto* form = new QFormLayout;
    form->addRow(title, holder);
    form->addRow(tr("Rec&ipient"), m_recipient);
    form->addRow(tr("Intended &use"), m_use);
    body()->addLayout(form);

    const auto store = [this] {
        m_session.setParties({m_holder->text().trimmed(), m_type->currentData().toString(),
                              m_recipient->text().trimmed(), m_use->text().trimmed()});
    };
    for (QLineEdit* line : {m_holder, m_recipient, m_use})
        connect(line, &QLineEdit::textEdited, this, store);
    connect(m_type, &QComboBox::activated, this, store);
    connect(&session, &Session::sourceChanged, this, &PartiesForm::showSession);
    showSession();
}

void PartiesForm::showSession() {
    const ReleaseParties& parties = m_session.state().parties;
    m_holder->setText(parties.holder);
    m_type->setCurrentIndex(std::max(0, m_type->findData(parties.holderType)));
    m_recipient->setText(parties.recipient);
    m_use->setText(parties.use);
}

} // namespace understudy
