#include "app/gui/data/group_form.h"

#include "core/base/options.h"
#include "core/workflow/sources/column_values.h"
#include "widgets/expression_editor.h"
#include "widgets/parts.h"

#include <QComboBox>
#include <QHBoxLayout>
#include <QLineEdit>
#include <QPushButton>

namespace understudy {
namespace {

QLineEdit* groupField(const char* name, const QString& title) {
    auto* field = new QLineEdit;
    field->setObjectName(name);
    field->setAccessibleName(title);
    field->setPlaceholderText(title);
    return field;
}

} // namespace

GroupForm::GroupForm()
    : m_way(new QComboBox),
      m_name(groupField("groupName", tr("Name of a new or present group"))),
      m_prefix(groupField("prefix", tr("Such as E, V"))),
      m_low(groupField("rangeLow", tr("From"))),
      m_high(groupField("rangeHigh", tr("Up to and including"))),
      m_condition(new ExpressionEditor(ExpressionEditor::Kind::Condition, "groupCondition",
                                       tr("Condition"), "contains(code, \"x\")")),
      m_add(namedButton(tr("&Group them"), "addGroup")) {
    m_way->setObjectName("groupWay");
    m_way->setAccessibleName(tr("What to group"));
    m_way->addItems({tr("The selected values"), tr("Values that start with"),
                     tr("Values in the range"), tr("Records where")});
    m_prefix->setAccessibleName(tr("Prefixes"));
    auto* what = new QHBoxLayout;
    what->addWidget(m_way);
    for (QLineEdit* field : {m_prefix, m_low, m_high})
        what->addWidget(field, 1);
    auto* where = new QHBoxLayout;
    where->addWidget(m_name, 1);
    where->addWidget(m_add);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addLayout(what);
    layout->addWidget(m_condition);
    layout->addLayout(where);

    for (const QLineEdit* field : {m_name, m_prefix, m_low, m_high})
        connect(field, &QLineEdit::returnPressed, m_add, &QPushButton::click);
    connect(m_condition, &ExpressionEditor::submitted, m_add, &QPushButton::click);
    connect(m_condition, &ExpressionEditor::changed, this, &GroupForm::fit);
    connect(m_way, &QComboBox::currentIndexChanged, this, &GroupForm::fit);
    connect(m_add, &QPushButton::clicked, this, &GroupForm::submitted);
    fit();
}

void GroupForm::fit() {
    const int way = m_way->currentIndex();
    m_prefix->setVisible(way == Prefix);
    m_low->setVisible(way == Range);
    m_high->setVisible(way == Range);
    m_condition->setVisible(way == Condition);
    m_add->setEnabled(way != Condition || m_condition->isValid());
}

QString GroupForm::name() const {
    const QString typed = m_name->text().trimmed();
    const QString low = m_low->text().trimmed();
    const QString high = m_high->text().trimmed();
    if (typed.isEmpty() && m_way->currentIndex() == Prefix)
        return m_prefix->text().trimmed();
    if (typed.isEmpty() && m_way->currentIndex() == Range)
        return low.isEmpty()    ? tr("up to %1").arg(high)
               : high.isEmpty() ? tr("from %1").arg(low)
                                : tr("%1 to %2").arg(low, high);
    return typed;
}

bool GroupForm::takesSelection() const {
    return m_way->currentIndex() == Selected;
}

QString GroupForm::condition(const QString& column) const {
    if (m_way->currentIndex() == Range)
        return rangeCondition(column, m_low->text().trimmed(), m_high->text().trimmed());
    if (m_way->currentIndex() != Prefix)
        return m_condition->text();
    QStringList prefixes;
    for (const QString& prefix : splitNames(m_prefix->text()))
        prefixes << prefix.trimmed();
    prefixes.removeAll(QString());
    return prefixCondition(column, prefixes);
}

void GroupForm::clear() {
    for (QLineEdit* field : {m_name, m_prefix, m_low, m_high})
        field->clear();
    m_condition->setText({});
}

} // namespace understudy
