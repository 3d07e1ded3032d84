#include "app/gui/data/table_form.h"

#include "core/workflow/linked/linked_source.h"
#include "widgets/link_edits.h"

#include <QComboBox>
#include <QFormLayout>
#include <QLabel>
#include <QMenu>
#include <QPushButton>
#include <QSpinBox>

namespace understudy {
namespace {

// The data of the roles' entries. A child's has its parent's name after it.
const QString peopleRole = "people";
const QString childRole = "under:";
const QString publicRole = "public";
const QString leftOutRole = "out";

/// A chosen column that the table lacks stays on show, since the links are refused for it.
void offerLinkColumns(QComboBox* box, const QString& none, QStringList columns,
                      const QString& chosen) {
    box->clear();
    if (!none.isEmpty())
        box->addItem(none, QString());
    if (!chosen.isEmpty() && !columns.contains(chosen))
        columns << chosen;
    for (const QString& column : columns)
        box->addItem(column.simplified(), column);
    box->setCurrentIndex(std::max(0, box->findData(chosen)));
}

QString roleOf(const Links& links, const QString& name) {
    if (!links.names().contains(name))
        return leftOutRole;
    const LinkedTable& table = links.table(name);
    return name == links.person ? peopleRole
           : table.isPublic     ? publicRole
                                : childRole + table.parent;
}

QString meaningOf(const QString& role) {
    if (role == peopleRole)
        return TableForm::tr("ε covers one of its rows with all that hangs from it. To change "
                             "that, give another table this role.");
    if (role == publicRole)
        return TableForm::tr("It is copied whole into the model and every export, without any "
                             "protection.");
    if (role == leftOutRole)
        return TableForm::tr("No run reads it, and no export has it.");
    return TableForm::tr("Each of its rows belongs to the person of its parent's row.");
}

} // namespace

TableForm::TableForm(ShownTable& table, DeclarationHistory& history)
    : m_table(table),
      m_history(history),
      m_title(headingLabel({})),
      m_form(new QFormLayout),
      m_role(new QComboBox),
      m_key(new QComboBox),
      m_foreignKey(new QComboBox),
      m_parentColumn(new QComboBox),
      m_order(new QComboBox),
      m_limit(new QSpinBox),
      m_references(namedButton({}, "references")),
      m_referenceMenu(new QMenu(this)),
      m_meaning(hintLabel()) {
    m_role->setObjectName("tableRole");
    m_role->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_form->addRow(tr("R&ole"), m_role);
    addColumnRow(tr("&Key"), m_key, "tableKey", tr("The column that tells its rows apart."),
                 &LinkedTable::key);
    addColumnRow(tr("Fore&ign key"), m_foreignKey, "foreignKey",
                 tr("Its column that says which of the parent's rows each row belongs to."),
                 &LinkedTable::foreignKey);
    addColumnRow(tr("&Parent column"), m_parentColumn, "parentColumn",
                 tr("The parent's column that has the same values."), &LinkedTable::parentColumn);
    addColumnRow(tr("In or&der of"), m_order, "tableOrder",
                 tr("The column, such as a date, that says which of a parent's rows comes first."),
                 &LinkedTable::order);
    m_limit->setObjectName("tableLimit");
    m_limit->setRange(Unit::openLimit, Unit::mostRows);
    m_limit->setSpecialValueText(tr("automatic"));
    m_limit->setKeyboardTracking(false);
    m_limit->setToolTip(
        tr("At most this many rows of each person are used. More rows need more noise."));
    m_form->addRow(tr("Ro&ws per person"), m_limit);
    m_references->setMenu(m_referenceMenu);
    m_references->setToolTip(
        tr("Columns that hold the keys of a public table, or of a table further up."));
    m_form->addRow(tr("R&eferences"), m_references);
    body()->addWidget(m_title);
    body()->addLayout(m_form);
    body()->addWidget(m_meaning);
    body()->addStretch();

    connect(m_role, &QComboBox::activated, this, &TableForm::storeRole);
    connect(m_limit, &QSpinBox::valueChanged, this, [this](int rows) {
        edit(tr("change a table's limit"), [rows](LinkedTable& to) { to.maxRows = rows; });
    });
}

void TableForm::addColumnRow(const QString& title, QComboBox* box, const char* name,
                             const QString& tip, QString LinkedTable::*field) {
    box->setObjectName(name);
    box->setToolTip(tip);
    box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_form->addRow(title, box);
    connect(box, &QComboBox::activated, this, [this, box, field] {
        edit(tr("change a table's links"),
             [&](LinkedTable& to) { to.*field = box->currentData().toString(); });
    });
}

void TableForm::showLinks() {
    const Links& links = m_table.session().request().links;
    const QString role = roleOf(links, m_table.name());
    const LinkedTable table = role == leftOutRole ? LinkedTable() : links.table(m_table.name());
    const QStringList columns = m_table.source()->data->outline().columns;
    const bool isChild = role.startsWith(childRole);
    m_title->setText(m_table.name().simplified());
    m_meaning->setText(meaningOf(role));
    offerRoles();
    offerLinkColumns(m_key, tr("none"), columns, table.key);
    offerLinkColumns(m_foreignKey, {}, columns, table.foreignKey);
    offerLinkColumns(
        m_parentColumn, tr("its key"),
        links.names().contains(table.parent)
            ? tableOf(*m_table.session().source(), table.parent).data->outline().columns
            : QStringList(),
        table.parentColumn);
    offerLinkColumns(m_order, tr("the file"), columns, table.order);
    const QSignalBlocker quiet(m_limit);
    m_limit->setValue(table.maxRows);
    offerReferences();
    m_form->setRowVisible(m_key, role != leftOutRole);
    for (QWidget* field :
         std::initializer_list<QWidget*>{m_foreignKey, m_parentColumn, m_order, m_limit})
        m_form->setRowVisible(field, isChild);
    m_form->setRowVisible(m_references, !m_referenceMenu->isEmpty());
}

void TableForm::offerRoles() {
    const Links& links = m_table.session().request().links;
    const QString& name = m_table.name();
    m_role->clear();
    m_role->addItem(tr("Holds the people"), peopleRole);
    for (const LinkedTable& other : links.tables) {
        if (!other.isPublic && other.name != name && !liesBelow(links, other.name, name))
            m_role->addItem(tr("Hangs from %1").arg(other.name.simplified()),
                            childRole + other.name);
    }
    m_role->addItem(tr("Public: copied whole"), publicRole);
    m_role->addItem(tr("Left out"), leftOutRole);
    m_role->setCurrentIndex(m_role->findData(roleOf(links, name)));
    m_role->setEnabled(name != links.person);
}

void TableForm::offerReferences() {
    const Links& links = m_table.session().request().links;
    for (QMenu* menu : m_referenceMenu->findChildren<QMenu*>())
        menu->deleteLater();
    m_referenceMenu->clear();
    if (!links.names().contains(m_table.name()) || links.table(m_table.name()).isPublic)
        return;
    const LinkedTable& table = links.table(m_table.name());
    QStringList referring;
    for (const auto& [column, target] : table.references)
        referring << column.simplified();
    const int room = 20 * fontMetrics().averageCharWidth();
    m_references->setText(plainCaption(fontMetrics().elidedText(
        referring.isEmpty() ? tr("none") : referring.join(", "), Qt::ElideRight, room)));
    for (const LinkedTable& target : links.tables) {
        if (!target.isPublic && !liesBelow(links, table.parent, target.name))
            continue;
        QMenu* menu = m_referenceMenu->addMenu(plainCaption(tr("To %1, by").arg(target.name)));
        for (const QString& column : m_table.source()->data->outline().columns) {
            const auto stated = table.references.find(column);
            QAction* action = menu->addAction(plainCaption(column.simplified()));
            action->setCheckable(true);
            action->setChecked(stated != table.references.end() && stated->second == target.name);
            connect(action, &QAction::triggered, this,
                    [this, column, name = target.name](bool refers) {
                        edit(tr("change a reference"), [&](LinkedTable& to) {
                            to.references.erase(column);
                            if (refers)
                                to.references[column] = name;
                        });
                    });
        }
    }
}

void TableForm::edit(const QString& title, const std::function<void(LinkedTable&)>& change) {
    m_history.changeLinks(title, [&](Links& to) { change(entryOf(to, m_table.name())); });
    showLinks();
}

void TableForm::storeRole() {
    const Session& session = m_table.session();
    const QString name = m_table.name();
    const QString role = m_role->currentData().toString();
    if (role == roleOf(session.request().links, name))
        return;
    if (role == peopleRole)
        emit peopleWanted();
    else if (role == publicRole)
        askToMakePublic();
    else if (role == leftOutRole)
        m_history.changeLinks(tr("leave a table out"), [&](Links& to) { leaveOut(to, name); });
    else
        m_history.changeLinks(tr("link two tables"), [&](Links& to) {
            hangFrom(to, *session.source(), session.proposal(), name, role.mid(childRole.size()));
        });
    if (session.isLinked())
        showLinks();
}

void TableForm::askToMakePublic() {
    const QString name = m_table.name();
    const auto asked = m_table.source()->data;
    // Other data may have been opened while the question stood.
    if (confirmPublicTables(this, {name}) && m_table.source() && m_table.source()->data == asked)
        m_history.changeLinks(tr("make a table public"), [&](Links& to) {
            makePublic(to, m_table.session().proposal(), name);
        });
}

bool confirmPublicTables(QWidget* parent, const QStringList& names) {
    return confirm(parent, TableForm::tr("May anyone see all of \"%1\"?").arg(names.join("\", \"")),
                   TableForm::tr("A public table is copied whole into the model and every export, "
                                 "without noise. ε does not protect anything in it. Do this only "
                                 "for a look-up table, such as one of regions or codes."),
                   TableForm::tr("I state that it is public"));
}

} // namespace understudy
