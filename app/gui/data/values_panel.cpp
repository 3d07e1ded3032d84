#include "app/gui/data/values_panel.h"

#include "app/gui/data/code_list_dialog.h"
#include "app/gui/data/group_form.h"
#include "app/gui/data/trial_editor.h"
#include "core/workflow/sources/supporters.h"
#include "widgets/parts.h"
#include "widgets/schema_edits.h"
#include "widgets/value_models.h"

#include <QComboBox>
#include <QHBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QTableView>

namespace understudy {

ValuesPanel::ValuesPanel(ShownTable& table, DeclarationHistory& history)
    : m_table(table),
      m_history(history),
      m_counting(new Job(table.jobs(), JobRunner::Lane::Quick, this)),
      m_column(new QComboBox),
      m_search(new QLineEdit),
      m_values(new ValuesModel(this)),
      m_valueView(tableView(m_values, tr("Values"))),
      m_groups(new GroupsModel(this)),
      m_groupView(tableView(m_groups, tr("Groups"))),
      m_form(new GroupForm),
      m_rest(new QComboBox),
      m_summary(hintLabel()),
      m_mark(holderOnlyMark()),
      m_merge(namedButton(tr("&Merge spellings"), "mergeSpellings")),
      m_declare(namedButton(tr("&Declare"), "declareValues")),
      m_ungroup(namedButton(tr("&Ungroup"), "ungroup")),
      m_open(namedButton(tr("Leave &open"), "leaveOpen")) {
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(0, 10, 0, 0);
    layout->addWidget(makeValues(), 1);
    layout->addWidget(makeGroups(), 1);
    connect(m_counting, &Job::failed, this,
            [this](const Error& error) { m_summary->setText(error.message()); });
    connect(&table, &ShownTable::sourceChanged, this, [this] {
        m_counting->discard();
        m_counted.reset();
    });
}

QWidget* ValuesPanel::makeValues() {
    m_column->setObjectName("valuesColumn");
    m_column->setAccessibleName(tr("Column"));
    m_column->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_column->setMaxVisibleItems(25);
    m_search->setObjectName("searchValues");
    m_search->setAccessibleName(tr("Search"));
    m_search->setPlaceholderText(tr("Search"));
    m_search->setClearButtonEnabled(true);
    m_summary->setObjectName("valuesSummary");
    m_valueView->setObjectName("values");
    m_valueView->setDragDropMode(QAbstractItemView::DragOnly);
    m_valueView->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    m_valueView->horizontalHeader()->setSectionResizeMode(ValuesModel::Records, QHeaderView::Fixed);
    m_valueView->horizontalHeader()->setSortIndicator(ValuesModel::Records, Qt::DescendingOrder);
    m_valueView->setSortingEnabled(true);
    m_merge->setToolTip(tr("Make one value of those that differ only in case, such as Male and "
                           "MALE: the selected ones, or else all."));
    m_declare->setToolTip(tr("State that the selected values are public categories."));
    m_ungroup->setToolTip(tr("Take the selected values out of their groups."));
    m_open->setToolTip(tr("Forget this column's declared values and groups."));
    QPushButton* list = namedButton(tr("Code &list…"), "codeList");
    list->setToolTip(tr("Type, paste or load the public values, or their groups."));

    connect(m_column, &QComboBox::activated, this, [this] { chooseColumn(column()); });
    connect(m_search, &QLineEdit::textChanged, m_values, &ValuesModel::setSearch);
    connect(m_values, &QAbstractItemModel::modelReset, this, &ValuesPanel::fitButtons);
    connect(m_valueView->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            &ValuesPanel::fitButtons);
    connect(m_merge, &QPushButton::clicked, this, &ValuesPanel::merge);
    connect(m_declare, &QPushButton::clicked, this, &ValuesPanel::declareSelected);
    connect(m_ungroup, &QPushButton::clicked, this, [this] { moveSelected({}); });
    connect(list, &QPushButton::clicked, this, &ValuesPanel::askForList);
    connect(m_open, &QPushButton::clicked, this, [this] {
        edit(tr("leave values open"), [](ColumnSpec& spec) {
            spec.values.reset();
            while (!spec.groups.empty())
                removeGroup(spec, spec.groups.size() - 1);
        });
    });

    auto* above = new QHBoxLayout;
    above->addWidget(m_column, 1);
    above->addWidget(m_search, 1);
    auto* under = new QHBoxLayout;
    under->addWidget(m_summary, 1);
    under->addWidget(m_mark);
    auto* card = new Card;
    card->body()->addLayout(above);
    card->body()->addWidget(m_valueView, 1);
    card->body()->addLayout(under);
    card->body()->addLayout(buttonRow({m_declare, m_ungroup, m_merge, list, m_open}));
    return card;
}

QWidget* ValuesPanel::makeGroups() {
    m_groupView->setObjectName("groups");
    m_groupView->setSelectionMode(QAbstractItemView::SingleSelection);
    m_groupView->setDragDropMode(QAbstractItemView::DropOnly);
    m_groupView->horizontalHeader()->setStretchLastSection(true);
    m_groupView->setColumnWidth(GroupsModel::Name, 20 * fontMetrics().horizontalAdvance('x'));
    m_groupView->setColumnWidth(GroupsModel::Records, 11 * fontMetrics().horizontalAdvance('x'));
    connect(m_groupView->selectionModel(), &QItemSelectionModel::currentChanged, this,
            &ValuesPanel::fitButtons);
    // A question cannot be asked while the drag still holds the mouse.
    connect(
        m_groups, &GroupsModel::valuesDropped, this,
        [this](int row) {
            moveSelected(row < 0 ? freshGroupName()
                                 : m_groups->index(row, GroupsModel::Name).data().toString());
        },
        Qt::QueuedConnection);
    connect(m_groups, &GroupsModel::edited, this, [this](int row, const ValueGroup& group) {
        edit(tr("change a group"), [&](ColumnSpec& spec) { spec.groups.at(row) = group; });
    });
    connect(m_form, &GroupForm::submitted, this, &ValuesPanel::addGroupOfForm);

    auto* card = new Card(tr("Groups"));
    card->body()->addWidget(hintLabel(tr("Each cell becomes the first group that fits. Drag values "
                                         "onto a group, or below the groups for a new one.")));
    card->body()->addWidget(m_form);
    card->body()->addWidget(m_groupView, 1);
    card->body()->addLayout(makeGroupButtons());
    return card;
}

QLayout* ValuesPanel::makeGroupButtons() {
    m_rest->setObjectName("ungrouped");
    m_rest->setAccessibleName(tr("Values in no group"));
    m_rest->addItems({tr("The rest stay as they are"), QString()});
    m_rest->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    connect(m_rest, &QComboBox::activated, this, [this](int choice) {
        edit(tr("change what the rest become"), [&](ColumnSpec& spec) {
            spec.keepsUngrouped = choice == 0;
            if (!spec.keepsUngrouped)
                spec.values.reset();
        });
    });
    auto* row = new QHBoxLayout;
    row->addWidget(m_rest, 1);
    const auto add = [&](const QString& text, const char* name, const std::function<void()>& act) {
        row->addWidget(m_groupButtons.emplace_back(namedButton(text, name)));
        connect(m_groupButtons.back(), &QPushButton::clicked, this, act);
    };
    add(tr("U&p"), "groupUp", [this] { shiftGroup(-1); });
    add(tr("Do&wn"), "groupDown", [this] { shiftGroup(1); });
    add(tr("Re&name"), "renameGroup", [this] {
        m_groupView->edit(m_groupView->currentIndex().siblingAtColumn(GroupsModel::Name));
    });
    add(tr("&Remove"), "removeGroup", [this] {
        edit(tr("remove a group"),
             [&](ColumnSpec& spec) { removeGroup(spec, m_groupView->currentIndex().row()); });
    });
    return row;
}

QString ValuesPanel::column() const {
    return m_column->currentData().toString();
}

ColumnSpec ValuesPanel::spec() const {
    return m_table.request().schema.specOf(column());
}

std::vector<ValueCount> ValuesPanel::selectedValues() const {
    std::vector<ValueCount> values;
    for (const QItemSelectionRange& range : m_valueView->selectionModel()->selection()) {
        for (int row = range.top(); row <= range.bottom() && range.left() == 0; ++row)
            values.push_back(m_values->value(row));
    }
    return values;
}

void ValuesPanel::showColumns() {
    m_column->clear();
    if (const Source* source = m_table.source()) {
        for (const QString& name : source->data->outline().columns)
            m_column->addItem(name.simplified(), name);
    }
    m_columnIsChosen = false;
    m_mark->setVisible(m_table.isPrivate());
    m_search->clear();
    m_form->clear();
}

void ValuesPanel::showInspection(const Inspection& inspection) {
    offerColumnsTo(m_form->editor(), m_table, inspection, true);
    const auto category =
        std::ranges::find(inspection.columns, ColumnType::Category,
                          [](const ColumnProfile& one) { return one.column.type; });
    if (!m_columnIsChosen && category != inspection.columns.end())
        chooseColumn(category->column.name);
    m_columnIsChosen = true;
}

void ValuesPanel::chooseColumn(const QString& column) {
    m_columnIsChosen = true;
    m_column->setCurrentIndex(m_column->findData(column));
    m_search->clear();
    showRequest();
}

void ValuesPanel::showEvent(QShowEvent* event) {
    QWidget::showEvent(event);
    showRequest();
}

void ValuesPanel::showRequest() {
    if (!isVisible() || !m_table.isDeclarable() || !m_table.source()->data->columnNamed(column()))
        return;
    const ColumnSpec own = spec();
    m_rest->setItemText(1, tr("The rest become %1").arg(own.other.value_or(Column::usualOther)));
    m_rest->setCurrentIndex(own.keepsUngrouped || own.groups.empty() ? 0 : 1);
    m_rest->setEnabled(!own.groups.empty());
    if (m_counted != std::pair(column(), m_table.request()))
        count();
    fitButtons();
}

void ValuesPanel::count() {
    if (!m_counted || m_counted->first != column())
        m_values->setValues(std::make_shared<ValueCounts>(), {});
    m_counted = {column(), m_table.request()};
    m_counts.reset();
    m_groups->setGroups(spec().groups, {});
    m_summary->setText(tr("Counting…"));
    m_counting->start(
        {},
        [look = m_table.look(), of = *m_counted](const JobContext& job) {
            const TableSubject subject = look.subject(of.second);
            return countValues(subject.source, subject.request, of.first, job.progress)
                .showToHolder();
        },
        [this](ValueCounts counts) { showCounts(std::move(counts)); });
}

void ValuesPanel::showCounts(ValueCounts counts) {
    const ColumnSpec own = m_counted->second.schema.specOf(m_counted->first);
    m_counts = std::make_shared<ValueCounts>(std::move(counts));
    m_values->setValues(m_counts, own);
    m_groups->setGroups(own.groups, m_counts->groupRecords);
    QStringList parts{tr("Values: %1").arg(countText(m_counts->values.size()))};
    if (!own.groups.empty())
        parts << tr("Records in no group: %1").arg(countText(m_counts->ungrouped));
    if (m_counts->missing > 0)
        parts << tr("Missing: %1").arg(countText(m_counts->missing));
    m_summary->setText(parts.join(QStringLiteral("  ·  ")));
    fitButtons();
}

void ValuesPanel::fitButtons() {
    const ColumnSpec own = spec();
    const bool canGroup = !own.isList && m_table.source() != nullptr;
    const bool hasSelection = m_counts && m_valueView->selectionModel()->hasSelection();
    m_form->setEnabled(canGroup);
    m_merge->setEnabled(canGroup && m_counts);
    m_declare->setEnabled(hasSelection);
    m_ungroup->setEnabled(hasSelection && !own.groups.empty());
    m_open->setEnabled(own.values || !own.groups.empty());
    for (QPushButton* button : m_groupButtons)
        button->setEnabled(m_groupView->currentIndex().isValid());
}

bool ValuesPanel::edit(const QString& title, const std::function<void(ColumnSpec&)>& change) {
    const ColumnSpec before = spec();
    ColumnSpec after = before;
    try {
        if (column() == m_table.request().unit.personColumn)
            throw badInput(tr("\"%1\" is the person column, which gets fresh ids.").arg(column()),
                           tr("Choose another column."));
        change(after);
    } catch (const Error& error) {
        emit m_history.refused(error.message());
        return false;
    }
    if (after.takenFromData && !before.takenFromData && m_table.isPrivate() &&
        !confirm(this, tr("Are these values of \"%1\" public?").arg(column()),
                 tr("The values that you group, merge or declare here are copied from the real "
                    "records into the schema, and appear in the report without any protection. Its "
                    "headline will say that the guarantee rests on your statement."),
                 tr("I state that they are public")))
        return false;
    return m_history.change(title, [&](Request& to) { putColumn(to.schema, after); });
}

void ValuesPanel::remarkOnRare(std::size_t values) {
    if (values > 0)
        emit remarked(tr("Left as they were, since fewer than %1 people hold each: %2 of the "
                         "values. A prefix, a range or a code list can take them in.")
                          .arg(QString::number(fewestSupporters), countText(values)));
}

QString ValuesPanel::freshGroupName() const {
    const std::vector<ValueGroup> groups = spec().groups;
    for (std::size_t number = groups.size() + 1;; ++number) {
        const QString name = tr("Group %1").arg(number);
        if (std::ranges::count(groups, name, &ValueGroup::name) == 0)
            return name;
    }
}

bool ValuesPanel::moveSelected(const QString& group) {
    std::size_t rare = 0;
    const bool isDone =
        edit(group.isEmpty() ? tr("ungroup values") : tr("group values"), [&](ColumnSpec& spec) {
            if (!m_counts || !m_valueView->selectionModel()->hasSelection())
                throw badInput(tr("No value is selected."),
                               tr("Select some in the list on the left."));
            rare = moveValues(spec, selectedValues(), group);
        });
    remarkOnRare(isDone ? rare : 0);
    return isDone;
}

void ValuesPanel::addGroupOfForm() {
    const QString name = m_form->name().isEmpty() ? freshGroupName() : m_form->name();
    const auto add = [&](ColumnSpec& spec) { addGroup(spec, name, m_form->condition(column())); };
    if (m_form->takesSelection() ? moveSelected(name) : edit(tr("add a group"), add))
        m_form->clear();
}

void ValuesPanel::shiftGroup(int by) {
    const int row = m_groupView->currentIndex().row();
    if (row + by >= 0 && row + by < m_groups->rowCount() &&
        edit(tr("move a group"),
             [&](ColumnSpec& spec) { std::swap(spec.groups.at(row), spec.groups.at(row + by)); }))
        m_groupView->selectRow(row + by);
}

void ValuesPanel::declareSelected() {
    std::size_t rare = 0;
    if (edit(tr("declare values"),
             [&](ColumnSpec& spec) { rare = declareValues(spec, selectedValues()); }))
        remarkOnRare(rare);
}

void ValuesPanel::merge() {
    MergedSpellings result;
    if (!edit(tr("merge spellings"), [&](ColumnSpec& spec) {
            result = mergeSpellings(spec, *m_counts, selectedValues());
        }))
        return;
    if (result.leftOut > 0)
        emit remarked(
            tr("Not merged, since fewer than %1 people hold a spelling: %2 of the values. "
               "Select one to merge it all the same, if that many hold its usual "
               "spelling.")
                .arg(QString::number(fewestSupporters), countText(result.leftOut)));
    else if (result.merged.isEmpty())
        emit remarked(tr("No values are left that differ only in case."));
}

void ValuesPanel::askForList() {
    auto* dialog = new CodeListDialog(m_table.session(), spec(), this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &QDialog::accepted, this, [this, dialog] {
        edit(tr("use a code list"), [&](ColumnSpec& spec) { dialog->applyTo(spec); });
    });
    dialog->open();
}

} // namespace understudy
