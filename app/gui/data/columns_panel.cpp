#include "app/gui/data/columns_panel.h"

#include "app/gui/shell/unit_box.h"
#include "core/io/files.h"
#include "core/io/schema_file.h"
#include "widgets/parts.h"
#include "widgets/plot_view.h"
#include "widgets/schema_model.h"
#include "widgets/theme.h"

#include <QComboBox>
#include <QFileDialog>
#include <QHBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QMenu>
#include <QPushButton>
#include <QSpinBox>
#include <QSplitter>
#include <QTableView>

namespace understudy {
namespace {

void offerColumns(QComboBox* box, const QString& none, const QStringList& columns) {
    box->clear();
    box->addItem(none, QString());
    for (const QString& column : columns)
        box->addItem(column.simplified(), column);
}

QString describeProfile(const ColumnProfile& profile) {
    QStringList sentences{ColumnsPanel::tr("Different values: %1. Missing cells: %2.")
                              .arg(countText(profile.distinct), countText(profile.missing))};
    for (const Concern& concern : profile.concerns)
        sentences << concern.sentence;
    return sentences.join('\n');
}

} // namespace

ColumnsPanel::ColumnsPanel(ShownTable& table, DeclarationHistory& history)
    : m_table(table),
      m_history(history),
      m_proposing(new Job(table.jobs(), JobRunner::Lane::Quick, this)),
      m_model(new SchemaModel(this)),
      m_grid(tableView(m_model, tr("Columns"))),
      m_label(new QComboBox),
      m_person(new UnitBox),
      m_rowsPerPerson(new QSpinBox),
      m_order(new QComboBox),
      m_confirm(new QPushButton(tr("Confirm guessed &types"))),
      m_take(new QPushButton(tr("Ta&ke from the data…"))),
      m_drop(new QPushButton(tr("&Drop"))),
      m_name(headingLabel({})),
      m_concerns(plainLabel()),
      m_histogram(new PlotView),
      m_mark(holderOnlyMark()) {
    connect(m_proposing, &Job::failed, this,
            [this](const Error& error) { emit m_history.refused(error.message()); });
    connect(&table, &ShownTable::sourceChanged, m_proposing, &Job::discard);
    setUpGrid();
    auto* split = new QSplitter(Qt::Vertical);
    split->addWidget(m_grid);
    split->addWidget(makeDetails());
    split->setChildrenCollapsible(false);
    split->setHandleWidth(8);
    split->setStretchFactor(0, 1);
    split->setSizes({1000, 170});
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 10, 0, 0);
    layout->addLayout(makeRoles());
    layout->addLayout(makeActions());
    layout->addWidget(split, 1);
}

void ColumnsPanel::setUpGrid() {
    m_grid->setObjectName("schema");
    m_grid->setItemDelegate(new SchemaDelegate(this));
    m_grid->setEditTriggers(QAbstractItemView::DoubleClicked | QAbstractItemView::SelectedClicked |
                            QAbstractItemView::EditKeyPressed | QAbstractItemView::AnyKeyPressed);
    const std::array<int, SchemaModel::FieldCount> letters{19, 12, 15, 11, 11, 17, 14,
                                                           9,  11, 11, 9,  7,  8,  13};
    for (int field = 0; field < SchemaModel::FieldCount; ++field)
        m_grid->setColumnWidth(field, letters.at(field) * fontMetrics().horizontalAdvance('x'));
    m_grid->horizontalHeader()->setStretchLastSection(true);
    connect(m_model, &SchemaModel::refused, &m_history, &DeclarationHistory::refused);
    connect(m_model, &SchemaModel::edited, this, [this](const ColumnSpec& spec) {
        m_history.change(tr("edit a column"), [&](Request& to) { putColumn(to.schema, spec); });
    });
    connect(m_grid->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
            &ColumnsPanel::showHistogram);
    connect(m_grid, &QTableView::activated, this, &ColumnsPanel::openValues);
}

void ColumnsPanel::openValues(const QModelIndex& index) {
    if (index.column() != SchemaModel::Categories)
        return;
    const ColumnSpec spec = m_model->spec(index.row());
    if (spec.formula.isEmpty())
        emit valuesRequested(spec.name);
    else
        emit formulaRequested(spec.name);
}

QLayout* ColumnsPanel::makeRoles() {
    auto* row = new QHBoxLayout;
    const auto add = [&](const QString& text, QWidget* field, const char* name,
                         const QString& tip) {
        auto* label = new QLabel(text);
        label->setBuddy(field);
        m_titles[field] = label;
        field->setObjectName(name);
        field->setToolTip(plainToolTip(tip));
        row->addWidget(label);
        row->addWidget(field);
        row->addSpacing(14);
    };
    add(tr("&Label"), m_label, "label",
        tr("The column that people will want to predict. The run keeps its links best."));
    add(tr("&Person column"), m_person, "person",
        tr("If one person can have several rows, the column that says whose they are. The promise "
           "then covers all of a person's rows together."));
    add(tr("Ro&ws per person"), m_rowsPerPerson, "rowsPerPerson",
        tr("At most this many rows of each person are used. More rows need more noise."));
    add(tr("In &order of"), m_order, "order",
        tr("The column, such as a date, that says which of a person's rows comes first."));
    row->addStretch();
    m_order->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_order->setMinimumContentsLength(8);
    connect(m_order, &QComboBox::activated, this, &ColumnsPanel::storeRoles);
    m_rowsPerPerson->setRange(Unit::openLimit, Unit::mostRows);
    m_rowsPerPerson->setSpecialValueText(tr("automatic"));
    m_rowsPerPerson->setKeyboardTracking(false);
    m_label->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_label->setMinimumContentsLength(12);
    connect(m_label, &QComboBox::activated, this, &ColumnsPanel::storeRoles);
    connect(m_person, &QComboBox::activated, this, &ColumnsPanel::storeRoles);
    connect(m_rowsPerPerson, &QSpinBox::valueChanged, this, &ColumnsPanel::storeRoles);
    return row;
}

QLayout* ColumnsPanel::makeActions() {
    m_confirm->setObjectName("confirmTypes");
    m_confirm->setToolTip(tr("State that the grey types are right. They become public, and free."));
    m_take->setObjectName("takeFromData");
    m_take->setToolTip(
        tr("Copy the selected columns' round bounds or common categories, if they are public."));
    m_drop->setObjectName("drop");
    m_drop->setToolTip(tr("Leave the selected columns out of the synthetic data."));
    connect(m_confirm, &QPushButton::clicked, this,
            [this] { confirmTypes(m_table.source()->data->outline().columns); });
    connect(m_take, &QPushButton::clicked, this, [this] {
        QStringList names = selectedNames();
        names.removeIf(
            [this](const QString& name) { return !m_table.source()->data->columnNamed(name); });
        takeFromData(names);
    });
    connect(m_drop, &QPushButton::clicked, this, [this] { dropColumns(selectedNames()); });

    auto* schema = new QPushButton(tr("&Schema"));
    auto* menu = new QMenu(schema);
    schema->setMenu(menu);
    menu->addAction(tr("&Load…"), this, &ColumnsPanel::load);
    menu->addAction(tr("&Save…"), this, &ColumnsPanel::save);
    menu->addSeparator();
    menu->addAction(tr("&Drop all identifiers and free text"), this, [this] {
        QStringList names;
        for (int row = 0; m_model->profile(row); ++row) {
            const ColumnProfile& profile = *m_model->profile(row);
            const ColumnType type = profile.column.type;
            if (type == ColumnType::Identifier || type == ColumnType::Text ||
                (profile.looksLikeIdentifier && profile.column.isNumeric() &&
                 !profile.typeDeclared))
                names << m_model->spec(row).name;
        }
        dropColumns(names);
    });
    menu->addAction(tr("Leave everything &open"), this, [this] {
        m_history.change(tr("clear the schema"), [](Request& to) { to.schema = {}; });
    });

    auto* row = new QHBoxLayout;
    for (QPushButton* button : {m_confirm, m_take, m_drop, schema})
        row->addWidget(button);
    QLabel* hint = hintLabel(tr("What you declare is public and free. Grey facts are open."));
    hint->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    row->addWidget(hint, 1);
    return row;
}

QWidget* ColumnsPanel::makeDetails() {
    m_concerns->setObjectName("concerns");
    m_concerns->setAlignment(Qt::AlignTop);
    m_name->setWordWrap(true);
    auto* heading = new QHBoxLayout;
    heading->addWidget(m_name, 1);
    heading->addWidget(m_mark);
    auto* left = new QVBoxLayout;
    left->addLayout(heading);
    left->addWidget(m_concerns, 1);
    auto* both = new QHBoxLayout;
    both->addLayout(left, 4);
    both->addWidget(m_histogram, 3);
    auto* card = new Card;
    card->body()->setContentsMargins(12, 8, 8, 4);
    card->body()->addLayout(both);
    return card;
}

void ColumnsPanel::showColumns() {
    const Source* source = m_table.source();
    const Outline outline = source ? source->data->outline() : Outline();
    m_model->setColumns(outline.columns);
    const int letter = fontMetrics().horizontalAdvance('x');
    int widest = 0;
    for (const QString& name : outline.columns)
        widest = std::max(widest, fontMetrics().horizontalAdvance(name));
    m_grid->setColumnWidth(SchemaModel::Name,
                           std::clamp(widest + 5 * letter, 19 * letter, 40 * letter));
    offerColumns(m_label, outline.labelColumn.isEmpty() ? tr("none") : tr("their own classes"),
                 outline.columns);
    m_person->offerColumns(outline.columns);
    offerColumns(m_order, tr("the file"), outline.columns);
    // Links state the person, the limit and the order themselves.
    for (const auto& [field, title] : m_titles) {
        const bool applies =
            field == m_label ? m_table.takesLabel() : !m_table.session().isLinked();
        field->setVisible(applies);
        title->setVisible(applies);
    }
    m_mark->setVisible(m_table.isPrivate());
    m_histogram->setHolderOnly(m_table.isPrivate());
    m_histogram->setSavable(!m_table.isPrivate());
    m_grid->selectRow(0);
    showInspection({});
}

void ColumnsPanel::showRequest() {
    const Request& request = m_table.request();
    m_model->setSchema(m_table.isDeclarable() ? m_table.look().withLinkedFacts(request.schema)
                                              : request.schema);
    if (!m_grid->currentIndex().isValid())
        m_grid->selectRow(0);
    m_label->setCurrentIndex(std::max(0, m_label->findData(request.label)));
    m_person->showUnit(request);
    const QSignalBlocker quiet(m_rowsPerPerson);
    m_rowsPerPerson->setValue(request.unit.maxRows);
    m_rowsPerPerson->setEnabled(request.unit.isPerson());
    m_order->setCurrentIndex(std::max(0, m_order->findData(request.order)));
    m_order->setEnabled(request.unit.isPerson());
}

void ColumnsPanel::showInspection(const Inspection& inspection) {
    m_model->setProfiles(inspection.columns);
    m_confirm->setEnabled(!std::ranges::all_of(inspection.columns, &ColumnProfile::typeDeclared));
    m_take->setEnabled(!inspection.columns.empty());
    showHistogram();
}

void ColumnsPanel::showHistogram() {
    const ColumnProfile* profile = m_model->profile(m_grid->currentIndex().row());
    m_name->setText(profile ? profile->column.name.simplified() : QString());
    m_concerns->setText(profile ? describeProfile(*profile) : QString());
    if (!profile || profile->histogram.series.empty())
        return m_histogram->clear();
    Chart chart = profile->histogram;
    chart.title.clear();
    if (!chart.categories.isEmpty())
        chart.xTitle.clear();
    chart.series.front().name.clear();
    chart.series.front().colour = Series::grey;
    m_histogram->setChart(chart);
}

void ColumnsPanel::pointTo(const QString& name, int field) {
    for (int row = 0; row < m_model->rowCount(); ++row) {
        if (m_model->spec(row).name != name)
            continue;
        m_grid->setCurrentIndex(m_model->index(row, field));
        m_grid->scrollTo(m_grid->currentIndex());
    }
    m_grid->setFocus();
}

void ColumnsPanel::pointToRowLimit() {
    m_rowsPerPerson->setFocus();
    m_rowsPerPerson->selectAll();
}

QStringList ColumnsPanel::selectedNames() const {
    QStringList names;
    for (const QModelIndex& index : m_grid->selectionModel()->selectedRows())
        names << m_model->spec(index.row()).name;
    return names;
}

void ColumnsPanel::storeRoles() {
    m_history.change(tr("change the label or person"), [this](Request& to) {
        to.label = m_label->currentData().toString();
        to.unit.maxRows = to.unit.isPerson() ? m_rowsPerPerson->value() : 1;
        m_person->applyTo(to);
        const QString order = m_order->currentData().toString();
        to.order = to.unit.isPerson() && order != to.unit.personColumn ? order : QString();
    });
}

void ColumnsPanel::confirmTypes(const QStringList& names) {
    m_proposing->start(
        {},
        [look = m_table.look(), own = m_table.request()](const JobContext& job) {
            const auto [source, request, added] = look.subject(own);
            Schema proposed = proposeSchema(source, request,
                                            inspect(source, request, job.progress).showToHolder())
                                  .showToHolder();
            for (const QString& name : added)
                putColumn(proposed, {name});
            return proposed;
        },
        [this, names, before = m_table.request().schema](const Schema& proposed) {
            if (m_table.request().schema != before)
                return confirmTypes(names);
            m_history.change(tr("confirm the types"), [&](Request& to) {
                for (const ColumnSpec& spec : proposed.columns) {
                    if (names.contains(spec.name))
                        putColumn(to.schema, spec);
                }
            });
        });
}

void ColumnsPanel::declareIdentifiers(const QStringList& names) {
    m_history.change(tr("declare identifiers"), [&](Request& to) {
        for (const QString& name : names)
            putColumn(to.schema, withType(to.schema.specOf(name), ColumnType::Identifier));
    });
}

void ColumnsPanel::takeFromData(const QStringList& names) {
    m_proposing->start(
        {},
        [look = m_table.look(), own = m_table.request(), names](const JobContext& job) {
            const auto [source, request, added] = look.subject(own);
            return copyFacts(source, request, inspect(source, request, job.progress).showToHolder(),
                             names)
                .showToHolder();
        },
        [this](const std::vector<CopiedFacts>& copies) { offerCopies(copies); });
}

void ColumnsPanel::offerCopies(const std::vector<CopiedFacts>& copies) {
    QStringList summaries;
    for (const CopiedFacts& copied : copies)
        summaries << copied.summary;
    if (copies.empty() || !confirm(this, tr("Are these bounds and categories public?"),
                                   tr("They will appear in what you export without any protection. "
                                      "Beside each category stands the number "
                                      "of people who hold it. The report's headline will say that "
                                      "the guarantee rests on your statement."),
                                   tr("I state that they are public"), summaries.join("\n\n")))
        return;
    m_history.change(tr("take from the data"), [&](Request& to) {
        for (const CopiedFacts& copied : copies) {
            if (copied.spec.takenFromData)
                putColumn(to.schema, copied.spec);
        }
    });
}

void ColumnsPanel::dropColumns(const QStringList& names) {
    m_history.change(tr("drop columns"), [&](Request& to) {
        for (const QString& name : names) {
            const bool isAdded = m_table.source()->data->columnNamed(name) == nullptr;
            putColumn(to.schema, isAdded ? ColumnSpec{name} : ColumnSpec{name, ColumnType::Drop});
            if (to.label == name)
                to.label.clear();
        }
    });
}

void ColumnsPanel::load() {
    const QString path = QFileDialog::getOpenFileName(
        this, tr("Load a schema"), QFileInfo(m_table.session().state().location).path(),
        tr("Schemas (*.json);;All files (*)"));
    if (path.isEmpty() || !m_table.isDeclarable())
        return;
    m_history.change(tr("load a schema"), [&](Request& to) {
        to.schema = loadSchema(path);
        Outline outline = m_table.source()->data->outline();
        outline.columns = m_table.readableColumns();
        // Asking for a column that the data lacks throws, and says which there are.
        for (const ColumnSpec& spec : to.schema.columns) {
            if (spec.formula.isEmpty())
                outline.column(spec.name);
            if (!spec.since.isEmpty())
                outline.column(spec.since);
        }
    });
}

void ColumnsPanel::save() {
    const QString path = askWhereToSave(this, tr("Save the schema"), "json",
                                        QFileInfo(m_table.session().state().location).path());
    if (path.isEmpty() || !m_table.isDeclarable())
        return;
    try {
        checkWritable(path, m_table.session().source()->files());
        saveSchema(m_table.request().schema, path);
    } catch (...) {
        emit m_history.refused(currentError().message());
    }
}

} // namespace understudy
